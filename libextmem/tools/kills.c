// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/*
 * The kernel counts each OOM kill, in the victim's cgroup and in /proc/vmstat, before it
 * sends SIGKILL. It names the victim only in its log, which few may read. So a count that
 * rises is matched with the processes that die at that time, and the cause says how sure that is.
 */
#include <signal.h>

#include "../src/limits/room.h"
#include "kills.h"
#include "process.h"
#include "view.h"

#define HOST_COUNTER	"/proc/vmstat"
/* Between looks that are further apart, a kill and a death may well be unrelated. */
#define CLOSE_US	(5 * G_USEC_PER_SEC)

/*
 * A watched process is a row: "pid", "comm", "rss", and "counter", which is the file that
 * counts OOM kills in its cgroup. Once it has ended it has "ended", and "sigkill" if that is
 * known to be how. One that has been dealt with has "settled" until it is gone.
 */
struct kills {
	GArray *mounts;		/* of struct extmem_mount */
	GHashTable *watched;	/* by pid */
	json_t *counts;		/* a counter's file -> its count when the last look began */
	json_t *claimed;	/* likewise, the count up to which kills have a victim */
	int64_t looked_us;
};

/* Returns false if there is no such counter. */
static bool read_count(const char *path, uint64_t *count)
{
	g_autofree char *text = NULL;

	if (!g_file_get_contents(path, &text, NULL, NULL) || !strstr(text, "oom_kill "))
		return false;
	*count = extmem_parse_field(text, "oom_kill");
	return true;
}

static bool note_count(json_t *counts, const char *path)
{
	uint64_t count;

	if (!json_object_get(counts, path) && read_count(path, &count))
		set_number(counts, path, count);
	return json_object_get(counts, path);
}

/* A cgroup without the memory controller is counted in its nearest ancestor that has it. */
static char *counter_under(const struct extmem_mount *mount, const char *cgroups, json_t *counts)
{
	const char *name = mount->version == 1 ? "memory.oom_control" : "memory.events.local";
	char dir[PATH_MAX];

	if (extmem_parse_cgroup(cgroups, mount, dir, sizeof(dir)))
		return NULL;
	for (;; *strrchr(dir, '/') = '\0') {
		g_autofree char *path = g_build_filename(dir, name, NULL);

		if (note_count(counts, path))
			return g_steal_pointer(&path);
		if (strlen(dir) <= strlen(mount->point))
			return NULL;
	}
}

/* Returns NULL if there is none that we can read. Notes its count in @counts. */
static char *counter_of(const struct kills *kills, const char *pid, json_t *counts)
{
	g_autofree char *cgroups = process_read(pid, "cgroup");
	char *path = NULL;

	for (unsigned int i = 0; !path && i < kills->mounts->len; i++)
		path = counter_under(&g_array_index(kills->mounts, struct extmem_mount, i), cgroups,
				     counts);
	return path;
}

struct kills *kills_new(void)
{
	g_autofree char *mountinfo = process_read("self", "mountinfo");
	g_auto(GStrv) lines = g_strsplit(mountinfo, "\n", 0);
	struct kills *kills = g_new0(struct kills, 1);
	struct extmem_mount mount;

	kills->mounts = g_array_new(FALSE, FALSE, sizeof(mount));
	for (char **line = lines; *line; line++)
		if (extmem_parse_mount(*line, &mount))
			g_array_append_val(kills->mounts, mount);
	kills->watched = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)json_decref);
	kills->counts = json_object();
	kills->claimed = json_object();
	kills->looked_us = g_get_monotonic_time();
	note_count(kills->counts, HOST_COUNTER);
	return kills;
}

static json_t *find_or_add(struct kills *kills, pid_t pid)
{
	json_t *process = g_hash_table_lookup(kills->watched, GINT_TO_POINTER(pid));

	if (!process) {
		process = json_pack("{si}", "pid", pid);
		g_hash_table_insert(kills->watched, GINT_TO_POINTER(pid), process);
	}
	return process;
}

void kills_watch(struct kills *kills, pid_t pid)
{
	find_or_add(kills, pid);
}

static void set_flag(json_t *row, const char *key)
{
	json_object_set_new(row, key, json_true());
}

void kills_note_end(struct kills *kills, pid_t pid, bool by_sigkill)
{
	g_autofree char *name = g_strdup_printf("%d", pid), *counter = NULL;
	g_autoptr(json_t) zombie = json_object(), counts = json_object();
	json_t *process = find_or_add(kills, pid);

	process_describe(name, zombie);
	json_object_set(process, "comm", json_object_get(zombie, "comm"));
	set_flag(process, "ended");
	set_flag(process, by_sigkill ? "sigkill" : "settled");
	/* It may have moved since the last look. Version 1 shows every zombie in the root. */
	if (by_sigkill && strcmp(get_text(zombie, "cgroup"), "/"))
		counter = counter_of(kills, name, counts);
	if (counter)
		json_object_set_new(process, "counter", json_string(counter));
}

/* It stays pending for the whole process until that is reaped. */
static bool has_sigkill(const char *status)
{
	const char *pending = strstr(status, "\nShdPnd:");

	return pending &&
	       g_ascii_strtoull(pending + strlen("\nShdPnd:"), NULL, 16) & 1 << (SIGKILL - 1);
}

/* The count is read first, so the kill of a process that is found alive is not in it. */
static void look_at(const struct kills *kills, json_t *process, json_t *counts)
{
	g_autofree char *pid = g_strdup_printf("%d", (int)get_number(process, "pid"));
	g_autofree char *counter = counter_of(kills, pid, counts);
	g_autoptr(json_t) comm = process_comm(pid);
	g_autofree char *status = process_read(pid, "status");

	if (!*status) {
		set_flag(process, "ended");
		return;
	}
	json_object_set(process, "comm", comm);
	if (has_sigkill(status)) {
		set_flag(process, "sigkill");
		return;
	}
	set_number(process, "rss", number_after(status, "\nVmRSS:") * 1024);
	json_object_set_new(process, "counter", json_string(counter ?: ""));
}

/* The OOM kills that @path has counted since the last look, and that have no victim yet. */
static bool count_unclaimed(const struct kills *kills, const char *path, uint64_t *unclaimed)
{
	uint64_t from = MAX(get_number(kills->counts, path), get_number(kills->claimed, path)), now;

	if (!json_object_get(kills->counts, path) || !read_count(path, &now))
		return false;
	*unclaimed = now > from ? now - from : 0;
	return true;
}

static void claim(struct kills *kills, const char *path)
{
	set_number(kills->claimed, path,
		   MAX(get_number(kills->counts, path), get_number(kills->claimed, path)) + 1);
}

/* Of those that are not settled, and that @counter covers. */
static uint64_t count_sigkills(const json_t *dead, const char *counter)
{
	uint64_t count = 0;
	json_t *process;

	for_each_row(process, dead)
		count += get_flag(process, "sigkill") && !get_flag(process, "settled") &&
			 (!strcmp(counter, HOST_COUNTER) ||
			  !strcmp(counter, get_text(process, "counter")));
	return count;
}

static json_t *new_kill(const json_t *process, const char *cause, const char *evidence)
{
	return json_pack("{sOssssss}", "pid", json_object_get(process, "pid"), "comm",
			 get_text(process, "comm"), "cause", cause, "evidence", evidence);
}

/* When @counter has no OOM kill to spare. Returns NULL if nothing shows that it was killed. */
static json_t *plain_kill(const struct kills *kills, const json_t *process, const char *counter)
{
	const char *evidence = "the kernel counted no OOM kill for it";

	if (!json_object_get(kills->counts, counter))
		evidence = "no count of OOM kills could be read";
	else if (get_number(kills->claimed, counter) > get_number(kills->counts, counter))
		evidence = "an OOM kill at that time is put down to another process";
	return get_flag(process, "sigkill") ? new_kill(process, "SIGKILL", evidence) : NULL;
}

static json_t *judge(struct kills *kills, const json_t *process, const json_t *dead)
{
	static const char *const causes[] = {
		CAUSE_OOM, "probably " CAUSE_OOM, "possibly " CAUSE_OOM,
	};
	bool sigkill = get_flag(process, "sigkill"), in_cgroup, rivalled, late;
	const char *counter = get_text(process, "counter");
	g_autofree char *evidence = NULL;
	uint64_t unclaimed = 0;

	in_cgroup = count_unclaimed(kills, counter, &unclaimed);
	if (!in_cgroup) {
		counter = HOST_COUNTER;
		count_unclaimed(kills, counter, &unclaimed);
	}
	if (!unclaimed)
		return plain_kill(kills, process, counter);

	rivalled = sigkill && count_sigkills(dead, counter) > unclaimed;
	late = g_get_monotonic_time() - kills->looked_us > CLOSE_US;
	claim(kills, HOST_COUNTER);
	if (in_cgroup)
		claim(kills, counter);
	evidence = g_strdup_printf("it %s %s the kernel counted an OOM kill %s%s",
				   sigkill ? "got SIGKILL" : "ended",
				   late ? "in the long interval in which" : "as",
				   in_cgroup ? "in its cgroup" : "somewhere on the host",
				   rivalled ? ", but others got SIGKILL too" : "");
	return new_kill(process, causes[MIN(!sigkill + !in_cgroup + rivalled + late, 2)], evidence);
}

json_t *kills_confirm(struct kills *kills, pid_t pid, const char *comm)
{
	json_t *process = find_or_add(kills, pid);
	const char *counters[] = { HOST_COUNTER, get_text(process, "counter") };
	uint64_t unclaimed;

	/* So that it is not put down to another process as well. */
	for (size_t i = 0; i < G_N_ELEMENTS(counters) && !get_flag(process, "settled"); i++)
		if (count_unclaimed(kills, counters[i], &unclaimed) && unclaimed)
			claim(kills, counters[i]);
	set_flag(process, "settled");
	json_object_set_new(process, "comm", json_string(comm));
	return new_kill(process, CAUSE_OOM, "the module saw the OOM killer choose it");
}

/* One that was last seen with no memory was already on its way out. */
static bool may_be_victim(const json_t *process)
{
	return !get_flag(process, "settled") &&
	       (get_flag(process, "sigkill") ||
		(get_flag(process, "ended") && get_number(process, "rss")));
}

/* A cgroup that has been left, or removed, is forgotten. */
static void keep_claims_of(json_t *claimed, const json_t *counts)
{
	const char *path;
	json_t *count;
	void *next;

	json_object_foreach_safe(claimed, next, path, count)
		if (!json_object_get(counts, path))
			json_object_del(claimed, path);
}

json_t *kills_look(struct kills *kills)
{
	json_t *process, *counts = json_object(), *found = json_array();
	g_autoptr(json_t) dead = json_array();
	int64_t now_us = g_get_monotonic_time();
	GHashTableIter iter;

	note_count(counts, HOST_COUNTER);
	g_hash_table_iter_init(&iter, kills->watched);
	while (g_hash_table_iter_next(&iter, NULL, (void **)&process)) {
		if (!get_flag(process, "ended"))
			look_at(kills, process, counts);
		if (may_be_victim(process))
			json_array_append(dead, process);
		if (get_flag(process, "ended"))
			g_hash_table_iter_remove(&iter);
	}

	/* The OOM killer takes the largest. A shell that dies with its child is smaller. */
	rows_sort(dead, "rss");
	for_each_row(process, dead) {
		json_t *kill = judge(kills, process, dead);

		if (kill)
			json_array_append_new(found, kill);
		set_flag(process, "settled");
	}
	keep_claims_of(kills->claimed, counts);
	json_decref(kills->counts);
	kills->counts = counts;
	kills->looked_us = now_us;
	return found;
}
