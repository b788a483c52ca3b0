// SPDX-License-Identifier: GPL-2.0-only
'use strict';

const assert = require('node:assert/strict');
const path = require('node:path');
const { findReferences, holders, setSize, getSize } = require('extmem');
const { run } = require('./cases');

run({
  async a_property_is_found_under_its_name_and_nothing_else_shows() {
    globalThis.o = { x: { y: { z: {} } } };
    setSize(globalThis.o.x.y.z, 1);
    const found = await (() => findReferences(globalThis.o.x.y.z))();
    assert.deepEqual(Object.keys(found), ['edge: z']);
    assert.equal(found['edge: z'].length, 1);
    assert.equal(found['edge: z'][0], globalThis.o.x.y);
    assert.ok((await findReferences(path.join))['edge: join'].includes(path));
    assert.deepEqual((await findReferences(globalThis))['edge: globalThis'][0], null);
  },

  async getters_closures_collections_and_weak_edges_have_labels() {
    const thing = () => 1;
    const kept = {
      object: Object.defineProperty({}, 'size', { get: thing }),
      closure: () => thing,
      list: [0, thing],
      map: new Map([['key', thing]]),
      weak: new WeakRef(thing),
      bare: Object.assign(Object.create(null), { 'odd\n"name"': thing }),
    };
    globalThis.kept = kept;
    const found = await findReferences(thing);
    assert.equal(found['edge: get size'][0], kept.object);
    assert.ok(found['edge: closure variable thing'].includes(kept.closure));
    assert.equal(found['edge: [1]'][0], kept.list);
    assert.equal(found['edge: entry'][0], kept.map);
    assert.equal(found['edge: target (weak)'][0], kept.weak);
    assert.equal(found['edge: odd\n"name"'][0], kept.bare);
  },

  async rooted_leaves_out_what_only_the_thing_keeps_alive() {
    (() => ((globalThis.thing = { child: {} }).child.parent = globalThis.thing))();
    assert.equal((await findReferences(globalThis.thing))['edge: parent'].length, 1);
    assert.ok(!(await findReferences(globalThis.thing, { rooted: true }))['edge: parent']);
  },

  async a_global_is_a_property_of_global_this() {
    globalThis.thing = {};
    const found = await (() => findReferences(globalThis.thing))();
    assert.deepEqual(Object.keys(found), ['edge: thing']);
    assert.ok(found['edge: thing'].length === 1 && found['edge: thing'][0] === globalThis);
  },

  async a_variable_that_can_be_assigned_again_keeps_its_name() {
    globalThis.replace = (() => {
      let current = {};
      setSize(current, 1000);
      return (next) => ([current] = [next, current])[1];
    })();
    assert.equal((await holders())[0].path, 'globalThis.replace.<closure variable current>');
  },

  async holders_group_by_path() {
    globalThis.cache = Array.from({ length: 412 }, () => ({ image: {} }));
    for (const { image } of globalThis.cache) setSize(image, 1000);
    const [{ example, ...top }] = await holders();
    assert.deepEqual(top, { path: 'globalThis.cache[*].image', objects: 412, bytes: 412000 });
    assert.equal(getSize(example), 1000);
  },
});
