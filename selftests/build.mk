# SPDX-License-Identifier: GPL-2.0-only
# Included after the other areas, whose lists it reads.

.PHONY: setup setup-demo

setup:
	$(Q)selftests/setup $(sort $(DEMO_PACKAGES) $(PACKAGES))

setup-demo:
	$(Q)selftests/setup $(sort $(DEMO_PACKAGES))
