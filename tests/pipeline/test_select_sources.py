"""Choosing shaders by the file that they are made from, or by a header that they include."""

import pytest
from shaders import shader, variants
from support import read_tree, spvgen, write_tree

SOURCES = {
    "src/unary_op.glsl": shader("${N}", "$if N == 2:", '  #include "outer.glslh"'),
    "src/unary_op.yaml": variants("unary_op", [1, 2]).replace("NAME: unary_op", "NAME: abs"),
    "src/deep/binary.glsl": shader("${1}", '#include "inner.h"'),
    "src/plain.comp": shader(1, '#include "far.h"'),
    "src/outer.glslh": '#include "${"inner"}.h"\n',
    "src/inner.h": "// nothing\n",
    "src/unused.h": "",
    "inc/far.h": "// nothing\n",
}


@pytest.fixture
def site(tmp_path):
    return write_tree(tmp_path, SOURCES)


def listed(site, *arguments):
    return sorted(spvgen("list", *arguments, "-I", site / "inc", cwd=site).stdout.split())


@pytest.mark.parametrize(
    "words, expected",
    [
        (["unary_op", "unary_op.glsl", "unary_op.yaml", "./src/unary_op.glsl"], ["abs_1", "abs_2"]),
        (["deep/binary.glsl", "inc/../src/deep/binary.glsl"], ["binary"]),
        (["outer.glslh"], ["abs_2"]),
        (["inner.h"], ["abs_2", "binary"]),
        (["inc/far.h", "plain.comp"], ["plain"]),
    ],
)
def test_source(site, words, expected):
    for word in words:
        assert listed(site, "src", "--source", word) == expected, word


def test_sources_add_up_and_narrow_what_other_flags_pick(site):
    assert listed(site, "src", "--source=outer.glslh", "--source=far.h") == ["abs_2", "plain"]
    assert listed(site, "src", "--source=inner.h", "--only=^abs") == ["abs_2"]


def test_a_template_or_header_as_an_operand(site):
    assert listed(site, "src/unary_op.glsl") == ["abs_1", "abs_2"]
    assert listed(site, "src/unary_op.yaml") == ["abs_1", "abs_2"]
    assert listed(site, "src/inner.h") == ["abs_2", "binary"]
    assert listed(site, "src", "src/deep/binary.glsl") == ["binary"]
    assert "2 shaders, 0 errors" in spvgen("check", "unary_op.glsl", cwd=site / "src").stdout


def test_what_picks_nothing_is_an_error(site):
    def error(*flags):
        return spvgen("list", "src", *flags, cwd=site, status=1).stderr

    assert "did you mean 'unary_op.glsl'" in error("--source=unary_ops.glsl")
    assert "no chosen shader is made from 'unused.h'" in error("--source=unused.h")
    assert "'op.glsl'" in error("--source=op.glsl")
    assert "write --source unary_op.glsl" in error("--only=unary_op")


def test_only_the_faults_of_chosen_shaders_count(site):
    write_tree(site, {"src/bad.glsl": shader("${undefined}", '#include "outer.glslh"')})
    spvgen("check", "src", "-I", "inc", "--source=far.h", cwd=site)
    assert "bad.glsl" in spvgen("check", "src", "--source=inner.h", cwd=site, status=1).stderr


def test_a_build_sees_a_new_user(site):
    command = ["build", "src", "-I", "inc", "-o", "out", "--emit=spv", "--source=inner.h"]
    spvgen(*command, cwd=site)
    assert sorted(read_tree(site / "out")) == ["abs_2.spv", "binary.spv"]
    write_tree(site, {"inc/far.h": '#include "../src/inner.h"\n'})
    spvgen(*command, cwd=site)
    assert sorted(read_tree(site / "out")) == ["abs_2.spv", "binary.spv", "plain.spv"]


@pytest.mark.parametrize("command", [["expand"], ["inspect", "--glsl"]])
def test_commands_that_take_one_variant(site, command):
    assert "value = 2" in spvgen(*command, "src", "--source=outer.glslh", cwd=site).stdout
    said = spvgen(*command, "src/unary_op.glsl", cwd=site, status=2).stderr
    assert "that is 2 shaders; choose one with --variant: abs_1, abs_2" in said


def test_diff_means_the_file_in_both_trees(site):
    edits = {"src/deep/binary.glsl": shader(5), "src/unary_op.glsl": shader(6)}
    write_tree(site / "new", {**SOURCES, **edits})
    for word in ["new/src/deep/binary.glsl", "src/deep/binary.glsl", "binary"]:
        said = spvgen("diff", "src", "new/src", "--source", word, cwd=site).stdout
        assert "0 added, 0 removed, 1 changed" in said
    spvgen("diff", "src", "new/src", "--source=nothing", cwd=site, status=1)
