// SPDX-License-Identifier: GPL-2.0-only
/* In a guest: what many registered heaps cost the kernel. */
#include <sys/resource.h>

#include "../kmod/cgroups.h"
#include "../kmod/client.h"

#define FEW_HEAPS	1000
#define MAX_HEAPS	10000
/* A dump that grew with the square would give 10. */
#define LINEAR_WITHIN	2

struct costs {
	double sampler_percent, interval_ms, dump_us, kernel_bytes;
};

static struct heap heaps[MAX_HEAPS];

static long slab_bytes(void)
{
	return 1024 * strtol(strstr(read_file("/proc/meminfo"), "Slab:") + 5, NULL, 10);
}

/*
 * With no room, when it samples most often. The sampler keeps its share of a CPU
 * low by waiting longer when samples are dear, so its interval is the real price.
 */
static void measure_sampler(struct costs *costs)
{
	uint64_t spent, samples, began;
	double elapsed_ms;

	must(write_file(cgroup_path("heaps", "memory.max"), "%llu",
			strtoull(read_file("/sys/fs/cgroup/heaps/memory.current"), NULL, 10) +
				8 * MiB));
	sleep(3);
	spent = summary_value("sample_ns");
	samples = summary_value("samples");
	began = now_ms();
	sleep(20);
	samples = summary_value("samples") - samples;
	spent = summary_value("sample_ns") - spent;
	elapsed_ms = now_ms() - began;
	cgroup_make("heaps", "max");
	costs->sampler_percent = spent / 1e4 / elapsed_ms;
	costs->interval_ms = elapsed_ms / samples;
}

static struct costs measure(int count)
{
	uint64_t dump_ms = UINT64_MAX;
	struct costs costs;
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
	costs.dump_us = 1000.0 * dump_ms / count;
	costs.kernel_bytes = (double)slab / count;
	measure_sampler(&costs);
	printf("%-7d %-17.2f %-20.0f %-16.1f %.0f\n", count, costs.sampler_percent,
	       costs.interval_ms, costs.dump_us, costs.kernel_bytes);
	for (int i = 0; i < count; i++)
		end_heap(&heaps[i]);
	return costs;
}

static void judge(const char *what, double value, double most)
{
	printf("%s: %.2f  <= %g %s\n", what, value, most, value <= most ? "met" : "MISSED");
}

int main(void)
{
	struct costs few, many;

	must(!setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 2 * MAX_HEAPS, 2 * MAX_HEAPS }));
	cgroup_make("heaps", "max");
	cgroup_join("heaps");
	puts("\nRegistered heaps, in a cgroup with no room.");
	puts("heaps   sampler, % CPU    ms between samples   dump, us a heap  kernel bytes a heap");
	few = measure(FEW_HEAPS);
	many = measure(MAX_HEAPS);
	judge("The sampler at 1,000 heaps, % CPU", few.sampler_percent, 1);
	judge("A dump's time for each heap, at 10,000 to that at 1,000", many.dump_us / few.dump_us,
	      LINEAR_WITHIN);
	judge("Kernel bytes a heap at 1,000", few.kernel_bytes, 1024);
	judge("Kernel bytes a heap at 10,000", many.kernel_bytes, 1024);
	return 0;
}
