# SPDX-License-Identifier: GPL-2.0-only
"""Go's programs. They import "extmem", which does nothing when they run plain."""

from catalog import COMPILED, PROGRAMS_DIR, Program, compiled

SOURCES = sorted((PROGRAMS_DIR / "go").glob("*.go"))
GOCODE = COMPILED.parent / "gocode"
# Go does not count C's memory against its limit. One that is always exceeded has it collect
# whenever the program allocates in Go.
LOWEST_LIMIT = "GOMEMLIMIT=1MiB"


class Go(Program):
    def is_installed(self) -> bool:
        return compiled("go", [*SOURCES, *GOCODE.rglob("*.go")],
                        ["go", "build", "-o", "garbage", *map(str, SOURCES)],
                        GO111MODULE="off", GOPATH=f"{GOCODE}:/usr/share/gocode")

    def command(self, watch: bool) -> list[str]:
        return [f"{COMPILED}/go/garbage", self.script]


PROGRAMS = [
    Go("go-blocks", "malloc", "go", "blocks", own=LOWEST_LIMIT),
    Go("go-drawings", "gotk3's cairo", "go", "cairo", own=LOWEST_LIMIT),
    Go("go-zips", "gozstd", "go", "zstd", own=LOWEST_LIMIT),
]
