# SPDX-License-Identifier: GPL-2.0-only

BENCH += bench-limit bench-holds
bench-limit: $(O)/bin/extmem-load
	$(Q)selftests/vm/run --timeout 2400 -- selftests/bench/limit/run

bench-holds: $(O)/bin/extmem-load $(O)/selftests/load/sparse
	$(Q)selftests/vm/run --timeout 600 -- selftests/bench/limit/no-pressure
