"""After any sequence of edits, failures and kills, a successful run equals a clean build.

SPVGEN_EDIT_SEEDS and SPVGEN_EDIT_STEPS ask for a longer run.
"""

import os
import random
import shutil
import subprocess
import time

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
    "level": ["-O", "-Os", "-O0"],
    "debug": [[], ["-g"]],
    "define": [1, 2],
    "emit": ["c,spv", "c", "executorch,spv"],
}


def lay_out(directory, state):
    """Writes the tree with old, equal times on every file, and returns the flags."""
    includes = ['#include "outer.h"', '#include "far.h"']
    files = {
        "src/a.glsl": shader(f"{state['template']} * ${{N}} + INNER + FAR + ${{D}}", *includes),
        "src/a.yaml": variants("a", state["values"], f"VK_VERSION: {state['target']}"),
        "src/outer.h": f'#include "{state["nested"]}"\n',
        "src/inner.h": f"{state['comment']}#define INNER {state['inner']}\n",
        "src/other.h": "#define INNER 99\n",
        "second/far.h": f"#define FAR {state['far']}00\n",
    }
    if state["shadow"]:
        files[f"{state['shadow']}/far.h"] = "#define FAR 7000\n"
    if state["plain"]:
        files["src/p.comp"] = shader(f"{state['plain']} + INNER + FAR + D", *includes)
    for name in ["src", "first", "second"]:
        shutil.rmtree(directory / name, ignore_errors=True)
    write_tree(directory, files)
    for name in files:
        os.utime(directory / name, (1000, 1000))
    flags = ["build", "src", "-I", "first", "-I", "second", "-D", f"D={state['define']}"]
    return [*flags, state["level"], *state["debug"], "--emit", state["emit"]]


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


@pytest.mark.parametrize("seed", range(SEEDS))
def test_every_success_equals_a_clean_build(tmp_path, seed):
    rng = random.Random(seed)
    state = {aspect: values[0] for aspect, values in STATES.items()}
    for step in range(STEPS):
        flags = lay_out(tmp_path, state)
        spvgen(*flags, "-o", "out", cwd=tmp_path)
        start = time.monotonic()
        spvgen(*flags, "-o", f"clean{step}", "--no-cache", cwd=tmp_path)
        duration = time.monotonic() - start
        assert read_tree(tmp_path / "out") == read_tree(tmp_path / f"clean{step}"), (step, state)

        edit(state, rng)
        mishap = rng.choice(["none", "none", "failure", "kill"])
        if mishap == "failure":
            fail_a_run(tmp_path, lay_out(tmp_path, state), rng)
        elif mishap == "kill":
            kill_a_run(tmp_path, lay_out(tmp_path, state), rng.uniform(0, 1.2 * duration))
        if mishap != "none" and rng.random() < 0.5:
            edit(state, rng)
