# SPDX-License-Identifier: GPL-2.0-only
"""Ruby's programs. No RUBY_GC_ variable helps them, so the own option is to report the bytes."""

from catalog import Program

PROGRAMS = [
    Program("ruby-photos", "ruby-vips", "ruby", "photos.rb", own="REPORT_BYTES=6220800"),
    Program("ruby-queries", "sqlite3", "ruby", "queries.rb", own="REPORT_BYTES=4200000"),
    Program("ruby-feeds", "Nokogiri", "ruby", "feeds.rb", healthy=True),
]
