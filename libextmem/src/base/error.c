// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <extmem.h>

#include "error.h"

#define MAX_STRUCT_BYTES	4096

static __thread char last_error[200];
static void (*log_function)(const char *message);
static unsigned int lacks;

void extmem_set_log(void (*log)(const char *message))
{
	STORE(log_function, log);
}

void extmem_log(const char *format, ...)
{
	void (*log)(const char *message) = LOAD(log_function);
	char message[400];
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	if (log)
		log(message);
	else
		fprintf(stderr, "extmem: %s\n", message);
}

int extmem_fail(int err, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(last_error, sizeof(last_error), format, args);
	va_end(args);
	return -err;
}

const char *extmem_last_error(void)
{
	return last_error;
}

static bool is_struct_size(size_t size)
{
	return size && size <= MAX_STRUCT_BYTES && size % sizeof(size) == 0;
}

/* What an older caller lacks is zero. A newer one is understood if it leaves the rest zero. */
int extmem_copy_in(void *to, size_t size, const void *from)
{
	size_t given = *(const size_t *)from;

	if (!is_struct_size(given))
		return extmem_fail(EINVAL, "the options' size member is %zu, not %zu", given, size);
	for (size_t i = size; i < given; i++)
		if (((const char *)from)[i])
			return extmem_fail(EINVAL, "an option needs a newer libextmem");
	memset(to, 0, size);
	memcpy(to, from, MIN(size, given));
	return 0;
}

/* Fills as much as the caller has room for, and leaves its size member as it is. */
int extmem_copy_out(void *to, const void *from, size_t size)
{
	size_t given = *(size_t *)to;

	if (!is_struct_size(given))
		return -EINVAL;
	memcpy((size_t *)to + 1, (const size_t *)from + 1, MIN(size, given) - sizeof(size_t));
	return 0;
}

void extmem_set_lack(enum extmem_lack lack, bool lacking)
{
	if (lacking)
		__atomic_or_fetch(&lacks, 1U << lack, __ATOMIC_RELAXED);
	else if (LOAD(lacks) & 1U << lack)
		__atomic_and_fetch(&lacks, ~(1U << lack), __ATOMIC_RELAXED);
}

bool extmem_lacks_any(void)
{
	return LOAD(lacks);
}

/* The worst comes first, in case @text has no room for all. */
void extmem_append_lacks(char *text, size_t size)
{
	static const char *const clauses[] = {
		[LACK_THREAD] = "no thread can start, so only calls to extmem collect",
		[LACK_RESIDENT] = "resident memory cannot be read, so watch mode is blind",
		[LACK_ROOM] = "no memory limit can be read",
		[LACK_SOCKET] = "netlink is denied",
		[LACK_MEMFD] = "there is no memfd for extmemctl to find",
		[LACK_EVENTS] = "an idle program cannot be woken",
		[LACK_CPU_TIMER] = "there is no CPU timer, so an idle program is sampled too",
		[LACK_WIPE] = "MADV_WIPEONFORK is denied, so only fork() may make children",
		[LACK_RUNTIME] = "the runtime lacks a call that its driver needs",
	};

	for (size_t i = 0; i < ARRAY_SIZE(clauses); i++) {
		size_t len = strlen(text);

		if (LOAD(lacks) & 1U << i)
			snprintf(text + len, size - len, "; %s", clauses[i]);
	}
}
