# SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause

SONAME := libextmem.so.0
LIBEXTMEM_SO := $(O)/lib/libextmem.so
LIBEXTMEM_A := $(O)/lib/libextmem.a
LIBEXTMEM_LIBS := $(call pkg_libs,libnl-genl-3.0)
LIBEXTMEM_SOURCES := $(wildcard libextmem/src/*/*.c) kmod/policy.c
LIBEXTMEM_HEADERS := $(wildcard libextmem/include/*.h libextmem/include/extmem/*.h)
LIBEXTMEM_OBJECTS := $(LIBEXTMEM_SOURCES:%.c=$(O)/%.o)
LIBEXTMEM_CFLAGS := -Ikmod -fPIC -fvisibility=hidden -fno-semantic-interposition -fno-plt \
	-Wno-missing-field-initializers $(call pkg_cflags,libnl-genl-3.0)

# Every adapter loads the shared library, so that a process has one copy: the first
# that the loader finds, or else the one beside the adapter. An adapter is never
# unloaded, since the library keeps its callbacks past the end of a Lua state or a Worker.
ADAPTER_LIBS := -Wl,-z,nodelete,--enable-new-dtags,-rpath,'$$ORIGIN' $(LIBEXTMEM_SO)

# $(call library_beside,FOLDER) keeps a link to the shared library there, and expands to it.
library_beside = $(eval $(call link_rule,$(1)/$(SONAME)))$(1)/$(SONAME)

define link_rule
$(1): | $(LIBEXTMEM_SO)
	$$(call quiet,LN)ln -sfr $(O)/lib/$(SONAME) $$@
endef

# $(call driver,NAME,FILE) gives the preload a copy of a file, in the folder beside it.
DRIVERS_DIR := $(O)/lib/extmem
DRIVERS :=
driver = $(eval $(call copy_rule,$(2),$(DRIVERS_DIR)/$(1)))$(eval DRIVERS += $(1))$(eval \
	ALL += $(DRIVERS_DIR)/$(1))$(eval install-drivers: $(DRIVERS_DIR)/$(1))

# $(call known_driver,Lua 5.4,lua5.4.so) has "doctor" look for it. Call it outside any conditional.
KNOWN_DRIVERS :=
known_driver = $(eval KNOWN_DRIVERS += { "$(1)", "$(2)" },)

ALL += $(call library_beside,$(DRIVERS_DIR)) $(call library_beside,$(DRIVERS_DIR)/node)

ALL += $(LIBEXTMEM_SO) $(LIBEXTMEM_A) $(O)/lib/pkgconfig/extmem.pc
INSTALLERS += install-library install-drivers
UNINSTALLERS += uninstall-library uninstall-drivers

$(foreach v,/ /asan/ /tsan/,$(LIBEXTMEM_SOURCES:%.c=$(O)$(v)%.o)): CFLAGS += $(LIBEXTMEM_CFLAGS)

ifeq ($(call have_pkg,libnl-genl-3.0),)
$(LIBEXTMEM_OBJECTS): | no-libnl
.PHONY: no-libnl
no-libnl:
	$(error libextmem needs pkg-config and libnl-genl-3 (Debian: pkgconf libnl-genl-3-dev))
endif

$(LIBEXTMEM_A): $(LIBEXTMEM_OBJECTS)
$(O)/asan/libextmem.a: $(LIBEXTMEM_SOURCES:%.c=$(O)/asan/%.o)
$(O)/tsan/libextmem.a: $(LIBEXTMEM_SOURCES:%.c=$(O)/tsan/%.o)
$(LIBEXTMEM_A) $(O)/asan/libextmem.a $(O)/tsan/libextmem.a:
	$(call quiet,AR)rm -f $@ && $(AR) rcs $@ $^

# It is never unloaded: a charge may be released, and a thread run, after dlclose().
$(LIBEXTMEM_SO): $(LIBEXTMEM_OBJECTS) libextmem/libextmem.map
	$(call quiet,LD)$(CC) $(LDFLAGS) -shared -o $(@D)/libextmem.so.$(VERSION) $(LIBEXTMEM_OBJECTS) \
		-Wl,-soname,$(SONAME),--version-script=libextmem/libextmem.map \
		-Wl,-z,nodelete,-z,defs,-Bsymbolic-functions $(LIBEXTMEM_LIBS)
	$(Q)ln -sf libextmem.so.$(VERSION) $(@D)/$(SONAME) && ln -sf $(SONAME) $@

# $(call pkg_config_file,PREFIX,LIBDIR,INCLUDEDIR)
pkg_config_file = sed -e '/^\#/d' -e 's|@PREFIX@|$(1)|; s|@LIBDIR@|$(2)|; s|@INCLUDEDIR@|$(3)|' \
	-e 's|@VERSION@|$(VERSION)|; s|@LIBS@|$(LIBEXTMEM_LIBS)|; /^[a-z]*=/s| |\\ |g' libextmem/extmem.pc.in

# The build's own include folder also has the adapters' headers, as an installed one does.
$(O)/lib/pkgconfig/extmem.pc: libextmem/extmem.pc.in Makefile $(LIBEXTMEM_HEADERS)
	$(call quiet,GEN)$(call pkg_config_file,$(abspath $(O)),$(abspath $(O))/lib,$(abspath $(O))/include) >$@
	$(Q)mkdir -p $(O)/include/extmem && ln -sf $(abspath libextmem/include/extmem.h) $(O)/include && \
		ln -sf $(abspath $(wildcard libextmem/include/extmem/*.h \
			libextmem/runtimes/*/include/extmem/*.h)) $(O)/include/extmem

install-library: $(LIBEXTMEM_SO) $(LIBEXTMEM_A)
	$(Q)install -D -m 644 -t "$(DESTDIR)$(LIBDIR)" $(LIBEXTMEM_A) $(O)/lib/libextmem.so.$(VERSION)
	$(Q)cp -Pf $(O)/lib/$(SONAME) $(LIBEXTMEM_SO) "$(DESTDIR)$(LIBDIR)"
	$(Q)for h in $(LIBEXTMEM_HEADERS:libextmem/include/%=%); do \
		install -D -m 644 libextmem/include/$$h "$(DESTDIR)$(INCLUDEDIR)/$$h" || exit; \
	done
	$(Q)$(call pkg_config_file,$(PREFIX),$(LIBDIR),$(INCLUDEDIR)) | \
		install -D -m 644 /dev/stdin "$(DESTDIR)$(LIBDIR)/pkgconfig/extmem.pc"

install-drivers:
	$(Q)for f in $(DRIVERS); do \
		install -D -m 644 $(DRIVERS_DIR)/$$f "$(DESTDIR)$(LIBDIR)/extmem/$$f" || exit; \
	done
	$(Q)cd "$(DESTDIR)$(LIBDIR)/extmem" 2>/dev/null || exit 0; \
		ln -sf ../$(SONAME) . && { [ ! -d node ] || ln -sf ../../$(SONAME) node; }

uninstall-drivers:
	$(Q)rm -rf "$(DESTDIR)$(LIBDIR)/extmem"

uninstall-library:
	$(Q)rm -f $(foreach f,libextmem.a libextmem.so $(SONAME) libextmem.so.$(VERSION) \
			pkgconfig/extmem.pc,"$(DESTDIR)$(LIBDIR)/$(f)") \
		$(LIBEXTMEM_HEADERS:libextmem/include/%="$(DESTDIR)$(INCLUDEDIR)/%")
