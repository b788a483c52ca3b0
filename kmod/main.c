// SPDX-License-Identifier: GPL-2.0-only
#include <linux/module.h>

#include "call.h"
#include "compat.h"
#include "ended.h"
#include "heap.h"
#include "hold.h"
#include "netlink.h"
#include "proc.h"
#include "sampler.h"

static int __init extmem_init(void)
{
	int err;

	err = extmem_group_init();
	if (err)
		return err;
	err = extmem_call_init();
	if (err)
		goto err_group;
	err = extmem_sampler_init();
	if (err)
		goto err_call;
	err = extmem_hold_init(extmem_sampler_tend_episodes);
	if (err)
		goto err_sampler;
	err = extmem_heap_init();
	if (err)
		goto err_hold;
	err = extmem_proc_init();
	if (err)
		goto err_heap;
	err = extmem_netlink_init();
	if (err)
		goto err_proc;
	return 0;

err_proc:
	extmem_proc_exit();
err_heap:
	extmem_heap_exit();
err_hold:
	extmem_hold_exit();
err_sampler:
	extmem_sampler_exit();
err_call:
	extmem_call_exit();
err_group:
	extmem_group_exit();
	return err;
}

static void __exit extmem_exit(void)
{
	extmem_netlink_exit();
	extmem_proc_exit();
	extmem_hold_stop();
	extmem_sampler_exit();
	extmem_heap_exit();
	extmem_hold_exit();
	extmem_call_exit();
	extmem_ended_exit();
	extmem_group_exit();
}

module_init(extmem_init);
module_exit(extmem_exit);

MODULE_DESCRIPTION("Accounting and sharing of native memory held by garbage-collected heaps");
MODULE_LICENSE("GPL");
