// SPDX-License-Identifier: GPL-2.0-only
// usage: loops.js bare|sized|kept|work TURNS. Prints the CPU time of one turn.
'use strict';

const [how, turns] = [process.argv[2], Number(process.argv[3])];
const setSize = (how === 'sized' || how === 'kept') && require('extmem').setSize;

const kept = [];
const before = process.cpuUsage();
for (let i = 0; i < turns; i++) {
  globalThis.object = {};
  if (setSize) setSize(globalThis.object, how === 'kept' ? 1 : 1024);
  if (how === 'kept') kept.push(globalThis.object);
  else if (how === 'work') kept[i % 1000] = [globalThis.object, String(i)];
}
const { user, system } = process.cpuUsage(before);
console.log(JSON.stringify({ ns: ((user + system) * 1000) / turns }));
