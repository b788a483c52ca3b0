/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
#ifndef PRELOAD_NEW_H
#define PRELOAD_NEW_H

/* Finds the next operator new and operator delete, unless their first use has done so. */
void operators_find(void);

#endif
