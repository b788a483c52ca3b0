// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
// The numbers of the heap's types, by name or by an object's class.
'use strict';

const { isProxy } = require('node:util').types;
const { MAX_NAME, checkTypeName } = require('./check');
const { native } = require('./heap');

// A heap has room for 48 types. Those that nobody asked for must not take them all.
const MAX_IMPLIED = 32;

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
    type = native.type(name);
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
 * @param {object} prototype
 * @returns {number}
 */
function typeOfClass(prototype) {
  const name = peek(peek(prototype, 'constructor'), 'name');
  if (typeof name === 'string' && (byName.has(name) || byName.size < MAX_IMPLIED)) {
    try {
      const { read } = new TextEncoder().encodeInto(name, new Uint8Array(MAX_NAME));
      return typeNamed(name.slice(0, read));
    } catch {
      // The class has no name, or bindings have used up the types.
    }
  }
  return typeNamed('Object');
}

/**
 * @param {object} object
 * @returns {number}
 */
function typeOf(object) {
  const prototype = Object.getPrototypeOf(object) ?? Object.prototype;
  let type = byPrototype.get(prototype);
  if (type === undefined) {
    type = typeOfClass(prototype);
    byPrototype.set(prototype, type);
  }
  return type;
}

module.exports = { typeNamed, typeOf };
