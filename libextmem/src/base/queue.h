/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* As much of queue(7) as the library uses. musl has no <sys/queue.h>. */
#ifndef EXTMEM_BASE_QUEUE_H
#define EXTMEM_BASE_QUEUE_H

#include <stddef.h>

/* A zeroed head is an empty list. @from is the pointer that leads to the entry. */
#define LIST_HEAD(name, type)	struct name { struct type *first; }
#define LIST_ENTRY(type)	struct { struct type *next, **from; }

#define LIST_FIRST(head)	((head)->first)
#define LIST_NEXT(item, link)	((item)->link.next)
#define LIST_EMPTY(head)	(!LIST_FIRST(head))

#define LIST_FOREACH(item, head, link) \
	for ((item) = LIST_FIRST(head); (item); (item) = LIST_NEXT(item, link))

#define LIST_INSERT_AT(place, item, link) do {				\
	(item)->link.from = (place);					\
	(item)->link.next = *(item)->link.from;				\
	if ((item)->link.next)						\
		(item)->link.next->link.from = &(item)->link.next;	\
	*(item)->link.from = (item);					\
} while (0)

#define LIST_INSERT_HEAD(head, item, link)	LIST_INSERT_AT(&(head)->first, item, link)

#define LIST_REMOVE(item, link) do {					\
	if ((item)->link.next)						\
		(item)->link.next->link.from = (item)->link.from;	\
	*(item)->link.from = (item)->link.next;				\
} while (0)

/* A tail queue is a list that also knows its last pointer. It needs TAILQ_INIT(). */
#define TAILQ_HEAD(name, type)	struct name { struct type *first, **end; }
#define TAILQ_ENTRY(type)	LIST_ENTRY(type)

#define TAILQ_FIRST(head)	LIST_FIRST(head)
#define TAILQ_NEXT(item, link)	LIST_NEXT(item, link)
#define TAILQ_EMPTY(head)	LIST_EMPTY(head)

#define TAILQ_INIT(head) do {						\
	(head)->first = NULL;						\
	(head)->end = &(head)->first;					\
} while (0)

#define TAILQ_INSERT_TAIL(head, item, link) do {			\
	LIST_INSERT_AT((head)->end, item, link);			\
	(head)->end = &(item)->link.next;				\
} while (0)

#define TAILQ_REMOVE(head, item, link) do {				\
	if (!(item)->link.next)						\
		(head)->end = (item)->link.from;			\
	LIST_REMOVE(item, link);					\
} while (0)

#endif /* EXTMEM_BASE_QUEUE_H */
