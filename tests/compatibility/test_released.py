"""What 0.1.0 wrote, and what was written against it, still works: see fixtures/released."""

import itertools
import json
import os
import re
import shutil
import subprocess

import pytest
from support import BUILD_DIR, FIXTURES, ROOT, read_tree, spvgen, write_tree

RELEASED = FIXTURES / "released" / "0.1.0"
WAYS = ["compiled", "source", "regenerated"]
BUILD_PLAIN = ["build", RELEASED / "shaders", "--name", "plain", "--optional", "future"]


def run(*command, **options):
    result = subprocess.run([*map(str, command)], capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.mark.parametrize("way", WAYS)
def test_a_program_reads_the_same_descriptions(way):
    expected = (RELEASED / "programs" / "describe.txt").read_text()
    if way == "regenerated":
        expected = expected.replace("push 6", "push 8")  # Vulkan takes only multiples of 4
    assert run(BUILD_DIR / "bin" / f"released_describe_{way}") == expected


if os.environ.get("SPVGEN_WITH_BACKEND") != "0":

    @pytest.mark.parametrize("way", WAYS)
    def test_a_program_computes_the_same(way, tmp_path):
        cache = shutil.copy(RELEASED / "pipelines.bin", tmp_path)
        printed = run(BUILD_DIR / "bin" / f"released_compute_{way}", tmp_path / "keep.txt", cache)
        assert printed == (RELEASED / "programs" / "compute.txt").read_text()
        assert (tmp_path / "keep.txt").read_text() == (RELEASED / "keep.txt").read_text()


def holds(new, old):
    """Whether every key of `old` is still there, with its value."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], old[key]) for key in old)
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def test_the_manifest_keeps_every_key(tmp_path):
    spvgen(*BUILD_PLAIN, "-o", tmp_path)
    old, new = (json.loads((d / "plain.json").read_text()) for d in (RELEASED / "plain", tmp_path))
    for shader in old["shaders"]:
        del shader["size"], shader["hash"]  # these depend on the compiler
        shader["push_constant_size"] += -shader["push_constant_size"] % 4
    for before, after in zip(old["shaders"], new["shaders"]):
        assert holds(after, before), (before, after)
    assert holds(new, old)


def test_diff_reads_an_old_manifest(tmp_path):
    old = RELEASED / "plain" / "plain.json"
    spvgen(*BUILD_PLAIN, "-o", tmp_path, "--only", "^(scale|future)")
    said = spvgen("diff", old, tmp_path / "plain.json", status=None).stdout
    assert re.search(r"removed.*\bnarrow\b|^- *narrow\b", said, re.M | re.S), said
    assert "narrow" not in spvgen("diff", old, RELEASED / "compressed" / "compressed.json").stdout


def test_an_old_keep_list_selects(tmp_path):
    spvgen("build", RELEASED / "shaders", "-o", tmp_path, "--keep", RELEASED / "keep.txt")
    shaders = json.loads((tmp_path / "shaders.json").read_text())["shaders"]
    assert sorted(shader["name"] for shader in shaders) == ["narrow", "sample", "scale_int32"]


def test_an_old_output_list_says_what_to_replace_and_remove(tmp_path):
    out = shutil.copytree(RELEASED / "plain", tmp_path / "out")
    write_tree(out, {"mine.c": "int mine;"})
    spvgen(*BUILD_PLAIN, "-o", out, "--parts", 1)
    assert set(read_tree(out)) == {"plain.h", "plain.c", "plain.json", "plain_0.c", "mine.c"}
    assert read_tree(out)["plain.h"] != read_tree(RELEASED / "plain")["plain.h"]


@pytest.mark.parametrize("compiler", ["gcc -xc -std=c11", "clang++ -xc++ -std=c++11"])
def test_headers_of_both_releases_go_in_any_order(tmp_path, compiler):
    spvgen("build", ROOT / "tests/compatibility/shaders", "-o", tmp_path, "--name", "newer")
    body = """
        int stages(void);
        int stages(void) {
            return spvgen_shader_stage(SPVGEN_SHADER(plain, narrow)) == SPVGEN_STAGE_MESH ||
                   spvgen_shader_binding(&newer.shaders[0], 0).type == SPVGEN_BINDING_TENSOR;
        }"""
    orders = itertools.permutations(["plain.h", "newer.h", "spvgen/compute.h"])
    for index, order in enumerate(orders):
        includes = "".join(f"#include <{header}>\n" for header in order)
        write_tree(tmp_path, {f"order{index}.c": includes + body + "\n"})
    flags = "-Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wundef -Werror -fsyntax-only".split()
    flags += [f"-I{path}" for path in (tmp_path, RELEASED / "plain", ROOT / "include")]
    run(*compiler.split(), *flags, *tmp_path.glob("order*.c"))
