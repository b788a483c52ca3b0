// SPDX-License-Identifier: GPL-2.0-only
#include "../../libextmem/src/limits/room.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct extmem_mount mount;
	char *text = as_text(data, size), dir[64];
	uint64_t value;

	if (extmem_parse_mount(text, &mount) &&
	    !extmem_parse_cgroup(text, &mount, dir, sizeof(dir)))
		require(!strncmp(dir, mount.point, strlen(mount.point)));
	require(!extmem_parse_number(text, &value) || value <= 1ULL << 60);
	require(extmem_parse_field(text, "active_file") <= 1ULL << 60);
	free(text);
	return 0;
}
