// SPDX-License-Identifier: GPL-2.0-only
/* The netlink family, and what all its messages share. netlink.c gives it its commands. */
#include <linux/module.h>
#include <net/sock.h>

#include "compat.h"
#include "family.h"
#include "heap.h"

int extmem_family_check_sender(struct sk_buff *skb, struct netlink_ext_ack *extack)
{
	/*
	 * We act on the sender's memory and credentials. Only sendmsg() with an address
	 * sets this flag, and not write(), which a privileged program can be tricked
	 * into doing to a socket that it inherits as its output.
	 */
	if (!(NETLINK_CB(skb).flags & NETLINK_SKB_DST)) {
		NL_SET_ERR_MSG_MOD(extack, "the message must be sent to an explicit address");
		return -EPERM;
	}
	/* Generic netlink's shared lock is held for a whole datagram, and our requests can wait. */
	if (skb->len > NLMSG_ALIGN(nlmsg_hdr(skb)->nlmsg_len)) {
		NL_SET_ERR_MSG_MOD(extack, "a request must be the last message of its datagram");
		return -EINVAL;
	}
	return 0;
}

static int pre_doit(const struct genl_split_ops *ops, struct sk_buff *skb, struct genl_info *info)
{
	return extmem_family_check_sender(skb, info->extack);
}

/* It has no module alias: naming a family must not let any user load code into the kernel. */
struct genl_family extmem_family __ro_after_init = {
	.name = EXTMEM_FAMILY_NAME,
	.version = EXTMEM_FAMILY_VERSION,
	.module = THIS_MODULE,
	.netnsok = true,
	.parallel_ops = true,
	.pre_doit = pre_doit,
};

/* The request is in the page already. If this is lost, a sleeping heap shows as stalled. */
void extmem_family_notify(const struct extmem_heap *heap, enum extmem_ask ask)
{
	struct sk_buff *skb;
	void *header;

	/* It is sent because memory is short, so it must not wait for any. */
	skb = genlmsg_new(nla_total_size_64bit(sizeof(u64)) + nla_total_size(sizeof(u32)),
			  GFP_ATOMIC | __GFP_NOWARN);
	if (!skb)
		return;
	header = genlmsg_put(skb, 0, 0, &extmem_family, 0, EXTMEM_CMD_PRESSURE_NTF);
	if (!header || nla_put_u64_64bit(skb, EXTMEM_A_ID, heap->id, EXTMEM_A_PAD) ||
	    nla_put_u32(skb, EXTMEM_A_ASK, ask)) {
		nlmsg_free(skb);
		return;
	}
	genlmsg_end(skb, header);
	genlmsg_unicast(sock_net(heap->sk), skb, heap->portid);
}
