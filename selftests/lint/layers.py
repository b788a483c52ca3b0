# SPDX-License-Identifier: GPL-2.0-only
"""Check who depends on whom, by #include and by the symbols of objects.

A folder may use only the layers below its own, which leaves no room for a circle between
folders. Objects may need one another in a circle of at most three.
"""

import argparse
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

# From the bottom. "kmod" is the files that the module shares with userspace.
LAYERS = [["kmod"], ["base"], ["core"], ["limits", "meter", "ownership", "search"], ["host"],
          ["preload", "runtimes", "tools"]]
LAYER_OF = {folder: height for height, layer in enumerate(LAYERS) for folder in layer}
INCLUDE_PATH = [Path("libextmem/src"), Path("libextmem"), Path("kmod")]
MAX_CIRCLE = 3

# Who uses whom, and by which symbol or line.
Uses = dict[tuple[Path, Path], str]


def folder_of(path: Path) -> str | None:
    """None for what everybody may use, such as the public headers."""
    match path.parts:
        case ("libextmem", "src", folder, _, *_):
            return folder
        case ("libextmem", "src", _):
            return "src"
        case ("libextmem", "runtimes", _, "include", *_) | ("kmod", "uapi", *_):
            return None
        case ("libextmem", "preload" | "runtimes" | "tools" as folder, *_):
            return folder
        case ("kmod", *_):
            return "kmod"
    return None


def uses_by_include(sources: list[Path]) -> Uses:
    uses: Uses = {}
    for source in sources:
        for line, name in re.findall(r'^\s*(#\s*include\s*["<]([^">]+)[">])', source.read_text(), re.M):
            places = INCLUDE_PATH if "<" in line else [source.parent, *INCLUDE_PATH]
            found = [place / name for place in places if (place / name).is_file()]
            if found:
                uses[source, Path(os.path.normpath(found[0]))] = line
    return uses


def symbols(build: Path, source: Path, which: str) -> list[str]:
    command = ["nm", "--portability", "--extern-only", which, str(build / source.with_suffix(".o"))]
    return [line.split()[0] for line in subprocess.check_output(command, text=True).splitlines()]


def uses_by_symbol(build: Path, sources: list[Path]) -> Uses:
    home = {name: source for source in sources for name in symbols(build, source, "--defined-only")}
    return {(source, home[name]): name for source in sources
            for name in symbols(build, source, "--undefined-only") if name in home}


def check_layers(uses: Uses) -> Iterator[str]:
    for (user, used), how in uses.items():
        upper, lower = folder_of(user), folder_of(used)
        if upper in LAYER_OF and lower in LAYER_OF and upper != lower:
            if LAYER_OF[upper] <= LAYER_OF[lower]:
                yield f"{user}: {upper} may not use {lower}, as it does by {how}"


def reachable(uses: Uses, start: Path) -> set[Path]:
    found = {start}
    while more := {used for user, used in uses if user in found} - found:
        found |= more
    return found


def check_circles(uses: Uses) -> Iterator[str]:
    reach = {source: reachable(uses, source) for pair in uses for source in pair}
    circles = {frozenset(other for other in reach[one] if one in reach[other]) for one in reach}
    for circle in sorted(circles, key=min):
        if len(circle) > MAX_CIRCLE:
            links = [f"{user} needs {how} of {used}" for (user, used), how in sorted(uses.items())
                     if user in circle and used in circle]
            yield "\n    ".join([f"{len(circle)} objects need one another in a circle:", *links])


def check_folders() -> Iterator[str]:
    sources = [path for path in sorted(Path("libextmem").rglob("*.[ch]")) if folder_of(path)]
    for source in sources:
        if folder_of(source) not in LAYER_OF:
            yield f"{source}: its folder is in no layer of {os.path.relpath(__file__)}"
    yield from check_layers(uses_by_include(sources))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--objects", nargs="+", type=Path, action="append", required=True,
                        metavar=("BUILD", "SOURCE"), help="sources that are linked together, "
                        "after the folder that has their objects")
    linked = [uses_by_symbol(build, sources) for build, *sources in parser.parse_args().objects]
    faults = [*check_folders()]
    for uses in linked:
        faults += [*check_layers(uses), *check_circles(uses)]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


sys.exit(main())
