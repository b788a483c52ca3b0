// SPDX-License-Identifier: GPL-2.0-only
// resvg carries its own allocator. This drops a picture of 4 MB at each turn.
'use strict';

const { Resvg } = require('@resvg/resvg-js');

require('./meter')(250, 4, (i) => {
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" width="1000" height="1000"><circle cx="${i % 900}" cy="500" r="40"/></svg>`;
  new Resvg(svg, { background: 'teal', font: { loadSystemFonts: false } }).render();
});
