# SPDX-License-Identifier: GPL-2.0-only
"""What extmem costs the virtual machines' own tools, which make no native garbage.

Their compilers work on other threads and never twice alike, so this compares CPU time and not
instructions. Arguments choose tools. The status is 1 if a tool's output changed.
"""

import hashlib
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import script_tools
from drivers import BUILD, DRIVERS
from table import show, spread, timed, verdict

TOP = Path(__file__).resolve().parents[3]
ROUNDS = int(os.environ.get("ROUNDS", 9))
MARK = 1.02


def javac(folder: Path) -> list[str]:
    sources = [path for path in TOP.glob("selftests/**/*.java") if "org.opencv" not in path.read_text()]
    return ["javac", "-d", str(folder / "out"), *map(str, sources)]


def dotnet_build(folder: Path) -> list[str]:
    """With no source of packages and no telemetry, it needs no network."""
    dotnet = DRIVERS["dotnet"].interpreter
    os.environ.update(DOTNET_CLI_TELEMETRY_OPTOUT="1", DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE="1",
                      DOTNET_NOLOGO="1", DOTNET_GENERATE_ASPNET_CERTIFICATE="0", DOTNET_CLI_HOME=str(folder),
                      DOTNET_SYSTEM_GLOBALIZATION_INVARIANT="1")
    project = shutil.copytree(TOP / "selftests/field/programs/dotnet", folder / "project")
    (project / "nuget.config").write_text(
        "<configuration><packageSources><clear/></packageSources></configuration>")
    (project / "garbage.csproj").write_text(
        '<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup><NuGetAudit>false</NuGetAudit>'
        "<TargetFramework>net$(BundledNETCoreAppTargetFrameworkVersion)</TargetFramework>"
        "</PropertyGroup></Project>")
    command = [dotnet, "build", str(project), "--no-incremental", "--disable-build-servers", "-v:quiet",
               "-clp:NoSummary", "--output", str(folder / "out")]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return command


def go_format(folder: Path) -> list[str]:
    subprocess.run(["go", "build", "-o", folder / "reformat", Path(__file__).with_name("reformat.go")],
                   check=True, env=os.environ | {"GO111MODULE": "off", "GOPATH": f"{BUILD}/gocode"})
    root = Path(subprocess.check_output(["go", "env", "GOROOT"], text=True).strip())
    return [str(folder / "reformat"), *map(str, sorted(root.glob("src/net/**/*.go")))]


TOOLS = {"java": javac, "dotnet": dotnet_build, "go": go_format} | script_tools.TOOLS


def run(command: list[str], folder: Path) -> tuple[float, str, int]:
    """Returns the CPU seconds, a digest of all that was written, and how often extmem collected."""
    out, ledger = folder / "out", folder / "ledger"
    shutil.rmtree(out, ignore_errors=True)
    ledger.write_text("")
    seconds, output = timed(command, EXTMEM_LEDGER=str(ledger))
    printed = re.sub(rb"Time Elapsed .*", b"", output)
    written = [printed, *map(Path.read_bytes, filter(Path.is_file, sorted(out.rglob("*"))))]
    collections = sum(map(int, re.findall(r" collections=(\d+)", ledger.read_text())))
    return seconds, hashlib.sha256(b"".join(written)).hexdigest(), collections


def row(name: str) -> list[str]:
    with TemporaryDirectory() as folder:
        command = TOOLS[name](Path(folder))
        pairs = [(run(command, Path(folder)), run(["extmemctl", "run", "--", *command], Path(folder)))
                 for _ in range(ROUNDS)]
    ratios = [ours[0] / plain[0] for plain, ours in pairs]
    is_same = len({digest for pair in pairs for _, digest, _ in pair}) == 1
    return [TOOLS[name].__name__.replace("_", " "), spread([plain[0] for plain, _ in pairs], 2),
            spread(ratios, 3), spread([ours[2] for _, ours in pairs]), "same" if is_same else "DIFFERENT",
            verdict(ratios, MARK)]


rows = [row(name) for name in sys.argv[1:] or TOOLS if name in DRIVERS]
show(f"Tools with no native garbage under extmemctl run, in {ROUNDS} pairs of runs",
     [["tool", "plain, CPU s", "ratio", "collections", "output", "mark"], *rows])
sys.exit(any("DIFFERENT" in cells for cells in rows))
