/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* Who holds an object. Include <extmem.h>. */
#ifndef EXTMEM_REFERENCES_H
#define EXTMEM_REFERENCES_H

/**
 * DOC: Tracers
 *
 * A search walks a runtime's objects, breadth first and without recursion,
 * through a &struct extmem_tracer. An object is any pointer but NULL: the
 * library only compares it. Objects must neither move nor die until the caller
 * has read the result, so stop the collector, or pin each object that
 * extmem_walk_edge() calls new. A tracer reports none of its own references,
 * such as those pins and the search's argument.
 *
 * A search needs no heap, keeps no state between calls, and takes time and
 * memory in proportion to the objects and edges that it is told of.
 */

struct extmem_walk;

/**
 * enum extmem_edge_kind - how an edge is written
 * @EXTMEM_EDGE_FIELD: a property. Its label is ``name``; in a path, ``.name``.
 * @EXTMEM_EDGE_INDEX: an element. Its label is ``[index]``; in a path, ``[*]``.
 * @EXTMEM_EDGE_ENTRY: a member of a map or set, whose key is data. Its label is
 *	``name``; in a path, ``[*]``.
 * @EXTMEM_EDGE_INTERNAL: one that a program cannot spell, such as "metatable" or
 *	"upvalue x". Its label is ``name``; in a path, ``.<name>``.
 *
 * A root's name begins a path as it is, unless it is an index or an entry.
 */
enum extmem_edge_kind {
	EXTMEM_EDGE_FIELD,
	EXTMEM_EDGE_INDEX,
	EXTMEM_EDGE_ENTRY,
	EXTMEM_EDGE_INTERNAL,
};

#define EXTMEM_EDGE_WEAK	(1U << 0)
#define EXTMEM_EDGE_FALLBACK	(1U << 1)

/* The name of a root that a conservative scan found. */
#define EXTMEM_MACHINE_STACK	"machine stack"

/**
 * struct extmem_edge - one reference, from a root or from an object
 * @target: the object referred to; NULL is ignored.
 * @name: any bytes; copied if needed.
 * @name_len: their number; 0 if @name ends with a NUL.
 * @index: for %EXTMEM_EDGE_INDEX.
 * @key: for the value in a weak-keyed table, its key. The edge is strong if the
 *	key is alive, and weak if not.
 * @kind: how it is written.
 * @flags: %EXTMEM_EDGE_WEAK if it does not keep @target alive: it is reported,
 *	but not followed. %EXTMEM_EDGE_FALLBACK if it explains little, as the
 *	machine stack does: a path takes it only when there is no other.
 */
struct extmem_edge {
	void *target;
	const char *name;
	size_t name_len;
	int64_t index;
	void *key;
	enum extmem_edge_kind kind;
	uint32_t flags;
};

/**
 * struct extmem_tracer - how to walk a runtime's objects
 * @size: ``sizeof(struct extmem_tracer)``.
 * @ctx: passed to each callback.
 * @roots: call extmem_walk_edge() for each root. Of two paths of one length,
 *	the one reported first is shown.
 * @trace: call extmem_walk_edge() for each reference that ``object`` holds, and
 *	extmem_walk_charge() if it has a charge. Called at most once an object.
 *
 * Both return 0, or a negative errno that ends the search and is its result.
 * They must return: no longjmp(), no exception.
 */
struct extmem_tracer {
	size_t size;
	void *ctx;
	int (*roots)(void *ctx, struct extmem_walk *walk);
	int (*trace)(void *ctx, struct extmem_walk *walk, void *object);
};

/**
 * extmem_walk_edge() - report a reference, from inside a tracer's callback
 * @walk: the callback's argument.
 * @edge: the reference.
 *
 * A failure also ends the search, so a tracer need not check for one.
 *
 * Return: 1 the first time that the target is one which ``trace`` may be asked
 * about, so that it can be pinned; otherwise 0; ``-EINVAL`` or ``-ENOMEM``. The
 * thing that is searched for is never new: the caller holds it.
 */
EXTMEM_API int extmem_walk_edge(struct extmem_walk *walk, const struct extmem_edge *edge);

/**
 * extmem_walk_wants_name() - whether an edge's name could be shown
 * @walk: the callback's argument.
 * @target: the edge's target.
 *
 * Return: false if a name that is costly to make may be left NULL.
 */
EXTMEM_API bool extmem_walk_wants_name(const struct extmem_walk *walk, const void *target);

/**
 * extmem_walk_charge() - report a charge of the object being traced
 * @walk: the callback's argument.
 * @charge: the charge; it may be empty.
 */
EXTMEM_API void extmem_walk_charge(struct extmem_walk *walk, const struct extmem_charge *charge);

/**
 * struct extmem_reference - one reference to the thing
 * @referrer: the object that holds it, or NULL for a root.
 * @key: ``edge: LABEL``, or ``edge: LABEL (weak)``: the key under which an
 *	adapter lists @referrer. The label's bytes are as the tracer gave them.
 * @key_len: the length of @key, which also ends with a NUL.
 * @weak: it does not keep the thing alive.
 */
struct extmem_reference {
	void *referrer;
	const char *key;
	size_t key_len;
	bool weak;
};

#define EXTMEM_FIND_ROOTED	(1U << 0)

/**
 * extmem_find_references() - list what refers to an object
 * @tracer: the runtime's tracer.
 * @thing: the object.
 * @flags: %EXTMEM_FIND_ROOTED leaves out the referrers that only @thing keeps
 *	alive, and @thing itself.
 * @references: receives an array, nearest to a root first, in which no referrer
 *	stands twice under one key. One free() releases it and its strings.
 *
 * Return: the array's length, ``-EINVAL``, ``-ENOMEM``, or the tracer's error.
 */
EXTMEM_API int extmem_find_references(const struct extmem_tracer *tracer, void *thing,
				      unsigned int flags, struct extmem_reference **references);

/**
 * struct extmem_holder - the charged objects at the end of one path
 * @path: such as ``_G.cache[*].image``. It is always one line of valid UTF-8:
 *	an unusual name is quoted and escaped, and a long one is cut.
 * @example: one of the objects, to give to extmem_find_references().
 * @objects: how many they are.
 * @bytes: their charges. A shared buffer counts once, where it is first met.
 */
struct extmem_holder {
	const char *path;
	void *example;
	uint64_t objects;
	uint64_t bytes;
};

/**
 * extmem_holders() - group live, charged objects by their shortest path from a root
 * @tracer: the runtime's tracer.
 * @max: the most groups wanted; 0 for all.
 * @holders: receives an array, most bytes first. One free() releases it and its
 *	strings.
 *
 * Indices and entries fold to ``[*]``, and so do an object's fields when more
 * than 16 of them lead to charges. Steps that repeat, as along a list or down a
 * tree, fold to ``.**``.
 *
 * Return: the array's length, ``-EINVAL``, ``-ENOMEM``, or the tracer's error.
 */
EXTMEM_API int extmem_holders(const struct extmem_tracer *tracer, size_t max,
			      struct extmem_holder **holders);

#endif /* EXTMEM_REFERENCES_H */
