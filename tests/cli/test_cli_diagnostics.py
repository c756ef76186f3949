"""How errors look: their place, their excerpt, merging over variants, and the three forms."""

import json
import re
import subprocess
import sys

import pytest
from cli_support import ADD_GLSL, COMMON, TREE
from support import ROOT, SPVGEN, spvgen, write_tree

GRID_YAML = """\
t:
  parameter_names_with_default_values:
    SAME: 1
  generate_variant_forall:
    DTYPE: [{VALUE: float}, {VALUE: half}]
    STORAGE: [{VALUE: buffer}, {VALUE: texture}]
    N: [{RANGE: [1, 15]}]
  shader_variants:
    - NAME: t
"""


@pytest.fixture
def errors(tmp_path):
    def check(files, *flags):
        write_tree(tmp_path / "in", files)
        return spvgen("check", "in", *flags, status=1, cwd=tmp_path).stderr

    return check


def test_a_glsl_error_shows_the_authored_line_a_caret_and_the_expansion(errors):
    broken = ADD_GLSL.replace("+ offset", "+ ofset")
    assert errors({**TREE, "add.glsl": broken}, "--only", "add_float", "--max-errors=1").startswith(
        "in/add.glsl:11:62: error: 'ofset' : undeclared identifier\n"
        "       11 |     data[thread()] += ${buffer_scalar_type(DTYPE)}(${STEP} + ofset);\n"
        "          |                                                              ^\n"
        " expanded |     data[thread()] += float(1 + ofset);\n"
        "  note: did you mean 'offset'?\n"
        "  note: in variant 'add_float'\n"
    )


def test_an_error_in_a_header_has_its_include_chain_and_is_printed_once(errors):
    files = {"common.glslh": '\n#include "inner.glslh"\n' + COMMON, "inner.glslh": "int a = b;\n"}
    text = errors({**TREE, **files})
    assert text.count("undeclared identifier") == 1
    assert re.findall(r"(?m)^in/(\S+?:\d+).*: (error|note)", text)[:3] == [
        ("inner.glslh:1", "error"),
        ("common.glslh:2", "note"),
        ("add.glsl:2", "note"),
    ]
    assert "in all 4 variants, first 'add_float'" in text


MACROS = """\
// typo
#define INNER(x) \\
  ((x) + /* typo */ \\
   ${"typo"})
#define OUTER(x) INNER(x)
#define SUM(a, b) ((a) + (b))
#define OPEN 1 +
#define UNUSED typo
"""


@pytest.mark.parametrize(
    "expression, places",
    [
        ("OUTER(1)", ["m.glslh:4: error", "t.glsl:3: note"]),
        ("SUM(\n  typo,\n  2)", ["t.glsl:4: error"]),
        ("SUM(1, true)", ["t.glsl:3: error", "m.glslh:6: note"]),
        ("OPEN", ["t.glsl:3: error", "m.glslh:7: note"]),
        ("typo + OUTER(1)", ["t.glsl:3: error"]),
    ],
)
def test_an_error_is_followed_into_macros(errors, expression, places):
    source = f'#version 450\n#include "m.glslh"\nvoid main() {{ int a = {expression}; }}\n'
    text = errors({"t.glsl": source, "m.glslh": MACROS}, "--max-errors=1")
    found = re.findall(r"(?m)^in/(\S+?:\d+)[:\d]*(: \w+):", text)
    assert list(map("".join, found)) == places, text


@pytest.mark.parametrize(
    "condition, note",
    [
        ("True", "in all 60 variants, first 't_float_buffer_1'; all have SAME=1"),
        ("DTYPE == 'half'", "in 30 of 60 variants, first 't_half_buffer_1'; all have DTYPE=half"),
        (
            "N == 7 and STORAGE == 'texture'",
            "in 2 of 60 variants, first 't_float_texture_7'; all have STORAGE=texture, N=7",
        ),
    ],
)
def test_a_shared_error_names_the_values_that_set_its_variants_apart(errors, condition, note):
    text = errors({"t.glslh": f"$if {condition}:\n  ${{NOPE}}\n", "t.yaml": GRID_YAML})
    assert text.count("error:") == 1
    assert text.endswith(f"  note: {note}\n")


def test_the_number_of_errors_shown_is_bounded(errors):
    files = {"t.glslh": '$raise Exception(NAME + " is wrong")\n', "t.yaml": GRID_YAML}
    text = errors(files)
    assert text.count(": error: ") == 20 and "40 more errors" in text
    assert errors(files, "--max-errors", "0").count(": error: ") == 60


@pytest.mark.parametrize(
    "before, width",
    [("\ta\t", 8), ("é", 1), ("e\u0301", 1), ("漢字", 4), ("\x1b", len("<U+001B>"))],
)
def test_the_caret_stands_under_its_column(errors, before, width):
    caret_line = errors({"t.glslh": before + "${NOPE}\n"}).splitlines()[2]
    assert caret_line.split("| ")[1] == " " * (width + len("${")) + "^"


def test_a_long_line_is_cut_around_the_caret(errors):
    _, line, caret = errors({"t.glslh": "é" * 5000 + "${NOPE}" + "é" * 5000}).splitlines()[:3]
    assert len(line) < 250 and "\ufffd" not in line
    assert line[caret.index("^"):].startswith("NOPE")


@pytest.mark.parametrize("encoding, newline", [("utf-8-sig", "\r\n"), ("utf-16", "\r")])
def test_the_excerpt_does_not_depend_on_how_the_file_was_saved(errors, encoding, newline):
    text = "one\ntwo é ${NOPE}\nthree\n"
    saved = text.replace("\n", newline).encode(encoding)
    assert errors({"t.glslh": saved}) == errors({"t.glslh": text})


def test_users_text_cannot_steer_the_terminal_or_forge_a_diagnostic(errors):
    source = '$raise Exception("\\x1b[2J\\x9b\\u202e\\r\\nx.c:1: error: forged") # \x07\n'
    text = errors({"\x1b[31m\nt/t.glslh": source})
    assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]", text)
    assert "<U+001B>[2J<U+009B><U+202E>" in text
    assert len(re.findall(r"(?m)^\S.*: error: ", text)) == 1
    (line,) = errors({}, "--diagnostics=json").splitlines()
    assert line.isascii() and "\x1b[2J\x9b\u202e\r\n" in json.loads(line)["message"]


def test_msvc_form(errors):
    text = errors({"t.glslh": "\n${NOPE}\n"}, "--diagnostics", "msvc")
    assert text.startswith("in/t.glslh(2,3): error: ")


def test_json_form(errors):
    files = {"t.glslh": "$if DTYPE == 'half':\n  ${STORGE}\n", "t.yaml": GRID_YAML}
    (error,) = map(json.loads, errors(files, "--diagnostics=json", "--color=always").splitlines())
    assert [error[key] for key in ("severity", "path", "line", "column", "warning")] == [
        "error", "in/t.glslh", 2, 5, None,
    ]  # fmt: skip
    assert "'STORAGE'" in error["notes"][0]["message"]
    assert len(error["variants"]) == 30
    assert error["common_parameters"] == {"DTYPE": "half", "SAME": 1}
    assert error["telling_parameters"] == {"DTYPE": "half"}


def test_a_usage_error_follows_a_later_diagnostics_flag():
    error = json.loads(spvgen("list", "--nope", "--diagnostics=json", status=2).stderr)
    assert (error["path"], error["message"]) == (None, "unknown flag '--nope'")


def test_planted_errors_are_found_where_they_were_planted():
    command = [sys.executable, ROOT / "bench" / "plant_errors.py", ROOT / "templates", "--count=5"]
    result = subprocess.run([*command, "--spvgen", *SPVGEN], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "5 of 5" in result.stdout
