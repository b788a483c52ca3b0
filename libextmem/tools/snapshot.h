/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/*
 * A snapshot is a JSON object: "source", and the arrays "heaps" and "domains". Their
 * members go by the names of the columns in /proc/extmem. Every string is valid UTF-8.
 */
#ifndef EXTMEMCTL_SNAPSHOT_H
#define EXTMEMCTL_SNAPSHOT_H

#include <argp.h>
#include <stdbool.h>
#include <stdint.h>

#include <glib.h>
#include <jansson.h>
#include <linux/extmem.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* Each element of an array, or nothing if it is not one. */
#define for_each_row(row, rows) \
	for (size_t row##_i = 0; ((row) = json_array_get(rows, row##_i)); row##_i++)

/* A missing or mistyped member reads as 0, or as "". */
static inline uint64_t get_number(const json_t *row, const char *key)
{
	json_int_t value = json_integer_value(json_object_get(row, key));

	return MAX(value, 0);
}

static inline const char *get_text(const json_t *row, const char *key)
{
	return json_string_value(json_object_get(row, key)) ?: "";
}

static inline bool get_flag(const json_t *row, const char *key)
{
	return json_is_true(json_object_get(row, key));
}

void set_number(json_t *row, const char *key, uint64_t value);
void add_number(json_t *row, const char *key, uint64_t value);
json_t *new_text(const char *bytes, size_t max_len);
void print_json(const json_t *value);

struct selection {
	uint64_t pid;
	char *cgroup;
	bool pages;	/* even if the module is loaded */
	GHashTable *among;	/* if set, the only pids whose pages need to be looked for */
};

extern const struct argp selection_argp;

json_t *snapshot_take(const struct selection *selection);
bool selection_matches(const struct selection *selection, const json_t *heap);
bool domain_limits_any(const json_t *domain, const json_t *heaps);
const char *snapshot_source(const json_t *snapshot);

/* kernel.c */
bool kernel_connect(void);
uint32_t kernel_version(void);
/* These return NULL or a negative errno on failure, and kernel_error() says why. */
json_t *kernel_dump(int command, uint32_t pid);
int kernel_collect(uint32_t pid);
const char *kernel_error(void);

/* pages.c */
/* Each row also has "fd", the page's descriptor in its process. No view shows that. */
json_t *pages_scan(uint64_t only_pid);
/* Of a set of pids, or with NULL of all. */
json_t *pages_scan_among(GHashTable *pids);
/* Opens what may be a page, by its descriptor in a process. Returns -1 if it cannot. */
int page_open(uint64_t pid, int number, int access);
/* Returns NULL, or what is wrong with the page. */
const char *page_parse(const struct extmem_page *page, json_t *heap);

#endif
