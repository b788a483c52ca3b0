// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/*
 * A virtual machine can say how much of its heap is used, or committed, but not how much is
 * resident. Nor does that cover its compiled code and its collector's tables. If the rest were
 * taken for garbage, a healthy server would get a full collection whenever its heap grew.
 *
 * So this goes the other way. Resident growth is the program's as far as what the program's
 * libraries have allocated and mapped can explain it, and the machine has the remainder. For
 * example, if they have allocated 30 MiB and the process grows by 500, 470 are the machine's.
 */
#include <sys/mman.h>

#include "../base/os.h"
#include "code.h"
#include "hold.h"
#include "owners.h"
#include "parking.h"
#include "samples.h"

static struct {
	enum extmem_owner (*owner)(bool in_vm, enum extmem_allocation how);
	struct extmem_code vm, allocator;
	uint64_t mapped;	/* ever, by the program's libraries */

	/* Under the meter's lock. */
	struct extmem_fd statm;
	uint64_t resident;	/* at the last look */
	uint64_t native;	/* the program's part of that */
	uint64_t pool;		/* the most that it has had from malloc(), which may keep it all */
} owners;

static enum extmem_owner owner_of(const void *caller, enum extmem_allocation how)
{
	bool in_vm = extmem_code_has(&owners.vm, caller);

	if (owners.owner)
		return owners.owner(in_vm, how);
	return in_vm ? EXTMEM_FOR_VM : EXTMEM_FOR_PROGRAM;
}

static bool counts(const void *caller)
{
	enum extmem_owner owner = owner_of(caller, EXTMEM_BY_MALLOC);
	bool can_wait = owner == EXTMEM_FOR_PROGRAM && extmem_hold_is_safe(caller);

	if (owner == EXTMEM_FOR_VM)
		return false;
	extmem_parking_here(can_wait);
	if (can_wait)
		extmem_hold(caller);
	return true;
}

/* A fixed mapping is inside an earlier one. What the allocator maps is sampled as it is used. */
static void maps(const void *caller, size_t length, int prot, int flags)
{
	if (flags & MAP_FIXED || extmem_code_has(&owners.allocator, caller))
		return;
	if (owner_of(caller, prot ? EXTMEM_BY_MAPPING : EXTMEM_BY_RESERVING) != EXTMEM_FOR_VM)
		ATOMIC_ADD(owners.mapped, length);
}

bool extmem_owners_start(const struct extmem_vm *vm)
{
	for (size_t i = 0; vm->libraries && vm->libraries[i]; i++)
		if (!extmem_code_add_file(&owners.vm, vm->libraries[i]) && !i)
			return false;
	extmem_code_add(&owners.allocator, extmem_preload.allocator);
	owners.owner = vm->owner;
	/* These pair with the preload's loads. */
	__atomic_store_n(&extmem_preload.maps, maps, __ATOMIC_RELEASE);
	__atomic_store_n(&extmem_preload.counts, counts, __ATOMIC_RELEASE);
	return true;
}

/*
 * A fall is never taken from the pool while the machine has anything left. The meter knows
 * what is free in the pool, so to leave it too large costs nothing. If it were too small, pages
 * that malloc() has kept would refill with garbage unseen.
 */
uint64_t extmem_owners_vm_bytes(void *unused __attribute__((unused)))
{
	uint64_t resident = extmem_resident_bytes(&owners.statm), live = extmem_samples_live();
	uint64_t rise = minus(resident, owners.resident), fall = minus(owners.resident, resident);
	uint64_t mapped = LOAD(owners.mapped);

	owners.resident = resident;
	owners.pool = MAX(owners.pool, live);
	owners.native += MIN(rise, minus(owners.pool + mapped, owners.native));
	owners.native -= MIN(fall, minus(owners.native, owners.pool));
	if (owners.native > resident) {
		owners.native = resident;
		owners.pool = MAX(live, resident);
	}
	return resident - owners.native;
}
