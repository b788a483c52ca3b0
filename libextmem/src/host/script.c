// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/* Types, sizes and figures, as every script API offers them. */
#include <stdio.h>
#include <string.h>

#include "../base/error.h"
#include "../core/charge.h"
#include "../core/state.h"
#include "decode.h"
#include "runtime.h"

/* Types that are named after classes must leave room for those that are asked for. */
#define MAX_CLASS_TYPES	(EXTMEM_MAX_TYPES * 2 / 3)

/* A type's name is padded with zeros. */
static bool is_called(const struct extmem_type *type, const char *name, size_t len)
{
	return len - 1 < EXTMEM_MAX_NAME && type->name[len - 1] && !type->name[len] &&
	       !memcmp(type->name, name, len);
}

static struct extmem_type *new_type(struct extmem_heap *heap, const char *name, size_t len)
{
	char text[EXTMEM_MAX_NAME + 2] = "";
	struct extmem_type *type;

	if (memchr(name, '\0', len)) {
		extmem_fail(EINVAL, "a type's name cannot hold a zero byte");
		return NULL;
	}
	memcpy(text, name, MIN(len, sizeof(text) - 1));
	return extmem_type(heap, text, NULL, &type) ? NULL : type;
}

/* Takes no lock for a type that exists. Makes no new one if there are @most already. */
static struct extmem_type *type_named(struct extmem_heap *heap, const char *name, size_t len,
				      unsigned int most)
{
	struct extmem_state *state = extmem_heap_state(heap);
	unsigned int count = state ? extmem_page_nr_types(extmem_state_page(state)) : 0;

	for (struct extmem_type *type = heap->types; type < heap->types + count; type++)
		if (is_called(type, name, len))
			return type;
	return count < most ? new_type(heap, name, len) : NULL;
}

struct extmem_type *extmem_runtime_type(struct extmem_runtime *runtime, const char *name,
					size_t len)
{
	return type_named(runtime->heap, name, len, UINT32_MAX);
}

struct extmem_type *extmem_runtime_class_type(struct extmem_runtime *runtime, const char *name,
					      size_t len, const char *fallback)
{
	struct extmem_type *type = NULL;

	if (name && len > EXTMEM_MAX_NAME) {
		/* Not in the middle of a character. */
		for (len = EXTMEM_MAX_NAME; len && (name[len] & 0xc0) == 0x80;)
			len--;
	}
	if (name)
		type = type_named(runtime->heap, name, len, MAX_CLASS_TYPES);
	return type ?: extmem_runtime_type(runtime, fallback, strlen(fallback));
}

struct extmem_type *extmem_runtime_type_of(struct extmem_runtime *runtime,
					   const struct extmem_charge *charge)
{
	return extmem_charge_type(charge, runtime->heap);
}

int extmem_runtime_set(struct extmem_runtime *runtime, struct extmem_charge *charge,
		       struct extmem_type *type, uint64_t bytes)
{
	int status;

	extmem_about_to_poll = true;
	status = extmem_set(charge, type, bytes);
	extmem_about_to_poll = false;
	if (status < 0)
		return status;
	extmem_runtime_poll(runtime);
	return 0;
}

void extmem_runtime_listen(struct extmem_runtime *runtime,
			   void (*listener)(void *ctx, const char *reason, const char *level),
			   void *ctx)
{
	runtime->listener = listener;
	runtime->listener_ctx = ctx;
}

static void name_abilities(uint32_t abilities, char *text, size_t size)
{
	static const char *const names[] = { "young", "busy", "asleep", "threads", "fork", "hold" };
	size_t len = 0;

	*text = '\0';
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (abilities & 1U << i)
			len += snprintf(text + len, size - len, "%s%s", len ? " " : "", names[i]);
}

int extmem_runtime_report(struct extmem_runtime *runtime, const struct extmem_report *report,
			  void *ctx)
{
	struct extmem_type_stats type = { .size = sizeof(type) };
	struct extmem_stats stats = { .size = sizeof(stats) };
	int err = extmem_stats(runtime->heap, &stats);
	char abilities[64];
	const char *name;
	uint64_t value;

	if (err)
		return err;
	name_abilities(runtime->driver.abilities, abilities, sizeof(abilities));
	report->text(ctx, "mode", extmem_mode_name(stats.mode));
	report->text(ctx, "why", stats.why);
	report->text(ctx, "abilities", abilities);
	report->flag(ctx, "stalled", stats.stalled);
	for (unsigned int i = 0; (name = extmem_stats_field(&stats, i, &value)); i++)
		report->number(ctx, name, value);
	for (unsigned int i = 0; !extmem_type_stats(runtime->heap, i, &type); i++)
		report->type(ctx, type.name, type.bytes, type.objects);
	return 0;
}
