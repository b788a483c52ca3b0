// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/*
 * The conversation with the module.
 *
 * libnl builds and parses the messages, but the socket is our own. libnl's would
 * choose its port under a process-wide lock, which a forked child can inherit
 * held, and would close a descriptor whose number the host has since reused.
 */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include <netlink/genl/genl.h>

#include "../base/error.h"
#include "link.h"

/* The kernel fills a dump's datagrams to the size of the reader's buffer, or to 8 KiB. */
#define BUFFER_BYTES	8192
#define ATTEMPTS	3

/* What has come from the kernel. */
struct inbox {
	uint16_t family;	/* ours, if nlctrl has named it */
	bool look_again;	/* messages were lost */
	int error;
	char reason[100];
};

PRINTF(2) static void explain(struct extmem_link *link, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(link->why, sizeof(link->why), format, args);
	va_end(args);
}

static void take_family(struct inbox *inbox, struct nlmsghdr *header)
{
	struct nlattr *attrs[CTRL_ATTR_FAMILY_NAME + 1];

	if (genlmsg_parse(header, 0, attrs, CTRL_ATTR_FAMILY_NAME, NULL) ||
	    !attrs[CTRL_ATTR_FAMILY_ID] || !attrs[CTRL_ATTR_FAMILY_NAME] ||
	    nla_strcmp(attrs[CTRL_ATTR_FAMILY_NAME], EXTMEM_FAMILY_NAME))
		return;
	if (genlmsg_hdr(header)->cmd == CTRL_CMD_NEWFAMILY)
		inbox->family = nla_get_u16(attrs[CTRL_ATTR_FAMILY_ID]);
	else if (genlmsg_hdr(header)->cmd == CTRL_CMD_DELFAMILY)
		inbox->family = 0;
}

static void take_error(struct inbox *inbox, struct nlmsghdr *header)
{
	struct nlattr *reason = nlmsg_find_attr(header, sizeof(struct nlmsgerr), NLMSGERR_ATTR_MSG);

	inbox->error = ((struct nlmsgerr *)nlmsg_data(header))->error;
	if (reason)
		nla_strlcpy(inbox->reason, reason, sizeof(inbox->reason));
}

/* The kernel answers inside our own send and receive calls, so there is never a need to wait. */
static struct inbox receive(int fd)
{
	struct nlmsghdr *header, *buffer = malloc(BUFFER_BYTES);
	struct inbox inbox = { .error = buffer ? 0 : -ENOMEM };

	while (buffer) {
		struct sockaddr_nl from = { 0 };
		socklen_t from_len = sizeof(from);
		int len =
			recvfrom(fd, buffer, BUFFER_BYTES, MSG_DONTWAIT, (void *)&from, &from_len);

		if (len < 0 && errno != ENOBUFS)
			break;
		inbox.look_again |= len < 0;
		if (len < 0 || from.nl_pid)
			continue;
		for (header = buffer; nlmsg_ok(header, len); header = nlmsg_next(header, &len)) {
			if (header->nlmsg_type == GENL_ID_CTRL)
				take_family(&inbox, header);
			else if (header->nlmsg_type == NLMSG_ERROR)
				take_error(&inbox, header);
		}
	}
	free(buffer);
	return inbox;
}

/* Sends a command with at most one attribute, and reads whatever has come. */
static struct inbox transact(int fd, int family, int flags, int command, int attr,
			     const void *value, int len)
{
	struct sockaddr_nl kernel = { .nl_family = AF_NETLINK };
	struct nl_msg *message = nlmsg_alloc_size(128);
	struct inbox inbox = { .error = -ENOMEM };

	if (message && genlmsg_put(message, 0, 0, family, 0, NLM_F_REQUEST | flags, command, 1) &&
	    (!attr || !nla_put(message, attr, len, value))) {
		struct nlmsghdr *header = nlmsg_hdr(message);

		if (sendto(fd, header, header->nlmsg_len, 0, (void *)&kernel, sizeof(kernel)) < 0)
			inbox.error = -errno;
		else
			inbox = receive(fd);
	}
	nlmsg_free(message);
	return inbox;
}

static int open_socket(struct extmem_link *link)
{
	/* Joining nlctrl's group, whose id is the family's, tells us when the module is loaded. */
	struct sockaddr_nl local = { .nl_family = AF_NETLINK,
				     .nl_groups = 1 << (GENL_ID_CTRL - 1) };
	int on = 1, err, fd;

	fd = extmem_fd_adopt(&link->socket,
			     socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_GENERIC));
	if (fd < 0)
		return fd;
	setsockopt(fd, SOL_NETLINK, NETLINK_EXT_ACK, &on, sizeof(on));
	setsockopt(fd, SOL_NETLINK, NETLINK_CAP_ACK, &on, sizeof(on));
	if (bind(fd, (void *)&local, sizeof(local))) {
		err = -errno;
		extmem_fd_close(&link->socket);
		return err;
	}
	return fd;
}

static void register_page(struct extmem_link *link, int fd, uint16_t family)
{
	struct extmem_page *page = link->page;
	uint64_t address = (uintptr_t)page;
	struct inbox inbox = { .error = -EFAULT };

	/* The module takes no page fault, and the page may have just been swapped or moved. */
	for (int i = 0; i < ATTEMPTS && inbox.error == -EFAULT; i++) {
		STORE(page->version, EXTMEM_PAGE_VERSION);
		inbox = transact(fd, family, 0, EXTMEM_CMD_REGISTER, EXTMEM_A_ADDRESS, &address,
				 sizeof(address));
	}
	if (inbox.error || !LOAD(page->ceiling)) {
		explain(link, "the module refused the heap: %s",
			*inbox.reason ? inbox.reason : strerror(-inbox.error));
		return;
	}
	link->family = family;
	explain(link, "the heap is registered with the kernel module");
}

void extmem_link_attach(struct extmem_link *link)
{
	int fd = extmem_fd_get(&link->socket);
	struct inbox inbox;

	if (fd < 0)
		fd = open_socket(link);
	extmem_set_lack(LACK_SOCKET, fd < 0);
	if (fd < 0) {
		explain(link, "there is no netlink socket: %s", strerror(-fd));
		return;
	}
	/* A dump, because asking for a missing family by name runs modprobe and waits for it. */
	inbox = transact(fd, GENL_ID_CTRL, NLM_F_DUMP, CTRL_CMD_GETFAMILY, 0, NULL, 0);
	if (inbox.family)
		register_page(link, fd, inbox.family);
	else if (inbox.error)
		explain(link, "netlink families cannot be listed: %s", strerror(-inbox.error));
	else
		explain(link, "the kernel module is not loaded");
}

/* Follows the module as it comes and goes, and replaces a socket that the host has closed. */
void extmem_link_receive(struct extmem_link *link)
{
	bool had_socket = link->socket.open;
	int fd = extmem_fd_get(&link->socket);
	struct inbox inbox = fd < 0 ? (struct inbox){ .look_again = had_socket } : receive(fd);

	if (link->family && !LOAD(link->page->ceiling)) {
		link->family = 0;
		inbox.look_again = true;
	}
	if (!link->family && (inbox.family || inbox.look_again))
		extmem_link_attach(link);
}

/* The page has been replaced, and the module has the old one. */
void extmem_link_restart(struct extmem_link *link)
{
	if (!link->family)
		return;
	extmem_fd_close(&link->socket);
	link->family = 0;
	STORE(link->page->ceiling, 0);
	extmem_link_attach(link);
}

static int command_module(struct extmem_link *link, int command, int attr, const void *value,
			  int len)
{
	int fd = extmem_fd_get(&link->socket);

	/* Once the ceiling is cleared, the id may be another family's. */
	if (fd < 0 || !LOAD(link->page->ceiling))
		return -ENOTCONN;
	return transact(fd, link->family, 0, command, attr, value, len).error;
}

void extmem_link_sample(struct extmem_link *link, bool wait)
{
	command_module(link, EXTMEM_CMD_SAMPLE, wait ? EXTMEM_A_WAIT : 0, NULL, 0);
}

/* Returns -ENOSPC if the module has not that much room to promise. */
int extmem_link_reserve(struct extmem_link *link, uint64_t bytes)
{
	return command_module(link, EXTMEM_CMD_RESERVE, EXTMEM_A_BYTES, &bytes, sizeof(bytes));
}
