# SPDX-License-Identifier: GPL-2.0-only

PACKAGES += python3-numpy

ifneq ($(PYTHON_ADAPTER),)
TEST_DEPS += $(call program,$(O)/selftests/runtimes/python/binding.abi3.so,\
	selftests/runtimes/python/binding.c,$(PYTHON_CFLAGS),-shared)
HOST_TESTS += selftests/runtimes/python/api.sh selftests/runtimes/python/stream.sh
endif
