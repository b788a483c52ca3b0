// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
// What src/addon.c exports.
import type { Pressure } from '..';

/** See src/search.c. */
export interface Graph {
  first: Uint32Array;
  edges: Uint32Array;
  names: Uint8Array;
  records: Uint32Array;
}

export interface Native {
  onFirstThread: boolean;
  start(
    name: string,
    heapTotal: number,
    heapUsed: number,
    collect: (full: boolean) => void,
    settleLater: () => void,
    recordOf: (object: object) => number,
  ): void;
  exclusively<T>(action: () => T): T;
  stats(): { types: { name: string; bytes: number; objects: number }[] };
  reserve(bytes: number): boolean;
  pressure(): Pressure | undefined;
  settle(): void;
  watch(): void;
  record(object: object): number;
  type(name: string, isClass: boolean): number;
  set(record: number, bytes: number, type?: number): true | undefined;
  get(record: number): number;
  references(graph: Graph, node: number, rooted: boolean): (string | number)[];
  holders(graph: Graph, max: number): { path: string; objects: number; bytes: number; example: number }[];
}
