// SPDX-License-Identifier: GPL-2.0-only
/* The netlink commands that read: a row of a table to a message. */
#include <linux/cred.h>
#include <linux/pid.h>

#include "call.h"
#include "family.h"
#include "heap.h"
#include "query.h"
#include "table.h"

/* Enough for a heap with every type and the longest names. */
#define ROW_BYTES	6144

struct dump {
	const struct extmem_table *table;
	struct extmem_reader *reader;
	unsigned long index;
	int error;
	const char *sentence;
};

static int put_column(struct sk_buff *skb, const struct extmem_reader *reader, int attr)
{
	const struct extmem_row *row = &reader->row;

	switch (attr) {
	case EXTMEM_A_COMM:
		return nla_put_string(skb, attr, row->comm);
	case EXTMEM_A_NAME:
		return nla_put_string(skb, attr, row->name);
	case EXTMEM_A_CGROUP:
		return row->cgroup[0] ? nla_put_string(skb, attr, row->cgroup) : 0;
	case EXTMEM_A_UID:
		return nla_put_u32(skb, attr, from_kuid_munged(reader->cred->user_ns, row->uid));
	case EXTMEM_A_PID:
	case EXTMEM_A_FLAGS:
	case EXTMEM_A_HEAPS:
	case EXTMEM_A_ASKED:
	case EXTMEM_A_SERVED:
		return nla_put_u32(skb, attr, row->figure[attr]);
	default:
		return nla_put_u64_64bit(skb, attr, row->figure[attr], EXTMEM_A_PAD);
	}
}

static int put_type(struct sk_buff *skb, const struct extmem_row_type *type)
{
	struct nlattr *nest = nla_nest_start(skb, EXTMEM_A_TYPE);

	if (!nest || nla_put_string(skb, EXTMEM_A_TYPE_NAME, type->name) ||
	    nla_put_u32(skb, EXTMEM_A_TYPE_FLAGS, type->flags) ||
	    nla_put_u64_64bit(skb, EXTMEM_A_TYPE_BYTES, type->bytes, EXTMEM_A_TYPE_PAD) ||
	    nla_put_u64_64bit(skb, EXTMEM_A_TYPE_OBJECTS, type->objects, EXTMEM_A_TYPE_PAD))
		return -EMSGSIZE;
	nla_nest_end(skb, nest);
	return 0;
}

static int put_attributes(struct sk_buff *skb, const struct extmem_table *table,
			  const struct extmem_reader *reader)
{
	const struct extmem_row *row = &reader->row;
	const struct extmem_column *column;
	unsigned int i;

	for (column = table->columns; column->name; column++)
		if (put_column(skb, reader, column->attr))
			return -EMSGSIZE;
	if (row->host && nla_put_flag(skb, EXTMEM_A_HOST))
		return -EMSGSIZE;
	if (row->figure[EXTMEM_A_ENDED_NS] &&
	    (put_column(skb, reader, EXTMEM_A_ENDED_NS) ||
	     (row->oom_killed && nla_put_flag(skb, EXTMEM_A_OOM_KILLED))))
		return -EMSGSIZE;
	for (i = 0; table->has_types && i < row->nr_types; i++)
		if (put_type(skb, &row->types[i]))
			return -EMSGSIZE;
	return 0;
}

/* @header is the result of genlmsg_put(), which may be NULL. */
static int put_row(struct sk_buff *skb, void *header, const struct extmem_table *table,
		   const struct extmem_reader *reader)
{
	if (!header)
		return -EMSGSIZE;
	if (put_attributes(skb, table, reader)) {
		genlmsg_cancel(skb, header);
		return -EMSGSIZE;
	}
	genlmsg_end(skb, header);
	return 0;
}

static int reply_with_row(struct genl_info *info, const struct extmem_table *table,
			  unsigned long index)
{
	struct extmem_reader *reader = extmem_reader_create();
	struct sk_buff *reply = genlmsg_new(ROW_BYTES, GFP_KERNEL);
	int err = -ENOMEM;

	if (reader && reply && table->find(reader, &index, index)) {
		void *header = genlmsg_put_reply(reply, info, &extmem_family, 0,
						 info->genlhdr->cmd);

		err = put_row(reply, header, table, reader);
	} else if (reader && reply) {
		NL_SET_ERR_MSG_MOD(info->extack, "no such heap or process is visible to you");
		err = -ENOENT;
	}
	if (reader)
		extmem_reader_destroy(reader);
	if (!err)
		return genlmsg_reply(reply, info);
	nlmsg_free(reply);
	return err;
}

int extmem_query_heap(struct sk_buff *skb, struct genl_info *info)
{
	if (GENL_REQ_ATTR_CHECK(info, EXTMEM_A_ID) || info->attrs[EXTMEM_A_PID]) {
		NL_SET_ERR_MSG_MOD(info->extack, "one heap is named by its id alone");
		return -EINVAL;
	}
	return reply_with_row(info, &extmem_heap_table, nla_get_u64(info->attrs[EXTMEM_A_ID]));
}

static long id_of_process(void *pid)
{
	const struct extmem_process *process = extmem_process_find(pid);

	return process ? process->id : 0;
}

int extmem_query_process(struct sk_buff *skb, struct genl_info *info)
{
	unsigned long index;
	struct pid *pid;

	if (GENL_REQ_ATTR_CHECK(info, EXTMEM_A_PID)) {
		NL_SET_ERR_MSG_MOD(info->extack, "the pid is missing");
		return -EINVAL;
	}
	pid = find_get_pid(nla_get_u32(info->attrs[EXTMEM_A_PID]));
	index = extmem_call(EXTMEM_LANE_READ, id_of_process, pid);
	put_pid(pid);
	return reply_with_row(info, &extmem_process_table, index);
}

static u8 dump_command(const struct netlink_callback *cb)
{
	return ((const struct genlmsghdr *)nlmsg_data(cb->nlh))->cmd;
}

static const struct extmem_table *const tables[] = {
	[EXTMEM_CMD_HEAP_GET] = &extmem_heap_table,
	[EXTMEM_CMD_PROCESS_GET] = &extmem_process_table,
	[EXTMEM_CMD_DOMAIN_GET] = &extmem_domain_table,
	[EXTMEM_CMD_ENDED_GET] = &extmem_ended_table,
};

static int check_dump(struct netlink_callback *cb, struct dump *dump,
		      struct netlink_ext_ack *extack)
{
	int err = extmem_family_check_sender(cb->skb, extack);

	if (err)
		return err;
	if (nlmsg_find_attr(cb->nlh, GENL_HDRLEN, EXTMEM_A_ID)) {
		NL_SET_ERR_MSG_MOD(extack, "a dump takes no id");
		return -EINVAL;
	}
	if (dump->table == &extmem_ended_table && !extmem_reader_sees_all(dump->reader)) {
		NL_SET_ERR_MSG_MOD(extack, "only the host's root may read ended heaps");
		return -EPERM;
	}
	return 0;
}

/* The rest of a dump runs in whoever reads the socket, so the reader is fixed here. */
int extmem_query_start(struct netlink_callback *cb)
{
	/* The core has checked the attributes against the policy. */
	const struct nlattr *pid = nlmsg_find_attr(cb->nlh, GENL_HDRLEN, EXTMEM_A_PID);
	struct dump *dump = (struct dump *)cb->ctx;
	struct netlink_ext_ack extack = {};

	BUILD_BUG_ON(sizeof(*dump) > sizeof(cb->ctx));

	dump->table = tables[dump_command(cb)];
	dump->reader = extmem_reader_create();
	if (!dump->reader)
		return -ENOMEM;
	if (pid && nla_len(pid) >= sizeof(u32))
		dump->reader->only_pid = nla_get_u32(pid);
	cb->min_dump_alloc = nlmsg_total_size(genlmsg_total_size(ROW_BYTES));

	/* A refusal waits for the first pass, since older kernels drop a sentence given here. */
	dump->error = check_dump(cb, dump, &extack);
	dump->sentence = extack._msg;
	return 0;
}

int extmem_query_dump(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct dump *dump = (struct dump *)cb->ctx;

	if (dump->error) {
		cb->extack->_msg = dump->sentence;
		return dump->error;
	}
	for (; dump->table->find(dump->reader, &dump->index, ULONG_MAX); dump->index++) {
		void *header = genlmsg_put(skb, NETLINK_CB(cb->skb).portid, cb->nlh->nlmsg_seq,
					   &extmem_family, NLM_F_MULTI, dump_command(cb));

		if (put_row(skb, header, dump->table, dump->reader))
			return skb->len ?: -EMSGSIZE;
	}
	return 0;
}

int extmem_query_done(struct netlink_callback *cb)
{
	extmem_reader_destroy(((struct dump *)cb->ctx)->reader);
	return 0;
}
