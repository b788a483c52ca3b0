# SPDX-License-Identifier: GPL-2.0-only

BENCH += bench-limit
bench-limit: $(O)/bin/extmem-load
	$(Q)selftests/vm/run --timeout 1200 -- selftests/bench/limit/run
