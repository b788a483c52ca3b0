# SPDX-License-Identifier: GPL-2.0-only

PACKAGES += valgrind
HOST_TESTS += selftests/bench/test-run.sh

BENCH += bench-cost bench-adapters bench-streams bench-pauses bench-heaps
BENCH_OUT := $(O)/selftests/bench
BENCH_PYTHON = . $(O)/env.sh && PYTHONDONTWRITEBYTECODE=1 /usr/bin/python3

$(BENCH_OUT)/cost/bare $(BENCH_OUT)/cost/linked: selftests/bench/cost/start.c $(LIBEXTMEM_SO)
	$(call quiet,CC)$(CC) $(CPPFLAGS) $(CFLAGS) -Wno-unused-parameter -o $@ $< \
		$(if $(filter %linked,$@),-Xlinker --no-as-needed $(LIBEXTMEM_SO))

bench-cost: all $(BENCH_OUT)/cost/bare $(BENCH_OUT)/cost/linked \
	$(call program,$(BENCH_OUT)/cost/cost.node,$(addprefix selftests/bench/cost/,cost.c by_symbol.c),\
		$(NODE_CFLAGS) -Wno-missing-field-initializers,-shared $(LIBEXTMEM_SO))
	$(Q)$(BENCH_PYTHON) selftests/bench/cost.py

bench-adapters: all
	$(Q)$(BENCH_PYTHON) selftests/bench/adapters.py

.SECONDEXPANSION:
bench-streams: all $$(LUA_FRAME) $$(NODE_BINDINGS)
	$(Q)$(BENCH_PYTHON) selftests/bench/streams.py $(O)/stream.svg

bench-pauses: all $$(LUA_FRAME)
	$(Q)$(BENCH_PYTHON) selftests/bench/pauses.py

$(BENCH_OUT)/heaps.o: private CFLAGS += $(call pkg_cflags,libnl-genl-3.0)
$(BENCH_OUT)/heaps: $(BENCH_OUT)/heaps.o $(O)/selftests/kmod/client.o
	$(call quiet,LD)$(CC) $(LDFLAGS) -o $@ $^ $(call pkg_libs,libnl-genl-3.0)

bench-heaps: $(BENCH_OUT)/heaps
	$(Q)selftests/vm/run -- $<
