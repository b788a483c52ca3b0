// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/*
 * Reading every link in /proc/PID/fd is too slow to repeat ten times a second. So a scan
 * checks the pages that it knows, and searches for new ones only within a budget.
 */
#include <time.h>

#include "finder.h"
#include "process.h"

#define PAGE_LINK	"/memfd:" EXTMEM_MEMFD_NAME " (deleted)"

/* A descriptor table with more slots than this takes longer to read than the process's maps. */
#define CROWDED		256
/* Searching may take a 40th of a core, and save up for 200 ms of work at once. */
#define SEARCH_SHARE	40
#define MAX_CREDIT_US	200000

struct known {
	GArray *fds;
	char *mapped;	/* if it is crowded, the pages that it had mapped at the last search */
};

static struct {
	GHashTable *known;	/* by pid */
	int64_t credit_us, credited_at_us;
} finder;

static struct known *known_new(void)
{
	struct known *known = g_new0(struct known, 1);

	known->fds = g_array_new(FALSE, FALSE, sizeof(int));
	return known;
}

static void known_free(void *data)
{
	struct known *known = data;

	g_array_unref(known->fds);
	g_free(known->mapped);
	g_free(known);
}

static bool is_page(const char *pid, int fd)
{
	g_autofree char *path = g_strdup_printf("/proc/%s/fd/%d", pid, fd);
	g_autofree char *target = g_file_read_link(path, NULL);

	return !g_strcmp0(target, PAGE_LINK);
}

static void read_links(const char *pid, GArray *fds)
{
	g_autofree char *folder = g_build_filename("/proc", pid, "fd", NULL);
	g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);
	const char *name;

	while (dir && (name = g_dir_read_name(dir))) {
		int fd = g_ascii_strtoll(name, NULL, 10);

		if (is_page(pid, fd))
			g_array_append_val(fds, fd);
	}
}

/* The lines have inodes, so the text changes whenever a page is made, or moves to a new memfd. */
static char *mapped_pages(const char *pid)
{
	g_autofree char *maps = process_read(pid, "maps");
	GString *pages = g_string_new(NULL);

	for (const char *line = maps, *end; (end = strchr(line, '\n')); line = end + 1)
		if (memmem(line, end - line, PAGE_LINK, strlen(PAGE_LINK)))
			g_string_append_len(pages, line, end - line);
	return g_string_free(pages, FALSE);
}

static void search(const char *pid, struct known *known)
{
	g_autofree char *status = process_read(pid, "status"), *before = known->mapped;

	known->mapped = number_after(status, "\nFDSize:") > CROWDED ? mapped_pages(pid) : NULL;
	if (known->mapped && !g_strcmp0(known->mapped, before))
		return;
	g_array_set_size(known->fds, 0);
	if (!known->mapped || *known->mapped)
		read_links(pid, known->fds);
}

static int64_t cpu_us(void)
{
	struct timespec time = {};

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return time.tv_sec * G_USEC_PER_SEC + time.tv_nsec / 1000;
}

static bool may_search(void)
{
	int64_t now_us = g_get_monotonic_time();

	finder.credit_us += finder.known ? (now_us - finder.credited_at_us) / SEARCH_SHARE :
					   MAX_CREDIT_US;
	finder.credit_us = MIN(finder.credit_us, MAX_CREDIT_US);
	finder.credited_at_us = now_us;
	return finder.credit_us > 0;
}

void finder_scan(char *const *pids, void (*found)(const char *pid, int fd, void *arg), void *arg)
{
	bool searching = may_search();
	g_autoptr(GHashTable) before = finder.known;

	finder.known = g_hash_table_new_full(NULL, NULL, NULL, known_free);
	for (char *const *pid = pids; *pid; pid++) {
		struct known *known = before ? g_hash_table_lookup(before, pid_key(*pid)) : NULL;

		if (known)
			g_hash_table_steal(before, pid_key(*pid));
		if (searching || !known) {
			int64_t start_us = cpu_us();

			known = known ?: known_new();
			search(*pid, known);
			/* A storm of new processes must not leave a debt that takes long to pay. */
			if (searching)
				finder.credit_us -= cpu_us() - start_us;
		}
		g_hash_table_insert(finder.known, pid_key(*pid), known);
		for (unsigned int i = 0; i < known->fds->len; i++)
			if (is_page(*pid, g_array_index(known->fds, int, i)))
				found(*pid, g_array_index(known->fds, int, i), arg);
	}
}
