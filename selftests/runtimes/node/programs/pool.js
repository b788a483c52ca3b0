// SPDX-License-Identifier: GPL-2.0-only
// usage: pool.js FRAMES [charged]
// Frames of 6 MiB come from four native threads. Half are disposed of early.
'use strict';

const assert = require('node:assert/strict');
const { setImmediate } = require('node:timers/promises');
const { binding, excessMeter } = require('./common');

const frames = Number(process.argv[2]);
const extmem = process.argv[3] ? require('extmem') : null;
const pool = binding('pool');
const excess = excessMeter();
let seen = 0;

async function report() {
  const peak = excess.peak();
  if (extmem) {
    // The last frames go with whatever collection comes next.
    for (let turns = 0; extmem.stats().types.pooled.bytes; turns++) {
      assert.ok(turns < 1000);
      extmem.setSize({}, 2 ** 24);
      await setImmediate();
    }
    assert.equal(extmem.stats().violations, 0);
  }
  console.log(JSON.stringify({ excess: peak }));
}

pool.start(frames / 4, Boolean(extmem), (wrapper) => {
  if (++seen % 2) pool.dispose(wrapper);
  setImmediate().then(seen === frames ? report : pool.more);
});
