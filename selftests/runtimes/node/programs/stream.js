// SPDX-License-Identifier: GPL-2.0-only
// Makes a stream of frames, and prints what it cost as one line of JSON.
//
//   --mode uncharged|v8|extmem|late   how frame.node reports them (see frame.c), or
//          setSize                    by the script, or
//          keep                       not at all, and all stay alive, or
//          lent|owned                 lent to a callback, and tracked or charged at once
//   --frames N   7,200 by default
//   --hz N       frames a second; by default one for each turn of the event loop
//   --sync       never yield to the event loop
//   --big        beside 100 MB of small live objects
//   --held N     each frame stays alive for N more
//   --trace      also print the excess memory at every tenth frame
'use strict';

const { parseArgs } = require('node:util');
const { FRAME, binding, excessMeter } = require('./common');

const { values: options } = parseArgs({
  options: {
    mode: { type: 'string', default: 'extmem' },
    frames: { type: 'string', default: '7200' },
    hz: { type: 'string', default: '0' },
    held: { type: 'string', default: '0' },
    sync: { type: 'boolean' },
    big: { type: 'boolean' },
    trace: { type: 'boolean' },
  },
});
const [frames, hz, held] = [options.frames, options.hz, options.held].map(Number);
const watched = process.execArgv.includes('extmem/watch');
const extmem = watched || !['uncharged', 'v8'].includes(options.mode) ? require('extmem') : null;
const frame = binding('frame');
const { lend } = binding('lend');

const kept = [];
const make = {
  ...frame,
  setSize() {
    const wrapper = frame.uncharged();
    extmem.setSize(wrapper, FRAME, 'frame');
    return wrapper;
  },
  keep: () => kept.push(frame.uncharged()),
  lent: () => lend(() => {}),
  owned: () => lend(() => {}, 4),
}[options.mode];

// 40 bytes an object, with its slot in the array.
if (options.big) {
  globalThis.big = Array.from({ length: 2.5e6 }, (_, i) => ({ i }));
  // Building that leaves V8 in the middle of a cycle, which is no part of the stream's cost.
  require('node:v8').setFlagsFromString('--expose-gc');
  require('node:vm').runInNewContext('gc')();
}

const window = new Array(held);
const trace = [];
let made = 0;
let excess, cpu, began;

function step() {
  const wrapper = make();
  if (held) window[made % held] = wrapper;
  if (options.trace && made % 10 === 0) trace.push(Math.round(excess.now()));
  return ++made < frames;
}

function report() {
  const { user, system } = process.cpuUsage(cpu);
  const result = { excess: excess.peak(), cpu: (user + system) / 1000 };
  console.log(JSON.stringify({ ...result, stats: extmem?.stats(), trace }));
}

function turn() {
  if (options.sync) while (step());
  if (options.sync || !step()) report();
  else if (hz) setTimeout(turn, began + (made * 1000) / hz - performance.now());
  else setImmediate(turn);
}

setImmediate(() => {
  excess = excessMeter();
  cpu = process.cpuUsage();
  began = performance.now();
  turn();
});
