// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
// The folder of <extmem/node.h>, for a binding's build. It loads no native code.
'use strict';

module.exports = `${__dirname}/include`;
