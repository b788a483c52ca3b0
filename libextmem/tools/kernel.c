// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/* The module's netlink family. */
#include <errno.h>

#include <netlink/genl/genl.h>

#include "figures.h"

enum kind { NUMBER, TEXT, FLAG };

/* Those that become one member of a row each, as the counters do too. */
static const struct attribute {
	int type;
	const char *key;
	enum kind kind;
} attributes[] = {
	{ EXTMEM_A_ID, "id" },
	{ EXTMEM_A_PID, "pid" },
	{ EXTMEM_A_UID, "uid" },
	{ EXTMEM_A_COMM, "comm", TEXT },
	{ EXTMEM_A_NAME, "name", TEXT },
	{ EXTMEM_A_CGROUP, "cgroup", TEXT },
	{ EXTMEM_A_HEAPS, "heaps" },
	{ EXTMEM_A_ASKED, "asked" },
	{ EXTMEM_A_SERVED, "served" },
	{ EXTMEM_A_HOST, "host", FLAG },
	{ EXTMEM_A_OOM_KILLED, "oom_killed", FLAG },
	{ EXTMEM_A_ENDED_NS, "ended_ns" },
	{ EXTMEM_A_BYTES, "bytes" },
	{ EXTMEM_A_OBJECTS, "objects" },
	{ EXTMEM_A_UNCOUNTED_BYTES, "uncounted_bytes" },
	{ EXTMEM_A_RSS, "rss" },
	{ EXTMEM_A_FLOOR, "floor" },
	{ EXTMEM_A_HEADROOM, "headroom" },
	{ EXTMEM_A_CEILING, "ceiling" },
	{ EXTMEM_A_LIMIT, "limit" },
	{ EXTMEM_A_ROOM, "room" },
	{ EXTMEM_A_USAGE, "usage" },
	{ EXTMEM_A_CACHE, "cache" },
	{ EXTMEM_A_GRANTED, "granted" },
	{ EXTMEM_A_UNREPORTED_BYTES, "unreported_bytes" },
	{ EXTMEM_A_BALLAST, "ballast" },
	{ EXTMEM_A_EPISODES, "episodes" },
	{ EXTMEM_A_HELD_NS, "held_ns" },
	{ EXTMEM_A_KILLS_AVERTED, "kills_averted" },
};

static struct nl_sock *sock;
static uint32_t family, version;
static char failure[160];
static int failure_errno;

/* An error, or the end of a dump: both begin with a code, and may end with a sentence. */
static int take_failure(struct nlmsghdr *header, int size)
{
	struct nlattr *sentence = nlmsg_find_attr(header, size, NLMSGERR_ATTR_MSG);

	failure_errno = -*(int *)nlmsg_data(header);
	g_strlcpy(failure, sentence ? nla_get_string(sentence) : strerror(failure_errno),
		  sizeof(failure));
	return NL_STOP;
}

static int on_error(struct sockaddr_nl *from, struct nlmsgerr *error, void *arg)
{
	return take_failure((struct nlmsghdr *)error - 1, sizeof(*error));
}

static int on_finish(struct nl_msg *message, void *arg)
{
	return take_failure(nlmsg_hdr(message), sizeof(int));
}

const char *kernel_error(void)
{
	return failure + (g_str_has_prefix(failure, "extmem: ") ? strlen("extmem: ") : 0);
}

static int transact(int to, int command, int flags, uint32_t pid, nl_recvmsg_msg_cb_t on_reply,
		    void *arg)
{
	struct nl_msg *message = nlmsg_alloc();
	int err = -NLE_NOMEM;

	failure_errno = 0;
	nl_socket_modify_cb(sock, NL_CB_VALID, NL_CB_CUSTOM, on_reply, arg);
	if (message && genlmsg_put(message, NL_AUTO_PORT, NL_AUTO_SEQ, to, 0, flags, command, 1) &&
	    (!pid || !nla_put_u32(message, EXTMEM_A_PID, pid)))
		err = nl_send_auto(sock, message);
	nlmsg_free(message);
	if (err >= 0)
		err = nl_recvmsgs_default(sock);
	if (err < 0 && !failure_errno)
		g_strlcpy(failure, nl_geterror(err), sizeof(failure));
	return -(failure_errno ?: err < 0 ? EIO : 0);
}

static int on_family(struct nl_msg *message, void *arg)
{
	struct nlattr *attrs[CTRL_ATTR_VERSION + 1];

	if (!genlmsg_parse(nlmsg_hdr(message), 0, attrs, CTRL_ATTR_VERSION, NULL) &&
	    !nla_strcmp(attrs[CTRL_ATTR_FAMILY_NAME], EXTMEM_FAMILY_NAME)) {
		family = nla_get_u16(attrs[CTRL_ATTR_FAMILY_ID]);
		version = nla_get_u32(attrs[CTRL_ATTR_VERSION]);
	}
	return NL_OK;
}

/* Afresh each time, since the id changes at each load. By a dump, which runs no modprobe. */
bool kernel_connect(void)
{
	int on = 1;

	nl_socket_free(sock);
	family = 0;
	sock = nl_socket_alloc();
	if (!sock || genl_connect(sock))
		return false;
	nl_socket_disable_auto_ack(sock);
	nl_socket_enable_msg_peek(sock);
	nl_socket_modify_cb(sock, NL_CB_FINISH, NL_CB_CUSTOM, on_finish, NULL);
	nl_socket_modify_err_cb(sock, NL_CB_CUSTOM, on_error, NULL);
	setsockopt(nl_socket_get_fd(sock), SOL_NETLINK, NETLINK_EXT_ACK, &on, sizeof(on));
	setsockopt(nl_socket_get_fd(sock), SOL_NETLINK, NETLINK_CAP_ACK, &on, sizeof(on));
	return !transact(GENL_ID_CTRL, CTRL_CMD_GETFAMILY, NLM_F_DUMP, 0, on_family, NULL) &&
	       family;
}

uint32_t kernel_version(void)
{
	return version;
}

static json_t *parse_type(struct nlattr *nest)
{
	struct nlattr *attrs[EXTMEM_A_TYPE_MAX + 1];
	json_t *type;

	if (nla_parse_nested(attrs, EXTMEM_A_TYPE_MAX, nest, NULL))
		return NULL;
	type = json_pack("{sosb}", "name",
			 new_text(nla_get_string(attrs[EXTMEM_A_TYPE_NAME]), EXTMEM_NAME_LEN),
			 "uncounted",
			 nla_get_u32(attrs[EXTMEM_A_TYPE_FLAGS]) & EXTMEM_TYPE_F_UNCOUNTED);
	set_number(type, "bytes", nla_get_u64(attrs[EXTMEM_A_TYPE_BYTES]));
	set_number(type, "objects", nla_get_u64(attrs[EXTMEM_A_TYPE_OBJECTS]));
	return type;
}

/* One that a later module adds has no key, and is passed over. */
static struct attribute find_attribute(int type)
{
	for (size_t i = 0; i < G_N_ELEMENTS(attributes); i++)
		if (attributes[i].type == type)
			return attributes[i];
	for (const struct counter *counter = counters; counter->key; counter++)
		if (counter->attribute == type)
			return (struct attribute){ type, counter->key };
	return (struct attribute){ type };
}

static void parse_attribute(json_t *row, struct nlattr *attr)
{
	struct attribute known = find_attribute(nla_type(attr));

	if (known.type == EXTMEM_A_TYPE)
		json_array_append_new(json_object_get(row, "types"), parse_type(attr));
	else if (known.type == EXTMEM_A_FLAGS)
		set_heap_flags(row, nla_get_u32(attr));
	else if (known.kind == FLAG)
		json_object_set_new(row, known.key, json_true());
	else if (known.kind == TEXT)
		json_object_set_new(row, known.key, new_text(nla_data(attr), nla_len(attr)));
	else if (known.key)
		set_number(row, known.key,
			   nla_len(attr) == sizeof(uint32_t) ? nla_get_u32(attr) :
							       nla_get_u64(attr));
}

static int on_row(struct nl_msg *message, void *rows)
{
	struct nlmsghdr *header = nlmsg_hdr(message);
	json_t *row = json_object();
	struct nlattr *attr;
	int left;

	if (genlmsg_hdr(header)->cmd != EXTMEM_CMD_DOMAIN_GET)
		json_object_set_new(row, "types", json_array());
	nlmsg_for_each_attr(attr, header, GENL_HDRLEN, left)
		parse_attribute(row, attr);
	json_array_append_new(rows, row);
	return NL_OK;
}

json_t *kernel_dump(int command, uint32_t pid)
{
	g_autoptr(json_t) rows = json_array();

	return transact(family, command, NLM_F_DUMP, pid, on_row, rows) ? NULL : json_incref(rows);
}

/* Returns the number of heaps that were asked. */
int kernel_collect(uint32_t pid)
{
	g_autoptr(json_t) rows = json_array();

	return transact(family, EXTMEM_CMD_COLLECT, 0, pid, on_row, rows) ?:
	       (int)get_number(json_array_get(rows, 0), "heaps");
}
