# SPDX-License-Identifier: GPL-2.0-only

PACKAGES += g++ libjemalloc2 libmimalloc2.0 musl-tools strace libcap2-bin lua5.1 lua5.3 valgrind

PRELOAD_TESTS := selftests/preload

# Without -fno-builtin the compiler would drop a block that nothing reads.
TEST_DEPS += $(call c_test,$(PRELOAD_TESTS)/sampling.c,-fno-builtin)
# Unoptimized, each function has a frame.
TEST_DEPS += $(call c_test,$(PRELOAD_TESTS)/stacks.c,-O0 -fno-builtin)
TEST_DEPS += $(call program,$(O)/$(PRELOAD_TESTS)/awkward,$(PRELOAD_TESTS)/awkward.c,-O0 -fno-builtin,-rdynamic)
TEST_DEPS += $(call program,$(O)/$(PRELOAD_TESTS)/call,$(PRELOAD_TESTS)/call.c)
TEST_DEPS += $(call program,$(O)/$(PRELOAD_TESTS)/mock_driver.so,$(PRELOAD_TESTS)/mock_driver.c,\
	-fPIC -Wno-unused-parameter,-shared)

TEST_DEPS += $(O)/$(PRELOAD_TESTS)/operators.so
$(O)/$(PRELOAD_TESTS)/operators.so: $(PRELOAD_TESTS)/operators.cc libextmem/include/extmem/preload.h
	$(call quiet,CXX)$(CXX) $(CPPFLAGS) -std=c++17 -Wall -Wextra $(WERROR) -fPIC -shared -o $@ $<

HOST_TESTS += $(addprefix $(PRELOAD_TESTS)/,allocators.sh runtimes.sh run.sh)
GUEST_TESTS += $(PRELOAD_TESTS)/run.sh

BENCH += bench-preload
bench-preload: all
	$(Q)selftests/setup heaptrack
	$(Q). $(O)/env.sh && PYTHONDONTWRITEBYTECODE=1 PYTHONPATH=selftests/bench /usr/bin/python3 \
		$(PRELOAD_TESTS)/cost.py
