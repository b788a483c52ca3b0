// SPDX-License-Identifier: GPL-2.0-only
#include "../../libextmem/tools/ledger.h"
#include "../../libextmem/tools/text.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct lines lines = { fmemopen((void *)data, size, "r"), LEDGER_MAX_LINE };
	struct ledger_entry entry;

	while (lines_next(&lines)) {
		g_autofree char *fault = ledger_parse(lines.text, &entry);

		require(fault || strnlen(entry.comm, sizeof(entry.comm)) < sizeof(entry.comm));
	}
	lines_clear(&lines);
	fclose(lines.file);
	return 0;
}
