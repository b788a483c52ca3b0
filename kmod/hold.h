/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _EXTMEM_HOLD_H
#define _EXTMEM_HOLD_H

#include <linux/types.h>

bool extmem_hold_is_on(void);

int extmem_hold_init(void (*episode_began)(void));
void extmem_hold_stop(void);
void extmem_hold_exit(void);

#endif /* _EXTMEM_HOLD_H */
