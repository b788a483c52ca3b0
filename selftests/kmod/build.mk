# SPDX-License-Identifier: GPL-2.0-only

PACKAGES += python3-yaml python3-jsonschema

kmod_test = $(call c_test,selftests/kmod/$(1).c selftests/kmod/client.c,\
	-Wno-sign-compare -Wno-missing-field-initializers $(call pkg_cflags,libnl-genl-3.0),\
	$(call pkg_libs,libnl-genl-3.0))

KMOD_TESTS := $(foreach t,register lifetime figures domains requests reserve holds ballast isolation fuzz stress,\
	$(call kmod_test,$(t)))
GUEST_TESTS += $(KMOD_TESTS) $(call kmod_test,sample_rate) $(call kmod_test,tenants) selftests/kmod/spec.sh
DEBUG_TESTS += $(KMOD_TESTS) $(call kmod_test,no_memory)
# The debug kernel takes a hundred times as long over each message.
TEST_TIMEOUTS += $(filter %/fuzz,$(KMOD_TESTS))=1200

HOST_TESTS += selftests/kmod/spec.sh $(call c_test,selftests/kmod/share.c kmod/share.c kmod/policy.c,\
	-Wno-sign-compare -Iselftests/kmod/shim,,asan)
selftests/kmod/spec.sh: | $(KSELFTEST_HEADERS)
