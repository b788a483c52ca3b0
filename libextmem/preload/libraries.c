// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/*
 * The owner of an allocation is the first library on its stack that does not merely allocate
 * for others, as libc and glib do. A runtime allocates for others too: Nokogiri has libxml2
 * call ruby_xmalloc(). So it is passed over if a library is only a few frames behind it.
 */
#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <unistd.h>

#include "libraries.h"
#include "next.h"

#define MAPS_HEAP	EXTMEM_LIBRARY_MAPS_HEAP
#define WHOLE_HEAP	(EXTMEM_LIBRARY_MAPS_HEAP | EXTMEM_LIBRARY_MALLOCS_HEAP)
#define WRAPPER_FRAMES	3
#define NO_FILE		0

struct clue {
	const char *text;
	uint8_t flags;
};

/* A runtime may be linked into an executable of any name. */
static const struct clue runtime_symbols[] = {
	{ "Py_GetVersion", WHOLE_HEAP }, { "ruby_init", WHOLE_HEAP }, { "lua_gc", WHOLE_HEAP },
	{ "R_gc", WHOLE_HEAP }, { "zend_gc_get_status", WHOLE_HEAP },
	{ "_ZN2v82V810GetVersionEv", MAPS_HEAP },
};

/* These are always in files of their own, which may be loaded later. */
static const struct clue runtime_files[] = {
	{ "libjvm.so", MAPS_HEAP }, { "libcoreclr.so", MAPS_HEAP }, { "libclrgc", MAPS_HEAP },
	{ "libmozjs-", WHOLE_HEAP },
};

static const char *const middlemen[] = {
	"libc.so", "ld-linux", "ld-musl", "libstdc++.", "libc++", "libgcc_s.", "libglib-2.",
	"libgobject-2.", "libffi", "libjemalloc.", "libmimalloc.", "libtcmalloc", "libtbbmalloc",
	"libasan.", "libtsan.", "libextmem",
};

struct extmem_library libraries[EXTMEM_MAX_LIBRARIES] = {
	[NO_FILE] = { .hash = 1, .named = true, .name = "(unknown code)" },
};

static bool begins_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

static const char *file_of(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

/* Our drivers and adapters are in folders of this name. */
static bool is_middleman(const char *path)
{
	const char *file = file_of(path);
	size_t folder = strlen("/extmem/");

	for (size_t i = 0; i < ARRAY_SIZE(middlemen); i++)
		if (begins_with(file, middlemen[i]))
			return true;
	return (size_t)(file - path) >= folder && begins_with(file - folder, "/extmem/");
}

/* NULL for code that is in no file, and "" for the executable. */
static const char *path_at(uintptr_t address)
{
	struct dl_find_object object;

	if (!next._dl_find_object || next._dl_find_object((void *)address, &object))
		return NULL;
	return object.dlfo_link_map->l_name;
}

static NOINLINE void describe(struct extmem_library *library, const char *path)
{
	char executable[512] = "";
	const char *name;

	if (!*path)
		path = readlink("/proc/self/exe", executable, sizeof(executable) - 1) > 0 ?
		       executable : "(executable)";
	name = file_of(path);
	memcpy(library->name, name, strnlen(name, sizeof(library->name) - 1));
	for (size_t i = 0; i < ARRAY_SIZE(runtime_files); i++)
		if (begins_with(name, runtime_files[i].text))
			__atomic_or_fetch(&library->flags, runtime_files[i].flags,
					  __ATOMIC_RELAXED);
	__atomic_store_n(&library->named, true, __ATOMIC_RELEASE);
}

static uint8_t index_of(const char *path)
{
	uint64_t hash = 0xcbf29ce484222325ULL;

	if (!path)
		return NO_FILE;
	/* FNV-1a */
	for (const char *c = path; *c; c++)
		hash = (hash ^ (unsigned char)*c) * 0x100000001b3ULL;
	for (int step = 0; step < EXTMEM_MAX_LIBRARIES; step++) {
		uint8_t index = (hash >> 32) + step;
		uint64_t found = 0;

		if (__atomic_compare_exchange_n(&libraries[index].hash, &found, hash, false,
						__ATOMIC_RELAXED, __ATOMIC_RELAXED))
			describe(&libraries[index], path);
		if (!found || found == hash)
			return index;
	}
	return NO_FILE;
}

static uint8_t flags_of(uint8_t index)
{
	return __atomic_load_n(&libraries[index].flags, __ATOMIC_RELAXED);
}

static uint8_t mark(const char *path, uint8_t flags)
{
	uint8_t index = index_of(path);

	if (index != NO_FILE)
		__atomic_or_fetch(&libraries[index].flags, flags, __ATOMIC_RELAXED);
	return index;
}

void libraries_mark(const void *code, uint8_t flags)
{
	mark(path_at((uintptr_t)code), flags);
}

uint8_t libraries_choose_owner(const uintptr_t *frames, int depth, bool mapping)
{
	const char *first = path_at(frames[0] - 1);
	int runtime_frames = 0;
	uint8_t runtime = NO_FILE;

	if (mapping && first && first == path_at((uintptr_t)next.malloc))
		return mark(first, EXTMEM_LIBRARY_ALLOCATOR);
	for (int i = 0; i < depth && runtime_frames <= WRAPPER_FRAMES; i++) {
		const char *path = path_at(frames[i] - 1);
		uint8_t index;

		if (!path)
			break;
		if (is_middleman(path))
			continue;
		index = index_of(path);
		if (mapping || !(flags_of(index) & EXTMEM_LIBRARY_MALLOCS_HEAP))
			return index;
		runtime = index;
		runtime_frames++;
	}
	return runtime_frames ? runtime : index_of(first);
}

void libraries_find_runtimes(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(runtime_symbols); i++)
		libraries_mark(find_symbol(RTLD_DEFAULT, runtime_symbols[i].text),
			       runtime_symbols[i].flags);
}
