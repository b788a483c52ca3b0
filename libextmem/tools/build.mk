# SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause

PACKAGES += libglib2.0-dev libjansson-dev libncurses-dev

CTL_PKGS := glib-2.0 jansson ncursesw libnl-genl-3.0

ifeq ($(call have_pkg,$(CTL_PKGS)),)
$(call leave_out,extmemctl: it needs libglib2.0-dev and libjansson-dev and libncurses-dev)
else

CTL_CFLAGS := -Ikmod $(call pkg_cflags,$(CTL_PKGS)) -DVERSION=\"$(VERSION)\" \
	-Wno-unused-parameter -Wno-missing-field-initializers
CTL_SOURCES := $(wildcard libextmem/tools/*.c)
CTL_LIBS := $(LIBEXTMEM_A) $(LIBEXTMEM_LIBS) $(call pkg_libs,$(CTL_PKGS))
EXTMEMCTL := $(call program,$(O)/bin/extmemctl,$(CTL_SOURCES),$(CTL_CFLAGS),$(CTL_LIBS))
ALL += $(EXTMEMCTL)

$(O)/libextmem/tools/cmd_doctor.o: private CPPFLAGS += -I$(O)/generated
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
