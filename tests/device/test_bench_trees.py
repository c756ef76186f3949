"""`spvgen bench` on two trees. The one order relied on is against 20,000 times the work."""

import json
import subprocess

import pytest
from support import write_tree

SHADER = """#version 450
#include "steps.h"
layout(local_size_x = 8, local_size_x_id = 0) in;
layout(binding = 0) writeonly buffer Y { uint y[]; };
layout(binding = 1) readonly buffer X { uint x[]; };
void main() {
  uint value = x[gl_GlobalInvocationID.x];
  for (uint i = 0; i < STEPS; i++) value = min(value * value + value, LIMIT);
  y[gl_GlobalInvocationID.x] = value;
}
"""
# Every x reaches LIMIT in one step, and stays there.
DATA = "x=random:1024:50:99 y=zeros:1024 --size 1024 --repeat 1 --time 1"


def make_tree(directory, steps, limit=100, shader=SHADER, **more):
    header = f"#define STEPS {steps}\n#define LIMIT {limit}\n"
    return write_tree(directory, {"work.comp": shader, "include/steps.h": header, **more})


def commit(paths):
    author = "-c user.name=a -c user.email=a@example.com"
    for words in ("init -q", f"add {paths}", f"{author} commit -qm a"):
        subprocess.run(["git", *words.split()], check=True)


@pytest.fixture
def bench(command, tmp_path):
    def call(words="--against old", status=0):
        return command(f"bench -I new/include {DATA} {words}", status, "new")

    return call


def test_a_speedup_and_its_interval(bench, tmp_path):
    make_tree(tmp_path / "old", 20000)
    make_tree(tmp_path / "new", 1, shader=SHADER.replace("= 8", "= 16"))
    (pair,) = json.loads(bench("--against old --json --validate").stdout)["pairs"]
    assert pair["speedup_low"] <= pair["speedup"] <= pair["speedup_high"] and pair["speedup"] > 1
    assert (pair["old"]["workgroup"], pair["new"]["workgroup"]) == ([8, 1, 1], [16, 1, 1])
    assert pair["old"]["samples"] == pair["new"]["samples"] == 12
    assert not pair["same_code"] and not pair["new"]["disagrees"]


def test_outputs_must_agree(bench, tmp_path):
    make_tree(tmp_path / "old", 1)
    make_tree(tmp_path / "new", 1, limit=101)
    result = bench(status=1)
    assert "DISAGREES" in result.stdout
    assert "'y' of work at 8 differs from the old work at 8 in 1024 of" in result.stderr
    bench("--against old --no-compare")


def test_each_variant_meets_only_its_own_past(bench, tmp_path):
    other = SHADER.replace("= value;", "= 5;")
    make_tree(tmp_path / "old", 1, **{"other.comp": other, "gone.comp": other})
    make_tree(tmp_path / "new", 1, **{"other.comp": other, "added.comp": other})
    said = bench("--against old --workgroup 4 --workgroup 32").stdout
    assert said.count("same code") == 4
    assert "cannot compare added at 4: the old tree lacks it" in said
    assert "cannot compare the old gone at 4: the new tree lacks it" in said
    assert "that is in the old tree" in bench("--against old --variant added", 1).stderr
    assert "did you mean 'work'" in bench("--against old --variant wrok", 1).stderr
    bench("--against old --winners fast.txt", 2)


def test_against_a_revision(bench, tmp_path):
    make_tree(tmp_path / "new", 1)
    commit("new")
    assert "same code" in bench("--git HEAD").stdout
    make_tree(tmp_path / "new", 1, limit=101)
    assert "DISAGREES" in bench("--git HEAD", 1).stdout


def test_a_revision_has_its_own_headers_from_outside_the_tree(bench, tmp_path):
    make_tree(tmp_path / "new", 1, shader=SHADER.replace("steps.h", "../far/include/steps.h"))
    make_tree(tmp_path / "far", 1)
    commit("new far")
    make_tree(tmp_path / "far", 1, limit=101)
    assert "DISAGREES" in bench("--git HEAD", 1).stdout


def test_cold_copies_are_bound_validly(bench, tmp_path):
    make_tree(tmp_path / "new", 1)
    (entry,) = json.loads(bench("--cold --validate --json --repeat 7").stdout)["ranking"]
    assert entry["samples"] == 7
