// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/// <reference types="node" />
import { EventEmitter } from 'node:events';

declare namespace extmem {
  interface Pressure {
    reason: 'ceiling' | 'budget' | 'reserve' | 'pressure' | 'systemd' | 'operator';
    level: 'moderate' | 'critical';
  }

  /** This thread's heap. Each number is the member of `struct extmem_stats` of that name. */
  interface Stats {
    mode: 'module' | 'alone' | 'observe' | 'off';
    /** A sentence that explains `mode`. */
    why: string;
    /** What the driver can do, as words with blanks between them. */
    abilities: string;
    /** The event loop has not turned within a second of a collection. */
    stalled: boolean;
    types: Record<string, { bytes: number; objects: number }>;
    id: number;
    bytes: number;
    objects: number;
    uncountedBytes: number;
    floor: number;
    headroom: number;
    ceiling: number;
    room: number;
    peakBytes: number;
    requests: number;
    collections: number;
    fullCollections: number;
    futileCollections: number;
    freedBytes: number;
    collectNs: number;
    maxPauseNs: number;
    slices: number;
    trims: number;
    errors: number;
    violations: number;
    zoneBytes: number;
    valveFirings: number;
    valveInCycle: number;
    maxPollWaitBytes: number;
    candidates: number;
    candidateOverflows: number;
    verifiedPolls: number;
  }

  /** From `"edge: LABEL"` to the objects that refer by that edge. A root is `null`. */
  type References = Record<string, (object | null)[]>;

  interface Holder {
    /** The shortest path from a root, such as `globalThis.cache[*].image`. */
    path: string;
    objects: number;
    bytes: number;
    /** One of the objects, to give to `findReferences()`. */
    example: object;
  }

  interface Extmem extends EventEmitter {
    /**
     * Say how many native bytes `object` keeps alive, until it is collected. 0 clears.
     * `type` names it in statistics; by default it keeps its type, or gets the name of its class.
     */
    setSize(object: object, bytes: number | bigint, type?: string): void;

    /** The bytes charged to `object`; 0 if none. */
    getSize(object: object): number;

    /** Collect if `bytes` more would not fit under the limits, and return whether they do. */
    reserve(bytes: number | bigint): boolean;

    stats(): Stats;

    /** What refers to `thing`. `rooted` leaves out what only `thing` keeps alive. */
    findReferences(thing: object, options?: { rooted?: boolean }): Promise<References>;

    /** The `max` paths that hold the most charged bytes: 10 by default, all for 0. */
    holders(max?: number): Promise<Holder[]>;

    /** Memory is short: drop caches. What a listener drops is collected when it returns. */
    on(event: 'pressure', listener: (pressure: Pressure) => void): this;
    once(event: 'pressure', listener: (pressure: Pressure) => void): this;
    off(event: 'pressure', listener: (pressure: Pressure) => void): this;
  }
}

declare const extmem: extmem.Extmem;
export = extmem;
