"""The line-ending harness: however a file was saved, it gives what the clean file gives.

That means the same text, the same SPIR-V, and the same lines in errors.
"""

import array
import itertools
import os
import re

import pytest
from cases import CASES, run_case
from support import FIXTURES, GLSLC, ROOT, read_tree, spvgen, write_tree

GOOD = FIXTURES / "line_endings" / "good"
BROKEN = FIXTURES / "line_endings" / "broken"


def mix_line_ends(text):
    ends = itertools.cycle(["\r", "\r\n", "\n"])
    lines = text.split("\n")
    pieces = []
    for line, following in zip(lines, lines[1:]):
        end = next(ends)
        # A CR would join the line end of an empty line after it, and no reader could part them.
        pieces += [line, "\r\n" if end == "\r" and not following else end]
    return "".join(pieces) + lines[-1]


def drop_final_newline(text):
    """An empty last line is content, and stays."""
    return text[:-1] if text.endswith("\n") and text.splitlines()[-1] else text


FORMS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "mixed": lambda text: mix_line_ends(text).encode(),
    "cr-cr-lf": lambda text: text.replace("\n", "\r\r\n").encode(),
    "utf-8-bom": lambda text: text.encode("utf-8-sig"),
    "utf-16-le": lambda text: ("\ufeff" + text.replace("\n", "\r\n")).encode("utf-16-le"),
    "utf-16-be": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "no-final-newline": lambda text: drop_final_newline(text).encode(),
}
every_form = pytest.mark.parametrize("form", FORMS)


def save_as(form, source, destination):
    """Copies a tree, hidden files too, in one of FORMS or as "clean"."""
    encode = str.encode if form == "clean" else FORMS[form]
    files = {
        path.relative_to(source): encode(path.read_text("utf-8-sig"))
        for path in source.rglob("*")
        if path.is_file()
    }
    return write_tree(destination, files)


# Text


@pytest.fixture(scope="module", params=CASES, ids=lambda case: case.name)
def case_and_messages(request, tmp_path_factory):
    case = request.param
    return case, run_case(case, case, tmp_path_factory.mktemp("clean"))


@every_form
def test_conformance_case(case_and_messages, form, tmp_path):
    case, clean_messages = case_and_messages
    save_as(form, case / "in", tmp_path / "in")
    assert run_case(case, tmp_path, tmp_path) == clean_messages


def expand(form, source, directory, *arguments):
    save_as(form, source, directory)
    spvgen("expand", *arguments, "-o", "../out", cwd=directory)
    return read_tree(directory.parent / "out")


@every_form
def test_text_of_our_kernels(form, tmp_path):
    clean = expand("clean", ROOT / "templates", tmp_path / "a" / "in", ".")
    assert clean
    assert expand(form, ROOT / "templates", tmp_path / "b" / "in", ".") == clean


@every_form
def test_multi_line_define_inside_an_if(form, tmp_path):
    files = expand(form, GOOD, tmp_path / "tree", "in", "--keep", "keep.txt")
    assert "scale_unused.glsl" not in files
    assert b"\n#define APPLY(x) \\\n  ((x) * 3u + \\\n   7000001u)\n" in files["scale_affine.glsl"]
    assert b"\n#define HELP(x) \\\n  ((x) + 7000003u)\n\nvoid" in files["scale_toggle.glsl"]
    assert files["mixing.glslh"] == (GOOD / "in" / "mixing.glslh").read_bytes()


@every_form
def test_line_of_a_keep_list_error(form, tmp_path):
    write_tree(tmp_path / "clean", {"in/a.glsl": "#version 450\n", "keep": "# used\n\na\nb\n"})
    directory = save_as(form, tmp_path / "clean", tmp_path / "saved")
    result = spvgen("list", "in", "--keep", "keep", cwd=directory, status=1)
    assert "keep:4:1: error: no variant is named 'b'" in result.stderr


# SPIR-V


@pytest.fixture(scope="module")
def compiler(tmp_path_factory):
    """The flags that give this spvgen a working compiler."""
    if os.environ.get("SPVGEN_WITH_SHADERC") != "0" and not os.environ.get("SPVGEN_COMMAND"):
        return []
    probe = write_tree(
        tmp_path_factory.mktemp("probe"), {"in/a.glsl": "#version 450\nvoid main() {}\n"}
    )
    for flags in [[], ["--use-glslc", "--glslc", GLSLC]] if GLSLC else [[]]:
        result = spvgen("build", "in", "-o", "out", *flags, cwd=probe, status=None)
        if result.returncode == 0:
            return flags
    assert os.environ.get("SPVGEN_COMMAND") or not GLSLC, result.stderr
    pytest.skip(f"this spvgen has no compiler that it can run: {result.stderr.strip()}")


def build(form, source, directory, *arguments, status=0):
    save_as(form, source, directory)
    flags = ["-I", "include", "-o", "out", "--emit", "spv", "-O0", "--no-cache"]
    return spvgen("build", "in", *flags, *arguments, cwd=directory, status=status)


@pytest.fixture(scope="module")
def clean_spirv(compiler, tmp_path_factory):
    directory = tmp_path_factory.mktemp("clean")
    build("clean", GOOD, directory, "--keep", "keep.txt", *compiler)
    return read_tree(directory / "out")


def test_every_macro_reaches_the_spirv(clean_spirv):
    found = {
        name: {word - 7000000 for word in array.array("I", module) if word // 10 == 700000}
        for name, module in clean_spirv.items()
    }
    assert found == {
        "scale_affine.spv": {1, 3, 4, 5},
        "scale_toggle.spv": {2, 3, 4, 5},
        "fill.spv": {5, 6, 7},
    }


@every_form
def test_spirv(form, compiler, clean_spirv, tmp_path):
    build(form, GOOD, tmp_path, "--keep", "keep.txt", *compiler)
    assert read_tree(tmp_path / "out") == clean_spirv


@pytest.mark.parametrize("form", ["clean", *FORMS])
def test_lines_of_glsl_errors(form, compiler, tmp_path):
    planted = [
        (name, number, word)
        for name, content in read_tree(BROKEN).items()
        for number, line in enumerate(content.decode().splitlines(), 1)
        for word in re.findall(r"missing_\w+", line)
    ]
    assert len(planted) == 4
    result = build(form, BROKEN, tmp_path, *compiler, status=1)
    for name, number, word in planted:
        assert re.search(rf"{name}:{number}(:\d+)?: error: .*{word}", result.stderr), result.stderr
