// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
// Loads the addon that was compiled here, or else the package's ready-built one for this platform.
'use strict';

const fs = require('node:fs');

const root = require('node:path').dirname(__dirname);

/** An executable names its loader near its start. process.report would tell too, but slowly. */
function cLibrary() {
  const start = Buffer.alloc(4096);
  let fd;
  try {
    fd = fs.openSync(process.execPath, 'r');
    fs.readSync(fd, start);
  } catch {
    const { header } = /** @type {any} */ (process.report.getReport());
    return header.glibcVersionRuntime ? 'glibc' : 'musl';
  } finally {
    if (fd !== undefined) fs.closeSync(fd);
  }
  return start.includes('/ld-musl-') ? 'musl' : 'glibc';
}

function findAddon() {
  const compiled = `${root}/extmem.node`;
  if (fs.existsSync(compiled)) return compiled;
  const platform = `${process.platform}-${process.arch}-${cLibrary()}`;
  const prebuilt = `${root}/prebuilds/${platform}/extmem.node`;
  if (fs.existsSync(prebuilt)) return prebuilt;
  const message = `extmem has no ready-built addon for ${platform}. To compile one, run "make" in ${root}`;
  throw Object.assign(new Error(message), { code: 'ERR_EXTMEM' });
}

/** @returns {import('./native').Native} */
function load() {
  try {
    return require(findAddon());
  } catch (error) {
    if (error instanceof Error && /version .EXTMEM_|extmem_\w+: symbol not found/.test(error.message)) {
      error.message = 'extmem: this process uses the libextmem of an older release, and can have only one. ' +
        `Upgrade the package or the preload that it came with. ${error.message}`;
    }
    throw error;
  }
}

module.exports = load();
