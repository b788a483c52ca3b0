/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* A ready-made type for cairo surfaces. It needs cairo; libextmem itself does not. */
#ifndef EXTMEM_CAIRO_H
#define EXTMEM_CAIRO_H

#include <cairo.h>
#include <extmem.h>

/* Other kinds of surface, and cairo's constant error surfaces, hold no pixels here. */
static inline uint64_t extmem_cairo_estimate(void *object)
{
	cairo_surface_t *surface = (cairo_surface_t *)object;

	if (cairo_surface_status(surface) ||
	    cairo_surface_get_type(surface) != CAIRO_SURFACE_TYPE_IMAGE)
		return 0;
	return (uint64_t)cairo_image_surface_get_stride(surface) *
	       (uint64_t)cairo_image_surface_get_height(surface);
}

static inline bool extmem_cairo_sole_owner(void *object, unsigned int refs)
{
	return cairo_surface_get_reference_count((cairo_surface_t *)object) == refs;
}

/**
 * extmem_cairo_surface() - the options for a type of ``cairo_surface_t``
 *
 * Return: options that last as long as the program.
 */
static inline const struct extmem_type_opts *extmem_cairo_surface(void)
{
	static const struct extmem_type_opts opts = {
		sizeof(opts), extmem_cairo_estimate, extmem_cairo_sole_owner, 0
	};

	return &opts;
}

#endif /* EXTMEM_CAIRO_H */
