// SPDX-License-Identifier: GPL-2.0-only
// sharp decodes each picture on its own threads, into 6 MB that the program looks at once.
'use strict';

const sharp = require('sharp');

require('./meter')(150, 5, async (i) => {
  const create = { width: 1500, height: 1000, channels: 4, background: { r: i % 256, g: 1, b: 2 } };
  (await sharp({ create }).raw().toBuffer()).readUInt32LE(0);
});
