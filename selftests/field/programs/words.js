// SPDX-License-Identifier: GPL-2.0-only
// jieba, in Rust, builds a dictionary of many small blocks for each tenant.
'use strict';

const { Jieba } = require('@node-rs/jieba');

const word = (n) => String.fromCharCode(0x4e00 + n % 997, 0x4e00 + n % 991, 0x4e00 + n % 983);
const dictionary = Buffer.from(Array.from({ length: 20000 }, (_, n) => `${word(n)} ${n + 1} n\n`).join(''));

require('./meter')(150, 8, (i) => Jieba.withDict(dictionary).cut(word(i), false));
