# SPDX-License-Identifier: GPL-2.0-only
"""More tools for tools.py. Those of gjs and R run if TEST_GJS and TEST_R name their interpreters."""

from pathlib import Path

HERE = Path(__file__).resolve().parent


def rdoc(folder: Path) -> list[str]:
    sources = sorted(Path("/usr/lib/ruby").glob("3.*/net/*.rb"))
    return ["env", "SOURCE_DATE_EPOCH=0", "rdoc", "--quiet", "--output", f"{folder}/out", *map(str, sources)]


def highlight_js(folder: Path) -> list[str]:
    sources = sorted(HERE.parents[2].glob("[kls]*/**/*.[ch]"))
    return ["gjs", str(HERE / "highlight.js"), *map(str, sources)]


def rd2txt(folder: Path) -> list[str]:
    return ["Rscript", "-e", 'for (page in tools::Rd_db("stats")[1:60]) tools::Rd2txt(page)']


def phpcs(folder: Path) -> list[str]:
    return ["phpcs", "-q", "--standard=PSR12", "--report=csv", "--runtime-set", "ignore_errors_on_exit", "1",
            "--runtime-set", "ignore_warnings_on_exit", "1", "/usr/share/php/PHP/CodeSniffer/src/Tokenizers"]


TOOLS = {"ruby": rdoc, "gjs": highlight_js, "r": rd2txt, "php": phpcs}
