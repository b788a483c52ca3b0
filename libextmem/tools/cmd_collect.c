// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
#include <inttypes.h>

#include "ask.h"
#include "cli.h"
#include "text.h"

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct asking *asking = state->input;

	if (key == 't')
		asking->timeout_us = parse_duration_us(state, "--timeout", arg);
	else if (key == ARGP_KEY_ARG && !asking->pid)
		asking->pid = parse_count(state, "PID", arg, 1, INT32_MAX);
	else if (key == ARGP_KEY_NO_ARGS)
		argp_error(state, "which process?");
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static const struct argp argp = {
	.options = (const struct argp_option[]){
		{ "timeout", 't', "TIME", 0, "How long to wait for the answer; 10s by default" },
		{}
	},
	.parser = parse_option,
	.args_doc = "PID",
	.doc = "Ask a process to collect now, and report what came back.",
};

static struct brief size_of(const json_t *heap, const char *key)
{
	return text_size(get_number(heap, key));
}

/* Returns whether all is well. */
static bool report(const struct asking *asking, const json_t *before)
{
	g_autofree char *name = text_printable(get_text(before, "name"));
	const json_t *after = ask_row_after(asking, before);
	enum reply reply = ask_reply(asking, before);
	uint64_t freed = get_number(after, "freed_bytes") - get_number(before, "freed_bytes");
	uint64_t took_ns = get_number(after, "collect_ns") - get_number(before, "collect_ns");

	printf("heap %" PRIu64 " (%s): ", get_number(before, "id"), name);
	if (reply == REPLY_COLLECTED)
		printf("%s freed in %s; %s -> %s charged; RSS %s -> %s\n", text_size(freed).s,
		       text_duration(took_ns).s, size_of(before, "bytes").s,
		       size_of(after, "bytes").s, size_of(before, "rss").s,
		       size_of(after, "rss").s);
	else
		puts(ask_reply_text(reply));
	return reply != REPLY_DECLINED && reply != REPLY_NONE;
}

int cmd_collect(int argc, char **argv)
{
	struct asking asking = { .timeout_us = 10 * G_USEC_PER_SEC };
	const char *why;
	json_t *heap;
	bool well;

	argp_parse(&argp, argc, argv, 0, NULL, &asking);
	why = ask_to_collect(&asking);
	if (why)
		die("cannot ask pid %" PRIu64 ": %s", asking.pid, why);
	if (!json_array_size(asking.before))
		printf("asked %d heap%s, whose figures you may not see\n", asking.count,
		       plural(asking.count));
	well = asking.count;
	for_each_row(heap, asking.before)
		well &= report(&asking, heap);
	ask_clear(&asking);
	return well ? STATUS_OK : STATUS_FINDING;
}
