// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
#include <inttypes.h>

#include "profile.h"
#include "text.h"
#include "verdict.h"
#include "view.h"

#define TABLE_OWNERS	8
#define DETAILED_OWNERS	3
#define STACKS		3
#define FRAMES		6
#define NAME_WIDTH	88

/* A library under this much of the process gets no row, and under five times that no stacks. */
static bool is_notable(const json_t *profile, const json_t *owner, int percent)
{
	return get_number(owner, "bytes") >= get_number(profile, "rss") / 100 * percent;
}

static G_GNUC_PRINTF(1, 2) void say(const char *format, ...)
{
	g_autofree char *printable = NULL;
	va_list args;

	va_start(args, format);
	printable = text_vformat(format, args);
	va_end(args);
	puts(printable);
}

static bool has_own_allocator(const json_t *profile, const json_t *owner)
{
	return owner != json_object_get(profile, "runtime") &&
	       get_number(owner, "mapped_bytes") > get_number(owner, "bytes") / 2;
}

static char *title_of(const json_t *profile, const json_t *owner)
{
	const char *name = get_text(owner, "name");

	if (owner == json_object_get(profile, "runtime"))
		return g_strdup_printf("the runtime's heap (%s)", name);
	if (has_own_allocator(profile, owner))
		return g_strdup_printf("%s, in memory that it maps itself", name);
	return g_strdup(name);
}

static void print_row(const json_t *profile, uint64_t bytes, const json_t *owner, const char *title)
{
	double share = 100 * (double)bytes / (double)MAX(get_number(profile, "rss"), 1);

	say("%10s %5.0f%% %10s %9s  %s", text_size(bytes).s, share,
	    owner ? text_size_change(get_number(owner, "growth_per_second")).s : "",
	    owner ? text_duration(get_number(owner, "age_ns")).s : "", title);
}

static void print_table(const json_t *profile, const json_t *owners)
{
	bool is_php = strstr(get_text(json_object_get(profile, "runtime"), "name"), "php");
	uint64_t rest = 0;
	json_t *owner;

	say("%10s %6s %10s %9s  %s", "RESIDENT", "SHARE", "GROWTH/s", "AGE", "HELD BY");
	for_each_row(owner, owners) {
		g_autofree char *title = title_of(profile, owner);

		if (owner == json_object_get(profile, "runtime") ||
		    (owner_i < TABLE_OWNERS && is_notable(profile, owner, 1)))
			print_row(profile, get_number(owner, "bytes"), owner, title);
		else
			rest += get_number(owner, "bytes");
	}
	if (rest)
		print_row(profile, rest, NULL, "smaller libraries");
	print_row(profile, get_number(profile, "allocator_free_bytes"), NULL,
		  is_php ? "PHP's extensions, which bypass the preload; or malloc() keeps it free" :
			   "nobody: malloc() keeps it free");
	print_row(profile, get_number(profile, "file_bytes"), NULL, "code and mapped files");
	print_row(profile, get_number(profile, "other_bytes"), NULL,
		  "the rest: stacks, and memory that was not seen to be allocated");
}

/* Stacks that differ only further out than the page shows are one entry. */
static json_t *merge_stacks(const json_t *owner)
{
	g_autoptr(json_t) by_look = json_object();
	json_t *stack, *frame, *merged = json_array();

	for_each_row(stack, json_object_get(owner, "stacks")) {
		g_autoptr(GString) look = g_string_new(get_text(stack, "script"));
		json_t *same;

		g_string_append_printf(look, ":%" PRIu64, get_number(stack, "line"));
		/* A line of script says more than the differences below it do. */
		for_each_row(frame, json_object_get(stack, "frames"))
			if (frame_i < FRAMES && !get_number(stack, "line"))
				g_string_append_printf(look, "\n%s", get_text(frame, "function"));
		same = json_object_get(by_look, look->str);
		if (same) {
			add_number(same, "bytes", get_number(stack, "bytes"));
			add_number(same, "others", 1);
		} else {
			same = json_copy(stack);
			json_object_set(by_look, look->str, same);
			json_array_append_new(merged, same);
		}
	}
	rows_sort(merged, "bytes");
	return merged;
}

static void print_stack(const json_t *stack)
{
	struct brief size = text_size(get_number(stack, "bytes"));
	json_t *frame;

	if (get_number(stack, "line"))
		say("  %s from %s:%" PRIu64 ", %sthrough", size.s, get_text(stack, "script"),
		    get_number(stack, "line"), get_number(stack, "others") ? "most often " : "");
	else
		say("  %s through", size.s);
	for_each_row(frame, json_object_get(stack, "frames")) {
		g_autofree char *name = text_printable(get_text(frame, "function"));
		const char *module = get_text(frame, "module");
		g_autofree char *unnamed = g_strconcat(module, "+0x", NULL);

		if (frame_i == FRAMES)
			break;
		text_clip(name, NAME_WIDTH);
		if (g_str_has_prefix(get_text(frame, "function"), unnamed))
			say("      %s", name);
		else
			say("      %s  (%s)", name, module);
	}
}

static void print_owner(const json_t *profile, const json_t *owner)
{
	g_autoptr(json_t) stacks = merge_stacks(owner);
	const char *path = get_text(owner, "path");
	json_t *stack;

	putchar('\n');
	say("%s%s holds %s:", owner == json_object_get(profile, "runtime") ? "The heap of " : "",
	    *path ? path : get_text(owner, "name"), text_size(get_number(owner, "bytes")).s);
	if (has_own_allocator(profile, owner))
		say("  It has its own allocator, so this includes what that keeps free.");
	for_each_row(stack, stacks)
		if (!stack_i || (stack_i < STACKS &&
				 get_number(stack, "bytes") >= get_number(owner, "bytes") / 10))
			print_stack(stack);
}

void verdict_print(const json_t *profile)
{
	g_autoptr(json_t) owners = profile_owners(profile);
	json_t *owner;

	say("pid %" PRIu64 " (%s) has %s resident.", get_number(profile, "pid"),
	    get_text(profile, "comm"), text_size(get_number(profile, "rss")).s);
	if (get_flag(profile, "collected"))
		say("It had %s before a full collection, which found %s of garbage.",
		    text_size(get_number(profile, "rss_before")).s,
		    text_size(get_number(profile, "garbage_bytes")).s);
	else
		say("It did not collect (%s), so some of this may be garbage.",
		    get_text(profile, "not_collected_because"));
	putchar('\n');
	print_table(profile, owners);
	for_each_row(owner, owners)
		if (owner_i < DETAILED_OWNERS && is_notable(profile, owner, 5))
			print_owner(profile, owner);
}
