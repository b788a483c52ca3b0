// SPDX-License-Identifier: GPL-2.0-only
// usage: node --expose-gc sleeper.js buffers|objects
// Knows nothing of extmem. It drops 150 MiB of old objects, and waits for its input to end.
'use strict';

const MiB = 1 << 20;
const makers = {
  buffers: () => Buffer.alloc(MiB / 16, 1),
  objects: () => new Array(MiB / 16 / 8).fill(0.5),
};

const held = Array.from({ length: 150 * 16 }, makers[process.argv[2]]);
for (let i = 0; i < 2; i++) globalThis.gc();
held.length = 0;
console.log('ready');
process.stdin.resume();
