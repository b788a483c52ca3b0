# SPDX-License-Identifier: GPL-2.0-only

MATRIX_PACKAGES := runsc xvfb xauth python3-matplotlib python3-pil.imagetk python3-docutils
MATRIX_TESTS := selftests/conformance/matrix/versions.sh selftests/conformance/matrix/others.sh
$(call test_timeout,$(MATRIX_TESTS),7200)

# It reads the others' logs, so it needs all of them, and a suite of its own that follows theirs.
MATRIX_TABLE = $(if $(TESTS)$(PLATFORMS),,$(call suite,vm,selftests/conformance/matrix/table.py))

.PHONY: test-matrix
test-matrix: setup
	$(Q)selftests/setup $(MATRIX_PACKAGES)
	+$(Q)$(REMAKE) test-programs ON=host
	$(Q)$(RUN_TESTS) $(call suite,host,$(call selected,$(MATRIX_TESTS))) $(MATRIX_TABLE)
