#!/usr/bin/env python3
"""Replays the last commits of any tree, and times spvgen beside a peer after each one.

Only files that a commit changed are written, as git would. Every program keeps its output and its
cache from one commit to the next. In the peer's command, {checkout}, {tree}, {out} and {cache}
stand for directories.
"""

import argparse
import io
import shlex
import statistics
import subprocess
import tarfile
import tempfile
from pathlib import Path

from timing import Command, measure, show_time


def git(repository: Path, *arguments: str) -> bytes:
    return subprocess.run(
        ["git", "-C", repository, *arguments], stdout=subprocess.PIPE, check=True
    ).stdout


def check_out(repository: Path, commit: str, path: str, checkout: Path) -> None:
    wanted = {}
    with tarfile.open(fileobj=io.BytesIO(git(repository, "archive", f"{commit}:{path}"))) as tar:
        for member in tar:
            if content := member.isfile() and tar.extractfile(member):
                wanted[checkout / path / member.name] = content.read()
    for file in [file for file in checkout.rglob("*") if file.is_file() and file not in wanted]:
        file.unlink()
    for file, data in wanted.items():
        if not file.exists() or file.read_bytes() != data:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(data)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("revision")
    parser.add_argument("tree", help="the shaders' directory in the repository")
    parser.add_argument("--also", metavar="DIRECTORY", help="one around it, that the peer needs")
    parser.add_argument("--commits", type=int, default=40)
    parser.add_argument("--peer", metavar="COMMAND", required=True)
    parser.add_argument("--spvgen", action="append", required=True)
    options = parser.parse_args()
    log = ["log", "--format=%h", "--first-parent", f"-{options.commits + 1}", options.revision]
    commits = git(options.repository, *log, "--", options.tree).decode().split()[::-1]
    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary)
        checkout = work / "checkout"
        tree = checkout / options.tree
        places = {"checkout": checkout, "tree": tree, "out": work / "out", "cache": work / "cache"}
        commands: list[Command] = [[word.format(**places) for word in shlex.split(options.peer)]]
        for n, program in enumerate(options.spvgen):
            out, cache = work / f"out{n}", work / f"cache{n}"
            commands.append([program, "build", tree, "-o", out, "--cache", cache])
        rows = []
        for commit in commits:
            check_out(options.repository, commit, options.also or options.tree, checkout)
            rows.append([measure(command).seconds for command in commands])
            print(commit, *map(show_time, rows[-1]), sep="  ", flush=True)
    for n, program in enumerate(options.spvgen, 1):
        ratios = [row[0] / row[n] for row in rows[1:]]  # the first build is cold
        spread = f"{min(ratios):.1f}-{max(ratios):.1f}"
        print(f"{program}: {statistics.median(ratios):.1f} times sooner at the median ({spread})")


if __name__ == "__main__":
    main()
