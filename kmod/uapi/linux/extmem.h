/* SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR BSD-3-Clause) */
/*
 * The page that a heap shares with the extmem module, and the generic netlink
 * family that Documentation/netlink/specs/extmem.yaml describes.
 */
#ifndef _UAPI_LINUX_EXTMEM_H
#define _UAPI_LINUX_EXTMEM_H

#include <linux/types.h>

#define EXTMEM_PAGE_MAGIC	0x6d747865	/* "extm" */
#define EXTMEM_PAGE_VERSION	1
#define EXTMEM_PAGE_BYTES	4096
#define EXTMEM_MEMFD_NAME	"extmem"

#define EXTMEM_NAME_LEN		32	/* with the NUL */
#define EXTMEM_PAGE_TYPES	48
#define EXTMEM_PAGE_LANES	32

/* A trigger that every total is above. */
#define EXTMEM_TRIGGER_NOW	(-0x7fffffffffffffffLL - 1)

enum extmem_heap_flags {
	/* A collection has been owed, or its finalizers awaited, for too long. */
	EXTMEM_HEAP_F_STALLED	= 1 << 0,
	/* The heap only counts: it needs no share, and answers no request. */
	EXTMEM_HEAP_F_OBSERVE	= 1 << 1,
	/* Collections free nothing, as finalizers wait for an event loop that does not turn. */
	EXTMEM_HEAP_F_AWAITS_TURN	= 1 << 2,
	/* The system has denied the library something, so it does less. */
	EXTMEM_HEAP_F_LIMITED	= 1 << 3,
	/* The runtime declined the last request. */
	EXTMEM_HEAP_F_DECLINED	= 1 << 4,
};

enum extmem_type_flags {
	/* Shown apart, and left out of the heap's bytes and objects. */
	EXTMEM_TYPE_F_UNCOUNTED	= 1 << 0,
};

/* What the module asks of a heap. */
enum extmem_ask {
	EXTMEM_ASK_MODERATE,	/* room is running out */
	EXTMEM_ASK_CRITICAL,	/* room has run out, or a request has gone unanswered */
	EXTMEM_ASK_OPERATOR,	/* EXTMEM_CMD_COLLECT */

	__EXTMEM_ASK_COUNT
};

/*
 * A lane holds what one thread has lately added to one type, so that threads
 * need not share a cache line. It is one word, which only that thread writes:
 * signed bytes, above objects plus a bias, above the type's index. Lanes lie
 * in the last slots, where few heaps have a type, and have nothing to do with
 * the type in their slot.
 */
#define EXTMEM_LANE_SLOT(nr)		(EXTMEM_PAGE_TYPES - 1 - (nr))
#define EXTMEM_LANE_OBJECTS_SHIFT	6
#define EXTMEM_LANE_BYTES_SHIFT		13
#define EXTMEM_LANE_BIAS		64

/*
 * Written by the process. A figure is the sum of its two halves and of the
 * type's lanes. Any of them may be negative; a negative sum reads as 0.
 */
struct extmem_page_type {
	/* Plain stores, by the thread that holds the heap. */
	__s64 bytes;
	__s64 objects;
	/* Atomic additions, by every other thread. */
	__s64 remote_bytes;
	__s64 remote_objects;
	/* Constant once nr_types covers this slot. */
	char name[EXTMEM_NAME_LEN];
	__u32 flags;
	/* Counts only once nr_lanes covers it. */
	__s32 lane;
};

/* Written by the process, for people. The module only watches collections change. */
struct extmem_page_stats {
	__u64 peak_bytes;		/* readers take max(peak_bytes, bytes) */
	__u64 requests;
	__u64 collections;		/* young and full, run for a request */
	__u64 full_collections;
	__u64 futile_collections;	/* full ones that gave back next to nothing */
	__u64 freed_bytes;
	__u64 collect_ns;
	__u64 max_pause_ns;
	__u64 slices;
	__u64 trims;
	__u64 errors;			/* refused sizes and deltas */
	__u64 violations;		/* refused polls */
	__u64 zone_bytes;
	__u64 valve_firings;
	__u64 valve_in_cycle;
	__u64 max_poll_wait_bytes;
	__u64 candidates;		/* borrowed objects that await a check */
	__u64 candidate_overflows;
	__u64 reserved[30];
};

/*
 * Every field is naturally aligned, and is read and written whole. The module
 * reads a field once for each use and trusts none. New fields take the place
 * of reserved ones, which are zero.
 *
 * A heap's bytes are the sum over its first nr_types types, uncounted ones
 * aside.
 */
struct extmem_page {
	/* Written by the process before it registers. */
	__u32 magic;
	__u32 version;
	char name[EXTMEM_NAME_LEN];

	/* Written by the process; nr_types with release order, after the slot. */
	__u32 nr_types;
	__u32 flags;

	/*
	 * Written by both. A charge that passes trigger, and a safe point that
	 * finds pending set, make the process read the module's fields. After
	 * changing ceiling for the worse, or clearing it, the module stores
	 * EXTMEM_TRIGGER_NOW with release order; after raising an ask it also
	 * stores 1 to pending. The process stores its own values, issues a
	 * full barrier, and then reads the module's fields again.
	 */
	__s64 trigger;
	__u32 pending;

	/* Written by the process with release order, after the lane. */
	__u32 nr_lanes;

	/* Written by the module. */
	__u64 id;
	__u64 ceiling;		/* never 0 while registered; 0 after rmmod */
	__u64 room;		/* of the tightest domain, at the last sample */
	__u32 asked[__EXTMEM_ASK_COUNT];	/* each ask adds 1; they wrap */
	__u32 reserved1[7];

	/* Written by the process, for the module to share by. */
	__u64 floor;		/* the lowest total since the last collection */
	__u64 headroom;		/* the growth at which it would like to collect */
	__u64 high_water;	/* the highest total since the last trim */
	__u64 cost_ns;		/* of a full collection; 0 if unknown */
	__u32 served;		/* the sum of asked[] that it has collected for */
	__u32 collector;	/* gettid() of the thread that is collecting, or 0 */

	/* Written by a process that has no module, from the files it can see. */
	__u64 own_ceiling;
	__u64 own_room;
	__u64 own_limit;

	/* Written by the process, for the module to share by. */
	__u64 step;		/* the largest recent charge */
	__u64 reserved3[7];

	struct extmem_page_stats stats;
	struct extmem_page_type types[EXTMEM_PAGE_TYPES];
};

#define EXTMEM_FAMILY_NAME	"extmem"
#define EXTMEM_FAMILY_VERSION	1

enum {
	/* ADDRESS -> ID. One heap to a socket; it lasts until the socket closes. */
	EXTMEM_CMD_REGISTER = 1,
	/* do: ID; dump: optionally PID. A message to a heap, with its types. */
	EXTMEM_CMD_HEAP_GET,
	/* do: PID; dump. A message to a process, with the sums of its heaps. */
	EXTMEM_CMD_PROCESS_GET,
	/* dump */
	EXTMEM_CMD_DOMAIN_GET,
	/* PID -> HEAPS, the number that were asked. */
	EXTMEM_CMD_COLLECT,
	/*
	 * From a registered socket; no reply. Refreshes ceiling and room before
	 * the send returns, unless they are very recent. With WAIT it blocks
	 * until a sample that began after the call has ended.
	 */
	EXTMEM_CMD_SAMPLE,
	/* To a registered socket: ID, ASK. It only says "look at the page". */
	EXTMEM_CMD_PRESSURE_NTF,
	/* dump: the last figures of recently ended heaps, as HEAP_GET has them. */
	EXTMEM_CMD_ENDED_GET,
	/*
	 * From a registered socket: BYTES; no reply. Promises the heap that much
	 * room until its total rises, or for a second. ENOSPC if there is not that
	 * much beyond what other heaps have been promised.
	 */
	EXTMEM_CMD_RESERVE,

	__EXTMEM_CMD_MAX,
	EXTMEM_CMD_MAX = (__EXTMEM_CMD_MAX - 1)
};

enum {
	EXTMEM_A_PAD = 1,
	EXTMEM_A_ADDRESS,		/* u64 */
	EXTMEM_A_ID,			/* u64 */
	EXTMEM_A_PID,			/* u32 */
	EXTMEM_A_UID,			/* u32 */
	EXTMEM_A_COMM,			/* string */
	EXTMEM_A_NAME,			/* string */
	EXTMEM_A_CGROUP,		/* string; absent where the reader may not name it */
	EXTMEM_A_FLAGS,			/* u32, enum extmem_heap_flags */
	EXTMEM_A_ASK,			/* u32, enum extmem_ask */
	EXTMEM_A_WAIT,			/* flag */
	EXTMEM_A_HEAPS,			/* u32 */
	EXTMEM_A_ASKED,			/* u32 */
	EXTMEM_A_SERVED,		/* u32 */
	EXTMEM_A_TYPE,			/* nest of EXTMEM_A_TYPE_*, repeated */
	EXTMEM_A_HOST,			/* flag: this domain is the host */
	EXTMEM_A_OOM_KILLED,		/* flag, on an ended heap */

	/* The rest are u64. */
	EXTMEM_A_ENDED_NS,		/* CLOCK_REALTIME */
	EXTMEM_A_BYTES,
	EXTMEM_A_OBJECTS,
	EXTMEM_A_UNCOUNTED_BYTES,
	EXTMEM_A_RSS,
	EXTMEM_A_FLOOR,
	EXTMEM_A_HEADROOM,
	EXTMEM_A_CEILING,
	EXTMEM_A_LIMIT,			/* of a domain, or of a heap's tightest */
	EXTMEM_A_ROOM,			/* likewise */
	EXTMEM_A_USAGE,			/* of a domain */
	EXTMEM_A_CACHE,
	EXTMEM_A_GRANTED,

	/* The members of struct extmem_page_stats. New attributes of any kind go after them. */
	EXTMEM_A_PEAK_BYTES,
	EXTMEM_A_REQUESTS,
	EXTMEM_A_COLLECTIONS,
	EXTMEM_A_FULL_COLLECTIONS,
	EXTMEM_A_FUTILE_COLLECTIONS,
	EXTMEM_A_FREED_BYTES,
	EXTMEM_A_COLLECT_NS,
	EXTMEM_A_MAX_PAUSE_NS,
	EXTMEM_A_SLICES,
	EXTMEM_A_TRIMS,
	EXTMEM_A_ERRORS,
	EXTMEM_A_VIOLATIONS,
	EXTMEM_A_ZONE_BYTES,
	EXTMEM_A_VALVE_FIRINGS,
	EXTMEM_A_VALVE_IN_CYCLE,
	EXTMEM_A_MAX_POLL_WAIT_BYTES,
	EXTMEM_A_CANDIDATES,
	EXTMEM_A_CANDIDATE_OVERFLOWS,

	EXTMEM_A_UNREPORTED_BYTES,	/* of a process */
	EXTMEM_A_BALLAST,		/* of a domain, as are the next three */
	EXTMEM_A_EPISODES,
	EXTMEM_A_HELD_NS,
	EXTMEM_A_KILLS_AVERTED,

	__EXTMEM_A_MAX,
	EXTMEM_A_MAX = (__EXTMEM_A_MAX - 1)
};

enum {
	EXTMEM_A_TYPE_PAD = 1,
	EXTMEM_A_TYPE_NAME,		/* string */
	EXTMEM_A_TYPE_FLAGS,		/* u32, enum extmem_type_flags */
	EXTMEM_A_TYPE_BYTES,		/* u64 */
	EXTMEM_A_TYPE_OBJECTS,		/* u64 */

	__EXTMEM_A_TYPE_MAX,
	EXTMEM_A_TYPE_MAX = (__EXTMEM_A_TYPE_MAX - 1)
};

#endif /* _UAPI_LINUX_EXTMEM_H */
