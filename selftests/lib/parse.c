// SPDX-License-Identifier: GPL-2.0-only
/* Sizes, Base64, and the files that tell the room. */
#include <kselftest_harness.h>

#include "../../libextmem/src/base/base64.h"
#include "../../libextmem/src/limits/room.h"
#include "../helpers.h"

static int64_t size_of(const char *text)
{
	uint64_t bytes;

	return extmem_parse_size(text, &bytes) ?: (int64_t)bytes;
}

TEST(sizes_are_read_as_people_type_them)
{
	static const char *const same[] = { "268435456", "256m",    "256M",	  "256MB",
					    "256 MiB",	 "256Mi",   " 256mb\r\n", "0.25g",
					    ".25 GiB",	 "262144k", "268435456 B" };
	static const char *const bad[] = { "",	    " ",     "-1",   "+1",  "m",    "1x",
					   "1 m b", "1mm",   "1.5",  "1e3", "0x10", "nan",
					   "1,5g",  "1..5g", "1 ib", "." };

	for (size_t i = 0; i < ARRAY_SIZE(same); i++) {
		EXPECT_EQ(256 * MiB, size_of(same[i]))
			TH_LOG("'%s'", same[i]);
	}
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		EXPECT_EQ(-EINVAL, size_of(bad[i]))
			TH_LOG("'%s'", bad[i]);
	}
	EXPECT_EQ(3 * GiB / 2, size_of("1.5 GiB"));
	EXPECT_EQ(EXTMEM_MAX_BYTES, size_of("64T"));
	EXPECT_EQ(-ERANGE, size_of("64.1T"));
	EXPECT_EQ(-ERANGE, size_of("18446744073709551617"));
}

static const char *dir_of(const char *mountinfo, const char *cgroup)
{
	static struct extmem_mount mount;
	static char dir[PATH_MAX];

	if (!extmem_parse_mount(mountinfo, &mount) ||
	    extmem_parse_cgroup(cgroup, &mount, dir, sizeof(dir)))
		return "none";
	return dir;
}

#define V2(root, point)		"30 24 0:26 " root " " point " rw shared:4 - cgroup2 cgroup2 rw\n"
#define V1(root, options)	"31 24 0:27 " root " /cg rw - cgroup cgroup " options "\n"

TEST(the_cgroup_s_folder_is_found)
{
	EXPECT_STREQ("/cg/a b/c:d", dir_of(V2("/", "/cg"), "1:name=systemd:/x\n0::/a b/c:d\n"));
	EXPECT_STREQ("/my cg", dir_of(V2("/", "/my\\040cg"), "0::/\n"));
	EXPECT_STREQ("/cg/job", dir_of(V1("/docker/1", "rw,cpu,memory"),
				       "5:pids:/\n4:cpu,memory:/docker/1/job\n0::/\n"));
	EXPECT_STREQ("none", dir_of(V1("/docker/1", "rw,memory"), "4:memory:/docker/12\n"));
	EXPECT_STREQ("none", dir_of(V1("/", "rw,memory_recursiveprot"), "4:memory:/\n"));
	EXPECT_STREQ("none", dir_of(V2("/..", "/cg"), "0::/\n"));
	EXPECT_STREQ("none", dir_of(V2("/", "/cg"), "0::/../other\n"));
}

TEST(fields_are_matched_whole)
{
	const char *text = "inactive_file 7\nactive_file_x 8\nactive_file 9\nMemTotal:    4 kB\n";
	uint64_t value;

	EXPECT_EQ(9, extmem_parse_field(text, "active_file"));
	EXPECT_EQ(4096, extmem_parse_field(text, "MemTotal:"));
	EXPECT_EQ(0, extmem_parse_field(text, "file"));
	EXPECT_FALSE(extmem_parse_number("max\n", &value));
}

TEST(base64_is_decoded_strictly)
{
	static const char *const good[][2] = {
		{ "", "" }, { "Zg==", "f" }, { "Zm8=", "fo" }, { "Zm9v", "foo" },
		{ " Zm9v\nYg= =\n", "foob" }, { "Zm9v+/+/", "foo\xfb\xff\xbf" },
	};
	static const char *const bad[] = { "Z", "Zg", "Zg=", "Zg===", "A===", "====", "Zh==",
					   "Zm9=", "Zg==Zg==", "Zm-v", "Zm9\xf6", "Zm9vYmFyYg==" };

	for (size_t i = 0; i < ARRAY_SIZE(good); i++) {
		char data[7] = "";

		EXPECT_EQ(strlen(good[i][1]), extmem_base64_decode(good[i][0], (void *)data, 6));
		EXPECT_STREQ(good[i][1], data);
	}
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		unsigned char data[6];

		EXPECT_EQ(-EINVAL, extmem_base64_decode(bad[i], data, sizeof(data)))
			TH_LOG("'%s'", bad[i]);
	}
}

TEST(slab_is_no_room_while_it_falls)
{
	const uint64_t tenth = 100000000;
	struct extmem_slab slab = { 0 };
	uint64_t now = tenth;

	EXPECT_EQ(210 * MiB, extmem_slab_room(&slab, 240 * MiB, now));
	EXPECT_EQ(203 * MiB, extmem_slab_room(&slab, 232 * MiB, now += tenth));
	for (uint64_t mib = 220; mib >= 80; mib -= 4)
		EXPECT_EQ(0, extmem_slab_room(&slab, mib * MiB, now += tenth));
	EXPECT_EQ(70 * MiB, extmem_slab_room(&slab, 80 * MiB, now + 10 * tenth));
}

TEST_HARNESS_MAIN
