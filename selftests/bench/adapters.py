# SPDX-License-Identifier: GPL-2.0-only
"""What a size costs from a script, and what watch mode costs a script with no native garbage."""

from table import column, instructions, interleave, ratios, show, spread, verdict

SCRIPTS = "selftests/bench/scripts/loops"
ROUNDS = 7
TURNS = "1000000"
FEW, MANY = 1_000_000, 4_000_000

# The interpreter, its options for watch mode, and its script.
RUNTIMES = {
    "Lua": (["lua5.4"], ["-l", "extmem.watch"], f"{SCRIPTS}.lua"),
    "Node": (["node"], ["-r", "extmem/watch"], f"{SCRIPTS}.js"),
    "Python": (["/usr/bin/python3"], ["-m", "extmem"], f"{SCRIPTS}.py"),
}


def sizes() -> None:
    rows = [["runtime", "an object alone, ns", "with its size set, ns", "added, to a weak reference", "mark"]]
    for name, (command, _, script) in RUNTIMES.items():
        ways = ["bare", "sized", "peer"] if name == "Python" else ["bare", "sized"]
        results = interleave({how: [*command, script, how, TURNS] for how in ways}, ROUNDS)
        bare, sized, peer = (column(results.get(how, []), "ns") for how in ("bare", "sized", "peer"))
        added = [(ours - alone) / (theirs - alone) for alone, ours, theirs in zip(bare, sized, peer)]
        rows.append([name, spread(bare), spread(sized),
                     *([spread(added, 2), verdict(added, 1.5)] if added else ["", ""])])
    show("Making and dropping a small object in a script", rows)


def many_sizes() -> None:
    rows = [["runtime", f"{FEW:,} objects, ns each", f"{MANY:,}", "ratio", "mark"]]
    for name, (command, _, script) in RUNTIMES.items():
        few, many = interleave({str(n): [*command, script, "kept", str(n)] for n in (FEW, MANY)}, 3).values()
        slowdown = ratios(many, few, "ns")
        rows.append([name, spread(column(few, "ns")), spread(column(many, "ns")), spread(slowdown, 2),
                     verdict(slowdown, 1.5)])
    show("Making objects that stay alive, each with its size", rows)


def loop_instructions(command: list[str], turns: int) -> int:
    """Without the start, and without the turns in which a compiler is still at work."""
    if command[0] == "node":
        # V8 sizes its heap and compiles by the clock, which can double a count.
        command = ["node", "--predictable", "--min-semi-space-size=16", *command[1:]]
    return instructions([*command, str(2 * turns)]) - instructions([*command, str(turns)])


def watching() -> None:
    rows = [["runtime", "CPU, watched to plain", "mark", "instructions", "mark"]]
    for name, (command, flags, script) in RUNTIMES.items():
        ways = {"plain": [*command, script, "work"], "watched": [*command, *flags, script, "work"]}
        turns = 3_000_000 if name == "Node" else 500_000
        results = interleave({way: [*words, str(turns)] for way, words in ways.items()}, 6 * ROUNDS)
        # The difference is far below the noise of one run, which only ever adds.
        plain, watched = (sorted(column(runs, "ns"))[:3] for runs in results.values())
        slowdown = [ours / theirs for ours, theirs in zip(watched, plain)]
        without, with_it = (loop_instructions(words, turns // 2) for words in ways.values())
        rows.append([name, spread(slowdown, 3), verdict(slowdown, 1.01),
                     f"{with_it / without:.4f}", verdict([with_it / without], 1.01)])
    show(f"Watch mode with no native garbage: the fastest 3 of {6 * ROUNDS} runs, and callgrind", rows)


sizes()
many_sizes()
watching()
