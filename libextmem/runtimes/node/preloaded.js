// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
// What the preload puts in NODE_OPTIONS. It must not stop any program, on any version of Node.
'use strict';

try {
  const { EXTMEM_NODE_OPTIONS_ADDED: added, NODE_OPTIONS: options } = process.env;
  // Workers take their options from this thread, and children from their own preload.
  if (added && options && options.startsWith(added)) {
    if (added.endsWith(' ')) process.env.NODE_OPTIONS = options.slice(added.length);
    else delete process.env.NODE_OPTIONS;
  }
  delete process.env.EXTMEM_NODE_OPTIONS_ADDED;
  if (parseInt(process.versions.node, 10) >= 18) require('./lib/heap').native.watch();
} catch {
  // The program runs as it would have. "extmemctl doctor" says why a heap cannot be made.
}
