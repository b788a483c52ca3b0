// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
// The numbers of the heap's types, by name or by an object's class.
'use strict';

const { isProxy } = require('node:util').types;
const { checkTypeName } = require('./check');
const { native } = require('./heap');

/** @type {Map<string, number>} */
const byName = new Map();

/** @type {WeakMap<object, number>} */
const byPrototype = new WeakMap();

/**
 * @param {string} name
 * @returns {number}
 */
function typeNamed(name) {
  let type = byName.get(name);
  if (type === undefined) {
    checkTypeName(name);
    type = native.type(name, false);
    byName.set(name, type);
  }
  return type;
}

/**
 * Reads a property without running a getter or a trap.
 *
 * @param {any} object
 * @param {string} key
 * @returns {any}
 */
function peek(object, key) {
  return object && !isProxy(object) && Object.getOwnPropertyDescriptor(object, key)?.value;
}

/**
 * @param {object} object
 * @returns {number}
 */
function typeOf(object) {
  const prototype = Object.getPrototypeOf(object) ?? Object.prototype;
  let type = byPrototype.get(prototype);
  if (type === undefined) {
    const name = peek(peek(prototype, 'constructor'), 'name');
    type = native.type(typeof name === 'string' ? name : '', true);
    byPrototype.set(prototype, type);
  }
  return type;
}

module.exports = { typeNamed, typeOf };
