# SPDX-License-Identifier: GPL-2.0-only

PACKAGES += python3-pytest python3-pytest-xdist

ifneq ($(and $(filter 2,$(words $(filter 5.4 5.1,$(LUA_VERSIONS)))),$(NODE_ADAPTER),$(PYTHON_ADAPTER)),)

SUBJECTS := selftests/conformance/subjects
SUBJECTS_OUT := $(O)/selftests/conformance

SUBJECT_LIBRARIES := $(call program,$(SUBJECTS_OUT)/native.so,$(SUBJECTS)/native.c,-fPIC,-shared) \
	$(call node_binding,$(SUBJECTS_OUT)/native.node,$(SUBJECTS)/node.c $(SUBJECTS)/native.c) \
	$(foreach v,$(LUA_VERSIONS),$(call lua_program,$(v),$(SUBJECTS_OUT)/native-$(v).so,\
		$(SUBJECTS)/lua.c $(SUBJECTS)/native.c,,-shared))
TEST_DEPS += $(SUBJECT_LIBRARIES)
HOST_TESTS += selftests/conformance/test.sh

endif
