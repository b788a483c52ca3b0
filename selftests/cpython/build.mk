# SPDX-License-Identifier: GPL-2.0-only

WAYS := module run

.PHONY: test-cpython

$(O)/cpython/fetched/test:
	$(call quiet,FETCH)selftests/cpython/fetch-sqlite3 $@

# Debian's test suite belongs to Debian's Python, whichever comes first on the user's PATH.
test-cpython: setup
	$(Q)selftests/setup libpython3.11-testsuite
	+$(Q)$(REMAKE) all $(O)/cpython/fetched/test
	$(Q). $(O)/env.sh && /usr/bin/python3 selftests/cpython/compare.py $(O)/cpython \
		--ways $(WAYS) $(if $(TESTS),--tests $(TESTS))
