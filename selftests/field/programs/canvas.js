// SPDX-License-Identifier: GPL-2.0-only
// Skia carries its own allocator. Each card is a canvas of 4 MB and a copy of its pixels.
'use strict';

const { createCanvas } = require('@napi-rs/canvas');

require('./meter')(150, 4, (i) => {
  const context = createCanvas(1000, 1000).getContext('2d');
  context.fillStyle = `rgb(${i % 256}, 1, 2)`;
  context.fillRect(0, 0, 1000, 1000);
  context.getImageData(0, 0, 1000, 1000);
});
