// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
#include "leaks.h"
#include "trend.h"
#include "view.h"

/* A history covers at least seven minutes, however short the interval. */
#define MIN_GAP_MS	450
#define MAX_READINGS	1024

struct history {
	GArray *readings;
	uint64_t rate;
};

static void history_free(void *data)
{
	struct history *history = data;

	g_array_unref(history->readings);
	g_free(history);
}

static void add_reading(struct history *history, const json_t *process, int64_t ms)
{
	struct reading reading = {
		.ms = ms,
		.bytes = get_number(process, "bytes"),
		.floor = get_number(process, "floor"),
		.collections = get_number(process, "collections"),
		.full_collections = get_number(process, "full_collections"),
		.futile_collections = get_number(process, "futile_collections"),
		.freed_bytes = get_number(process, "freed_bytes"),
	};
	GArray *readings = history->readings;

	if (readings->len) {
		struct reading *last = &g_array_index(readings, struct reading, readings->len - 1);

		/* A heap has ended, or the pid is another process's. */
		if (reading.collections < last->collections)
			g_array_set_size(readings, 0);
		else if (ms - last->ms < MIN_GAP_MS)
			return;
	}
	if (readings->len == MAX_READINGS)
		g_array_remove_index(readings, 0);
	g_array_append_val(readings, reading);
	history->rate = trend_leak_rate(&g_array_index(readings, struct reading, 0), readings->len,
					history->rate);
}

static uint64_t follow(struct leaks *leaks, GHashTable *before, const json_t *process, int64_t ms)
{
	void *pid = GSIZE_TO_POINTER(get_number(process, "pid"));
	struct history *history = before ? g_hash_table_lookup(before, pid) : NULL;

	if (history) {
		g_hash_table_steal(before, pid);
	} else {
		history = g_new0(struct history, 1);
		history->readings = g_array_new(FALSE, FALSE, sizeof(struct reading));
	}
	g_hash_table_insert(leaks->histories, pid, history);
	add_reading(history, process, ms);
	return history->rate;
}

void leaks_mark(struct leaks *leaks, json_t *snapshot, int64_t now_us)
{
	g_autoptr(json_t) processes = views[BY_PROCESS].rows(snapshot);
	json_t *process, *heap, *heaps = json_object_get(snapshot, "heaps");
	g_autoptr(GHashTable) before = leaks->histories;

	leaks->histories = g_hash_table_new_full(NULL, NULL, NULL, history_free);
	for_each_row(process, processes) {
		uint64_t pid = get_number(process, "pid"), rate;

		for_each_row(heap, heaps)
			if (get_number(heap, "pid") == pid)
				add_number(process, "floor", get_number(heap, "floor"));
		rate = follow(leaks, before, process, now_us / 1000);
		for_each_row(heap, heaps)
			if (rate && get_number(heap, "pid") == pid)
				set_number(heap, "leak_rate", rate);
	}
}
