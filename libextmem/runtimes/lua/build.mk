# SPDX-License-Identifier: GPL-2.0-only

DEMO_PACKAGES += lua5.4 liblua5.4-dev
PACKAGES += luajit libluajit-5.1-dev
$(call known_driver,Lua 5.4,lua5.4.so)
$(call known_driver,LuaJIT,luajit.so)

LUA_DIR := libextmem/runtimes/lua
LUA_SOURCES := $(wildcard $(LUA_DIR)/*.c)

# Each runtime goes by the version that names its folders. Distributions
# disagree on what pkg-config calls Lua 5.4.
LUA_PKG_5.4 := $(firstword $(foreach p,lua5.4 lua-5.4 lua54 lua,\
	$(if $(call have_pkg,'$(p) >= 5.4' '$(p) < 5.5'),$(p))))
LUA_PKG_5.1 := $(if $(call have_pkg,'luajit >= 2.1.0'),luajit)
LUA_VERSIONS := $(foreach v,5.4 5.1,$(if $(LUA_PKG_$(v)),$(v)))

$(if $(LUA_PKG_5.4),,$(call leave_out,the Lua 5.4 adapter: it needs liblua5.4-dev))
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
$(if $(LUA_PKG_5.4),$(call driver,lua5.4.so,$(O)/lua/5.4/extmem.so))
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
	$(Q)rm -f $(foreach v,5.4 5.1,$(foreach f,extmem.so $(SONAME),"$(DESTDIR)$(LIBDIR)/lua/$(v)/$(f)")) \
		"$(DESTDIR)$(INCLUDEDIR)/extmem/lua.h"
