// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/* A heap's ceiling: the module's if there is one, else from files; and the process's budget. */
#include <stdio.h>

#include "heap.h"
#include "process.h"
#include "room.h"

#define MAX_STEP	(4 * MiB)
#define PLENTY		GiB
/* With less than this to give back, a heap is not worth waking. */
#define WORTH_WAKING	(4 * MiB)
#define SHORT_ROOM	(16 * MiB)
#define IDLE_NS		(SEC / 2)
#define PEACE_NS	(30 * SEC)

static uint64_t module_ceiling(struct extmem_state *state)
{
	return state->limits.family ? LOAD(extmem_state_page(state)->ceiling) : 0;
}

static uint64_t room_ceiling(struct extmem_state *state)
{
	uint64_t ceiling = module_ceiling(state);

	return MAX(ceiling, state->limits.file_ceiling) ?: MAX_TOTAL;
}

uint64_t extmem_limits_ceiling(struct extmem_state *state)
{
	uint64_t ceiling = room_ceiling(state);

	ceiling = MIN(ceiling, state->limits.budget_ceiling);
	return MAX(ceiling, extmem_pace_least_ceiling(&state->pace));
}

/* Which of the two sets the ceiling. */
enum extmem_reason extmem_limits_reason(struct extmem_state *state)
{
	if (state->limits.budget_ceiling < room_ceiling(state))
		return EXTMEM_REASON_BUDGET;
	return EXTMEM_REASON_CEILING;
}

uint64_t extmem_limits_room(struct extmem_state *state)
{
	struct extmem_limits *limits = &state->limits;

	if (!limits->family)
		return limits->file_room;
	return MAX(LOAD(extmem_state_page(state)->room), limits->file_room);
}

static uint64_t step_for(uint64_t room)
{
	return clamp(room / 32, GRAIN, MAX_STEP);
}

/*
 * Everyone who shares the room sees it shrink as the others grow. So if each lets
 * itself grow to twice what is left, all collect before it is gone.
 */
static uint64_t ceiling_from(struct extmem_state *state, uint64_t total, uint64_t room)
{
	return MAX(MIN(state->pace.floor + 2 * room, total + room), 1);
}

static void read_alone(struct extmem_state *state, uint64_t total)
{
	struct extmem_page *page = extmem_state_page(state);
	struct extmem_limits *limits = &state->limits;
	struct extmem_room room = { 0 };
	uint64_t slab;

	if (extmem_room_read(&room, &slab)) {
		/* Perhaps the process is out of descriptors. What was last known stands. */
		limits->file_room = limits->file_ceiling ? limits->file_room : MAX_TOTAL;
		return;
	}
	limits->file_room = room.room;
	limits->file_ceiling = ceiling_from(state, total, room.room);
	STORE(page->own_ceiling, limits->file_ceiling);
	STORE(page->own_room, room.room);
	STORE(page->own_limit, room.limit);
}

static void refresh_alone(struct extmem_state *state, uint64_t total, enum extmem_refresh how)
{
	struct extmem_limits *limits = &state->limits;
	uint64_t now = extmem_clock_ns(CLOCK_MONOTONIC);
	/* Nothing fills memory at 16 GiB a second. */
	bool recent = now - limits->read_at < MIN(limits->file_room / 16, SEC);

	if (how == REFRESH_ROUTINE && limits->file_room > PLENTY && recent)
		return;
	limits->read_at = now;
	read_alone(state, total);
	extmem_events_receive(state);
}

/* The module cannot tell reclaimable slab from memory in use, and so finds no room beside it. */
static void allow_for_slab(struct extmem_state *state, uint64_t total)
{
	struct extmem_limits *limits = &state->limits;
	struct extmem_room room = { 0 };
	uint64_t slab;

	if (extmem_room_read(&room, &slab) || slab < SHORT_ROOM)
		return;
	limits->file_room = MIN(room.room, LOAD(extmem_state_page(state)->room) + slab);
	limits->file_ceiling = MIN(ceiling_from(state, total, limits->file_room),
				   total + 2 * step_for(limits->file_room));
}

static void refresh_attached(struct extmem_state *state, uint64_t total, enum extmem_refresh how)
{
	state->limits.file_ceiling = 0;
	state->limits.file_room = 0;
	if (how == REFRESH_ROUTINE)
		return;
	extmem_link_sample(state, how == REFRESH_EXACT);
	if (how == REFRESH_EXACT || total + GRAIN > module_ceiling(state))
		allow_for_slab(state, total);
}

void extmem_limits_refresh(struct extmem_state *state, uint64_t total, enum extmem_refresh how)
{
	struct extmem_limits *limits = &state->limits;

	if (limits->family && (!module_ceiling(state) || state->heap->systemd.open))
		extmem_events_receive(state);
	if (!limits->family)
		refresh_alone(state, total, how);
	if (limits->family)
		refresh_attached(state, total, how);

	limits->read_total = total;
	limits->read_step = limits->family ? MAX_TOTAL : step_for(limits->file_room);
	limits->budget_ceiling = MAX_TOTAL;
	if (extmem_settings.budget) {
		uint64_t others = minus(extmem_process_bytes(), total);

		limits->budget_ceiling = minus(extmem_settings.budget, others);
		limits->read_step = MIN(limits->read_step, step_for(extmem_settings.budget));
	}
}

/* With no module to wake it, a heap that holds memory looks for itself. */
uint64_t extmem_limits_due(struct extmem_state *state)
{
	struct extmem_limits *limits = &state->limits;

	if (limits->family || extmem_only_counting() || state->high_water < WORTH_WAKING ||
	    limits->file_room == MAX_TOTAL)
		return NEVER;
	/* As the module samples: the time that the room would last at 1 GiB a second. */
	return limits->read_at + MAX(limits->file_room, limits->spent ? 100 * MSEC : 10 * MSEC);
}

/* What the module does for idle heaps: ask once when room is short or soon will be. */
void extmem_limits_look(struct extmem_state *state)
{
	struct extmem_limits *limits = &state->limits;
	uint64_t due = extmem_limits_due(state), old_room = limits->file_room;
	uint64_t now, elapsed, total, fall;

	if (due == NEVER)
		return;
	now = extmem_clock_ns(CLOCK_MONOTONIC);
	if (due > now)
		return;
	elapsed = MAX(now - limits->read_at, MSEC);
	total = extmem_total(state, 0);
	extmem_limits_refresh(state, total, REFRESH_EXACT);
	if (limits->family)
		return;
	if (total != limits->looked_total || now - state->collected_at > PEACE_NS)
		limits->spent = false;

	fall = minus(old_room, limits->file_room) / (elapsed / MSEC) * (IDLE_NS / MSEC);
	if (total == limits->looked_total && !limits->spent &&
	    limits->file_room < MAX(SHORT_ROOM, MIN(fall, PLENTY))) {
		extmem_arm(state, EXTMEM_FULL, EXTMEM_CRITICAL, EXTMEM_REASON_PRESSURE);
		limits->spent = true;
	}
	limits->looked_total = total;
}

void extmem_limits_start(struct extmem_state *state)
{
	struct extmem_limits *limits = &state->limits;
	enum extmem_mode mode = extmem_settings.mode;

	limits->budget_ceiling = MAX_TOTAL;
	if (mode == EXTMEM_MODE_ALONE || mode == EXTMEM_MODE_OFF)
		snprintf(limits->why, sizeof(limits->why), "EXTMEM_MODE is %s",
			 extmem_mode_name(mode));
	else
		extmem_link_attach(state);
	if (!extmem_only_counting())
		extmem_limits_refresh(state, 0, REFRESH_ROUTINE);
}
