# SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
"""Starts watch mode in a Python that a watched program has started.

extmem.watch() puts this folder first in its children's PYTHONPATH. This takes it out
again, and then runs the sitecustomize that Python would have found without it.
"""

import os
import sys


def _hide(folder: str) -> None:
    """The program does not see the folder, but its own children inherit it."""
    sys.path[:] = [path for path in sys.path if path != folder]
    sys.path_importer_cache.pop(folder, None)
    whole = os.environ.get("PYTHONPATH", "")
    first, more, rest = whole.partition(os.pathsep)
    if first != folder:
        return
    if more:
        os.environ["PYTHONPATH"] = rest
    else:
        del os.environ["PYTHONPATH"]
    os.putenv("PYTHONPATH", whole)


def _watch(package: str) -> None:
    """The child may be another Python, which need not have extmem on its path."""
    from importlib.machinery import EXTENSION_SUFFIXES, ExtensionFileLoader, ModuleSpec
    suffix = EXTENSION_SUFFIXES[0] if "t" in sys.abiflags else ".abi3.so"
    if sys.version_info < (3, 11) or suffix not in EXTENSION_SUFFIXES:
        return
    name, path = "_extmem_child", os.path.join(package, "_native" + suffix)
    loader = ExtensionFileLoader(name, path)
    try:
        loader.create_module(ModuleSpec(name, loader, origin=path))
    except ImportError:
        pass


def _main() -> None:
    folder = os.path.dirname(__file__)
    _hide(folder)
    _watch(os.path.dirname(folder))
    del sys.modules[__name__]
    # If there is none, site ignores the error, as it would have.
    __import__(__name__)


_main()
