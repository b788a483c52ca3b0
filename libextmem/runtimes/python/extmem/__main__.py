# SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
"""usage: python -m extmem (SCRIPT | -m MODULE | -c COMMAND) [ARGUMENT...]

Run a program unchanged, and collect cycles when its native memory grows.
"""

import builtins
import os
import runpy
import sys
from importlib.machinery import SourceFileLoader
from types import ModuleType, TracebackType

from extmem import watch

# Its globals must outlast its place in sys.modules.
_this = sys.modules[__name__]


def refuse(message: str) -> None:
    print(message, file=sys.stderr)
    sys.exit(2)


def set_first_path(path: str) -> None:
    if not sys.flags.safe_path:
        sys.path[0] = path


def run_source(source: str | bytes, filename: str, **names: object) -> None:
    """Unlike runpy, leave the program as __main__ for its threads and exit handlers."""
    main = sys.modules["__main__"] = ModuleType("__main__")
    vars(main).update(names, __builtins__=builtins, __annotations__={})
    exec(compile(source, filename, "exec", dont_inherit=True), vars(main))


def run_script(path: str) -> None:
    if os.path.isdir(path) or path.endswith((".zip", ".pyz", ".pyc")):
        runpy.run_path(path, run_name="__main__")
        return
    path = os.path.abspath(path)
    try:
        with open(path, "rb") as file:
            source = file.read()
    except OSError as error:
        refuse(f"{sys.executable}: can't open file {path!r}: [Errno {error.errno}] {error.strerror}")
    set_first_path(os.path.dirname(os.path.realpath(path)))
    run_source(source, path, __file__=path, __cached__=None,
               __loader__=SourceFileLoader("__main__", path))


def run(first: str, rest: list[str]) -> None:
    if first == "-m" and rest:
        sys.argv[:] = rest
        runpy.run_module(rest[0], run_name="__main__", alter_sys=True)
    elif first == "-c" and rest:
        sys.argv[:] = [first, *rest[1:]]
        set_first_path("")
        run_source(rest[0], "<string>")
    elif first in ("-h", "--help"):
        print(__doc__.strip())
    elif first.startswith("-"):
        refuse(__doc__.strip())
    else:
        sys.argv[:] = [first, *rest]
        run_script(first)


def hide_our_frames() -> None:
    """The exception goes on to the interpreter, which decides the exit status."""
    hook = sys.excepthook

    def trimmed(kind: type[BaseException], error: BaseException, tb: TracebackType | None) -> None:
        while tb and any(tb.tb_frame.f_globals is vars(ours) for ours in (_this, runpy)):
            tb = tb.tb_next
        hook(kind, error.with_traceback(tb), tb)

    sys.excepthook = trimmed


watch()
try:
    run(sys.argv[1] if sys.argv[1:] else "-", sys.argv[2:])
except BaseException:
    hide_our_frames()
    raise
