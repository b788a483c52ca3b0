# SPDX-License-Identifier: GPL-2.0-only
# Included last, since it reads the other areas' lists.

PACKAGES += clang-tidy shellcheck sparse perl

.PHONY: lint lint-all lint-kmod

lint: setup
	+$(Q)$(REMAKE) --keep-going --output-sync lint-all

ifneq ($(filter lint-all,$(MAKECMDGOALS)),)

ifneq ($(filter-out $(patsubst %/,%,$(wildcard $(FILES))),$(FILES:%/=%)),)
$(error no such file: $(filter-out $(patsubst %/,%,$(wildcard $(FILES))),$(FILES:%/=%)))
endif

find_files = $(patsubst $(CURDIR)/%,%,$(shell find $(abspath $(or $(FILES),.)) \
	\( -name .git -o -name build -o -name node_modules -o -path $(abspath $(O)) \) -prune -o \
	-type f $(1)))
LINT_C := $(call find_files,-name '*.[ch]' ! -name '*.mod.c' -print)
LINT_SHELL := $(call find_files,\( -name '*.sh' -o -name '*.sh.in' -o -perm -u+x \
	-exec awk 'NR == 1 { exit !/^\#!.*[ \/](ba)?sh$$/ }' {} \; \) -print)

lint-all: $(patsubst %,$(O)/lint/%.ok,$(LINT_C) $(LINT_SHELL))
ifeq ($(FILES),)
lint-all: lint-kmod docs $(LINT)
else
lint-all: $(if $(filter kmod/%,$(LINT_C)),lint-kmod) $(if $(call find_files,-name '*.rst' -print),docs)
endif

$(O)/lint/%.ok: % selftests/lint/check .checkpatch.conf .clang-tidy .shellcheckrc \
		| $(KSELFTEST_HEADERS) $(O)/lint/commands
	$(call quiet,CHECK,$<)selftests/lint/check $(O) $< && touch $@

$(patsubst %,$(O)/lint/%.ok,$(filter %.c,$(LINT_C))): $(filter %.h,$(LINT_C))

# The first line serves a file that no command names.
$(O)/lint/commands: FORCE
	@mkdir -p $(@D) && echo $(CC) $(CPPFLAGS) $(CFLAGS) $(KSELFTEST_CFLAGS) >$@
	@MAKEFLAGS= make -nBk V=1 O=$(O) all test-programs $(BENCH) $(DEBUG_TESTS) 2>/dev/null >>$@ || true

lint-kmod: $(GUEST_KERNELS:%=$(O)/lint/sparse-%.ok)

$(O)/lint/sparse-%.ok: $(KMOD_SOURCES) $(O)/kmod/%/kernel
	$(call quiet,SPARSE,kmod on $*)$(call kbuild,lint-$*,$$(realpath $(O)/kmod/$*/kdir),\
		$(GUEST_KBUILD) W=1 C=2 CF=-Wsparse-error KCFLAGS=-Werror) >$@.log 2>&1; \
	status=$$?; cat $@.log; [ $$status = 0 ] && ! grep -qE '(warning|error):' $@.log && touch $@

endif
