// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
// The part of the driver that only JavaScript can do: V8's young collection, and immediates.
// Every program under the preload runs this, so it loads little until it has to collect.
'use strict';

const { EventEmitter } = require('node:events');
const { setImmediate } = require('node:timers');

const native = require('./addon');
const records = require('./records');

const YOUNG = { type: 'minor' };

/** @type {EventEmitter} */
const events = new EventEmitter();

/** @type {((options?: object) => void) | undefined} */
let gc;

/**
 * V8 offers a young collection only through gc(), and gives that only to a context
 * made under --expose-gc. The flag is the whole process's, so it is put back at once.
 *
 * @returns {(options?: object) => void}
 */
function borrowGc() {
  const vm = require('node:vm');
  const given = vm.runInNewContext('globalThis.gc');
  if (given) return given;
  const v8 = require('node:v8');
  v8.setFlagsFromString('--expose-gc');
  try {
    return vm.runInNewContext('gc');
  } finally {
    v8.setFlagsFromString('--no-expose-gc');
  }
}

/** @param {boolean} full */
function collect(full) {
  gc ??= native.exclusively(borrowGc);
  if (full) gc();
  else gc(YOUNG);
}

function settleLater() {
  setImmediate(settle).unref();
}

/** Listeners run here, and so never in the middle of the program's own code. */
function settle() {
  const pressure = native.pressure();
  if (!pressure || events.listenerCount('pressure') === 0) {
    native.settle();
    return;
  }
  try {
    events.emit('pressure', pressure);
  } finally {
    collect(true);
    settleLater();
  }
}

/**
 * @param {object} object
 * @returns {number}
 */
function newRecord(object) {
  return records.add(object, native.record(object));
}

/** Node reads /proc for this. Sizes of 0 make the driver say that it does without. */
function memoryUsage() {
  try {
    return process.memoryUsage();
  } catch {
    return { heapTotal: 0, heapUsed: 0 };
  }
}

const threadId = native.onFirstThread ? 0 : require('node:worker_threads').threadId;
const { heapTotal, heapUsed } = memoryUsage();

native.start(threadId ? `node worker ${threadId}` : 'node', heapTotal, heapUsed, collect, settleLater,
  (object) => records.get(object) ?? newRecord(object));

module.exports = { native, events, records, newRecord };
