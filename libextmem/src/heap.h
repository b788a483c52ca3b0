/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* What the library's files share. */
#ifndef EXTMEM_HEAP_H
#define EXTMEM_HEAP_H

#include <errno.h>
#include <sys/queue.h>

#include <extmem.h>
#include <linux/extmem.h>

#include "pace.h"
#include "settings.h"
#include "util.h"

/* In a charge's word, above the bytes. Either makes the inline release take the slow path. */
#define WORD_UNCOUNTED	(1ULL << 62)
#define WORD_ESTIMATED	(1ULL << 61)
#define WORD_BYTES	(WORD_ESTIMATED - 1)

#define MAX_TOTAL	(1ULL << 60)
/* The floor, and what other threads have charged, are followed to within this. */
#define GRAIN		(256 * KiB)
#define BACKOFF_LEVELS	11

struct extmem_type {
	struct extmem_slot *fast_slot;	/* first, for extmem_set(); a closed gate's if uncounted */
	struct extmem_heap *heap;
	unsigned int index;
	struct extmem_type_opts opts;
	char name[EXTMEM_NAME_LEN];
};

/* The part of a heap that a forked child keeps. */
struct extmem_heap {
	struct extmem_page *page;	/* first, for extmem_pending() */
	struct extmem_heap_opts opts;
	char name[EXTMEM_NAME_LEN];
	unsigned int refs;
	bool ended;

	LIST_ENTRY(extmem_heap) link;	/* among the process's heaps */

	/* The holder's. */
	void *holder;
	unsigned int zones;
	uint64_t zone_start;

	/* Under the state's lock. */
	struct extmem_fd memfd, socket, epoll, timer, systemd;

	/* Added under the process's lock. */
	unsigned int nr_types;
	struct extmem_type types[EXTMEM_MAX_TYPES];
};

enum extmem_phase {
	PHASE_IDLE,
	PHASE_ARMED,	/* a request waits for its first poll */
	PHASE_SLICING,	/* a parked or unfinished cycle waits for the next */
	PHASE_LATE,	/* waiting for extmem_collected() */
};

struct extmem_cycle {
	enum extmem_phase phase;
	struct extmem_request request;
	enum extmem_kind done;	/* the most that the runtime has said it collected */
	uint64_t before, floor, full_floor;	/* as it began */
	uint64_t peak;		/* since its last call of collect */
	uint64_t grown;		/* between its earlier calls */
	uint64_t waiting_from;	/* the total at arming, or after the last call */
	uint64_t cost_ns;
	uint64_t late_since;
	uint32_t operator_asks;	/* that the last call of collect covers */
};

/* What has been charged since the cycle began, and so was not its to collect. */
static inline uint64_t extmem_cycle_grown(const struct extmem_cycle *cycle)
{
	return cycle->grown + minus(cycle->peak, cycle->waiting_from);
}

/* Where the ceiling comes from. */
struct extmem_limits {
	uint16_t family;	/* while registered with the module, otherwise 0 */
	char why[160];
	uint64_t file_ceiling;	/* 0 if none */
	uint64_t file_room;
	uint64_t read_at;	/* when the files were last read */
	uint64_t read_total;	/* the lowest total since then */
	uint64_t read_step;	/* the growth above it at which to read them again */
	uint64_t budget_ceiling;
	uint64_t looked_total;	/* at the last look that a timeout brought */
	bool spent;		/* such a look has asked, and the total has not moved since */
};

TAILQ_HEAD(extmem_queue, extmem_candidate);

/*
 * The part of a heap that belongs to one process. It ends with the gate, directly
 * below the shared page, and fork() zeroes it.
 */
struct extmem_state {
	struct extmem_heap *heap;
	pthread_mutex_t lock;		/* taken after the records' and before the process's */
	pthread_cond_t wake_done;
	unsigned int wakes;		/* in flight */
	bool wake_owed;
	bool systemd_is_stream;
	bool running;			/* the holder is inside collect, trim or conservative */
	unsigned int types_in_use;	/* once the heap is gone */

	struct extmem_pace pace;
	struct extmem_cycle cycle;
	struct extmem_limits limits;
	uint64_t collected_at;
	uint64_t high_water;		/* since the last trim */
	bool rising;			/* above it, with no release since */
	uint32_t answered[__EXTMEM_ASK_COUNT];
	uint64_t random;
	uint64_t verified_polls;
	uint64_t alarm;			/* when the timer fires; NEVER if it is not set */
	uint64_t bias;			/* moved out of the gate, to keep its count small */

	/* Read without the lock. */
	uint64_t due;			/* of the next dispatch, candidates aside */
	uint64_t remote_step;
	int64_t remote_seen[EXTMEM_MAX_TYPES];
	uint64_t adjusted[EXTMEM_MAX_TYPES];

	/* Under the records' lock; check_at is also read without it. */
	struct extmem_queue candidates[BACKOFF_LEVELS];
	struct extmem_candidate *checking;
	pthread_cond_t check_done;
	bool overflowed;
	uint64_t check_at;

	/* On a cache line of its own, which only the holder writes often. */
	char pad[64 - sizeof(struct extmem_gate)] __attribute__((aligned(64)));
	struct extmem_gate gate;
};

/* How deep this thread is in allocation points, and whether it holds a state's lock. */
extern __thread unsigned int extmem_allocating;
extern __thread bool extmem_locked;

static inline struct extmem_page *extmem_state_page(struct extmem_state *state)
{
	return (struct extmem_page *)(state + 1);
}

static inline struct extmem_state *extmem_page_state(void *page)
{
	return (struct extmem_state *)page - 1;
}

static inline bool extmem_state_live(const struct extmem_state *state)
{
	return LOAD(state->gate.live);
}

/* Zeroed, if this is a child that has not used the heap yet. */
static inline struct extmem_state *extmem_heap_last_state(const struct extmem_heap *heap)
{
	/* Pairs with the release store in extmem_state_create(). */
	return extmem_page_state(__atomic_load_n(&heap->page, __ATOMIC_ACQUIRE));
}

static inline bool extmem_holds(const struct extmem_state *state)
{
	return LOAD(state->gate.holder) == __builtin_thread_pointer();
}

#define extmem_count(state, field, n)	ATOMIC_ADD(extmem_state_page(state)->stats.field, n)

/* state.c */
int extmem_state_create(struct extmem_heap *heap);
void extmem_state_add_type(struct extmem_state *state, struct extmem_type *type);
void extmem_state_retire(struct extmem_state *state);
void extmem_state_put_object(struct extmem_state *state, struct extmem_page_type *slot);
uint64_t extmem_state_bytes(struct extmem_state *state, bool uncounted);
uint64_t extmem_figure(const __s64 *own, const __s64 *remote);

/* heap.c */
struct extmem_state *extmem_heap_state(struct extmem_heap *heap);
void extmem_heap_close_fds(struct extmem_heap *heap);
int extmem_check_name(const char *what, const char *name);

/* request.c */
struct extmem_saved {
	int errno_value;
	int cancel_state;
};

struct extmem_saved extmem_lock(struct extmem_state *state);
void extmem_unlock(struct extmem_state *state, struct extmem_saved saved);
uint64_t extmem_total(struct extmem_state *state, uint64_t released);
void extmem_arm(struct extmem_state *state, enum extmem_kind kind, enum extmem_level level,
		enum extmem_reason reason);
void extmem_review(struct extmem_state *state);
bool extmem_awaits_poll(const struct extmem_state *state);
int extmem_status(struct extmem_state *state);
int extmem_after_charge(struct extmem_state *state);
void extmem_after_release(struct extmem_state *state, uint64_t bytes);

/* cycle.c; called with the lock held, which they drop around callbacks */
void extmem_cycle_begin(struct extmem_state *state, uint64_t total);
bool extmem_cycle_serve(struct extmem_state *state, struct extmem_saved saved);
bool extmem_cycle_valve(struct extmem_state *state, struct extmem_saved saved);
bool extmem_cycle_collected(struct extmem_state *state, enum extmem_kind kind,
			    struct extmem_saved saved);

/* limits.c; under the lock */
enum extmem_refresh { REFRESH_ROUTINE, REFRESH_AT_CEILING, REFRESH_EXACT };
void extmem_limits_start(struct extmem_state *state);
void extmem_limits_refresh(struct extmem_state *state, uint64_t total, enum extmem_refresh how);
uint64_t extmem_limits_ceiling(struct extmem_state *state);
enum extmem_reason extmem_limits_reason(struct extmem_state *state);
uint64_t extmem_limits_room(struct extmem_state *state);
uint64_t extmem_limits_due(struct extmem_state *state);
void extmem_limits_look(struct extmem_state *state);

/* link.c; under the lock */
void extmem_link_attach(struct extmem_state *state);
void extmem_link_receive(struct extmem_state *state);
void extmem_link_sample(struct extmem_state *state, bool wait);

/* events.c; under the lock */
void extmem_events_start(struct extmem_state *state);
void extmem_events_watch(struct extmem_heap *heap, int fd);
void extmem_events_receive(struct extmem_state *state);
void extmem_events_set_alarm(struct extmem_state *state);

/* charge.c */
int extmem_charge_put(struct extmem_charge *charge, struct extmem_type *type, uint64_t bytes);

/* alloc.c */
void extmem_drain_frees(void);

#endif /* EXTMEM_HEAP_H */
