/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _EXTMEM_NETLINK_H
#define _EXTMEM_NETLINK_H

int extmem_netlink_init(void);
void extmem_netlink_exit(void);

#endif /* _EXTMEM_NETLINK_H */
