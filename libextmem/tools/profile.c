// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
#include "profile.h"
#include "view.h"

#define NS_PER_SEC	1000000000
/* Growth is what an owner has allocated in this time and still holds. */
#define RECENT_NS	(60ULL * NS_PER_SEC)

struct maker {
	const struct holdings *holdings;
	struct symbols *symbols;
	uint64_t window_ns;	/* RECENT_NS, or the age of the oldest sample */
};

/* A run of holdings, which are sorted so that those of an owner, and of a stack, are together. */
struct run {
	const struct holding **first;
	size_t count;
};

static int compare_origins(const struct holding *a, const struct holding *b)
{
	const struct extmem_sample *x = &a->sample, *y = &b->sample;

	return (int)a->owner - (int)b->owner ?: x->depth - y->depth ?:
	       memcmp(x->frames, y->frames, x->depth * sizeof(*x->frames)) ?:
	       (x->line > y->line) - (x->line < y->line) ?:
	       x->line ? strcmp(x->script, y->script) : 0;
}

static int compare_owners(const struct holding *a, const struct holding *b)
{
	return (int)a->owner - (int)b->owner;
}

static int by_origin(const void *a, const void *b)
{
	return compare_origins(*(struct holding **)a, *(struct holding **)b);
}

static int by_age(const void *a, const void *b)
{
	uint64_t x = (*(struct holding **)a)->age_ns, y = (*(struct holding **)b)->age_ns;

	return (x > y) - (x < y);
}

/* Takes the holdings that are like the first from the front of @rest. */
static struct run take_run(struct run *rest,
			   int (*compare)(const struct holding *a, const struct holding *b))
{
	struct run run = { rest->first, 1 };

	while (run.count < rest->count && !compare(*run.first, run.first[run.count]))
		run.count++;
	rest->first += run.count;
	rest->count -= run.count;
	return run;
}

/* This sorts the run by age. Its age is that of its middle byte. */
static json_t *figures_of(const struct maker *maker, struct run run)
{
	uint64_t bytes = 0, mapped = 0, recent = 0, younger = 0;
	json_t *row = json_object();
	size_t middle = 0;

	qsort(run.first, run.count, sizeof(struct holding *), by_age);
	for (size_t i = 0; i < run.count; i++) {
		bytes += run.first[i]->bytes;
		mapped += run.first[i]->sample.weight ? 0 : run.first[i]->bytes;
		recent += run.first[i]->age_ns <= maker->window_ns ? run.first[i]->bytes : 0;
	}
	while ((younger += run.first[middle]->bytes) < bytes / 2)
		middle++;
	set_number(row, "bytes", bytes);
	set_number(row, "mapped_bytes", mapped);
	set_number(row, "growth_per_second",
		   (double)recent / (double)maker->window_ns * NS_PER_SEC);
	set_number(row, "age_ns", run.first[middle]->age_ns);
	return row;
}

static json_t *stack_of(const struct maker *maker, struct run run)
{
	const struct extmem_sample *sample = &(*run.first)->sample;
	json_t *stack = figures_of(maker, run), *frames = json_array();

	if (sample->line) {
		json_object_set_new(stack, "script", new_text(sample->script, SIZE_MAX));
		set_number(stack, "line", sample->line);
	}
	for (int i = 0; i < sample->depth; i++) {
		const struct place *place = symbols_find(maker->symbols, sample->frames[i]);

		json_array_append_new(frames, json_pack("{sssssI}", "function", place->function,
							"module", place->module, "address",
							(json_int_t)(place->address & INT64_MAX)));
	}
	json_object_set_new(stack, "frames", frames);
	return stack;
}

/* A name such as "binding.node" says little. The path is that of its code on the stack. */
static const char *path_of(const struct maker *maker, const struct extmem_sample *sample)
{
	const char *name = maker->holdings->libraries[sample->library].name;

	for (int i = 0; i < sample->depth; i++) {
		const struct place *place = symbols_find(maker->symbols, sample->frames[i]);

		/* The loader knows it by a link, such as libz.so.1 for libz.so.1.2.13. */
		if (g_str_has_prefix(place->module, name))
			return place->path;
	}
	return "";
}

static json_t *owner_of(const struct maker *maker, struct run run)
{
	const struct extmem_sample *sample = &(*run.first)->sample;
	json_t *owner = json_object(), *stacks = json_array(), *figures;

	for (size_t i = 0; i < run.count; i++)
		if (run.first[i]->sample.depth > sample->depth)
			sample = &run.first[i]->sample;
	json_object_set_new(owner, "name",
			    new_text(maker->holdings->libraries[sample->library].name, SIZE_MAX));
	json_object_set_new(owner, "path", json_string(path_of(maker, sample)));
	for (struct run rest = run; rest.count;)
		json_array_append_new(stacks, stack_of(maker, take_run(&rest, compare_origins)));
	rows_sort(stacks, "bytes");
	figures = figures_of(maker, run);
	json_object_update_new(owner, figures);
	json_object_set_new(owner, "stacks", stacks);
	return owner;
}

static void add_owners(struct maker *maker, json_t *profile)
{
	const GArray *all = maker->holdings->all;
	g_autofree const struct holding **sorted = g_new(const struct holding *, all->len + 1);
	json_t *libraries = json_array();

	for (size_t i = 0; i < all->len; i++) {
		sorted[i] = &g_array_index(all, struct holding, i);
		maker->window_ns = MAX(maker->window_ns, MIN(sorted[i]->age_ns, RECENT_NS));
	}
	qsort(sorted, all->len, sizeof(struct holding *), by_origin);
	json_object_set_new(profile, "runtime", json_null());
	for (struct run rest = { sorted, all->len }; rest.count;) {
		struct run run = take_run(&rest, compare_owners);

		if ((*run.first)->owner == RUNTIME_OWNER)
			json_object_set_new(profile, "runtime", owner_of(maker, run));
		else
			json_array_append_new(libraries, owner_of(maker, run));
	}
	rows_sort(libraries, "bytes");
	json_object_set_new(profile, "libraries", libraries);
}

json_t *profile_make(const struct holdings *holdings, struct symbols *symbols)
{
	struct maker maker = { holdings, symbols, NS_PER_SEC };
	json_t *profile = json_object();

	set_number(profile, "rss", holdings->target.resident);
	set_number(profile, "allocator_free_bytes", holdings->free_bytes);
	set_number(profile, "file_bytes", holdings->file_bytes);
	set_number(profile, "other_bytes", holdings->other_bytes);
	symbols_follow(symbols, &holdings->target);
	add_owners(&maker, profile);
	return profile;
}

json_t *profile_owners(const json_t *profile)
{
	json_t *owners = json_copy(json_object_get(profile, "libraries"));
	json_t *runtime = json_object_get(profile, "runtime");

	if (json_is_object(runtime))
		json_array_append(owners, runtime);
	rows_sort(owners, "bytes");
	return owners;
}
