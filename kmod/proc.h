/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _EXTMEM_PROC_H
#define _EXTMEM_PROC_H

int extmem_proc_init(void);
void extmem_proc_exit(void);

#endif /* _EXTMEM_PROC_H */
