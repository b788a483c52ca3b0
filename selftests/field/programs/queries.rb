# SPDX-License-Identifier: GPL-2.0-only
# frozen_string_literal: true

# Each job has a database of 4 MB in memory, and leaves it to the collector.
require 'sqlite3'
require_relative 'meter'

FILL = <<~SQL
  CREATE TABLE rows AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 4000)
  SELECT i, zeroblob(900) FROM n
SQL

Meter.loop(200, 5) { SQLite3::Database.new(':memory:').execute(FILL) }
