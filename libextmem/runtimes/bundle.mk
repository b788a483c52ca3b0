# SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
# Builds the libextmem.so.0 that a package puts beside its adapter. "make dist" copies
# this into each package as libextmem/Makefile, with the library's source.

CFLAGS ?= -O2

OBJECTS := $(patsubst %.c,%.o,$(wildcard src/*/*.c kmod/*.c))
LIBNL = $(or $(shell pkg-config $(1) libnl-genl-3.0),\
	$(error extmem needs pkg-config and libnl-genl-3 (Debian: pkgconf libnl-genl-3-dev)))

# It is never unloaded: a charge may be released, and a thread run, after dlclose().
LINK = $(CC) $(LDFLAGS) -shared -pthread -o $@ -Wl,-soname,$@,--version-script=libextmem.map \
	-Wl,-z,nodelete,-z,text,-Bsymbolic-functions

# libnl goes inside, as in the ready-built packages, if the system has it as a static library.
libextmem.so.0: streams.o $(OBJECTS)
	$(LINK) $^ -Wl,--wrap=stdout,--wrap=stderr \
		$(patsubst -lnl%,-l:libnl%.a,$(call LIBNL,--libs)) 2>/dev/null || \
	$(LINK) $(OBJECTS) $(call LIBNL,--libs)

%.o: %.c
	$(CC) $(CFLAGS) -std=gnu11 -pthread -fPIC -fvisibility=hidden -fno-semantic-interposition \
		-D_GNU_SOURCE -Iinclude -Ikmod -Ikmod/uapi $(call LIBNL,--cflags) -c -o $@ $<

.INTERMEDIATE: streams.o $(OBJECTS)
