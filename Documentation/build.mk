# SPDX-License-Identifier: GPL-2.0-only

PACKAGES += python3-sphinx

.PHONY: docs

# Afresh each time, since Sphinx repeats no warning for a page that it has cached.
docs: | $(KSELFTEST_HEADERS)
	$(call quiet,SPHINX,$(O)/docs)KTOOLS=$(abspath $(KTOOLS)) VERSION=$(VERSION) PYTHONDONTWRITEBYTECODE=1 \
		sphinx-build -qEW --keep-going -d $(O)/doctrees Documentation $(O)/docs
