// SPDX-License-Identifier: GPL-2.0-only
/* The caps that bound what one user can cost in pinned memory and in sampling time. */
#include <linux/cred.h>
#include <linux/hashtable.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/netlink.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/user_namespace.h>

#include "user.h"

static unsigned int max_user_heaps = 4096;
module_param(max_user_heaps, uint, 0644);
MODULE_PARM_DESC(max_user_heaps, "Heaps that one user may register; a process gets a quarter");

static unsigned int max_user_huge_mib = 64;
module_param(max_user_huge_mib, uint, 0644);
MODULE_PARM_DESC(max_user_huge_mib, "Huge pages that one user's heaps may pin, in MiB");

#define MAX_USER_GROUPS	1024
/* All ballast is at most this part of the host's memory, and one user's a quarter of that. */
#define BALLAST_DIVISOR	32

/* Under extmem_lock. */
static DEFINE_HASHTABLE(users, 6);
static unsigned long ballast_pages;

/* Subordinate ids count as the user who made their namespace, or they would multiply the caps. */
static kuid_t accountable_uid(void)
{
	kuid_t uid = current_uid();
	struct user_namespace *ns;

	for (ns = current_user_ns(); ns->parent; ns = ns->parent)
		if (!uid_eq(ns->owner, GLOBAL_ROOT_UID))
			uid = ns->owner;
	return uid;
}

struct extmem_user *extmem_user_of_current(void)
{
	kuid_t uid = accountable_uid();
	struct extmem_user *user;

	hash_for_each_possible(users, user, hash, __kuid_val(uid))
		if (uid_eq(user->uid, uid))
			return user;

	user = kzalloc(sizeof(*user), GFP_KERNEL);
	if (!user)
		return NULL;
	user->uid = uid;
	hash_add(users, &user->hash, __kuid_val(uid));
	return user;
}

void extmem_user_free_if_unused(struct extmem_user *user)
{
	if (user->nr_heaps || user->nr_groups)
		return;
	hash_del(&user->hash);
	kfree(user);
}

/* Both counts include the heap that is being registered. */
bool extmem_user_within_caps(const struct extmem_user *user, unsigned int process_heaps,
			     struct netlink_ext_ack *extack)
{
	unsigned int cap = READ_ONCE(max_user_heaps);
	bool user_fits = user->nr_heaps <= cap;

	if ((user_fits && process_heaps <= max(cap / 4, 1U)) || capable(CAP_SYS_RESOURCE))
		return true;
	if (user_fits)
		NL_SET_ERR_MSG_MOD(extack, "this process has a quarter of max_user_heaps already");
	else
		NL_SET_ERR_MSG_MOD(extack, "this user has max_user_heaps heaps already");
	return false;
}

/* @pages is what one heap pins. Small pages are bounded by the cap on heaps. */
int extmem_user_pin(struct extmem_user *user, unsigned long pages, struct netlink_ext_ack *extack)
{
	u64 cap = (u64)READ_ONCE(max_user_huge_mib) * SZ_1M >> PAGE_SHIFT;

	if (pages == 1)
		return 0;
	if (user->huge_pages + pages > cap && !capable(CAP_SYS_RESOURCE)) {
		NL_SET_ERR_MSG_MOD(extack,
				   "the page is huge, and would take this user past max_user_huge_mib");
		return -EDQUOT;
	}
	user->huge_pages += pages;
	return 0;
}

void extmem_user_unpin(struct extmem_user *user, unsigned long pages)
{
	if (pages > 1)
		user->huge_pages -= pages;
}

bool extmem_user_may_add_group(const struct extmem_user *user)
{
	return user->nr_groups < MAX_USER_GROUPS || uid_eq(user->uid, GLOBAL_ROOT_UID);
}

/* Changes an allowance of ballast from @old pages to @new, or as near as it may, and returns it. */
unsigned long extmem_user_allow_ballast(struct extmem_user *user, unsigned long old,
					unsigned long new)
{
	unsigned long cap = totalram_pages() / BALLAST_DIVISOR;

	if (new > old && (ballast_pages + new - old > cap ||
			  (user->ballast_pages + new - old > cap / 4 &&
			   !uid_eq(user->uid, GLOBAL_ROOT_UID))))
		return old;
	ballast_pages += new - old;
	user->ballast_pages += new - old;
	return new;
}
