// SPDX-License-Identifier: GPL-2.0-only
/*
 * Commits the fault that "insmod faults.ko fault=NAME" names, to prove that a
 * guest's run notices it. Never load it outside a guest.
 */
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/string.h>

static char *fault = "";
module_param(fault, charp, 0);

static void *object;

static void use_after_free(void)
{
	WRITE_ONCE(object, kzalloc(64, GFP_KERNEL | __GFP_NOFAIL));
	kfree(object);
	pr_info("read %d\n", READ_ONCE(*(char *)READ_ONCE(object)));
}

/* The pointer hides the leak until the module is unloaded. */
static void leak(void)
{
	WRITE_ONCE(object, kzalloc(200, GFP_KERNEL | __GFP_NOFAIL));
}

static int __init faults_init(void)
{
	if (!strcmp(fault, "warning"))
		WARN_ON(1);
	else if (!strcmp(fault, "use-after-free"))
		use_after_free();
	else if (!strcmp(fault, "leak"))
		leak();
	else
		return -EINVAL;
	return 0;
}

static void __exit faults_exit(void)
{
}

module_init(faults_init);
module_exit(faults_exit);
MODULE_DESCRIPTION("Planted faults for extmem's test runner");
MODULE_LICENSE("GPL");
