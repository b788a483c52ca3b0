// SPDX-License-Identifier: GPL-2.0-only
// usage: work.js ordinary|malloc ROUNDS. Neither kind of work leaves native garbage.
'use strict';

const { createHash } = require('node:crypto');
const { setImmediate } = require('node:timers/promises');
const { inspect } = require('node:util');

const kinds = {
  // Answers requests: it parses a URL and a body, sorts, formats and hashes.
  async ordinary() {
    for (let request = 0; request < 100; request++) {
      const url = new URL(`https://example.org/orders?page=${request}&sort=name`);
      const rows = Array.from({ length: 100 }, (_, id) => ({ id, name: `item ${(id * 7919) % 101}` }));
      const key = url.searchParams.get('sort');
      const sorted = JSON.parse(JSON.stringify(rows)).sort((a, b) => (a[key] < b[key] ? -1 : 1));
      createHash('sha1').update(inspect(sorted.slice(0, 5))).digest('hex');
      await setImmediate();
    }
  },
  // Each buffer is a call of calloc(), which V8 knows of.
  async malloc() {
    for (let i = 0; i < 50000; i++) globalThis.buffer = new ArrayBuffer(600 + (i % 400));
    await setImmediate();
  },
};

(async () => {
  for (let round = 0; round < process.argv[3]; round++) await kinds[process.argv[2]]();
})();
