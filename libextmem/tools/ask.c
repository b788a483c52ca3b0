// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../src/base/os.h"
#include "ask.h"
#include "process.h"

#define LOOK_US	5000

/* What the module does, in the same order. Sealed against shrinking, the page cannot fault. */
static bool ask_page(const json_t *heap)
{
	int fd = page_open(get_number(heap, "pid"), get_number(heap, "fd"), O_RDWR);
	int seals = fcntl(fd, F_GET_SEALS);
	struct extmem_page *page = MAP_FAILED;

	if (seals > 0 && seals & F_SEAL_SHRINK && lseek(fd, 0, SEEK_END) >= (off_t)sizeof(*page))
		page = mmap(NULL, sizeof(*page), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (fd >= 0)
		close(fd);
	if (page == MAP_FAILED)
		return false;
	if (page->magic == EXTMEM_PAGE_MAGIC) {
		__atomic_add_fetch(&page->asked[EXTMEM_ASK_OPERATOR], 1, __ATOMIC_RELAXED);
		__atomic_store_n(&page->trigger, EXTMEM_TRIGGER_NOW, __ATOMIC_RELEASE);
		__atomic_store_n(&page->pending, 1, __ATOMIC_RELEASE);
	}
	munmap(page, sizeof(*page));
	return true;
}

/* The signal would kill a thread of the program's that had that name. Ours blocks even SIGSEGV. */
static bool is_service_thread(const char *tid)
{
	g_autofree char *status = process_read(tid, "status");
	const char *blocked = strstr(status, "\nSigBlk:");

	return g_str_has_prefix(status, "Name:\textmem\n") && blocked &&
	       g_ascii_strtoull(blocked + strlen("\nSigBlk:"), NULL, 16) >> (SIGSEGV - 1) & 1;
}

static void wake_service_thread(uint64_t pid)
{
	g_autofree char *folder = g_strdup_printf("/proc/%" PRIu64 "/task", pid);
	g_autoptr(GDir) tasks = g_dir_open(folder, 0, NULL);
	const char *tid;

	while (tasks && (tid = g_dir_read_name(tasks)))
		if (is_service_thread(tid))
			tgkill(pid, g_ascii_strtoll(tid, NULL, 10), EXTMEM_SIGNAL);
}

static const char *ask_pages(struct asking *asking)
{
	json_t *heap;

	if (kill(asking->pid, 0))
		return errno == ESRCH ? "there is no such process" :
					"only one who may signal a process can ask it to collect";
	asking->before = pages_scan(asking->pid);
	for_each_row(heap, asking->before)
		asking->count += !get_flag(heap, "registered") && ask_page(heap);
	if (!asking->count)
		return "it has no heap whose page you can reach";
	wake_service_thread(asking->pid);
	return NULL;
}

static const char *ask_module(struct asking *asking)
{
	asking->before = kernel_dump(EXTMEM_CMD_HEAP_GET, asking->pid);
	asking->count = kernel_collect(asking->pid);
	return asking->count < 0 ? kernel_error() : NULL;
}

/* A process may do without the module although it is loaded. */
static bool is_the_modules(uint64_t pid)
{
	g_autoptr(json_t) heaps = NULL;
	json_t *heap;

	if (!kernel_connect())
		return false;
	heaps = pages_scan(pid);
	for_each_row(heap, heaps)
		if (get_flag(heap, "registered"))
			return true;
	return !json_array_size(heaps);
}

json_t *ask_row_after(const struct asking *asking, const json_t *heap)
{
	json_t *row;

	for_each_row(row, asking->after)
		if (get_number(row, "id") == get_number(heap, "id"))
			return row;
	return NULL;
}

/* The counts wrap. Ours was the next request after those that @heap shows. */
enum reply ask_reply(const struct asking *asking, const json_t *heap)
{
	const json_t *after = ask_row_after(asking, heap);

	if (!after)
		return REPLY_ENDED;
	if (get_flag(heap, "observe"))
		return REPLY_OBSERVES;
	if ((int32_t)(get_number(after, "served") - get_number(heap, "asked")) > 0)
		return REPLY_COLLECTED;
	return get_flag(after, "declined") ? REPLY_DECLINED : REPLY_NONE;
}

const char *ask_reply_text(enum reply reply)
{
	static const char *const texts[] = {
		[REPLY_ENDED] = "it has ended",
		[REPLY_OBSERVES] = "it only observes",
		[REPLY_DECLINED] = "its runtime declined to collect",
		[REPLY_NONE] = "no answer: it is stopped, or has reached no safe point",
	};

	return texts[reply];
}

/* A heap that had declined an earlier request may yet serve this one. */
static bool awaits_reply(const struct asking *asking)
{
	json_t *heap;

	for_each_row(heap, asking->before) {
		enum reply reply = ask_reply(asking, heap);

		if (reply == REPLY_NONE || (reply == REPLY_DECLINED && get_flag(heap, "declined")))
			return true;
	}
	return false;
}

static bool is_collecting(uint64_t pid)
{
	g_autoptr(json_t) heaps = pages_scan(pid);
	json_t *heap;

	for_each_row(heap, heaps)
		if (get_flag(heap, "collecting"))
			return true;
	return false;
}

const char *ask_to_collect(struct asking *asking)
{
	int64_t waited_us, began_us = g_get_monotonic_time();
	const char *why;

	asking->by_module = is_the_modules(asking->pid);
	why = asking->by_module ? ask_module(asking) : ask_pages(asking);
	if (why)
		return why;
	do {
		g_usleep(LOOK_US);
		waited_us = g_get_monotonic_time() - began_us;
		if (asking->begin_timeout_us && waited_us >= asking->begin_timeout_us &&
		    !is_collecting(asking->pid))
			waited_us = asking->timeout_us;
		json_decref(asking->after);
		asking->after = asking->by_module ? kernel_dump(EXTMEM_CMD_HEAP_GET, asking->pid) :
						    pages_scan(asking->pid);
		if (!asking->after)
			return kernel_error();
	} while (awaits_reply(asking) && waited_us < asking->timeout_us);
	return NULL;
}

void ask_clear(struct asking *asking)
{
	json_decref(asking->before);
	json_decref(asking->after);
}
