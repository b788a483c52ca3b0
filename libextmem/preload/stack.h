/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* The calling thread's stack, from inside malloc(). */
#ifndef PRELOAD_STACK_H
#define PRELOAD_STACK_H

#include <extmem/samples.h>

/* In the constructor. Until then a stack is only its first frame. */
void stack_start(void);

/* Sets the sample's frames, from the one that returns to @caller outwards, and its library. */
void stack_note(struct extmem_sample *sample, const void *caller);

#endif
