// SPDX-License-Identifier: GPL-2.0-only
/* The cap on samples. It stands alone because the debug kernel is too slow to reach it. */
#include <kselftest_harness.h>

#include "client.h"

TEST(samples_past_their_rate_are_refused)
{
	struct heap heap = new_heap();
	int err = 0, sent;

	for (sent = 0; !err && sent < 20000; sent++)
		err = request(heap.fd, EXTMEM_CMD_SAMPLE, 0, 0, 0);
	EXPECT_EQ(-EBUSY, err);
	EXPECT_GT(sent, 1000);
	EXPECT_NE(NULL, strstr(answer.sentence, "too often"));
	EXPECT_TRUE(eventually(!request(heap.fd, EXTMEM_CMD_SAMPLE, 0, 0, 0)));
}

TEST_HARNESS_MAIN
