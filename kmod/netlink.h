/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _EXTMEM_NETLINK_H
#define _EXTMEM_NETLINK_H

#include <linux/extmem.h>
#include <net/genetlink.h>

struct extmem_heap;

extern struct genl_family extmem_family;

int extmem_netlink_check_sender(struct sk_buff *skb, struct netlink_ext_ack *extack);
void extmem_netlink_notify(const struct extmem_heap *heap, enum extmem_ask ask);

int extmem_query_heap(struct sk_buff *skb, struct genl_info *info);
int extmem_query_process(struct sk_buff *skb, struct genl_info *info);
int extmem_query_start(struct netlink_callback *cb);
int extmem_query_dump(struct sk_buff *skb, struct netlink_callback *cb);
int extmem_query_done(struct netlink_callback *cb);

#endif /* _EXTMEM_NETLINK_H */
