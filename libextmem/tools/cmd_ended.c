// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
#include "cli.h"
#include "text.h"
#include "view.h"

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	if (key != 'j')
		return ARGP_ERR_UNKNOWN;
	*(bool *)state->input = true;
	return 0;
}

static const struct argp argp = {
	.options = (const struct argp_option[]){
		{ "json", 'j', NULL, 0, "Print every figure and type, with sizes in bytes" },
		{}
	},
	.parser = parse_option,
	.doc = "Show the last figures of recently ended heaps, newest first. For root, with the "
	       "module.",
};

static const struct column columns[] = {
	{ "ago", "AGO", AS_DURATION }, { "pid", "PID", AS_NUMBER }, { "comm", "COMMAND", AS_TEXT },
	{ "end", "END", AS_TEXT }, { "bytes", "CHARGED", AS_SIZE }, { "rss", "RSS", AS_SIZE },
	{ "limit", "LIMIT", AS_SIZE }, { "collections", "GCS", AS_NUMBER },
	{ "futile_collections", "FUTILE", AS_NUMBER }, { "largest", "LARGEST TYPE", AS_TEXT }, {}
};

static void summarize(json_t *heap)
{
	json_t *types = json_object_get(heap, "types");
	int64_t ago = g_get_real_time() * 1000 - get_number(heap, "ended_ns");

	set_number(heap, "ago", MAX(ago, 0));
	json_object_set_new(heap, "end",
			    json_string(get_flag(heap, "oom_killed") ? "OOM-killed" : "ended"));
	rows_sort(types, "bytes");
	json_object_set(heap, "largest", json_object_get(json_array_get(types, 0), "name"));
}

int cmd_ended(int argc, char **argv)
{
	g_autoptr(json_t) heaps = NULL;
	bool json = false;
	json_t *heap;

	argp_parse(&argp, argc, argv, 0, NULL, &json);
	if (!kernel_connect())
		die("only the kernel module remembers ended heaps, and it is not loaded");
	heaps = kernel_dump(EXTMEM_CMD_ENDED_GET, 0);
	if (!heaps)
		die("cannot read the ended heaps: %s", kernel_error());
	rows_sort(heaps, "ended_ns");
	if (json) {
		print_json(heaps);
		return STATUS_OK;
	}
	for_each_row(heap, heaps)
		summarize(heap);
	table_print(heaps, columns);
	return STATUS_OK;
}
