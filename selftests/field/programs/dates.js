// SPDX-License-Identifier: GPL-2.0-only
// A date formatter for every log line; ICU holds about 27 KB for each.
'use strict';

require('./meter')(600, 10, () => {
  for (let line = 0; line < 50; line++)
    new Intl.DateTimeFormat('en-GB', { timeZone: 'Europe/Oslo', timeStyle: 'full' }).format(line);
});
