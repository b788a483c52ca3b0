// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
#include <errno.h>
#include <locale.h>
#include <stdlib.h>

#include "cli.h"
#include "text.h"

const char *argp_program_version = "extmemctl " VERSION;

static const struct command {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *summary;
} commands[] = {
	{ "run", cmd_run, "Run a command, and collect its native garbage in time" },
	{ "stats", cmd_stats, "Show bytes by process, heap, type or domain" },
	{ "top", cmd_top, "Show the same live, with rates" },
	{ "why", cmd_why, "Say what holds a process's memory" },
	{ "collect", cmd_collect, "Ask a process to collect now" },
	{ "ended", cmd_ended, "Show the last figures of ended heaps" },
	{ "record", cmd_record, "Record a load test" },
	{ "report", cmd_report, "Draw one or two recordings as an HTML page" },
	{ "metrics", cmd_metrics, "Print Prometheus metrics" },
	{ "doctor", cmd_doctor, "Check this machine's set-up" },
	{ "ledger", cmd_ledger, "Check a test run's ledger" },
};

struct invocation {
	const struct command *command;
	int first;
};

static char *ledger;

/*
 * A line of our own would count toward --expect. The library looks for the variable
 * as it is loaded, so it is hidden until main(), which puts it back for record's command.
 */
__attribute__((constructor(101))) static void hide_ledger(void)
{
	ledger = g_strdup(g_getenv("EXTMEM_LEDGER"));
	g_unsetenv("EXTMEM_LEDGER");
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct invocation *invocation = state->input;

	if (key == ARGP_KEY_NO_ARGS || (key == ARGP_KEY_ARG && !strcmp(arg, "help")))
		argp_state_help(state, arg ? stdout : stderr, ARGP_HELP_STD_HELP |
				(arg ? 0 : ARGP_HELP_EXIT_ERR));
	if (key != ARGP_KEY_ARG)
		return ARGP_ERR_UNKNOWN;

	for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
		if (!strcmp(arg, commands[i].name))
			invocation->command = &commands[i];
	if (!invocation->command)
		argp_error(state, "there is no command '%s'", text_printable(arg));

	/* The rest of the arguments are the command's. */
	invocation->first = state->next - 1;
	state->next = state->argc;
	return 0;
}

static char *describe(void)
{
	GString *doc = g_string_new("Show who holds the native memory that extmem counts.\v");

	g_string_append(doc, "Commands:\n");
	for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
		g_string_append_printf(doc, "  %-9s%s\n", commands[i].name, commands[i].summary);
	g_string_append(doc,
			"\n'extmemctl COMMAND --help' lists a command's options.\n\n"
			"Exit status: 0 all is well, 1 something was found wrong, 2 bad usage,\n"
			"3 the command could not do its job.");
	return g_string_free(doc, FALSE);
}

int main(int argc, char **argv)
{
	g_autofree char *doc = describe();
	const struct argp argp = {
		.parser = parse_option,
		.args_doc = "COMMAND [ARGUMENT...]",
		.doc = doc,
	};
	struct invocation invocation = {};
	char name[32];
	int status;

	if (ledger)
		g_setenv("EXTMEM_LEDGER", ledger, TRUE);
	setlocale(LC_CTYPE, "");
	argp_err_exit_status = STATUS_USAGE;
	argp_parse(&argp, argc, argv, ARGP_IN_ORDER, NULL, &invocation);

	snprintf(name, sizeof(name), "extmemctl %s", invocation.command->name);
	argv[invocation.first] = name;
	status = invocation.command->run(argc - invocation.first, argv + invocation.first);

	if (fflush(stdout) || ferror(stdout))
		die("cannot write the output: %s", strerror(errno));
	return status;
}
