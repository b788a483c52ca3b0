# SPDX-License-Identifier: GPL-2.0-only
"""Pauses of a Lua request loop, and the instructions that the library adds to it."""

import re
import subprocess
import tempfile

from table import column, interleave, ratios, show, spread, verdict

LOOP = ["lua5.4", "selftests/bench/scripts/requests.lua"]

# Its sources, wherever they are inlined, those that it shares with the module, and its own file.
LIBRARY = r"libextmem/(src|include)/|kmod/\w+\.[ch]:|/libextmem\.so"


def library_share() -> float:
    """The loop's instructions that are in the library's code, in per cent."""
    with tempfile.NamedTemporaryFile() as profile:
        subprocess.run(["valgrind", "-q", "--tool=callgrind", "--toggle-collect=lua_resume",
                        f"--callgrind-out-file={profile.name}", *LOOP, "sliced", "2000"],
                       check=True, stdout=subprocess.DEVNULL)
        text = subprocess.check_output(["callgrind_annotate", "--auto=no", "--threshold=100",
                                        profile.name], text=True)
    counts = [(int(count.replace(",", "")), place)
              for count, place in re.findall(r"^ *([\d,]+) \([ \d.%]+\) +(.*)", text, re.M)]
    ours = sum(count for count, place in counts if re.search(LIBRARY, place))
    assert ours, "callgrind saw nothing of the library"
    return 100 * ours / counts[0][0]


results = interleave({how: [*LOOP, how, "7200"] for how in ("whole", "sliced")}, 5)
longest = ratios(results["sliced"], results["whole"], "longest")
show("A Lua request loop with a 100 MB heap: the median and range of 5 runs",
     [["collections", "p99, ms", "mark", "longest, ms", "longest, to whole", "mark"]] +
     [[how, spread(column(runs, "p99"), 2), verdict(column(runs, "p99"), 1 if how == "sliced" else None),
       spread(column(runs, "longest"), 1),
       *([spread(longest, 2), verdict(longest, 0.25)] if how == "sliced" else ["", ""])]
      for how, runs in results.items()])
share = library_share()
print(f"The library's share of the loop's instructions: {share:.3f}%  {verdict([share], 0.1)}")
