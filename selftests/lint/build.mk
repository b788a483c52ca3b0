# SPDX-License-Identifier: GPL-2.0-only
# Included last, since it reads the other areas' lists.

PACKAGES += clang-tidy shellcheck sparse perl lua-check flake8 mypy

.PHONY: lint lint-all lint-kmod lint-lua lint-python lint-node lint-java lint-go lint-layers

lint: setup
	+$(Q)$(REMAKE) --keep-going --output-sync lint-all

lint-layers: $(LIBEXTMEM_A) $(O)/kmod/6.12/extmem.ko
	$(call quiet,LAYERS,the library and the module)/usr/bin/python3 selftests/lint/layers.py \
		--objects $(O) $(LIBEXTMEM_SOURCES) \
		--objects $(O)/kmod-src/6.12 $(filter %.c,$(KMOD_SOURCES))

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

LINT_LUA := $(call find_files,-name '*.lua' -print)
LINT_PYTHON := $(call find_files,\( -name '*.py' -o -name '*.pyi' \) -print)
LINT_JS := $(call find_files,-name '*.js' -print)
# Frames.java needs OpenCV, and "make field" compiles it with the same warnings.
LINT_JAVA := $(call find_files,-name '*.java' ! -name Frames.java -print)
LINT_GO := $(call find_files,-name '*.go' -print)

lint-all: $(patsubst %,$(O)/lint/%.ok,$(LINT_C) $(LINT_SHELL)) $(if $(LINT_LUA),lint-lua) \
	$(if $(LINT_PYTHON),lint-python) $(if $(LINT_JS),lint-node) $(if $(LINT_JAVA),lint-java) \
	$(if $(LINT_GO),lint-go)
ifeq ($(FILES),)
lint-all: lint-kmod lint-layers docs $(LINT)
else
lint-all: $(if $(filter kmod/%,$(LINT_C)),lint-kmod) $(if $(call find_files,-name '*.rst' -print),docs)
endif

# By its full path, or a test would bring in all that it needs to run, even the debug kernel.
$(O)/lint/%.ok: $(CURDIR)/% selftests/lint/check .checkpatch.conf .clang-tidy .shellcheckrc \
		| $(KSELFTEST_HEADERS) $(O)/lint/commands $(CTL_GENERATED)
	$(call quiet,CHECK,$*)selftests/lint/check $(O) $* && touch $@

$(patsubst %,$(O)/lint/%.ok,$(filter %.c,$(LINT_C))): $(filter %.h,$(LINT_C))

# The first line serves a file that no command names.
$(O)/lint/commands: FORCE
	@mkdir -p $(@D) && echo $(CC) $(CPPFLAGS) $(CFLAGS) $(KSELFTEST_CFLAGS) >$@
	@MAKEFLAGS= make -nBk V=1 O=$(O) all test-programs $(FUZZ_TARGETS) $(BENCH) $(DEBUG_TESTS) 2>/dev/null | \
		sed -z 's/\\\n/ /g' >>$@

lint-lua:
	$(call quiet,LUACHECK,Lua)luacheck --quiet --formatter plain $(LINT_LUA)

lint-java:
	$(call quiet,JAVAC,Java)javac -Xlint:all -Xdoclint:all,-missing -Werror -d $(O)/lint/classes \
		-sourcepath selftests/field/programs/java $(LINT_JAVA)

# The field's programs need libraries that only "make field" installs, so they are not vetted.
lint-go: $(GO_PACKAGE)
	$(call quiet,GOFMT,Go)! gofmt -d $(LINT_GO) | grep .
	$(call quiet,VET,Go)for dir in $(filter-out selftests/field/%,$(sort $(dir $(LINT_GO)))); do \
		(cd $$dir && $(GO_ENV) go vet) || exit; \
	done

lint-python:
	$(call quiet,FLAKE8,Python)/usr/bin/python3 -m flake8 $(LINT_PYTHON)
	$(call quiet,MYPY,$(PYTHON_DIR))/usr/bin/python3 -m mypy --strict --no-error-summary \
		--cache-dir $(O)/lint/mypy $(PYTHON_DIR)/extmem

NODE_MODULES := $(abspath $(O))/lint/node_modules

$(NODE_MODULES): selftests/lint/package.json
	$(call quiet,NPM)cp $< $(@D) && npm install --prefix $(@D) --silent --ignore-scripts --no-audit && touch $@

lint-node: $(NODE_MODULES)
	$(call quiet,ESLINT,JavaScript)NODE_PATH=$< $</.bin/eslint -c selftests/lint/eslint.config.js $(LINT_JS)
	$(call quiet,TSC,$(NODE_DIR))$</.bin/tsc --strict --noEmit --allowJs --checkJs --target es2022 \
		--module node16 --resolveJsonModule --typeRoots $</@types --types node \
		selftests/lint/typed.mts $(wildcard $(NODE_DIR)/*.js $(NODE_DIR)/lib/*.js)

lint-kmod: $(GUEST_KERNELS:%=$(O)/lint/sparse-%.ok)

$(O)/lint/sparse-%.ok: $(KMOD_SOURCES) $(O)/kmod/%/kernel
	$(call quiet,SPARSE,kmod on $*)$(call kbuild,lint-$*,$$(realpath $(O)/kmod/$*/kdir),\
		$(GUEST_KBUILD) W=1 C=2 CF=-Wsparse-error KCFLAGS=-Werror) >$@.log 2>&1; \
	status=$$?; cat $@.log; [ $$status = 0 ] && ! grep -qE '(warning|error):' $@.log && touch $@

endif
