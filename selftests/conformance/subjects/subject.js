// SPDX-License-Identifier: GPL-2.0-only
// Node's subject. ../subject.py describes the commands.
'use strict';

const { once } = require('node:events');
const fs = require('node:fs');
const readline = require('node:readline');
const { setImmediate, setTimeout } = require('node:timers/promises');
const v8 = require('node:v8');
const vm = require('node:vm');
const { Worker, isMainThread, workerData } = require('node:worker_threads');

const native = require(`${process.env.SUBJECT_NATIVE}/native.node`);

const startWorker = (blocks, stays) => new Worker(__filename, { workerData: { blocks, stays } });

// V8 takes an interrupt as a JavaScript function is entered, but not at a native one.
// It may also collect by itself at any turn, so a test that needs the blocks to stay has them kept.
const kept = [];
const block = process.env.SUBJECT_KEEPS ? () => kept.push(native.block()) : () => native.block();

const commands = {
  churn(count) {
    for (let i = 0; i < count; i++) block();
  },
  threads: (count, blocks) =>
    Promise.all(Array.from({ length: count }, () => once(startWorker(blocks, false), 'exit'))),
  background: (blocks) => startWorker(blocks, true).unref(),
  plant() {
    v8.setFlagsFromString('--expose-gc');
    globalThis.canary = native.block(true);
    vm.runInNewContext('gc(); gc()');
    globalThis.canary = null;
  },
  async sleep(how) {
    native.report('sleeping');
    if (how === 'atomics') Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
    else await setTimeout(3600e3);
  },
  stats: (key) => fs.writeSync(1, `stats ${require('extmem').stats()[key]}\n`),
  turn: () => setTimeout(10),
  generational() {},
  exit: (status) => process.exit(Number(status)),

  // Only test_node.py asks for the rest. ICU holds about 27 KB for a formatter.
  formatters(count) {
    for (let i = 0; i < count; i++)
      new Intl.DateTimeFormat('en-GB', { timeZone: 'Europe/Oslo', timeStyle: 'full' }).format(i);
  },
  // Frames of 1 MiB, from a binding of the stable Node-API. "how" is "yielding", or else the
  // path of a file: the loop then does not turn until that exists.
  async frames(count, how) {
    const frame = require(process.env.SUBJECT_FRAME);
    for (let i = 0; i < count; i++) {
      frame.uncharged(2 ** 20);
      for (let work = 0; work < 1e6; work++);
      if (how === 'yielding') await setImmediate();
    }
    native.report('worked');
    while (how !== 'yielding' && !fs.existsSync(how));
  },
};

async function main() {
  const lines = readline.createInterface({ input: process.stdin });
  native.report('done');
  for await (const line of lines) {
    const [verb, ...words] = line.split(' ');
    await (commands[verb] ? commands[verb](...words) : native.obey(line));
    native.report('done');
  }
}

if (isMainThread) {
  main();
} else {
  commands.churn(workerData.blocks);
  native.report('worked');
  if (workerData.stays) setTimeout(3600e3);
}
