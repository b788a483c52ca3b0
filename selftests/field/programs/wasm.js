// SPDX-License-Identifier: GPL-2.0-only
// A shared WebAssembly memory for each job, as a threaded build makes it: 16 MiB that malloc never sees.
'use strict';

require('./meter')(70, 2, () => {
  const memory = new WebAssembly.Memory({ initial: 16, maximum: 256, shared: true });
  memory.grow(240);
  new Uint8Array(memory.buffer).fill(7);
});
