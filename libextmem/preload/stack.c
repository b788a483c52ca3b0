// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/*
 * The shared libgcc takes a lock and allocates once a JIT has registered frames with it. The
 * preload links a copy of its own, with which nobody registers, and that only calls glibc's
 * _dl_find_object(), which is async-signal-safe. objects.c has its like for musl.
 *
 * Unwinding costs a hundred times as much as a large malloc(). So recent stacks are kept, with
 * the place of each return address. If the caller and the stack pointer are the same, and those
 * addresses are all still in their places, then the stack is the same.
 */
#include <string.h>
#include <unwind.h>

#include "libraries.h"
#include "next.h"
#include "stack.h"

#define SET_BITS	6
#define WAYS		4
/* In words. See ends_early(). */
#define LARGE_FRAME	(4096 / sizeof(uintptr_t))
#define ENOUGH_FRAMES	8
/* arm64 signs a saved return address in the bits above these. */
#define ADDRESS_BITS	(((uint64_t)1 << 48) - 1)

struct stack {
	const uintptr_t *base;	/* NULL unless every frame has a place */
	bool mapping;
	uint8_t depth, library;
	uint16_t places[EXTMEM_SAMPLE_FRAMES];	/* in words above @base */
	uintptr_t frames[EXTMEM_SAMPLE_FRAMES];
};

struct walk {
	struct stack *stack;
	uintptr_t caller;
	const uintptr_t *callee_bottom;
	void *escape[5];
};

/* A thread that finds a set busy does without it. */
static struct set {
	bool busy;
	unsigned int victim;
	struct stack stacks[WAYS];
} sets[1 << SET_BITS];

static bool may_unwind;
static THREAD_LOCAL struct walk *current_walk;

struct visitor {
	int (*visit)(struct dl_phdr_info *info, size_t size, void *data);
	void *data;
};

int __wrap__dl_find_object(void *address, struct dl_find_object *result);
typeof(dl_iterate_phdr) __wrap_dl_iterate_phdr;

/*
 * The linker sends libgcc's calls here. At an address that is in no file, libgcc would go on to
 * read the code there. That is a JIT's at best, and after a wrong unwinding table is not mapped.
 */
int __wrap__dl_find_object(void *address, struct dl_find_object *result)
{
	if (next._dl_find_object(address, result))
		__builtin_longjmp(current_walk->escape, 1);
	return 0;
}

/* Given the later members, libgcc would use a cache that only glibc's lock makes safe. */
static int visit_briefly(struct dl_phdr_info *info, size_t size, void *data)
{
	struct visitor *visitor = data;

	return visitor->visit(info, offsetof(struct dl_phdr_info, dlpi_adds), visitor->data);
}

/* The same for a libgcc that was built without that function, as Alpine's is. */
int __wrap_dl_iterate_phdr(int (*visit)(struct dl_phdr_info *, size_t, void *), void *data)
{
	int found = __real_dl_iterate_phdr(visit_briefly, &(struct visitor){ visit, data });

	if (!found)
		__builtin_longjmp(current_walk->escape, 1);
	return found;
}

/* A return address is saved in the frame of the function that was called, which ends at @top. */
static void find_place(struct walk *walk, const uintptr_t *top)
{
	struct stack *stack = walk->stack;

	if (stack->base && top > stack->base && top - stack->base <= UINT16_MAX) {
		for (const uintptr_t *word = top - 1; word >= walk->callee_bottom; word--) {
			if ((*word & ADDRESS_BITS) == stack->frames[stack->depth]) {
				stack->places[stack->depth] = word - stack->base;
				return;
			}
		}
	}
	stack->base = NULL;
}

/*
 * A large frame may be from alloca(). Next time it could be small, on a shorter stack, and a place
 * beyond it would not be mapped. So the stack ends there, or else is not remembered.
 */
static bool ends_early(struct walk *walk, const uintptr_t *top)
{
	if (!walk->stack->depth || (size_t)(top - walk->callee_bottom) < LARGE_FRAME)
		return false;
	if (walk->stack->depth >= ENOUGH_FRAMES)
		return true;
	walk->stack->base = NULL;
	return false;
}

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *data)
{
	struct walk *walk = data;
	struct stack *stack = walk->stack;
	const uintptr_t *top = (void *)_Unwind_GetCFA(context);
	int interrupted;
	uintptr_t address = _Unwind_GetIPInfo(context, &interrupted);

	/* What a signal has interrupted is not the caller, and may be on another stack. */
	if (!address || interrupted || ends_early(walk, top))
		return _URC_END_OF_STACK;
	if (stack->depth || address == walk->caller) {
		stack->frames[stack->depth] = address;
		find_place(walk, top);
		stack->depth++;
	}
	walk->callee_bottom = top;
	return stack->depth < EXTMEM_SAMPLE_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static NOINLINE void walk_frames(struct walk *walk)
{
	current_walk = walk;
	if (!__builtin_setjmp(walk->escape))
		_Unwind_Backtrace(add_frame, current_walk);
	current_walk = NULL;
}

static void unwind(struct stack *stack, const uintptr_t *base, uintptr_t caller, bool mapping)
{
	struct walk walk = { .stack = stack, .caller = caller, .callee_bottom = base };

	stack->base = base;
	stack->mapping = mapping;
	stack->depth = 0;
	/* A signal handler may allocate in the middle of a walk. */
	if (may_unwind && !current_walk)
		walk_frames(&walk);
	if (!stack->depth)
		stack->frames[stack->depth++] = caller;
	stack->library = libraries_choose_owner(stack->frames, stack->depth, mapping);
}

/* From the inside out, so that nothing is read far beyond a frame that is there. */
static bool is_current(const struct stack *stack, const uintptr_t *base, uintptr_t caller,
		       bool mapping)
{
	if (stack->base != base || stack->frames[0] != caller || stack->mapping != mapping)
		return false;
	for (int i = 1; i < stack->depth; i++)
		if ((base[stack->places[i]] & ADDRESS_BITS) != stack->frames[i])
			return false;
	return true;
}

static const struct stack *find_in(struct set *set, const uintptr_t *base, uintptr_t caller,
				   bool mapping)
{
	struct stack *stack;

	for (stack = set->stacks; stack < set->stacks + WAYS; stack++)
		if (is_current(stack, base, caller, mapping))
			return stack;
	stack = &set->stacks[set->victim++ % WAYS];
	unwind(stack, base, caller, mapping);
	return stack;
}

static void copy(struct extmem_sample *sample, const struct stack *stack)
{
	sample->library = stack->library;
	sample->depth = stack->depth;
	memcpy(sample->frames, stack->frames, stack->depth * sizeof(*stack->frames));
}

/* libgcc calls pthread_once(), which crashes while ThreadSanitizer is still starting. */
void stack_start(void)
{
	may_unwind = next._dl_find_object;
}

NOINLINE void stack_note(struct extmem_sample *sample, const void *caller)
{
	const uintptr_t *base = __builtin_frame_address(0);
	uint64_t hash = ((uintptr_t)base + (uintptr_t)caller * 31) * 0x9e3779b97f4a7c15ULL;
	struct set *set = &sets[hash >> (64 - SET_BITS)];
	struct stack own;

	if (__atomic_exchange_n(&set->busy, true, __ATOMIC_ACQUIRE)) {
		unwind(&own, base, (uintptr_t)caller, !sample->weight);
		copy(sample, &own);
		return;
	}
	copy(sample, find_in(set, base, (uintptr_t)caller, !sample->weight));
	__atomic_store_n(&set->busy, false, __ATOMIC_RELEASE);
}
