/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/*
 * The preload's samples, as libextmem and extmemctl read them. They change at any moment, and
 * extmemctl reads them from another process, so it trusts none of this.
 */
#ifndef EXTMEM_SAMPLES_H
#define EXTMEM_SAMPLES_H

#include <stdbool.h>
#include <stdint.h>

/* "extmemS1". Any change to the layouts below takes a new number. */
#define EXTMEM_SAMPLES_MAGIC	0x31536d656d747865ULL

#define EXTMEM_SAMPLE_FRAMES	32
#define EXTMEM_SAMPLE_SLOTS	8
#define EXTMEM_SAMPLE_LEVELS	9
#define EXTMEM_MAX_LIBRARIES	256
#define EXTMEM_MAX_MAPPINGS	16384

/* A smaller block is sampled by chance, and stands for others. A larger one stands for itself. */
#define EXTMEM_LARGE_BLOCK	(128 << 10)

/**
 * enum extmem_library_flags - what a library is to the process
 * @EXTMEM_LIBRARY_MAPS_HEAP: it is the runtime, and what it maps is the runtime's heap.
 * @EXTMEM_LIBRARY_MALLOCS_HEAP: so is what it takes from malloc().
 * @EXTMEM_LIBRARY_ALLOCATOR: it is the process's malloc(), and has mapped memory for that.
 */
enum extmem_library_flags {
	EXTMEM_LIBRARY_MAPS_HEAP	= 1 << 0,
	EXTMEM_LIBRARY_MALLOCS_HEAP	= 1 << 1,
	EXTMEM_LIBRARY_ALLOCATOR	= 1 << 2,
};

/**
 * struct extmem_library - an executable or a shared object that a sample has met
 * @hash: of its path; 0 if the entry is free.
 * @allocated: its part of the preload's estimate of live bytes.
 * @flags: of &enum extmem_library_flags.
 * @named: @name is complete. It is stored with release order.
 * @name: its file's, without the folder. The first entry is for code that is in no file.
 */
struct extmem_library {
	uint64_t hash;
	int64_t allocated;
	uint8_t flags;
	uint8_t named;
	char name[78];
};

/**
 * struct extmem_sample - a block or an anonymous mapping, and where it came from
 * @weight: the bytes that a block stands for; 0 for a mapping.
 * @born_ns: on the monotonic clock.
 * @size: of a small block; 0 for a large one, whose size is its @weight.
 * @offset: in a small block, of the byte that was chosen.
 * @line: in @script; 0 if it is not known.
 * @library: the index of its owner.
 * @depth: of @frames.
 * @era: the preload's, when it was allocated.
 * @counted: it is part of the estimate of live bytes.
 * @awaits_line: a driver has promised to give @script and @line.
 * @script: the end of the path of the script that was running.
 * @frames: return addresses, from the caller of the allocation outwards.
 */
struct extmem_sample {
	uint64_t weight;
	uint64_t born_ns;
	uint32_t size;
	uint32_t offset;
	uint32_t line;
	uint8_t library;
	uint8_t depth;
	uint8_t era;
	uint8_t counted;
	uint8_t awaits_line;
	char script[95];
	uintptr_t frames[EXTMEM_SAMPLE_FRAMES];
};

/**
 * struct extmem_samples - where all of that is
 * @magic: %EXTMEM_SAMPLES_MAGIC. With @self it lets another process find this struct.
 * @self: its own address.
 * @levels: of a hash table, or NULL from the first that is not in use. A level with n buckets
 *	has n * %EXTMEM_SAMPLE_SLOTS keys, and then as many samples. A key is the complement of
 *	a block's address, or of the address of an entry of @mappings, or 0 if it is free.
 * @libraries: %EXTMEM_MAX_LIBRARIES of them.
 * @mappings: %EXTMEM_MAX_MAPPINGS ranges of addresses, each packed into a word.
 */
struct extmem_samples {
	uint64_t magic;
	const struct extmem_samples *self;
	uintptr_t *levels[EXTMEM_SAMPLE_LEVELS];
	struct extmem_library *libraries;
	uint64_t *mappings;
};

#define EXTMEM_LEVEL_BITS(level)	(7 + 2 * (level))
#define EXTMEM_LEVEL_KEYS(level)	((uintptr_t)EXTMEM_SAMPLE_SLOTS << EXTMEM_LEVEL_BITS(level))

/* A bucket's keys are together. Its samples are not, so that a sparse level touches few pages. */
static inline uintptr_t extmem_sample_offset(int level, uintptr_t key_index)
{
	uintptr_t bucket = key_index / EXTMEM_SAMPLE_SLOTS, slot = key_index % EXTMEM_SAMPLE_SLOTS;

	return EXTMEM_LEVEL_KEYS(level) * sizeof(uintptr_t) +
	       ((slot << EXTMEM_LEVEL_BITS(level)) + bucket) * sizeof(struct extmem_sample);
}

/* A range is its start and then its length, both in units of 4 KiB. */
#define EXTMEM_RANGE_UNIT		4096
#define EXTMEM_RANGE_LENGTH_BITS	28

static inline uint64_t extmem_range_start(uint64_t range)
{
	return (range >> EXTMEM_RANGE_LENGTH_BITS) * EXTMEM_RANGE_UNIT;
}

static inline uint64_t extmem_range_length(uint64_t range)
{
	return range % (1 << EXTMEM_RANGE_LENGTH_BITS) * EXTMEM_RANGE_UNIT;
}

#endif /* EXTMEM_SAMPLES_H */
