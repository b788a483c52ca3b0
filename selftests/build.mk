# SPDX-License-Identifier: GPL-2.0-only
# Included after the other areas, whose lists it reads.

PACKAGES += mawk
HOST_TESTS += selftests/runner/test-runner.sh selftests/lint/test-layers.sh

DEFAULT_TIMEOUT := 300
# The debug kernel is about this many times slower than the others.
DEBUG_SLOWDOWN := 6

# How many times "make test-kernels" runs the loads on each kernel.
REPEAT := 3

ON := host $(GUEST_KERNELS) vm
ifneq ($(filter-out host $(ALL_KERNELS) vm,$(ON)),)
$(error ON takes any of: host $(ALL_KERNELS) vm)
endif

selected = $(foreach t,$(1),$(if $(TESTS),$(if $(strip $(foreach p,$(TESTS),$(findstring $(p),$(t)))),$(t)),$(t)))
timeout_of = $(or $(patsubst $(1)=%,%,$(lastword $(filter $(1)=%,$(TEST_TIMEOUTS)))),$(DEFAULT_TIMEOUT))

# $(call suite,NAME,TESTS[,SLOWDOWN]) gives the runner's arguments.
suite = @$(1) $(foreach t,$(2),$(t)=$$(($(call timeout_of,$(t)) * $(or $(3),1))))

# These are slow in a guest, and test little that differs between kernels. "make test" runs them
# on 6.12 alone, unless TESTS names them, and "make test-kernels" runs them on the others.
ON_ONE_KERNEL := $(filter selftests/field/% selftests/harm/% selftests/load/% selftests/runtimes/% \
	%/lib/threads %/kmod/fuzz %/kmod/stress %/kmod/spec.sh %/tools/stats.sh,$(GUEST_TESTS))
guest_tests = $(filter-out $(if $(TESTS),,$(if $(filter 6.1,$(1)),$(ON_ONE_KERNEL))),$(GUEST_TESTS))

tests_on = $(strip $(call selected,$(if $(filter host,$(1)),$(HOST_TESTS),\
	$(if $(filter vm,$(1)),$(VM_TESTS),$(call guest_tests,$(1))))))

# The host's tests run two at a time, except these. They use both CPUs by themselves, or judge a
# peak or a rate that depends on how soon a second thread gets to run.
ALONE := selftests/conformance/% selftests/harm/% selftests/field/% selftests/leaks/% %/stream.sh \
	selftests/preload/runtimes.sh %/tools/leaking.sh %/tools/record.sh %/test-generator.sh
suites_on = $(if $(filter host,$(1)),$(call suite,host,$(filter $(ALONE),$(2))) \
	$(call suite,pairs,$(filter-out $(ALONE),$(2))),$(call suite,$(1),$(2)))

RUN_TESTS = . $(O)/env.sh && selftests/runner/run $(O)/test-logs

.PHONY: setup setup-demo test test-programs test-kernels test-debug test-packages

setup:
	$(Q)selftests/setup $(sort $(DEMO_PACKAGES) $(PACKAGES))

setup-demo:
	$(Q)selftests/setup $(sort $(DEMO_PACKAGES))

# A part that was left out has taken its tests with it, so a full run refuses.
test-programs: all $(TEST_DEPS) $(foreach s,$(ON),$(call tests_on,$(s))) \
	$(foreach k,$(filter $(ALL_KERNELS),$(ON)),$(if $(call tests_on,$(k)),$(O)/kmod/$(k)/extmem.ko))
	$(if $(TESTS),,$(if $(LEFT_OUT),@echo "Not every part can be tested here; choose some with TESTS="; false))

# The lists are complete only in a make that starts after the set-up. It writes
# them down, and this one runs them, so that the count is the last line.
$(O)/test.args: test-programs
	$(Q)echo $(foreach s,$(ON),$(call suites_on,$(s),$(call tests_on,$(s)))) >$@

test: setup
	+$(Q)$(REMAKE) $(O)/test.args
	$(Q)$(RUN_TESTS) $$(cat $(O)/test.args)

# A fault that shows in one run of several needs the loads again and again.
LOADS = $(strip $(call selected,$(filter selftests/load/%,$(GUEST_TESTS))))
SLOW = $(strip $(call selected,$(SLOW_GUEST_TESTS)))
repeated = $(foreach n,$(shell seq $(1) $(REPEAT)),$(LOADS))

$(O)/test-kernels.args: all $(TEST_DEPS) $(call selected,$(GUEST_TESTS)) \
		$(foreach k,$(ALL_KERNELS),$(O)/kmod/$(k)/extmem.ko)
	$(Q)echo $(call suite,latest,$(call selected,$(GUEST_TESTS)) $(call repeated,2) $(SLOW)) \
		$(call suite,6.1,$(filter-out $(LOADS),$(call selected,$(ON_ONE_KERNEL))) $(call repeated,1) $(SLOW)) \
		$(call suite,6.12,$(call repeated,1) $(SLOW)) $(call suite,vm,$(call selected,$(SLOW_VM_TESTS))) >$@

test-kernels: setup
	+$(Q)$(REMAKE) $(O)/test-kernels.args
	$(Q)$(RUN_TESTS) $$(cat $(O)/test-kernels.args)

$(O)/test-debug.args: all $(TEST_DEPS) $(call selected,$(DEBUG_TESTS) $(DEBUG_VM_TESTS)) $(O)/kmod/debug/extmem.ko
	$(Q)echo $(call suite,vm,$(call selected,$(DEBUG_VM_TESTS)),$(DEBUG_SLOWDOWN)) \
		$(call suite,debug,$(call selected,$(DEBUG_TESTS)),$(DEBUG_SLOWDOWN)) >$@

test-debug: setup
	$(Q)selftests/setup $(DEBUG_PACKAGES)
	+$(Q)$(REMAKE) $(O)/test-debug.args
	$(Q)$(RUN_TESTS) $$(cat $(O)/test-debug.args)

$(O)/test-packages.args: all $(TEST_DEPS) $(call selected,$(PACKAGE_TESTS))
	$(Q)echo $(call suite,vm,$(call selected,$(PACKAGE_TESTS))) >$@

test-packages: setup
	$(Q)selftests/setup $(PACKAGE_TEST_PACKAGES)
	+$(Q)$(REMAKE) $(O)/test-packages.args
	$(Q)$(RUN_TESTS) $$(cat $(O)/test-packages.args)
