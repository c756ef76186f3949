"""Compares cold builds by several spvgen programs, run at the same time on one core.

Taking turns on one core, they meet the same noise, so their CPU times can show a difference of 1%.
Each must give the first one's SPIR-V. Arguments after `--` go to every `spvgen build`.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path


def modules(directory: Path) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in directory.glob("*.spv")}


def cpu_seconds(process: subprocess.Popen[bytes]) -> float:
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        sys.exit(f"{process.args!r} failed")
    return float(usage.ru_utime + usage.ru_stime)


def run_once(programs: list[str], arguments: list[str]) -> list[float]:
    with tempfile.TemporaryDirectory() as scratch:
        outputs = [Path(scratch, str(index)) for index in range(len(programs))]
        commands = [
            [program, "build", *arguments, "-o", str(output), "-j1", "--quiet"]
            + ["--cache", str(output / ".cache")]
            for program, output in zip(programs, outputs)
        ]
        times = list(map(cpu_seconds, list(map(subprocess.Popen, commands))))
        for command, output in zip(commands, outputs):
            subprocess.run([*command, "--emit", "spv"], check=True)
            if not modules(output) or modules(output) != modules(outputs[0]):
                sys.exit(f"{command[0]} gave other modules than {programs[0]}")
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--spvgen", action="append", required=True, help="give it twice or more")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("arguments", nargs="+", metavar="TREE_OR_FLAG")
    options = parser.parse_args()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    runs = [run_once(options.spvgen, options.arguments) for _ in range(options.runs)]
    for index, program in enumerate(options.spvgen):
        seconds = statistics.median(run[index] for run in runs)
        speeds = [run[0] / run[index] for run in runs]
        spread = f"{min(speeds):.3f}-{max(speeds):.3f}"
        print(f"{seconds:7.2f} s  {statistics.median(speeds):.3f}x ({spread})  {program}")


if __name__ == "__main__":
    main()
