// SPDX-License-Identifier: GPL-2.0-only
// As leaky.py, with a leak in resvg, which has its own allocator, or in sharp's libvips.
// The innocent table is in Buffers, and the garbage is in ICU.
'use strict';

const fs = require('node:fs');

const resident = () => fs.readFileSync('/proc/self/status', 'utf8').match(/RssAnon:\s+(\d+)/)[1] * 1024;
const SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="1000" height="1000"/>';

const leaks = {
  resvg() {
    const { Resvg } = require('@resvg/resvg-js');
    return () => new Resvg(SVG, { background: 'teal', font: { loadSystemFonts: false } }).render();
  },
  sharp() {
    const sharp = require('sharp');
    const create = { width: 1000, height: 1000, channels: 4, background: 'teal' };
    return () => sharp({ create }).raw().toBuffer();
  },
};

async function main() {
  const leak = leaks[process.argv[2]]();
  globalThis.table = Buffer.alloc(100 << 20, 1);
  globalThis.kept = [await leak()];
  const before = resident();
  while (globalThis.kept.length < 55) globalThis.kept.push(await leak());
  const leaked = resident() - before;
  for (let i = 0; i < 1000; i++) new Intl.DateTimeFormat('en-GB', { timeStyle: 'full' }).format(i);
  console.log(leaked);
  process.stdin.resume();
}

main();
