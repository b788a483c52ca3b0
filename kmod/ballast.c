// SPDX-License-Identifier: GPL-2.0-only
/* A task can be made to wait only after its charge has succeeded, and these pages let it. */
#include <linux/cgroup.h>
#include <linux/memcontrol.h>
#include <linux/mm.h>
#include <linux/sched/mm.h>

#include "ballast.h"

static DEFINE_SPINLOCK(ballast_lock);
static LIST_HEAD(laden);
static unsigned long total_pages;

void extmem_ballast_init(struct extmem_ballast *ballast, struct mem_cgroup *memcg)
{
	*ballast = (struct extmem_ballast){ .memcg = memcg };
	INIT_LIST_HEAD(&ballast->link);
	INIT_LIST_HEAD(&ballast->pages);
}

static void count_pages(struct extmem_ballast *ballast, long change)
{
	lockdep_assert_held(&ballast_lock);

	WRITE_ONCE(ballast->nr_pages, ballast->nr_pages + change);
	WRITE_ONCE(total_pages, total_pages + change);
	if (!ballast->nr_pages)
		list_del_init(&ballast->link);
	else if (list_empty(&ballast->link))
		list_add(&ballast->link, &laden);
}

static bool keep_page(struct extmem_ballast *ballast, struct page *page)
{
	bool wanted;

	spin_lock(&ballast_lock);
	wanted = ballast->nr_pages < ballast->nr_wanted;
	if (wanted) {
		list_add(&page->lru, &ballast->pages);
		count_pages(ballast, 1);
	}
	spin_unlock(&ballast_lock);
	return wanted;
}

/*
 * Takes what is missing, as far as @gfp finds room. It never calls for an OOM kill.
 * Returns -EOPNOTSUPP if cgroups are not charged for the kernel's memory.
 */
int extmem_ballast_fill(struct extmem_ballast *ballast, gfp_t gfp)
{
	long missing = READ_ONCE(ballast->nr_wanted) - READ_ONCE(ballast->nr_pages);
	struct mem_cgroup *own = set_active_memcg(ballast->memcg);
	int err = 0;

	gfp |= __GFP_ACCOUNT | __GFP_NORETRY | __GFP_NOMEMALLOC | __GFP_NOWARN;
	/* A charge to a cgroup that has been removed would go to its parent. */
	for (; missing > 0 && !css_is_dying(&ballast->memcg->css); missing--) {
		struct page *page = alloc_page(gfp);

		if (!page)
			break;
		if (!PageMemcgKmem(page) && !css_is_dying(&ballast->memcg->css))
			err = -EOPNOTSUPP;
		if (err || !keep_page(ballast, page)) {
			put_page(page);
			break;
		}
		cond_resched();
	}
	set_active_memcg(own);
	return err;
}

static unsigned long drop_pages(struct extmem_ballast *ballast, unsigned long nr_pages)
{
	unsigned long i;

	nr_pages = min(nr_pages, ballast->nr_pages);
	for (i = 0; i < nr_pages; i++) {
		struct page *page = list_first_entry(&ballast->pages, struct page, lru);

		list_del(&page->lru);
		/* Unlike __free_page(), this leaves no charge behind in the CPU's stock. */
		put_page(page);
	}
	count_pages(ballast, -nr_pages);
	return nr_pages;
}

/* Gives back any excess. More is taken only by extmem_ballast_fill(). */
void extmem_ballast_want(struct extmem_ballast *ballast, unsigned long nr_pages)
{
	spin_lock(&ballast_lock);
	WRITE_ONCE(ballast->nr_wanted, nr_pages);
	if (ballast->nr_pages > nr_pages)
		drop_pages(ballast, ballast->nr_pages - nr_pages);
	spin_unlock(&ballast_lock);
}

unsigned long extmem_ballast_drop(struct extmem_ballast *ballast, unsigned long nr_pages)
{
	spin_lock(&ballast_lock);
	nr_pages = drop_pages(ballast, nr_pages);
	spin_unlock(&ballast_lock);
	return nr_pages;
}

/* From whichever ballasts count against @memcg, or with NULL against the host. */
unsigned long extmem_ballast_drop_under(struct mem_cgroup *memcg, unsigned long nr_pages)
{
	struct extmem_ballast *ballast, *next;
	unsigned long dropped = 0;

	if (!extmem_ballast_total())
		return 0;
	spin_lock(&ballast_lock);
	list_for_each_entry_safe(ballast, next, &laden, link) {
		if (!memcg || cgroup_is_descendant(ballast->memcg->css.cgroup, memcg->css.cgroup))
			dropped += drop_pages(ballast, nr_pages - dropped);
		if (dropped == nr_pages)
			break;
	}
	spin_unlock(&ballast_lock);
	return dropped;
}

unsigned long extmem_ballast_total(void)
{
	return READ_ONCE(total_pages);
}
