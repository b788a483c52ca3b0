# SPDX-License-Identifier: GPL-2.0-only
"""The programs of gjs, which has no option of its own for this."""

from catalog import Program

PROGRAMS = [
    Program("gjs-icons", "GdkPixbuf", "gjs", "-I gjs gjs/icons.js"),
    Program("gjs-drawings", "cairo", "gjs", "-I gjs gjs/drawings.js", env={"NO_YIELD": "1"}),
]
