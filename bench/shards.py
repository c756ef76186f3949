#!/usr/bin/env python3
"""What many workers would make of a tree, from the CPU time of each shard on one core.

With one shard for each worker, a build takes the split, the slowest shard and the merge. Sending
the files and starting the actions are not counted.
"""

import argparse
import filecmp
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path


def cpu_seconds(*command: object) -> float:
    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    start = used()
    subprocess.run([*map(str, command), "-j1", "--no-cache", "--quiet"], check=True)
    return used() - start


def files_of(directory: Path) -> list[str]:
    return sorted(path.name for path in directory.iterdir() if not path.name.startswith("."))


def differing(one: Path, other: Path) -> int:
    names = sorted({*files_of(one), *files_of(other)})
    filecmp.clear_cache()
    return len(names) - len(filecmp.cmpfiles(one, other, names, shallow=False)[0])


def reruns_after_edits(spvgen: str, tree: Path, work: Path, count: int, edits: int) -> list[int]:
    """For some of the templates, how many files of jobs change when one gains a line."""
    templates = sorted(tree.rglob("*.glsl"))
    changed = []
    for template in templates[:: max(1, len(templates) // edits)]:
        text = template.read_bytes()
        template.write_bytes(text + b"\nconst int an_edit = 1;\n")
        cpu_seconds(spvgen, "split", tree, "-o", work / "edited", "--shards", count)
        changed.append(differing(work / "jobs", work / "edited"))
        template.write_bytes(text)
    return changed


def measure(spvgen: str, tree: Path, single: Path, count: int, alone: float, edits: int) -> None:
    work = single.with_name(f"shards{count}")
    split = cpu_seconds(spvgen, "split", tree, "-o", work / "jobs", "--shards", count)
    shards = [
        cpu_seconds(spvgen, "shard", work / f"jobs/{i}.jobs", "-o", work / f"done/{i}.shard")
        for i in range(count)
    ]
    merge = cpu_seconds(
        spvgen, "merge", tree, "-o", work / "out", "--from", work / "done", "-Werror=shard-missed"
    )
    if differing(single, work / "out"):
        sys.exit("the merged output differs from a single run's")
    path = split + max(shards) + merge
    print(
        f"{count} shards: split {split:.2f} s, shards {sum(shards):.2f} s in all and at most "
        f"{max(shards):.2f} s, merge {merge:.2f} s; {path:.2f} s, {alone / path:.1f}x one core"
    )
    reruns = reruns_after_edits(spvgen, tree, work, count, edits) if edits else []
    if reruns:
        print(
            f"  an edit to one of {len(reruns)} templates reruns {statistics.median(reruns):g} "
            f"shards at the median, and at most {max(reruns)}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("spvgen")
    parser.add_argument("tree", type=Path)
    parser.add_argument("--shards", type=int, nargs="+", default=[16, 64])
    parser.add_argument("--edits", type=int, default=20, help="about how many templates to edit")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        tree = shutil.copytree(arguments.tree, Path(directory) / "tree")
        single = Path(directory) / "single"
        alone = cpu_seconds(arguments.spvgen, "build", tree, "-o", single)
        print(f"a single run on one core: {alone:.2f} s")
        for count in arguments.shards:
            measure(arguments.spvgen, tree, single, count, alone, arguments.edits)


if __name__ == "__main__":
    main()
