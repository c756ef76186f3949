"""--only, --keep, --variant and --optional."""

import json
import os

import pytest
from support import spvgen, write_tree
from trees import SHADER, assert_error, entry, expand, names, run_list

ALL = ["add_float", "add_half", "madd_float", "madd_half", "tile_[1, 2]", "softmax"]
FILES = {
    "t.glsl": SHADER,
    "softmax.glsl": SHADER,
    "common.glslh": "",
    "t.yaml": entry(
        forall="{T: [{VALUE: float}, {VALUE: half}]}",
        items="[{NAME: add}, {NAME: madd}, {NAME: 'tile_[1, 2]', T: x}]",
    ),
}


def keep(directory, text, *arguments, status=0):
    write_tree(directory, {"keep.txt": text})
    return run_list(directory, FILES, "--keep", "keep.txt", *arguments, status=status)


@pytest.mark.parametrize(
    "patterns, expected",
    [
        ([], ALL),
        (["add_h"], ["add_half", "madd_half"]),
        (["^add"], ["add_float", "add_half"]),
        (["max$", r"^(?!m)\w+_float"], ["add_float", "softmax"]),
    ],
)
def test_only_searches_names(tmp_path, patterns, expected):
    assert names(tmp_path, FILES, *(f"--only={pattern}" for pattern in patterns)) == expected


@pytest.mark.parametrize(
    "text, expected",
    [
        ("softmax\nadd_half\nsoftmax\n", ["add_half", "softmax"]),
        ("# spvgen keep-list 1\n\n  add_half\t# hot\n#softmax\n", ["add_half"]),
        ("# spvgen keep-list for the demo\nsoftmax", ["softmax"]),
        ("\u00a0softmax\u00a0# pasted\n", ["softmax"]),
        ("add_*", ["add_float", "add_half"]),
        ("?add_[!f]*", ["madd_half"]),
        ("[a-m]*_float", ["add_float", "madd_float"]),
        ("tile_[1, 2]", ["tile_[1, 2]"]),
        ("*", ALL),
    ],
)
def test_keep_list(tmp_path, text, expected):
    assert keep(tmp_path, text).stdout.splitlines() == expected


def test_selections_add_up(tmp_path):
    write_tree(tmp_path, {"more.txt": "madd_half\n", "empty.txt": ""})
    more = ["--only", "soft", "--keep", "more.txt", "--keep", "empty.txt"]
    assert keep(tmp_path, "add_float\n", *more).stdout == "add_float\nmadd_half\nsoftmax\n"


def test_headers_stay_and_other_shaders_are_not_expanded(tmp_path):
    files = {**FILES, "broken.glsl": SHADER + "${UNDEFINED}"}
    assert sorted(expand(tmp_path, files, "--only", "soft")) == ["common.glslh", "softmax.glsl"]


@pytest.mark.parametrize(
    "text, place, fragments",
    [
        ("softmax\n add_flaot\n", "keep.txt:2:2", ["'add_flaot'", "did you mean 'add_float'"]),
        ("add\n", "keep.txt:1:1", ["did you mean 'add_float', 'add_half'"]),
        ("softmax\nsfotmax*\n", "keep.txt:2:1", ["matches no shader", "did you mean 'softmax'"]),
        ("dd_*\n", "keep.txt:1:1", ["matches no shader", "'add_float'"]),
        ("add_[f\n", "keep.txt:1:1", ["matches no shader"]),
        ("common\n", "keep.txt:1:1", ["header"]),
        ("# nothing\n", "keep.txt", ["names no shader"]),
        ("# spvgen keep-list 2\nsoftmax\n", "keep.txt:1", ["version 2"]),
    ],
)
def test_faulty_keep_list(tmp_path, text, place, fragments):
    assert_error(keep(tmp_path, text, status=1), place, *fragments)


def test_a_keep_list_cannot_be_a_pipe(tmp_path):
    os.mkfifo(tmp_path / "keep")
    assert_error(run_list(tmp_path, FILES, "--keep", "keep", status=1), "keep", "a pipe")


@pytest.mark.parametrize(
    "flag, pattern, fragments",
    [
        ("--only", "^sofmax$", ["matches no shader", "did you mean 'softmax'"]),
        ("--only", "common", ["matches no shader"]),
        ("--only", "*_half", ["not a valid regular expression", "'.*'"]),
        ("--optional", "_hlaf", ["--optional '_hlaf' matches no shader", "'add_half'"]),
    ],
)
def test_faulty_pattern(tmp_path, flag, pattern, fragments):
    assert_error(run_list(tmp_path, FILES, flag, pattern, status=1), "spvgen", *fragments)


def test_variant_takes_an_exact_name(tmp_path):
    write_tree(tmp_path, FILES)
    assert spvgen("expand", tmp_path, "--variant", "add_half").stdout == SHADER
    result = spvgen("expand", tmp_path, "--variant", "add_hal", status=1)
    assert_error(result, "spvgen", "did you mean 'add_half'")


def test_optional_marks_without_selecting(tmp_path):
    listing = run_list(tmp_path, FILES, "--json", "--optional", "half", "--only", "^add").stdout
    marks = {shader["name"]: shader["optional"] for shader in json.loads(listing)["shaders"]}
    assert marks == {"add_float": False, "add_half": True}


def test_selection_works_with_the_python_flags(tmp_path):
    write_tree(tmp_path, {"keep.txt": "softmax\n"})
    write_tree(tmp_path / "in", FILES)
    flags = ["-i", "in", "-o", "out", "-t", "cache", "--expand-only"]
    spvgen(*flags, "--keep", "keep.txt", "--only", "^add_h", cwd=tmp_path)
    written = sorted(path.name for path in (tmp_path / "out").glob("*.glsl"))
    assert written == ["add_half.glsl", "softmax.glsl"]


def test_every_listed_name_keeps_its_own_shader(tmp_path):
    odd = ["a", "a #2", "#3", "a #2 #4", "b[x]", "c\u00a0d", "# c"]
    items = json.dumps([{"NAME": name} for name in odd], ensure_ascii=False)
    files = {"t.glsl": SHADER, "t.yaml": entry(items=items)}

    def kept(text):
        write_tree(tmp_path, {"keep.txt": text})
        return run_list(tmp_path, files, "--keep", "keep.txt").stdout.split("\n")[:-1]

    assert kept(run_list(tmp_path, files).stdout) == odd
    for name in odd:
        assert kept(f"{name}\n") == [name]
    assert kept("  a #2  # a comment\n#4\n") == ["a #2"]
