# SPDX-License-Identifier: GPL-2.0-only
""".NET's programs. Neither Debian nor conda-forge has libraries for it, so they use its own."""

import os
from pathlib import Path

from catalog import COMPILED, HERE, PROGRAMS_DIR, Program, compiled, folder_of

TOP = HERE.parents[1]
SOURCES = sorted((PROGRAMS_DIR / "dotnet").glob("*.cs"))
CONFIG = TOP / "selftests/conformance/subjects/runtimeconfig.json"
QUIET = {"DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1", "DOTNET_EnableDiagnostics": "0"}
# A small first generation, in hexadecimal bytes, brings collections sooner.
SMALL_GEN0 = "DOTNET_GCgen0size=10000"


def root() -> Path:
    return Path(f"{folder_of('dotnet')}/lib/dotnet")


def build_driver() -> bool:
    command = ["make", "-sC", str(TOP), f"O={os.path.relpath(COMPILED.parent, TOP)}",
               f"DOTNET={root()}/dotnet"]
    return compiled("dotnet-driver", list(TOP.glob("libextmem/runtimes/dotnet/*")), command)


def build_programs() -> bool:
    csc, = root().glob("sdk/*/Roslyn/bincore/csc.dll")
    references = [f"-reference:{path}"
                  for path in root().glob("packs/Microsoft.NETCore.App.Ref/*/ref/*/*.dll")]
    return compiled("dotnet", SOURCES, [f"{root()}/dotnet", str(csc), "-nologo", "-optimize", "-warn:9999",
                                        "-warnaserror", "-out:garbage.dll", *references, *map(str, SOURCES)],
                    **QUIET)


class Dotnet(Program):
    def is_installed(self) -> bool:
        return super().is_installed() and build_driver() and build_programs()

    def command(self, watch: bool) -> list[str]:
        return [f"{root()}/dotnet", "exec", "--runtimeconfig", str(CONFIG), f"{COMPILED}/dotnet/garbage.dll",
                self.script]


PROGRAMS = [
    Dotnet("dotnet-blocks", "malloc", "dotnet", "blocks", "dotnet", QUIET, own="PACED=1"),
    Dotnet("dotnet-zips", "zlib", "dotnet", "zlib", "dotnet", QUIET, own=SMALL_GEN0),
    Dotnet("dotnet-brotli", "Brotli", "dotnet", "brotli", "dotnet", QUIET, own=SMALL_GEN0),
]
