/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/*
 * When to collect memory that does not fall when it is freed. This is pure: the tests
 * drive it with a simulation.
 *
 * An allocator that keeps what a collection frees hides both the gain and the next
 * garbage, which refills the same pages. Collecting at "the floor plus the headroom" would
 * then let each round grow further than the last. But the time for which the level stays
 * flat after a collection says how much was freed. So:
 *
 * 1. The ordinary pacing rule collects as the level grows. When enough growth has gone
 *    into collections that did not lower the level, this rule starts to listen.
 * 2. A flat stretch that ends in a new high is proof of hidden garbage. It brings a
 *    collection at once, and a credit of further ones, by the process's CPU clock.
 * 3. When the credit is spent, the rule waits for the next proof, which earns four times
 *    as much. A program that has stopped making garbage never gives it.
 * 4. New highs in spite of the clock suggest a growing live set, and stop the clock.
 *
 * Young and full collections each have a beat of their own.
 */
#ifndef EXTMEM_METER_RULE_H
#define EXTMEM_METER_RULE_H

#include <extmem.h>

/* What the runtime can tell of a collection. */
enum extmem_finding { FOUND_UNKNOWN, FOUND_NOTHING, FOUND_GARBAGE };

struct extmem_collection {
	enum extmem_kind kind;
	enum extmem_finding finding;
	uint64_t level, cpu_ns;	/* at its end */
	uint64_t worth;		/* the garbage that pays for one of its kind */
	uint64_t swing;		/* the most that has come and gone with no collection of ours */
};

struct extmem_beat {
	/* Since the last collection of at least this kind. */
	uint64_t mark, top;	/* the level that it left, and the highest after it */
	uint64_t since;		/* the CPU time at which it ended */
	uint64_t flat_until;	/* and the last at which the level was still at the mark */

	uint64_t hidden;	/* growth that the allocator may be keeping free */
	uint64_t worth;		/* the garbage that pays for one collection */
	uint64_t ns_per_mib;	/* that the level took to grow, before the clock ran */
	bool listening;
	uint64_t proof_ns;	/* the shortest flat stretch that proves anything */
	bool proving;		/* a proof has asked for the next collection */
	uint64_t proven_ns;	/* the period that the last proof called for */
	uint64_t period_ns;
	unsigned int credit, grant;
	unsigned int misses;
	unsigned int empties;	/* collections in a row that found nothing */
	unsigned int doubt;	/* collections until the clock may start with no proof */
	unsigned int next_doubt;
};

struct extmem_rule {
	struct extmem_beat beat[2];	/* by kind */
	bool asked;			/* and no collection has ended since */
	unsigned int trust;		/* recent signs that collections free unseen memory */
};

void extmem_rule_start(struct extmem_rule *rule, uint64_t level, uint64_t cpu_ns);
/* Returns the kind of collection that is due, or -1. */
int extmem_rule_look(struct extmem_rule *rule, uint64_t level, uint64_t cpu_ns);
/* None is open. If the rule was waiting for one, it was declined or settled otherwise. */
void extmem_rule_no_request(struct extmem_rule *rule);
/* Returns whether it has probably freed memory, whatever the level says. */
bool extmem_rule_collected(struct extmem_rule *rule, const struct extmem_collection *collection);
/* The longest wait for the next look that would not miss a beat or blur a proof; or NEVER. */
uint64_t extmem_rule_patience(const struct extmem_rule *rule, uint64_t cpu_ns);

#endif /* EXTMEM_METER_RULE_H */
