// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli.h"
#include "held.h"
#include "recording.h"
#include "text.h"
#include "tree.h"
#include "view.h"

/* In one sample. The smallest beyond these are summed, so that a line has a bound. */
#define MAX_TYPES	64

struct recorder {
	struct selection selection;
	const char *path;
	int64_t interval_us, duration_us;
	char **command;

	FILE *file;
	int64_t start_us, start_real_us;
	struct tree tree;	/* of the command */
	struct kills *kills;
	struct held *held;
	bool from_module;	/* the last sample came from it */
	GHashTable *counts;	/* a heap's id -> its row in the last sample */
	GHashTable *holds;	/* likewise for a domain */
	GHashTable *pids;	/* that have been recorded, and not yet seen killed */
	json_t *totals;
};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct recorder *recorder = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &recorder->selection;
		return 0;
	case 'o':
		recorder->path = arg;
		return 0;
	case 'i':
		recorder->interval_us = parse_duration_us(state, "--interval", arg);
		return 0;
	case 'd':
		recorder->duration_us = parse_duration_us(state, "--duration", arg);
		return 0;
	case ARGP_KEY_ARG:
		recorder->command = state->argv + state->next - 1;
		state->next = state->argc;
		if (recorder->duration_us)
			argp_error(state, "--duration does not go with a command");
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp argp = {
	.options = (const struct argp_option[]){
		{ "output", 'o', "FILE", 0, "Where to write; extmem.jsonl by default" },
		{ "interval", 'i', "TIME", 0, "Between samples; 100ms by default" },
		{ "duration", 'd', "TIME", 0, "Stop after this long" },
		{}
	},
	.parser = parse_option,
	.args_doc = "[-- COMMAND...]",
	.doc = "Record a command and all its descendants, or all heaps until interrupted."
	       "\vWith a command, the exit status is the command's.",
	.children = (const struct argp_child[]){ { &selection_argp }, {} },
};

static void put_line(struct recorder *recorder, json_t *line)
{
	if (json_dumpf(line, recorder->file, JSON_COMPACT | JSON_ENSURE_ASCII) ||
	    fputc('\n', recorder->file) == EOF || fflush(recorder->file))
		die("cannot write %s: %s", recorder->path, strerror(errno));
	json_decref(line);
}

static json_t *new_event(const struct recorder *recorder, const char *event)
{
	return json_pack("{sssI}", "event", event, "ms",
			 (json_int_t)(g_get_monotonic_time() - recorder->start_us) / 1000);
}

/* The counts go on rising when a heap or a domain ends. */
static void count_row(struct recorder *recorder, json_t *row, const char *const *keys,
		      GHashTable *before, GHashTable *counts, bool may_predate)
{
	void *id = GSIZE_TO_POINTER(get_number(row, "id"));
	const json_t *last = g_hash_table_lookup(before, id);
	bool predates = !last && may_predate;

	for (; !predates && *keys; keys++)
		if (get_number(row, *keys) > get_number(last, *keys))
			add_number(recorder->totals, *keys,
				   get_number(row, *keys) - get_number(last, *keys));
	g_hash_table_insert(counts, id, json_incref(row));
}

static void count_heap(struct recorder *recorder, json_t *heap, GHashTable *counts)
{
	static const char *const keys[] = {
		"collections", "futile_collections", "collect_ns", NULL
	};

	count_row(recorder, heap, keys, recorder->counts, counts,
		  !recorder->command && !json_object_size(recorder->totals));
	g_hash_table_add(recorder->pids, GSIZE_TO_POINTER(get_number(heap, "pid")));
	if (!recorder->command)
		kills_watch(recorder->kills, get_number(heap, "pid"));
}

static GHashTable *new_counts(void)
{
	return g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)json_decref);
}

static void keep_ours(struct recorder *recorder, json_t *heaps)
{
	GHashTable *counts = new_counts();

	for (size_t i = json_array_size(heaps); i--;) {
		json_t *heap = json_array_get(heaps, i);

		if (recorder->command && !tree_has(&recorder->tree, get_number(heap, "pid")))
			json_array_remove(heaps, i);
		else
			count_heap(recorder, heap, counts);
	}
	g_hash_table_unref(recorder->counts);
	recorder->counts = counts;
	add_number(recorder->totals, "collections", 0);
}

/* Of the domains above the recorded heaps. What one has had when it is first seen is not ours. */
static void count_holds(struct recorder *recorder, const json_t *snapshot)
{
	static const char *const keys[] = { "episodes", "held_ns", "kills_averted", NULL };
	GHashTable *counts = new_counts();
	json_t *domain;

	for_each_row(domain, json_object_get(snapshot, "domains")) {
		if (!json_object_get(domain, keys[0]))
			continue;
		for (const char *const *key = keys; *key; key++)
			add_number(recorder->totals, *key, 0);
		if (domain_limits_any(domain, json_object_get(snapshot, "heaps")))
			count_row(recorder, domain, keys, recorder->holds, counts, true);
	}
	g_hash_table_unref(recorder->holds);
	recorder->holds = counts;
}

static json_t *sum_types(const json_t *snapshot)
{
	g_autoptr(json_t) rows = views[BY_TYPE].rows(snapshot);
	json_t *row, *types = json_object();

	rows_sort(rows, "bytes");
	for_each_row(row, rows) {
		const char *name = get_text(row, "name");
		bool fits = json_object_get(types, name) || json_object_size(types) < MAX_TYPES;

		if (!get_flag(row, "uncounted"))
			add_number(types, fits ? name : "(other)", get_number(row, "bytes"));
	}
	return types;
}

static void set_tree_figures(json_t *event, const struct tree *tree)
{
	set_number(event, "processes", tree->processes);
	set_number(event, "rss", tree->rss);
	set_number(event, "peak_rss", tree->peak_rss);
}

static void look_at_tree(struct recorder *recorder)
{
	GHashTableIter iter;
	void *pid;

	tree_look(&recorder->tree, &recorder->selection);
	recorder->selection.among = recorder->tree.pids;
	g_hash_table_iter_init(&iter, recorder->tree.pids);
	while (g_hash_table_iter_next(&iter, &pid, NULL))
		kills_watch(recorder->kills, GPOINTER_TO_INT(pid));
}

/* Of the processes that have ended, which at the end is all of them. */
static void put_held(struct recorder *recorder, json_t *processes)
{
	g_autoptr(json_t) events = held_look(recorder->held, processes);
	json_t *event;

	for_each_row(event, events) {
		json_t *line = new_event(recorder, "held");

		json_object_update(line, event);
		put_line(recorder, line);
	}
}

static void put_sample(struct recorder *recorder)
{
	g_autoptr(json_t) snapshot = snapshot_take(&recorder->selection), processes = NULL;
	json_t *row, *sample = new_event(recorder, "sample");
	uint64_t bytes = 0, rss = 0, ceiling = 0, limit = 0;

	recorder->from_module = !strcmp(get_text(snapshot, "source"), "module");
	keep_ours(recorder, json_object_get(snapshot, "heaps"));
	count_holds(recorder, snapshot);
	processes = views[BY_PROCESS].rows(snapshot);
	for_each_row(row, processes) {
		bytes = sum(bytes, get_number(row, "bytes"));
		rss = sum(rss, get_number(row, "rss"));
		ceiling = sum(ceiling, get_number(row, "ceiling"));
		limit = MAX(limit, get_number(row, "limit"));
	}
	set_number(sample, "processes", json_array_size(processes));
	set_number(sample, "heaps", json_array_size(json_object_get(snapshot, "heaps")));
	set_number(sample, "bytes", bytes);
	set_number(sample, "rss", rss);
	if (recorder->command)
		set_tree_figures(sample, &recorder->tree);
	set_number(sample, "ceiling", ceiling);
	set_number(sample, "limit", limit);
	json_object_update(sample, recorder->totals);
	json_object_set_new(sample, "types", sum_types(snapshot));
	put_line(recorder, sample);
	put_held(recorder, processes);
}

static bool is_oom(const json_t *kill)
{
	return g_str_has_suffix(get_text(kill, "cause"), CAUSE_OOM);
}

/* @kill has "pid", "comm", "cause" and "evidence". */
static void put_kill(struct recorder *recorder, json_t *kill)
{
	json_t *line = new_event(recorder, "kill");

	/* A command that kills its own helpers needs no remark. */
	if (is_oom(kill) || get_number(kill, "pid") == (uint64_t)recorder->tree.root)
		complain("pid %" PRIu64 " (%s) was killed: %s (%s)", get_number(kill, "pid"),
			 get_text(kill, "comm"), get_text(kill, "cause"),
			 get_text(kill, "evidence"));
	json_object_update(line, kill);
	put_line(recorder, line);
}

/* The module names its heaps' OOM kills, but only to root. Returns whether it answered. */
static bool put_module_kills(struct recorder *recorder)
{
	g_autoptr(json_t) ended = NULL;
	json_t *heap;

	if (!geteuid() && kernel_connect())
		ended = kernel_dump(EXTMEM_CMD_ENDED_GET, 0);
	for_each_row(heap, ended) {
		uint64_t pid = get_number(heap, "pid");
		g_autoptr(json_t) kill = NULL;

		if (!get_flag(heap, "oom_killed") ||
		    get_number(heap, "ended_ns") / 1000 < (uint64_t)recorder->start_real_us ||
		    !g_hash_table_remove(recorder->pids, GSIZE_TO_POINTER(pid)))
			continue;
		kill = kills_confirm(recorder->kills, pid, get_text(heap, "comm"));
		put_kill(recorder, kill);
	}
	return ended;
}

static bool has_heap(const struct recorder *recorder, uint64_t pid)
{
	GHashTableIter iter;
	void *heap;

	g_hash_table_iter_init(&iter, recorder->counts);
	while (g_hash_table_iter_next(&iter, NULL, &heap))
		if (get_number(heap, "pid") == pid)
			return true;
	return false;
}

static void put_kills(struct recorder *recorder, bool last)
{
	bool module_will_tell = put_module_kills(recorder) && recorder->from_module && !last;
	g_autoptr(json_t) kills = kills_look(recorder->kills);
	json_t *kill;

	for_each_row(kill, kills) {
		uint64_t pid = get_number(kill, "pid");

		/* The module hears of an end a little later, but it does not have to infer. */
		if (module_will_tell && has_heap(recorder, pid) && is_oom(kill))
			continue;
		g_hash_table_remove(recorder->pids, GSIZE_TO_POINTER(pid));
		put_kill(recorder, kill);
	}
}

/* Returns false when the recording is over. */
static bool wait_until(struct recorder *recorder, int64_t when_us, const sigset_t *signals)
{
	for (;;) {
		int64_t left = MAX(when_us - g_get_monotonic_time(), 0);
		struct timespec timeout = { left / G_USEC_PER_SEC, left % G_USEC_PER_SEC * 1000 };
		siginfo_t info;
		int signal = sigtimedwait(signals, &info, &timeout);

		if (signal < 0)
			return true;
		if (signal != SIGCHLD && !recorder->command)
			return false;
		/* What the terminal sends, the command has had too. */
		if (signal != SIGCHLD && info.si_code != SI_KERNEL)
			kill(recorder->tree.root, signal);
		if (recorder->command && tree_reap(&recorder->tree, recorder->kills))
			return false;
	}
}

static void begin(struct recorder *recorder, sigset_t *signals)
{
	g_autofree char *command = recorder->command ? g_strjoinv(" ", recorder->command) : NULL;
	g_autofree char *program = command ? g_find_program_in_path(recorder->command[0]) : NULL;
	g_autoptr(GDateTime) now = g_date_time_new_now_utc();
	g_autofree char *started = g_date_time_format(now, "%FT%TZ");
	sigset_t old;

	/* Before an earlier recording is overwritten. */
	if (command && !program)
		die("cannot run %s: there is no such program", recorder->command[0]);
	recorder->file = strcmp(recorder->path, "-") ? fopen(recorder->path, "we") : stdout;
	if (!recorder->file)
		die("cannot write %s: %s", recorder->path, strerror(errno));
	recorder->held = held_new();
	recorder->counts = new_counts();
	recorder->holds = new_counts();
	recorder->pids = g_hash_table_new(NULL, NULL);
	recorder->totals = json_object();
	recorder->kills = kills_new();
	recorder->start_us = g_get_monotonic_time();
	recorder->start_real_us = g_get_real_time();
	put_line(recorder, json_pack("{sssisssosb}", "format", RECORDING_FORMAT, "version",
				     RECORDING_VERSION, "started", started, "command",
				     new_text(command ?: "", 4096), "whole_tree", !!command));

	sigemptyset(signals);
	for (const int *s = (const int[]){ SIGINT, SIGTERM, SIGHUP, SIGCHLD, 0 }; *s; s++)
		sigaddset(signals, *s);
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, signals, &old);
	if (command)
		tree_start(&recorder->tree, recorder->command, &old);
}

/* Returns the command's exit status. */
static int put_command_end(struct recorder *recorder)
{
	struct tree *tree = &recorder->tree;
	bool signalled = WIFSIGNALED(tree->status);
	int status = signalled ? 128 + WTERMSIG(tree->status) : WEXITSTATUS(tree->status);
	json_t *end;

	look_at_tree(recorder);
	end = new_event(recorder, "end");
	set_number(end, "status", status);
	set_number(end, "cpu_ns", tree->cpu_ns);
	set_tree_figures(end, tree);
	put_line(recorder, end);
	return status;
}

int cmd_record(int argc, char **argv)
{
	struct recorder recorder = { .path = "extmem.jsonl", .interval_us = 100000 };
	int64_t next_us, end_us;
	sigset_t signals;

	argp_parse(&argp, argc, argv, ARGP_IN_ORDER, NULL, &recorder);
	begin(&recorder, &signals);
	end_us = recorder.duration_us ? recorder.start_us + recorder.duration_us : INT64_MAX;
	next_us = recorder.start_us;
	do {
		if (recorder.command)
			look_at_tree(&recorder);
		put_kills(&recorder, false);
		put_sample(&recorder);
		next_us = MAX(next_us + recorder.interval_us, g_get_monotonic_time());
	} while (wait_until(&recorder, MIN(next_us, end_us), &signals) && next_us <= end_us);

	put_kills(&recorder, true);
	put_held(&recorder, NULL);
	if (recorder.command)
		return put_command_end(&recorder);
	put_line(&recorder, new_event(&recorder, "end"));
	return STATUS_OK;
}
