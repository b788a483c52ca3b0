// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
#include <inttypes.h>

#include "cli.h"
#include "ledger.h"
#include "text.h"

#define MAX_COMPLAINTS 20

struct audit {
	const char *path;
	uint64_t expected;
	uint64_t entries, faults;
	uint64_t total[NR_LEDGER_FIELDS];
};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct audit *audit = state->input;

	switch (key) {
	case 'e':
		audit->expected = parse_count(state, "--expect", arg, 0, UINT32_MAX);
		return 0;
	case ARGP_KEY_ARG:
		if (audit->path)
			return ARGP_ERR_UNKNOWN;
		audit->path = arg;
		return 0;
	case ARGP_KEY_NO_ARGS:
		argp_error(state, "name the ledger's file");
	}
	return ARGP_ERR_UNKNOWN;
}

static const struct argp argp = {
	.options =
		(const struct argp_option[]){
			{ "expect", 'e', "N", 0, "Fail on fewer than N lines (1)", 0 }, {} },
	.parser = parse_option,
	.args_doc = "FILE",
	.doc = "Check the file that processes wrote under EXTMEM_LEDGER=FILE.\v"
	       "It fails on a valve firing, a violation, an unreadable line, or too few lines.",
};

/* Returns what is wrong with the line, if anything. */
static char *audit_line(struct audit *audit, const GString *line)
{
	struct ledger_entry entry;
	const uint64_t *value = entry.value;
	char *error = ledger_parse(line, &entry);

	if (error)
		return error;

	audit->entries++;
	for (int i = 0; i < NR_LEDGER_FIELDS; i++)
		audit->total[i] = i == LEDGER_MAX_POLL_WAIT_BYTES ? MAX(audit->total[i], value[i]) :
								    sum(audit->total[i], value[i]);

	if (!value[LEDGER_VALVE_FIRINGS] && !value[LEDGER_VALVE_IN_CYCLE] &&
	    !value[LEDGER_VIOLATIONS])
		return NULL;
	return g_strdup_printf("%s (pid %" PRIu64 ") had %" PRIu64 " valve firing%s (%" PRIu64
			       " in a cycle) and %" PRIu64 " violation%s",
			       entry.comm, value[LEDGER_PID], value[LEDGER_VALVE_FIRINGS],
			       plural(value[LEDGER_VALVE_FIRINGS]), value[LEDGER_VALVE_IN_CYCLE],
			       value[LEDGER_VIOLATIONS], plural(value[LEDGER_VIOLATIONS]));
}

static void audit_file(struct audit *audit)
{
	struct lines lines = { .file = open_input(audit->path), .max_length = LEDGER_MAX_LINE };

	while (lines_next(&lines)) {
		g_autofree char *fault = audit_line(audit, lines.text);

		if (fault && ++audit->faults <= MAX_COMPLAINTS)
			complain("%s: line %lu: %s", audit->path, lines.number, fault);
	}
	if (audit->faults > MAX_COMPLAINTS)
		complain("%s: and %" PRIu64 " more", audit->path, audit->faults - MAX_COMPLAINTS);
	if (ferror(lines.file))
		die("cannot read %s: %s", audit->path, lines.error);
	if (lines.error) {
		complain("%s: %s", audit->path, lines.error);
		audit->faults++;
	}
	lines_clear(&lines);
	fclose(lines.file);
}

int cmd_ledger(int argc, char **argv)
{
	struct audit audit = { .expected = 1 };
	const uint64_t *total = audit.total;

	argp_parse(&argp, argc, argv, 0, NULL, &audit);
	audit_file(&audit);

	if (audit.entries < audit.expected) {
		complain("%s: expected at least %" PRIu64 " line%s, found %" PRIu64
			 ": a process was killed, or ran without EXTMEM_LEDGER",
			 audit.path, audit.expected, plural(audit.expected), audit.entries);
		audit.faults++;
	}
	if (audit.faults)
		return STATUS_FINDING;

	printf("ledger clean: %" PRIu64 " line%s, %" PRIu64 " collection%s, %" PRIu64
	       " verified poll%s, longest wait for a poll %s\n",
	       audit.entries, plural(audit.entries),
	       total[LEDGER_COLLECTIONS], plural(total[LEDGER_COLLECTIONS]),
	       total[LEDGER_VERIFIED_POLLS], plural(total[LEDGER_VERIFIED_POLLS]),
	       text_size(total[LEDGER_MAX_POLL_WAIT_BYTES]).s);
	return STATUS_OK;
}
