/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _EXTMEM_TICKET_H
#define _EXTMEM_TICKET_H

#include <linux/list.h>

struct pid;

/* Tickets that are ready to be issued. Its address also says whose the issued ones are. */
struct extmem_tickets {
	struct hlist_head spare;
	unsigned int nr_spare;
	unsigned int nr_issued;		/* and not cancelled; read both with READ_ONCE() */
	unsigned long defer_until;	/* in jiffies */
};

/* These may sleep, and are for workers only. */
void extmem_tickets_print(struct extmem_tickets *tickets);
void extmem_tickets_discard(struct extmem_tickets *tickets);

/* These do not sleep. */
bool extmem_ticket_issue(struct extmem_tickets *tickets, unsigned int wait_ms, bool defers);
void extmem_tickets_defer(struct extmem_tickets *tickets, unsigned int ms);
unsigned int extmem_ticket_take_wait(unsigned int least);
void extmem_tickets_cancel(const struct extmem_tickets *tickets, const struct pid *tgid);

void extmem_ticket_exit(void);

#endif /* _EXTMEM_TICKET_H */
