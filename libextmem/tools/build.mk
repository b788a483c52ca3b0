# SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause

PACKAGES += libglib2.0-dev libjansson-dev libncurses-dev libdw-dev libiberty-dev \
	libprotobuf-c-dev protobuf-c-compiler zlib1g-dev

CTL_PKGS := glib-2.0 jansson ncursesw libnl-genl-3.0 libdw libprotobuf-c zlib

PROTOC_C ?= protoc-c
LIBIBERTY := $(wildcard $(shell $(CC) -print-file-name=libiberty.a))

ifeq ($(and $(call have_pkg,$(CTL_PKGS)),$(LIBIBERTY),$(shell command -v $(PROTOC_C))),)
$(call leave_out,extmemctl: it needs libglib2.0-dev libjansson-dev libncurses-dev libdw-dev \
	libiberty-dev libprotobuf-c-dev protobuf-c-compiler and zlib1g-dev)
else

CTL_CFLAGS := -Ikmod -isystem $(O)/generated $(call pkg_cflags,$(CTL_PKGS)) \
	-DVERSION=\"$(VERSION)\" -Wno-unused-parameter -Wno-missing-field-initializers
CTL_SOURCES := $(wildcard libextmem/tools/*.c)
CTL_LIBS := $(O)/generated/pprof.pb-c.o $(LIBEXTMEM_A) $(LIBEXTMEM_LIBS) $(LIBIBERTY) \
	$(call pkg_libs,$(CTL_PKGS))
EXTMEMCTL := $(call program,$(O)/bin/extmemctl,$(CTL_SOURCES),$(CTL_CFLAGS),$(CTL_LIBS))
ALL += $(EXTMEMCTL)

CTL_GENERATED := $(O)/generated/pprof.pb-c.o $(O)/generated/known-drivers.h

$(O)/libextmem/tools/pprof.o: $(O)/generated/pprof.pb-c.o
$(O)/generated/pprof.pb-c.o: libextmem/tools/pprof.proto
	$(call quiet,GEN)$(PROTOC_C) -I$(<D) --c_out=$(@D) $< && \
		$(CC) -O2 -fPIE $(call pkg_cflags,libprotobuf-c) -c -o $@ $(@:.o=.c)

$(O)/libextmem/tools/cmd_doctor.o: $(O)/generated/known-drivers.h
$(O)/generated/known-drivers.h: $(wildcard libextmem/runtimes/*/build.mk)
	$(call quiet,GEN)echo '$(KNOWN_DRIVERS)' >$@

INSTALLERS += install-tool
UNINSTALLERS += uninstall-tool
CTL_COMPLETION = $(DATADIR)/bash-completion/completions/extmemctl

install-tool: $(EXTMEMCTL)
	$(Q)install -D -t "$(DESTDIR)$(BINDIR)" $(EXTMEMCTL)
	$(Q)install -D -m 644 -t "$(DESTDIR)$(MANDIR)/man1" libextmem/tools/extmemctl.1
	$(Q)install -D -m 644 libextmem/tools/completion.sh "$(DESTDIR)$(CTL_COMPLETION)"

uninstall-tool:
	$(Q)rm -f "$(DESTDIR)$(BINDIR)/extmemctl" "$(DESTDIR)$(MANDIR)/man1/extmemctl.1" \
		"$(DESTDIR)$(CTL_COMPLETION)"

endif
