# SPDX-License-Identifier: GPL-2.0-only
"""Sphinx's settings. "make docs" sets the variables that are read here."""

import os
import sys
from pathlib import Path

ktools = Path(os.environ["KTOOLS"])
sys.path.insert(0, str(ktools / "Documentation/sphinx"))

project = "extmem"
version = release = os.environ["VERSION"]

# ".. kernel-doc:: libextmem/include/extmem.h" takes a path from the top of the tree.
extensions = ["kerneldoc"]
kerneldoc_bin = str(ktools / "scripts/kernel-doc")
kerneldoc_srctree = str(Path(__file__).resolve().parent.parent)
os.environ["srctree"] = kerneldoc_srctree
os.environ["KDOC_WERROR"] = "1"

primary_domain = "c"
highlight_language = "none"

html_show_copyright = False
html_theme_options = {"page_width": "1100px"}
