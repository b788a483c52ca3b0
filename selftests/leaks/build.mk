# SPDX-License-Identifier: GPL-2.0-only

PACKAGES += python3-lxml ruby-sqlite3 ruby-nokogiri

ifdef EXTMEMCTL
# Unoptimized, each function has a frame and each block is allocated.
TEST_DEPS += $(call program,$(O)/selftests/leaks/holder,selftests/leaks/holder.c,-O0)
HOST_TESTS += selftests/leaks/real.sh selftests/leaks/why.sh
GUEST_TESTS += selftests/leaks/module.sh
endif
