// SPDX-License-Identifier: GPL-2.0-only
/* The functions of Subject-1.0.gir that native.c lacks. */
#include <glib-object.h>

#include "native.h"

GObject *subject_block(gboolean canary)
{
	GObject *object = g_object_new(G_TYPE_OBJECT, NULL);

	g_object_set_data_full(object, "block", block_new(canary), (GDestroyNotify)block_free);
	return object;
}
