// SPDX-License-Identifier: GPL-2.0-only
/* The page that a heap shares with us. Its process can change any byte at any time. */
#include <linux/delay.h>
#include <linux/hugetlb.h>
#include <linux/mm.h>
#include <linux/netlink.h>
#include <linux/pagemap.h>

#include "compat.h"
#include "page.h"
#include "share.h"

static_assert(sizeof(struct extmem_page) == EXTMEM_PAGE_BYTES);

static int check_page(struct page *pinned, const struct extmem_page *page,
		      struct netlink_ext_ack *extack)
{
	struct folio *folio = page_folio(pinned);

	/* A pin on a file's page defeats writeback; one on hugetlb takes from a fixed pool. */
	if (folio_test_hugetlb(folio) || !folio_test_swapbacked(folio)) {
		NL_SET_ERR_MSG_MOD(extack,
				   "the page must be anonymous or memfd, and small or transparently huge");
		return -EINVAL;
	}
	if (READ_ONCE(page->magic) != EXTMEM_PAGE_MAGIC) {
		NL_SET_ERR_MSG_MOD(extack, "the page does not begin with the magic number");
		return -EINVAL;
	}
	if (READ_ONCE(page->version) != EXTMEM_PAGE_VERSION) {
		NL_SET_ERR_MSG_MOD(extack, "this module does not know the page's version");
		return -EPROTONOSUPPORT;
	}
	return 0;
}

/*
 * The caller holds a lock that all of generic netlink shares. Through userfaultfd or
 * FUSE, userspace could make a fault, or the wait for mmap_lock, last for ever.
 */
static bool pin_without_waiting(unsigned long address, struct page **pinned)
{
	unsigned long give_up = jiffies + HZ / 10;
	long count;

	while (!mmap_read_trylock(current->mm)) {
		if (time_after(jiffies, give_up))
			return false;
		usleep_range(20, 200);
	}
	count = pin_user_pages(address, 1, FOLL_WRITE | FOLL_LONGTERM | FOLL_NOFAULT, pinned);
	mmap_read_unlock(current->mm);
	return count == 1;
}

struct extmem_page *extmem_page_pin(u64 address, struct netlink_ext_ack *extack)
{
	struct extmem_page *page;
	struct page *pinned;
	int err;

	if (!IS_ALIGNED(address, EXTMEM_PAGE_BYTES)) {
		NL_SET_ERR_MSG_MOD(extack, "the address is not a multiple of 4096");
		return ERR_PTR(-EINVAL);
	}
	if (!pin_without_waiting(address & PAGE_MASK, &pinned)) {
		NL_SET_ERR_MSG_MOD(extack, "no writable, resident page can be pinned there");
		return ERR_PTR(-EFAULT);
	}
	page = page_address(pinned) + offset_in_page(address);
	err = check_page(pinned, page, extack);
	if (err) {
		unpin_user_page(pinned);
		return ERR_PTR(err);
	}
	return page;
}

void extmem_page_unpin(struct extmem_page *page)
{
	struct page *pinned = virt_to_page(page);

	/* This runs under extmem_lock. The process has usually dirtied the page itself. */
	if (trylock_page(pinned)) {
		set_page_dirty(pinned);
		unlock_page(pinned);
	}
	unpin_user_page(pinned);
}

/* A pin holds the whole of a huge page, and keeps it from being split, so this is constant. */
unsigned long extmem_page_nr_pinned(const struct extmem_page *page)
{
	return folio_nr_pages(virt_to_folio(page));
}

static u64 read_size(const __u64 *field)
{
	u64 size = READ_ONCE(*field);

	return min(size, EXTMEM_UNLIMITED);
}

void extmem_page_report(const struct extmem_page *page, struct extmem_report *report)
{
	report->total = extmem_page_total(page);
	report->floor = read_size(&page->floor);
	report->headroom = read_size(&page->headroom);
	report->high_water = read_size(&page->high_water);
	report->step = read_size(&page->step);
}

/* Makes the heap's next charge read our fields. */
void extmem_page_poke(struct extmem_page *page)
{
	/* Pairs with the full barrier that follows the process's own store to the trigger. */
	smp_store_release(&page->trigger, EXTMEM_TRIGGER_NOW);
}

void extmem_page_ask(struct extmem_page *page, enum extmem_ask ask, u32 count)
{
	WRITE_ONCE(page->asked[ask], count);
	extmem_page_poke(page);
	/* Pairs with the same barrier, which also follows the process's store to pending. */
	smp_store_release(&page->pending, 1);
}
