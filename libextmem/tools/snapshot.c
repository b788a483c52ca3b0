// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
#include "cli.h"
#include "snapshot.h"
#include "text.h"

#define CGROUP_MOUNT	"/sys/fs/cgroup"

enum { OPT_PAGES = 1000 };

void set_number(json_t *row, const char *key, uint64_t value)
{
	json_object_set_new(row, key, json_integer(MIN(value, INT64_MAX)));
}

void add_number(json_t *row, const char *key, uint64_t value)
{
	set_number(row, key, sum(get_number(row, key), value));
}

json_t *new_text(const char *bytes, size_t max_len)
{
	g_autofree char *valid = g_utf8_make_valid(bytes, strnlen(bytes, max_len));

	return json_string(valid);
}

/* In ASCII, so that a name can do nothing to a terminal. */
void print_json(const json_t *value)
{
	json_dumpf(value, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII);
	putchar('\n');
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct selection *selection = state->input;
	g_autofree char *path = NULL;

	switch (key) {
	case 'p':
		selection->pid = parse_count(state, "--pid", arg, 1, INT32_MAX);
		return 0;
	case 'c':
		path = g_canonicalize_filename(g_strstrip(arg), "/");
		g_free(selection->cgroup);
		selection->cgroup =
			g_canonicalize_filename(path + (g_str_has_prefix(path, CGROUP_MOUNT) ?
								strlen(CGROUP_MOUNT) :
								0),
						"/");
		return 0;
	case OPT_PAGES:
		selection->pages = true;
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

const struct argp selection_argp = {
	.options =
		(const struct argp_option[]){
			{ "pid", 'p', "PID", 0, "Only this process" },
			{ "cgroup", 'c', "PATH", 0, "Only this cgroup and those below it" },
			{ "pages", OPT_PAGES, NULL, 0,
			  "Read the processes' pages even if there is a module" },
			{} },
	.parser = parse_option,
};

static bool is_within(const char *cgroup, const char *ancestor)
{
	return !strcmp(ancestor, "/") ||
	       (g_str_has_prefix(cgroup, ancestor) && strchr("/", cgroup[strlen(ancestor)]));
}

bool selection_matches(const struct selection *selection, const json_t *heap)
{
	return (!selection->pid || get_number(heap, "pid") == selection->pid) &&
	       (!selection->cgroup || is_within(get_text(heap, "cgroup"), selection->cgroup));
}

/* One that the reader cannot name may be above any heap. */
bool domain_limits_any(const json_t *domain, const json_t *heaps)
{
	const char *cgroup = get_text(domain, "cgroup");
	json_t *heap;

	for_each_row(heap, heaps)
		if (!*cgroup || is_within(get_text(heap, "cgroup"), cgroup))
			return true;
	return get_flag(domain, "host");
}

/* With no module, all that is known of a domain is what its heaps last read. */
static json_t *domains_of(const json_t *heaps)
{
	g_autoptr(json_t) by_cgroup = json_object();
	json_t *heap, *domain, *domains = json_array();

	for_each_row(heap, heaps) {
		domain = json_object_get(by_cgroup, get_text(heap, "cgroup"));
		if (!domain) {
			domain = json_pack("{ss}", "cgroup", get_text(heap, "cgroup"));
			json_object_set(by_cgroup, get_text(heap, "cgroup"), domain);
			json_array_append_new(domains, domain);
		}
		if (get_number(heap, "limit")) {
			set_number(domain, "limit", get_number(heap, "limit"));
			set_number(domain, "room", get_number(heap, "room"));
		}
		add_number(domain, "heaps", 1);
		add_number(domain, "bytes", get_number(heap, "bytes"));
	}
	return domains;
}

json_t *snapshot_take(const struct selection *selection)
{
	g_autoptr(json_t) all_heaps = NULL, all_domains = NULL;
	json_t *row, *heaps = json_array(), *domains;

	/* The module may be unloaded at any moment. */
	if (!selection->pages && kernel_connect())
		all_heaps = kernel_dump(EXTMEM_CMD_HEAP_GET, selection->pid);
	if (all_heaps)
		all_domains = kernel_dump(EXTMEM_CMD_DOMAIN_GET, 0);
	else if (selection->pid)
		all_heaps = pages_scan(selection->pid);
	else
		all_heaps = pages_scan_among(selection->among);

	for_each_row(row, all_heaps)
		if (selection_matches(selection, row))
			json_array_append(heaps, row);
	domains = all_domains ? json_array() : domains_of(heaps);
	for_each_row(row, all_domains)
		if (domain_limits_any(row, heaps))
			json_array_append(domains, row);
	return json_pack("{sssoso}", "source", all_domains ? "module" : "pages", "heaps", heaps,
			 "domains", domains);
}

const char *snapshot_source(const json_t *snapshot)
{
	return strcmp(get_text(snapshot, "source"), "module") ? "the processes' pages" :
								"the kernel module";
}
