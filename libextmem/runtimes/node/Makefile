# SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
# Compiles the package where none of its ready-built addons loads. It runs in the tree that
# "make dist" packs, which has the library's source in it.

NODE_INCLUDE ?= $(dir $(realpath $(or $(npm_node_execpath),$(shell command -v node))))../include/node
CFLAGS ?= -O2

OBJECTS := $(patsubst %.c,%.o,$(wildcard src/*.c))

extmem.node: $(OBJECTS) libextmem.so.0
	$(CC) $(LDFLAGS) -shared -pthread -Wl,-z,nodelete,--enable-new-dtags,-rpath,'$$ORIGIN' -o $@ $^

libextmem.so.0:
	$(MAKE) -C libextmem
	mv libextmem/$@ .

# A Node that links a shared libuv, as conda-forge's does, has uv.h one folder up.
%.o: %.c
	$(CC) $(CFLAGS) -fPIC -fvisibility=hidden -D_GNU_SOURCE -Iinclude -I"$(NODE_INCLUDE)" \
		-idirafter "$(NODE_INCLUDE)/.." -c -o $@ $<

.INTERMEDIATE: $(OBJECTS)
