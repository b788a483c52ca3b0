// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/*
 * C++'s operator new and operator delete, by their mangled names. jemalloc's and
 * mimalloc's do not call malloc(). Exceptions pass through these functions.
 *
 * A program that starts with no C++ library, as Python does, has no next operator. A library
 * that it loads later still calls ours, which then do what the standard's defaults do.
 */
#include <dlfcn.h>
#include <stdlib.h>

#include "new.h"
#include "next.h"
#include "sampler.h"
#include "samples.h"

#if __SIZEOF_SIZE_T__ == 8
#define SIZE	"m"
#else
#define SIZE	"j"
#endif
#define ALIGN	"St11align_val_t"
#define NOTHROW	"RKSt9nothrow_t"

/* X(name, symbol, parameters, arguments, alignment) */
#define NEW_FORMS(X, name, symbol)								\
	X(name, symbol, (size_t size), (size), 0)						\
	X(name##_nothrow, symbol NOTHROW, (size_t size, void *tag), (size, tag), 0)		\
	X(name##_aligned, symbol ALIGN, (size_t size, size_t align), (size, align), align)	\
	X(name##_aligned_nothrow, symbol ALIGN NOTHROW, (size_t size, size_t align, void *tag),	\
	  (size, align, tag), align)

#define DELETE_FORMS(X, name, symbol)								\
	X(name, symbol, (void *block), (block), 0)						\
	X(name##_sized, symbol SIZE, (void *block, size_t size), (block, size), 0)		\
	X(name##_nothrow, symbol NOTHROW, (void *block, void *tag), (block, tag), 0)		\
	X(name##_aligned, symbol ALIGN, (void *block, size_t align), (block, align), align)	\
	X(name##_sized_aligned, symbol SIZE ALIGN, (void *block, size_t size, size_t align),	\
	  (block, size, align), align)								\
	X(name##_aligned_nothrow, symbol ALIGN NOTHROW, (void *block, size_t align, void *tag),	\
	  (block, align, tag), align)

#define NEWS(X)		NEW_FORMS(X, new_one, "_Znw" SIZE) NEW_FORMS(X, new_array, "_Zna" SIZE)
#define DELETES(X)	DELETE_FORMS(X, del_one, "_ZdlPv") DELETE_FORMS(X, del_array, "_ZdaPv")

#define AS_FORM(name, ...)		FORM_##name,
#define AS_SYMBOL(name, symbol, ...)								\
	[FORM_##name] = (symbol),

enum form { NEWS(AS_FORM) DELETES(AS_FORM) NR_FORMS };

static const char *const symbols[] = { NEWS(AS_SYMBOL) DELETES(AS_SYMBOL) };
static void *next_operators[NR_FORMS];
static bool found;

/*
 * The program may have replaced the basic operators, on which the other defaults rest.
 * These are its replacements, or NULL.
 */
static struct {
	void *(*new)(size_t size);
	void *(*new_aligned)(size_t size, size_t align);
	void (*delete)(void *block);
	void (*delete_aligned)(void *block, size_t align);
} replaced;

static void *replacement(const char *symbol)
{
	void *first = find_symbol(RTLD_DEFAULT, symbol);
	Dl_info theirs, ours;

	if (!dladdr(first, &theirs) || !dladdr(&found, &ours) || theirs.dli_fbase == ours.dli_fbase)
		return NULL;
	return first;
}

void operators_find(void)
{
	if (__atomic_load_n(&found, __ATOMIC_ACQUIRE))
		return;
	if (find_symbol(RTLD_NEXT, symbols[FORM_new_one]))
		for (int form = 0; form < NR_FORMS; form++)
			next_operators[form] = find_symbol(RTLD_NEXT, symbols[form]);
	replaced.new = replacement(symbols[FORM_new_one]);
	replaced.new_aligned = replacement(symbols[FORM_new_one_aligned]);
	replaced.delete = replacement(symbols[FORM_del_one]);
	replaced.delete_aligned = replacement(symbols[FORM_del_one_aligned]);
	__atomic_store_n(&found, true, __ATOMIC_RELEASE);
}

static void *next_operator(enum form form)
{
	if (unlikely(!next_operators[form]))
		operators_find();
	return next_operators[form];
}

static void *default_new(size_t size, size_t align)
{
	void *block;

	if (!align)
		return replaced.new ? replaced.new(size) : malloc(size ?: 1);
	if (replaced.new_aligned)
		return replaced.new_aligned(size, align);
	if (align < sizeof(void *))
		align = sizeof(void *);
	return posix_memalign(&block, align, size ?: 1) ? NULL : block;
}

static void default_delete(void *block, size_t align)
{
	if (align && replaced.delete_aligned)
		replaced.delete_aligned(block, align);
	else if (!align && replaced.delete)
		replaced.delete(block);
	else
		free(block);
}

/* The library stays open, since its operator is about to run. */
static void *operator_of(const char *library, const char *symbol)
{
	void *handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);

	return handle ? find_symbol(handle, symbol) : NULL;
}

/*
 * Only a C++ library can run the new-handler and throw std::bad_alloc. So once malloc() has
 * failed, the operator that @caller was linked against tries again. With no C++ library at
 * all, nothing could catch the exception.
 */
static NOINLINE void *real_operator(const char *symbol, const void *caller)
{
	static const char *const libraries[] = { "libstdc++.so.6", "libc++.so.1" };
	void *real = NULL;
	Dl_info info;

	if (dladdr(caller, &info))
		real = operator_of(info.dli_fname, symbol);
	for (size_t i = 0; !real && i < ARRAY_SIZE(libraries); i++)
		real = operator_of(libraries[i], symbol);
	if (!real)
		abort();
	return real;
}

#define DEFINE_NEW(name, symbol, parameters, arguments, alignment)				\
EXPORTED void *name parameters __asm__(symbol);							\
void *name parameters										\
{												\
	__typeof__(name) *real = next_operator(FORM_##name);					\
	size_t before = sampler_position();							\
	void *block;										\
												\
	sampler_enter(size, CALLER);								\
	if (real)										\
		return sampler_count_once(before, real arguments, size, CALLER);		\
	block = default_new(size, alignment);							\
	if (block)										\
		return block;									\
	real = real_operator(symbol, CALLER);							\
	return real arguments;									\
}

#define DEFINE_DELETE(name, symbol, parameters, arguments, alignment)				\
EXPORTED void name parameters __asm__(symbol);							\
void name parameters										\
{												\
	__typeof__(name) *real = next_operator(FORM_##name);					\
												\
	if (unlikely(samples_may_hold(block)))							\
		live_remove(block);								\
	if (real)										\
		real arguments;									\
	else											\
		default_delete(block, alignment);						\
}

NEWS(DEFINE_NEW)
DELETES(DEFINE_DELETE)
