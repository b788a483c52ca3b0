// SPDX-License-Identifier: GPL-2.0-only
// For gjs: print the C files that are named, as Debian's highlight.js marks them up.
/* global imports, print, ARGV */
'use strict';

const read = (path) => new TextDecoder().decode(imports.gi.GLib.file_get_contents(path)[1]);
const hljs = {};

new Function('exports', read('/usr/share/javascript/highlight.js/highlight.js'))(hljs);
hljs.configure({ hideUpgradeWarningAcceptNoSupportOrSecurityUpdates: true });
for (const path of ARGV)
  print(hljs.highlight('c', read(path), true).value);
