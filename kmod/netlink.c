// SPDX-License-Identifier: GPL-2.0-only
/* The family, and its commands that change something. */
#include <linux/module.h>
#include <linux/ratelimit.h>
#include <linux/sched/signal.h>
#include <net/sock.h>

#include "ask.h"
#include "compat.h"
#include "heap.h"
#include "netlink.h"
#include "sampler.h"

int extmem_netlink_check_sender(struct sk_buff *skb, struct netlink_ext_ack *extack)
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
	return extmem_netlink_check_sender(skb, info->extack);
}

/* Made before anything changes, with its one attribute's value left to fill in. */
static struct sk_buff *new_reply(struct genl_info *info, int attr, int size, void **value)
{
	struct sk_buff *reply = genlmsg_new(nla_total_size_64bit(size), GFP_KERNEL);
	void *header;

	if (!reply)
		return NULL;
	header = genlmsg_put_reply(reply, info, &extmem_family, 0, info->genlhdr->cmd);
	*value = nla_data(nla_reserve_64bit(reply, attr, size, EXTMEM_A_PAD));
	genlmsg_end(reply, header);
	return reply;
}

static int register_heap(struct sk_buff *skb, struct genl_info *info)
{
	struct sk_buff *reply;
	void *value;
	s64 id;

	if (GENL_REQ_ATTR_CHECK(info, EXTMEM_A_ADDRESS)) {
		NL_SET_ERR_MSG_MOD(info->extack, "the page's address is missing");
		return -EINVAL;
	}
	reply = new_reply(info, EXTMEM_A_ID, sizeof(id), &value);
	if (!reply)
		return -ENOMEM;
	id = extmem_heap_register(NETLINK_CB(skb).sk, info->snd_portid,
				  nla_get_u64(info->attrs[EXTMEM_A_ADDRESS]), info->extack);
	if (id < 0) {
		nlmsg_free(reply);
		return id;
	}
	memcpy(value, &id, sizeof(id));
	/* The heap is registered even if the socket has no room for this; the page has the id. */
	genlmsg_reply(reply, info);
	return 0;
}

/* Returns the number of heaps asked. */
static int ask_process(struct pid *pid, struct netlink_ext_ack *extack)
{
	struct extmem_process *process;
	struct extmem_heap *heap;
	int asked = 0;

	mutex_lock(&extmem_lock);
	process = extmem_process_find(pid);
	if (!process || !extmem_process_alive(process)) {
		NL_SET_ERR_MSG_MOD(extack, "that process has no registered heap");
		asked = -ENOENT;
	} else if (!__ratelimit(&process->collects)) {
		NL_SET_ERR_MSG_MOD(extack, "that process was asked too often in the last second");
		asked = -EBUSY;
	} else {
		extmem_process_for_each_heap(heap, process) {
			if (!extmem_heap_alive(heap) || extmem_heap_observes(heap))
				continue;
			extmem_ask(heap, EXTMEM_ASK_OPERATOR);
			asked++;
		}
	}
	mutex_unlock(&extmem_lock);
	return asked;
}

static int ask_pid(pid_t nr, struct netlink_ext_ack *extack)
{
	struct pid *pid = find_get_pid(nr);
	/* Signal 0 is only the permission check, with its security hooks. */
	int ret = kill_pid(pid, 0, 0);

	if (ret == -ESRCH)
		NL_SET_ERR_MSG_MOD(extack, "there is no such process");
	else if (ret)
		NL_SET_ERR_MSG_MOD(extack, "only those who may signal a process may ask it");
	else
		ret = ask_process(pid, extack);
	put_pid(pid);
	return ret;
}

static int collect(struct sk_buff *skb, struct genl_info *info)
{
	struct sk_buff *reply;
	void *value;
	int asked;

	if (GENL_REQ_ATTR_CHECK(info, EXTMEM_A_PID)) {
		NL_SET_ERR_MSG_MOD(info->extack, "the pid is missing");
		return -EINVAL;
	}
	reply = new_reply(info, EXTMEM_A_HEAPS, sizeof(u32), &value);
	if (!reply)
		return -ENOMEM;
	asked = ask_pid(nla_get_u32(info->attrs[EXTMEM_A_PID]), info->extack);
	if (asked < 0) {
		nlmsg_free(reply);
		return asked;
	}
	*(u32 *)value = asked;
	return genlmsg_reply(reply, info);
}

static int sample(struct sk_buff *skb, struct genl_info *info)
{
	struct extmem_heap *heap;
	int err = 0;

	mutex_lock(&extmem_lock);
	heap = extmem_heap_find(NETLINK_CB(skb).sk, info->snd_portid);
	if (!heap) {
		NL_SET_ERR_MSG_MOD(info->extack, "this socket has no heap");
		err = -ENOENT;
	} else if (!__ratelimit(&heap->process->samples)) {
		NL_SET_ERR_MSG_MOD(info->extack, "this process asked too often in the last second");
		err = -EBUSY;
	}
	mutex_unlock(&extmem_lock);
	return err ?: extmem_sampler_refresh(info->attrs[EXTMEM_A_WAIT]);
}

/* The request is in the page already. If this is lost, a sleeping heap shows as stalled. */
void extmem_netlink_notify(const struct extmem_heap *heap, enum extmem_ask ask)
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

static const struct nla_policy register_policy[EXTMEM_A_ADDRESS + 1] = {
	[EXTMEM_A_ADDRESS] = { .type = NLA_U64 },
};

static const struct nla_policy heap_policy[EXTMEM_A_PID + 1] = {
	[EXTMEM_A_ID] = { .type = NLA_U64 },
	[EXTMEM_A_PID] = NLA_POLICY_MIN(NLA_U32, 1),
};

static const struct nla_policy pid_policy[EXTMEM_A_PID + 1] = {
	[EXTMEM_A_PID] = NLA_POLICY_MIN(NLA_U32, 1),
};

static const struct nla_policy sample_policy[EXTMEM_A_WAIT + 1] = {
	[EXTMEM_A_WAIT] = { .type = NLA_FLAG },
};

#define POLICY(name)	.policy = name##_policy, .maxattr = ARRAY_SIZE(name##_policy) - 1
#define DUMP		.start = extmem_query_start, .dumpit = extmem_query_dump, \
			.done = extmem_query_done

static const struct genl_ops ops[] = {
	{ .cmd = EXTMEM_CMD_REGISTER, .doit = register_heap, POLICY(register) },
	{ .cmd = EXTMEM_CMD_HEAP_GET, .doit = extmem_query_heap, DUMP, POLICY(heap) },
	{ .cmd = EXTMEM_CMD_PROCESS_GET, .doit = extmem_query_process, DUMP, POLICY(pid) },
	{ .cmd = EXTMEM_CMD_DOMAIN_GET, DUMP },
	{ .cmd = EXTMEM_CMD_COLLECT, .doit = collect, POLICY(pid) },
	{ .cmd = EXTMEM_CMD_SAMPLE, .doit = sample, POLICY(sample) },
	{ .cmd = EXTMEM_CMD_ENDED_GET, DUMP },
};

/* It has no module alias: naming a family must not let any user load code into the kernel. */
struct genl_family extmem_family __ro_after_init = {
	.name = EXTMEM_FAMILY_NAME,
	.version = EXTMEM_FAMILY_VERSION,
	.module = THIS_MODULE,
	.netnsok = true,
	.parallel_ops = true,
	.pre_doit = pre_doit,
	.ops = ops,
	.n_ops = ARRAY_SIZE(ops),
};
