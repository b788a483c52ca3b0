// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/* A process cannot be read once it has been killed, so it is read now and then while it lives. */
#include <inttypes.h>

#include "held.h"
#include "profile.h"
#include "view.h"

#define MAX_PROCESSES	8
#define MIN_RSS		(32 << 20)
/* A process is read again after this long, or once it has grown, and so seldom as it exits. */
#define STALE_US	(5 * G_USEC_PER_SEC)
/* Reading gets this fraction of the time, and may be that far ahead of it. */
#define TIME_SHARE	30
#define ADVANCE_US	(10 * G_USEC_PER_SEC)
/* A recording's lines have a bound. */
#define MAX_STACKS	200
#define MAX_NAME_BYTES	200

struct followed {
	struct symbols *symbols;
	json_t *event;		/* NULL until it has been read */
	uint64_t rss;
	int64_t read_us;
	bool lives;
};

struct held {
	GHashTable *followed;	/* by pid */
	int64_t paid_until_us;
};

static void free_followed(void *data)
{
	struct followed *followed = data;

	symbols_free(followed->symbols);
	json_decref(followed->event);
	g_free(followed);
}

struct held *held_new(void)
{
	struct held *held = g_new0(struct held, 1);

	held->followed = g_hash_table_new_full(NULL, NULL, NULL, free_followed);
	return held;
}

static json_t *short_stack(const json_t *owner, const json_t *stack)
{
	json_t *frame, *frames = json_array();
	json_t *row = json_pack("{sOsOso}", "bytes", json_object_get(stack, "bytes"), "library",
				json_object_get(owner, "name"), "frames", frames);

	if (get_number(stack, "line"))
		json_object_set_new(row, "script",
				    json_sprintf("%s:%" PRIu64, get_text(stack, "script"),
						 get_number(stack, "line")));
	for_each_row(frame, json_object_get(stack, "frames"))
		json_array_append_new(frames,
				      new_text(get_text(frame, "function"), MAX_NAME_BYTES));
	return row;
}

/* Past the largest stacks, each library's bytes are kept with no frames. */
static json_t *stacks_of(const json_t *profile)
{
	g_autoptr(json_t) owners = profile_owners(profile), rests = json_object();
	json_t *owner, *stack, *bytes, *stacks = json_array();
	const char *name;

	for_each_row(owner, owners)
		for_each_row(stack, json_object_get(owner, "stacks"))
			json_array_append_new(stacks, short_stack(owner, stack));
	rows_sort(stacks, "bytes");
	for (size_t i = json_array_size(stacks); i-- > MAX_STACKS; json_array_remove(stacks, i))
		add_number(rests, get_text(json_array_get(stacks, i), "library"),
			   get_number(json_array_get(stacks, i), "bytes"));
	json_object_foreach(rests, name, bytes)
		json_array_append_new(stacks, json_pack("{sOsss[]}", "bytes", bytes, "library",
							name, "frames"));
	return stacks;
}

static void read_process(struct followed *followed, const json_t *process)
{
	const char *why;
	struct holdings *holdings = holdings_take(get_number(process, "pid"), &why);
	g_autoptr(json_t) profile = holdings ? profile_make(holdings, followed->symbols) : NULL;

	followed->rss = get_number(process, "rss");
	followed->read_us = g_get_monotonic_time();
	if (!holdings)
		return;
	/* One that died meanwhile may have been read only in part. */
	if (target_lives(&holdings->target)) {
		json_decref(followed->event);
		followed->event = json_pack("{sOsOso}", "pid", json_object_get(process, "pid"),
					    "comm", json_object_get(process, "comm"), "stacks",
					    stacks_of(profile));
	}
	holdings_free(holdings);
}

static bool is_stale(const struct followed *followed, uint64_t rss)
{
	return g_get_monotonic_time() - followed->read_us >= STALE_US ||
	       rss > followed->rss + followed->rss / 16;
}

/* The largest have the first claim on the time. */
static void follow(struct held *held, const json_t *process, bool is_large)
{
	void *pid = GSIZE_TO_POINTER(get_number(process, "pid"));
	struct followed *followed = g_hash_table_lookup(held->followed, pid);
	int64_t began_us = g_get_monotonic_time();

	if (!followed && is_large) {
		followed = g_new0(struct followed, 1);
		followed->symbols = symbols_new();
		g_hash_table_insert(held->followed, pid, followed);
	}
	if (!followed)
		return;
	followed->lives = true;
	if (held->paid_until_us > began_us + ADVANCE_US ||
	    !is_stale(followed, get_number(process, "rss")))
		return;
	read_process(followed, process);
	held->paid_until_us = MAX(held->paid_until_us, began_us) +
			      TIME_SHARE * (g_get_monotonic_time() - began_us);
}

static gboolean has_ended(void *pid, void *data, void *events)
{
	struct followed *followed = data;
	bool ended = !followed->lives;

	if (ended && followed->event)
		json_array_append(events, followed->event);
	followed->lives = false;
	return ended;
}

json_t *held_look(struct held *held, json_t *processes)
{
	json_t *process, *events = json_array();

	if (processes)
		rows_sort(processes, "rss");
	for_each_row(process, processes)
		follow(held, process,
		       process_i < MAX_PROCESSES && get_number(process, "rss") >= MIN_RSS);
	g_hash_table_foreach_remove(held->followed, has_ended, events);
	return events;
}
