#!/usr/bin/env python3
"""Times what a shader's author waits for, with two builds of spvgen taking turns on any tree.

Each program gets its own copy of the tree, its own cache and its own output. A ratio is the median
of the pairs' ratios of wall time, the first program's over the second's.
"""

import argparse
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from timing import Command, measure, show_time

MAIN = re.compile(r"void main\([^)]*\)\s*\{")


class Side:
    def __init__(self, spvgen: str, tree: Path, work: Path):
        self.spvgen, self.work = spvgen, work
        self.tree = Path(shutil.copytree(tree, work / "tree"))
        self.cold = measure(self.command("build")).seconds

    def command(self, verb: str, place: Path | None = None) -> Command:
        place = place or self.work
        out = [] if verb == "check" else ["-o", str(place / "out")]
        # No cache is named, so that each program does what it does by default.
        home = ["env", "-u", "SPVGEN_CACHE_DIR", f"XDG_CACHE_HOME={self.work / 'cache'}"]
        return [*home, self.spvgen, verb, place / "tree", *out]

    def save(self, name: str, text: str) -> None:
        (self.tree / ".draft").write_text(text)
        (self.tree / ".draft").replace(self.tree / name)

    @contextmanager
    def watching(self) -> Iterator["subprocess.Popen[str]"]:
        with subprocess.Popen(self.command("watch"), stdout=subprocess.PIPE, text=True) as watch:
            try:
                read_until(watch, "watching")
                yield watch
            finally:
                watch.terminate()


def read_until(process: "subprocess.Popen[str]", word: str) -> None:
    assert process.stdout
    while word not in (line := process.stdout.readline()):
        if not line or "failed" in line:
            sys.exit(f"'{word}' never came")


def with_new_statement(text: str) -> str:
    """Differs each time, so that no cache has seen it."""
    statement = f" if (gl_WorkGroupID.x == {time.time_ns() % 10**9}u) return;"
    edited, count = MAIN.subn(lambda start: start[0] + statement, text)
    return edited if count else sys.exit("the file to edit has no main()")


def compare(title: str, sides: list[Side], runs: int, run: Callable[[Side], float]) -> None:
    pairs = [[run(side) for side in sides] for _ in range(runs)]
    times = ", ".join(show_time(statistics.median(column)) for column in zip(*pairs))
    ratios = [old / new for old, new in pairs]
    spread = f"{min(ratios):.2f}-{max(ratios):.2f}"
    print(f"{title}: {times}, ratio {statistics.median(ratios):.2f} ({spread})", flush=True)


def resident_mb(process: int) -> float:
    """With its children (Linux only)."""
    tasks = Path(f"/proc/{process}/task").iterdir()
    children = [int(word) for task in tasks for word in (task / "children").read_text().split()]
    pages = int(Path(f"/proc/{process}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6 + sum(map(resident_mb, children))


def time_edits(sides: list[Side], name: str, runs: int, saves: int) -> None:
    text = (sides[0].tree / name).read_text()

    def build(side: Side) -> float:
        side.save(name, with_new_statement(text))
        return measure(side.command("build")).seconds

    def watch(side: Side, pause: float = 0.15) -> float:
        time.sleep(pause)
        start = time.perf_counter()
        side.save(name, with_new_statement(text))
        read_until(watches[side], "written")
        return time.perf_counter() - start

    compare(f"build after an edit of {name}", sides, runs, build)
    with ExitStack() as stack:
        watches = {side: stack.enter_context(side.watching()) for side in sides}
        for side in sides:
            watch(side)  # which starts the compiler
        compare("watch, from that save to the summary", sides, runs, watch)
        for count in range(1, saves + 1):
            watch(sides[-1], 0)
            if count in (10, saves):
                megabytes = resident_mb(watches[sides[-1]].pid)
                print(f"watch after {count} more saves: {megabytes:.1f} MB")
    for side in sides:
        side.save(name, text)
        measure(side.command("build"))


def time_typo(sides: list[Side], place: str, runs: int) -> None:
    name, number = place.rsplit(":", 1)
    after = int(number)
    lines = (sides[0].tree / name).read_text().splitlines(keepends=True)
    shown: dict[Side, list[float]] = {side: [] for side in sides}

    def build(side: Side) -> float:
        typo = f"typo{time.time_ns()} x;\n"
        side.save(name, "".join([*lines[:after], typo, *lines[after:]]))
        start = time.perf_counter()
        with subprocess.Popen(side.command("build"), stderr=subprocess.PIPE, text=True) as process:
            assert process.stderr
            if not any("error" in line for line in process.stderr):
                sys.exit(f"no shader reaches {place}")
            shown[side].append(time.perf_counter() - start)
            process.stderr.read()
        return time.perf_counter() - start

    compare(f"a typo after {place}, until the build ends", sides, runs, build)
    compare("the same, until it is shown", sides, runs, lambda side: shown[side].pop(0))
    for side in sides:
        side.save(name, "".join(lines))


def time_second_checkout(side: Side) -> None:
    with tempfile.TemporaryDirectory() as other:
        shutil.copytree(side.tree, Path(other, "tree"))
        seconds = measure(side.command("build", Path(other))).seconds
    print(f"a second checkout: {show_time(seconds)}, ratio to cold {side.cold / seconds:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tree", type=Path)
    parser.add_argument("programs", nargs=2, metavar="SPVGEN")
    parser.add_argument("--runs", type=int, default=11)
    parser.add_argument("--edit", metavar="FILE", action="append", default=[], help="has a main()")
    parser.add_argument("--typo", metavar="FILE:LINE", action="append", default=[])
    parser.add_argument("--saves", type=int, default=0, help="before watch's memory is read again")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        sides = [
            Side(program, options.tree, Path(work, str(number)))
            for number, program in enumerate(options.programs)
        ]
        compare("cold", sides, 1, lambda side: side.cold)
        compare("check after build", sides, 1, lambda s: measure(s.command("check")).seconds)
        time_second_checkout(sides[1])
        compare("no change", sides, options.runs, lambda s: measure(s.command("build")).seconds)
        for name in options.edit:
            time_edits(sides, name, options.runs, options.saves)
        for place in options.typo:
            time_typo(sides, place, min(options.runs, 3))


if __name__ == "__main__":
    main()
