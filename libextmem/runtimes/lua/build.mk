# SPDX-License-Identifier: GPL-2.0-only

DEMO_PACKAGES += lua5.4 liblua5.4-dev
PACKAGES += luajit libluajit-5.1-dev lua5.1 lua5.2 liblua5.2-dev lua5.3 liblua5.3-dev
$(foreach v,5.1 5.2 5.3 5.4,$(call known_driver,Lua $(v),lua$(v).so))
$(call known_driver,LuaJIT,luajit.so)

LUA_DIR := libextmem/runtimes/lua
LUA_SOURCES := $(wildcard $(LUA_DIR)/*.c)

# Each runtime goes by the version that names its folders. Distributions
# disagree on what pkg-config calls them. The build for 5.1 serves LuaJIT too.
lua_pkg = $(firstword $(foreach p,lua$(1) lua-$(1) lua$(subst .,,$(1)) lua,\
	$(if $(call have_pkg,'$(p) >= $(1)' '$(p) < $(1).99'),$(p))))
$(foreach v,5.4 5.3 5.2,$(eval LUA_PKG_$(v) := $(call lua_pkg,$(v))))
LUA_PKG_5.1 := $(if $(call have_pkg,'luajit >= 2.1.0'),luajit,$(call lua_pkg,5.1))
LUA_VERSIONS := $(foreach v,5.4 5.3 5.2 5.1,$(if $(LUA_PKG_$(v)),$(v)))

$(foreach v,5.4 5.3 5.2,\
	$(if $(LUA_PKG_$(v)),,$(call leave_out,the Lua $(v) adapter: it needs liblua$(v)-dev)))
$(if $(LUA_PKG_5.1),,$(call leave_out,the LuaJIT adapter: it needs libluajit-5.1-dev))

define lua_rules
LUA_CFLAGS_$(1) := -I$(LUA_DIR)/include $(call pkg_cflags,$(LUA_PKG_$(1)))
$(O)/lua-$(1)/%.o: %.c
	$$(call quiet,CC)$$(COMPILE) -fPIC $$(LUA_CFLAGS_$(1))
endef
$(foreach v,$(LUA_VERSIONS),$(eval $(call lua_rules,$(v))))

# $(call lua_program,VERSION,OUTPUT,SOURCES[,CFLAGS[,LIBS]]) is "program" for one
# runtime, and $(call lua_module,NAME,SOURCES[,CFLAGS[,LIBS]]) a C module for each.
lua_program = $(eval $(call program_rules,$(2),$(3:%.c=$(O)/lua-$(1)/%.o),$(4),$(5)))$(2)
lua_module = $(foreach v,$(LUA_VERSIONS),\
	$(call lua_program,$(v),$(O)/lua/$(v)/$(1).so,$(2),$(3),-shared $(4)))

LUA_ADAPTERS := $(call lua_module,extmem,$(LUA_SOURCES),-fvisibility=hidden,$(ADAPTER_LIBS))
ALL += $(LUA_ADAPTERS) $(foreach v,$(LUA_VERSIONS),$(call library_beside,$(O)/lua/$(v)))
$(foreach v,$(LUA_VERSIONS),$(call driver,lua$(v).so,$(O)/lua/$(v)/extmem.so))
$(if $(LUA_PKG_5.1),$(call driver,luajit.so,$(O)/lua/5.1/extmem.so))

INSTALLERS += install-lua
UNINSTALLERS += uninstall-lua

install-lua: $(LUA_ADAPTERS)
	$(Q)for v in $(LUA_VERSIONS); do \
		install -D -m 644 $(O)/lua/$$v/extmem.so "$(DESTDIR)$(LIBDIR)/lua/$$v/extmem.so" && \
		ln -sf ../../$(SONAME) "$(DESTDIR)$(LIBDIR)/lua/$$v" || exit; \
	done
	$(Q)install -D -m 644 $(LUA_DIR)/include/extmem/lua.h "$(DESTDIR)$(INCLUDEDIR)/extmem/lua.h"

uninstall-lua:
	$(Q)rm -f $(foreach v,5.4 5.3 5.2 5.1,$(foreach f,extmem.so $(SONAME),"$(DESTDIR)$(LIBDIR)/lua/$(v)/$(f)")) \
		"$(DESTDIR)$(INCLUDEDIR)/extmem/lua.h"
