# SPDX-License-Identifier: GPL-2.0-only
#
# "make help" lists the targets. This file includes every build.mk in the tree,
# libextmem's first. A build.mk names paths from the top, puts its output under
# $(O), and appends to:
#
#   ALL            what "make" builds
#   TEST_DEPS      what the tests need built, besides themselves and ALL
#   HOST_TESTS     executables that print TAP, run on the host
#   GUEST_TESTS    the same, run as root in each guest, with the module loaded
#   SLOW_GUEST_TESTS
#                  the same, run in each guest by "make test-kernels" alone
#   DEBUG_TESTS    the same, run on the debug kernel by "make test-debug"
#   VM_TESTS       the same, run on the host, which boot guests of their own
#   PACKAGE_TESTS  the same, run on the host by "make test-packages"
#   BENCH          phony targets that print one table each
#   LINT           phony targets for "make lint"
#   INSTALLERS, UNINSTALLERS
#                  phony targets that honour DESTDIR and the folders below
#   PACKAGES       Debian packages for its build, tests and lint. Name them
#                  outside any conditional: they are read when they are missing
#   DEMO_PACKAGES  those that "make demo" needs
#
# Flags for one object or program are target-specific additions to CPPFLAGS,
# CFLAGS, LDFLAGS and LDLIBS. The functions under "For build.mk" do the rest.

VERSION := 0.1.0

O := build
KDIR ?= /lib/modules/$(shell uname -r)/build

# PREFIX goes into extmem.pc, so it has to be absolute. Some shells leave a ~ in it.
PREFIX ?= /usr/local
override PREFIX := $(if $(filter-out /% ~/%,$(firstword $(PREFIX))),$(CURDIR)/)$(PREFIX:~/%=$(HOME)/%)
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man

PKG_CONFIG ?= pkg-config
WERROR ?= -Werror

# The user's flags come after ours. Undefining them first keeps "make CFLAGS=x"
# from overriding every addition that a build.mk makes.
CFLAGS ?= -O2 -g
$(foreach v,CPPFLAGS CFLAGS LDFLAGS,$(eval USER_$(v) := $$($(v)))$(eval override undefine $(v)))
CPPFLAGS := -D_GNU_SOURCE -Ilibextmem/include -Ikmod/uapi $(USER_CPPFLAGS)
CFLAGS := -std=gnu11 -pthread -Wall -Wextra $(WERROR) $(USER_CFLAGS)
LDFLAGS := -pthread $(USER_LDFLAGS)

SANITIZE_asan := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
SANITIZE_tsan := -fsanitize=thread

$(foreach v,ALL TEST_DEPS HOST_TESTS GUEST_TESTS SLOW_GUEST_TESTS DEBUG_TESTS VM_TESTS \
	PACKAGE_TESTS BENCH LINT INSTALLERS UNINSTALLERS LEFT_OUT LEFT_OUT_OPTIONAL TEST_TIMEOUTS,$(eval $(v) :=))
DEMO_PACKAGES := gcc make libc6-dev pkgconf libnl-genl-3-dev
PACKAGES :=

MAKEFLAGS += --no-builtin-rules --no-print-directory
.DEFAULT_GOAL := all
.DELETE_ON_ERROR:

# --- For build.mk

# A recipe line is "$(call quiet,TAG)command". It prints "  TAG  target", or
# with V=1 the command, and makes the target's folder. $(Q) only hides a line.
ifeq ($(V),1)
quiet = @mkdir -p $(@D)$(newline)
else
Q := @
quiet = @$(if $(SILENT),,printf '  %-7s %s\n' '$(1)' '$(or $(2),$@)';) mkdir -p $(@D);
endif
SILENT := $(findstring s,$(filter-out -%,$(firstword $(MAKEFLAGS))))

define newline


endef

# $(call have_pkg,NAMES) is not empty if pkg-config knows them all.
have_pkg = $(shell $(PKG_CONFIG) --exists $(1) 2>/dev/null && echo y)
pkg_cflags = $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(1) 2>/dev/null))
pkg_libs = $(shell $(PKG_CONFIG) --libs $(1) 2>/dev/null)

# $(call leave_out,the X adapter: it needs libx-dev) adds a line to the report
# that ends "make". The sentence can hold no comma. "make test" refuses to run
# without that part. One that Debian cannot build goes in LEFT_OUT_OPTIONAL instead.
leave_out = $(eval LEFT_OUT += '$(subst ','\'',$(strip $(1)))')

# $(call program,OUTPUT,SOURCES[,CFLAGS[,LIBS]]) gives the rules for a program,
# or with -fPIC and -shared for a shared object, and expands to OUTPUT. Files
# among LIBS become prerequisites.
#
#   ALL += $(call program,$(O)/bin/x,x/a.c x/b.c,,$(LIBEXTMEM_A) $(LIBEXTMEM_LIBS))
program = $(eval $(call program_rules,$(1),$(patsubst %.c,$(O)/%.o,$(2)),$(3),$(4)))$(strip $(1))

define program_rules
$(2): private CFLAGS += $(subst $$,$$$$,$(3))
$(1): private LDLIBS += $(subst $$,$$$$,$(4))
$(1): $(2) $(filter $(O)/%,$(4))
	$$(call quiet,LD)$$(CC) $$(LDFLAGS) -o $$@ $(2) $$(LDLIBS)
endef

# $(call c_test,SOURCES[,CFLAGS[,LIBS[,VARIANTS]]]) does the same for a test on
# kselftest_harness.h, named after its first source. VARIANTS are any of plain
# (the default), asan and tsan; the last two swap $(LIBEXTMEM_A) for their own.
#
#   HOST_TESTS += $(call c_test,selftests/lib/x.c,,$(LIBEXTMEM_A) $(LIBEXTMEM_LIBS),plain asan)
c_test = $(foreach v,$(or $(4),plain),$(call c_test_in,$(O)$(filter-out /plain,/$(v)),$(1),$(2),$(3),$(v)))
c_test_in = $(strip \
	$(eval $(patsubst %.c,$(1)/%.o,$(2)): | $(KSELFTEST_HEADERS)) \
	$(eval $(call program_rules,$(1)/$(basename $(firstword $(2))),$(patsubst %.c,$(1)/%.o,$(2)),\
		$(KSELFTEST_CFLAGS) $(3),$(SANITIZE_$(5)) \
		$(if $(SANITIZE_$(5)),$(patsubst $(LIBEXTMEM_A),$(1)/libextmem.a,$(4)),$(4)))) \
	$(1)/$(basename $(firstword $(2))))

# $(call copies,FROM,TO,PATTERNS) keeps copies of files, and expands to them.
copies = $(foreach f,$(wildcard $(addprefix $(1)/,$(3))),$(eval $(call copy_rule,$(f),$(f:$(1)/%=$(2)/%)))$(f:$(1)/%=$(2)/%))

define copy_rule
$(2): $(1)
	$$(call quiet,COPY)cp $$< $$@
endef

# $(call test_timeout,TESTS,SECONDS) gives tests longer than the runner's default.
test_timeout = $(eval TEST_TIMEOUTS += $(addsuffix =$(strip $(2)),$(1)))

# What the tests and checkers take from the kernel's source, at its paths there.
KTOOLS := $(O)/ktools
KSELFTEST_HEADERS := $(KTOOLS)/tools/testing/selftests/kselftest_harness.h
KSELFTEST_CFLAGS := -isystem $(dir $(KSELFTEST_HEADERS)) -Wno-unused-parameter

# A recipe that follows "setup" or "setup-demo" must build by "+$(REMAKE) goals":
# this make looked for the optional parts before their packages were there.
REMAKE = $(MAKE) $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

# --- Rules

COMPILE = $(CC) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(O)/%.o: %.c
	$(call quiet,CC)$(COMPILE)
$(O)/asan/%.o: %.c
	$(call quiet,CC)$(COMPILE) $(SANITIZE_asan)
$(O)/tsan/%.o: %.c
	$(call quiet,CC)$(COMPILE) $(SANITIZE_tsan)

-include $(shell find $(O) -name kmod-src -prune -o -name '*.d' -type f ! -name '.*' -print 2>/dev/null)

$(KSELFTEST_HEADERS):
	$(Q)mkdir -p $(O) && tools=$$(selftests/vm/cache tools) && ln -sfn "$$tools" $(KTOOLS)

KMOD_SOURCES := Kbuild $(shell find kmod -name '*.[ch]' ! -name '*.mod.c')

# kbuild writes beside its sources, so each kernel gets a folder of links to them.
# $(call kbuild,NAME,KDIR[,ARGUMENTS[,FOLDER]]) builds extmem.ko, or the module in
# FOLDER, in $(O)/kmod-src/NAME.
kbuild = dir=$(abspath $(O))/kmod-src/$(1) && mkdir -p $$dir && find $$dir -xtype l -delete && \
	for f in $(if $(4),$(notdir $(wildcard $(4)/*)),$(KMOD_SOURCES)); do \
		mkdir -p $$(dirname $$dir/$$f) && ln -sf $(abspath $(or $(4),.))/$$f $$dir/$$f; \
	done && \
	env -u MAKEFLAGS -u O make $(if $(Q),-s) -j$$(nproc) -C $(2) M=$$dir $(3) modules

ifneq ($(wildcard $(KDIR)/Makefile),)
ALL += $(O)/extmem.ko
else
NO_MODULE := 'the kernel module: there are no kernel headers in $(KDIR) (KDIR= names others)'
endif

# Always ask kbuild, which alone knows whether KDIR has changed.
$(O)/extmem.ko: FORCE
	$(call quiet,KBUILD)$(call kbuild,host,$(abspath $(KDIR)))
	$(Q)cp -p $(O)/kmod-src/host/extmem.ko $@

ALL += $(O)/env.sh
$(O)/env.sh: selftests/env.sh.in Makefile
	$(call quiet,GEN)sed 's|@O@|$(abspath $(O))|' $< >$@

LAST := $(wildcard selftests/build.mk selftests/lint/build.mk)
FIRST := $(wildcard libextmem/build.mk)
include $(FIRST) $(filter-out $(FIRST) $(LAST) $(O)/% build/% debian/%/build.mk,\
	$(sort $(wildcard */build.mk */*/build.mk */*/*/build.mk */*/*/*/build.mk))) $(LAST)

.PHONY: all install uninstall bench clean help FORCE $(BENCH) $(LINT) $(INSTALLERS) $(UNINSTALLERS)

all: $(ALL)
	@for part in $(NO_MODULE) $(LEFT_OUT) $(LEFT_OUT_OPTIONAL); do echo "Left out $$part"; done

# The loader finds a library in its own folders, such as /usr/local/lib, only through its cache.
LDCONFIG = [ -n "$(DESTDIR)" ] || [ ! -w /etc/ld.so.cache ] || \
	! /sbin/ldconfig -vNX 2>/dev/null | cut -d: -f1 | grep -qxF "$(LIBDIR)" || /sbin/ldconfig

install: $(INSTALLERS)
	$(Q)$(LDCONFIG)
	@for part in $(LEFT_OUT) $(LEFT_OUT_OPTIONAL); do echo "Left out $$part"; done

uninstall: $(UNINSTALLERS)
	$(Q)$(LDCONFIG)

bench: setup
	+@$(REMAKE) all
	+@MAKE='$(MAKE)' selftests/bench/run $(O)/bench-logs $(BENCH)

clean:
	$(call quiet,CLEAN,$(O))rm -rf $(O)

define HELP
make             build everything that this machine can, under $(O)/
make demo        run a Python program in a small cgroup in a guest, without and with extmem
make test        run every test, on the host and on Linux 6.1 and 6.12 in a guest
                   TESTS='lua kmod/proc'  only those whose paths hold one of these
                   ON='host 6.12'         only there (host, 6.1, 6.12, vm)
make test-kernels
                 run the guest's tests on Debian's newest kernel, and the loads on
                 every kernel REPEAT (3) times; TESTS= chooses
make test-debug  run the module's tests on a kernel with KASAN, lockdep and kmemleak
make test-matrix run the tests on each platform in the manual's table; PLATFORMS='Node 26' chooses
make test-packages
                 install each package in a minimal root or a guest, and run programs from it
make test-cpython
                 compare CPython's own tests with and without extmem; TESTS='gc os', WAYS='module run'
make bench       print the benchmark tables, and then the marks that were missed
make field       run real programs with and without "extmemctl run", and list the missed marks
                   PROGRAMS='svg tables'  only those; ROUNDS=1 runs each once, not 3 times
                   VARIANTS='base big'    of base, long, jemalloc, mimalloc, big, own and limit
                   WATCH=1                also in watch mode, with no preload
make lint        run every checker; FILES='a.c b.sh' checks only those
make docs        build the manual, in $(O)/docs
make install     install under PREFIX ($(PREFIX)) and DESTDIR; also: make uninstall
make install-dkms
                 put the module's source in /usr/src for DKMS; also: make uninstall-dkms
make deb         build the Debian packages, in $(O)/deb
make dist        build the tarball and the packages for npm, pip and LuaRocks, in $(O)/dist
                   CC=... O=DIR DIST=$(O)/dist  add those for another CPU or C library
make abi-record  accept a change to the exported symbols, the page or the netlink family
make setup       install the Debian packages that the tests and checkers need
make clean       remove $(O)/

V=1 shows commands, O=DIR builds elsewhere, KDIR=DIR chooses the module's kernel,
and WERROR= lets warnings pass. ". $(O)/env.sh" makes a shell use the build.
endef

help:
	@$(info $(HELP)):
