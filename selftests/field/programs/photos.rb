# SPDX-License-Identifier: GPL-2.0-only
# frozen_string_literal: true

# libvips keeps the 6 MB of a photo that it has decoded, for as long as the wrapper lives.
require 'tempfile'
require 'vips'
require_relative 'meter'

Vips.cache_set_max(0)
Tempfile.create(['photo', '.jpg']) do |file|
  (Vips::Image.black(1920, 1080, bands: 3) + 90).write_to_file(file.path)
  Meter.loop(150, 4) { Vips::Image.new_from_file(file.path).avg }
end
