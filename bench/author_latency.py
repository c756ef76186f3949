#!/usr/bin/env python3
"""Times what a shader's author waits for, on a copy of any tree.

`spvgen inspect` of one variant, with no cache, is paired with one glslc run on the same shader.
`spvgen watch` is timed from saving that variant's template to the summary line, which follows the
last write. Each save changes the SPIR-V of all the template's variants.
"""

import argparse
import collections
import json
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import IO, Any, Sequence

Command = Sequence[str | Path]


def timed(command: Command) -> float:
    start = time.perf_counter()
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def summarise(seconds: list[float]) -> str:
    times = [1000 * second for second in seconds]
    return f"{statistics.median(times):.0f} ms ({min(times):.0f} to {max(times):.0f})"


def choose_shader(spvgen: str, tree: Path, variant: str | None) -> tuple[Any, int]:
    """The variant, by default one whose template has about four, and that template's count."""
    listing = subprocess.run([spvgen, "list", tree, "--json"], stdout=subprocess.PIPE, check=True)
    shaders = json.loads(listing.stdout)["shaders"]
    counts = collections.Counter(shader["path"] for shader in shaders)
    candidates = [shader for shader in shaders if variant in (None, shader["name"])]
    if not candidates:
        sys.exit(f"{tree} has no such variant")
    shader = min(candidates, key=lambda shader: abs(counts[shader["path"]] - 4))
    return shader, counts[shader["path"]]


def time_inspect(spvgen: str, glslc: str, tree: Path, shader: Any, runs: int) -> None:
    name, expanded = shader["name"], tree.parent / "expanded"
    timed([spvgen, "expand", tree, "-o", expanded, "--variant", name])
    target = f"--target-env=vulkan{shader['parameters'].get('VK_VERSION', '1.1')}"
    source = expanded / (name + Path(shader["path"]).suffix)
    peer: Command = [glslc, "-fshader-stage=compute", target, "-O", "-o", expanded / "spv", source]
    ours: Command = [spvgen, "inspect", tree, "--variant", name, "--no-cache"]
    pairs = [(timed(ours), timed(peer)) for _ in range(runs)]
    print(f"inspect {name}: {summarise([ours_time for ours_time, _ in pairs])}")
    print(f"glslc -O: {summarise([peer_time for _, peer_time in pairs])}")
    print(f"inspect / glslc: {statistics.median(a / b for a, b in pairs):.2f}")


def next_line(stream: IO[str]) -> str:
    line = stream.readline()
    if not line or "failed" in line:
        sys.exit("the build failed")
    return line


def time_watch(spvgen: str, tree: Path, template: Path, variants: int, runs: int) -> None:
    text = template.read_text("utf-8-sig")
    main_start = re.search(r"void main\([^)]*\)\s*\{", text)
    if not main_start:
        sys.exit(f"{template.name} has no main() to edit; choose another --variant")
    command: Command = [spvgen, "watch", tree, "-o", tree.parent / "out"]
    seconds = []
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as watch:
        assert watch.stdout
        try:
            while "watching" not in next_line(watch.stdout):
                pass
            for run in range(runs):
                time.sleep(0.5)
                # Unique, so that a cache shared with an earlier measurement cannot help.
                edit = f" if (gl_WorkGroupID.x == {time.time_ns() % 10**9 + run}u) return;"
                draft = template.with_name(".draft")
                draft.write_text(text.replace(main_start[0], main_start[0] + edit), "utf-8")
                start = time.perf_counter()
                draft.replace(template)
                while "written" not in next_line(watch.stdout):
                    pass
                seconds.append(time.perf_counter() - start)
        finally:
            watch.terminate()
    print(f"watch, save to ready, {template.name} with {variants} variants: {summarise(seconds)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tree", type=Path)
    parser.add_argument("--spvgen", default="spvgen")
    parser.add_argument("--glslc", default="glslc")
    parser.add_argument("--variant", help="default: one of a template with about four")
    parser.add_argument("--runs", type=int, default=11)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        tree = Path(shutil.copytree(options.tree, Path(scratch) / "tree"))
        shader, variants = choose_shader(options.spvgen, tree, options.variant)
        print(f"medians of {options.runs} runs, with their range")
        time_inspect(options.spvgen, options.glslc, tree, shader, options.runs)
        time_watch(options.spvgen, tree, Path(shader["path"]), variants, options.runs)


if __name__ == "__main__":
    main()
