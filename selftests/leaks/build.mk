# SPDX-License-Identifier: GPL-2.0-only

PACKAGES += python3-lxml ruby-sqlite3 ruby-nokogiri

ifdef EXTMEMCTL
TEST_DEPS += $(call program,$(O)/selftests/leaks/holder,selftests/leaks/holder.c,-fno-builtin)
HOST_TESTS += selftests/leaks/real.sh selftests/leaks/why.sh
GUEST_TESTS += selftests/leaks/module.sh
endif
