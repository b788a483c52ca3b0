# SPDX-License-Identifier: GPL-2.0-only

PACKAGES += jq tmux

ifdef EXTMEMCTL
HOST_TESTS += $(addprefix selftests/tools/,ledger.sh stats.sh record.sh leaking.sh)
HOST_TESTS += $(call c_test,selftests/tools/trend.c libextmem/tools/trend.c,-Wno-sign-compare,,asan)
GUEST_TESTS += $(addprefix selftests/tools/,stats.sh module.sh)
SLOW_VM_TESTS += selftests/tools/kills.sh selftests/tools/kills-v1.sh
endif

selftests/tools/stats.sh: | $(O)/selftests/tools/promtool
$(O)/selftests/tools/promtool:
	$(Q)mkdir -p $(@D) && dir=$$(selftests/vm/cache promtool) && ln -sf "$$dir/promtool" $@

BENCH += bench-recorder
bench-recorder: all
	$(Q)$(BENCH_PYTHON) selftests/bench/recorder.py
