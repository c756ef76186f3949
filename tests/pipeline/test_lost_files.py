"""No command replaces or removes an input, and a build touches only files that are its own."""

import os
import shutil

import pytest
from shaders import shader, variants
from support import read_tree, spvgen, write_tree

SOURCES = {
    "src/a.glsl": shader("${N} + NEAR + FAR", '#include "near.h"', '#include "far.h"'),
    "src/a.yaml": variants("a", [1]),
    "src/near.h": "#define NEAR ${1 + 1}\n",
    "inc/far.h": '#define FAR 3\n#include "empty.h"\n',
    "inc/empty.h": "",
    "keep.txt": "a_1\n",
}
BUILD = ["build", "src", "-I", "inc", "--keep", "keep.txt"]


@pytest.fixture
def site(tmp_path):
    return write_tree(tmp_path, SOURCES)


def refused(site, *arguments):
    """Returns the errors of a run that failed and changed no file."""
    before = read_tree(site)
    result = spvgen(*arguments, cwd=site, status=1)
    assert read_tree(site) == before
    return result.stderr


@pytest.mark.parametrize("flag", ["--stamp", "--depfile", "--trace"])
def test_side_files_spare_every_input(site, flag):
    (site / "alias").symlink_to("inc")
    os.link(site / "src/a.yaml", site / "hard")
    for up_to_date in (False, True):
        for path in [*SOURCES, "alias/far.h", "inc/../src/a.glsl", site / "keep.txt", "hard"]:
            said = refused(site, *BUILD, "-o", "out", flag, path)
            assert f"{path}: error: {flag} would replace this file, which is an input" in said
        if not up_to_date:
            spvgen(*BUILD, "-o", "out", cwd=site)


@pytest.mark.parametrize("flag", ["--stamp", "--depfile", "--trace"])
def test_side_files_spare_the_outputs(site, flag):
    def check(*arguments):
        assert f"{flag} would replace this file, which is an output" in refused(site, *arguments)

    check(*BUILD, "-o", "out", flag, "./out/shaders.h")
    spvgen(*BUILD, "-o", "out", cwd=site)
    (site / "alias").symlink_to("out")
    for path in ("alias/shaders.json", "out/.shaders.outputs"):
        check(*BUILD, "-o", "out", flag, path)  # up to date
        check(*BUILD, "-o", "elsewhere", flag, path)
        check("build", "src", "-o", "out", flag, path)  # failing


def test_side_files_spare_each_other(site):
    assert "name one file" in refused(site, *BUILD, "-o", "out", "--depfile=x", "--trace=./x")


def test_a_stamp_never_loses_contents(site):
    write_tree(site, {"notes": "mine\n"})
    os.utime(site / "notes", (1000, 1000))
    spvgen(*BUILD, "-o", "out", "--stamp", "notes", cwd=site)
    assert (site / "notes").read_text() == "mine\n" and (site / "notes").stat().st_mtime > 1000
    # The run fails before it comes to read the header.
    write_tree(site, {"src/a.yaml": "a: ["})
    refused(site, *BUILD, "-o", "out", "--stamp", "inc/far.h")


@pytest.mark.parametrize(
    "command",
    [
        ["expand", "src", "-o", "common"],
        ["build", "src", "-o", "common", "--emit", "glsl"],
        ["-i", "src", "-o", "common", "-t", "cache", "--expand-only"],
    ],
)
def test_outputs_spare_a_template_behind_a_link(site, command):
    (site / "common").mkdir()
    (site / "src/near.h").rename(site / "common/near.h")
    (site / "src/near.h").symlink_to("../common/near.h")
    said = refused(site, *command)
    assert "common/near.h: error: an output would replace this file, which is an input" in said
    assert "it was read as" in said


def test_an_old_output_that_is_now_an_input_is_not_removed(site):
    write_tree(site, {"src/far.h": "#define FAR 4\n"})
    spvgen("build", "src", "-o", "out", "--emit", "spv,glsl", cwd=site)
    (site / "src/far.h").unlink()
    said = refused(site, "build", "src", "-o", "out", "--emit", "spv,glsl", "-I", "out")
    assert "out/far.h: error: this run reads a file that it would remove" in said


@pytest.mark.parametrize("name", ["shaders.c", "shaders.json", "a_1.spv", "near.h", "spv.cpp"])
def test_a_build_spares_the_users_own_files(site, name):
    write_tree(site, {f"out/{name}": "mine\n"})
    for _ in range(2):
        said = refused(site, *BUILD, "-o", "out", "--emit", "c,spv,glsl,executorch")
        assert f"out/{name}: error: an output would replace this file, which no build" in said
        assert os.listdir(site / "out") == [name]


def test_two_registries_share_a_directory_only_while_their_files_do_not_clash(site):
    write_tree(site, {"other/a_1.glsl": shader(7), "other/near.h": SOURCES["src/near.h"]})
    spvgen(*BUILD, "-o", "out", "--name", "one", "--emit", "c,spv,glsl", cwd=site)
    second = ["build", "other", "-o", "out", "--name", "two"]
    said = refused(site, *second, "--emit", "c,spv")
    assert "out/a_1.spv: error: an output would replace this file of the registry 'one'" in said
    assert "of the registry 'one'" in refused(site, "build", "other", "-o", "out", "--name=one_0")

    (site / "other/a_1.glsl").rename(site / "other/b.glsl")
    spvgen(*second, "--emit", "c,glsl", cwd=site)
    spvgen(*second, cwd=site)
    assert (site / "out/near.h").exists() and not (site / "out/b.glsl").exists()


def test_a_registry_that_was_copied_without_its_list_is_still_ours(site):
    spvgen(*BUILD, "-o", "out", cwd=site)
    shutil.copytree(site / "out", site / "copy", ignore=shutil.ignore_patterns(".*"))
    write_tree(site, {"inc/far.h": "#define FAR 5\n"})
    for out in ("copy", "out"):
        spvgen(*BUILD, "-o", out, cwd=site)
    assert read_tree(site / "copy") == read_tree(site / "out")


def test_emit_glsl_removes_its_old_files(site):
    write_tree(site, {"src/b.glsl": shader(1)})
    command = ["build", "src", "-o", "out", "--emit", "glsl"]
    spvgen(*command, cwd=site)
    (site / "src/b.glsl").unlink()
    spvgen(*command, cwd=site)
    assert sorted(read_tree(site / "out")) == ["a_1.glsl", "near.h"]


def test_a_cache_in_the_directory_vouches_for_nothing(site):
    write_tree(site, {"out/.cache/clangd/index": "", "out/a_1.glsl": "mine", "out/near.h": "mine"})
    assert "which no build has written" in refused(site, *BUILD, "-o", "out", "--emit", "glsl")


@pytest.mark.parametrize(
    "command, name",
    [
        (["expand"], "a_1.glsl"),
        (["split", "--shards", 1], "0.jobs"),
        (["build", "--emit", "spv"], "a_1.spv"),
        (["build"], "shaders.json"),
    ],
)
def test_every_command_replaces_only_bytes_that_it_wrote(site, command, name):
    command = [*command, "src", "-o", "out"]
    write_tree(site, {f"out/{name}": "mine\n", "src/far.h": "#define FAR 3\n"})
    assert "which no build has written" in refused(site, *command)
    (site / "out" / name).unlink()
    contents = set()
    for number in (1, 2):
        write_tree(site, {"src/a.glsl": shader(" + ".join(["data[1]"] * number))})
        spvgen(*command, cwd=site)
        contents.add((site / "out" / name).read_bytes())
    assert len(contents) == 2
    write_tree(site, {**SOURCES, f"out/{name}": "tuned\n"})
    assert "which was changed after spvgen wrote it" in refused(site, *command)


def test_a_changed_output_is_restored_and_the_change_is_kept(site):
    spvgen(*BUILD, "-o", "out", cwd=site)
    good = read_tree(site / "out")
    write_tree(site, {"out/shaders.h": "tuned\n"})
    kept = spvgen(*BUILD, "-o", "out", cwd=site).stderr.split()[-1]
    assert read_tree(site / "out") == good and (site / kept).read_text() == "tuned\n"
    assert spvgen(*BUILD, "-o", "out", cwd=site).stderr == ""


def test_an_old_output_that_was_changed_stays(site):
    spvgen(*BUILD, "-o", "out", "--emit", "spv,glsl", cwd=site)
    write_tree(site, {"out/near.h": "mine now\n"})
    for _ in range(2):
        spvgen(*BUILD, "-o", "out", "--emit", "spv", cwd=site)
        assert sorted(read_tree(site / "out")) == ["a_1.spv", "near.h"]


def test_outputs_whose_line_ends_git_changed_are_still_ours(site):
    command = ["build", "src", "-o", "out", "--emit", "glsl"]
    spvgen(*command, cwd=site)
    for name in ("near.h", "a_1.glsl", ".shaders.outputs"):
        path = site / "out" / name
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    write_tree(site, {"src/near.h": "#define NEAR 9\n", "src/a.yaml": variants("a", [2])})
    spvgen(*command, cwd=site)
    assert sorted(read_tree(site / "out")) == ["a_2.glsl", "near.h"]
    assert (site / "out/near.h").read_bytes() == b"#define NEAR 9\n"


def test_a_run_removes_only_what_runs_of_its_sources_wrote(tmp_path):
    site = write_tree(tmp_path / "one", {"x/a.glsl": shader(1), "y/b.glsl": shader(2)})

    def files_after(operand):
        spvgen("build", operand, "-o", "out", "--emit", "glsl", cwd=site)
        return sorted(read_tree(site / "out"))

    assert files_after("x") == ["a.glsl"]
    assert files_after("y") == files_after("x") == ["a.glsl", "b.glsl"]
    site = site.rename(tmp_path / "moved")
    (site / "y/b.glsl").rename(site / "y/c.glsl")
    assert files_after(site / "y") == ["a.glsl", "c.glsl"]


def test_a_list_of_version_1_vouches_for_the_files_that_it_names(site):
    old = {"a_1.glsl": "old", "gone.glsl": "old", "mine.glsl": "mine"}
    listed = "spvgen outputs 1\na_1.glsl\ngone.glsl\n../keep.txt\n"
    write_tree(site / "out", {**old, ".shaders.outputs": listed})
    write_tree(site, {"other/b.glsl": shader(1)})
    spvgen("build", "other", "-o", "out", "--emit", "glsl", cwd=site)
    assert set(read_tree(site / "out")) == {*old, "b.glsl"}
    spvgen("build", "src", "-o", "out", "--emit", "glsl", cwd=site)
    assert set(read_tree(site / "out")) == {"a_1.glsl", "b.glsl", "mine.glsl", "near.h"}
    assert "#version" in (site / "out/a_1.glsl").read_text() and (site / "keep.txt").exists()


def test_an_output_named_as_for_glslc_is_not_made_a_directory(tmp_path):
    write_tree(tmp_path, {"a.comp": shader(1)})
    said = spvgen("build", "a.comp", "-o", "a.spv", cwd=tmp_path, status=2).stderr
    assert "-o names a directory" in said and os.listdir(tmp_path) == ["a.comp"]
    for out in ("a.spv/", "a.spv"):
        spvgen("build", "a.comp", "-o", out, cwd=tmp_path)


def test_a_file_that_was_not_declared_is_refused(site):
    command = ["split", "src", "-Iinc", "-o", "out", "--shards=1", "--inputs=declared"]
    write_tree(site, {"declared": "".join(f"./{name}\r\n" for name in SOURCES)})
    spvgen(*command, cwd=site)
    write_tree(site, {"src/far.h": "#define FAR 4\n", "src/more/b.glsl": shader(1)})
    said = refused(site, *command)
    for name in ("src/far.h", "src/more/b.glsl"):
        assert f"{name}: error: the build reads this file, which is not a declared input" in said
