"""split, shard and merge give what one run of build gives."""

import shutil

import pytest
from shaders import INVALID_SPIRV, needs_shaderc, shader, variants
from support import GLSLC, read_tree, spvgen, write_tree

INCLUDES = ['#include "near.h"', '#include "far.h"', "#if 0", '#include "absent.h"', "#endif"]
SAME_TEXT = shader("K", '#include "k.h"')
SOURCES = {
    "src/a.glsl": shader("${N} + NEAR + FAR", *INCLUDES),
    "src/a.yaml": variants("a", [1, 2, 3]),
    "src/b.glsl": shader("${D}"),
    "src/near.h": "#define NEAR ${1 + 1}\n",
    "src/new.glsl": shader(1, "#extension GL_EXT_not_yet_invented : require"),
    "inc/far.h": '#include "deep/far.h"\n',
    "inc/deep/far.h": "#define FAR 3\n",
    # Equal text, and a header of the same name that is not the same.
    "one/p.comp": SAME_TEXT,
    "one/k.h": "#define K D\n",
    "two/p.comp": SAME_TEXT,
    "two/k.h": "#define K 2\n",
    "f.frag": "#version 450\nlayout(location = 0) out vec4 c;\nvoid main() { c = vec4(D); }\n",
}
FLAGS = ["src", "one/p.comp", "two/p.comp", "f.frag", "-I", "inc", "-DD=5", "--optional=new"]


@pytest.fixture
def site(tmp_path):
    return write_tree(tmp_path / "site", SOURCES)


def split(site, *flags, shards=3):
    spvgen("split", *flags, "-o", "work", "--shards", shards, cwd=site)
    return read_tree(site / "work")


def run_shards(site, *flags):
    """Each runs where there is nothing but its own file."""
    for jobs in sorted((site / "work").glob("*.jobs")):
        elsewhere = write_tree(site.parent / "elsewhere", {"in": jobs.read_bytes()})
        spvgen("shard", "in", "-o", "result", *flags, cwd=elsewhere)
        shutil.move(elsewhere / "result", jobs.with_suffix(".shard"))


def merge(site, *flags, status=0):
    command = ["merge", *flags, "-o", "merged", "--from", "work", "--no-cache"]
    return spvgen(*command, cwd=site, status=status)


def expect_the_bytes_of_build(site, *flags):
    single = spvgen("build", *flags, "-o", "single", cwd=site)
    assert read_tree(site / "merged") == read_tree(site / "single")
    return single


@pytest.mark.parametrize(
    "more, shards",
    [
        (["--emit=c,spv,glsl"], 3),
        (["-g", "-O0"], 1),
        (["-Os", "--emit=spv"], 9),
        (["--use-glslc", "--glslc", GLSLC], 2),
    ],
)
def test_merge_equals_build_and_compiles_nothing(site, more, shards):
    split(site, *FLAGS, *more, shards=shards)
    run_shards(site)
    merged = merge(site, *FLAGS, *more)
    assert " 0 compiled" in merged.stdout
    assert merged.stderr == expect_the_bytes_of_build(site, *FLAGS, *more).stderr


def test_equal_jobs_give_equal_results(site):
    split(site, *FLAGS, shards=1)
    results = []
    for flags in (["-j1"], ["-j3", "--cache=cache"], ["--cache=cache"]):
        run_shards(site, *flags)
        results.append((site / "work/0.shard").read_bytes())
    assert len(set(results)) == 1


def test_what_the_shards_lack_is_compiled_with_a_warning(site):
    split(site, *FLAGS)
    run_shards(site)
    write_tree(site, {"inc/deep/far.h": "#define FAR 4\n"})
    assert "the shards lack 3 shaders" in merge(site, *FLAGS).stderr
    expect_the_bytes_of_build(site, *FLAGS)
    assert "[-Werror=shard-missed]" in merge(site, *FLAGS, "-Os", "-Werror", status=1).stderr


@pytest.mark.parametrize(
    "text", [shader("undeclared"), pytest.param(INVALID_SPIRV, marks=needs_shaderc)]
)
def test_merge_reports_errors_as_build_does(site, text):
    write_tree(site, {"src/b.glsl": text})
    split(site, *FLAGS)
    run_shards(site)
    said = merge(site, *FLAGS, status=1).stderr
    assert "src/b.glsl" in said
    assert said == spvgen("build", *FLAGS, "-o", "single", cwd=site, status=1).stderr


def test_an_edit_changes_few_files_of_jobs_and_the_shards_are_even(tmp_path):
    for stem in (f"t{number}" for number in range(100)):
        files = {f"{stem}.glsl": shader("${N}"), f"{stem}.yaml": variants(stem, range(6))}
        write_tree(tmp_path / "src", files)
    before = split(tmp_path, "src", shards=16)
    sizes = [len(jobs) for jobs in before.values()]
    assert len(sizes) == 16 and max(sizes) < 1.2 * sum(sizes) / 16

    def changes(files):
        nonlocal before
        write_tree(tmp_path / "src", files)
        earlier, before = before, split(tmp_path, "src", shards=16)
        return sum(earlier[name] != before[name] for name in before)

    assert changes({"t7.glsl": shader("${N} + 1")}) == 1
    assert changes({"unused.h": "// new\n", "t7.yaml": "# why\n" + variants("t7", range(6))}) == 0
    assert 1 <= changes({"new.glsl": shader(1)}) <= 5


def test_bad_files_and_arguments(site):
    jobs = split(site, *FLAGS, shards=1)["0.jobs"]
    run_shards(site)
    flipped = jobs[:100] + bytes([jobs[100] ^ 1]) + jobs[101:]
    for content, message in [
        (flipped, "damaged or cut short"),
        (jobs[:-9], "damaged or cut short"),
        (jobs[:14], "damaged or cut short"),
        (jobs.replace(b"jobs 1", b"jobs 2"), "another version of spvgen"),
        ((site / "work/0.shard").read_bytes(), "this is no .jobs file"),
    ]:
        write_tree(site, {"bad": content})
        assert message in spvgen("shard", "bad", "-o", "out", cwd=site, status=1).stderr
    said = spvgen("shard", "work/0.jobs", "-o", "./work/0.jobs", cwd=site, status=1).stderr
    assert "which is an input" in said
    assert "which is an input" in merge(site, *FLAGS, "--depfile=work/0.shard", status=1).stderr
    assert "cannot read the file" in merge(site, *FLAGS, "--from=missing", status=1).stderr
    for command in ["split", "shard", "merge"]:
        assert f"'{command}' needs" in spvgen(command, "src", "--quiet", status=2).stderr
