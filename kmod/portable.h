/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What the files that are compiled both in the kernel and in userspace take from either. */
#ifndef _EXTMEM_PORTABLE_H
#define _EXTMEM_PORTABLE_H

#ifdef __KERNEL__

#include <linux/atomic.h>
#include <linux/minmax.h>
#include <linux/nospec.h>
#include <linux/sizes.h>
#include <linux/string.h>
#include <linux/time64.h>
#include <linux/types.h>

#else

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* The types of stdint.h, so that PRIu64 and the like suit them. */
typedef __UINT32_TYPE__ u32;
typedef __UINT64_TYPE__ u64;
typedef __INT32_TYPE__ s32;
typedef __INT64_TYPE__ s64;

#define SZ_16K	0x00004000
#define SZ_1M	0x00100000
#define SZ_16M	0x01000000
#define SZ_1G	0x40000000

#define USEC_PER_SEC	1000000L
#define NSEC_PER_USEC	1000L
#define NSEC_PER_MSEC	1000000L
#define NSEC_PER_SEC	1000000000L

#define READ_ONCE(x)	__atomic_load_n(&(x), __ATOMIC_RELAXED)
/* Each use names the store that it pairs with. */
#define smp_load_acquire(p)	__atomic_load_n(p, __ATOMIC_ACQUIRE)

#define array_index_nospec(index, size)	((void)(size), (index))

#define min_t(type, a, b)	({ type _a = (a), _b = (b); _a < _b ? _a : _b; })
#define max_t(type, a, b)	({ type _c = (a), _d = (b); _c > _d ? _c : _d; })

#endif /* __KERNEL__ */

#endif /* _EXTMEM_PORTABLE_H */
