/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* A ready-made type for GdkPixbuf. It needs gdk-pixbuf; libextmem itself does not. */
#ifndef EXTMEM_PIXBUF_H
#define EXTMEM_PIXBUF_H

#include <extmem.h>
#include <gdk-pixbuf/gdk-pixbuf.h>

static inline uint64_t extmem_pixbuf_estimate(void *object)
{
	/* A sub-pixbuf's pixels are its parent's, and this is where it keeps that parent. */
	if (g_object_get_data(G_OBJECT(object), "gdk-pixbuf-subpixbuf-src"))
		return 0;
	return gdk_pixbuf_get_byte_length(GDK_PIXBUF(object));
}

static inline bool extmem_pixbuf_sole_owner(void *object, unsigned int refs)
{
	return (unsigned int)g_atomic_int_get(&G_OBJECT(object)->ref_count) == refs;
}

/**
 * extmem_pixbuf() - the options for a type of ``GdkPixbuf``
 *
 * Return: options that last as long as the program.
 */
static inline const struct extmem_type_opts *extmem_pixbuf(void)
{
	static const struct extmem_type_opts opts = {
		sizeof(opts), extmem_pixbuf_estimate, extmem_pixbuf_sole_owner, 0
	};

	return &opts;
}

#endif /* EXTMEM_PIXBUF_H */
