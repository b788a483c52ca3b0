/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _EXTMEM_USER_H
#define _EXTMEM_USER_H

#include <linux/types.h>
#include <linux/uidgid.h>

struct netlink_ext_ack;

/* What one user has made us keep. It lasts while either count is not zero. */
struct extmem_user {
	struct hlist_node hash;
	kuid_t uid;
	unsigned int nr_heaps;
	unsigned int nr_groups;
};

struct extmem_user *extmem_user_of_current(void);
void extmem_user_free_if_unused(struct extmem_user *user);
bool extmem_user_within_caps(const struct extmem_user *user, unsigned int process_heaps,
			     struct netlink_ext_ack *extack);
bool extmem_user_may_add_group(const struct extmem_user *user);

#endif /* _EXTMEM_USER_H */
