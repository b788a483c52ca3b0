// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/* The table from objects to charges. Bindings keep pointers into it, so it grows by chunks. */
#include <stdlib.h>

#include <extmem/script.h>

#include "../base/util.h"

#define CHUNK		1024
#define MAX_OBJECTS	(1U << 30)
/* In an object's link, while it is on no list. */
#define IN_USE		UINT32_MAX

struct extmem_objects {
	struct extmem_object **chunks;
	uint32_t capacity;
	uint32_t highest;	/* no id above this is in use, or on a list */
	uint32_t count;
	uint32_t spare, dead;	/* the first id on each list, or 0 */
	uint32_t *buckets;	/* likewise, of the chains by address */
	uint32_t nr_buckets;
};

static struct extmem_object *slot(const struct extmem_objects *objects, uint32_t id)
{
	return &objects->chunks[(id - 1) / CHUNK][(id - 1) % CHUNK];
}

struct extmem_objects *extmem_objects_create(void)
{
	return calloc(1, sizeof(struct extmem_objects));
}

size_t extmem_objects_count(const struct extmem_objects *objects)
{
	return objects->count;
}

struct extmem_object *extmem_object_at(const struct extmem_objects *objects, uint32_t id)
{
	return id && id <= objects->highest && slot(objects, id)->next == IN_USE ?
	       slot(objects, id) : NULL;
}

static bool grow(struct extmem_objects *objects)
{
	size_t count = objects->capacity / CHUNK;
	struct extmem_object **chunks;

	if (objects->capacity == MAX_OBJECTS)
		return false;
	chunks = reallocarray(objects->chunks, count + 1, sizeof(void *));
	if (!chunks)
		return false;
	objects->chunks = chunks;
	chunks[count] = calloc(CHUNK, sizeof(struct extmem_object));
	objects->capacity += chunks[count] ? CHUNK : 0;
	return chunks[count];
}

static uint32_t *bucket(const struct extmem_objects *objects, const void *address)
{
	return &objects->buckets[hash_address((uintptr_t)address, 32) * objects->nr_buckets >> 32];
}

struct extmem_object *extmem_object_find(const struct extmem_objects *objects, const void *address)
{
	uint32_t id = objects->buckets ? *bucket(objects, address) : 0;

	while (id && slot(objects, id)->address != address)
		id = slot(objects, id)->chain;
	return id ? slot(objects, id) : NULL;
}

static void chain(struct extmem_objects *objects, struct extmem_object *object)
{
	uint32_t *first = bucket(objects, object->address);

	object->chain = *first;
	*first = object->id;
}

static void unchain(struct extmem_objects *objects, struct extmem_object *object)
{
	uint32_t *link = bucket(objects, object->address);

	while (*link != object->id)
		link = &slot(objects, *link)->chain;
	*link = object->chain;
	object->address = NULL;
}

static bool rehash(struct extmem_objects *objects)
{
	uint32_t *buckets = calloc(objects->capacity, 3 * sizeof(*buckets));

	if (!buckets)
		return false;
	free(objects->buckets);
	objects->buckets = buckets;
	objects->nr_buckets = 3 * objects->capacity;
	for (uint32_t id = 1; id <= objects->highest; id++)
		if (slot(objects, id)->address)
			chain(objects, slot(objects, id));
	return true;
}

struct extmem_object *extmem_object_new(struct extmem_objects *objects, const void *address)
{
	uint32_t id = objects->spare ?: objects->highest + 1;
	struct extmem_object *object;

	if (id > objects->capacity && !grow(objects))
		return NULL;
	if (address && objects->count >= objects->nr_buckets && !rehash(objects))
		return NULL;
	object = slot(objects, id);
	if (objects->spare)
		objects->spare = object->next;
	else
		objects->highest = id;
	*object = (struct extmem_object){ .id = id, .next = IN_USE, .address = address };
	if (address)
		chain(objects, object);
	objects->count++;
	return object;
}

static void push(uint32_t *list, struct extmem_object *object)
{
	object->next = *list;
	*list = object->id;
}

static void finish(struct extmem_objects *objects, struct extmem_object *object)
{
	if (object->address)
		unchain(objects, object);
	extmem_release(&object->charge);
	if (object->finalize)
		object->finalize(object->data);
	object->next = 0;
	objects->count--;
}

void extmem_object_free(struct extmem_objects *objects, struct extmem_object *object)
{
	finish(objects, object);
	push(&objects->spare, object);
}

void extmem_object_free_later(struct extmem_objects *objects, struct extmem_object *object)
{
	push(&objects->dead, object);
}

void extmem_objects_bury(struct extmem_objects *objects)
{
	while (objects->dead) {
		struct extmem_object *object = slot(objects, objects->dead);

		objects->dead = object->next;
		extmem_object_free(objects, object);
	}
}

/* Low ids are used again first, so that the sweep shortens again after a burst. */
void extmem_objects_sweep(struct extmem_objects *objects, bool (*is_alive)(void *ctx, uint32_t id),
			  void *ctx)
{
	uint32_t highest = 0;

	extmem_objects_bury(objects);
	objects->spare = 0;
	for (uint32_t id = objects->highest; id; id--) {
		struct extmem_object *object = slot(objects, id);

		if (object->next == IN_USE && !(is_alive && is_alive(ctx, id)))
			finish(objects, object);
		if (object->next == IN_USE)
			highest = highest ?: id;
		else if (highest)
			push(&objects->spare, object);
	}
	objects->highest = highest;
}

void extmem_objects_destroy(struct extmem_objects *objects)
{
	if (!objects)
		return;
	extmem_objects_sweep(objects, NULL, NULL);
	for (uint32_t i = 0; i < objects->capacity / CHUNK; i++)
		free(objects->chunks[i]);
	free(objects->chunks);
	free(objects->buckets);
	free(objects);
}
