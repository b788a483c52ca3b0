// SPDX-License-Identifier: GPL-2.0-only
/* The ready-made types, on real cairo surfaces and pixbufs. */
#include <extmem/cairo.h>
#include <extmem/pixbuf.h>

#include <kselftest_harness.h>

#include "runtime.h"

static bool loop_until_charged(const struct extmem_charge *charge)
{
	while (!extmem_get(charge) && readable_within(20000))
		extmem_dispatch(rt.heap);
	return extmem_get(charge);
}

TEST(a_surface_is_charged_once_its_context_has_let_go)
{
	cairo_surface_t *surface = cairo_image_surface_create(CAIRO_FORMAT_ARGB32, 256, 205);
	cairo_t *context = cairo_create(surface);
	struct extmem_charge charge = { 0 };

	runtime_start(&rt);
	extmem_track(&charge, type_in(rt.heap, "surface", *extmem_cairo_surface()), surface);
	extmem_dispatch(rt.heap);
	EXPECT_EQ(0, stats().bytes);
	cairo_destroy(context);
	EXPECT_TRUE(loop_until_charged(&charge));
	EXPECT_EQ(FRAME, stats().bytes);
}

TEST(constant_empty_and_other_surfaces_have_no_size)
{
	EXPECT_EQ(0, extmem_cairo_estimate(cairo_image_surface_create(CAIRO_FORMAT_ARGB32, -1, 1)));
	EXPECT_EQ(0, extmem_cairo_estimate(cairo_image_surface_create(CAIRO_FORMAT_ARGB32, 0, 0)));
	EXPECT_EQ(0,
		  extmem_cairo_estimate(cairo_recording_surface_create(CAIRO_CONTENT_COLOR, NULL)));
}

TEST(a_pixbuf_is_charged_with_its_sub_pixbuf_as_a_view)
{
	GdkPixbuf *pixbuf = gdk_pixbuf_new(GDK_COLORSPACE_RGB, TRUE, 8, 256, 205);
	GdkPixbuf *part = gdk_pixbuf_new_subpixbuf(pixbuf, 0, 0, 10, 10);
	struct extmem_charge charge = { 0 }, view = { 0 };

	runtime_start(&rt);
	EXPECT_EQ(0, extmem_pixbuf_estimate(part));
	extmem_track(&charge, type_in(rt.heap, "pixbuf", *extmem_pixbuf()), pixbuf);
	extmem_dispatch(rt.heap);
	EXPECT_EQ(0, stats().bytes);
	extmem_view(&view, &charge);
	EXPECT_TRUE(loop_until_charged(&charge));
	EXPECT_EQ(FRAME, stats().bytes);
}

TEST_HARNESS_MAIN
