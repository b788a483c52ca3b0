# SPDX-License-Identifier: GPL-2.0-only

SEARCH_LIBS = $(LIBEXTMEM_A) $(LIBEXTMEM_LIBS)
SEARCH_WRAP := $(foreach f,malloc calloc reallocarray free,-Xlinker --wrap=$(f))

search_test = $(call c_test,selftests/references/$(1).c selftests/references/graph.c,\
	-Wno-missing-field-initializers,$(SEARCH_LIBS) $(2),asan)

HOST_TESTS += $(call search_test,references) $(call search_test,holders) \
	$(call search_test,no_memory,$(SEARCH_WRAP))
