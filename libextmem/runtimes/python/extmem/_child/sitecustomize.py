# SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
"""Starts watch mode in a Python that a watched program has started.

extmem.watch() puts this folder first in its children's PYTHONPATH. This takes it out
again, and then runs the sitecustomize that Python would have found without it.
"""

import os
import sys


def _forget(folder: str) -> None:
    sys.path[:] = [path for path in sys.path if path != folder]
    sys.path_importer_cache.pop(folder, None)
    first, more, rest = os.environ.get("PYTHONPATH", "").partition(os.pathsep)
    if first == folder and more:
        os.environ["PYTHONPATH"] = rest
    elif first == folder:
        del os.environ["PYTHONPATH"]


def _watch(package: str) -> None:
    """The child may be another Python, which need not have extmem on its path."""
    import _imp
    if sys.version_info < (3, 11) or ".abi3.so" not in _imp.extension_suffixes() \
            or "t" in sys.abiflags:
        return
    sys.path.insert(0, os.path.dirname(package))
    try:
        import extmem
        extmem.watch()
    except (ImportError, OSError):
        pass
    finally:
        del sys.path[0]


def _main() -> None:
    folder = os.path.dirname(__file__)
    _forget(folder)
    _watch(os.path.dirname(folder))
    del sys.modules[__name__]
    # If there is none, site ignores the error, as it would have.
    __import__(__name__)


_main()
