/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* The page that "why" prints for a person. */
#ifndef EXTMEMCTL_VERDICT_H
#define EXTMEMCTL_VERDICT_H

#include "snapshot.h"

void verdict_print(const json_t *profile);

#endif
