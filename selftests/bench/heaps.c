// SPDX-License-Identifier: GPL-2.0-only
/* In a guest: what many registered heaps cost the kernel. */
#include <sys/resource.h>

#include "../kmod/cgroups.h"
#include "../kmod/client.h"

#define MAX_HEAPS	10000

static struct heap heaps[MAX_HEAPS];

static long slab_bytes(void)
{
	return 1024 * strtol(strstr(read_file("/proc/meminfo"), "Slab:") + 5, NULL, 10);
}

/* With no room, when it samples most often. */
static double sampler_percent(void)
{
	uint64_t spent, began;

	must(write_file(cgroup_path("heaps", "memory.max"), "%llu",
			strtoull(read_file("/sys/fs/cgroup/heaps/memory.current"), NULL, 10) +
				8 * MiB));
	sleep(3);
	spent = summary_value("sample_ns");
	began = now_ms();
	sleep(20);
	spent = summary_value("sample_ns") - spent;
	cgroup_make("heaps", "max");
	return spent / 1e4 / (now_ms() - began);
}

static void measure(int count)
{
	uint64_t dump_ms = UINT64_MAX;
	long slab;

	for (int i = 0; i < count; i++) {
		heaps[i] = (struct heap){ .fd = open_socket(), .page = new_page() };
		add_type(heaps[i].page, "frame", FRAME, 1);
	}
	slab = slab_bytes();
	for (int i = 0; i < count; i++)
		must(!request(heaps[i].fd, EXTMEM_CMD_REGISTER, 0, EXTMEM_A_ADDRESS,
			      (uintptr_t)heaps[i].page));
	sleep(1);
	slab = slab_bytes() - slab;
	for (int round = 0; round < 5; round++) {
		uint64_t began = now_ms();

		must(dump(EXTMEM_CMD_HEAP_GET) == count);
		dump_ms = now_ms() - began < dump_ms ? now_ms() - began : dump_ms;
	}
	printf("%-7d %-17.2f %-16.1f %ld\n", count, sampler_percent(), 1000.0 * dump_ms / count,
	       slab / count);
	for (int i = 0; i < count; i++)
		end_heap(&heaps[i]);
}

int main(void)
{
	must(!setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 2 * MAX_HEAPS, 2 * MAX_HEAPS }));
	cgroup_make("heaps", "max");
	cgroup_join("heaps");
	puts("\nRegistered heaps, in a cgroup with no room.");
	puts("The marks: 1% at 1,000; linear; 1,024 bytes.");
	puts("heaps   sampler, % CPU    dump, us a heap  kernel bytes a heap");
	measure(1000);
	measure(MAX_HEAPS);
	return 0;
}
