# SPDX-License-Identifier: GPL-2.0-only
"""matplotlib on TkAgg, under an X server of its own. It needs Debian's Python."""

from program import run


def test_a_loop_that_closes_its_figures_stays_bounded():
    plain, *ours = (run(mode, "figures.py", within=["xvfb-run", "--auto-servernum"])
                    for mode in ("plain", "watch", "run"))
    for figures in ours:
        assert figures["drawn"] == plain["drawn"] and figures["excess"] <= min(plain["excess"] + 16, 200)
