/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _EXTMEM_QUERY_H
#define _EXTMEM_QUERY_H

#include <net/genetlink.h>

int extmem_query_heap(struct sk_buff *skb, struct genl_info *info);
int extmem_query_process(struct sk_buff *skb, struct genl_info *info);
int extmem_query_start(struct netlink_callback *cb);
int extmem_query_dump(struct sk_buff *skb, struct netlink_callback *cb);
int extmem_query_done(struct netlink_callback *cb);

#endif /* _EXTMEM_QUERY_H */
