/* SPDX-License-Identifier: GPL-2.0-only */
/* Everything that depends on the kernel's version or configuration. */
#ifndef _EXTMEM_COMPAT_H
#define _EXTMEM_COMPAT_H

#include <linux/mm.h>
#include <linux/version.h>

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 1, 0)
#error "extmem needs Linux 6.1 or later"
#endif

#if !defined(CONFIG_MEMCG) || !defined(CONFIG_64BIT)
#error "extmem needs a 64-bit kernel with CONFIG_MEMCG"
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 2, 0)
#define genl_split_ops genl_ops
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 5, 0)
#define pin_user_pages(start, nr, flags, pages) pin_user_pages(start, nr, flags, pages, NULL)
#endif

#endif /* _EXTMEM_COMPAT_H */
