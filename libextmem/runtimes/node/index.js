// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
// The package's calls. index.d.ts describes them.
'use strict';

const { checkBoolean, checkCount, checkObject } = require('./lib/check');
const { native, events, records, newRecord } = require('./lib/heap');
const { typeNamed, typeOf } = require('./lib/types');

/** @typedef {import('.').Extmem} Extmem */

/** @type {Extmem['setSize']} */
function setSize(object, bytes, type) {
  checkObject('object', object);
  const count = checkCount('bytes', bytes);
  const named = type === undefined ? undefined : typeNamed(type);
  const record = records.get(object);
  const lacksType = record === undefined || native.set(record, count, named);
  if (!count || !lacksType) return;
  const typeId = named ?? typeOf(object);
  native.set(record ?? newRecord(object), count, typeId);
}

/** @type {Extmem['reserve']} */
function reserve(bytes) {
  return native.reserve(checkCount('bytes', bytes));
}

/** @type {Extmem['getSize']} */
function getSize(object) {
  checkObject('object', object);
  const record = records.get(object);
  return record === undefined ? 0 : native.get(record);
}

/** @type {Extmem['stats']} */
function stats() {
  const { types, ...figures } = native.stats();
  /** @type {any} */
  const result = {};
  for (const [name, value] of Object.entries(figures))
    result[name.replace(/_(.)/g, (_, letter) => letter.toUpperCase())] = value;
  result.types = Object.create(null);
  for (const { name, ...type } of types) result.types[name] = type;
  return result;
}

/** @type {Extmem['findReferences']} */
function findReferences(thing, options = {}) {
  checkObject('thing', thing);
  checkObject('options', options);
  const { rooted = false } = options;
  checkBoolean('options.rooted', rooted);
  return require('./lib/search').findReferences(thing, rooted);
}

/** @type {Extmem['holders']} */
function holders(max = 10) {
  return require('./lib/search').holders(checkCount('max', max));
}

// In this form Node finds the names for "import".
module.exports = /** @type {any} */ (events);
module.exports.setSize = setSize;
module.exports.getSize = getSize;
module.exports.reserve = reserve;
module.exports.stats = stats;
module.exports.findReferences = findReferences;
module.exports.holders = holders;
