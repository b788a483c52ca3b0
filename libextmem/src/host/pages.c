// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
#include <assert.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "../base/error.h"
#include "../base/settings.h"
#include "../ownership/ownership.h"
#include "pages.h"

#define READ_WRITE	(PROT_READ | PROT_WRITE)

/* The private page begins with the candidates, and ends with the state. */
static_assert(sizeof(struct extmem_tracking) + sizeof(struct extmem_state) <= EXTMEM_PAGE_BYTES,
	      "both must fit one page");

static size_t page_size(void)
{
	return sysconf(_SC_PAGESIZE);
}

static bool may_size_file(size_t size)
{
	struct rlimit limit;

	/* Past this limit ftruncate() sends a signal that kills. */
	return !getrlimit(RLIMIT_FSIZE, &limit) && limit.rlim_cur >= size;
}

/* A named memfd lets extmemctl find the page with no module. Sealed, it cannot shrink under us. */
static void *map_memfd(struct extmem_pages *pages, void *at)
{
	size_t size = page_size();
	void *page = MAP_FAILED;
	int fd = -1;

	if (may_size_file(size))
		fd = extmem_fd_adopt(&pages->memfd, memfd_create(EXTMEM_MEMFD_NAME,
								 MFD_CLOEXEC | MFD_ALLOW_SEALING));
	if (fd >= 0 && !ftruncate(fd, size) &&
	    !fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL))
		page = mmap(at, size, READ_WRITE, MAP_SHARED | (at ? MAP_FIXED : 0), fd, 0);
	extmem_set_lack(LACK_MEMFD, page == MAP_FAILED);
	if (page == MAP_FAILED)
		extmem_fd_close(&pages->memfd);
	return page == MAP_FAILED ? NULL : page;
}

static void advise(struct extmem_pages *pages, void *page)
{
	madvise(page, page_size(), MADV_NOHUGEPAGE);
	if (pages->wiped_by_kernel)
		madvise(page, page_size(), MADV_DONTFORK);
}

struct extmem_state *extmem_pages_map(struct extmem_pages *pages)
{
	size_t size = page_size();
	char *base = mmap(NULL, 2 * size, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct extmem_state *state;
	char *page;

	if (base == MAP_FAILED)
		return NULL;
	page = base + size;
	pages->named = extmem_settings.mode != EXTMEM_MODE_OFF && map_memfd(pages, page);
	if (!pages->named &&
	    mmap(page, size, READ_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != page) {
		munmap(base, 2 * size);
		return NULL;
	}
	/* gVisor refuses this. */
	pages->wiped_by_kernel = !madvise(base, size, MADV_WIPEONFORK);
	extmem_set_lack(LACK_WIPE, !pages->wiped_by_kernel);
	advise(pages, page);

	state = extmem_page_state(page);
	state->tracking = (struct extmem_tracking *)base;
	extmem_track_init(state->tracking);
	return state;
}

void extmem_pages_unmap(struct extmem_state *state)
{
	munmap((char *)extmem_state_page(state) - page_size(), 2 * page_size());
}

static void add_late(void *to, const void *old, const void *copy, size_t size)
{
	for (size_t i = 0; i < size / sizeof(uint64_t); i++) {
		uint64_t late = LOAD(((const uint64_t *)old)[i]) - ((const uint64_t *)copy)[i];

		if (late)
			ATOMIC_ADD(((uint64_t *)to)[i], late);
	}
}

/* What other threads add to the old page between the copy and the move is added to the new. */
static bool move_page(struct extmem_page *page, struct extmem_page *fresh)
{
	struct extmem_page *old = mremap(page, 0, page_size(), MREMAP_MAYMOVE);
	static struct extmem_page copy;	/* under the process's lock */
	bool moved;

	if (old == MAP_FAILED)
		return false;
	copy = *old;
	*fresh = copy;
	moved = mremap(fresh, page_size(), page_size(), MREMAP_MAYMOVE | MREMAP_FIXED,
		       page) == page;
	if (moved) {
		add_late(&page->stats, &old->stats, &copy.stats, sizeof(copy.stats));
		add_late(page->types, old->types, copy.types, sizeof(copy.types));
	}
	munmap(old, page_size());
	return moved;
}

/*
 * If the program has closed the memfd, moves the page to a new one, and returns true.
 * The caller holds the heap, so once the lanes are closed, other threads change the page
 * only by atomic additions.
 */
bool extmem_pages_renew(struct extmem_pages *pages, struct extmem_state *state)
{
	void *fresh;

	if (!pages->named || extmem_fd_get(&pages->memfd) >= 0)
		return false;
	extmem_lock(state);
	extmem_lanes_close(&state->lanes);
	extmem_unlock(state);
	fresh = map_memfd(pages, NULL);
	if (!fresh)
		return false;
	advise(pages, fresh);
	extmem_lock(state);
	extmem_process_lock();
	pages->named = move_page(extmem_state_page(state), fresh);
	extmem_process_unlock();
	extmem_unlock(state);
	if (!pages->named) {
		munmap(fresh, page_size());
		extmem_fd_close(&pages->memfd);
		extmem_set_lack(LACK_MEMFD, true);
	}
	return pages->named;
}

/* In the child. The state stays mapped, zeroed, for inherited charges to find. */
void extmem_pages_forked(struct extmem_pages *pages, struct extmem_state *state)
{
	if (pages->wiped_by_kernel || !extmem_state_live(state))
		return;
	munmap(extmem_state_page(state), page_size());
	memset((char *)extmem_state_page(state) - page_size(), 0, page_size());
}
