// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
#include "../base/util.h"
#include "rule.h"

/* A rise of less than this is no new high. */
#define NOISE		(2 * MiB)
#define MIN_WORTH	(16 * MiB)
#define MAX_CREDIT	4096
/* A new high in spite of the clock adds this many misses, and a quiet beat takes one away. */
#define MISS		4
#define MAX_MISSES	(2 * MISS)

static const unsigned int first_credit[] = { [EXTMEM_YOUNG] = 16, [EXTMEM_FULL] = 4 };

static void restart(struct extmem_beat *beat, uint64_t level, uint64_t cpu_ns)
{
	beat->mark = level;
	beat->top = level;
	beat->since = cpu_ns;
	beat->flat_until = cpu_ns;
}

static void stop(struct extmem_beat *beat)
{
	beat->hidden = 0;
	beat->least_ns = 0;
	beat->period_ns = 0;
	beat->credit = 0;
	beat->grant = 0;
	beat->misses = 0;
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

static bool hears_high(const struct extmem_beat *beat, uint64_t level)
{
	return beat->least_ns && level > beat->mark + NOISE;
}

/* Returns whether to collect. */
static bool take_high(struct extmem_beat *beat, enum extmem_kind kind, uint64_t level)
{
	uint64_t flat_ns = beat->flat_until - beat->since, period_ns;

	if (beat->credit ? beat->misses + MISS > MAX_MISSES : flat_ns < beat->least_ns) {
		stop(beat);
		return false;
	}
	if (beat->credit) {
		beat->misses += MISS;
		period_ns = beat->period_ns / 4 * 3;
	} else {
		beat->grant = clamp(4UL * beat->grant, first_credit[kind], MAX_CREDIT);
		beat->credit = beat->grant;
		/* The stretch took @hidden bytes to fill. Leave a margin, and use only @worth. */
		period_ns = scale(flat_ns, MIN(beat->worth, beat->hidden), beat->hidden) / 5 * 3;
	}
	beat->period_ns = MAX(period_ns, beat->least_ns);
	beat->hidden += level - beat->mark;
	return true;
}

static bool take_beat(struct extmem_beat *beat, uint64_t cpu_ns)
{
	if (!beat->credit || cpu_ns - beat->since < beat->period_ns)
		return false;
	beat->credit--;
	beat->misses -= beat->misses > 0;
	return true;
}

static int decide(struct extmem_rule *rule, uint64_t level, uint64_t cpu_ns)
{
	struct extmem_beat *young = &rule->beat[EXTMEM_YOUNG], *full = &rule->beat[EXTMEM_FULL];

	/* A high that the young beat was waiting for says nothing of old garbage. */
	if (hears_high(young, level) && !young->credit && take_high(young, EXTMEM_YOUNG, level)) {
		if (full->least_ns)
			full->mark = MAX(full->mark, level);
		return EXTMEM_YOUNG;
	}
	if (hears_high(full, level) && take_high(full, EXTMEM_FULL, level))
		return EXTMEM_FULL;
	if (hears_high(young, level) && take_high(young, EXTMEM_YOUNG, level))
		return EXTMEM_YOUNG;
	if (take_beat(full, cpu_ns))
		return EXTMEM_FULL;
	return take_beat(young, cpu_ns) ? EXTMEM_YOUNG : -1;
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

/* A collection that growth brought about. */
static void learn(struct extmem_beat *beat, uint64_t level, uint64_t cpu_ns, uint64_t worth)
{
	uint64_t top = MAX(beat->top, level), growth = minus(top, beat->mark);

	if (growth < NOISE || beat->credit)
		return;
	if (top - level >= growth / 2) {
		stop(beat);
		return;
	}
	beat->hidden += growth;
	beat->worth = MAX(worth, MIN_WORTH);
	/* Pages that need no fault are filled several times as fast as these were. */
	if (beat->hidden >= beat->worth / 4 * 3)
		beat->least_ns = scale(cpu_ns - beat->flat_until, beat->worth, 8 * growth) + 1;
}

/* @worth is the garbage that pays for a collection of this kind. */
void extmem_rule_collected(struct extmem_rule *rule, enum extmem_kind kind, uint64_t level,
			   uint64_t cpu_ns, uint64_t worth, enum extmem_finding finding)
{
	struct extmem_beat *beat = &rule->beat[kind];

	if (finding == FOUND_NOTHING) {
		beat->credit /= 4;
		if (!beat->credit)
			stop(beat);
	} else if (!rule->asked) {
		learn(beat, level, cpu_ns, worth);
	}
	rule->asked = false;
	restart(beat, level, cpu_ns);
	restart(&rule->beat[EXTMEM_YOUNG], level, cpu_ns);
}

bool extmem_rule_is_alert(const struct extmem_rule *rule, uint64_t cpu_ns)
{
	for (const struct extmem_beat *beat = rule->beat; beat < rule->beat + 2; beat++)
		if (cpu_ns - beat->since < 32 * MAX(beat->least_ns, beat->period_ns))
			return true;
	return false;
}
