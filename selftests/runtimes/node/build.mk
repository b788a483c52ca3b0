# SPDX-License-Identifier: GPL-2.0-only

ifneq ($(NODE_ADAPTER),)

NODE_TESTS := selftests/runtimes/node

NODE_BINDINGS := $(foreach b,frame lend pool,\
	$(call node_binding,$(O)/$(NODE_TESTS)/$(b).node,$(NODE_TESTS)/bindings/$(b).c))
TEST_DEPS += $(NODE_BINDINGS)
HOST_TESTS += $(NODE_TESTS)/api.sh $(NODE_TESTS)/stream.sh

endif
