# SPDX-License-Identifier: GPL-2.0-only

LOAD_DIR := selftests/load
LOAD_LIBS := $(LIBEXTMEM_A) $(LIBEXTMEM_LIBS)
LOAD_GENERATOR := $(call program,$(O)/bin/extmem-load,$(wildcard $(LOAD_DIR)/generator/*.c),,$(LOAD_LIBS))
ALL += $(LOAD_GENERATOR)

TEST_DEPS += $(call program,$(O)/$(LOAD_DIR)/liar,$(LOAD_DIR)/workers/liar.c,,$(LOAD_LIBS))
TEST_DEPS += $(call program,$(O)/$(LOAD_DIR)/dentries,$(LOAD_DIR)/workers/dentries.c)

# What a guest writes is tmpfs, so its clean page cache has to come from here.
TEST_DEPS += $(O)/$(LOAD_DIR)/sparse
$(O)/$(LOAD_DIR)/sparse:
	$(call quiet,GEN)truncate -s 256M $@

TEST_DEPS += $(O)/$(LOAD_DIR)/Sleeper.class
$(O)/$(LOAD_DIR)/Sleeper.class: $(LOAD_DIR)/workers/Sleeper.java
	$(call quiet,JAVAC)javac -Xlint:all -Werror -d $(@D) $<

HOST_TESTS += $(LOAD_DIR)/test-generator.sh
LOAD_TESTS := $(foreach t,sharing room runtimes ambush resident,$(LOAD_DIR)/test-$(t).sh)
GUEST_TESTS += $(LOAD_TESTS)
VM_TESTS += $(LOAD_DIR)/test-cgroup-v1.sh $(LOAD_DIR)/test-demo.sh
$(call test_timeout,$(LOAD_TESTS),600)

DEMO_PACKAGES += $(CTL_PACKAGES) python3-dev python3-pil

.PHONY: demo demo-programs
demo-programs: all $(O)/kmod/6.12/extmem.ko

demo: setup-demo
	+$(Q)$(REMAKE) demo-programs
	@echo "Booting a guest."
	$(Q)EXTMEM_BUILD=$(abspath $(O)) selftests/vm/run --timeout 400 -- $(LOAD_DIR)/demo/run
