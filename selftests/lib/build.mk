# SPDX-License-Identifier: GPL-2.0-only

LIB_TEST_CFLAGS := -Wno-sign-compare -Wno-missing-field-initializers $(call pkg_cflags,libnl-genl-3.0)

# $(call lib_test,NAME,VARIANTS[,SOURCES])
lib_test = $(call c_test,selftests/lib/$(1).c $(3),$(LIB_TEST_CFLAGS),$(LIBEXTMEM_A) $(LIBEXTMEM_LIBS),$(2))
runtime_tests = $(foreach t,$(1),$(call lib_test,$(t),$(2),selftests/lib/runtime.c $(3)))

# These run both without the module and with it.
LIB_TESTS := $(call runtime_tests,charge request poll threads lanes hostile_host,plain)

HOST_TESTS += $(LIB_TESTS) $(foreach t,pace meter parse moving,$(call lib_test,$(t),asan)) \
	$(call runtime_tests,charge request poll settings threads lanes track share alloc,asan) \
	$(call runtime_tests,threads lanes track share alloc,tsan) \
	selftests/lib/track-off.sh selftests/lib/ledger.sh
LINK_TEST := $(call runtime_tests,link,plain,selftests/kmod/client.c)
GUEST_TESTS += $(LIB_TESTS) $(LINK_TEST)
DEBUG_TESTS += $(LINK_TEST)

selftests/lib/track-off.sh: | $(O)/asan/selftests/lib/track
selftests/lib/ledger.sh: | $(call runtime_tests,ledger-writer,plain)

PACKAGES += g++
IMAGE_PKGS := cairo gdk-pixbuf-2.0
HOST_TESTS += selftests/lib/examples.sh $(call c_test,selftests/lib/images.c selftests/lib/runtime.c,\
	$(LIB_TEST_CFLAGS) $(call pkg_cflags,$(IMAGE_PKGS)),\
	$(LIBEXTMEM_A) $(LIBEXTMEM_LIBS) $(call pkg_libs,$(IMAGE_PKGS)))
