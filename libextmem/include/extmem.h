/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
#ifndef EXTMEM_H
#define EXTMEM_H

/**
 * DOC: Conventions
 *
 * A call that can fail returns a negative errno and changes nothing. A struct
 * that begins with ``size`` must have it set to its ``sizeof``; any other
 * member may be left zero for its default. Such a struct grows only at its end,
 * and the library accepts the smaller one of an older caller: it takes the
 * missing members as zero, and writes no further than ``size``.
 *
 * A heap belongs to one thread at a time, called *the heap's thread*. At first
 * that is the one that created it. Only that thread may poll. Any thread may
 * charge and release, but calls on one &struct extmem_charge must not overlap.
 *
 * A charge, a release, a counted allocation, an estimator and ``wake`` are
 * *allocation points*: they never collect. A charge only counts and signals.
 * extmem_poll(), extmem_dispatch() and extmem_reserve() are *safe points*, which
 * may read the limits and collect. A safe point inside an allocation point,
 * inside ``collect``, or on any thread but the heap's is a *violation*: it is
 * refused and counted.
 *
 * After fork() a child's heaps and types stay valid and start from zero, and
 * inherited charges release as no-ops. The child must call extmem_heap_fd()
 * again. No call is async-signal-safe but extmem_pending().
 */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifndef EXTMEM_API
#define EXTMEM_API __attribute__((visibility("default")))
#endif

/* Define EXTMEM_NO_INLINE to call the library's copies of the fast paths. */
#ifdef EXTMEM_NO_INLINE
#define EXTMEM_FAST EXTMEM_API
#else
#define EXTMEM_FAST static inline
#endif

#define EXTMEM_MAX_BYTES	(1ULL << 46)	/* in one charge: 64 TiB */
#define EXTMEM_MAX_NAME		31		/* bytes in a heap's or type's name */
#define EXTMEM_MAX_TYPES	48		/* in one heap */

struct extmem_heap;
struct extmem_type;

/**
 * struct extmem_charge - the bytes attributed to one wrapper
 *
 * Embed it in the wrapper. All zeroes is a valid, empty charge. The library
 * keeps no pointer to it, so a collector may move it.
 */
struct extmem_charge {
	/* private: */
	struct extmem_slot *slot;
	uint64_t word;
};

/**
 * enum extmem_status - what a charge answers
 * @EXTMEM_OK: nothing is asked of the runtime.
 * @EXTMEM_PENDING: the next safe point has work. That is a request, or only a
 *	look at the limits, which may find that no collection is needed.
 * @EXTMEM_OVERDUE: a request has waited while the heap grew by 64 MiB, or by the
 *	room that was left if that is less. See extmem_valve().
 */
enum extmem_status {
	EXTMEM_OK,
	EXTMEM_PENDING,
	EXTMEM_OVERDUE,
};

/**
 * enum extmem_kind - how much to collect
 * @EXTMEM_YOUNG: recent objects; asked only with %EXTMEM_HEAP_YOUNG.
 * @EXTMEM_FULL: the whole heap.
 */
enum extmem_kind {
	EXTMEM_YOUNG,
	EXTMEM_FULL,
};

/**
 * enum extmem_level - how urgent a request is
 * @EXTMEM_MODERATE: there is time; slices are fine.
 * @EXTMEM_CRITICAL: finish before returning, if at all possible.
 */
enum extmem_level {
	EXTMEM_MODERATE,
	EXTMEM_CRITICAL,
};

/**
 * enum extmem_reason - why a collection is requested
 * @EXTMEM_REASON_GROWTH: the heap outgrew its headroom.
 * @EXTMEM_REASON_PARKED: the runtime called extmem_park().
 * @EXTMEM_REASON_SEED: ``EXTMEM_SEED`` chose this poll.
 * @EXTMEM_REASON_CEILING: the heap reached its share of a memory limit.
 * @EXTMEM_REASON_BUDGET: the process reached ``EXTMEM_BUDGET``.
 * @EXTMEM_REASON_RESERVE: extmem_reserve() needs the room.
 * @EXTMEM_REASON_PRESSURE: room is short in a cgroup or on the host.
 * @EXTMEM_REASON_SYSTEMD: ``MEMORY_PRESSURE_WATCH`` fired.
 * @EXTMEM_REASON_OPERATOR: somebody ran ``extmemctl collect``.
 *
 * From %EXTMEM_REASON_CEILING on, dropping caches is worthwhile too.
 */
enum extmem_reason {
	EXTMEM_REASON_GROWTH,
	EXTMEM_REASON_PARKED,
	EXTMEM_REASON_SEED,
	EXTMEM_REASON_CEILING,
	EXTMEM_REASON_BUDGET,
	EXTMEM_REASON_RESERVE,
	EXTMEM_REASON_PRESSURE,
	EXTMEM_REASON_SYSTEMD,
	EXTMEM_REASON_OPERATOR,
};

/**
 * struct extmem_request - what ``collect`` is asked to do
 * @kind: young or full.
 * @level: moderate or critical. It may rise between the slices of a collection.
 * @reason: why.
 * @resumed: this call continues a collection that answered %EXTMEM_MORE.
 * @budget_ns: the time that this slice may take; 0 asks for the whole collection.
 * @grown: the bytes charged since the collection began.
 * @slack: the value of @grown at which the request turns critical.
 */
struct extmem_request {
	enum extmem_kind kind;
	enum extmem_level level;
	enum extmem_reason reason;
	bool resumed;
	uint64_t budget_ns;
	uint64_t grown;
	uint64_t slack;
};

/**
 * enum extmem_answer - what ``collect`` answers
 * @EXTMEM_DONE: the collection is over.
 * @EXTMEM_MORE: it is not finished; the next poll runs another slice.
 * @EXTMEM_LATE: it, or its finalizers, will end later, and the runtime will
 *	then call extmem_collected(). Nothing more is requested until it does.
 * @EXTMEM_DECLINED: nothing was collected. The request is not served, and comes
 *	again after more growth, or as critical while room is short.
 */
enum extmem_answer {
	EXTMEM_DONE,
	EXTMEM_MORE,
	EXTMEM_LATE,
	EXTMEM_DECLINED,
};

#define EXTMEM_HEAP_YOUNG	(1U << 0)

/**
 * struct extmem_heap_opts - how to reach a runtime's collector
 * @size: ``sizeof(struct extmem_heap_opts)``.
 * @name: shown in statistics; "heap" by default.
 * @ctx: passed to each callback.
 * @collect: run the collector; required. Called at safe points only. It may
 *	charge and release, and must return: no longjmp(), no exception.
 * @wake: arrange a safe point. Called once for each request, and also when the
 *	heap only has to look at the limits, so ``collect`` need not follow. It
 *	runs on whichever thread charged, which may be watch mode's.
 * @trim: give freed memory back to the kernel; malloc_trim() by default.
 * @conservative: a collection that is safe at an allocation point, for
 *	extmem_valve().
 * @sites: the names of the runtime's safe points, ending with NULL, for verify
 *	mode; they must outlive the heap. See extmem_poll_at().
 * @slice_ns: the time allowed for one slice of a moderate request; 0 for no slices.
 * @headroom: collect fully at this growth, in place of the pacing rule.
 * @max_candidates: the bound on extmem_track(); 4,096 by default.
 * @flags: %EXTMEM_HEAP_YOUNG if @collect has a cheaper, young kind.
 */
struct extmem_heap_opts {
	size_t size;
	const char *name;
	void *ctx;
	enum extmem_answer (*collect)(void *ctx, const struct extmem_request *request);
	void (*wake)(void *ctx);
	void (*trim)(void *ctx);
	void (*conservative)(void *ctx);
	const char *const *sites;
	uint64_t slice_ns;
	uint64_t headroom;
	uint32_t max_candidates;
	uint32_t flags;
};

/**
 * extmem_heap_create() - introduce a collector, whose thread is the calling one
 * @opts: its callbacks; copied.
 * @heap: receives the heap.
 *
 * A missing module is no error; extmem_stats() tells the mode, and why.
 *
 * Return: 0, ``-EINVAL``, ``-ENAMETOOLONG``, ``-ENOMEM``, or ``-ENODEV`` under
 * ``EXTMEM_REQUIRE_MODULE``. extmem_last_error() has a sentence.
 */
EXTMEM_API int extmem_heap_create(const struct extmem_heap_opts *opts, struct extmem_heap **heap);

/**
 * extmem_heap_destroy() - end a heap
 * @heap: the heap, or NULL. No other thread may be using it as the heap's thread.
 *
 * No callback runs after this returns: it waits for a ``wake`` in flight.
 * Charges may still be released, and counted blocks freed.
 */
EXTMEM_API void extmem_heap_destroy(struct extmem_heap *heap);

/**
 * extmem_heap_ref() - keep a heap's handle and types valid past its end
 * @heap: the heap.
 *
 * For threads that may still charge while the heap is destroyed. Their calls
 * then fail with ``-ESHUTDOWN``.
 */
EXTMEM_API void extmem_heap_ref(struct extmem_heap *heap);

/**
 * extmem_heap_unref() - undo extmem_heap_ref()
 * @heap: the heap.
 */
EXTMEM_API void extmem_heap_unref(struct extmem_heap *heap);

/**
 * extmem_heap_enter() - make the calling thread the heap's thread
 * @heap: the heap.
 *
 * The runtime's own lock must order this after every call by the heap's last
 * thread. If that thread may go on charging without the lock, it must have called
 * extmem_heap_leave(). The call is cheap on the heap's own thread.
 */
EXTMEM_API void extmem_heap_enter(struct extmem_heap *heap);

/**
 * extmem_heap_leave() - leave the heap with no thread
 * @heap: the calling thread's heap.
 */
EXTMEM_API void extmem_heap_leave(struct extmem_heap *heap);

/**
 * extmem_heap_fd() - a descriptor for the runtime's event loop
 * @heap: the heap.
 *
 * It is readable when extmem_dispatch() has work. It belongs to the heap. If the
 * program has closed it, another call returns a new one.
 *
 * Return: the descriptor, or a negative errno.
 */
EXTMEM_API int extmem_heap_fd(struct extmem_heap *heap);

/**
 * extmem_heap_timeout() - when extmem_dispatch() is next due
 * @heap: the heap. Any thread may ask; it makes no system call.
 *
 * Return: milliseconds, 0 for now, or -1 for "when the descriptor is readable".
 */
EXTMEM_API int extmem_heap_timeout(struct extmem_heap *heap);

#define EXTMEM_TYPE_UNCOUNTED	(1U << 0)

/**
 * struct extmem_type_opts - what the library may ask about a type's objects
 * @size: ``sizeof(struct extmem_type_opts)``.
 * @estimate: the native bytes that an object keeps alive; 0 for a constant or
 *	an empty one.
 * @sole_owner: whether the wrapper alone keeps the object alive, given that the
 *	runtime accounts for ``refs`` of its references: the wrapper's own, and
 *	one for each live view.
 * @flags: %EXTMEM_TYPE_UNCOUNTED keeps the type's bytes out of the heap's total.
 *	They are shown apart, and bring no collection.
 */
struct extmem_type_opts {
	size_t size;
	uint64_t (*estimate)(void *object);
	bool (*sole_owner)(void *object, unsigned int refs);
	uint64_t flags;
};

/**
 * extmem_type() - find or create a named class of wrapper
 * @heap: the heap. Any thread may call this.
 * @name: any text of 1 to %EXTMEM_MAX_NAME bytes.
 * @opts: NULL for none. Callbacks that an existing type lacks are added to it.
 * @type: receives the type, which lasts as long as the heap.
 *
 * Return: 0, ``-EINVAL``, ``-ENAMETOOLONG``, ``-EEXIST`` if @opts contradict
 * the existing type, or ``-ENOSPC`` past %EXTMEM_MAX_TYPES.
 * extmem_last_error() has a sentence.
 */
EXTMEM_API int extmem_type(struct extmem_heap *heap, const char *name,
			   const struct extmem_type_opts *opts, struct extmem_type **type);

/**
 * extmem_set() - say how many native bytes a wrapper keeps alive
 * @charge: the wrapper's charge. Whatever it held is replaced.
 * @type: its type, in any heap.
 * @bytes: up to %EXTMEM_MAX_BYTES; 0 releases.
 *
 * Return: an &enum extmem_status, ``-ERANGE`` or ``-ESHUTDOWN``.
 */
EXTMEM_FAST int extmem_set(struct extmem_charge *charge, struct extmem_type *type, uint64_t bytes);

/**
 * extmem_release() - give a charge back, and leave it empty
 * @charge: the charge. Safe to repeat, on any thread, even after its heap ended.
 */
EXTMEM_FAST void extmem_release(struct extmem_charge *charge);

/**
 * extmem_get() - read a charge
 * @charge: the charge.
 *
 * Return: its bytes; the whole size of a shared buffer; 0 for a candidate.
 */
EXTMEM_API uint64_t extmem_get(const struct extmem_charge *charge);

/**
 * extmem_move() - hand a charge to another type or heap
 * @charge: the charge.
 * @type: its new type.
 *
 * Return: as extmem_set().
 */
EXTMEM_API int extmem_move(struct extmem_charge *charge, struct extmem_type *type);

/**
 * extmem_adjust() - add or take bytes that belong to no wrapper
 * @type: the type.
 * @delta: the change.
 *
 * Return: as extmem_set(). Taking more than was added is ``-ERANGE``.
 */
EXTMEM_API int extmem_adjust(struct extmem_type *type, int64_t delta);

/**
 * extmem_own() - charge an object that the wrapper owns, by its estimate
 * @charge: the wrapper's charge. A size from extmem_set() is left as it is.
 * @type: its type. Without ``estimate`` nothing happens.
 * @object: the native object.
 *
 * Return: as extmem_set().
 */
EXTMEM_API int extmem_own(struct extmem_charge *charge, struct extmem_type *type, void *object);

/**
 * extmem_track() - charge a borrowed object once the wrapper is its sole owner
 * @charge: the wrapper's charge. Unless it is empty nothing happens.
 * @type: its type. Without ``estimate`` and ``sole_owner`` nothing happens.
 * @object: the native object, which must live until @charge is released or set.
 *
 * The object becomes a candidate, which extmem_dispatch() checks. The first check
 * is at the next dispatch if the heap's thread made this call, and otherwise after
 * 16 ms. It is repeated less and less often while the object is shared.
 *
 * Return: 0, ``-ENOMEM``, ``-ESHUTDOWN``, or ``-ENOBUFS`` past the heap's bound.
 */
EXTMEM_API int extmem_track(struct extmem_charge *charge, struct extmem_type *type, void *object);

/**
 * extmem_view() - note a view that holds a reference to a tracked object
 * @view: an empty charge inside the view. Release it *before* dropping the
 *	reference, on any thread.
 * @charge: the charge that was given to extmem_track().
 *
 * Call it *after* taking the reference. The object then stays charged until
 * the wrapper and all its views are released.
 *
 * Return: 0, or ``-EINVAL`` if @view is not empty.
 */
EXTMEM_API int extmem_view(struct extmem_charge *view, const struct extmem_charge *charge);

/**
 * extmem_share() - charge a buffer that many wrappers hold, once
 * @charge: this wrapper's charge. Whatever it held is replaced.
 * @type: its type, in any heap.
 * @store: the buffer's address, which identifies it in the process.
 * @bytes: the buffer's size. The latest figure counts.
 *
 * The bytes count under one of the types that hold the buffer, and pass to
 * another when that type's last wrapper goes.
 *
 * Return: as extmem_set(), or ``-ENOMEM``.
 */
EXTMEM_API int extmem_share(struct extmem_charge *charge, struct extmem_type *type,
			    const void *store, uint64_t bytes);

/**
 * extmem_pending() - whether a poll has anything to do
 * @heap: the heap.
 *
 * Always true under ``EXTMEM_VERIFY`` and ``EXTMEM_SEED``, so do not loop on it.
 *
 * Return: true if extmem_poll() should be called.
 */
EXTMEM_FAST bool extmem_pending(const struct extmem_heap *heap);

/**
 * extmem_poll() - a safe point: serve the pending request, or one slice of it
 * @heap: the heap.
 *
 * It first looks at the limits, if a charge has asked for that. This reads files,
 * or waits for the module to take a sample.
 *
 * Return: 1 if ``collect`` ran, 0 if not, as inside a zone; ``-EPERM`` or
 * ``-EDEADLK`` for a violation.
 */
EXTMEM_API int extmem_poll(struct extmem_heap *heap);

/**
 * extmem_poll_at() - extmem_poll(), from a named site
 * @heap: the heap.
 * @site: one of the heap's ``sites``. The other safe points go by the names
 *	"poll", "dispatch" and "reserve".
 *
 * Return: as extmem_poll().
 */
EXTMEM_API int extmem_poll_at(struct extmem_heap *heap, const char *site);

/**
 * extmem_dispatch() - an event loop's turn, just before it sleeps
 * @heap: the heap.
 *
 * Reads the descriptor, checks candidates and polls. A violation does nothing.
 *
 * Return: as extmem_heap_timeout().
 */
EXTMEM_API int extmem_dispatch(struct extmem_heap *heap);

/**
 * extmem_reserve() - a safe point before a large allocation
 * @heap: the heap.
 * @bytes: what is about to be allocated.
 *
 * Collects first if @bytes would pass the ceiling. With the module, 1 MiB or more
 * is then promised to this heap and to no other, until its next charge or for a second.
 *
 * Return: 0 if there is room, ``-ENOMEM`` if not, ``-EAGAIN`` if a late
 * collection or a zone keeps it from knowing, ``-ERANGE``, or a violation.
 */
EXTMEM_API int extmem_reserve(struct extmem_heap *heap, uint64_t bytes);

/**
 * extmem_collected() - a late collection, or the runtime's own, has ended
 * @heap: the calling thread's heap.
 * @kind: what was collected. A young one does not end a full collection.
 *
 * Inside ``collect`` it only says that a young request got a full collection.
 */
EXTMEM_API void extmem_collected(struct extmem_heap *heap, enum extmem_kind kind);

/**
 * extmem_park() - leave the runtime's own collection for the next poll to continue
 * @heap: the heap.
 *
 * For a collector that works from its allocations and has reached a phase that
 * needs the roots. This is an allocation point.
 */
EXTMEM_API void extmem_park(struct extmem_heap *heap);

/**
 * extmem_inhibit() - enter a zone in which nothing is collected
 * @heap: the calling thread's heap. Zones nest.
 */
EXTMEM_API void extmem_inhibit(struct extmem_heap *heap);

/**
 * extmem_allow() - leave a zone; a request is still owed to the next poll
 * @heap: the calling thread's heap. Outside a zone this is a violation.
 */
EXTMEM_API void extmem_allow(struct extmem_heap *heap);

/**
 * extmem_valve() - the counted last resort, when a charge answers overdue
 * @heap: the calling thread's heap.
 *
 * Return: 1 if ``conservative`` ran; 0 if nothing is overdue, or inside a zone;
 * ``-EOPNOTSUPP`` without that callback; or a violation.
 */
EXTMEM_API int extmem_valve(struct extmem_heap *heap);

/**
 * extmem_check_site() - check a precise collection that the runtime starts itself
 * @heap: the heap.
 * @site: where it starts.
 *
 * Return: 0, or a violation, exactly as a poll at @site would be judged.
 */
EXTMEM_API int extmem_check_site(struct extmem_heap *heap, const char *site);

/**
 * extmem_parse_size() - read a size as people type it
 * @text: such as "4096", "256m", "256MB" or "1.5 GiB". Every unit is binary.
 * @bytes: receives the size.
 *
 * Return: 0, ``-EINVAL``, or ``-ERANGE`` past %EXTMEM_MAX_BYTES.
 */
EXTMEM_API int extmem_parse_size(const char *text, uint64_t *bytes);

/**
 * extmem_reason_name() - name a reason
 * @reason: the reason.
 *
 * Return: a lower-case word.
 */
EXTMEM_API const char *extmem_reason_name(enum extmem_reason reason);

/**
 * extmem_last_error() - why this thread's last create or type call failed
 *
 * Return: a sentence with no final stop.
 */
EXTMEM_API const char *extmem_last_error(void);

/**
 * extmem_set_log() - replace the function that receives the library's messages
 * @log: NULL restores the default, which writes a line to stderr.
 *
 * Only a setting in the environment ever causes a message.
 */
EXTMEM_API void extmem_set_log(void (*log)(const char *message));

/**
 * struct extmem_api - the charging calls, for a binding that links no libextmem
 * @size: the size of this struct in the library that made it.
 * @type: extmem_type().
 * @set: extmem_set().
 * @get: extmem_get().
 * @release: extmem_release().
 * @adjust: extmem_adjust().
 * @own: extmem_own().
 * @track: extmem_track().
 * @view: extmem_view().
 * @share: extmem_share().
 * @heap_ref: extmem_heap_ref().
 * @heap_unref: extmem_heap_unref().
 *
 * An adapter hands this out with its heap, so that a binding always uses the
 * copy of the library that made the heap.
 */
struct extmem_api {
	size_t size;
	int (*type)(struct extmem_heap *heap, const char *name,
		    const struct extmem_type_opts *opts, struct extmem_type **type);
	int (*set)(struct extmem_charge *charge, struct extmem_type *type, uint64_t bytes);
	uint64_t (*get)(const struct extmem_charge *charge);
	void (*release)(struct extmem_charge *charge);
	int (*adjust)(struct extmem_type *type, int64_t delta);
	int (*own)(struct extmem_charge *charge, struct extmem_type *type, void *object);
	int (*track)(struct extmem_charge *charge, struct extmem_type *type, void *object);
	int (*view)(struct extmem_charge *view, const struct extmem_charge *charge);
	int (*share)(struct extmem_charge *charge, struct extmem_type *type, const void *store,
		     uint64_t bytes);
	void (*heap_ref)(struct extmem_heap *heap);
	void (*heap_unref)(struct extmem_heap *heap);
};

/**
 * extmem_api() - this library's table of charging calls
 *
 * Return: a table that lasts as long as the process.
 */
EXTMEM_API const struct extmem_api *extmem_api(void);

#include "extmem/alloc.h"
#include "extmem/fast.h"
#include "extmem/references.h"
#include "extmem/stats.h"
#include "extmem/watch.h"

#ifdef __cplusplus
}
#endif

#endif /* EXTMEM_H */
