/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/*
 * The driver of a virtual machine: a runtime that collects when any thread asks, runs
 * finalizers on threads of its own, and need not wait for a thread that is in native code.
 * extmem supplies the thread that asks. It needs the preload.
 */
#ifndef EXTMEM_VM_H
#define EXTMEM_VM_H

#include <extmem/driver.h>

#ifdef __cplusplus
extern "C" {
#endif

/**
 * enum extmem_allocation - how memory is being taken
 * @EXTMEM_BY_MALLOC: from malloc(), ``operator new`` or the like.
 * @EXTMEM_BY_MAPPING: by an anonymous mmap().
 * @EXTMEM_BY_RESERVING: the same, but with no access yet.
 */
enum extmem_allocation {
	EXTMEM_BY_MALLOC,
	EXTMEM_BY_MAPPING,
	EXTMEM_BY_RESERVING,
};

/**
 * enum extmem_owner - whose memory that is
 * @EXTMEM_FOR_PROGRAM: a finalizer may free it, and its thread can wait for a collection.
 * @EXTMEM_FOR_PROGRAM_IN_VM: the same, but a collection would wait for the thread.
 * @EXTMEM_FOR_VM: it is the machine's own, and no reason to collect.
 */
enum extmem_owner {
	EXTMEM_FOR_PROGRAM,
	EXTMEM_FOR_PROGRAM_IN_VM,
	EXTMEM_FOR_VM,
};

/**
 * struct extmem_vm - all that extmem needs to know of a virtual machine
 * @size: ``sizeof(struct extmem_vm)``.
 * @name: the runtime's, and its heap's.
 * @abilities: %EXTMEM_CAN_YOUNG, or 0. The others follow from what a virtual machine is.
 * @libraries: the names of its files, without folders, ending with NULL; or NULL. Nothing
 *	starts until the first is loaded. They must outlive the process.
 * @is_ready: whether the machine can collect, or NULL. It may block. It is called less and less
 *	often, for about a minute, until it says yes. No thread is held before that.
 * @collect: as in &struct extmem_heap_opts, but it answers only done or declined.
 * @finalize: wait for the finalizers of that collection. With NULL, extmem waits until
 *	memory has stopped being freed.
 * @collections: how many full collections there have been, whoever asked; or NULL. If the
 *	machine has run one by itself, growth brings no other until the memory has grown again.
 * @owner: @in_vm says whether the caller is in @libraries. It runs inside malloc(), and
 *	must be async-signal-safe. With NULL, all that @libraries take is their own.
 */
struct extmem_vm {
	size_t size;
	const char *name;
	uint32_t abilities;
	const char *const *libraries;
	bool (*is_ready)(void);
	enum extmem_answer (*collect)(const struct extmem_request *request);
	void (*finalize)(void);
	uint64_t (*collections)(void);
	enum extmem_owner (*owner)(bool in_vm, enum extmem_allocation how);
};

/**
 * extmem_vm_start() - start a thread that makes the machine's heap, and serves it for ever
 * @vm: the driver; copied.
 *
 * Return: 0; ``-EBUSY`` if the process has one already; ``-ENOENT`` with no preload, or an
 * older one; ``-EINVAL``; or ``-EAGAIN``.
 */
EXTMEM_API int extmem_vm_start(const struct extmem_vm *vm);

/**
 * extmem_vm_has_time() - whether ``collect`` can go on waiting for a concurrent cycle
 *
 * Return: false if room is short, if garbage comes quickly, or once memory has grown by
 * another headroom.
 */
EXTMEM_API bool extmem_vm_has_time(void);

#ifdef __cplusplus
}
#endif

#endif /* EXTMEM_VM_H */
