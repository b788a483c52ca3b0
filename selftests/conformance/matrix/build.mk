# SPDX-License-Identifier: GPL-2.0-only

MATRIX_PACKAGES := runsc xvfb xauth python3-matplotlib python3-pil.imagetk
MATRIX_TESTS := selftests/conformance/matrix/versions.sh selftests/conformance/matrix/others.sh
$(call test_timeout,$(MATRIX_TESTS),1800)

.PHONY: test-matrix
test-matrix: setup
	$(Q)selftests/setup $(MATRIX_PACKAGES)
	+$(Q)$(REMAKE) test-programs ON=host
	$(Q)$(RUN_TESTS) $(call suite,host,$(call selected,$(MATRIX_TESTS)))
