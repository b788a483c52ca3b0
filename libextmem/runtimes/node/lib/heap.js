// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
// This thread's heap. Under the preload, another copy of this package has made it already.
'use strict';

const key = Symbol.for(`extmem.heap ${require('../package.json').version}`);

if (!Object.hasOwn(globalThis, key)) Reflect.defineProperty(globalThis, key, { value: require('./driver') });

/** @type {typeof import('./driver')} */
const heap = Reflect.get(globalThis, key) ?? require('./driver');

module.exports = heap;
