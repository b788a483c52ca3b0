# SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
# The manual quotes these, and the tests run them. They use the shared library, as users would.

PACKAGES += libgc-dev libcairo2-dev libgdk-pixbuf-2.0-dev

# $(call example,NAME[,PKG-CONFIG NAMES[,CFLAGS]])
example = $(call program,$(O)/examples/$(1),libextmem/examples/$(1).c,\
	-Wno-unused-parameter $(if $(2),$(call pkg_cflags,$(2))) $(3),\
	$(LIBEXTMEM_SO) $(if $(2),$(call pkg_libs,$(2))))

TEST_DEPS += $(call example,minimal) $(call example,boehm,bdw-gc) \
	$(call example,camera,cairo glib-2.0 lua5.4,-Ilibextmem/runtimes/lua/include)
