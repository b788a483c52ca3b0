// SPDX-License-Identifier: GPL-2.0-only
// Each cairo surface has 4 MB of pixels, and nobody calls $dispose().
/* global imports */
'use strict';

const cairo = imports.cairo;

imports.meter.loop(250, 5, (i) => {
  const context = new cairo.Context(new cairo.ImageSurface(cairo.Format.ARGB32, 1000, 1000));
  context.setSourceRGB(i % 10 / 10, 0.5, 0.5);
  context.paint();
});
