# SPDX-License-Identifier: GPL-2.0-only
"""What the preload costs: instructions in a program that does little but allocate, and a start."""

import os
import time
from tempfile import TemporaryDirectory
from statistics import median

from table import instructions, least_cpu, show, verdict

PRELOADED = {"LD_PRELOAD": os.environ["EXTMEM_BUILD"] + "/lib/libextmem-preload.so"}
TREES = "selftests/preload/trees.lua"
STARTS = 2000
ROUNDS = 5
PROFILED = {
    "Lua, small blocks": ["lua5.4", "-e", "for i = 1, 5e6 do local t = {i, {}} end"],
    "Python, lxml": ["/usr/bin/python3", "-c", "from lxml import etree\nfor _ in range(150): "
                     "etree.fromstring(b'<a>%s</a>' % (b'<b c=\"d\">e</b>' * 5000))"],
    "Python, blocks of 256 KiB": ["/usr/bin/python3", "-c", "import os\nzero = os.open('/dev/null', 0)\n"
                                  "for _ in range(300000): os.read(zero, 1 << 18)"],
}


def allocating() -> None:
    rows = [["program", "instructions", "preloaded", "ratio", "mark"]]
    for name, command, env, most in [
        ("Lua 5.4, the preload alone", ["lua5.4", TREES], {"EXTMEM_MODE": "off"}, 1.035),
        ("Lua 5.4, with its driver", ["lua5.4", TREES], {}, 1.035),
        ("Perl, which has no driver", ["perl", "-e", "my $s = [qw(a b c)] for 1..200000"], {}, None),
    ]:
        plain, ours = instructions(command, **env), instructions(command, **env, **PRELOADED)
        rows.append([name, f"{plain:,}", f"{ours:,}", f"{ours / plain:.4f}", verdict([ours / plain], most)])
    show("Programs that do little but allocate, by callgrind", rows)


def beside_profilers() -> None:
    jemalloc = ["LD_PRELOAD=libjemalloc.so.2"]
    ways = {
        "plain": [], "extmem": [f"LD_PRELOAD={PRELOADED['LD_PRELOAD']}"], "heaptrack": ["heaptrack", "--raw"],
        "jemalloc": jemalloc, "profiler": [*jemalloc, "MALLOC_CONF=prof:true,lg_prof_sample:18"],
    }
    rows = [["program", "plain, s", "extmem", "heaptrack", "jemalloc's profiler"]]
    for name, command in PROFILED.items():
        with TemporaryDirectory() as folder:
            commands = {way: ["env", *prefix, *command] for way, prefix in ways.items()}
            best = least_cpu(commands, ROUNDS, folder)
        pairs = [("extmem", "plain"), ("heaptrack", "plain"), ("profiler", "jemalloc")]
        rows.append([name, f"{best['plain']:.2f}", *(f"{best[way] / best[base]:.2f}" for way, base in pairs)])
    show(f"CPU time with each profiler, to that of its allocator alone: the least of {ROUNDS} runs", rows)


def start_ms(env: dict[str, str]) -> float:
    began = time.perf_counter()
    os.waitpid(os.posix_spawn("/bin/true", ["true"], env), 0)
    return (time.perf_counter() - began) * 1e3


def starting() -> None:
    plain, ours = map(median, zip(*((start_ms({}), start_ms(PRELOADED)) for _ in range(STARTS))))
    show(f"A program with no runtime, from exec to exit: the median of {STARTS} runs",
         [["plain, ms", "preloaded", "later by", "mark"],
          [f"{plain:.3f}", f"{ours:.3f}", f"{ours - plain:.3f}", verdict([ours - plain], 0.5)]])


allocating()
beside_profilers()
starting()
