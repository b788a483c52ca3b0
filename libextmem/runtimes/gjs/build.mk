# SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
# It needs only GLib's headers, and finds GLib's functions in the program.

FIELD_PACKAGES += gjs
$(call known_driver,gjs,gjs.so)

ifeq ($(call have_pkg,gobject-2.0),)
$(call leave_out,the gjs driver: it needs libglib2.0-dev)
else
$(call driver,gjs.so,$(call program,$(O)/gjs/gjs.so,libextmem/runtimes/gjs/driver.c,\
	-fPIC -fvisibility=hidden -Wno-unused-parameter $(call pkg_cflags,gobject-2.0),\
	-shared $(ADAPTER_LIBS)))
endif
