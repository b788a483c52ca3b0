# SPDX-License-Identifier: GPL-2.0-only
"""The programs of "make field", and how to start each. Each runtimes/NAME.py has more PROGRAMS."""

import functools
import os
import runpy
import shutil
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

HERE = Path(__file__).resolve().parent
PROGRAMS_DIR = HERE / "programs"
COMPILED = Path(os.environ.get("EXTMEM_BUILD", HERE.parents[1] / "build")) / "field"

# What each interpreter takes to start watch mode with no preload.
WATCH = {"node": ["-r", "extmem/watch"], "python3": ["-m", "extmem"], "lua5.4": ["-l", "extmem.watch"],
         "luajit": ["-l", "extmem.watch"]}


@functools.cache
def folder_of(packages: str) -> str | None:
    done = subprocess.run([HERE / "packages", packages], stdout=subprocess.PIPE, text=True)
    return None if done.returncode else done.stdout.strip()


def compiled(name: str, sources: list[Path], command: list[str], **env: str) -> bool:
    """Runs the command in the folder COMPILED/name, unless that is up to date. Returns whether it is."""
    stamp = COMPILED / name / "complete"
    if not stamp.exists() or stamp.stat().st_mtime < max(source.stat().st_mtime for source in sources):
        stamp.parent.mkdir(parents=True, exist_ok=True)
        if not shutil.which(command[0]) or subprocess.call(command, cwd=stamp.parent, env=os.environ | env):
            return False
        stamp.touch()
    return True


@dataclass
class Program:
    name: str
    library: str
    interpreter: str
    script: str
    packages: str = ""  # a set that ./packages installs, if Debian's are not enough
    env: dict[str, str] = field(default_factory=dict)
    healthy: bool = False  # it leaves no garbage, so it should get next to no collections
    disables_gc: bool = False  # it is left alone until a limit is near
    own: str = ""  # the runtime's best own option, tuned by hand, as NAME=VALUE for the environment

    def is_installed(self) -> bool:
        return not self.packages or folder_of(self.packages) is not None

    def command(self, watch: bool) -> list[str]:
        """A runtime that needs more than its interpreter's name overrides this."""
        # Debian's libraries belong to Debian's Python, which need not be the first on PATH.
        prefix = folder_of("conda") if self.packages == "conda" else "/usr"
        start = {"python3": [f"{prefix}/bin/python3"]}.get(self.interpreter, [self.interpreter])
        return start + (WATCH[self.interpreter] if watch else []) + self.script.split()

    def environment(self) -> dict[str, str]:
        env = os.environ | self.env | {"PYTHONDONTWRITEBYTECODE": "1"}
        if self.interpreter == "node" and self.packages:
            env["NODE_PATH"] = f"{folder_of(self.packages)}/node_modules:{env.get('NODE_PATH', '')}"
        return env


PROGRAMS = [
    Program("svg", "resvg", "node", "svg.js", "npm"),
    Program("wasm", "WebAssembly", "node", "wasm.js"),
    Program("dates", "ICU", "node", "dates.js"),
    Program("dates-busy", "ICU", "node", "dates.js", env={"NO_YIELD": "1"}),
    Program("pixels", "sharp", "node", "pixels.js", "npm"),
    Program("service", "Express, sharp", "node", "service.js", "npm", healthy=True),
    Program("database", "better-sqlite3", "node", "database.js", "sqlite"),
    Program("tables", "pyarrow", "python3", "tables.py", "conda"),
    Program("frames", "polars", "python3", "frames.py", "conda"),
    Program("series", "pandas", "python3", "series.py"),
    Program("arrays", "NumPy", "python3", "arrays.py"),
    Program("training", "NumPy", "python3", "training.py", disables_gc=True),
    Program("photos", "Pillow", "python3", "photos.py"),
    Program("pool-fork", "Pillow", "python3", "pool.py fork"),
    Program("pool-forkserver", "Pillow", "python3", "pool.py forkserver"),
    Program("feeds", "lxml", "python3", "feeds.py"),
    Program("charts", "matplotlib", "python3", "charts.py"),
    Program("webapp", "gunicorn, Flask", "python3", "webapp.py"),
    Program("pixbufs", "lgi", "luajit", "pixbufs.lua"),
    # The meter is not tuned to these, so that they show how it does on a library it has not met.
    Program("canvas", "Skia", "node", "canvas.js", "npm-wide"),
    Program("words", "jieba", "node", "words.js", "npm-wide"),
    Program("drawings", "pycairo", "python3", "drawings.py"),
    Program("shapes", "Shapely", "python3", "shapes.py"),
    Program("matrices", "SciPy", "python3", "matrices.py"),
    Program("queries", "LuaSQL", "lua5.4", "queries.lua"),
]

for path in sorted((HERE / "runtimes").glob("*.py")):
    PROGRAMS += runpy.run_path(str(path))["PROGRAMS"]
