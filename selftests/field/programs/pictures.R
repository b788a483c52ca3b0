# SPDX-License-Identifier: GPL-2.0-only
# Each handle of magick's keeps 2 MB of pixels.
source("meter.R")

path <- tempfile(fileext = ".jpg")
magick::image_write(magick::image_blank(500, 500, "teal"), path, format = "jpeg")
loop(300, 10, function(i) magick::image_read(path))
