// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
// Turns a heap snapshot into the graph that src/search.c walks. Only what a script
// can hold is a node: V8's contexts, tables and cells are folded into their owners.
'use strict';

// As in <extmem/references.h>.
const [FIELD, INDEX, ENTRY, INTERNAL] = [0, 1, 2, 3];
const [WEAK, FALLBACK] = [1, 2];
const EDGE_WORDS = 6;

const SCRIPT_TYPES = new Set(['object', 'closure', 'regexp']);
const OPAQUE_TYPES = new Set(['code', 'object shape', 'string', 'number', 'symbol', 'bigint']);
// What these lead to, the snapshot also gives directly, or is V8's alone.
const REDUNDANT = new Set(['map', 'elements', 'properties', 'shared', 'code', 'feedback_cell']);
const GLOBAL_LINKS = new Set(['global_proxy', 'global_object']);

/** @typedef {{ type: string, name: string, index: number, target: number }} Edge */

class Snapshot {
  /** @param {string} text */
  constructor(text) {
    const { snapshot: { meta }, nodes, edges, strings } = JSON.parse(text);
    /** @type {{ meta: any, nodes: number[], edges: number[], strings: string[] }} */
    this.raw = { meta, nodes, edges, strings };
    this.width = meta.node_fields.length;
    this.count = nodes.length / this.width;
    this.first = new Uint32Array(this.count + 1);
    const edgeCount = meta.node_fields.indexOf('edge_count');
    for (let node = 0; node < this.count; node++)
      this.first[node + 1] = this.first[node] + nodes[node * this.width + edgeCount];
  }

  /**
   * @param {number} node
   * @returns {string}
   */
  type(node) {
    return this.raw.meta.node_types[0][this.raw.nodes[node * this.width]];
  }

  /** @param {number} node */
  name(node) {
    return this.raw.strings[this.raw.nodes[node * this.width + 1]];
  }

  /** @param {number} node */
  id(node) {
    return this.raw.nodes[node * this.width + 2];
  }

  /** @param {number} node */
  isScripts(node) {
    return SCRIPT_TYPES.has(this.type(node)) && !this.name(node).startsWith('system / ');
  }

  /**
   * @param {number} node
   * @returns {Generator<Edge>}
   */
  *edges(node) {
    const { meta, edges, strings } = this.raw;
    for (let at = this.first[node] * 3; at < this.first[node + 1] * 3; at += 3) {
      const type = meta.edge_types[0][edges[at]];
      const index = edges[at + 1];
      const name = type === 'element' || type === 'hidden' ? '' : strings[index];
      yield { type, name, index, target: edges[at + 2] / this.width };
    }
  }

  /**
   * @param {number} node
   * @param {string} name of one of V8's own edges
   */
  follow(node, name) {
    for (const edge of this.edges(node))
      if (edge.type === 'internal' && edge.name === name) return edge.target;
    return undefined;
  }

  /**
   * Node 26 can put a cell between a variable and its value.
   *
   * @param {number} variable
   */
  contentOf(variable) {
    if (!this.name(variable).startsWith('system / ContextCell')) return variable;
    return [...this.edges(variable)].find(({ target }) => this.isScripts(target))?.target ?? variable;
  }
}

class Builder {
  /**
   * @param {Snapshot} snapshot
   * @param {Set<number>} hidden the search's own objects
   */
  constructor(snapshot, hidden) {
    this.snapshot = snapshot;
    this.hidden = hidden;
    /** @type {number[]} */
    this.words = [];
    /** @type {Map<string, number[]>} */
    this.names = new Map();
    this.namesLength = 0;
    // A script sees globalThis, which is only a proxy for the object that has the properties.
    /** @type {Map<number, number>} */
    this.proxyOf = new Map();
    /** @type {Map<number, number>} */
    this.behind = new Map();
    for (let node = 0; node < snapshot.count; node++) {
      const proxy = snapshot.isScripts(node) ? snapshot.follow(node, 'global_proxy') : undefined;
      if (proxy === undefined) continue;
      this.proxyOf.set(node, proxy);
      this.behind.set(proxy, node);
    }
  }

  /**
   * @param {number} target
   * @param {number} kind
   * @param {string | number} name
   * @param {number} flags
   */
  add(target, kind, name, flags) {
    if (this.hidden.has(target)) return;
    let place = typeof name === 'number' ? [name, 0] : this.names.get(name);
    if (!place) {
      place = [this.namesLength, Buffer.byteLength(String(name))];
      this.names.set(String(name), place);
      this.namesLength += place[1];
    }
    this.words.push(this.proxyOf.get(target) ?? target, 0, kind, flags, place[0], place[1]);
  }

  /**
   * Adds what lies behind one of V8's own nodes.
   *
   * @param {number} start
   * @param {string} label
   * @param {number} flags
   * @param {Set<number>} seen
   */
  fold(start, label, flags, seen) {
    const { snapshot } = this;
    for (const queue = [start]; queue.length; ) {
      const node = /** @type {number} */ (queue.pop());
      if (seen.has(node) || OPAQUE_TYPES.has(snapshot.type(node))) continue;
      if (!(flags & FALLBACK) && snapshot.name(node).startsWith('system / NativeContext')) continue;
      seen.add(node);
      for (const { type, name, target: next } of snapshot.edges(node)) {
        const target = type === 'context' ? snapshot.contentOf(next) : next;
        const weak = type === 'weak' || name.includes('pair in WeakMap');
        if (!snapshot.isScripts(target)) {
          if (!weak && name !== 'map') queue.push(target);
        } else if (type === 'context') {
          this.add(target, INTERNAL, `closure variable ${name}`, flags);
        } else if (label === 'table') {
          this.add(target, ENTRY, 'entry', weak ? WEAK : 0);
        } else if (!weak) {
          this.add(target, INTERNAL, label, flags);
        }
      }
    }
  }

  /** @param {number} node */
  addObject(node) {
    for (const { type, name, index, target } of this.snapshot.edges(node)) {
      if (type !== 'property' && GLOBAL_LINKS.has(name)) continue;
      if (!this.snapshot.isScripts(target)) {
        if (type === 'internal' && !REDUNDANT.has(name)) this.fold(target, name, 0, new Set());
      } else if (type === 'element') {
        this.add(target, INDEX, index, 0);
      } else if (type === 'property') {
        this.add(target, /^[gs]et /.test(name) ? INTERNAL : FIELD, name, 0);
      } else if (name.includes('pair in WeakMap')) {
        this.add(target, INTERNAL, 'WeakMap value', 0);
      } else if (name) {
        this.add(target, INTERNAL, name, type === 'weak' ? WEAK : 0);
      }
    }
  }

  /** @param {number} global */
  addRoots(global) {
    const { snapshot } = this;
    /** @type {Set<number>} */
    const seen = new Set();
    this.add(global, FIELD, 'globalThis', 0);
    for (const { target: group } of snapshot.edges(0)) {
      // That of another context.
      if (snapshot.isScripts(group) && this.proxyOf.get(group) !== global) this.add(group, FIELD, 'globalThis', 0);
      if (snapshot.name(group) !== '(GC roots)') continue;
      for (const { target } of snapshot.edges(group)) {
        const name = snapshot.name(target).slice(1, -1).toLowerCase();
        this.fold(target, name === 'stack roots' ? 'machine stack' : name, FALLBACK, seen);
      }
    }
  }
}

/**
 * @param {Snapshot} snapshot
 * @param {number} global
 * @param {Set<number>} hidden
 * @returns {import('./native').Graph}
 */
function buildGraph(snapshot, global, hidden) {
  const builder = new Builder(snapshot, hidden);
  const first = new Uint32Array(snapshot.count + 1);
  for (let node = 0; node < snapshot.count; node++) {
    if (node === 0) builder.addRoots(global);
    else if (snapshot.isScripts(node) && !hidden.has(node)) builder.addObject(builder.behind.get(node) ?? node);
    first[node + 1] = builder.words.length / EDGE_WORDS;
  }
  return {
    first,
    edges: Uint32Array.from(builder.words),
    names: Buffer.concat([...builder.names.keys()].map((name) => Buffer.from(name))),
    records: new Uint32Array(snapshot.count).fill(2 ** 32 - 1),
  };
}

module.exports = { Snapshot, buildGraph };
