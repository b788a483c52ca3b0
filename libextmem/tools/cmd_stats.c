// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
#include "cli.h"
#include "view.h"

struct options {
	struct selection selection;
	struct view_options by;
	bool json;
};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct options *options = state->input;

	if (key == ARGP_KEY_INIT) {
		state->child_inputs[0] = &options->selection;
		state->child_inputs[1] = &options->by;
	} else if (key == 'j') {
		options->json = true;
	} else {
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static const struct argp argp = {
	.options =
		(const struct argp_option[]){
			{ "json", 'j', NULL, 0, "Print every view, with sizes in bytes" }, {} },
	.parser = parse_option,
	.doc = "Show who holds the charged bytes.\v"
	       "GAP is RSS less the charged bytes: the program's "
	       "own heap, and whatever native memory nobody reports. A FUTILE collection is a full "
	       "one that gave back next to nothing.",
	.children = (const struct argp_child[]){ { &selection_argp }, { &view_argp }, {} },
};

static json_t *sorted_rows(const json_t *snapshot, const struct view *view,
			   const struct view_options *by)
{
	json_t *rows = view->rows(snapshot);

	rows_sort(rows, view == by->view ? by->sort : "bytes");
	return rows;
}

static void print_notes(const json_t *snapshot)
{
	g_auto(GStrv) notes = view_notes(snapshot);

	for (char **note = notes; *note; note++)
		printf("%s%s\n", note == notes ? "\n" : "", *note);
}

int cmd_stats(int argc, char **argv)
{
	g_autoptr(json_t) snapshot = NULL, output = NULL;
	struct options options = {};
	bool filtered;

	argp_parse(&argp, argc, argv, 0, NULL, &options);
	snapshot = snapshot_take(&options.selection);
	if (options.json) {
		output = json_pack("{ss}", "source", get_text(snapshot, "source"));
		for (const struct view *view = views; view < views + NR_VIEWS; view++)
			json_object_set_new(output, view->plural,
					    sorted_rows(snapshot, view, &options.by));
		print_json(output);
	} else {
		output = sorted_rows(snapshot, options.by.view, &options.by);
		printf("From %s.\n", snapshot_source(snapshot));
		table_print(output, options.by.view->columns);
		print_notes(snapshot);
	}

	filtered = options.selection.pid || options.selection.cgroup;
	if (!filtered || json_array_size(json_object_get(snapshot, "heaps")))
		return STATUS_OK;
	complain("no heap that you may see matches");
	return STATUS_FINDING;
}
