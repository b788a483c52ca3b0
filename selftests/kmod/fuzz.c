// SPDX-License-Identifier: GPL-2.0-only
/* A million malformed and mutated messages to our family, beside a heap that must not notice. */
#include <kselftest_harness.h>
#include <sys/socket.h>

#include "client.h"

#define MESSAGES	1000000
#define BATCH		50
#define MAX_BYTES	160

static uint64_t seed = 20270101;
static struct extmem_page *page;

static uint64_t below(uint64_t bound)
{
	return random_below(&seed, bound);
}

static uint64_t pick_value(void)
{
	const uint64_t values[] = { 0, 1, UINT32_MAX, UINT64_MAX, INT64_MAX, getpid(),
				    (uintptr_t)page, (uintptr_t)page + 1, below(UINT64_MAX) };

	return values[below(ARRAY_SIZE(values))];
}

static size_t put_attribute(char *at)
{
	static const int likely[] = { EXTMEM_A_ADDRESS, EXTMEM_A_ID, EXTMEM_A_PID };
	static const int lengths[] = { 0, 1, 4, 4, 8, 8, 8, 12, 16 };
	struct nlattr attr = {
		.nla_type = below(4) ? likely[below(3)] : (int)below(EXTMEM_A_MAX + 3),
		.nla_len = NLA_HDRLEN + lengths[below(ARRAY_SIZE(lengths))],
	};
	uint64_t value[2] = { pick_value(), pick_value() };

	memcpy(at, &attr, sizeof(attr));
	memcpy(at + NLA_HDRLEN, value, sizeof(value));
	return NLA_ALIGN(attr.nla_len);
}

static size_t put_message(char *at)
{
	struct genlmsghdr genl = { .cmd = below(EXTMEM_CMD_MAX + 2), .version = 1 };
	struct nlmsghdr header = { .nlmsg_type = family, .nlmsg_flags = NLM_F_REQUEST };
	size_t len = NLMSG_HDRLEN + GENL_HDRLEN;

	memcpy(at + NLMSG_HDRLEN, &genl, sizeof(genl));
	for (int attrs = below(4); attrs; attrs--)
		len += put_attribute(at + len);
	for (int flips = below(3); flips; flips--)
		at[NLMSG_HDRLEN + below(len - NLMSG_HDRLEN)] ^= 1 << below(8);
	if (!below(16))
		len = NLMSG_HDRLEN + below(len - NLMSG_HDRLEN);
	if (!below(32))
		header.nlmsg_flags |= below(2) ? NLM_F_DUMP : (int)below(UINT16_MAX);
	header.nlmsg_len = len;
	memcpy(at, &header, sizeof(header));
	return NLMSG_ALIGN(len);
}

static void flood(void)
{
	struct sockaddr_nl kernel = { .nl_family = AF_NETLINK };
	static char batch[BATCH][MAX_BYTES];
	struct mmsghdr datagrams[BATCH];
	struct iovec parts[BATCH];

	become(NOBODY);
	page = new_page();
	for (int sent = 0; sent < MESSAGES;) {
		int fd = open_socket();

		for (int batches = 1 + below(4); batches; batches--, sent += BATCH) {
			for (int i = 0; i < BATCH; i++) {
				parts[i] = (struct iovec){ batch[i], put_message(batch[i]) };
				datagrams[i].msg_hdr = (struct msghdr){ &kernel, sizeof(kernel),
									&parts[i], 1 };
			}
			must(sendmmsg(fd, datagrams, BATCH, 0) == BATCH);
			if (!below(8))
				receive_answer(fd);
		}
		close(fd);
	}
	/* Some of them were valid. */
	_exit(!page->id);
}

TEST(messages_are_refused_or_harmless)
{
	struct heap heap = new_heap();
	pid_t pid;

	add_type(heap.page, "frame", MiB, 1);
	pid = spawn();
	if (!pid)
		flood();
	EXPECT_EQ(0, reap(pid));
	EXPECT_EQ(1, proc_rows("heaps"));
	EXPECT_EQ(0, proc_value("heaps", 0, "asked"));
	EXPECT_EQ(MiB, summary_value("bytes"));
}

TEST_HARNESS_MAIN
