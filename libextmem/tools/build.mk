# SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause

PACKAGES += libglib2.0-dev libjansson-dev libncurses-dev

CTL_PKGS := glib-2.0 jansson ncursesw libnl-genl-3.0

ifeq ($(call have_pkg,$(CTL_PKGS)),)
$(call leave_out,extmemctl: it needs libglib2.0-dev and libjansson-dev and libncurses-dev)
else

CTL_CFLAGS := $(call pkg_cflags,$(CTL_PKGS)) -DVERSION=\"$(VERSION)\"
EXTMEMCTL := $(call program,$(O)/bin/extmemctl,$(wildcard libextmem/tools/*.c),$(CTL_CFLAGS),\
	$(call pkg_libs,$(CTL_PKGS)))
ALL += $(EXTMEMCTL)

endif
