// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
#include "../base/util.h"
#include "rule.h"

/* A rise of less than this is no new high. */
#define NOISE		(2 * MiB)
#define MIN_WORTH	(16 * MiB)
#define MIN_PERIOD_NS	(MSEC / 4)
#define MAX_CORRECTION	5
#define MAX_CREDIT	4096
/* A new high in spite of the clock adds this many misses, and a quiet beat takes one away. */
#define MISS		2
#define MAX_TRUST	8
#define HOLES_PER_SWING	10
#define MAX_HOLES	(256 * MiB)

static const unsigned int first_credit[] = { [EXTMEM_YOUNG] = 16, [EXTMEM_FULL] = 4 };
/* A fast beat comes several times for each piece of garbage, and a young one costs little. */
static const unsigned int empties_allowed[] = { [EXTMEM_YOUNG] = 8, [EXTMEM_FULL] = 0 };

static void restart(struct extmem_beat *beat, uint64_t level, uint64_t cpu_ns)
{
	beat->mark = level;
	beat->top = level;
	beat->since = cpu_ns;
	beat->flat_until = cpu_ns;
}

static void stop_clock(struct extmem_beat *beat)
{
	beat->proving = false;
	beat->period_ns = 0;
	beat->credit = 0;
	beat->grant = 0;
	beat->misses = 0;
}

static void stop(struct extmem_beat *beat)
{
	stop_clock(beat);
	beat->listening = false;
	beat->hidden = 0;
}

void extmem_rule_start(struct extmem_rule *rule, uint64_t level, uint64_t cpu_ns)
{
	*rule = (struct extmem_rule){ 0 };
	restart(&rule->beat[EXTMEM_YOUNG], level, cpu_ns);
	restart(&rule->beat[EXTMEM_FULL], level, cpu_ns);
}

static uint64_t scale(uint64_t value, uint64_t times, uint64_t over)
{
	return (uint64_t)((double)value * (double)times / (double)over);
}

static void follow(struct extmem_beat *beat, uint64_t level, uint64_t cpu_ns)
{
	beat->top = MAX(beat->top, level);
	/* The allocator has given the memory back after all, so growth will show again. */
	if (!beat->credit && level + MAX(beat->hidden / 2, NOISE) < beat->mark) {
		stop(beat);
		beat->mark = level;
		beat->top = level;
	}
	if (level <= beat->mark + NOISE)
		beat->flat_until = cpu_ns;
}

/* Each miss has cost a new high, so what the misses took off the last period stays off. */
static void set_period(struct extmem_beat *beat, uint64_t flat_ns)
{
	/* The stretch took @hidden bytes to fill. Leave a margin, and use only @worth. */
	uint64_t ns = scale(flat_ns, MIN(beat->worth, beat->hidden), beat->hidden) / 5 * 3;
	uint64_t corrected = beat->period_ns ? scale(ns, beat->period_ns, beat->proven_ns) : ns;

	beat->proven_ns = MAX(ns, MIN_PERIOD_NS);
	beat->period_ns = MAX(MAX(corrected, ns / MAX_CORRECTION), MIN_PERIOD_NS);
}

/* Returns whether the level is at a new high that calls for a collection. */
static bool take_high(struct extmem_beat *beat, enum extmem_kind kind, uint64_t level)
{
	uint64_t flat_ns = beat->flat_until - beat->since;

	if (!beat->listening || level <= beat->mark + NOISE)
		return false;
	if (beat->credit)
		return true;
	if (flat_ns < beat->proof_ns) {
		stop(beat);
		return false;
	}
	beat->grant = clamp(4UL * beat->grant, first_credit[kind], MAX_CREDIT);
	beat->credit = beat->grant;
	set_period(beat, flat_ns);
	beat->hidden += level - beat->mark;
	beat->proving = true;
	return true;
}

static bool is_due(const struct extmem_beat *beat, uint64_t cpu_ns)
{
	return beat->credit && cpu_ns - beat->since >= beat->period_ns;
}

static int decide(struct extmem_rule *rule, uint64_t level, uint64_t cpu_ns)
{
	struct extmem_beat *young = &rule->beat[EXTMEM_YOUNG], *full = &rule->beat[EXTMEM_FULL];

	/* A high that the young beat was waiting for says nothing of old garbage. */
	if ((young->grant || !young->proof_ns) && !young->credit &&
	    take_high(young, EXTMEM_YOUNG, level))
		return EXTMEM_YOUNG;
	if (take_high(full, EXTMEM_FULL, level) || is_due(full, cpu_ns))
		return EXTMEM_FULL;
	if (take_high(young, EXTMEM_YOUNG, level) || is_due(young, cpu_ns))
		return EXTMEM_YOUNG;
	return -1;
}

int extmem_rule_look(struct extmem_rule *rule, uint64_t level, uint64_t cpu_ns)
{
	int kind;

	follow(&rule->beat[EXTMEM_YOUNG], level, cpu_ns);
	follow(&rule->beat[EXTMEM_FULL], level, cpu_ns);
	if (rule->asked)
		return -1;
	kind = decide(rule, level, cpu_ns);
	rule->asked = kind >= 0;
	return kind;
}

void extmem_rule_no_request(struct extmem_rule *rule)
{
	if (!rule->asked)
		return;
	rule->asked = false;
	stop(&rule->beat[EXTMEM_YOUNG]);
	stop(&rule->beat[EXTMEM_FULL]);
}

/* Where much comes and goes by itself, the allocator fragments, and that makes new highs too. */
static uint64_t holes(const struct extmem_collection *collection)
{
	return MIN(HOLES_PER_SWING * collection->swing, MAX_HOLES);
}

/* Even a live set stays flat for as long as it takes to grow by the noise. */
static uint64_t proof_ns(const struct extmem_beat *beat)
{
	return scale(beat->ns_per_mib, 2 * NOISE + beat->worth / 16, MiB);
}

/* It costs little, or is known to have been of use. */
static bool is_cheap(const struct extmem_collection *collection)
{
	return collection->kind == EXTMEM_YOUNG || collection->finding == FOUND_GARBAGE;
}

/* A collection that growth brought about. */
static void learn(struct extmem_beat *beat, const struct extmem_collection *collection)
{
	uint64_t top = MAX(beat->top, collection->level), growth = minus(top, beat->mark);
	bool cheap = is_cheap(collection);

	if (growth < NOISE)
		return;
	if (top - collection->level >= growth / 2) {
		stop(beat);
		return;
	}
	beat->hidden += growth;
	beat->worth = MAX(collection->worth, MIN_WORTH);
	beat->listening = beat->hidden >= MAX(beat->worth / 4 * 3, cheap ? 0 : holes(collection));
	beat->ns_per_mib = MAX(scale(collection->cpu_ns - beat->flat_until, MiB, growth), 1);
	beat->proof_ns = proof_ns(beat);
	/*
	 * Pages that need no fault can fill fifty times as fast as new ones, and then the flat
	 * stretch is too short to see. So try the clock anyway, if that is cheap or the runtime
	 * found garbage, but more and more seldom while it turns out to be wrong.
	 */
	if (beat->listening && cheap && !beat->doubt)
		beat->proof_ns = 0;
	else if (beat->listening && beat->doubt)
		beat->doubt--;
}

/*
 * mimalloc fills the rest of its newest 32 MiB before it reuses older pages, which makes a run of
 * new highs. So bear with more of them while collections cost little and do find garbage.
 */
static unsigned int max_misses(const struct extmem_collection *collection)
{
	if (collection->finding == FOUND_GARBAGE && collection->worth <= 2 * MIN_WORTH)
		return 12 * MISS;
	return collection->kind == EXTMEM_YOUNG ? 5 * MISS : 3 * MISS;
}

/* A collection while the clock was running. Returns whether the level was flat, or fell. */
static bool keep_time(struct extmem_beat *beat, const struct extmem_collection *collection)
{
	uint64_t rise = minus(collection->level, beat->mark);
	uint64_t fall = minus(beat->top, collection->level);

	/* The allocator has given most of the memory back, so growth will show again. */
	if (fall >= MAX(beat->worth, beat->hidden) / 2) {
		stop(beat);
		return true;
	}
	beat->hidden = minus(beat->hidden, fall);
	if (beat->proving)
		return false;
	/* On a fast clock a live set grows by less than the noise, but as fast as it did before. */
	if (rise <= MIN(NOISE, scale(MiB, beat->period_ns, 2 * beat->ns_per_mib))) {
		beat->misses -= beat->misses > 0;
		if (!--beat->credit)
			beat->next_doubt = 0;
		return true;
	}
	beat->hidden += rise;
	beat->period_ns = MAX(beat->period_ns / 5 * 3, MIN_PERIOD_NS);
	beat->misses += MISS;
	if (beat->misses >= max_misses(collection)) {
		/* It listens on. A live set gives no proof, and its next high ends that too. */
		stop_clock(beat);
		beat->proof_ns = proof_ns(beat);
		beat->next_doubt = MIN(2 * beat->next_doubt + 1, MAX_CREDIT);
		/* Threads that sweep after a collection can fake a proof, again and again. */
		if (!is_cheap(collection))
			beat->proof_ns *= beat->next_doubt + 1;
		beat->doubt = beat->next_doubt - (collection->kind == EXTMEM_YOUNG);
	}
	return false;
}

/* The level is below what the last collection left, by more than ever goes by itself. */
static bool shows_late_return(const struct extmem_beat *beat,
			      const struct extmem_collection *collection)
{
	return collection->finding == FOUND_GARBAGE &&
	       minus(beat->mark, collection->level) > MAX(NOISE, collection->swing);
}

/* A collection by which the level @held excuses a later full one by which it does not. */
static bool is_trusted(struct extmem_rule *rule, const struct extmem_collection *collection,
		       bool held)
{
	bool trusted;

	if (held && (collection->finding == FOUND_UNKNOWN ? collection->level >= holes(collection) :
							    collection->finding == FOUND_GARBAGE))
		rule->trust = MIN(rule->trust + 1, MAX_TRUST);
	trusted = rule->trust && collection->finding != FOUND_NOTHING;
	rule->trust -= rule->trust && collection->kind == EXTMEM_FULL;
	return trusted;
}

bool extmem_rule_collected(struct extmem_rule *rule, const struct extmem_collection *collection)
{
	struct extmem_beat *young = &rule->beat[EXTMEM_YOUNG], *full = &rule->beat[EXTMEM_FULL];
	struct extmem_beat *beat = &rule->beat[collection->kind];
	bool held = false;

	if (shows_late_return(beat, collection))
		rule->trust = MAX_TRUST;
	/* A runtime may answer the young beat with a full collection. */
	if (beat != young && young->credit)
		held = keep_time(young, collection);
	if (beat->credit)
		held |= keep_time(beat, collection);
	else
		learn(beat, collection);
	/* Collections have turned out dear. Let the level rise, so that they can be fewer. */
	if (beat->credit && beat->hidden < collection->worth / 2) {
		beat->credit = 0;
		beat->listening = false;
	}
	beat->empties = collection->finding == FOUND_NOTHING ? beat->empties + 1 : 0;
	if (beat->empties > empties_allowed[collection->kind]) {
		beat->credit /= 2;
		if (!beat->credit && collection->kind == EXTMEM_FULL)
			stop(beat);
	}
	/* What the level rose by for the young beat's proof is no fault of the full one's. */
	if (beat != full && beat->proving && full->listening)
		full->mark = MAX(full->mark, collection->level);
	rule->asked = false;
	young->proving = false;
	full->proving &= beat != full;
	restart(beat, collection->level, collection->cpu_ns);
	restart(young, collection->level, collection->cpu_ns);
	return is_trusted(rule, collection, held);
}

uint64_t extmem_rule_patience(const struct extmem_rule *rule, uint64_t cpu_ns)
{
	uint64_t patience_ns = NEVER;

	for (const struct extmem_beat *beat = rule->beat; beat < rule->beat + 2; beat++) {
		uint64_t step_ns = MAX(beat->period_ns ?: beat->proof_ns, MSEC);

		if (beat->listening && cpu_ns - beat->since < 64 * step_ns)
			patience_ns = MIN(patience_ns, step_ns / 2);
	}
	return patience_ns;
}
