// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
#include <stdio.h>

#include "../base/settings.h"
#include "../core/request.h"
#include "decode.h"
#include "limits.h"
#include "room.h"

#define PLENTY		GiB
#define MIN_INTERVAL_NS	(10 * MSEC)
/* Growth in resident memory after which a heap that has answered is asked again. */
#define REGROWTH	(4 * MiB)

static uint64_t resident_bytes(void)
{
	struct extmem_fd statm = { 0 };
	uint64_t bytes = extmem_resident_bytes(&statm);

	extmem_fd_close(&statm);
	return bytes;
}

/* The process's resident memory, or 0 if even many more of its largest charges would fit. */
static uint64_t resident_if_it_matters(struct extmem_limits *limits, uint64_t room)
{
	uint64_t step = LOAD(limits->link.page->step), resident;

	if (room > PLENTY && room / 32 > step)
		return 0;
	resident = resident_bytes();
	return room > PLENTY && room / 32 > resident ? 0 : resident;
}

/* Returns whether it read them. */
static bool read_files(struct extmem_limits *limits, enum extmem_look how)
{
	struct extmem_reading *reading = &limits->reading;
	uint64_t slab, now = extmem_now(), elapsed = now - limits->read_at;
	struct extmem_room room = { 0 };

	/* Nothing fills memory at 16 GiB a second. */
	if (how == LOOK_ROUTINE && reading->room > PLENTY && !reading->resident &&
	    elapsed < MIN(reading->room / 16, SEC))
		return false;
	limits->read_at = now;
	/* If the process is out of descriptors, what was last known stands. */
	if (!extmem_room_read(&room, &slab)) {
		uint64_t fall = room.limit == limits->limit ? minus(reading->room, room.room) : 0;

		limits->fall_rate = extmem_policy_fall_rate(limits->fall_rate, fall, elapsed);
		limits->limit = room.limit;
		reading->room = room.room;
		reading->max_grant = MAX_TOTAL;
		reading->resident = resident_if_it_matters(limits, room.room);
		reading->others = reading->resident ?
				  minus(room.limit, room.room + reading->resident) : 0;
		STORE(limits->link.page->own_room, room.room);
		STORE(limits->link.page->own_limit, room.limit);
	}
	return true;
}

/*
 * A heap that waits for a CPU may take its step when the others have taken the room. So the
 * step shrinks once there are more than four, taking the others to be processes like this one.
 */
static uint64_t step_among_peers(const struct extmem_reading *reading)
{
	uint64_t peers = reading->resident ? reading->others / reading->resident : 0;

	return extmem_ceiling_step(4 * reading->room / MAX(1 + peers, 4));
}

/* With no module to say when the room shrinks, the heap has to look again by itself. */
static void plan_next_look(struct extmem_limits *limits)
{
	struct extmem_reading *reading = &limits->reading;
	uint64_t interval = limits->asked_at ? 10 * MIN_INTERVAL_NS : MIN_INTERVAL_NS;

	reading->registered = false;
	reading->step = MAX_TOTAL;
	reading->look_at = NEVER;
	if (!reading->max_grant)
		return;
	reading->step = reading->room > PLENTY ? reading->room / 8 : step_among_peers(reading);
	reading->look_at = limits->read_at + MAX(extmem_policy_lasts_ns(reading->room), interval);
	reading->look_if_empty = limits->vigilant;
}

/* The module cannot tell reclaimable slab from memory in use, and so finds no room beside it. */
static void allow_for_slab(struct extmem_limits *limits)
{
	struct extmem_reading *reading = &limits->reading;
	struct extmem_room room = { 0 };
	uint64_t slab;

	if (extmem_room_read(&room, &slab) || slab < EXTMEM_SHORT_ROOM)
		return;
	reading->room = MIN(room.room, LOAD(limits->link.page->room) + slab);
	reading->max_grant = 2 * extmem_ceiling_step(reading->room);
}

static void ask_module(struct extmem_limits *limits, enum extmem_look how)
{
	struct extmem_page *page = limits->link.page;

	limits->reading = EXTMEM_NO_CEILING.reading;
	limits->reading.registered = true;
	if (how == LOOK_ROUTINE)
		return;
	extmem_link_sample(&limits->link, how == LOOK_EXACT);
	if (how == LOOK_EXACT || extmem_page_total(page) + GRAIN > LOAD(page->ceiling))
		allow_for_slab(limits);
}

void extmem_limits_look(struct extmem_limits *limits, struct extmem_state *state,
			enum extmem_look how)
{
	struct extmem_link *link = &limits->link;
	bool read = false;

	if (link->family && !LOAD(link->page->ceiling))
		extmem_link_receive(link);
	if (!link->family && !extmem_only_counting()) {
		if (limits->reading.registered)
			limits->reading = EXTMEM_NO_CEILING.reading;
		read = read_files(limits, how);
		plan_next_look(limits);
	}
	if (read)
		extmem_link_receive(link);
	if (link->family)
		ask_module(limits, how);
	extmem_request_limits(state, &limits->reading, how);
}

/* Only the module can promise room, and it sees none where there is reclaimable slab. */
bool extmem_limits_claim(struct extmem_limits *limits, uint64_t bytes)
{
	return !limits->link.family || extmem_link_reserve(&limits->link, bytes) != -ENOSPC ||
	       (limits->reading.max_grant && bytes <= limits->reading.room);
}

/* Reads the module's messages, and follows it as it comes and goes. */
void extmem_limits_receive(struct extmem_limits *limits, struct extmem_state *state)
{
	extmem_link_receive(&limits->link);
	if (limits->reading.registered != !!limits->link.family) {
		extmem_limits_look(limits, state, LOOK_ROUTINE);
		return;
	}
	/* A message that has been read wakes nobody, so take its request from the page now. */
	extmem_lock(state);
	extmem_review(state);
	extmem_unlock(state);
}

static bool has_answered(struct extmem_limits *limits, uint64_t total)
{
	return !(LOAD(limits->link.page->flags) & EXTMEM_HEAP_F_DECLINED) &&
	       limits->read_at - limits->asked_at < EXTMEM_PEACE_NS &&
	       distance(total, limits->asked_total) < EXTMEM_MIN_GRANT &&
	       resident_bytes() < limits->asked_resident + REGROWTH;
}

/*
 * What the module does for a heap that will not meet its ceiling, because it is idle or
 * its garbage is not reported: ask once when room is short, or soon will be.
 */
void extmem_limits_tend(struct extmem_limits *limits, struct extmem_state *state)
{
	uint64_t total, idle_total = limits->idle_total;

	if (extmem_now() < limits->reading.look_at)
		return;
	extmem_limits_look(limits, state, LOOK_EXACT);
	total = extmem_page_total(limits->link.page);
	limits->idle_total = total;
	if (limits->link.family || !limits->reading.max_grant)
		return;
	if (limits->asked_at && !has_answered(limits, total))
		limits->asked_at = 0;
	if (limits->asked_at || distance(total, idle_total) >= GRAIN / 2 ||
	    limits->reading.room >= extmem_policy_wanted_room(limits->limit, limits->fall_rate))
		return;
	limits->asked_at = limits->read_at;
	limits->asked_total = total;
	limits->asked_resident = resident_bytes();
	extmem_request(state, EXTMEM_FULL, EXTMEM_CRITICAL, EXTMEM_REASON_PRESSURE);
}

/* @limits has no open socket, and keeps only @vigilant. */
void extmem_limits_start(struct extmem_limits *limits, struct extmem_state *state)
{
	enum extmem_mode mode = extmem_settings.mode;

	*limits = (struct extmem_limits){
		.link.page = extmem_state_page(state),
		.reading = EXTMEM_NO_CEILING.reading,
		.vigilant = limits->vigilant,
	};
	if (mode == EXTMEM_MODE_ALONE || mode == EXTMEM_MODE_OFF)
		snprintf(limits->link.why, sizeof(limits->link.why), "EXTMEM_MODE is %s",
			 extmem_mode_name(mode));
	else
		extmem_link_attach(&limits->link);
	extmem_limits_look(limits, state, LOOK_ROUTINE);
}
