/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _EXTMEM_FAMILY_H
#define _EXTMEM_FAMILY_H

#include <linux/extmem.h>
#include <net/genetlink.h>

struct extmem_heap;

extern struct genl_family extmem_family;

int extmem_family_check_sender(struct sk_buff *skb, struct netlink_ext_ack *extack);
void extmem_family_notify(const struct extmem_heap *heap, enum extmem_ask ask);

#endif /* _EXTMEM_FAMILY_H */
