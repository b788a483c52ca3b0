// SPDX-License-Identifier: GPL-2.0-only
#include <argp.h>
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "load.h"

#define POLICIES	"none, psi, events, high, fixed, alone or module"

enum {
	OPT_HEADROOM = 256, OPT_SQUEEZE, OPT_HIDDEN, OPT_CGROUP, OPT_TIMEOUT, OPT_LIFETIME,
	OPT_LIVE, OPT_GARBAGE, OPT_FREED, OPT_RESERVE, OPT_IDLE, OPT_BYSTANDER, OPT_EXEC,
	OPT_AND, OPT_THEN, OPT_FAIL_FAST, OPT_SWAP, OPT_REPORT, OPT_POPULATE,
};

static const struct argp_option table[] = {
	{ NULL, 0, NULL, 0, "The run:", 1 },
	{ "policy", 'p', "NAME", 0,
	  "what decides when to collect: " POLICIES " (module)", 0 },
	{ "headroom", OPT_HEADROOM, "SIZE", 0, "the growth at which \"fixed\" collects", 0 },
	{ "limit", 'l', "SIZE", 0, "run in a new cgroup with this limit and no swap", 0 },
	{ "swap", OPT_SWAP, NULL, 0, "let that cgroup swap", 0 },
	{ "squeeze", OPT_SQUEEZE, "SIZE", 0, "lower the limit to SIZE, by 8 MiB each 100 ms", 0 },
	{ "hidden", OPT_HIDDEN, NULL, 0, "hide the limit above a cgroup namespace", 0 },
	{ "cgroup", OPT_CGROUP, "DIR", 0, "where to make the cgroup (/sys/fs/cgroup)", 0 },
	{ "timeout", OPT_TIMEOUT, "TIME", 0, "give up after this long (600s)", 0 },
	{ "fail-fast", OPT_FAIL_FAST, NULL, 0, "end the run at the first kill", 0 },

	{ NULL, 0, NULL, 0, "A group of workers:", 2 },
	{ "workers", 'w', "N", 0, "the number of processes (1)", 0 },
	{ "size", 's', "SIZE", 0, "the size of an object (205K)", 0 },
	{ "rate", 'r', "SIZE", 0, "what each makes in a second (as much as it can)", 0 },
	{ "lifetime", OPT_LIFETIME, "N", 0, "an object stays alive for N more (0)", 0 },
	{ "cost", 'c', "TIME", 0, "the CPU time of a collection (10ms)", 0 },
	{ "total", 't', "SIZE", 0, "what each must make once all have set up (256M)", 0 },
	{ "live", OPT_LIVE, "SIZE", 0, "set-up: build this much, and keep it", 0 },
	{ "garbage", OPT_GARBAGE, "SIZE", 0, "set-up: build this much, and drop it", 0 },
	{ "freed", OPT_FREED, "SIZE", 0, "set-up: build this much, drop it and collect", 0 },
	{ "idle", OPT_IDLE, NULL, 0, "sleep in an event loop after the set-up", 0 },
	{ "reserve", OPT_RESERVE, NULL, 0, "call extmem_reserve() before each object", 0 },
	{ "report", OPT_REPORT, "PERCENT", 0, "tell extmem of this part of each size (100)", 0 },
	{ "populate", OPT_POPULATE, NULL, 0, "map each object with MAP_POPULATE", 0 },
	{ "bystander", OPT_BYSTANDER, NULL, 0, "follow no policy, whatever the others do", 0 },
	{ "exec", OPT_EXEC, "COMMAND", 0, "run a shell command in place of the model", 0 },

	{ NULL, 0, NULL, 0, "Further groups:", 3 },
	{ "and", OPT_AND, NULL, 0, "begin a group that starts with the one before", 0 },
	{ "then", OPT_THEN, NULL, 0, "begin one that starts when those before have set up", 0 },
	{}
};

static const struct group default_group = {
	.workers = 1,
	.size = 205 << 10,
	.total = 256 * MIB,
	.cost_ns = 10 * MSEC,
	.percent = 100,
};

static void refuse(const struct argp_state *state, int key, const char *arg, const char *wanted)
{
	const struct argp_option *option = table;

	while (option->key != key)
		option++;
	argp_error(state, "--%s takes %s, not '%s'", option->name, wanted, arg);
}

static uint64_t parse_size(const struct argp_state *state, int key, const char *arg, bool zero_ok)
{
	uint64_t bytes = 0;
	int err = extmem_parse_size(arg, &bytes);

	if (err == -ERANGE)
		refuse(state, key, arg, "at most 64 TiB");
	if (err)
		refuse(state, key, arg, "a size such as 256M or 1.5GiB");
	if (!bytes && !zero_ok)
		refuse(state, key, arg, "a size above 0");
	return bytes;
}

static uint64_t parse_count(const struct argp_state *state, int key, const char *arg,
			    long long least)
{
	char *end;
	long long count = strtoll(arg, &end, 10);

	if (end == arg || *end || count < least || count > INT32_MAX)
		refuse(state, key, arg, least ? "a whole number above 0" : "a whole number");
	return count;
}

static uint64_t parse_percent(const struct argp_state *state, int key, const char *arg)
{
	char *end;
	long percent = strtol(arg, &end, 10);

	if (end == arg || (*end && strcmp(end, "%") != 0) || percent < 0 || percent > 100)
		refuse(state, key, arg, "a whole number from 0 to 100");
	return percent;
}

static uint64_t parse_time(const struct argp_state *state, int key, const char *arg)
{
	char *unit;
	double time = strtod(arg, &unit);
	bool valid = unit != arg && time >= 0 && time < 1e9;

	while (isspace((unsigned char)*unit))
		unit++;
	if (valid && !strcasecmp(unit, "ms"))
		return time * MSEC;
	if (!valid || (strcasecmp(unit, "s") && (*unit || time > 0)))
		refuse(state, key, arg, "a time with its unit, such as 10ms or 1.5s");
	return time * SEC;
}

static void add_group(const struct argp_state *state, unsigned int stage)
{
	struct options *o = state->input;

	if (o->nr_groups == MAX_GROUPS)
		argp_error(state, "there can be at most %d groups", MAX_GROUPS);
	o->groups[o->nr_groups] = default_group;
	o->groups[o->nr_groups++].stage = stage;
}

static void check(const struct argp_state *state)
{
	const struct options *o = state->input;
	bool fixed = o->policy == policy_find("fixed");
	uint64_t workers = 0;

	for (unsigned int i = 0; i < o->nr_groups; i++)
		workers += o->groups[i].workers;
	if (workers > MAX_WORKERS)
		argp_error(state, "there can be at most %d workers", MAX_WORKERS);
	if (fixed != !!o->headroom)
		argp_error(state, "--policy fixed and --headroom go together");
	if (!o->limit && o->policy->needs_limit)
		argp_error(state, "--policy %s needs --limit", o->policy->name);
	if (!o->limit && o->hidden)
		argp_error(state, "--hidden needs --limit");
	if (!o->limit && o->swap)
		argp_error(state, "--swap needs --limit");
	if (o->squeeze && o->squeeze >= o->limit)
		argp_error(state, "--squeeze needs a --limit above it");
}

static error_t parse_group_option(int key, const char *arg, const struct argp_state *state)
{
	struct options *o = state->input;
	struct group *g = &o->groups[o->nr_groups - 1];

	switch (key) {
	case 'w':
		g->workers = parse_count(state, key, arg, 1);
		break;
	case 's':
		g->size = parse_size(state, key, arg, false);
		break;
	case 'r':
		g->rate = parse_size(state, key, arg, false);
		break;
	case 'c':
		g->cost_ns = parse_time(state, key, arg);
		break;
	case 't':
		g->total = parse_size(state, key, arg, true);
		break;
	case OPT_LIFETIME:
		g->lifetime = parse_count(state, key, arg, 0);
		break;
	case OPT_LIVE:
		g->live = parse_size(state, key, arg, true);
		break;
	case OPT_GARBAGE:
		g->garbage = parse_size(state, key, arg, true);
		break;
	case OPT_FREED:
		g->freed = parse_size(state, key, arg, true);
		break;
	case OPT_IDLE:
		g->idle = true;
		break;
	case OPT_RESERVE:
		g->reserve = true;
		break;
	case OPT_REPORT:
		g->percent = parse_percent(state, key, arg);
		break;
	case OPT_POPULATE:
		g->populate = true;
		break;
	case OPT_BYSTANDER:
		g->bystander = true;
		break;
	case OPT_EXEC:
		g->command = arg;
		break;
	case OPT_AND:
	case OPT_THEN:
		add_group(state, g->stage + (key == OPT_THEN));
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct options *o = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		add_group(state, 0);
		break;
	case 'p':
		o->policy = policy_find(arg);
		if (!o->policy)
			refuse(state, key, arg, POLICIES);
		break;
	case 'l':
		o->limit = parse_size(state, key, arg, false);
		break;
	case OPT_HEADROOM:
		o->headroom = parse_size(state, key, arg, false);
		break;
	case OPT_SQUEEZE:
		o->squeeze = parse_size(state, key, arg, false);
		break;
	case OPT_HIDDEN:
		o->hidden = true;
		break;
	case OPT_SWAP:
		o->swap = true;
		break;
	case OPT_FAIL_FAST:
		o->fail_fast = true;
		break;
	case OPT_CGROUP:
		o->cgroup = arg;
		break;
	case OPT_TIMEOUT:
		o->timeout_ns = parse_time(state, key, arg);
		break;
	case ARGP_KEY_END:
		check(state);
		break;
	default:
		return parse_group_option(key, arg, state);
	}
	return 0;
}

int main(int argc, char **argv)
{
	static const struct argp argp = {
		.options = table,
		.parser = parse_option,
		.doc = "Run workers that make native garbage under one memory limit, and count "
		       "kills and collections.\vThe exit status is 0 if every worker survived, 1 "
		       "if any was killed, and 2 if the run failed.",
	};
	struct options options = {
		.policy = policy_find("module"),
		.cgroup = "/sys/fs/cgroup",
		.timeout_ns = 600 * SEC,
	};

	argp_err_exit_status = EXIT_TROUBLE;
	if (argp_parse(&argp, argc, argv, ARGP_IN_ORDER, NULL, &options))
		return EXIT_TROUBLE;
	return run(&options);
}
