/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
#ifndef PRELOAD_COMPILER_H
#define PRELOAD_COMPILER_H

#define EXPORTED	__attribute__((visibility("default")))
/* On a variable's declaration, this saves each use a load of its address. */
#define HIDDEN		__attribute__((visibility("hidden")))
#define NOINLINE	__attribute__((noinline))
/* The other models call the loader, which may allocate. */
#define THREAD_LOCAL	__thread __attribute__((tls_model("initial-exec")))

#define CALLER		__builtin_return_address(0)
#define unlikely(x)	__builtin_expect(!!(x), 0)
#define ARRAY_SIZE(a)	(sizeof(a) / sizeof((a)[0]))

#endif
