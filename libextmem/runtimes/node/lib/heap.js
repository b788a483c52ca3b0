// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
// This thread's heap: the native module, V8's collector and the pressure event.
'use strict';

const { EventEmitter } = require('node:events');
const { setImmediate } = require('node:timers');
const v8 = require('node:v8');
const vm = require('node:vm');
const { threadId } = require('node:worker_threads');

/** @type {import('./native').Native} */
const native = require(`${__dirname}/../extmem.node`);

const YOUNG = { type: 'minor' };

/** @type {EventEmitter} */
const events = new EventEmitter();

/** @type {WeakMap<object, number>} */
const records = new WeakMap();

/** @type {import('..').Pressure | undefined} */
let unannounced;

/**
 * V8 offers a young collection only through gc(), and gives that only to a context
 * made under --expose-gc. The flag is the whole process's, so it is put back at once.
 *
 * @returns {(options?: object) => void}
 */
function borrowGc() {
  const given = vm.runInNewContext('globalThis.gc');
  if (given) return given;
  v8.setFlagsFromString('--expose-gc');
  try {
    return vm.runInNewContext('gc');
  } finally {
    v8.setFlagsFromString('--no-expose-gc');
  }
}

const gc = native.exclusively(borrowGc);

/** Node runs the finalizers that a collection queued before any immediate. */
function settleLater() {
  setImmediate(settle).unref();
}

/** Listeners run here, and so never in the middle of the program's own code. */
function settle() {
  const pressure = unannounced;
  unannounced = undefined;
  if (!pressure || events.listenerCount('pressure') === 0) {
    native.settle();
    return;
  }
  try {
    events.emit('pressure', pressure);
  } finally {
    gc();
    settleLater();
  }
}

/** @type {import('./native').Collect} */
function collect(full, settling, reason, critical) {
  if (full) gc();
  else gc(YOUNG);
  if (reason) unannounced = { reason, level: critical ? 'critical' : 'moderate' };
  if (!settling) settleLater();
}

/**
 * @param {object} object
 * @returns {number}
 */
function recordOf(object) {
  let record = records.get(object);
  if (record === undefined) {
    record = native.record(object);
    records.set(object, record);
  }
  return record;
}

native.start(threadId ? `node worker ${threadId}` : 'node', collect, recordOf);

module.exports = { native, events, records, recordOf };
