# SPDX-License-Identifier: GPL-2.0-only
# frozen_string_literal: true

# As leaky.py, with a leak in Nokogiri's libxml2, which allocates through Ruby.
# The innocent table is in SQLite, and the garbage is more documents.
require 'io/wait'
require 'nokogiri'
require 'sqlite3'

FEED = "<feed>#{'<entry id="1"><title>News</title></entry>' * 5000}</feed>".freeze

def resident = File.read('/proc/self/status')[/RssAnon:\s+(\d+)/, 1].to_i * 1024

TABLE = SQLite3::Database.new(':memory:')
TABLE.execute('create table files(data)')
100.times { TABLE.execute('insert into files values(zeroblob(1000000))') }
before = resident
KEPT = Array.new(70) { Nokogiri::XML(FEED) } # the leak
leaked = resident - before
10.times { Nokogiri::XML(FEED) }
puts leaked
$stdout.flush
sleep(0.01) until $stdin.wait_readable(0)
