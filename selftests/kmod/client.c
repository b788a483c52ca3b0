// SPDX-License-Identifier: GPL-2.0-only
#include <sys/socket.h>

#include "client.h"

struct answer answer;
int family;

int send_message(int fd, struct nl_msg *message)
{
	struct sockaddr_nl kernel = { .nl_family = AF_NETLINK };
	struct nlmsghdr *header = nlmsg_hdr(message);
	int sent = sendto(fd, header, header->nlmsg_len, 0, (void *)&kernel, sizeof(kernel));

	sent = sent < 0 ? -errno : 0;
	nlmsg_free(message);
	return sent;
}

static void take_attribute(struct row *row, struct nlattr *attr)
{
	int type = nla_type(attr);

	must(type <= EXTMEM_A_MAX);
	row->has[type] = true;
	if (type == EXTMEM_A_NAME)
		nla_strlcpy(row->name, attr, sizeof(row->name));
	else if (type == EXTMEM_A_CGROUP)
		nla_strlcpy(row->cgroup, attr, sizeof(row->cgroup));
	else if (type == EXTMEM_A_TYPE && !row->nr_types++)
		row->first_type_bytes = nla_get_u64(nla_find(nla_data(attr), nla_len(attr),
							     EXTMEM_A_TYPE_BYTES));
	else if (nla_len(attr) == 4 || nla_len(attr) == 8)
		row->value[type] = nla_len(attr) == 4 ? nla_get_u32(attr) : nla_get_u64(attr);
}

static void take_row(struct nlmsghdr *header)
{
	struct row *row = &answer.rows[answer.nr_rows++ % MAX_ROWS];
	struct nlattr *attr;
	int left;

	*row = (struct row){ .command = genlmsg_hdr(header)->cmd };
	nlmsg_for_each_attr(attr, header, GENL_HDRLEN, left)
		take_attribute(row, attr);
}

static void take_family(struct nlmsghdr *header)
{
	if (!nla_strcmp(nlmsg_find_attr(header, GENL_HDRLEN, CTRL_ATTR_FAMILY_NAME), "extmem"))
		family = nla_get_u16(nlmsg_find_attr(header, GENL_HDRLEN, CTRL_ATTR_FAMILY_ID));
}

static int take_end(struct nlmsghdr *header)
{
	int size = header->nlmsg_type == NLMSG_ERROR ? sizeof(struct nlmsgerr) : sizeof(int);
	struct nlattr *sentence = nlmsg_find_attr(header, size, NLMSGERR_ATTR_MSG);

	if (sentence)
		nla_strlcpy(answer.sentence, sentence, sizeof(answer.sentence));
	return *(int *)nlmsg_data(header);
}

/* Reads all that is queued. */
int receive_answer(int fd)
{
	static struct nlmsghdr buffer[2048];
	int len, err = 0;

	answer.nr_rows = 0;
	answer.sentence[0] = '\0';
	while ((len = recv(fd, buffer, sizeof(buffer), MSG_DONTWAIT)) > 0) {
		for (struct nlmsghdr *h = buffer; nlmsg_ok(h, len); h = nlmsg_next(h, &len)) {
			if (h->nlmsg_type == NLMSG_ERROR || h->nlmsg_type == NLMSG_DONE)
				err = take_end(h) ?: err;
			else if (h->nlmsg_type == GENL_ID_CTRL)
				take_family(h);
			else if (h->nlmsg_type == family)
				take_row(h);
		}
	}
	return err ?: errno == EAGAIN ? 0 : -errno;
}

static struct nl_msg *new_message(int to, int command, int flags)
{
	struct nl_msg *message = nlmsg_alloc();

	must(message && genlmsg_put(message, 0, 1, to, 0, NLM_F_REQUEST | flags, command, 1));
	return message;
}

int open_socket(void)
{
	int on = 1, fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_GENERIC);

	if (fd < 0)
		return fd;
	must(!setsockopt(fd, SOL_NETLINK, NETLINK_EXT_ACK, &on, sizeof(on)));
	must(!setsockopt(fd, SOL_NETLINK, NETLINK_CAP_ACK, &on, sizeof(on)));
	if (!family && !send_message(fd, new_message(GENL_ID_CTRL, CTRL_CMD_GETFAMILY, NLM_F_DUMP)))
		receive_answer(fd);
	return fd;
}

struct nl_msg *new_request(int command, int flags)
{
	return new_message(family, command, flags);
}

int request(int fd, int command, int flags, int attr, uint64_t value)
{
	struct nl_msg *message = new_request(command, flags);

	if (attr == EXTMEM_A_PID)
		nla_put_u32(message, attr, value);
	else if (attr == EXTMEM_A_WAIT)
		nla_put_flag(message, attr);
	else if (attr)
		nla_put_u64(message, attr, value);
	return send_message(fd, message) ?: receive_answer(fd);
}

int query(int command, int flags, int attr, uint64_t value)
{
	int fd = open_socket(), err = request(fd, command, flags, attr, value);

	close(fd);
	return err;
}

int dump(int command)
{
	return query(command, NLM_F_DUMP, 0, 0) ?: answer.nr_rows;
}

struct extmem_page *init_page(void *address)
{
	struct extmem_page *page = address;

	must(address != MAP_FAILED);
	page->magic = EXTMEM_PAGE_MAGIC;
	page->version = EXTMEM_PAGE_VERSION;
	strcpy(page->name, "raw");
	return page;
}

struct extmem_page *new_page(void)
{
	return init_page(mmap(NULL, EXTMEM_PAGE_BYTES, PROT_READ | PROT_WRITE,
			      MAP_SHARED | MAP_ANONYMOUS, -1, 0));
}

void add_type(struct extmem_page *page, const char *name, int64_t bytes, int64_t objects)
{
	struct extmem_page_type *type = &page->types[page->nr_types];

	memcpy(type->name, name, strnlen(name, sizeof(type->name)));
	type->bytes = bytes;
	type->objects = objects;
	__atomic_store_n(&page->nr_types, page->nr_types + 1, __ATOMIC_RELEASE);
}

int try_heap(struct heap *heap)
{
	int err;

	*heap = (struct heap){ .fd = open_socket(), .page = new_page() };
	err = request(heap->fd, EXTMEM_CMD_REGISTER, 0, EXTMEM_A_ADDRESS, (uintptr_t)heap->page);
	heap->id = err ? 0 : answer.rows[0].value[EXTMEM_A_ID];
	return err;
}

struct heap new_heap(void)
{
	struct heap heap;

	errno = -try_heap(&heap);
	must(!errno);
	return heap;
}

void end_heap(struct heap *heap)
{
	close(heap->fd);
	munmap(heap->page, EXTMEM_PAGE_BYTES);
}

static char *read_proc(const char *file)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/extmem/%s", file);
	return read_file(path);
}

int proc_rows(const char *file)
{
	return count_lines(read_proc(file)) - 1;
}

int64_t proc_value(const char *file, int row, const char *column)
{
	char *text = read_proc(file), *header = strsep(&text, "\n"), *line = NULL;

	for (; row >= 0; row--)
		line = strsep(&text, "\n");
	while (line && *line && header) {
		char *value = strsep(&line, " ");

		if (!strcmp(strsep(&header, " "), column))
			return strtoll(value, NULL, 10);
	}
	return -1;
}

uint64_t summary_value(const char *key)
{
	char *text = read_proc("summary"), *line;

	while ((line = strsep(&text, "\n")) && strcmp(strsep(&line, " "), key))
		;
	must(line);
	return strtoull(line, NULL, 10);
}
