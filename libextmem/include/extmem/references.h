/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* Who holds an object. Include <extmem.h>. */
#ifndef EXTMEM_REFERENCES_H
#define EXTMEM_REFERENCES_H

#endif /* EXTMEM_REFERENCES_H */
