// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
#include "counters.h"
#include "figures.h"

#define COUNTER(member, ATTRIBUTE, FOLD, help) \
	{ #member, EXTMEM_A_##ATTRIBUTE, offsetof(struct extmem_page_stats, member), FOLD_##FOLD, \
	  help },

const struct counter counters[] = { EXTMEM_COUNTERS(COUNTER) {} };

const struct heap_flag heap_flags[] = {
	{ EXTMEM_HEAP_F_STALLED, "stalled", "stalled",
	  "a request has waited too long for its collection to begin or end" },
	{ EXTMEM_HEAP_F_OBSERVE, "observe", "observe" },
	{ EXTMEM_HEAP_F_AWAITS_TURN, "awaits_turn", "waiting",
	  "its finalizers wait for the event loop to turn" },
	{ EXTMEM_HEAP_F_DECLINED, "declined", "declined",
	  "its runtime declined the last request to collect" },
	{ EXTMEM_HEAP_F_LIMITED, "limited", "limited",
	  "the system denied it something, so extmem does less" },
	{}
};

void fold_number(json_t *row, const char *key, enum fold fold, uint64_t value)
{
	if (fold == FOLD_MAX)
		set_number(row, key, MAX(get_number(row, key), value));
	else
		add_number(row, key, value);
}

void set_heap_flags(json_t *row, uint32_t flags)
{
	for (const struct heap_flag *flag = heap_flags; flag->key; flag++)
		json_object_set_new(row, flag->key, json_boolean(flags & flag->bit));
}
