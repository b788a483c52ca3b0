# SPDX-License-Identifier: GPL-2.0-only

PACKAGES += pahole python3-yaml
HOST_TESTS += selftests/abi/check.sh

.PHONY: abi-record

abi-record: $(O)/lib/libextmem.so
	$(Q)for part in kernel library; do \
		selftests/abi/describe $$part $< >$(O)/abi.txt && \
			mv $(O)/abi.txt selftests/abi/$$part.txt || exit; \
	done
