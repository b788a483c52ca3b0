# SPDX-License-Identifier: GPL-2.0-only

PACKAGES += jq tmux

ifdef EXTMEMCTL
HOST_TESTS += $(addprefix selftests/tools/,ledger.sh stats.sh record.sh)
GUEST_TESTS += $(addprefix selftests/tools/,stats.sh module.sh)
endif

selftests/tools/stats.sh: | $(O)/selftests/tools/promtool
$(O)/selftests/tools/promtool:
	$(Q)mkdir -p $(@D) && dir=$$(selftests/vm/cache promtool) && ln -sf "$$dir/promtool" $@
