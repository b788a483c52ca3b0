/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _EXTMEM_PAGE_H
#define _EXTMEM_PAGE_H

#include "decode.h"

struct extmem_report;
struct netlink_ext_ack;

struct extmem_page *extmem_page_pin(u64 address, struct netlink_ext_ack *extack);
void extmem_page_unpin(struct extmem_page *page);
unsigned long extmem_page_nr_pinned(const struct extmem_page *page);

void extmem_page_report(const struct extmem_page *page, struct extmem_report *report);

void extmem_page_poke(struct extmem_page *page);
void extmem_page_ask(struct extmem_page *page, enum extmem_ask ask, u32 count);

#endif /* _EXTMEM_PAGE_H */
