/* SPDX-License-Identifier: GPL-2.0-only */
/* As much of the kernel's headers as kmod/share.c needs, to build it in userspace. */
#ifndef SHIM_LIST_H
#define SHIM_LIST_H

#include <stdbool.h>
#include <stddef.h>

struct list_head {
	struct list_head *next, *prev;
};

#define list_entry(ptr, type, member)	((type *)((char *)(ptr) - offsetof(type, member)))
#define list_first_entry(head, type, member)	list_entry((head)->next, type, member)
#define list_next_entry(pos, member)	list_entry((pos)->member.next, typeof(*(pos)), member)
#define list_for_each_entry(pos, head, member) \
	for ((pos) = list_first_entry(head, typeof(*(pos)), member); &(pos)->member != (head); \
	     (pos) = list_next_entry(pos, member))

static inline void INIT_LIST_HEAD(struct list_head *list)
{
	list->next = list;
	list->prev = list;
}

static inline bool list_empty(const struct list_head *head)
{
	return head->next == head;
}

static inline bool list_is_last(const struct list_head *list, const struct list_head *head)
{
	return list->next == head;
}

static inline void list_move_tail(struct list_head *list, struct list_head *head)
{
	list->prev->next = list->next;
	list->next->prev = list->prev;
	*list = (struct list_head){ head, head->prev };
	head->prev->next = list;
	head->prev = list;
}

#endif /* SHIM_LIST_H */
