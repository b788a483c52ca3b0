# SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
# What "npm install" runs, in the tree that "make dist" packs with the library's source in it.

NODE_INCLUDE ?= $(dir $(realpath $(or $(npm_node_execpath),$(shell command -v node))))../include/node
CFLAGS ?= -O2

OBJECTS := $(patsubst %.c,%.o,$(wildcard src/*.c libextmem/src/*.c))
LIBNL = $(or $(shell pkg-config $(1) libnl-genl-3.0),\
	$(error extmem needs pkg-config and libnl-genl-3 (Debian: pkgconf libnl-genl-3-dev)))

extmem.node: $(OBJECTS)
	$(CC) $(LDFLAGS) -shared -pthread -Wl,-z,nodelete -o $@ $^ $(call LIBNL,--libs) -lresolv
	rm -f $^

%.o: %.c
	$(CC) $(CFLAGS) -fPIC -fvisibility=hidden -D_GNU_SOURCE -DEXTMEM_API= -Iinclude \
		-Ilibextmem/uapi -I$(NODE_INCLUDE) $(call LIBNL,--cflags) -c -o $@ $<
