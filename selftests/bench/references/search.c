// SPDX-License-Identifier: GPL-2.0-only
/* The time and memory of a search, beside a collector's own marking of the same objects. */

#include <err.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "../../references/graph.h"

#define RUNS	5

static const struct shape {
	const char *name;
	struct object *(*make)(struct graph *graph, struct object *from, size_t count,
			       uint64_t bytes);
} shapes[] = { { "chain", graph_chain }, { "tree", graph_tree }, { "array", graph_array }, {} };

struct runs {
	double search_ns[RUNS];
	double mark_ns[RUNS];
	double bytes[RUNS];
};

static double cpu_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1e9 + now.tv_nsec;
}

static double peak_rss(void)
{
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);
	return usage.ru_maxrss * 1024.0;
}

/* It has a mark bit in each object, which a search has not. */
static void mark(struct graph *graph)
{
	void **queue = calloc(graph->n_objects + 1, sizeof(void *));
	size_t n = 0;

	if (!queue)
		err(1, "calloc");
	queue[n++] = &graph->roots;
	for (size_t i = 0; i < n; i++) {
		struct object *from = queue[i];

		for (struct link *link = from->first; link; link = link->next) {
			struct object *to = link->edge.target;

			if (to->traced) {
				to->traced = 0;
				queue[n++] = to;
			}
		}
	}
	if (n != graph->n_objects + 1)
		errx(1, "the search missed some objects");
	free(queue);
}

static void run(const struct shape *shape, size_t count, bool holders, struct runs *runs, int i)
{
	struct extmem_reference *references;
	struct extmem_holder *groups;
	struct object *last;
	struct graph graph;
	double start, rss;
	int found;

	graph_init(&graph, count + 1);
	last = shape->make(&graph, graph_child(&graph, NULL, "root", 0), count, 1);

	/* Bring the present RSS up to its peak, so that all growth shows in the peak. */
	malloc_trim(0);
	for (rss = peak_rss(); peak_rss() == rss;)
		if (mmap(NULL, 1 << 16, PROT_READ | PROT_WRITE,
			 MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0) == MAP_FAILED)
			err(1, "mmap");

	rss = peak_rss();
	start = cpu_ns();
	found = holders ? extmem_holders(&graph.tracer, 0, &groups) :
			  extmem_find_references(&graph.tracer, last, 0, &references);
	runs->search_ns[i] = cpu_ns() - start;
	runs->bytes[i] = peak_rss() - rss;
	if (found != 1)
		errx(1, "the search of the %s gave %d", shape->name, found);

	start = cpu_ns();
	mark(&graph);
	runs->mark_ns[i] = cpu_ns() - start;
}

static int ascending(const void *a, const void *b)
{
	return (*(double *)a > *(double *)b) - (*(double *)a < *(double *)b);
}

static double median(double *values)
{
	qsort(values, RUNS, sizeof(*values), ascending);
	return values[RUNS / 2];
}

static void row(const struct shape *shape, size_t count, bool holders, struct runs *runs)
{
	double ns;
	int status;

	for (int i = 0; i < RUNS; i++) {
		fflush(stdout);
		if (!fork()) {
			run(shape, count, holders, runs, i);
			_exit(0);
		}
		if (wait(&status) < 0 || status)
			errx(1, "a run failed");
	}
	ns = median(runs->search_ns);
	printf("%-16s%-6s%9zu%8.1f%8.1f to %-6.1f%10.0f%8.1f%7.1f%13.0f\n",
	       holders ? "holders" : "find_references", shape->name, count, ns / 1e6,
	       runs->search_ns[0] / 1e6, runs->search_ns[RUNS - 1] / 1e6, ns / count,
	       ns / median(runs->mark_ns), median(runs->bytes) / (1 << 20),
	       median(runs->bytes) / count);
}

int main(void)
{
	struct runs *runs = mmap(NULL, sizeof(*runs), PROT_READ | PROT_WRITE,
				 MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (runs == MAP_FAILED)
		err(1, "mmap");

	printf("Searches: CPU time and peak memory, the median of %d runs\n", RUNS);
	printf("%-16s%-6s%9s%8s%14s%14s%8s%7s%13s\n", "search", "shape", "objects", "ms", "spread",
	       "ns/object", "x mark", "MiB", "bytes/object");
	for (int holders = 0; holders < 2; holders++) {
		for (const struct shape *shape = shapes; shape->name; shape++) {
			row(shape, 100000, holders, runs);
			row(shape, 1000000, holders, runs);
		}
	}
	return 0;
}
