// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/* Heaps' pages, read through /proc/PID/fd. Their contents are another process's word. */
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli.h"
#include "decode.h"
#include "figures.h"
#include "finder.h"
#include "process.h"

static json_t *parse_name(const char *shared)
{
	char name[EXTMEM_NAME_LEN];

	extmem_page_name(name, shared);
	return new_text(name, sizeof(name));
}

static json_t *parse_types(const struct extmem_page *page)
{
	struct extmem_figures figures[EXTMEM_PAGE_TYPES];
	unsigned int nr_types = extmem_page_figures(page, figures);
	json_t *types = json_array();

	for (unsigned int i = 0; i < nr_types; i++) {
		const struct extmem_page_type *slot = &page->types[i];
		json_t *type = json_pack("{sosb}", "name", parse_name(slot->name), "uncounted",
					 slot->flags & EXTMEM_TYPE_F_UNCOUNTED);

		set_number(type, "bytes", figures[i].bytes);
		set_number(type, "objects", figures[i].objects);
		json_array_append_new(types, type);
	}
	return types;
}

static uint32_t count_asks(const struct extmem_page *page)
{
	uint32_t count = 0;

	for (int ask = 0; ask < __EXTMEM_ASK_COUNT; ask++)
		count += page->asked[ask];
	return count;
}

const char *page_parse(const struct extmem_page *page, json_t *heap)
{
	struct extmem_sums sums;

	if (page->magic != EXTMEM_PAGE_MAGIC)
		return "it does not begin with the magic number";
	if (page->version != EXTMEM_PAGE_VERSION)
		return "its version is not one that this extmemctl knows";
	if (page->nr_types > EXTMEM_PAGE_TYPES)
		return "it claims more types than it has room for";

	json_object_set_new(heap, "name", parse_name(page->name));
	json_object_set_new(heap, "types", parse_types(page));
	set_heap_flags(heap, page->flags);
	extmem_page_sums(page, &sums);
	set_number(heap, "bytes", sums.bytes);
	set_number(heap, "objects", sums.objects);
	set_number(heap, "uncounted_bytes", sums.uncounted_bytes);
	for (const struct counter *counter = counters; counter->key; counter++)
		set_number(heap, counter->key,
			   G_STRUCT_MEMBER(__u64, &page->stats, counter->offset));
	set_number(heap, "peak_bytes", MAX(page->stats.peak_bytes, sums.bytes));
	set_number(heap, "floor", MIN(page->floor, sums.bytes));
	set_number(heap, "headroom", page->headroom);
	set_number(heap, "ceiling", page->ceiling ?: page->own_ceiling);
	set_number(heap, "room", page->ceiling ? page->room : page->own_room);
	set_number(heap, "limit", page->own_limit);
	set_number(heap, "asked", count_asks(page));
	set_number(heap, "served", page->served);
	json_object_set_new(heap, "collecting", json_boolean(page->collector));
	json_object_set_new(heap, "registered", json_boolean(page->ceiling));
	return NULL;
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
int page_open(uint64_t pid, int number, int access)
{
	g_autofree char *path = g_strdup_printf("/proc/%" PRIu64 "/fd/%d", pid, number);
	int handle = open(path, O_PATH | O_CLOEXEC), fd = -1;
	g_autofree char *reopened = g_strdup_printf("/proc/self/fd/%d", handle);
	struct stat st;

	if (handle < 0)
		return -1;
	if (!fstat(handle, &st) && S_ISREG(st.st_mode) && !st.st_nlink)
		fd = open(reopened, access | O_NONBLOCK | O_CLOEXEC);
	close(handle);
	return fd;
}

static void read_page(const char *pid, int number, void *heaps)
{
	int fd = page_open(g_ascii_strtoull(pid, NULL, 10), number, O_RDONLY);
	g_autoptr(json_t) heap = json_object();
	struct extmem_page page;
	const char *fault;
	struct stat st;

	/* Only a memfd has seals. One that is still empty is being made. */
	if (fd >= 0 && fcntl(fd, F_GET_SEALS) >= 0 && !fstat(fd, &st) &&
	    pread(fd, &page, sizeof(page), 0) == sizeof(page) && (page.magic || page.nr_types)) {
		set_number(heap, "id", st.st_ino);
		set_number(heap, "fd", number);
		process_describe(pid, heap);
		fault = page_parse(&page, heap);
		if (fault)
			complain_once(pid, fault);
		else
			json_array_append(heaps, heap);
	}
	if (fd >= 0)
		close(fd);
}

json_t *pages_scan_among(GHashTable *pids)
{
	g_autoptr(json_t) all = json_array(), seen = json_object();
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_auto(GStrv) running = process_list(), chosen = NULL;
	json_t *heap, *heaps = json_array();

	for (char **pid = running; *pid; pid++)
		if (!pids || g_hash_table_contains(pids, pid_key(*pid)))
			g_strv_builder_add(builder, *pid);
	chosen = g_strv_builder_end(builder);
	finder_scan(chosen, read_page, all);

	/* A child has its parent's descriptors for a moment. */
	for_each_row(heap, all) {
		g_autofree char *id = json_dumps(json_object_get(heap, "id"), JSON_ENCODE_ANY);

		if (!json_object_get(seen, id))
			json_array_append(heaps, heap);
		json_object_set_new(seen, id, json_true());
	}
	return heaps;
}

json_t *pages_scan(uint64_t only_pid)
{
	g_autoptr(GHashTable) pids = g_hash_table_new(NULL, NULL);

	g_hash_table_add(pids, GSIZE_TO_POINTER(only_pid));
	return pages_scan_among(only_pid ? pids : NULL);
}
