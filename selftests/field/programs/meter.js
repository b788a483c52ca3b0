// SPDX-License-Identifier: GPL-2.0-only
// As meter.py. FORCE_GC=1 needs --expose-gc, and NO_YIELD=1 never returns to the event loop.
'use strict';

const fs = require('node:fs');

const { BIG_HEAP, FORCE_GC, NO_YIELD, TIMES = 1 } = process.env;
const kib = (key) => +fs.readFileSync('/proc/self/status', 'utf8').match(`${key}:\\s+(\\d+)`)[1];

module.exports = async (count, every, item, moreFigures = () => ({})) => {
  if (BIG_HEAP) globalThis.heap = Array.from({ length: 2e6 }, (_, n) => ({ n, next: n + 1 }));
  fs.writeFileSync('/proc/self/clear_refs', '5');
  const rss = kib('VmRSS');
  const start = process.cpuUsage();
  for (let i = 1; i <= count * TIMES; i++) {
    const work = item(i);
    if (work instanceof Promise) await work;
    if (FORCE_GC && i % every === 0) globalThis.gc();
    if (!NO_YIELD) await new Promise(setImmediate);
  }
  const { user, system } = process.cpuUsage(start);
  const excess = Math.round((kib('VmHWM') - rss) / 1024);
  console.log(JSON.stringify({ excess, cpu: (user + system) / 1e6, ...moreFigures() }));
};
