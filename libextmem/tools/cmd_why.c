// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
#include <inttypes.h>

#include "../src/base/util.h"
#include "ask.h"
#include "cli.h"
#include "process.h"
#include "profile.h"
#include "text.h"
#include "verdict.h"

enum { OPTION_PPROF = 256 };

struct options {
	struct asking asking;
	const char *pprof;
	bool json;
};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct options *options = state->input;

	if (key == 'j') {
		options->json = true;
	} else if (key == OPTION_PPROF) {
		options->pprof = arg;
	} else if (key == 't') {
		options->asking.timeout_us = parse_duration_us(state, "--timeout", arg);
		options->asking.begin_timeout_us = 0;
	} else if (key == ARGP_KEY_ARG && !options->asking.pid) {
		options->asking.pid = parse_count(state, "PID", arg, 1, INT32_MAX);
	} else if (key == ARGP_KEY_NO_ARGS) {
		argp_error(state, "which process?");
	} else {
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static const struct argp argp = {
	.options = (const struct argp_option[]){
		{ "json", 'j', NULL, 0, "Print JSON, with every library and stack" },
		{ "pprof", OPTION_PPROF, "FILE", 0, "Also write a profile for 'go tool pprof'" },
		{ "timeout", 't', "TIME", 0,
		  "How long to wait for the collection; by default 1s to begin, and 30s in all" },
		{}
	},
	.parser = parse_option,
	.args_doc = "PID",
	.doc = "Have a process collect, and say what holds the memory that is left."
	       "\vThe process must have been started by 'extmemctl run'.",
};

static struct holdings *take(uint64_t pid)
{
	const char *why;
	struct holdings *holdings = holdings_take(pid, &why);

	if (!holdings)
		die("pid %" PRIu64 ": %s", pid, why);
	return holdings;
}

/* Returns NULL, or why some garbage may be left. */
static const char *collect(struct asking *asking)
{
	const char *why = ask_to_collect(asking);
	json_t *heap;

	if (why || !json_array_size(asking->before))
		return why ?: "it has no heap that you can see";
	for_each_row(heap, asking->before) {
		enum reply reply = ask_reply(asking, heap);

		if (reply != REPLY_COLLECTED && reply != REPLY_ENDED)
			return ask_reply_text(reply);
	}
	return NULL;
}

/* Memory that was not seen to be allocated is garbage too, if it has gone. */
static uint64_t garbage_between(const struct holdings *before, const struct holdings *after)
{
	uint64_t garbage = minus(before->other_bytes, after->other_bytes);

	for (int owner = 0; owner < NR_OWNERS; owner++)
		garbage += minus(before->bytes[owner], after->bytes[owner]);
	return garbage;
}

static json_t *examine(struct asking *asking)
{
	g_autofree char *pid = g_strdup_printf("%" PRIu64, asking->pid);
	struct holdings *before = take(asking->pid), *after;
	const char *why_not = collect(asking);
	struct symbols *symbols = symbols_new();
	json_t *profile = json_object();

	after = take(asking->pid);
	process_describe(pid, profile);
	json_object_set_new(profile, "collected", json_boolean(!why_not));
	if (why_not)
		json_object_set_new(profile, "not_collected_because", new_text(why_not, SIZE_MAX));
	set_number(profile, "garbage_bytes", why_not ? 0 : garbage_between(before, after));
	set_number(profile, "rss_before", before->target.resident);
	json_object_update_new(profile, profile_make(after, symbols));
	symbols_free(symbols);
	holdings_free(before);
	holdings_free(after);
	return profile;
}

int cmd_why(int argc, char **argv)
{
	struct options options = {
		.asking = { .timeout_us = 30 * G_USEC_PER_SEC, .begin_timeout_us = G_USEC_PER_SEC },
	};
	g_autoptr(json_t) profile = NULL;

	argp_parse(&argp, argc, argv, 0, NULL, &options);
	profile = examine(&options.asking);
	ask_clear(&options.asking);
	if (options.pprof)
		pprof_write(options.pprof, profile);
	if (options.json)
		print_json(profile);
	else
		verdict_print(profile);
	return STATUS_OK;
}
