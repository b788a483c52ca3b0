# SPDX-License-Identifier: GPL-2.0-only
"""Pauses of a Lua request loop, and the instructions that the library adds to it."""

import re
import subprocess
import tempfile

from table import column, interleave, ratios, show, spread, verdict

LOOP = ["lua5.4", "selftests/bench/scripts/requests.lua"]


def shares(*patterns: str) -> list[float]:
    """The loop's instructions in the source files that match each pattern, in per cent."""
    with tempfile.NamedTemporaryFile() as profile:
        subprocess.run(["valgrind", "-q", "--tool=callgrind", "--toggle-collect=lua_resume",
                        f"--callgrind-out-file={profile.name}", *LOOP, "sliced", "2000"],
                       check=True, stdout=subprocess.DEVNULL)
        text = subprocess.check_output(["callgrind_annotate", "--auto=no", "--threshold=100",
                                        profile.name], text=True)
    counts = [(int(count.replace(",", "")), place)
              for count, place in re.findall(r"^ *([\d,]+) \([ \d.%]+\) +(.*)", text, re.M)]
    ours = [sum(count for count, place in counts if re.search(files, place)) for files in patterns]
    assert all(ours), "the library has no debugging information"
    return [100 * count / counts[0][0] for count in ours]


results = interleave({how: [*LOOP, how, "7200"] for how in ("whole", "sliced")}, 5)
longest = ratios(results["sliced"], results["whole"], "longest")
show("A Lua request loop with a 100 MB heap: the median and range of 5 runs",
     [["collections", "p99, ms", "longest, ms", "longest, to whole", "mark"]] +
     [[how, spread(column(runs, "p99"), 2), spread(column(runs, "longest"), 1),
       *([spread(longest, 2), verdict(longest, 0.25)] if how == "sliced" else ["", ""])]
      for how, runs in results.items()])
whole, deferring = shares("libextmem/(src|include)/", r"libextmem/src/(poll|cycle|request)\.c")
print(f"Its instructions in the library: {whole:.3f}%")
print(f"In arming, checking and serving polls: {deferring:.3f}%  {verdict([deferring], 0.1)}")
