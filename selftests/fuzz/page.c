// SPDX-License-Identifier: GPL-2.0-only
#include "../../libextmem/tools/view.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(json_t) heap = json_pack("{sisiss}", "id", 1, "pid", 1, "comm", "fuzz");
	g_autoptr(json_t) snapshot = json_pack("{s[OO]s[]}", "heaps", heap, heap, "domains");
	struct extmem_page page;

	/* The input repeats, so that a short one reaches every field. */
	for (size_t i = 0; i < sizeof(page); i++)
		((uint8_t *)&page)[i] = size ? data[i % size] : 0;
	if (size % 8) {
		page.magic = EXTMEM_PAGE_MAGIC;
		page.version = EXTMEM_PAGE_VERSION;
		page.nr_types %= EXTMEM_PAGE_TYPES + 2;
	}
	if (page_parse(&page, heap))
		return 0;
	for (const struct view *view = views; view < views + NR_VIEWS; view++) {
		g_autoptr(json_t) rows = view->rows(snapshot);
		g_autoptr(GPtrArray) lines = table_format(rows, view->columns);

		for (unsigned int i = 0; i < lines->len; i++)
			require(g_utf8_validate(lines->pdata[i], -1, NULL) &&
				!strpbrk(lines->pdata[i], "\n\r\033"));
	}
	return 0;
}
