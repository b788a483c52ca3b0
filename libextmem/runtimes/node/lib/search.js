// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
// findReferences() and holders(): take a heap snapshot, and turn its nodes back into objects.
//
// V8 finds an object by its id in a pass over the whole heap. So a probe lists the
// objects before the snapshot, in which its edges then tell which node is which.
'use strict';

const { Session } = require('node:inspector');
const { setImmediate } = require('node:timers/promises');
const { getHeapSnapshot } = require('node:v8');
const { Snapshot, buildGraph } = require('./graph');
const { native, records } = require('./heap');

const MAILBOX = 'extmem.mailbox';

/** @typedef {{ thing?: object, objects?: object[], global: object, records: object }} Probe */

let searches = 0;

/** A session with this thread's own inspector, which answers before post() returns. */
class Inspector {
  session = new Session();

  constructor() {
    this.session.connect();
  }

  /**
   * @param {string} method
   * @param {object} params
   * @returns {any}
   */
  post(method, params) {
    let failure, answer;
    this.session.post(method, params, (error, result) => ([failure, answer] = [error, result]));
    if (failure) throw failure;
    return answer;
  }

  /**
   * Hands a value to the inspector, and takes one back.
   *
   * @param {unknown} value
   * @param {(objectId: string) => string} choose from the value's remote id, that of the result
   * @returns {any}
   */
  exchange(value, choose) {
    const box = { value };
    const expression = `globalThis[Symbol.for('${MAILBOX}')].value`;
    Reflect.set(globalThis, Symbol.for(MAILBOX), box);
    try {
      const { result } = this.post('Runtime.evaluate', { expression, objectGroup: MAILBOX });
      this.post('Runtime.callFunctionOn', {
        objectId: choose(result.objectId),
        functionDeclaration: `function () { ${expression} = this; }`,
      });
      return box.value;
    } finally {
      box.value = undefined;
      Reflect.deleteProperty(globalThis, Symbol.for(MAILBOX));
      this.post('Runtime.releaseObjectGroup', { objectGroup: MAILBOX });
    }
  }

  /** @returns {object[]} nearly all: those that inherit from Object.prototype */
  allObjects() {
    return this.exchange(Object.prototype, (prototypeObjectId) =>
      this.post('Runtime.queryObjects', { prototypeObjectId, objectGroup: MAILBOX }).objects.objectId);
  }

  /**
   * @param {WeakMap<object, number>} map
   * @returns {object[]}
   */
  keysOf(map) {
    /** @type {{ key: object }[]} */
    const entries = this.exchange(map, (objectId) =>
      this.post('Runtime.getProperties', { objectId, ownProperties: true }).internalProperties.find(
        (/** @type {any} */ property) => property.name === '[[Entries]]').value.objectId);
    return Array.from(entries, (entry) => entry.key);
  }

  /**
   * @param {number} id
   * @returns {object | undefined}
   */
  objectById(id) {
    const params = { objectId: String(id), objectGroup: MAILBOX };
    try {
      return this.exchange({}, () =>
        this.post('HeapProfiler.getObjectByHeapObjectId', params).result.objectId);
    } catch {
      return undefined; // It is V8's own, or belongs to another context.
    }
  }
}

/**
 * @param {Snapshot} snapshot
 * @param {string} mark the name of a property that only the probe has
 */
function findProbe(snapshot, mark) {
  for (let node = 0; ; node++) {
    if (!snapshot.isScripts(node)) continue;
    for (const { name } of snapshot.edges(node))
      if (name === mark) return node;
  }
}

/** Its ids are the inspector's too. */
function takeSnapshot() {
  const stream = getHeapSnapshot().setEncoding('utf8');
  let text = '';
  for (let chunk; (chunk = stream.read()) !== null; ) text += chunk;
  stream.destroy();
  return new Snapshot(text);
}

/** @param {Probe} probe */
function survey(probe) {
  const mark = `extmem probe ${++searches}`;
  Reflect.set(probe, mark, probe);
  const snapshot = takeSnapshot();
  const probeNode = findProbe(snapshot, mark);
  const nodes = Object.fromEntries([...snapshot.edges(probeNode)].map((e) => [e.name, e.target]));

  /** @type {Map<number, object>} */
  const objects = new Map();
  for (const { type, index, target } of snapshot.edges(nodes.objects))
    if (type === 'element' && probe.objects) objects.set(target, probe.objects[index]);
  const maps = [...snapshot.edges(nodes.records)].filter((edge) => edge.type === 'element');
  const hidden = new Set([probeNode, nodes.objects, ...maps.map((edge) => edge.target)]);
  return { snapshot, objects, thing: nodes.thing, graph: buildGraph(snapshot, nodes.global, hidden) };
}

/**
 * A turn of the loop first takes the caller's arguments off the stack.
 *
 * @template T
 * @param {(inspector: Inspector) => T} search
 * @returns {Promise<T>}
 */
async function withInspector(search) {
  await setImmediate();
  const inspector = new Inspector();
  try {
    return search(inspector);
  } finally {
    inspector.session.disconnect();
  }
}

/**
 * @param {Probe} probe
 * @param {boolean} rooted
 * @param {Inspector} inspector
 * @returns {import('..').References}
 */
function referencesOf(probe, rooted, inspector) {
  probe.objects = inspector.allObjects();
  const { snapshot, objects, thing, graph } = survey(probe);
  const list = native.references(graph, thing, rooted);
  /** @type {import('..').References} */
  const found = {};
  for (let i = 0; i < list.length; i += 2) {
    const node = Number(list[i + 1]);
    const referrer = node ? (objects.get(node) ?? inspector.objectById(snapshot.id(node))) : null;
    if (referrer !== undefined) (found[list[i]] ??= []).push(referrer);
  }
  return found;
}

/**
 * @param {object} thing
 * @param {boolean} rooted
 */
function findReferences(thing, rooted) {
  const probe = { thing, global: globalThis, records: records.maps };
  return withInspector((inspector) => referencesOf(probe, rooted, inspector));
}

/**
 * @param {number} max
 * @returns {Promise<import('..').Holder[]>}
 */
function holders(max) {
  return withInspector((inspector) => {
    const charged = records.maps.flatMap((map) => inspector.keysOf(map));
    const probe = { objects: charged, global: globalThis, records: records.maps };
    const { objects, graph } = survey(probe);
    for (const [node, object] of objects) graph.records[node] = Number(records.get(object));
    return native.holders(graph, max).map((row) => ({
      ...row,
      example: /** @type {object} */ (objects.get(row.example)),
    }));
  });
}

module.exports = { findReferences, holders };
