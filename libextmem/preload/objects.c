// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/*
 * musl has no _dl_find_object(). But its dl_iterate_phdr() is safe inside malloc(), since its
 * loader has an allocator of its own. It never unloads a file either, so what is found is kept.
 */
#include "next.h"
#include "objects.h"

#ifdef __GLIBC__

object_finder objects_choose_finder(void)
{
	return find_symbol(RTLD_NEXT, "_dl_find_object");
}

#else

struct object {
	struct dl_find_object found;
	struct link_map map;
};

/* In the loader's order. Threads that fill an entry at once write the same to it. */
static struct object objects[1024];
static unsigned int nr_objects;

static void describe(struct object *object, const struct dl_phdr_info *info)
{
	struct dl_find_object found = { .dlfo_link_map = &object->map };

	/* The loadable segments are in the order of their addresses. */
	for (int i = 0; i < info->dlpi_phnum; i++) {
		char *start = (char *)info->dlpi_addr + info->dlpi_phdr[i].p_vaddr;

		if (info->dlpi_phdr[i].p_type == PT_GNU_EH_FRAME)
			found.dlfo_eh_frame = start;
		if (info->dlpi_phdr[i].p_type != PT_LOAD)
			continue;
		found.dlfo_map_start = found.dlfo_map_start ?: start;
		found.dlfo_map_end = start + info->dlpi_phdr[i].p_memsz;
	}
	/* The first is the executable, to which glibc gives no name. */
	object->map.l_name = object == objects ? "" : (char *)info->dlpi_name;
	object->found = found;
}

static int add_if_new(struct dl_phdr_info *info, size_t size, void *data)
{
	unsigned int *visited = data, index = (*visited)++;

	if (index == __atomic_load_n(&nr_objects, __ATOMIC_ACQUIRE)) {
		describe(&objects[index], info);
		/* Pairs with the loads here and in look_up(). */
		__atomic_compare_exchange_n(&nr_objects, &index, index + 1, false, __ATOMIC_RELEASE,
					    __ATOMIC_RELAXED);
	}
	return *visited == ARRAY_SIZE(objects);
}

static int look_up(void *address, struct dl_find_object *result)
{
	unsigned int count = __atomic_load_n(&nr_objects, __ATOMIC_ACQUIRE);

	for (const struct object *object = objects; object < objects + count; object++) {
		const struct dl_find_object *found = &object->found;

		if (address >= found->dlfo_map_start && address < found->dlfo_map_end) {
			*result = *found;
			return 0;
		}
	}
	return -1;
}

static int find_object(void *address, struct dl_find_object *result)
{
	unsigned int visited = 0;

	if (!look_up(address, result))
		return 0;
	__real_dl_iterate_phdr(add_if_new, &visited);
	return look_up(address, result);
}

/* None of that holds in a child that uses glibc. */
object_finder objects_choose_finder(void)
{
	return find_symbol(RTLD_NEXT, "gnu_get_libc_version") ? NULL : find_object;
}

#endif
