/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
#ifndef EXTMEM_RUBY_LINE_H
#define EXTMEM_RUBY_LINE_H

#include <extmem/driver.h>

/* For extmem_driver_locates(). */
bool ruby_locate(struct extmem_line *line);

#endif /* EXTMEM_RUBY_LINE_H */
