// SPDX-License-Identifier: GPL-2.0-only
// The subject of gjs. ../subject.py describes the commands, and ../scripting/test_gjs.py uses "match".
/* global imports */
'use strict';

const { GLib, Gio, Subject } = imports.gi;
const System = imports.system;

function wait(milliseconds) {
  const loop = new GLib.MainLoop(null, false);
  GLib.timeout_add(GLib.PRIORITY_DEFAULT, milliseconds, () => loop.quit());
  loop.run();
}

const commands = {
  churn(count) {
    for (let i = 0; i < count; i++)
      Subject.block(false);
  },
  plant() {
    globalThis.canary = Subject.block(true);
    System.gc();
    globalThis.canary = null;
  },
  sleep() {
    Subject.report('sleeping');
    wait(3600 * 1000);
  },
  // This one call takes twice as long for each letter more.
  match(letters) {
    Subject.report('matching');
    /^(a+)+$/.test(`${'a'.repeat(letters)}b`);
  },
  turn: () => wait(10),
  generational() {},
  exit: (status) => System.exit(Number(status)),
};

const input = Gio.DataInputStream.new(Gio.UnixInputStream.new(0, false));
System.gc();
Subject.report('done');
for (let line; (line = input.read_line_utf8(null)[0]) !== null;) {
  const [verb, word] = line.split(' ');
  if (verb in commands)
    commands[verb](word);
  else
    Subject.obey(line);
  Subject.report('done');
}
