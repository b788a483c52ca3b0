// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
const extmem = require('extmem');

const thumbnails = new Map();
extmem.on('pressure', () => thumbnails.clear());

for (let i = 0; i < 7200; i++) {
  const frame = {}; // stands for a wrapper that owns 205 KiB
  extmem.setSize(frame, 205 * 1024, 'frame');
}
const { peakBytes, mode } = extmem.stats();
console.log(`peak ${peakBytes >> 20} MiB, ${mode}`);
