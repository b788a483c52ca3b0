# SPDX-License-Identifier: GPL-2.0-only

PACKAGES += clang libclang-rt-14-dev

FUZZ_SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all
FUZZ_PARSERS := $(addprefix $(O)/fuzz/libextmem/,src/base/size.o src/limits/cgroup_parse.o \
	$(addprefix tools/,ledger.o text.o cli.o recording.o recording_held.o chart.o flame.o snapshot.o \
		figures.o finder.o pages.o process.o kernel.o view.o table.o))
FUZZ_TARGETS := $(addprefix $(O)/selftests/fuzz/,size cgroup ledger recording page)

$(O)/fuzz/%.o: %.c
	$(call quiet,CLANG)clang $(CPPFLAGS) $(CFLAGS) $(CTL_CFLAGS) $(FUZZ_SANITIZE) \
		-fsanitize=fuzzer-no-link -O1 -MMD -MP -c -o $@ $<

$(FUZZ_TARGETS): $(O)/%: $(O)/fuzz/%.o $(FUZZ_PARSERS)
	$(call quiet,LD)clang $(FUZZ_SANITIZE) -fsanitize=fuzzer -o $@ $^ $(call pkg_libs,$(CTL_PKGS))

HOST_TESTS += selftests/fuzz/run.sh
selftests/fuzz/run.sh: | $(FUZZ_TARGETS)
