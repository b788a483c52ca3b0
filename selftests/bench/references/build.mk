# SPDX-License-Identifier: GPL-2.0-only

BENCH += bench-references
bench-references: $(call program,$(O)/selftests/bench/references/search,\
		selftests/bench/references/search.c selftests/references/graph.c,\
		-Wno-missing-field-initializers,$(LIBEXTMEM_A) $(LIBEXTMEM_LIBS))
	$(Q)$<
