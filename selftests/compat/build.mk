# SPDX-License-Identifier: GPL-2.0-only
#
# extmem-0.1.0.tar.xz is a "git archive" of that release's library, tool, headers and
# test bindings. It is kept here because a copy of the source need not have its history.

RELEASED := $(O)/selftests/compat/0.1.0

RELEASED_PARTS := lib/libextmem.so $(if $(EXTMEMCTL),bin/extmemctl) \
	$(patsubst %,lua/%/frame.so,$(filter 5.4 5.1,$(LUA_VERSIONS))) \
	$(if $(NODE_ADAPTER),selftests/runtimes/node/frame.node) \
	$(if $(PYTHON_ADAPTER),selftests/runtimes/python/binding.abi3.so)

# By the release's own Makefile. Ours would read the .d files that it leaves.
$(RELEASED)/built: selftests/compat/extmem-0.1.0.tar.xz selftests/compat/build.mk
	$(call quiet,RELEASE,$(@D))rm -rf $(@D) && mkdir -p $(@D) && tar -xf $< -C $(@D) --no-same-owner && \
	env -u MAKEFLAGS -u O make -sC $(@D) CC='$(CC)' CFLAGS=-O0 WERROR= \
		$(addprefix build/,$(RELEASED_PARTS)); \
	status=$$?; find $(@D) -name '*.d' -delete; [ $$status = 0 ] && touch $@

COMPAT_CLIENT := $(call c_test,selftests/compat/client.c,\
	-Wno-sign-compare -Wno-missing-field-initializers,-L$(RELEASED)/build/lib -lextmem)
$(COMPAT_CLIENT).o: private CPPFLAGS := -I$(RELEASED)/libextmem/include $(CPPFLAGS)
$(COMPAT_CLIENT).o: $(RELEASED)/built

HOST_TESTS += selftests/compat/library.sh
GUEST_TESTS += selftests/compat/module.sh
selftests/compat/library.sh selftests/compat/module.sh: | $(COMPAT_CLIENT)
