// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/*
 * usage: boehm poll | never | references
 *
 * Boehm's collector scans conservatively and moves nothing, so it is safe even at an
 * allocation point. That lets it serve the valve in a loop that never polls.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <extmem.h>
#include <gc/gc.h>
#include <gc/gc_mark.h>

#define FRAME_BYTES	(205 * 1024)

struct frame {
	struct frame *next;
	void *pixels;
	struct extmem_charge charge;
};

static struct extmem_heap *heap;
static struct extmem_type *type;
static struct frame *album;

static void finalize(void *object, void *unused)
{
	struct frame *frame = object;

	extmem_release(&frame->charge);
	free(frame->pixels);
}

static void conservative(void *ctx)
{
	GC_gcollect();
	GC_invoke_finalizers();
}

static enum extmem_answer collect(void *ctx, const struct extmem_request *request)
{
	conservative(ctx);
	return EXTMEM_DONE;
}

static struct frame *frame_new(struct frame *next)
{
	struct frame *frame = GC_NEW(struct frame);

	if (!frame)
		errx(1, "out of memory");
	*frame = (struct frame){ .next = next, .pixels = malloc(FRAME_BYTES) };
	GC_register_finalizer_no_order(frame, finalize, NULL, NULL, NULL);
	if (extmem_set(&frame->charge, type, FRAME_BYTES) == EXTMEM_OVERDUE)
		extmem_valve(heap);
	return frame;
}

/* Any word of the stack may be a pointer. The scan starts above the search's own frames. */
__attribute__((no_sanitize_address)) static int roots(void *stack_top, struct extmem_walk *walk)
{
	struct GC_stack_base bottom;

	GC_get_my_stackbottom(&bottom);
	extmem_walk_edge(walk, &(struct extmem_edge){ .target = album, .name = "album" });
	for (void **word = stack_top; word < (void **)bottom.mem_base; word++)
		extmem_walk_edge(walk, &(struct extmem_edge){
			.target = GC_base(*word),
			.name = EXTMEM_MACHINE_STACK,
			.flags = EXTMEM_EDGE_FALLBACK,
		});
	return 0;
}

static int trace(void *stack_top, struct extmem_walk *walk, void *object)
{
	struct frame *frame = object;

	extmem_walk_charge(walk, &frame->charge);
	extmem_walk_edge(walk, &(struct extmem_edge){ .target = frame->next, .name = "next" });
	return 0;
}

__attribute__((noinline)) static void print_references(const char *name, struct frame *thing)
{
	const struct extmem_tracer tracer = { sizeof(tracer), __builtin_frame_address(0), roots,
					      trace };
	struct extmem_reference *references;
	int count = extmem_find_references(&tracer, thing, 0, &references);

	if (count < 0)
		errx(1, "the search failed: %s", strerror(-count));
	for (int i = 0; i < count; i++)
		printf("%s: %s, from %s\n", name, references[i].key,
		       references[i].referrer ? "a frame" : "a root");
	free(references);
}

static void show_references(void)
{
	struct frame *volatile local = frame_new(NULL);

	album = frame_new(frame_new(NULL));
	print_references("album", album);
	print_references("second", album->next);
	print_references("local", local);
}

static void stream(bool polling)
{
	struct extmem_stats stats = { .size = sizeof(stats) };

	for (int i = 0; i < 7200; i++) {
		frame_new(NULL);
		if (polling && extmem_pending(heap))
			extmem_poll(heap);
	}
	extmem_stats(heap, &stats);
	printf("peak %d MiB, %d collections, %d valve firings\n", (int)(stats.peak_bytes >> 20),
	       (int)stats.collections, (int)stats.valve_firings);
}

int main(int argc, char **argv)
{
	const struct extmem_heap_opts opts = {
		.size = sizeof(opts),
		.name = "boehm",
		.collect = collect,
		.conservative = conservative,
	};

	GC_INIT();
	if (extmem_heap_create(&opts, &heap) || extmem_type(heap, "frame", NULL, &type))
		errx(1, "%s", extmem_last_error());
	if (argc == 2 && !strcmp(argv[1], "references"))
		show_references();
	else if (argc == 2 && (!strcmp(argv[1], "poll") || !strcmp(argv[1], "never")))
		stream(!strcmp(argv[1], "poll"));
	else
		errx(2, "give one of: poll, never, references");
	return 0;
}
