// SPDX-License-Identifier: GPL-2.0-only
// A healthy service: Express makes thumbnails with sharp, which frees its memory by itself.
'use strict';

const { once } = require('node:events');
const http = require('node:http');
const { PerformanceObserver, constants } = require('node:perf_hooks');
const express = require('express');
const sharp = require('sharp');

let collections = 0;
new PerformanceObserver((list) => {
  collections += list.getEntries().filter((gc) => gc.detail.kind === constants.NODE_PERFORMANCE_GC_MAJOR).length;
}).observe({ type: 'gc' });

async function main() {
  const create = { width: 2000, height: 1500, channels: 3, background: 'teal' };
  const photo = await sharp({ create }).png().toBuffer();
  const app = express().get('/:width', async (request, response) => {
    response.type('jpeg').send(await sharp(photo).rotate(90).resize(+request.params.width).jpeg().toBuffer());
  });
  const server = app.listen(0, '127.0.0.1');
  await once(server, 'listening');

  const get = async (width) => {
    const [response] = await once(http.get(`http://127.0.0.1:${server.address().port}/${width}`), 'response');
    if (response.statusCode !== 200) throw new Error(`status ${response.statusCode}`);
    await once(response.resume(), 'end');
  };
  const visit = (i) => Promise.all([100, 200, 300, 400].map((width) => get(width + i % 50)));
  await require('./meter')(30, 1, visit, () => ({ collections }));
  server.close();
}

main();
