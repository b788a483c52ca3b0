# SPDX-License-Identifier: GPL-2.0-only
"""usage: work.py ordinary|malloc ROUNDS. Neither kind of work leaves native garbage."""

import ast
import difflib
import json
import sys
from pathlib import Path

SOURCE = Path(difflib.__file__).read_text()


def ordinary():
    """Parses a module, indexes its names, and compares it with an edited copy."""
    index = {}
    for node in ast.walk(ast.parse(SOURCE)):
        if isinstance(node, ast.Name):
            index.setdefault(node.id, []).append(node.lineno)
    assert json.loads(json.dumps(index, indent=1)) == index
    assert list(difflib.unified_diff(SOURCE.splitlines(), SOURCE.replace("junk", "noise").splitlines()))


def malloc():
    """Python takes an object of over 512 bytes from malloc()."""
    kept = [b""] * 1000
    for i in range(100_000):
        kept[i % 1000] = bytes(600 + i % 400)


for _ in range(int(sys.argv[2])):
    {"ordinary": ordinary, "malloc": malloc}[sys.argv[1]]()
