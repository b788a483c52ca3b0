// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/* Heaps' pages, read through /proc/PID/fd. Their contents are another process's word. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli.h"
#include "snapshot.h"
#include "text.h"

#define PAGE_LINK	"/memfd:" EXTMEM_MEMFD_NAME " (deleted)"

static uint64_t figure(int64_t own, int64_t remote)
{
	int64_t both = (uint64_t)own + (uint64_t)remote;

	return MAX(both, 0);
}

static void parse_type(const struct extmem_page_type *shared, json_t *heap)
{
	bool uncounted = shared->flags & EXTMEM_TYPE_F_UNCOUNTED;
	json_t *type = json_pack("{sosb}", "name", new_text(shared->name, EXTMEM_NAME_LEN - 1),
				 "uncounted", uncounted);

	set_number(type, "bytes", figure(shared->bytes, shared->remote_bytes));
	set_number(type, "objects", figure(shared->objects, shared->remote_objects));
	add_number(heap, "uncounted_bytes", uncounted ? get_number(type, "bytes") : 0);
	add_number(heap, "bytes", uncounted ? 0 : get_number(type, "bytes"));
	add_number(heap, "objects", uncounted ? 0 : get_number(type, "objects"));
	json_array_append_new(json_object_get(heap, "types"), type);
}

const char *page_parse(const struct extmem_page *page, json_t *heap)
{
	const __u64 *stats = (const __u64 *)&page->stats;

	if (page->magic != EXTMEM_PAGE_MAGIC)
		return "it does not begin with the magic number";
	if (page->version != EXTMEM_PAGE_VERSION)
		return "its version is not one that this extmemctl knows";
	if (page->nr_types > EXTMEM_PAGE_TYPES)
		return "it claims more types than it has room for";

	json_object_set_new(heap, "name", new_text(page->name, EXTMEM_NAME_LEN - 1));
	json_object_set_new(heap, "types", json_array());
	set_heap_flags(heap, page->flags);
	for (int attr = EXTMEM_A_BYTES; attr <= EXTMEM_A_UNCOUNTED_BYTES; attr++)
		set_number(heap, attribute_names[attr], 0);
	for (unsigned int i = 0; i < page->nr_types; i++)
		parse_type(&page->types[i], heap);
	for (int attr = EXTMEM_A_PEAK_BYTES; attr <= EXTMEM_A_MAX; attr++)
		set_number(heap, attribute_names[attr], stats[attr - EXTMEM_A_PEAK_BYTES]);
	set_number(heap, "peak_bytes", MAX(page->stats.peak_bytes, get_number(heap, "bytes")));
	set_number(heap, "floor", MIN(page->floor, get_number(heap, "bytes")));
	set_number(heap, "headroom", page->headroom);
	set_number(heap, "ceiling", page->ceiling ?: page->own_ceiling);
	set_number(heap, "room", page->ceiling ? page->room : page->own_room);
	set_number(heap, "limit", page->own_limit);
	json_object_set_new(heap, "registered", json_boolean(page->ceiling));
	return NULL;
}

static char *read_proc(const char *pid, const char *name)
{
	g_autofree char *path = g_build_filename("/proc", pid, name, NULL);
	char *text = NULL;

	return g_file_get_contents(path, &text, NULL, NULL) ? text : g_strdup("");
}

/* What follows @key, up to the end of its line. */
static json_t *text_after(const char *text, const char *key)
{
	const char *found = strstr(text, key);

	return found ? new_text(found + strlen(key), strcspn(found + strlen(key), "\n")) : NULL;
}

static uint64_t number_after(const char *text, const char *key)
{
	const char *found = strstr(text, key);

	return found ? g_ascii_strtoull(found + strlen(key), NULL, 10) : 0;
}

static void describe_process(const char *pid, json_t *heap)
{
	g_autofree char *status = read_proc(pid, "status"), *comm = read_proc(pid, "comm");
	g_autofree char *cgroups = read_proc(pid, "cgroup");

	set_number(heap, "pid", g_ascii_strtoull(pid, NULL, 10));
	set_number(heap, "uid", number_after(status, "\nUid:"));
	set_number(heap, "rss", number_after(status, "\nVmRSS:") * 1024);
	json_object_set_new(heap, "comm", new_text(comm, MAX(strlen(comm), 1) - 1));
	json_object_set_new(heap, "cgroup",
			    text_after(cgroups, ":memory:") ?: text_after(cgroups, "0::"));
}

/* Says each thing once, since top and record come back to the same page. */
static void complain_once(const char *pid, const char *fault)
{
	static GHashTable *said;

	said = said ?: g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	if (g_hash_table_add(said, g_strconcat(pid, fault, NULL)))
		complain("pid %s: a heap's page is left out: %s", pid, fault);
}

/* The descriptor may become anything between our look at it and our open(). */
static void read_page(const char *pid, const char *path, json_t *heaps)
{
	g_autoptr(json_t) heap = json_object();
	g_autofree char *reopened = NULL;
	int handle = open(path, O_PATH | O_CLOEXEC), fd = -1;
	struct extmem_page page;
	const char *fault;
	struct stat st;

	reopened = g_strdup_printf("/proc/self/fd/%d", handle);
	if (handle >= 0 && !fstat(handle, &st) && S_ISREG(st.st_mode) && !st.st_nlink)
		fd = open(reopened, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	/* Only a memfd has seals. One that is still empty is being made. */
	if (fd >= 0 && fcntl(fd, F_GET_SEALS) >= 0 &&
	    pread(fd, &page, sizeof(page), 0) == sizeof(page) && (page.magic || page.nr_types)) {
		set_number(heap, "id", st.st_ino);
		describe_process(pid, heap);
		fault = page_parse(&page, heap);
		if (fault)
			complain_once(pid, fault);
		else
			json_array_append(heaps, heap);
	}
	if (fd >= 0)
		close(fd);
	if (handle >= 0)
		close(handle);
}

static void scan_process(const char *pid, json_t *heaps)
{
	g_autofree char *folder = g_build_filename("/proc", pid, "fd", NULL);
	g_autoptr(GDir) fds = g_dir_open(folder, 0, NULL);
	const char *name;

	while (fds && (name = g_dir_read_name(fds))) {
		g_autofree char *path = g_build_filename(folder, name, NULL);
		g_autofree char *target = g_file_read_link(path, NULL);

		if (!g_strcmp0(target, PAGE_LINK))
			read_page(pid, path, heaps);
	}
}

json_t *pages_scan(uint64_t only_pid)
{
	g_autoptr(GDir) proc = g_dir_open("/proc", 0, NULL);
	g_autoptr(json_t) all = json_array(), seen = json_object();
	json_t *heap, *heaps = json_array();
	const char *name;

	if (!proc)
		die("cannot read /proc");
	while ((name = g_dir_read_name(proc)))
		if (g_ascii_isdigit(*name) &&
		    (!only_pid || g_ascii_strtoull(name, NULL, 10) == only_pid))
			scan_process(name, all);

	/* A child has its parent's descriptors for a moment. */
	for_each_row(heap, all) {
		g_autofree char *id = json_dumps(json_object_get(heap, "id"), JSON_ENCODE_ANY);

		if (!json_object_get(seen, id))
			json_array_append(heaps, heap);
		json_object_set_new(seen, id, json_true());
	}
	return heaps;
}
