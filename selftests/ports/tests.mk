# SPDX-License-Identifier: GPL-2.0-only
# What runs on each port. selftests/ports/make reads this after the Makefile, whose lists it uses.

# These need cairo, Boehm's collector or a compiler on the port itself.
NOT_PORTED := $(O)/tsan/% %/lib/images %/lib/examples.sh

# $(call ported,TESTS,FOLDERS) gives the tests in those folders of selftests.
ported = $(filter-out $(NOT_PORTED),$(foreach t,$(1),$(if $(strip \
	$(foreach f,$(2),$(findstring selftests/$(f)/,$(t)))),$(t))))

PORT_DEPS := $(O)/env.sh $(LIBEXTMEM_SO) $(PRELOAD_SO) $(LUA_FRAME) \
	$(filter $(O)/lua/% $(DRIVERS_DIR)/lua% $(DRIVERS_DIR)/$(SONAME),$(ALL)) $(O)/$(LOAD_DIR)/sparse \
	$(filter-out %/operators.so %/awkward,$(call ported,$(TEST_DEPS),preload))

MUSL_HOST_TESTS := $(call selected,$(call ported,$(HOST_TESTS),lib references runtimes/lua) \
	$(addprefix selftests/ports/,preload.sh musl-conformance.sh packages.sh))
MUSL_GUEST_TESTS := $(call selected,$(LINK_TEST) selftests/ports/packages.sh)

$(O)/musl.args: $(PORT_DEPS) $(MUSL_HOST_TESTS) $(MUSL_GUEST_TESTS) $(SUBJECT_LIBRARIES) FORCE
	$(Q)echo $(call suite,host,$(MUSL_HOST_TESTS)) $(call suite,6.12,$(MUSL_GUEST_TESTS)) >$@

# The library's tests that a guest runs with the module are among the host's too, built plain.
ARM64_TESTS := $(call selected,$(call ported,$(GUEST_TESTS),kmod lib preload runtimes/lua) \
	$(filter-out $(GUEST_TESTS) $(GUEST_TESTS:$(O)/%=$(O)/asan/%),\
		$(call ported,$(HOST_TESTS),kmod lib references)) \
	selftests/ports/preload.sh selftests/ports/packages.sh)
# An emulated arm64 is this many times slower than the guests that the limits are for.
ARM64_SLOWDOWN := 4

$(O)/arm64.args: $(PORT_DEPS) $(EXTMEMCTL) $(ARM64_TESTS) $(O)/kmod/6.12-arm64/extmem.ko FORCE \
		$(O)/selftests/preload/operators.so
	$(Q)echo $(call suite,6.12-arm64,$(ARM64_TESTS),$(ARM64_SLOWDOWN)) >$@
