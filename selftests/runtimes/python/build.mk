# SPDX-License-Identifier: GPL-2.0-only

PACKAGES += python3-numpy

ifneq ($(PYTHON_ADAPTER),)
TEST_DEPS += $(call python_extension,$(O)/selftests/runtimes/python/binding,selftests/runtimes/python/binding.c)
HOST_TESTS += selftests/runtimes/python/api.sh selftests/runtimes/python/stream.sh
endif
