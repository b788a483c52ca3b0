// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/* The "held" events of a recording, cut down to a bounded size with their sums intact. */
#include "recording.h"
#include "text.h"
#include "view.h"

#define MAX_PROCESSES	16
#define MAX_LIBRARIES	64	/* of one process; the rest become one */
#define MAX_STACKS	400	/* of one process; the rest count only for their libraries */
#define MAX_FRAMES	40	/* of one stack; the outermost go */

static bool is_stack(const json_t *stack)
{
	json_t *frame, *script = json_object_get(stack, "script");
	const json_t *frames = json_object_get(stack, "frames");

	for_each_row(frame, frames)
		if (!json_is_string(frame))
			return false;
	return is_count(json_object_get(stack, "bytes")) && json_is_array(frames) &&
	       json_is_string(json_object_get(stack, "library")) &&
	       (!script || json_is_string(script));
}

static const char *check(const json_t *event)
{
	json_t *stack, *stacks = json_object_get(event, "stacks");

	if (!is_count(json_object_get(event, "pid")) || !json_is_array(stacks))
		return "what was held has no pid, or no stacks";
	for_each_row(stack, stacks)
		if (!is_stack(stack))
			return "a stack's bytes, library, script or frames are missing or mistyped";
	return NULL;
}

/* From the library down to the innermost frame. */
static json_t *path_of(const json_t *stack, const char *library)
{
	const json_t *frames = json_object_get(stack, "frames");
	size_t depth = MIN(json_array_size(frames), MAX_FRAMES);
	json_t *path = json_pack("[s]", library);

	if (*get_text(stack, "script"))
		json_array_append_new(path, new_name(get_text(stack, "script")));
	if (depth < json_array_size(frames))
		json_array_append_new(path, json_string("..."));
	while (depth--)
		json_array_append_new(path,
				      new_name(json_string_value(json_array_get(frames, depth))));
	return path;
}

static json_t *library_sums(const json_t *stacks)
{
	json_t *stack, *sums = json_object();

	for_each_row(stack, stacks) {
		g_autoptr(json_t) name = new_name(get_text(stack, "library"));

		add_number(sums, json_string_value(name), get_number(stack, "bytes"));
	}
	return sums;
}

static void set_libraries(json_t *process, const json_t *stacks)
{
	g_autoptr(json_t) sums = library_sums(stacks), rows = rows_by_bytes(sums);
	json_t *row, *libraries = json_object();

	for_each_row(row, rows) {
		add_number(libraries, row_i < MAX_LIBRARIES ? get_text(row, "name") : "(other)",
			   get_number(row, "bytes"));
		add_number(process, "bytes", get_number(row, "bytes"));
	}
	json_object_set_new(process, "libraries", libraries);
}

static json_t *new_process(const json_t *event)
{
	json_t *stack, *stacks = json_object_get(event, "stacks"), *kept = json_array();
	json_t *process = json_pack("{sOsOsoso}", "pid", json_object_get(event, "pid"), "ms",
				    json_object_get(event, "ms"), "comm",
				    new_name(get_text(event, "comm")), "stacks", kept);

	set_libraries(process, stacks);
	rows_sort(stacks, "bytes");
	for_each_row(stack, stacks) {
		g_autoptr(json_t) name = new_name(get_text(stack, "library"));
		const char *library = json_string_value(name);

		if (json_array_size(kept) < MAX_STACKS &&
		    json_object_get(json_object_get(process, "libraries"), library))
			json_array_append_new(kept, json_pack("{sOso}", "bytes",
							      json_object_get(stack, "bytes"),
							      "path", path_of(stack, library)));
	}
	return process;
}

const char *recording_take_held(struct recording *recording, const json_t *event)
{
	json_t *process, *held = recording->held;
	const char *fault = check(event);

	if (fault)
		return fault;
	for (size_t i = json_array_size(held); i--;)
		if (get_number(json_array_get(held, i), "pid") == get_number(event, "pid"))
			json_array_remove(held, i);
	process = new_process(event);
	if (get_number(process, "bytes"))
		json_array_append(held, process);
	json_decref(process);
	rows_sort(held, "bytes");
	recording->held_is_partial |= !json_array_remove(held, MAX_PROCESSES);
	return NULL;
}
