# SPDX-License-Identifier: GPL-2.0-only
"""Sphinx's settings. "make docs" sets the variables that are read here."""

import os
import sys
from pathlib import Path
from typing import Any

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
c_id_attributes = ["EXTMEM_API", "EXTMEM_FAST"]
highlight_language = "none"

html_show_copyright = False
html_theme_options = {"page_width": "1100px"}


def setup(app: Any) -> None:
    """In C a struct and a function may share a name. Sphinx needs them in different scopes."""
    from kerneldoc import KernelDocDirective

    class ScopedKernelDoc(KernelDocDirective):
        def do_parse(self, result: Any, node: Any) -> None:
            for i in reversed(range(len(result))):
                if result[i].startswith((".. c:struct::", ".. c:function::")):
                    scope = "@tags" if "c:struct" in result[i] else "NULL"
                    for line in "", f".. c:namespace:: {scope}":
                        result.insert(i, line, *result.info(i))
            super().do_parse(result, node)

    app.add_directive("kernel-doc", ScopedKernelDoc, override=True)
