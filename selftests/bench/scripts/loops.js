// SPDX-License-Identifier: GPL-2.0-only
// usage: loops.js bare|sized|work. Prints the CPU time of one turn.
'use strict';

const setSize = process.argv[2] === 'sized' && require('extmem').setSize;
const work = process.argv[2] === 'work';
const turns = work ? 3e6 : 5e5;

const kept = [];
const before = process.cpuUsage();
for (let i = 0; i < turns; i++) {
  globalThis.object = {};
  if (setSize) setSize(globalThis.object, 1024);
  else if (work) kept[i % 1000] = [globalThis.object, String(i)];
}
const { user, system } = process.cpuUsage(before);
console.log(JSON.stringify({ ns: ((user + system) * 1000) / turns }));
