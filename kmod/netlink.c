// SPDX-License-Identifier: GPL-2.0-only
/* The family's commands. Those that only read are in query.c. */
#include <linux/hrtimer.h>
#include <linux/ratelimit.h>
#include <linux/sched/signal.h>
#include <net/sock.h>

#include "ask.h"
#include "call.h"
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

/* What a command needs of its message, for the part that runs under the lock. */
struct command {
	struct netlink_ext_ack *extack;
	struct task_struct *task;
	struct extmem_heap *heap;
	struct pid *pid;
	struct sock *sk;
	u32 portid;
	u64 bytes;
	u64 sent_at;
	bool counted;	/* against the rate of samples */
};

/* Returns the new heap's id. */
static long add_heap_locked(void *arg)
{
	struct command *command = arg;
	int err = extmem_heap_add(command->heap, command->task, command->extack);

	if (err)
		return err;
	extmem_sampler_welcome(command->heap);
	return command->heap->id;
}

static long add_heap(struct sock *sk, u32 portid, u64 address, struct netlink_ext_ack *extack)
{
	struct command command = { .extack = extack, .task = current };
	long ret;

	command.heap = extmem_heap_create(sk, portid, address, extack);
	if (IS_ERR(command.heap))
		return PTR_ERR(command.heap);
	ret = extmem_call(EXTMEM_LANE_CHANGE, add_heap_locked, &command);
	if (ret < 0)
		extmem_heap_free(command.heap);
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
static long ask_process(void *arg)
{
	struct command *command = arg;
	struct extmem_process *process = extmem_process_find(command->pid);
	struct extmem_heap *heap;
	long asked = 0;

	if (!process || !extmem_process_alive(process)) {
		NL_SET_ERR_MSG_MOD(command->extack, "that process has no registered heap");
		return -ENOENT;
	}
	if (!__ratelimit(&process->collects)) {
		NL_SET_ERR_MSG_MOD(command->extack,
				   "that process was asked too often in the last second");
		return -EBUSY;
	}
	extmem_process_for_each_heap(heap, process) {
		if (!extmem_heap_alive(heap) || extmem_heap_observes(heap))
			continue;
		extmem_ask(heap, EXTMEM_ASK_OPERATOR);
		asked++;
	}
	return asked;
}

static int ask_pid(pid_t nr, struct netlink_ext_ack *extack)
{
	struct pid *pid = find_get_pid(nr);
	struct command command = { .extack = extack, .pid = pid };
	/* Signal 0 is only the permission check, with its security hooks. */
	int ret = kill_pid(pid, 0, 0);

	if (ret == -ESRCH)
		NL_SET_ERR_MSG_MOD(extack, "there is no such process");
	else if (ret)
		NL_SET_ERR_MSG_MOD(extack, "only those who may signal a process may ask it");
	else
		ret = extmem_call(EXTMEM_LANE_CHANGE, ask_process, &command);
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

static int find_sender(struct command *command)
{
	command->heap = extmem_heap_find(command->sk, command->portid);
	if (!command->heap) {
		NL_SET_ERR_MSG_MOD(command->extack, "this socket has no heap");
		return -ENOENT;
	}
	if (!command->counted && !__ratelimit(&command->heap->process->samples)) {
		NL_SET_ERR_MSG_MOD(command->extack,
				   "this process asked too often in the last second");
		return -EBUSY;
	}
	command->counted = true;
	return 0;
}

static long sample_locked(void *arg)
{
	struct command *command = arg;

	return find_sender(command) ?: extmem_sampler_demand(command->heap, command->sent_at);
}

/* Promises that have lapsed are noticed only by a sample, so one comes before a refusal. */
static long reserve_locked(void *arg)
{
	struct command *command = arg;
	long ret = find_sender(command);

	if (ret || extmem_sampler_reserve(command->heap, command->bytes))
		return ret;
	ret = extmem_sampler_demand(command->heap, command->sent_at) ?: find_sender(command);
	if (ret || extmem_sampler_reserve(command->heap, command->bytes))
		return ret;
	NL_SET_ERR_MSG_MOD(command->extack, "there is not that much room that nobody was promised");
	return -ENOSPC;
}

/* @function may return the nanoseconds after which it has to be called again. */
static int run_for_heap(struct sk_buff *skb, struct genl_info *info, long (*function)(void *arg),
			u64 bytes, bool wait)
{
	struct command command = {
		.extack = info->extack,
		.sk = NETLINK_CB(skb).sk,
		.portid = info->snd_portid,
		.bytes = bytes,
		.sent_at = ktime_get_ns(),
	};
	long ret;

	while ((ret = extmem_call(EXTMEM_LANE_CHANGE, function, &command)) > 0 && wait) {
		ktime_t pause = ret;

		/* Bounded, because the caller holds generic netlink's lock for reading. */
		if (ktime_get_ns() + ret > command.sent_at + NSEC_PER_SEC)
			return -ETIMEDOUT;
		set_current_state(TASK_KILLABLE);
		if (schedule_hrtimeout(&pause, HRTIMER_MODE_REL) && fatal_signal_pending(current))
			return -EINTR;
	}
	return min(ret, 0L);
}

static int sample(struct sk_buff *skb, struct genl_info *info)
{
	return run_for_heap(skb, info, sample_locked, 0, info->attrs[EXTMEM_A_WAIT]);
}

static int reserve(struct sk_buff *skb, struct genl_info *info)
{
	if (GENL_REQ_ATTR_CHECK(info, EXTMEM_A_BYTES)) {
		NL_SET_ERR_MSG_MOD(info->extack, "the size is missing");
		return -EINVAL;
	}
	return run_for_heap(skb, info, reserve_locked, nla_get_u64(info->attrs[EXTMEM_A_BYTES]),
			    true);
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

static const struct nla_policy reserve_policy[EXTMEM_A_BYTES + 1] = {
	[EXTMEM_A_BYTES] = { .type = NLA_U64 },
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
	{ .cmd = EXTMEM_CMD_RESERVE, .doit = reserve, POLICY(reserve) },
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
