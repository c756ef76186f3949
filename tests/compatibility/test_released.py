"""What earlier releases stored, and programs written for them, still work: fixtures/released."""

import json
import os
import re
import shutil
import subprocess

import pytest
from support import BUILD_DIR, FIXTURES, ROOT, read_tree, spvgen, write_tree

RELEASED = FIXTURES / "released" / "0.1.0"
SECOND = FIXTURES / "released" / "6ec12fa"
BUILD_PLAIN = ["build", RELEASED / "shaders", "--name", "plain", "--optional", "future"]


def run(*command, **options):
    result = subprocess.run([*map(str, command)], capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.mark.parametrize("file", ["shaders.spvreg", "compressed.spvreg"])
def test_a_stored_registry_loads_whole(file):
    expected = (SECOND / "programs" / "describe.txt").read_text()
    assert run(BUILD_DIR / "bin" / "released_describe", SECOND / file) == expected


if os.environ.get("SPVGEN_WITH_BACKEND") != "0":

    def test_a_pipeline_list_is_prepared_whole(tmp_path):
        stored = SECOND / "used.pipelines"
        program = BUILD_DIR / "bin" / "released_prepare"
        run(program, SECOND / "shaders.spvreg", stored, tmp_path / "again")
        assert (tmp_path / "again").read_text() == stored.read_text()

    def test_a_file_of_cases_passes():
        assert "2 passed, 0 failed, 0 skipped" in spvgen("test", SECOND / "project").stdout

    def test_a_program_computes_the_same(tmp_path):
        cache = shutil.copy(RELEASED / "pipelines.bin", tmp_path)
        printed = run(BUILD_DIR / "bin" / "released_compute", tmp_path / "keep.txt", cache)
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


def test_a_project_builds_and_renders_as_it_did(tmp_path):
    spvgen("build", SECOND / "project", "-o", tmp_path)
    assert (tmp_path / "needs.txt").read_text() == (SECOND / "needs.txt").read_text()
    old, new = (json.loads((d / "shaders.json").read_text()) for d in (SECOND, tmp_path))
    for shader in old["shaders"]:
        del shader["size"], shader["hash"]
    assert holds(new, old)
    manifests = [SECOND / "shaders.json", RELEASED / "plain/plain.json"]
    said = spvgen("diff", *manifests, status=None).stdout
    assert "sky_frag" in said and "narrow" in said


@pytest.mark.parametrize(
    "order, cause", [(1, "generate it again"), (-1, "generated for another version")]
)
def test_a_header_of_another_format_is_an_error(tmp_path, order, cause):
    headers = ["plain.h", "spvgen/registry.h"][::order]
    write_tree(tmp_path, {"mixed.c": "".join(f"#include <{header}>\n" for header in headers)})
    flags = [f"-I{RELEASED / 'plain'}", f"-I{ROOT / 'include'}", "-Wfatal-errors", "-fsyntax-only"]
    result = subprocess.run(["gcc", *flags, tmp_path / "mixed.c"], capture_output=True, text=True)
    assert result.returncode != 0 and cause in result.stderr
