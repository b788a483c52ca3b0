// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "target.h"

#define PAGE_PRESENT	((uint64_t)1 << 63)

static int open_file(uint64_t pid, const char *name)
{
	g_autofree char *path = g_strdup_printf("/proc/%" PRIu64 "/%s", pid, name);

	return open(path, O_RDONLY | O_CLOEXEC);
}

static void clear_area(void *area)
{
	g_free(((struct area *)area)->path);
}

/* A process that is changing its mappings can have an area listed twice. */
static struct area *add_area(GArray *areas, const char *line, uint64_t *last_end)
{
	struct area area = {};
	char access[5];
	int path_at = 0;

	/* NOLINTNEXTLINE(cert-err34-c): the kernel writes these numbers */
	if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %*s %n", &area.start,
		   &area.end, access, &area.offset, &path_at) < 4 || !path_at ||
	    area.start < *last_end)
		return NULL;
	*last_end = area.end;
	area.path = g_strndup(line + path_at, strcspn(line + path_at, "\n"));
	area.writable = access[1] == 'w';
	/* A shared anonymous mapping goes by that name. */
	area.anonymous = *area.path != '/' || g_str_has_prefix(area.path, "/dev/zero");
	g_array_append_val(areas, area);
	return &g_array_index(areas, struct area, areas->len - 1);
}

static int read_areas(struct target *target)
{
	int fd = open_file(target->pid, "smaps");
	FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
	g_autofree char *line = NULL;
	struct area *area = NULL;
	uint64_t last_end = 0;
	size_t size = 0;

	if (!file)
		return errno;
	while (getline(&line, &size, file) > 0) {
		if (!g_ascii_isupper(*line)) {
			area = add_area(target->areas, line, &last_end);
		} else if (area && g_str_has_prefix(line, "Rss:")) {
			area->resident = g_ascii_strtoull(line + strlen("Rss:"), NULL, 10) * 1024;
			target->resident += area->resident;
		}
	}
	fclose(file);
	return target->areas->len ? 0 : ESRCH;
}

int target_open(struct target *target, uint64_t pid)
{
	*target = (struct target){
		.pid = pid,
		.pagemap = open_file(pid, "pagemap"),
		.areas = g_array_new(FALSE, FALSE, sizeof(struct area)),
	};
	g_array_set_clear_func(target->areas, clear_area);
	target->memory = open_file(pid, "mem");
	return target->memory < 0 ? errno : read_areas(target);
}

void target_clear(struct target *target)
{
	if (target->memory >= 0)
		close(target->memory);
	if (target->pagemap >= 0)
		close(target->pagemap);
	g_array_unref(target->areas);
}

/* A read fails where nothing is mapped, but finds the end of the file once the process has gone. */
bool target_lives(const struct target *target)
{
	char byte;

	return pread(target->memory, &byte, 1, 0);
}

bool target_read(const struct target *target, uint64_t address, void *to, size_t size)
{
	return address <= INT64_MAX && pread(target->memory, to, size, address) == (ssize_t)size;
}

size_t target_area_from(const struct target *target, uint64_t address)
{
	size_t low = 0, high = target->areas->len;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (g_array_index(target->areas, struct area, middle).end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

struct area *target_area_at(const struct target *target, uint64_t address)
{
	size_t index = target_area_from(target, address);
	struct area *area = &g_array_index(target->areas, struct area, index);

	return index < target->areas->len && area->start <= address ? area : NULL;
}

/* Returns false if the kernel has no page map, as gVisor's has not. */
static bool count_present(const struct target *target, uint64_t start, uint64_t end,
			  uint64_t *bytes)
{
	uint64_t entries[4096], page_size = getpagesize();

	*bytes = 0;
	while (start < end) {
		uint64_t page = start / page_size;
		size_t count = MIN((end - 1) / page_size - page + 1, G_N_ELEMENTS(entries));

		if (pread(target->pagemap, entries, count * sizeof(*entries),
			  page * sizeof(*entries)) != (ssize_t)(count * sizeof(*entries)))
			return false;
		for (size_t i = 0; i < count; i++) {
			uint64_t next = MIN((page + i + 1) * page_size, end);

			*bytes += entries[i] & PAGE_PRESENT ? next - start : 0;
			start = next;
		}
	}
	return true;
}

uint64_t target_resident(const struct target *target, const struct area *area, uint64_t start,
			 uint64_t end)
{
	uint64_t bytes, size = area->end - area->start;

	start = MAX(start, area->start);
	end = MIN(end, area->end);
	if (!area->anonymous || !area->resident || start >= end)
		return 0;
	if (end - start == size || area->resident == size ||
	    !count_present(target, start, end, &bytes))
		bytes = (double)(end - start) / (double)size * (double)area->resident;
	return MIN(bytes, area->resident);
}
