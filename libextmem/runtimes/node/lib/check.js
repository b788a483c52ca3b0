// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
// Arguments are refused as Node refuses its own: the same classes and codes.
'use strict';

const { inspect } = require('node:util');

const MAX_BYTES = 2 ** 46;
const MAX_NAME = 31;

/**
 * @param {ErrorConstructor} Class
 * @param {string} name
 * @param {string} expected
 * @param {unknown} value
 * @returns {Error}
 */
function refusal(Class, name, expected, value) {
  const received = inspect(value, { depth: -1, maxStringLength: 40, customInspect: false });
  const error = new Class(`The "${name}" argument must be ${expected}. Received ${received}`);
  const code = Class === TypeError ? 'ERR_INVALID_ARG_TYPE' : 'ERR_OUT_OF_RANGE';
  return Object.assign(error, { code });
}

/**
 * @param {string} name
 * @param {unknown} value
 */
function checkObject(name, value) {
  if (typeof value === 'object' ? value === null : typeof value !== 'function')
    throw refusal(TypeError, name, 'an object or a function', value);
}

/**
 * @param {string} name
 * @param {unknown} value
 * @returns {number}
 */
function checkCount(name, value) {
  const count = typeof value === 'bigint' ? Number(value) : value;
  if (typeof count !== 'number') throw refusal(TypeError, name, 'a number or a bigint', value);
  if (!Number.isInteger(count) || count < 0 || count > MAX_BYTES)
    throw refusal(RangeError, name, 'an integer from 0 to 2 ** 46', value);
  return count;
}

/** @param {unknown} type */
function checkTypeName(type) {
  if (typeof type !== 'string') throw refusal(TypeError, 'type', 'a string', type);
  if (!type || type.includes('\0') || Buffer.byteLength(type) > MAX_NAME)
    throw refusal(RangeError, 'type', `1 to ${MAX_NAME} bytes of UTF-8 with no NUL`, type);
}

/**
 * @param {string} name
 * @param {unknown} value
 */
function checkBoolean(name, value) {
  if (typeof value !== 'boolean') throw refusal(TypeError, name, 'a boolean', value);
}

module.exports = { checkBoolean, checkCount, checkObject, checkTypeName };
