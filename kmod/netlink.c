// SPDX-License-Identifier: GPL-2.0-only
/* The family's commands. Those that only read are in query.c. */
#include <linux/ratelimit.h>
#include <linux/sched/signal.h>
#include <net/sock.h>

#include "ask.h"
#include "family.h"
#include "heap.h"
#include "netlink.h"
#include "query.h"
#include "sampler.h"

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

/* Returns the new heap's id. */
static long add_heap(struct sock *sk, u32 portid, u64 address, struct netlink_ext_ack *extack)
{
	struct extmem_heap *heap = extmem_heap_create(sk, portid, address, extack);
	long ret;

	if (IS_ERR(heap))
		return PTR_ERR(heap);

	mutex_lock(&extmem_lock);
	ret = extmem_heap_add(heap, extack);
	if (!ret) {
		extmem_sampler_welcome(heap);
		ret = heap->id;
	}
	mutex_unlock(&extmem_lock);
	if (ret < 0)
		extmem_heap_free(heap);
	return ret;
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
	id = add_heap(NETLINK_CB(skb).sk, info->snd_portid,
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

int __init extmem_netlink_init(void)
{
	extmem_family.ops = ops;
	extmem_family.n_ops = ARRAY_SIZE(ops);
	return genl_register_family(&extmem_family);
}

void extmem_netlink_exit(void)
{
	genl_unregister_family(&extmem_family);
}
