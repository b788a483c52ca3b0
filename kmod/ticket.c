// SPDX-License-Identifier: GPL-2.0-only
/*
 * Makes a task wait on its way back to user space, where it holds no lock.
 *
 * A ticket is a file with one reference. When a task drops that, the file's release
 * runs as the task's own work, just before it leaves the kernel. Modules have no other
 * way to queue task work. Reclaim cannot allocate, so tickets are printed beforehand.
 */
#include <linux/anon_inodes.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/hashtable.h>
#include <linux/psi.h>
#include <linux/rcupdate.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/wait.h>

#include "ticket.h"

#define NR_SPARE	128

struct ticket {
	struct hlist_node link;
	struct file *file;

	/* Once it is issued. The pointers are only compared. */
	const struct task_struct *task;
	const struct pid *tgid;
	const struct css_set *cgroups;
	struct extmem_tickets *issuer;	/* NULL if it is cancelled */
	unsigned int wait_ms;
	unsigned int passes;	/* of reclaim, since the task entered the kernel */
	unsigned long faults;	/* its page faults, as of the last of those */
	bool defers;
	bool redeemed;
};

/* Over every ticket, spare or issued. */
static DEFINE_SPINLOCK(ticket_lock);
static DEFINE_HASHTABLE(issued, 8);
static unsigned int nr_issued;
static bool ever_issued;
static DECLARE_WAIT_QUEUE_HEAD(changed);

static unsigned long nr_faults(void)
{
	return current->min_flt + current->maj_flt;
}

static struct ticket *ticket_of_current(void)
{
	struct ticket *ticket;

	lockdep_assert_held(&ticket_lock);

	hash_for_each_possible(issued, ticket, link, (unsigned long)current)
		if (ticket->task == current)
			return ticket;
	return NULL;
}

static void set_issuer(struct ticket *ticket, struct extmem_tickets *issuer)
{
	lockdep_assert_held(&ticket_lock);

	if (ticket->issuer)
		WRITE_ONCE(ticket->issuer->nr_issued, ticket->issuer->nr_issued - 1);
	WRITE_ONCE(ticket->issuer, issuer);
	if (issuer)
		WRITE_ONCE(issuer->nr_issued, issuer->nr_issued + 1);
}

static void free_issued(struct ticket *ticket)
{
	set_issuer(ticket, NULL);
	hash_del(&ticket->link);
	kfree(ticket);
	WRITE_ONCE(nr_issued, nr_issued - 1);
	if (!nr_issued)
		wake_up_all(&changed);
}

/* How much longer a ticket whose own wait is over has to defer, in jiffies. */
static long deferral(const struct ticket *ticket)
{
	long left = 0;

	spin_lock(&ticket_lock);
	if (ticket->issuer && ticket->defers)
		left = READ_ONCE(ticket->issuer->defer_until) - jiffies;
	spin_unlock(&ticket_lock);
	return left;
}

static void wait_out(const struct ticket *ticket)
{
	long timeout = msecs_to_jiffies(ticket->wait_ms);
	unsigned long flags;

	/* A task that has been moved may be outside the cgroup by now. */
	if ((current->flags & PF_EXITING) ||
	    rcu_access_pointer(current->cgroups) != ticket->cgroups)
		return;
	psi_memstall_enter(&flags);
	while (timeout > 0 &&
	       !wait_event_interruptible_timeout(changed, !READ_ONCE(ticket->issuer), timeout))
		timeout = deferral(ticket);
	psi_memstall_leave(&flags);
}

static int redeem(struct inode *inode, struct file *file)
{
	struct ticket *ticket;

	spin_lock(&ticket_lock);
	ticket = ticket_of_current();
	if (ticket && ticket->file == file) {
		ticket->redeemed = true;
		spin_unlock(&ticket_lock);
		wait_out(ticket);
		spin_lock(&ticket_lock);
		free_issued(ticket);
	}
	spin_unlock(&ticket_lock);
	return 0;
}

/* It has no owner, or any task could keep the module loaded. See extmem_ticket_exit(). */
static const struct file_operations ticket_ops = { .release = redeem };

void extmem_tickets_print(struct extmem_tickets *tickets)
{
	while (READ_ONCE(tickets->nr_spare) < NR_SPARE) {
		struct ticket *ticket = kzalloc(sizeof(*ticket), GFP_KERNEL);

		if (!ticket)
			return;
		ticket->file = anon_inode_getfile("[extmem]", &ticket_ops, NULL, O_RDONLY);
		if (IS_ERR(ticket->file)) {
			kfree(ticket);
			return;
		}
		spin_lock(&ticket_lock);
		hlist_add_head(&ticket->link, &tickets->spare);
		WRITE_ONCE(tickets->nr_spare, tickets->nr_spare + 1);
		spin_unlock(&ticket_lock);
	}
}

static struct ticket *take_spare(struct extmem_tickets *tickets)
{
	struct ticket *ticket = hlist_entry_safe(tickets->spare.first, struct ticket, link);

	lockdep_assert_held(&ticket_lock);

	if (ticket) {
		hlist_del(&ticket->link);
		WRITE_ONCE(tickets->nr_spare, tickets->nr_spare - 1);
	}
	return ticket;
}

void extmem_tickets_discard(struct extmem_tickets *tickets)
{
	for (;;) {
		struct ticket *ticket;

		spin_lock(&ticket_lock);
		ticket = take_spare(tickets);
		spin_unlock(&ticket_lock);
		if (!ticket)
			return;
		/* A deferred release could come after the module has gone. */
		__fput_sync(ticket->file);
		kfree(ticket);
	}
}

/*
 * For the current task, which must be one that returns to user space. If it has a ticket
 * already, that one is renewed. Returns whether it is time to print more.
 */
bool extmem_ticket_issue(struct extmem_tickets *tickets, unsigned int wait_ms, bool defers)
{
	struct ticket *ticket;
	bool running_out;

	spin_lock(&ticket_lock);
	ticket = ticket_of_current();
	if (!ticket) {
		ticket = take_spare(tickets);
		if (!ticket)
			goto out;
		ticket->task = current;
		ticket->tgid = task_tgid(current);
		hash_add(issued, &ticket->link, (unsigned long)current);
		WRITE_ONCE(nr_issued, nr_issued + 1);
		ever_issued = true;
		fput(ticket->file);
	}
	ticket->cgroups = rcu_access_pointer(current->cgroups);
	set_issuer(ticket, tickets);
	ticket->wait_ms = wait_ms;
	ticket->defers = defers;
	ticket->passes++;
	ticket->faults = nr_faults();
out:
	running_out = tickets->nr_spare < NR_SPARE * 3 / 4;
	spin_unlock(&ticket_lock);
	return running_out;
}

/* No ticket that defers runs out in the next @ms, unless it is cancelled. */
void extmem_tickets_defer(struct extmem_tickets *tickets, unsigned int ms)
{
	WRITE_ONCE(tickets->defer_until, jiffies + msecs_to_jiffies(ms));
}

/*
 * For a task that goes on faulting pages in without leaving the kernel. If its ticket has
 * seen @least passes of reclaim, returns the wait that it is owed, and otherwise 0.
 */
unsigned int extmem_ticket_take_wait(unsigned int least)
{
	unsigned int wait_ms = 0;
	struct ticket *ticket;

	spin_lock(&ticket_lock);
	ticket = ticket_of_current();
	if (ticket && ticket->issuer && ticket->passes >= least && ticket->faults != nr_faults()) {
		ticket->faults = nr_faults();
		wait_ms = ticket->wait_ms;
	}
	spin_unlock(&ticket_lock);
	return wait_ms;
}

/* Ends the waits of one process, or with no @tgid of all. */
void extmem_tickets_cancel(const struct extmem_tickets *tickets, const struct pid *tgid)
{
	struct ticket *ticket;
	int bucket;

	spin_lock(&ticket_lock);
	hash_for_each(issued, bucket, ticket, link)
		if (ticket->issuer == tickets && (!tgid || ticket->tgid == tgid))
			set_issuer(ticket, NULL);
	spin_unlock(&ticket_lock);
	wake_up_all(&changed);
}

/* Every ticket has been cancelled, and no more are issued. */
void extmem_ticket_exit(void)
{
	struct hlist_node *next;
	struct ticket *ticket;
	int bucket;

	/*
	 * A task may sleep in the kernel for ever with its ticket. Its file lives until it is
	 * redeemed, so give that the operations of a part of the kernel that stays. These
	 * have a release too, which does nothing to a file without private data.
	 */
	spin_lock(&ticket_lock);
	hash_for_each_safe(issued, bucket, next, ticket, link) {
		if (ticket->redeemed)
			continue;
		WRITE_ONCE(ticket->file->f_op, &simple_dir_operations);
		free_issued(ticket);
	}
	spin_unlock(&ticket_lock);

	wait_event(changed, !READ_ONCE(nr_issued));
	/* Tasks may be entering or leaving redeem(), or reading ticket_ops. None sleeps there. */
	if (ever_issued)
		synchronize_rcu_tasks();
}
