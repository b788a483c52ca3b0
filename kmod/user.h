/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _EXTMEM_USER_H
#define _EXTMEM_USER_H

#include <linux/types.h>
#include <linux/uidgid.h>

struct netlink_ext_ack;

/* What one user has made us keep. It lasts while it has a heap or a group. */
struct extmem_user {
	struct hlist_node hash;
	kuid_t uid;
	unsigned int nr_heaps;
	unsigned int nr_groups;
	unsigned long huge_pages;	/* small pages in the huge ones that its heaps pin */
	unsigned long ballast_pages;	/* allowed to the groups that count against it */
	u64 sampled_until;		/* see sampler.c */
};

struct extmem_user *extmem_user_of_current(void);
void extmem_user_free_if_unused(struct extmem_user *user);
bool extmem_user_within_caps(const struct extmem_user *user, unsigned int process_heaps,
			     struct netlink_ext_ack *extack);
int extmem_user_pin(struct extmem_user *user, unsigned long pages, struct netlink_ext_ack *extack);
void extmem_user_unpin(struct extmem_user *user, unsigned long pages);
bool extmem_user_may_add_group(const struct extmem_user *user);
unsigned long extmem_user_allow_ballast(struct extmem_user *user, unsigned long old,
					unsigned long new);

#endif /* _EXTMEM_USER_H */
