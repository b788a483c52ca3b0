// SPDX-License-Identifier: GPL-2.0-only
// Compiled and never run: the declarations must accept right calls, and refuse wrong ones.
import extmem, { setSize, type Stats } from '../../libextmem/runtimes/node/index.js';

setSize({}, 1, 'frame');
export const stats: Stats = extmem.stats();
extmem.on('pressure', ({ level }) => level === 'critical');
// @ts-expect-error a size is a number
setSize({}, '1');
