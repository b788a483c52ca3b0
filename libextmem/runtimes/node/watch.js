// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
// node -r extmem/watch app.js
'use strict';

require('./lib/heap').native.watch();
