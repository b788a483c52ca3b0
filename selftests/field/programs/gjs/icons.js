// SPDX-License-Identifier: GPL-2.0-only
// Each GdkPixbuf has 1 MiB of pixels.
/* global imports */
'use strict';

const { GdkPixbuf } = imports.gi;

imports.meter.loop(1000, 10, (i) => GdkPixbuf.Pixbuf.new(GdkPixbuf.Colorspace.RGB, true, 8, 512, 512).fill(i));
