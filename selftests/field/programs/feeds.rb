# SPDX-License-Identifier: GPL-2.0-only
# frozen_string_literal: true

# Nokogiri has libxml2 allocate through Ruby, which then collects in time by itself.
require 'nokogiri'
require_relative 'meter'

FEED = "<feed>#{'<entry id="1"><title>News</title></entry>' * 5000}</feed>".freeze

Meter.loop(200, 5) { Nokogiri::XML(FEED).root.name }
