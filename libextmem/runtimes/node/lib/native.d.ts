// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
// What src/addon.c exports.
import type { Pressure } from '..';

/** `reason` and `critical` are given only when dropping caches is worthwhile. */
export type Collect = (
  full: boolean,
  settling: boolean,
  reason?: Pressure['reason'],
  critical?: boolean,
) => void;

/** See src/search.c. */
export interface Graph {
  first: Uint32Array;
  edges: Uint32Array;
  names: Uint8Array;
  records: Uint32Array;
}

export interface Native {
  start(name: string, collect: Collect, recordOf: (object: object) => number): void;
  exclusively<T>(action: () => T): T;
  stats(): { types: { name: string; bytes: number; objects: number }[] };
  settle(): void;
  watch(): void;
  record(object: object): number;
  type(name: string): number;
  set(record: number, bytes: number, type: number): void;
  get(record: number): number;
  references(graph: Graph, node: number, rooted: boolean): (string | number)[];
  holders(graph: Graph, max: number): { path: string; objects: number; bytes: number; example: number }[];
}
