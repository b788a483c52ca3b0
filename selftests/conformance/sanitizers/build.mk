# SPDX-License-Identifier: GPL-2.0-only
# The shared library, the adapters and the tests' bindings, built again under each sanitizer.

ifneq ($(SUBJECT_LIBRARIES),)

SANITIZED := $(O)/sanitized-asan/env.sh $(O)/sanitized-tsan/env.sh

HOST_TESTS += selftests/conformance/sanitizers/asan.sh selftests/conformance/sanitizers/tsan.sh
selftests/conformance/sanitizers/asan.sh: | $(O)/sanitized-asan/env.sh
selftests/conformance/sanitizers/tsan.sh: | $(O)/sanitized-tsan/env.sh

$(SANITIZED): $(O)/sanitized-%/env.sh: FORCE
	+$(Q)$(MAKE) O=$(@D) CFLAGS='-O1 -g $(SANITIZE_$*)' LDFLAGS='$(SANITIZE_$*)' sanitized-parts

.PHONY: sanitized-parts
.SECONDEXPANSION:
sanitized-parts: $(O)/env.sh $(LIBEXTMEM_SO) $(LUA_ADAPTERS) $(NODE_ADAPTER) $(PYTHON_ADAPTER) \
	$(SUBJECT_LIBRARIES) $$(LUA_FRAME) $$(NODE_BINDINGS) $(O)/selftests/runtimes/python/binding.abi3.so
	@:

endif
