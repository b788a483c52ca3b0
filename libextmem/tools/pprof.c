// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/*
 * A profile in pprof's format. Each stack is its frames, then its line of script, and at the
 * root its owner, so that "pprof -top -cum" ranks the owners as "why" does.
 */
#include <errno.h>
#include <inttypes.h>
#include <zlib.h>

#include "cli.h"
#include "pprof.pb-c.h"
#include "profile.h"

struct writer {
	GPtrArray *memory;	/* frees all that follows */
	GPtrArray *strings, *samples, *locations, *functions;
	GHashTable *string_ids, *location_ids;
};

static void *keep(struct writer *writer, void *block)
{
	g_ptr_array_add(writer->memory, block);
	return block;
}

/* A copy of a value, and an array whose one element points to such a copy. */
#define KEPT(writer, value)	keep(writer, g_memdup2(&(value), sizeof(value)))
#define ONE(writer, value)	KEPT(writer, (void *){ KEPT(writer, value) })

static int64_t string_id(struct writer *writer, const char *text)
{
	void *id;

	if (!g_hash_table_lookup_extended(writer->string_ids, text, NULL, &id)) {
		char *copy = keep(writer, g_strdup(text));

		id = GSIZE_TO_POINTER(writer->strings->len);
		g_ptr_array_add(writer->strings, copy);
		g_hash_table_insert(writer->string_ids, copy, id);
	}
	return GPOINTER_TO_SIZE(id);
}

/* Each location has a function of its own, with the same id. */
static uint64_t location_id(struct writer *writer, const char *name, const char *file,
			    uint64_t number)
{
	g_autofree char *key = g_strconcat(name, "\n", file, NULL);
	uint64_t id = GPOINTER_TO_SIZE(g_hash_table_lookup(writer->location_ids, key));
	Pprof__Function function = PPROF__FUNCTION__INIT;
	Pprof__Location location = PPROF__LOCATION__INIT;
	Pprof__Line line = PPROF__LINE__INIT;

	if (id)
		return id;
	id = writer->locations->len + 1;
	g_hash_table_insert(writer->location_ids, keep(writer, g_steal_pointer(&key)),
			    GSIZE_TO_POINTER(id));
	function.id = id;
	function.name = string_id(writer, name);
	function.file = string_id(writer, file);
	g_ptr_array_add(writer->functions, KEPT(writer, function));
	line.function_id = id;
	line.number = number;
	location.id = id;
	location.mapping_id = 1;
	location.n_lines = 1;
	location.lines = ONE(writer, line);
	g_ptr_array_add(writer->locations, KEPT(writer, location));
	return id;
}

static void add_sample(struct writer *writer, const char *owner, const json_t *stack)
{
	const json_t *frame, *frames = json_object_get(stack, "frames");
	uint64_t *ids = keep(writer, g_new(uint64_t, json_array_size(frames) + 2));
	int64_t bytes = get_number(stack, "bytes");
	uint64_t number = get_number(stack, "line");
	const char *script = get_text(stack, "script");
	g_autofree char *line = g_strdup_printf("%s:%" PRIu64, script, number);
	Pprof__Sample sample = PPROF__SAMPLE__INIT;
	Pprof__Label label = PPROF__LABEL__INIT;

	sample.location_ids = ids;
	for_each_row(frame, frames)
		*ids++ = location_id(writer, get_text(frame, "function"),
				     get_text(frame, "module"), 0);
	if (number)
		*ids++ = location_id(writer, line, script, number);
	*ids++ = location_id(writer, owner, "", 0);
	sample.n_location_ids = ids - sample.location_ids;
	sample.n_values = 1;
	sample.values = KEPT(writer, bytes);
	label.key = string_id(writer, "library");
	label.text = string_id(writer, owner);
	sample.n_labels = 1;
	sample.labels = ONE(writer, label);
	g_ptr_array_add(writer->samples, KEPT(writer, sample));
}

static void add_samples(struct writer *writer, const json_t *profile)
{
	g_autoptr(json_t) owners = profile_owners(profile);
	json_t *owner, *stack;

	for_each_row(owner, owners)
		for_each_row(stack, json_object_get(owner, "stacks"))
			add_sample(writer, get_text(owner, "name"), stack);
}

static void write_message(const char *path, const Pprof__Profile *message)
{
	size_t size = pprof__profile__get_packed_size(message);
	uint8_t *packed = g_malloc(size);
	gzFile file = gzopen(path, "wbe");

	pprof__profile__pack(message, packed);
	if (!file || gzfwrite(packed, 1, size, file) != size || gzclose(file) != Z_OK)
		die("cannot write %s: %s", path, strerror(errno));
	g_free(packed);
}

void pprof_write(const char *path, const json_t *profile)
{
	g_autoptr(GPtrArray) memory = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) strings = g_ptr_array_new(), samples = g_ptr_array_new();
	g_autoptr(GPtrArray) locations = g_ptr_array_new(), functions = g_ptr_array_new();
	g_autoptr(GHashTable) string_ids = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GHashTable) location_ids = g_hash_table_new(g_str_hash, g_str_equal);
	struct writer writer = { memory, strings, samples, locations, functions, string_ids,
				 location_ids };
	Pprof__Profile message = PPROF__PROFILE__INIT;
	Pprof__Mapping mapping = PPROF__MAPPING__INIT;
	Pprof__Unit unit = PPROF__UNIT__INIT;

	/* The format has the empty string first. */
	string_id(&writer, "");
	unit.measure = string_id(&writer, "inuse_space");
	unit.unit = string_id(&writer, "bytes");
	/* This tells pprof that it need not look for any file's symbols. */
	mapping.id = 1;
	mapping.file = string_id(&writer, get_text(profile, "comm"));
	mapping.has_functions = true;
	add_samples(&writer, profile);

	message.time_ns = g_get_real_time() * 1000;
	message.n_units = 1;
	message.units = ONE(&writer, unit);
	message.n_mappings = 1;
	message.mappings = ONE(&writer, mapping);
	message.n_samples = samples->len;
	message.samples = (void *)samples->pdata;
	message.n_locations = locations->len;
	message.locations = (void *)locations->pdata;
	message.n_functions = functions->len;
	message.functions = (void *)functions->pdata;
	message.n_strings = strings->len;
	message.strings = (void *)strings->pdata;
	write_message(path, &message);
}
