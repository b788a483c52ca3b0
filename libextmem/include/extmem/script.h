/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* What every runtime's script API needs beside its driver: sizes for objects, and type names. */
#ifndef EXTMEM_SCRIPT_H
#define EXTMEM_SCRIPT_H

#include <extmem/driver.h>

#ifdef __cplusplus
extern "C" {
#endif

struct extmem_objects;

/**
 * struct extmem_object - the charge of an object that has no room for one
 * @charge: the charge. It does not move.
 * @finalize: called with @data after the charge is released for the last time, or NULL.
 * @data: passed to @finalize.
 * @id: a small number, from 1, by which a runtime's weak table can name the object.
 */
struct extmem_object {
	struct extmem_charge charge;
	void (*finalize)(void *data);
	void *data;
	uint32_t id;
	/* private: */
	uint32_t next, chain;
	const void *address;
};

/**
 * extmem_objects_create() - make an empty table, for one thread at a time
 *
 * Return: the table, which may outlast its runtime, or NULL.
 */
EXTMEM_API struct extmem_objects *extmem_objects_create(void);

/**
 * extmem_objects_destroy() - release every charge, and free the table
 * @objects: the table, or NULL.
 */
EXTMEM_API void extmem_objects_destroy(struct extmem_objects *objects);

/**
 * extmem_objects_count() - how many objects a table has
 * @objects: the table.
 *
 * Return: the count.
 */
EXTMEM_API size_t extmem_objects_count(const struct extmem_objects *objects);

/**
 * extmem_objects_sweep() - free the objects that have died, where nothing says when they do
 * @objects: the table.
 * @is_alive: says whether the object with an id is still alive.
 * @ctx: passed to @is_alive.
 */
EXTMEM_API void extmem_objects_sweep(struct extmem_objects *objects,
				     bool (*is_alive)(void *ctx, uint32_t id), void *ctx);

/**
 * extmem_objects_bury() - free the objects that were given to extmem_object_free_later()
 * @objects: the table.
 */
EXTMEM_API void extmem_objects_bury(struct extmem_objects *objects);

/**
 * extmem_object_new() - add an object, with an empty charge
 * @objects: the table.
 * @address: by which extmem_object_find() finds it, or NULL if the runtime moves objects.
 *
 * Return: the object, or NULL if there is no memory.
 */
EXTMEM_API struct extmem_object *extmem_object_new(struct extmem_objects *objects,
						   const void *address);

/**
 * extmem_object_find() - find an object by its address
 * @objects: the table.
 * @address: any address. Free a dead object before adding another at the same one.
 *
 * Return: the object, or NULL.
 */
EXTMEM_API struct extmem_object *extmem_object_find(const struct extmem_objects *objects,
						    const void *address);

/**
 * extmem_object_at() - find an object by its id
 * @objects: the table.
 * @id: any number.
 *
 * Return: the object, or NULL.
 */
EXTMEM_API struct extmem_object *extmem_object_at(const struct extmem_objects *objects,
						  uint32_t id);

/**
 * extmem_object_free() - release an object's charge, finalize it, and let its id be used again
 * @objects: the table.
 * @object: the object.
 */
EXTMEM_API void extmem_object_free(struct extmem_objects *objects, struct extmem_object *object);

/**
 * extmem_object_free_later() - have the next extmem_objects_bury() free an object
 * @objects: the table.
 * @object: the object.
 */
EXTMEM_API void extmem_object_free_later(struct extmem_objects *objects,
					 struct extmem_object *object);

/**
 * extmem_runtime_type() - find or create a type that a script has named
 * @runtime: the runtime.
 * @name: text that need not end with a NUL.
 * @len: the length of @name, in bytes.
 *
 * Return: the type, or NULL with a sentence in extmem_last_error().
 */
EXTMEM_API struct extmem_type *extmem_runtime_type(struct extmem_runtime *runtime,
						   const char *name, size_t len);

/**
 * extmem_runtime_class_type() - the type for an object that was given none
 * @runtime: the runtime.
 * @name: the name of its class, in UTF-8, or NULL. A long one is cut.
 * @len: the length of @name, in bytes.
 * @fallback: the name to use if there is no usable @name, or if that would be a new
 *	type in a heap that has 32 already. The rest are kept for types that are named.
 *
 * Return: as extmem_runtime_type().
 */
EXTMEM_API struct extmem_type *extmem_runtime_class_type(struct extmem_runtime *runtime,
							 const char *name, size_t len,
							 const char *fallback);

/**
 * extmem_runtime_type_of() - the type that a charge has, which a new size keeps
 * @runtime: the runtime.
 * @charge: the charge.
 *
 * Return: the type, or NULL if the charge is empty.
 */
EXTMEM_API struct extmem_type *extmem_runtime_type_of(struct extmem_runtime *runtime,
						      const struct extmem_charge *charge);

/**
 * extmem_runtime_set() - extmem_set() and extmem_runtime_poll(), with no thread woken between
 * @runtime: the runtime.
 * @charge: as for extmem_set().
 * @type: as for extmem_set().
 * @bytes: as for extmem_set().
 *
 * Return: 0 or a negative errno.
 */
EXTMEM_API int extmem_runtime_set(struct extmem_runtime *runtime, struct extmem_charge *charge,
				  struct extmem_type *type, uint64_t bytes);

/**
 * extmem_runtime_listen() - be told when dropping caches is worthwhile
 * @runtime: the runtime.
 * @listener: called just before a full collection whose reason is %EXTMEM_REASON_CEILING
 *	or a later one, with the reason's name and "moderate" or "critical". It replaces
 *	the last listener.
 * @ctx: passed to it.
 */
EXTMEM_API void extmem_runtime_listen(struct extmem_runtime *runtime,
				      void (*listener)(void *ctx, const char *reason,
						       const char *level),
				      void *ctx);

/**
 * struct extmem_report - how to build a script's ``stats()``
 * @size: ``sizeof(struct extmem_report)``.
 * @number: adds a number.
 * @text: adds a string.
 * @flag: adds a boolean.
 * @type: adds a member of ``types``. Its name need not be UTF-8.
 */
struct extmem_report {
	size_t size;
	void (*number)(void *ctx, const char *name, uint64_t value);
	void (*text)(void *ctx, const char *name, const char *value);
	void (*flag)(void *ctx, const char *name, bool value);
	void (*type)(void *ctx, const char *name, uint64_t bytes, uint64_t objects);
};

/**
 * extmem_runtime_report() - list the heap's figures, and the driver's ``abilities``
 * @runtime: the runtime.
 * @report: the callbacks. No lock is held while they run, so they may raise errors.
 * @ctx: passed to them.
 *
 * Return: as extmem_stats().
 */
EXTMEM_API int extmem_runtime_report(struct extmem_runtime *runtime,
				     const struct extmem_report *report, void *ctx);

#ifdef __cplusplus
}
#endif

#endif /* EXTMEM_SCRIPT_H */
