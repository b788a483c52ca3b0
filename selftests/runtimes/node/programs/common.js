// SPDX-License-Identifier: GPL-2.0-only
'use strict';

const fs = require('node:fs');

const MiB = 2 ** 20;
const FRAME = 205 * 1024;

function binding(name) {
  return require(`${process.env.EXTMEM_BUILD}/selftests/runtimes/node/${name}.node`);
}

function status(field) {
  return fs.readFileSync('/proc/self/status', 'latin1').match(`${field}:\\s*(\\d+)`)[1] / 1024;
}

// Resident memory above that of this moment, in MiB.
function excessMeter() {
  fs.writeFileSync('/proc/self/clear_refs', '5');
  const start = status('VmRSS');
  return {
    now: () => process.memoryUsage.rss() / MiB - start,
    peak: () => status('VmHWM') - start,
  };
}

module.exports = { FRAME, MiB, binding, excessMeter };
