// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
// The entry of the package that npm makes from a git URL.
'use strict';

if (!require('node:fs').existsSync(`${__dirname}/../build/stage/node`)) {
  throw new Error('extmem was installed from git with scripts off, so it was never compiled. ' +
    'Install it without --ignore-scripts, or install the .tgz that "make dist" builds.');
}

module.exports = require('../build/stage/node/index.js');
