// SPDX-License-Identifier: GPL-2.0-only
// better-sqlite3 opens a copy of a database of 4 MB for each job, and nobody closes it.
'use strict';

const Database = require('better-sqlite3');

const template = new Database(':memory:').exec('CREATE TABLE files AS SELECT randomblob(4e6) AS data').serialize();

require('./meter')(250, 8, () => new Database(template).prepare('SELECT count(*) FROM files').get());
