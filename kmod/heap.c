// SPDX-License-Identifier: GPL-2.0-only
/* Registrations. One lasts until its socket is closed or its address space is gone. */
#include <linux/hashtable.h>
#include <linux/netlink.h>
#include <linux/notifier.h>
#include <linux/slab.h>
#include <net/sock.h>

#include "call.h"
#include "ended.h"
#include "heap.h"
#include "page.h"

DEFINE_XARRAY(extmem_heaps);

static DEFINE_HASHTABLE(by_port, 12);
static unsigned long last_id;

/* A port can be bound again before we hear of its release, so the socket decides. */
struct extmem_heap *extmem_heap_find(const struct sock *sk, u32 portid)
{
	struct extmem_heap *heap;

	lockdep_assert_held(&extmem_lock);

	hash_for_each_possible(by_port, heap, hash, portid)
		if (heap->sk == sk)
			return heap;
	return NULL;
}

bool extmem_heap_alive(const struct extmem_heap *heap)
{
	return !sock_flag(heap->sk, SOCK_DEAD) && extmem_process_alive(heap->process);
}

/* Pins the caller's page. Nothing else knows of the heap until it is added. */
struct extmem_heap *extmem_heap_create(struct sock *sk, u32 portid, u64 address,
				       struct netlink_ext_ack *extack)
{
	struct extmem_page *page = extmem_page_pin(address, extack);
	struct extmem_heap *heap;

	if (IS_ERR(page))
		return ERR_CAST(page);
	heap = kzalloc(sizeof(*heap), GFP_KERNEL_ACCOUNT);
	if (!heap) {
		extmem_page_unpin(page);
		return ERR_PTR(-ENOMEM);
	}
	extmem_node_init(&heap->node);
	sock_hold(sk);
	heap->sk = sk;
	heap->portid = portid;
	heap->page = page;
	heap->nr_pinned = extmem_page_nr_pinned(page);
	return heap;
}

void extmem_heap_free(struct extmem_heap *heap)
{
	extmem_page_unpin(heap->page);
	sock_put(heap->sk);
	kfree(heap);
}

/* A page may come from an earlier load of the module, with counts that it has answered. */
static void adopt_page(struct extmem_heap *heap)
{
	int ask;

	for (ask = 0; ask < __EXTMEM_ASK_COUNT; ask++)
		heap->asked[ask] = READ_ONCE(heap->page->asked[ask]);
	WRITE_ONCE(heap->page->id, heap->id);
}

/* Makes it a heap of the process that created it. */
int extmem_heap_add(struct extmem_heap *heap, struct task_struct *task,
		    struct netlink_ext_ack *extack)
{
	int err;

	if (extmem_heap_find(heap->sk, heap->portid)) {
		NL_SET_ERR_MSG_MOD(extack, "this socket has a heap already");
		return -EEXIST;
	}
	heap->process = extmem_process_get(task, extack);
	if (IS_ERR(heap->process))
		return PTR_ERR(heap->process);
	err = extmem_user_pin(heap->process->user, heap->nr_pinned, extack);
	if (err)
		goto err_put;
	heap->id = ++last_id;
	err = xa_insert(&extmem_heaps, heap->id, heap, GFP_KERNEL);
	if (err)
		goto err_unpin;

	atomic64_add(heap->nr_pinned, &heap->process->mm->pinned_vm);
	hash_add(by_port, &heap->hash, heap->portid);
	extmem_node_link(&heap->node, &heap->process->node);
	adopt_page(heap);
	return 0;

err_unpin:
	extmem_user_unpin(heap->process->user, heap->nr_pinned);
err_put:
	extmem_process_put(heap->process);
	return err;
}

/* A process that lives on finds its ceiling gone, and carries on alone. */
void extmem_heap_remove(struct extmem_heap *heap)
{
	lockdep_assert_held(&extmem_lock);

	extmem_share_withdraw(&heap->node);
	extmem_ended_add(heap);
	WRITE_ONCE(heap->page->ceiling, 0);
	extmem_page_poke(heap->page);

	xa_erase(&extmem_heaps, heap->id);
	hash_del(&heap->hash);
	list_del(&heap->node.sibling);
	atomic64_sub(heap->nr_pinned, &heap->process->mm->pinned_vm);
	extmem_user_unpin(heap->process->user, heap->nr_pinned);
	extmem_process_put(heap->process);
	extmem_heap_free(heap);
}

static long remove_closed(void *portid)
{
	struct extmem_heap *heap;
	struct hlist_node *next;

	hash_for_each_possible_safe(by_port, heap, next, hash, *(u32 *)portid)
		if (sock_flag(heap->sk, SOCK_DEAD))
			extmem_heap_remove(heap);
	return 0;
}

static int socket_released(struct notifier_block *block, unsigned long event, void *data)
{
	struct netlink_notify *notify = data;

	if (event != NETLINK_URELEASE || notify->protocol != NETLINK_GENERIC)
		return NOTIFY_DONE;
	/* Other families' sockets should not wait for our lock. The sampler finds what we miss. */
	if (!hlist_empty(&by_port[hash_min(notify->portid, HASH_BITS(by_port))]))
		extmem_call(EXTMEM_LANE_CHANGE, remove_closed, &notify->portid);
	return NOTIFY_DONE;
}

static struct notifier_block release_notifier = { .notifier_call = socket_released };

int extmem_heap_init(void)
{
	return netlink_register_notifier(&release_notifier);
}

void extmem_heap_exit(void)
{
	struct extmem_heap *heap;
	unsigned long id;

	netlink_unregister_notifier(&release_notifier);
	mutex_lock(&extmem_lock);
	xa_for_each(&extmem_heaps, id, heap) {
		extmem_heap_remove(heap);
		cond_resched();
	}
	mutex_unlock(&extmem_lock);
}
