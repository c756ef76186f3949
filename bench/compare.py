"""Times spvgen beside a peer on one tree, in paired runs, and checks that their bytes agree.

In the peer's command, {tree}, {out} and {cache} stand for directories. The peer must write
<variant>.spv files into {out}. With no tree, one is generated; with no peer, one glslc process
runs for each variant. The tree is copied, and only the copy is edited.
"""

import argparse
import json
import os
import shlex
import shutil
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace
from pathlib import Path

import synthetic
from timing import Command, Cost, measure, median, show_time

PEER = "peer"
# What each of spvgen's two ways of being called is named in the report.
DROP_IN = "spv.cpp"
REGISTRY = "C registry"


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("tree", nargs="?", type=Path)
    parser.add_argument("--spvgen", required=True, type=Path)
    parser.add_argument("--peer", metavar="COMMAND")
    parser.add_argument("--glslc", default="glslc", help="of the same shaderc as spvgen's")
    parser.add_argument("-O0", dest="optimize", action="store_false", help="the peer's must match")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--edit", metavar="FILE", help="a source that gets a statement")
    parser.add_argument("--after", metavar="TEXT", default="void main() {", help="where it goes")
    parser.add_argument("--header", metavar="FILE", help="a header that gets a comment")
    parser.add_argument("--cc", default="cc -O2", help="compiles the C registry")
    parser.add_argument("--cxx", help="compiles spv.cpp, as in 'g++ -O2 -I...'; default: not done")
    parser.add_argument("--emit", default="c", help="the output that --cc compiles")
    parser.add_argument("--may-differ", metavar="FILE", action="append", default=[])
    parser.add_argument("--save", metavar="FILE", type=Path, help="every run's costs, for chart.py")
    return parser.parse_args()


class Side:
    """One generator, with its own output directory and cache."""

    def __init__(self, work: Path, command: Callable[[Path, Path], Command], compiler: str | None):
        self.work = work
        self.out = work / "out"
        self.command = command(self.out, work / "cache")
        self.compiler = compiler
        self.compiled: dict[Path, int] = {}

    def clear(self) -> None:
        shutil.rmtree(self.work, ignore_errors=True)
        self.work.mkdir()
        self.compiled.clear()

    def generate(self) -> Cost:
        return measure(self.command)

    def make_objects(self) -> Cost:
        """Compiles, on all cores, what a build system would find out of date."""
        headers = [path.stat().st_mtime_ns for path in self.out.glob("shaders.h")]
        commands: list[Command] = []
        for source in [*self.out.glob("*.c"), *self.out.glob("spv.cpp")]:
            changed = max([source.stat().st_mtime_ns, *headers])
            if self.compiler and self.compiled.get(source) != changed:
                output = self.work / f"{source.stem}.o"
                commands.append([*shlex.split(self.compiler), "-c", source, "-o", output])
                self.compiled[source] = changed
        if not commands:
            return Cost()
        start = time.perf_counter()
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            cost = sum(pool.map(measure, commands), Cost())
        return replace(cost, seconds=time.perf_counter() - start)


def make_sides(options: argparse.Namespace, work: Path, tree: Path) -> dict[str, Side]:
    level = "-O" if options.optimize else "-O0"
    default_peer = [sys.executable, str(Path(__file__).with_name("glslc_each.py")), "{tree}"]
    default_peer += ["{out}", f"--spvgen={options.spvgen}", f"--glslc={options.glslc}", level]
    words: list[str] = shlex.split(options.peer) if options.peer else default_peer

    def peer(out: Path, cache: Path) -> Command:
        filled = words
        for name, path in {"{tree}": tree, "{out}": out, "{cache}": cache}.items():
            filled = [word.replace(name, str(path)) for word in filled]
        return filled

    def drop_in(out: Path, cache: Path) -> Command:
        if any(tree.rglob("*.comp")):  # the Python generator's flags do not see plain GLSL
            return build(out, cache, "executorch,spv" if options.cxx else "spv")
        command = [options.spvgen, "--glsl-paths", tree, "-o", out, "-t", cache]
        return [*command, "-c", options.glslc, *(["--optimize"] if options.optimize else [])]

    def build(out: Path, cache: Path, kinds: str = options.emit) -> Command:
        return [options.spvgen, "build", tree, "-o", out, "--cache", cache, level, "--emit", kinds]

    return {
        PEER: Side(work / "peer", peer, options.cxx),
        DROP_IN: Side(work / "drop-in", drop_in, options.cxx),
        REGISTRY: Side(work / "registry", build, options.cc),
    }


def count_equal_files(peer: Path, ours: Path, may_differ: list[str]) -> int:
    def modules(directory: Path) -> set[str]:
        return {path.name for path in directory.glob("*.spv")}

    if not modules(peer) or modules(peer) != modules(ours):
        sys.exit(f"the two sides made different modules: {sorted(modules(peer) ^ modules(ours))}")
    unchecked = ["spv.cpp", *may_differ]
    both = [path for path in peer.iterdir() if path.is_file() and (ours / path.name).exists()]
    both = [path for path in both if path.name not in unchecked and path.name[0] != "."]
    different = [path.name for path in both if path.read_bytes() != (ours / path.name).read_bytes()]
    if different:
        sys.exit(f"{len(different)} files differ from the peer's, such as {different[:5]}")
    return len(both)


def add_statement(path: Path, after: str) -> None:
    """A barrier survives optimisation, so the SPIR-V changes."""
    text = path.read_text()
    if after not in text:
        sys.exit(f"{path} has no '{after}' to edit")
    path.write_text(text.replace(after, f"{after}\nmemoryBarrier();"))


def add_comment(path: Path, run: int) -> None:
    path.write_text(f"{path.read_text()}\n// comment {run}\n")


Results = dict[str, dict[str, list[Cost]]]


def run_once(options: argparse.Namespace, sides: dict[str, Side], tree: Path, run: int,
             results: Results) -> int:  # fmt: skip
    for name, side in sides.items():
        side.clear()
        cold, objects = side.generate(), side.make_objects()
        results["cold"][name].append(cold)
        results["cold, to objects"][name].append(cold + objects)
        results["nothing changed"][name].append(side.generate())
    equal_files = count_equal_files(sides[PEER].out, sides[DROP_IN].out, options.may_differ)
    if options.edit:
        add_statement(tree / options.edit, options.after)
        for name, side in sides.items():
            results["one edit, to object"][name].append(side.generate() + side.make_objects())
    if options.header:
        add_comment(tree / options.header, run)
        for name, side in sides.items():
            results["header comment"][name].append(side.generate())
            if name != PEER and side.make_objects().seconds > 0:
                sys.exit(f"a comment in a header changed the {name}")
    count_equal_files(sides[PEER].out, sides[DROP_IN].out, options.may_differ)
    return equal_files


def report(results: Results) -> None:
    print(f"{'':22}{'':12}{'peer':>10}{'spvgen':>10}{'ratio':>8}  {'range':<16}{'peak memory'}")
    for work, costs in results.items():
        for name in (DROP_IN, REGISTRY):
            ours, peer = median(costs[name]), median(costs[PEER])
            if ours.seconds == 0:
                continue
            ratios = [p.seconds / o.seconds for p, o in zip(costs[PEER], costs[name])]
            compared = f"{statistics.median(ratios):7.1f}x  {min(ratios):.1f}-{max(ratios):.1f}x"
            print(
                f"{work:22}{name:12}{show_time(peer.seconds) if peer.seconds else '-':>10}"
                f"{show_time(ours.seconds):>10}{compared if peer.seconds else '':26}"
                f"{ours.peak_mb:.0f} MB (peer {peer.peak_mb:.0f})"
            )


def main() -> None:
    options = parse_options()
    results: Results = defaultdict(lambda: defaultdict(list))
    with tempfile.TemporaryDirectory() as temporary:
        tree = Path(temporary, "tree")
        if options.tree:
            shutil.copytree(options.tree, tree)
        else:
            synthetic.write_tree(tree, 60)
            options.edit = options.edit or "filter0.glsl"
            options.header = options.header or "common.glslh"
        sides = make_sides(options, Path(temporary), tree)
        for run in range(1, options.runs + 1):
            equal_files = run_once(options, sides, tree, run, results)
            print(f"run {run} of {options.runs}: {equal_files} files equal the peer's", flush=True)
    report(results)
    if options.save:
        saved = json.dumps({"format": 1, "results": results}, default=asdict)
        options.save.write_text(saved + "\n")


if __name__ == "__main__":
    main()
