"""Compares the simulator, with all its checks, with lavapipe on the kernels of templates/.

Both get the same data and cores, and must give the same results. The simulator runs each module
unoptimised, as `spvgen test` does, and lavapipe runs the one that ships. Neither's time counts
decoding or compiling. BUILD is a Release build with the tests.
"""

import argparse
import fnmatch
import os
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

ROOT = Path(__file__).resolve().parent.parent
sys.path.append(str(ROOT / "tests/interpreter"))
Harness = import_module("harness").Harness
kernels = import_module("kernels")


def problem(name: str, times: int = 1) -> Any:
    """About a million elements, or 16 million products. It grows by rows."""
    m, n, k = (128, 256, 512) if name.startswith("matmul") else (
        (8, 1024, 2048) if name.startswith("linear") else (256, 4096, 4096))
    m, n = (1024, 1024) if "texture" in name else (m, n)
    return kernels.problem(name, np.random.default_rng(0), m * times, n, k)


class Bench:
    def __init__(self, options: argparse.Namespace, scratch: Path) -> None:
        self.options = options
        self.scratch = scratch
        for folder, flags in [("traced", "-O0 -g"), ("shipped", "")]:
            subprocess.run([options.build / "bin/spvgen", "build", ROOT / "templates", "--quiet",
                            "-o", scratch / folder, "--emit", "spv", *flags.split()], check=True)

    def module(self, folder: str, name: str) -> Path:
        return next((self.scratch / folder).rglob(f"{name}.*spv"))

    def names(self) -> Iterator[str]:
        for path in sorted((self.scratch / "traced").rglob("*.spv")):
            name = path.name.split(".")[0]
            if fnmatch.fnmatch(name, self.options.only) and not re.search(self.options.skip, name):
                yield name

    def harness(self) -> Any:
        environment = {**os.environ, "LP_NUM_THREADS": str(self.options.threads)}
        return closing(Harness(self.options.build / "bin/run_modules", self.scratch, environment))

    def run(self, harness: Any, name: str, given: Any, on: str, subgroup: int = 32) -> Any:
        result = harness.run(self.module("traced" if on == "simulator" else "shipped", name),
                             given.items, "repeats", self.options.repeats,
                             "threads", self.options.threads,
                             on=on, groups=given.groups, push=given.push, subgroup=subgroup)
        if on == "simulator" and (result.status or result.findings):
            sys.exit(f"{name}: {result.error or result.findings[0].message}")
        result.time = result.seconds if self.options.wall else result.cpu_seconds
        return result

    def speed(self) -> None:
        ratios = []
        with self.harness() as harness:
            device = harness.ask("describe")
            print(f"{'':32} simulator  {device.name}")
            for name in self.names():
                given = problem(name)
                theirs = self.run(harness, name, given, "vulkan")
                ours = self.run(harness, name, given, "simulator", device.subgroup)
                kernels.assert_close(name, ours.arrays, theirs.arrays)
                ratios.append(ours.time / theirs.time)
                print(f"{name:32} {ours.time * 1e3:6.1f} ms {theirs.time * 1e3:6.1f} ms "
                      f"{ratios[-1]:5.1f}x", flush=True)
        print(f"geometric mean of {len(ratios)} kernels: {statistics.geometric_mean(ratios):.2f}x "
              f"({min(ratios):.2f} to {max(ratios):.1f})")

    def cost(self, name: str, times: int) -> tuple[float, float, float]:
        """The seconds, and the MB of the buffers and of the whole process at its peak."""
        given = problem(name, times)
        with self.harness() as harness:
            result = self.run(harness, name, given, "simulator")
            status = Path(f"/proc/{harness.process.pid}/status").read_text()
        peak = int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1024
        return result.time, sum(array.nbytes for array in result.arrays) / 2**20, peak

    def growth(self) -> None:
        print(f"{'at ten times the size':32}  time buffers memory   memory/buffers")
        for name in self.names():
            small, large = self.cost(name, 1), self.cost(name, 10)
            print(f"{name:32}", *(f"{b / a:5.1f}x" for a, b in zip(small, large)),
                  f"  {large[2]:4.0f} / {large[1]:3.0f} MB = {large[2] / large[1]:.1f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, metavar="BUILD")
    parser.add_argument("--only", default="*", metavar="GLOB")
    parser.add_argument("--skip", default="cooperative|matmul_large", metavar="REGEX",
                        help="by default, what lavapipe cannot run or takes minutes to compile")
    parser.add_argument("--threads", type=int, default=1, help="for each of the two")
    parser.add_argument("--repeats", type=int, default=3, help="the fastest counts")
    parser.add_argument("--wall", action="store_true", help="take wall time, not CPU time")
    parser.add_argument("--growth", action="store_true",
                        help="measure the simulator's time and memory at two sizes instead")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options, Path(scratch))
        (bench.growth if options.growth else bench.speed)()


if __name__ == "__main__":
    main()
