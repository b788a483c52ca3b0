// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
// The number of each object's record in src/records.c.
'use strict';

// V8 keeps 21 bits of an object's hash, so a WeakMap slows down sharply at 2 million keys.
// Numbers are small and are used again, so each map has one range of them.
const RANGE_BITS = 19;

/** @type {WeakMap<object, number>[]} */
const maps = [];

/**
 * @param {object} object
 * @returns {number | undefined}
 */
function get(object) {
  let record;
  for (let i = 0; i < maps.length && record === undefined; i++) record = maps[i].get(object);
  return record;
}

/**
 * @param {object} object
 * @param {number} record
 * @returns {number} the record
 */
function add(object, record) {
  while (maps.length <= record >> RANGE_BITS) maps.push(new WeakMap());
  maps[record >> RANGE_BITS].set(object, record);
  return record;
}

module.exports = { maps, get, add };
