#!/usr/bin/env python3
"""Shows how time, memory, threads and open files grow with the number of variants (Linux only)."""

import argparse
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import synthetic
from timing import Command, measure, median

UNCHANGED_RUNS = 9


def peak_threads_and_files(command: Command) -> tuple[int, int]:
    """Samples a run of its own, since sampling would disturb a timed one."""
    threads = files = 0
    with subprocess.Popen(command) as process:
        while process.poll() is None:
            try:
                threads = max(threads, len(os.listdir(f"/proc/{process.pid}/task")))
                files = max(files, len(os.listdir(f"/proc/{process.pid}/fd")))
            except OSError:
                break
            time.sleep(0.001)
    return threads, files


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--spvgen", required=True)
    parser.add_argument("sizes", nargs="*", type=int, default=[1200, 12000])
    options = parser.parse_args()

    print("variants   cold/variant   unchanged/variant   peak memory   threads   open files")
    for size in options.sizes:
        with tempfile.TemporaryDirectory() as temporary:
            tree, out = Path(temporary, "tree"), Path(temporary, "out")
            synthetic.write_tree(tree, size)
            command = [options.spvgen, "build", tree, "-o", out, "--quiet"]
            command += ["--cache", out / ".cache"]
            cold = measure(command)
            unchanged = median([measure(command) for _ in range(UNCHANGED_RUNS)])
            shutil.rmtree(out)
            threads, files = peak_threads_and_files(command)
        print(
            f"{size:8}{cold.seconds / size * 1e3:12.2f} ms{unchanged.seconds / size * 1e6:17.1f} us"
            f"{cold.peak_mb:11.0f} MB{threads:10}{files:13}"
        )


if __name__ == "__main__":
    main()
