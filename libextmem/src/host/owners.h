/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* Telling a virtual machine's own memory from its program's, by who asks for it. */
#ifndef EXTMEM_HOST_OWNERS_H
#define EXTMEM_HOST_OWNERS_H

#include <extmem/vm.h>

/* Returns false, and does nothing, while the machine's first library is not loaded. */
bool extmem_owners_start(const struct extmem_vm *vm);
/* A driver's ``managed``. Only the meter calls it, under its lock. */
uint64_t extmem_owners_vm_bytes(void *unused);

#endif /* EXTMEM_HOST_OWNERS_H */
