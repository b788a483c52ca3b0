// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <libiberty/demangle.h>

#include "symbols.h"

struct symbols {
	const struct target *target;
	Dwfl *dwfl;
	GHashTable *tables;	/* a module -> its functions, by address */
	GHashTable *places;	/* by address */
	GStringChunk *strings;
};

struct function {
	uint64_t start, end;
	const char *name;
};

/* The process may be in a container, and may have put anything at that path by now. */
static int find_elf(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
		    char **file_name, Elf **elf)
{
	const struct target *target = ((struct symbols *)*data)->target;
	const struct area *area = target_area_at(target, base);
	g_autofree char *path = NULL;
	struct stat st;

	/* Only root may follow that link. Others get offsets in such a file. */
	if (area && g_str_has_suffix(name, " (deleted)"))
		path = g_strdup_printf("/proc/%" PRIu64 "/map_files/%" PRIx64 "-%" PRIx64,
				       target->pid, area->start, area->end);
	else
		path = g_strdup_printf("/proc/%" PRIu64 "/root%s", target->pid, name);
	if (*name != '/' || stat(path, &st) || !S_ISREG(st.st_mode))
		return -1;
	return open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
}

/* Installed debugging symbols are used. The standard search would also ask servers for them. */
static const Dwfl_Callbacks callbacks = {
	.find_elf = find_elf,
	.find_debuginfo = dwfl_build_id_find_debuginfo,
};

struct symbols *symbols_new(void)
{
	struct symbols *symbols = g_new(struct symbols, 1);

	*symbols = (struct symbols){
		.dwfl = dwfl_begin(&callbacks),
		.tables = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
		.places = g_hash_table_new_full(NULL, NULL, NULL, g_free),
		.strings = g_string_chunk_new(4096),
	};
	return symbols;
}

void symbols_follow(struct symbols *symbols, const struct target *target)
{
	symbols->target = target;
	dwfl_report_begin_add(symbols->dwfl);
	dwfl_linux_proc_report(symbols->dwfl, target->pid);
	dwfl_report_end(symbols->dwfl, NULL, NULL);
}

void symbols_free(struct symbols *symbols)
{
	g_string_chunk_free(symbols->strings);
	g_hash_table_unref(symbols->places);
	g_hash_table_unref(symbols->tables);
	dwfl_end(symbols->dwfl);
	g_free(symbols);
}

static int by_start(const void *a, const void *b)
{
	const struct function *first = a, *second = b;

	return (first->start > second->start) - (first->start < second->start);
}

static int holds_address(const void *element, const void *address)
{
	const struct function *function = element;
	uint64_t wanted = *(const uint64_t *)address;

	return (function->start > wanted) - (function->end <= wanted);
}

/* libdw's own lookup goes through every symbol each time, and Node has a hundred thousand. */
static GArray *functions_of(struct symbols *symbols, Dwfl_Module *module)
{
	GArray *functions = g_hash_table_lookup(symbols->tables, module);
	void **data;

	if (functions)
		return functions;
	dwfl_module_info(module, &data, NULL, NULL, NULL, NULL, NULL, NULL);
	*data = symbols;
	functions = g_array_new(FALSE, FALSE, sizeof(struct function));
	for (int i = 0, count = dwfl_module_getsymtab(module); i < count; i++) {
		struct function function;
		GElf_Sym symbol;

		function.name = dwfl_module_getsym_info(module, i, &symbol, &function.start, NULL,
							NULL, NULL);
		if (!function.name || GELF_ST_TYPE(symbol.st_info) != STT_FUNC || !symbol.st_size)
			continue;
		function.end = function.start + symbol.st_size;
		g_array_append_val(functions, function);
	}
	g_array_sort(functions, by_start);
	g_hash_table_insert(symbols->tables, module, functions);
	return functions;
}

static char *function_at(struct symbols *symbols, Dwfl_Module *module, uint64_t address)
{
	GArray *functions = functions_of(symbols, module);
	const char *name;
	guint index;

	if (!g_array_binary_search(functions, &address, holds_address, &index))
		return NULL;
	name = g_array_index(functions, struct function, index).name;
	return cplus_demangle(name, DMGL_AUTO) ?: g_strndup(name, strcspn(name, "@"));
}

/* As addr2line and objdump count it. */
static uint64_t offset_in(Dwfl_Module *module, const struct area *area, uint64_t address)
{
	GElf_Addr bias;

	if (module && dwfl_module_getelf(module, &bias))
		return address - bias;
	return area ? address - area->start + area->offset : address;
}

static const char *keep(struct symbols *symbols, const char *text)
{
	g_autofree char *valid = g_utf8_make_valid(text, -1);

	return g_string_chunk_insert_const(symbols->strings, valid);
}

const struct place *symbols_find(struct symbols *symbols, uint64_t address)
{
	struct place *place = g_hash_table_lookup(symbols->places, GSIZE_TO_POINTER(address));
	g_autofree char *function = NULL, *file = NULL;
	const struct area *area;
	Dwfl_Module *module;

	if (place)
		return place;
	area = target_area_at(symbols->target, address - 1);
	area = area && !area->anonymous ? area : NULL;
	module = area ? dwfl_addrmodule(symbols->dwfl, address - 1) : NULL;
	file = area ? g_path_get_basename(area->path) : g_strdup("(unknown code)");
	function = module ? function_at(symbols, module, address - 1) : NULL;
	if (!function)
		function = g_strdup_printf("%s+0x%" PRIx64, file, offset_in(module, area, address));

	place = g_new(struct place, 1);
	*place = (struct place){ address, keep(symbols, function), keep(symbols, file),
				 keep(symbols, area ? area->path : "") };
	g_hash_table_insert(symbols->places, GSIZE_TO_POINTER(address), place);
	return place;
}
