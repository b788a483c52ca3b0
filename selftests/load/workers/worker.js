// SPDX-License-Identifier: GPL-2.0-only
// usage: worker.js busy|idle MIB
// The same as worker.py. An idle one needs node's --expose-gc.
'use strict';

const { once } = require('node:events');
const { setImmediate } = require('node:timers/promises');
const extmem = require('extmem');
const { FRAME, MiB, binding } = require('../../runtimes/node/programs/common');

const frames = Math.floor((process.argv[3] * MiB) / FRAME);
const make = binding('frame').extmem;

async function main() {
  const idle = process.argv[2] === 'idle';
  const held = idle ? Array.from({ length: frames }, () => make()) : [];
  // Surviving two collections makes the frames old, so that no chance scavenge frees them.
  for (let i = 0; idle && i < 2; i++) globalThis.gc();
  await setImmediate();
  held.length = 0;
  console.log('ready');
  await once(process.stdin.resume(), idle ? 'end' : 'data');
  process.stdin.destroy();
  for (let i = 0; !idle && i < frames; i++) {
    make();
    await setImmediate();
  }
  console.log(`made ${frames * FRAME}\ncollections ${extmem.stats().collections}`);
}

main();
