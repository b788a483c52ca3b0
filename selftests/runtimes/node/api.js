// SPDX-License-Identifier: GPL-2.0-only
'use strict';

const assert = require('node:assert/strict');
const { execFileSync, spawnSync } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const { setImmediate } = require('node:timers/promises');
const vm = require('node:vm');
const { Worker } = require('node:worker_threads');
const { eventually, run } = require('./cases');
const { FRAME, MiB, binding } = require('./programs/common');

const heapsOpen = () => fs.readFileSync('/proc/self/maps', 'latin1').split('memfd:extmem').length - 1;

function inWorker(action) {
  const source = `const assert = require('node:assert/strict');
    const { FRAME, binding } = require(${JSON.stringify(`${__dirname}/programs/common`)});
    const { eventually } = require(${JSON.stringify(`${__dirname}/cases`)});
    (${action})().then(() => require('node:worker_threads').parentPort.postMessage('done'))`;
  const worker = new Worker(source, { eval: true });
  return Promise.all([once(worker, 'message'), once(worker, 'exit')]);
}

async function lendAndCheck() {
  const extmem = require('extmem');
  const { lend, letGo, view } = binding('lend');
  const [KEEP, ELSEWHERE] = [1, 2];
  let other;
  const uncharged = (wrapper) => assert.equal(extmem.getSize(wrapper), 0);
  const kept = lend(uncharged, KEEP);
  const lent = [lend(uncharged), lend(uncharged, ELSEWHERE), lend((w) => (other = view(w)))];
  lent.forEach(uncharged);
  await eventually(() => lent.every((wrapper) => extmem.getSize(wrapper) === FRAME));
  assert.equal(extmem.getSize(other), FRAME);
  assert.equal(extmem.stats().bytes, 3 * FRAME);
  letGo();
  await eventually(() => extmem.getSize(kept) === FRAME);
}

run({
  async each_of_many_objects_has_its_own_size() {
    const { setSize, getSize, stats } = require('extmem');
    const objects = Array.from({ length: 600000 }, () => ({}));
    objects.forEach((object, i) => setSize(object, (i % 7) + 1));
    setSize(objects.at(-1), 0);
    assert.equal(stats().objects, objects.length - 1);
    assert.ok(objects.slice(0, -1).every((object, i) => getSize(object) === (i % 7) + 1));
  },

  a_size_is_set_replaced_and_cleared() {
    const { setSize, getSize, stats } = require('extmem');
    class Image {}
    const [image, frozen] = [new Image(), Object.freeze({})];
    setSize(image, 100);
    setSize(image, 60n);
    setSize(frozen, 7, '__proto__');
    assert.equal(getSize(image) + getSize({}), 60);
    assert.deepEqual(stats().types.Image, { bytes: 60, objects: 1 });
    assert.deepEqual(Object.keys(stats().types), ['Image', '__proto__']);
    setSize(image, 0);
    assert.equal(stats().bytes, 7);
    assert.deepEqual(Reflect.ownKeys(image), []);
  },

  a_wrong_argument_throws_and_changes_nothing() {
    const { setSize, getSize } = require('extmem');
    const object = {};
    setSize(object, 5);
    for (const size of [-1, 1.5, NaN, Infinity, 2 ** 46 + 1, 2n ** 64n])
      assert.throws(() => setSize(object, size), { name: 'RangeError', code: 'ERR_OUT_OF_RANGE' });
    for (const args of [[object, '5'], [object], [null, 1], ['text', 1], [object, 1, 2]])
      assert.throws(() => setSize(...args), { name: 'TypeError', code: 'ERR_INVALID_ARG_TYPE' });
    assert.throws(() => setSize(object, 1, 'x'.repeat(32)), RangeError);
    assert.equal(getSize(object), 5);
  },

  async it_can_be_imported_by_name() {
    const { setSize, default: extmem } = await import(require.resolve('extmem'));
    assert.equal(setSize, require('extmem').setSize);
    assert.equal(typeof extmem.on, 'function');
  },

  it_leaves_no_gc_and_keeps_no_loop_alive() {
    require('extmem');
    assert.equal(globalThis.gc ?? vm.runInNewContext('globalThis.gc'), undefined);
    const program = 'for (let i = 0; i < 99; i++) require("extmem").setSize({}, 2 ** 20)';
    assert.equal(spawnSync(process.execPath, ['-e', program], { timeout: 60000 }).status, 0);
  },

  young_collections_come_first_even_if_the_script_never_yields() {
    const { setSize, stats } = require('extmem');
    for (let i = 0; i < 2000; i++) setSize({}, FRAME);
    assert.ok(stats().collections > 10 && stats().peakBytes < 64 * MiB);
    assert.ok(stats().fullCollections * 10 < stats().collections);
  },

  async each_worker_has_a_heap_that_ends_with_it() {
    const { stats } = require('extmem');
    const work = async () => {
      const extmem = require('extmem');
      for (let i = 0; i < 500; i++) binding('frame').extmem();
      assert.ok(extmem.stats().collections > 0);
    };
    await Promise.all([inWorker(work), inWorker(work)]);
    const spinning = new Worker('for (;;) require("extmem").setSize({}, 2 ** 20)', { eval: true });
    await eventually(() => heapsOpen() === 2);
    await spinning.terminate();
    assert.equal(stats().peakBytes + binding('frame').live(), 0);
    assert.equal(heapsOpen(), 1);
  },

  async pressure_wakes_the_loop_and_what_a_listener_drops_is_collected() {
    const fifo = `/tmp/extmem-pressure.${process.pid}`;
    execFileSync('mkfifo', [fifo]);
    process.env.MEMORY_PRESSURE_WATCH = fifo;
    const extmem = require('extmem');
    const cache = [{}];
    let heard;
    extmem.setSize(cache[0], MiB);
    extmem.on('pressure', (pressure) => ((heard = pressure), (cache.length = 0)));
    await setImmediate();
    fs.writeFileSync(fifo, 'x');
    fs.unlinkSync(fifo);
    await eventually(() => extmem.stats().bytes === 0);
    assert.deepEqual(heard, { reason: 'systemd', level: 'moderate' });
  },

  a_lent_frame_is_charged_after_the_check: lendAndCheck,
  a_lent_frame_is_charged_in_a_worker: () => inWorker(lendAndCheck),
});
