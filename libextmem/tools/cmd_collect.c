// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
#include <errno.h>
#include <inttypes.h>

#include "cli.h"
#include "snapshot.h"
#include "text.h"

#define LOOK_US	10000

struct options {
	uint64_t pid;
	int64_t timeout_us;
};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct options *options = state->input;

	if (key == 't')
		options->timeout_us = parse_duration_us(state, "--timeout", arg);
	else if (key == ARGP_KEY_ARG && !options->pid)
		options->pid = parse_count(state, "PID", arg, 1, INT32_MAX);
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
	.doc = "Ask a process to collect now, and report what came back. It needs the module.",
};

static json_t *find_heap(const json_t *heaps, const json_t *same)
{
	json_t *heap;

	for_each_row(heap, heaps)
		if (get_number(heap, "id") == get_number(same, "id"))
			return heap;
	return NULL;
}

/* The counts wrap. Ours was the next request after @before. */
static bool has_answered(const json_t *before, const json_t *after)
{
	return !after || get_flag(before, "observe") ||
	       (int32_t)(get_number(after, "served") - get_number(before, "asked")) > 0;
}

/* A request that is declined stays unanswered, and there is no use in waiting for it. */
static bool has_replied(const json_t *before, const json_t *after)
{
	return has_answered(before, after) ||
	       (get_flag(after, "declined") && !get_flag(before, "declined"));
}

static bool all(bool (*test)(const json_t *before, const json_t *after), const json_t *before,
		const json_t *after)
{
	json_t *heap;

	for_each_row(heap, before)
		if (!test(heap, find_heap(after, heap)))
			return false;
	return true;
}

static void report(const json_t *before, const json_t *after)
{
	g_autofree char *name = text_printable(get_text(before, "name"));

	printf("heap %" PRIu64 " (%s): ", get_number(before, "id"), name);
	if (!after)
		puts("it has ended");
	else if (get_flag(before, "observe"))
		puts("it only observes");
	else if (!has_answered(before, after) && get_flag(after, "declined"))
		puts("its runtime declined to collect");
	else if (!has_answered(before, after))
		puts("no answer: it is stopped, or has reached no safe point");
	else
		printf("%s freed in %s; %s -> %s charged; RSS %s -> %s\n",
		       text_size(get_number(after, "freed_bytes") -
				 get_number(before, "freed_bytes"))
			       .s,
		       text_duration(get_number(after, "collect_ns") -
				     get_number(before, "collect_ns"))
			       .s,
		       text_size(get_number(before, "bytes")).s,
		       text_size(get_number(after, "bytes")).s,
		       text_size(get_number(before, "rss")).s,
		       text_size(get_number(after, "rss")).s);
}

int cmd_collect(int argc, char **argv)
{
	struct options options = { .timeout_us = 10 * G_USEC_PER_SEC };
	g_autoptr(json_t) before = NULL, after = NULL;
	int64_t deadline;
	json_t *heap;
	int asked;

	argp_parse(&argp, argc, argv, 0, NULL, &options);
	if (!kernel_connect())
		die("only the kernel module can ask a process to collect, and it is not loaded");
	before = kernel_dump(EXTMEM_CMD_HEAP_GET, options.pid);
	asked = kernel_collect(options.pid);
	if (asked < 0)
		die("cannot ask pid %" PRIu64 ": %s", options.pid, kernel_error());
	if (!json_array_size(before))
		printf("asked %d heap%s, whose figures you may not see\n", asked, plural(asked));

	deadline = g_get_monotonic_time() + options.timeout_us;
	do {
		g_usleep(LOOK_US);
		json_decref(after);
		after = kernel_dump(EXTMEM_CMD_HEAP_GET, options.pid);
		if (!after)
			die("the module has stopped answering: %s", kernel_error());
	} while (!all(has_replied, before, after) && g_get_monotonic_time() < deadline);

	for_each_row(heap, before)
		report(heap, find_heap(after, heap));
	return asked && all(has_answered, before, after) ? STATUS_OK : STATUS_FINDING;
}
