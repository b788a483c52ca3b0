# SPDX-License-Identifier: GPL-2.0-only
"""R's programs. Its own option is to collect after every so many of its own allocations."""

from catalog import Program

PROGRAMS = [
    Program("r-pictures", "magick", "Rscript", "pictures.R", own="R_GCTORTURE=3000"),
    Program("r-feeds", "xml2", "Rscript", "feeds.R", own="R_GCTORTURE=3000"),
]
