// SPDX-License-Identifier: GPL-2.0-only
// Lists a file's cases, or runs the one that is named.
'use strict';

const { setTimeout } = require('node:timers/promises');

function run(cases) {
  if (!process.argv[2]) return console.log(Object.keys(cases).join('\n'));
  // A case that never settles must not pass.
  process.exitCode = 1;
  return Promise.resolve(cases[process.argv[2]]()).then(() => (process.exitCode = 0));
}

async function eventually(condition) {
  for (const deadline = Date.now() + 20000; !condition(); await setTimeout(2))
    if (Date.now() > deadline) throw new Error(`gave up waiting for ${condition}`);
}

module.exports = { eventually, run };
