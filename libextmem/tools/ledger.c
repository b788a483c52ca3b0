// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
#include "ledger.h"

static const char *const keys[NR_LEDGER_FIELDS] = {
	[LEDGER_PID] = "pid=",
	[LEDGER_HEAPS] = "heaps=",
	[LEDGER_REQUESTS] = "requests=",
	[LEDGER_COLLECTIONS] = "collections=",
	[LEDGER_VALVE_FIRINGS] = "valve_firings=",
	[LEDGER_VALVE_IN_CYCLE] = "valve_in_cycle=",
	[LEDGER_VIOLATIONS] = "violations=",
	[LEDGER_MAX_POLL_WAIT_BYTES] = "max_poll_wait_bytes=",
	[LEDGER_VERIFIED_POLLS] = "verified_polls=",
};

static const char *next_word(char **rest)
{
	return strtok_r(NULL, " \t", rest) ?: "";
}

static gboolean parse_number(const char *text, uint64_t *value)
{
	return g_ascii_string_to_unsigned(text, 10, 0, UINT64_MAX, value, NULL);
}

char *ledger_parse(const GString *line, struct ledger_entry *entry)
{
	g_autofree char *copy = g_strdup(line->str);
	const char *word;
	uint64_t version;
	char *rest;

	if (strlen(copy) != line->len)
		return g_strdup("it holds a NUL byte, and a ledger is ASCII text");
	if (g_strcmp0(strtok_r(copy, " \t", &rest), "extmem-ledger"))
		return g_strdup("it does not begin with 'extmem-ledger'");
	if (!parse_number(next_word(&rest), &version) || !version)
		return g_strdup("it has no version");
	if (version > LEDGER_VERSION)
		return g_strdup_printf("it has version %" G_GUINT64_FORMAT
				       ", and this extmemctl reads up to %d: use a newer one",
				       version, LEDGER_VERSION);

	for (int i = 0; i < NR_LEDGER_FIELDS; i++) {
		word = next_word(&rest);
		if (!g_str_has_prefix(word, keys[i]) ||
		    !parse_number(word + strlen(keys[i]), &entry->value[i]))
			return g_strdup_printf("expected %sNUMBER, found '%.40s'", keys[i], word);
	}

	word = next_word(&rest);
	if (!g_str_has_prefix(word, "comm="))
		return g_strdup_printf("expected comm=NAME, found '%.40s'", word);
	g_strlcpy(entry->comm, word + strlen("comm="), sizeof(entry->comm));

	/* Two lines that ran together must not hide the second one's counts. */
	word = next_word(&rest);
	return *word ? g_strdup_printf("'%.40s' follows the name", word) : NULL;
}
