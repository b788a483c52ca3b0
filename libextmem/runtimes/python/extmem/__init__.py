# SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
"""Collect cycles in time when small objects keep large native memory alive."""

from __future__ import annotations

import os

try:
    from . import _native
except ImportError as error:
    if "version `EXTMEM_" in str(error) or ": extmem_" in str(error):
        error.add_note("This process uses the libextmem of an older release, and can have only one. "
                       "Upgrade the package or the preload that it came with.")
    raise
from ._native import get_size, pressure_callbacks, reserve, set_size, stats

# Importing typing would double the time that this package takes to load.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._search import Holder

__all__ = ["find_references", "get_include", "get_size", "holders", "pressure_callbacks",
           "reserve", "set_size", "stats", "watch"]


def watch() -> None:
    """Also count the native memory that nobody reports, here and in Pythons started from here."""
    _native.watch()
    # Children that inherit the environment get this. The program's os.environ stays as it is.
    folder = os.path.join(os.path.dirname(os.path.abspath(__file__)), "_child")
    if os.pathsep not in folder:
        own = os.environ.get("PYTHONPATH")
        os.putenv("PYTHONPATH", folder + os.pathsep + own if own else folder)


def find_references(thing: object, *, rooted: bool = False) -> dict[str, list[object]]:
    """Map "edge: LABEL" to the objects that refer to thing by that edge. A root is None.

    With rooted, leave out the referrers that only thing keeps alive.
    """
    from . import _search
    return _search.find_references(thing, rooted)


def holders(most: int = 10) -> list[Holder]:
    """Group charged objects by their shortest path from a root, most bytes first; 0 for all."""
    if most < 0:
        raise ValueError("most is negative")
    from . import _search
    return _search.holders(most)


def get_include() -> str:
    """Return the folder of <extmem/python.h>, for an extension's build."""
    return os.path.join(os.path.dirname(__file__), "include")
