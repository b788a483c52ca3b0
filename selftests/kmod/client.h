/* SPDX-License-Identifier: GPL-2.0-only */
/* A client of the raw ABI, with no libextmem. */
#ifndef CLIENT_H
#define CLIENT_H

#include <sys/mman.h>

#include <linux/extmem.h>
#include <netlink/genl/genl.h>

#include "../helpers.h"

#define MAX_ROWS	4200

struct row {
	int command;
	bool has[__EXTMEM_A_MAX];
	uint64_t value[__EXTMEM_A_MAX];
	char name[EXTMEM_NAME_LEN], cgroup[64];
	unsigned int nr_types;
	uint64_t first_type_bytes;
};

/* What the last request brought. */
extern struct answer {
	char sentence[160];
	int nr_rows;
	struct row rows[MAX_ROWS];
} answer;

struct heap {
	int fd;
	struct extmem_page *page;
	uint64_t id;
};

/* 0 if the module is not loaded. It is looked up once, or again after it is set to 0. */
extern int family;

int open_socket(void);
struct nl_msg *new_request(int command, int flags);
int send_message(int fd, struct nl_msg *message);
int receive_answer(int fd);
/* These return 0 or a negative errno. An @attr of 0 is none. */
int request(int fd, int command, int flags, int attr, uint64_t value);
int query(int command, int flags, int attr, uint64_t value);
/* The number of rows, or a negative errno. */
int dump(int command);

struct extmem_page *init_page(void *address);
struct extmem_page *new_page(void);
void add_type(struct extmem_page *page, const char *name, int64_t bytes, int64_t objects);
int try_heap(struct heap *heap);
struct heap new_heap(void);
void end_heap(struct heap *heap);

/* From a file of /proc/extmem. The first is -1 if the row or column is missing. */
int64_t proc_value(const char *file, int row, const char *column);
int proc_rows(const char *file);
uint64_t summary_value(const char *key);

#endif /* CLIENT_H */
