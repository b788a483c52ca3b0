// SPDX-License-Identifier: GPL-2.0-only
// As meter.py. Each item takes a turn of the main loop, unless NO_YIELD is set.
/* global imports, print */
'use strict';

const { GLib, Gio } = imports.gi;

const read = (name) => new TextDecoder().decode(GLib.file_get_contents(`/proc/self/${name}`)[1]);
const kib = (key) => Number(read('status').match(`${key}:\\s+(\\d+)`)[1]);

function cpuSeconds() {
  const [user, system] = read('stat').split(') ')[1].split(' ').slice(11, 13);
  return (Number(user) + Number(system)) / 100;
}

// gjs exports only what is a property of the module.
this.loop = function (count, every, item) {
  globalThis.heap = Array.from({ length: GLib.getenv('BIG_HEAP') ? 1500000 : 0 }, (_, n) => [n]);
  const peak = Gio.File.new_for_path('/proc/self/clear_refs').append_to(Gio.FileCreateFlags.NONE, null);
  peak.write_all('5', null);
  peak.close(null);

  const rss = kib('VmRSS'), cpu = cpuSeconds(), last = count * (GLib.getenv('TIMES') ?? 1);
  let done = 0;
  function step() {
    item(++done);
    if (GLib.getenv('FORCE_GC') && done % every === 0)
      imports.system.gc();
    return done < last;
  }
  if (GLib.getenv('NO_YIELD')) {
    while (step());
  } else {
    const main = new GLib.MainLoop(null, false);
    GLib.timeout_add(GLib.PRIORITY_DEFAULT, 2, () => step() || main.quit());
    main.run();
  }
  print(JSON.stringify({ excess: Math.round((kib('VmHWM') - rss) / 1024), cpu: cpuSeconds() - cpu }));
};
