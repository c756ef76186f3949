"""After any edits, renames, failures and kills, a chain of builds equals a clean build, and so
does a `watch` that has lived through them all.

SPVGEN_EDIT_SEEDS and SPVGEN_EDIT_STEPS ask for a longer run.
"""

import os
import random
import signal
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from shaders import shader, variants
from support import SPVGEN, read_tree, spvgen, write_tree

SEEDS = int(os.environ.get("SPVGEN_EDIT_SEEDS", 2))
STEPS = int(os.environ.get("SPVGEN_EDIT_STEPS", 10))

# Each aspect of the tree has a few states, so that sequences return to earlier ones.
STATES = {
    "template": [1, 2, 3],
    "values": [(1, 2), (2, 3), (3,)],
    "target": ["1.1", "1.2"],
    "inner": [10, 20, 30],
    "comment": ["", "// why\n"],
    "nested": ["inner.h", "other.h"],
    "far": [1, 2],
    "shadow": [None, "first", "src"],
    "plain": [None, 5, 6],
    "name": ["a", "b"],
    "folder": ["src", "src/inner"],
    "prelude": [1, 2],
    "level": ["-O", "-Os", "-O0"],
    "debug": [[], ["-g"]],
    "define": [1, 2],
    "emit": ["c,spv", "c", "executorch,spv"],
}


def lay_out(directory, state):
    """Writes the tree with old, equal times on every file, and returns the flags."""
    includes = ['#include "outer.h"', '#include "far.h"']
    value = f"{state['template']} * ${{N + P}} + INNER + FAR + ${{D}}"
    stem = f"{state['folder']}/{state['name']}"
    files = {
        f"{stem}.glsl": shader(value, *includes),
        f"{stem}.yaml": variants(state["name"], state["values"], f"VK_VERSION: {state['target']}"),
        "prelude.py": f"P = {state['prelude']}\n",
        "src/outer.h": f'#include "{state["nested"]}"\n',
        "src/inner.h": f"{state['comment']}#define INNER {state['inner']}\n",
        "src/other.h": "#define INNER 99\n",
        "second/far.h": f"#define FAR {state['far']}00\n",
    }
    if state["shadow"]:
        files[f"{state['shadow']}/far.h"] = "#define FAR 7000\n"
    if state["plain"]:
        files["src/p.comp"] = shader(f"{state['plain']} + INNER + FAR + D", *includes)
    for path in [*directory.glob("src/**/*.*"), *directory.glob("first/*")]:
        if path.relative_to(directory).as_posix() not in files:
            path.unlink()
    write_tree(directory, files)
    for name in files:
        os.utime(directory / name, (1000, 1000))
    flags = ["src", "-I", "first", "-I", "second", "--prelude", "prelude.py", state["level"]]
    flags += ["-D", f"D={state['define']}", *state["debug"], "--emit", state["emit"]]
    write_tree(directory, {"flags": " ".join(flags)})
    return ["build", *flags]


def edit(state, rng):
    for aspect in rng.sample(sorted(STATES), rng.choice([1, 1, 2, 3])):
        state[aspect] = rng.choice([value for value in STATES[aspect] if value != state[aspect]])


def fail_a_run(directory, flags, rng):
    write_tree(directory, {"src/z.glsl": shader(rng.choice(["undeclared", "${undefined}"]))})
    before = read_tree(directory / "out")
    spvgen(*flags, "-o", "out", cwd=directory, status=1)
    assert read_tree(directory / "out") == before


def kill_a_run(directory, flags, delay):
    with subprocess.Popen([*SPVGEN, *flags, "-o", "out", "--quiet"], cwd=directory) as process:
        time.sleep(delay)
        process.kill()


@contextmanager
def watching(directory):
    """With no cache, so that whatever it reuses comes from its memory."""
    command = [*SPVGEN, "watch", "@flags", "-o", "watched", "--no-cache"]
    with open(directory / "log", "w") as log:
        with subprocess.Popen(command, cwd=directory, stdout=log, stderr=log) as process:
            try:
                yield process
            finally:
                process.kill()
    assert "Sanitizer" not in (directory / "log").read_text()


def kill_its_compilers(watch):
    with suppress(OSError):  # threads and children come and go
        for task in Path(f"/proc/{watch.pid}/task").iterdir():
            for child in (task / "children").read_text().split():
                os.kill(int(child), signal.SIGKILL)


def comes_to_equal(directory, expected):
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        with suppress(FileNotFoundError):
            if read_tree(directory) == expected:
                return True
        time.sleep(0.02)
    return False


@pytest.mark.parametrize("seed", range(SEEDS))
def test_every_success_equals_a_clean_build(tmp_path, seed):
    state = {aspect: values[0] for aspect, values in STATES.items()}
    lay_out(tmp_path, state)
    with watching(tmp_path) as watch:
        take_steps(tmp_path, state, random.Random(seed), watch)


def take_steps(tmp_path, state, rng, watch):
    for step in range(STEPS):
        flags = lay_out(tmp_path, state)
        spvgen(*flags, "-o", "out", cwd=tmp_path)
        start = time.monotonic()
        spvgen(*flags, "-o", f"clean{step}", "--no-cache", cwd=tmp_path)
        duration = time.monotonic() - start
        clean = read_tree(tmp_path / f"clean{step}")
        assert read_tree(tmp_path / "out") == clean, (step, state)
        assert comes_to_equal(tmp_path / "watched", clean), (tmp_path / "log").read_text()
        if rng.random() < 0.2:
            kill_its_compilers(watch)

        edit(state, rng)
        mishap = rng.choice(["none", "none", "failure", "kill"])
        if mishap == "failure":
            fail_a_run(tmp_path, lay_out(tmp_path, state), rng)
        elif mishap == "kill":
            kill_a_run(tmp_path, lay_out(tmp_path, state), rng.uniform(0, 1.2 * duration))
        if mishap != "none" and rng.random() < 0.5:
            edit(state, rng)
