"""The corners of variant files, and what is said about each mistake."""

import json
import re

import pytest
from trees import SHADER, assert_error, entry, expand, names, run_list

COMBINATION = "{combination: {parameter_names: [A, B], combos: %s}}"
HEAD = "t:\n  parameter_names_with_default_values:\n"

# name: (variant file, line, what the message holds...)
MISTAKES = {
    "same name": (entry(items="\n  - NAME: a\n  - NAME: a"), 6, "'a'", "t.yaml:5"),
    "same suffix": (entry(forall="{A: [{VALUE: 1}, {VALUE: '1'}]}"), 4, "'t_1'", "same suffixes"),
    "name of a template": (entry(items="[{NAME: other}]"), 4, "'other'", "in/other.glsl"),
    "reversed range": (entry(forall="{A: [{RANGE: [4, 1]}]}"), 3, "'A' has no choices"),
    "empty axis": (entry(forall="{A: []}"), 3, "'A' has no choices"),
    "no combos": (entry(forall=COMBINATION % "[]"), 3, "no choices"),
    "short combo": (entry(forall=COMBINATION % "[{parameter_values: [1]}]"), 3, "length 1"),
    "combination beats item": (
        entry("{A: 0}", COMBINATION % "[{parameter_values: [1, 2]}]", "[{NAME: t, A: 5}]"),
        4,
        "'A' is also set by a combination",
    ),
    "entry key": (
        entry().replace("variant_forall", "variants_forall"),
        3,
        "'generate_variants_forall'",
        "did you mean 'generate_variant_forall'",
    ),
    "item key": (entry(forall="{A: [{VALUE: 1, suffix: x}]}"), 3, "did you mean 'SUFFIX'"),
    "combo key": (
        entry(forall=COMBINATION % "[{parameter_values: [1, 2], SUFFIX: x}]"),
        3,
        "did you mean 'suffix'",
    ),
    "parameter": (entry("{WIDTH: 1}", items="[{NAME: t, WIDHT: 2}]"), 4, "did you mean 'WIDTH'"),
    "parameter of an item's own axis": (
        entry(items="[{NAME: t, A: 1, generate_variant_forall: {A: [{VALUE: 2}]}}]"),
        4,
        "unknown parameter 'A'",
    ),
    "template": (entry(stem="ohter"), 1, "'ohter'", "did you mean 'other'"),
    "file name for stem": (entry(stem="t.glsl"), 1, "first dot: 't'"),
    "value and range": (entry(forall="{A: [{VALUE: 1, RANGE: [1, 2]}]}"), 3, "both"),
    "neither": (entry(forall="{A: [{SUFFIX: x}]}"), 3, "VALUE or RANGE"),
    "bare choice": (entry(forall="{A: [half]}"), 3, "- VALUE: half"),
    "range of floats": (entry(forall="{A: [{RANGE: [1, 2.0]}]}"), 3, "two integers"),
    "range of three": (entry(forall="{A: [{RANGE: [1, 2, 3]}]}"), 3, "two integers"),
    "null suffix": (entry(forall="{A: [{VALUE: 1, SUFFIX: }]}"), 3, "SUFFIX is null"),
    "null combo suffix": (
        entry(forall=COMBINATION % "[{parameter_values: [1, 2], suffix: ~}]"),
        3,
        "suffix is null",
    ),
    "uint": (entry(forall="{A: [{VALUE: uint}]}"), 3, "uint32"),
    "no name": (entry(items="[{}]"), 4, "needs a NAME"),
    "null name": (entry(items="[{NAME: }]"), 4, "NAME has no value"),
    "default name with axes": (entry("{NAME: a}", "{}", "[{}]"), 4, "needs a NAME"),
    "no defaults": ("t:\n  shader_variants: []\n", 1, "parameter_names_with_default_values"),
    "no items": (HEAD, 1, "needs shader_variants"),
    "null items": (entry(items=""), 4, "must be a list"),
    "list at the top": ("- t\n", 1, "must be a mapping"),
    "no space after colon": (HEAD + "    A:1\n  shader_variants: []\n", 2, "space after the colon"),
    "two entries": (entry() + entry(), 5, "duplicate key 't'"),
    "equal keys in a value": (entry("{A: {1: a, 1.0: b}}"), 2, "duplicate key '1.0'"),
    "list as a key": (entry("{A: {[1]: a}}"), 2, "cannot be a key"),
    "merge key": (entry("{<<: {A: 1}}"), 2, "merge key"),
    "python tag": (entry("{A: !!python/name:os.getcwd ''}"), 2, "!!python/name:os.getcwd"),
    "negation as a tag": (HEAD + "    A: !flag\n", 3, "quote a value that starts with '!'"),
    "tuple tag on a scalar": (entry("{A: !!python/tuple 1}"), 2, "!!python/tuple"),
    "bad !!int": (entry("{A: !!int 1.5}"), 2, "'1.5' is not an integer"),
    "bad !!float": (entry("{A: !!float 0x10}"), 2, "'0x10' is not a float"),
    "huge integer": (entry("{A: 9223372036854775808}"), 2, "64-bit"),
    "equals sign": (entry("{A: =}"), 2, "quote it"),
    "timestamp": (entry("{A: 2031-04-09 10:00:00}"), 2, "timestamp"),
    "unknown alias": (entry("{A: *x}"), 2, "'*x'"),
    "alias in its anchor": (entry("{A: &x [*x]}"), 2, "'*x'"),
    "second document": (entry() + "---\n", 5, "second YAML document"),
    "tab": ("t:\n\tshader_variants: []\n", 2, "tab in the indentation"),
    "tab after a value": (HEAD + "    A: 1\n  \tB: 2\n", 4, "tab in the indentation"),
    "tab after a dash": (entry(items="\n    -\tNAME: t"), 5, "tab in the indentation"),
    "unquoted colon": (HEAD + "    A: x ? y : z\n", 3, "quote a value"),
    "unclosed quote": (HEAD + "    A: 'x\n    B: 1\n", 3, "quoted scalar"),
    "unclosed list": (HEAD + "    A: [1,\n\n", 3, "invalid YAML"),
    "missing colon": (HEAD + "    A: 1\n    B\n    C: 2\n", 4, "':'"),
    "control character": (HEAD + "    A: \x01\n", 3, "U+0001"),
    "subgroup size": (entry("{SUBGROUP_SIZE: wide}"), 2, "SUBGROUP_SIZE", "'wide'"),
    "optional": (entry(items="[{NAME: t, optional: 1}]"), 4, "true or false"),
    "optimization": (entry() + "  optimization: O2\n", 5, "none, speed or size", "'O2'"),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_mistake(tmp_path, mistake):
    text, line, *fragments = MISTAKES[mistake]
    files = {"t.glsl": SHADER, "other.glsl": SHADER, "t.yaml": text}
    assert_error(run_list(tmp_path, files, status=1), f"in/t.yaml:{line}", *fragments)


@pytest.mark.parametrize(
    "line", ["\u00a0   A: 1", "    A:\u00a01", "    A: 1\u00a0# c", "    A: 1\u00a0"]
)
def test_a_no_break_space_is_named(tmp_path, line):
    files = {"t.yaml": f"{HEAD}{line}\n  shader_variants: []\n"}
    messages = run_list(tmp_path, files, status=None).stderr
    assert re.search(r"t.yaml:3:\d+: warning: a no-break space", messages), messages


def test_an_entry_in_two_files(tmp_path):
    files = {"t.glsl": SHADER, "a.yaml": entry(), "b.yaml": "\n" + entry()}
    assert_error(run_list(tmp_path, files, status=1), "in/b.yaml:2", "in/a.yaml:1")


def test_each_broken_file_is_reported(tmp_path):
    result = run_list(tmp_path, {"a.yaml": "[", "b.yaml": "x"}, status=1)
    assert_error(result, "in/a.yaml:1")
    assert_error(result, "in/b.yaml:1")


@pytest.mark.parametrize(
    "name", ["../up", "/abs", "a\\b", "C:x", "..", ".cache", "", 'q"', "a*/", "a\nb", "a\0b", "a?"]
)
def test_a_name_must_be_a_portable_file_name(tmp_path, name):
    files = {"t.glsl": SHADER, "t.yaml": entry(items=json.dumps([{"NAME": name}]))}
    assert_error(run_list(tmp_path, files, status=1), "in/t.yaml:4", "invalid variant name")


def test_a_suffix_is_checked_like_a_name(tmp_path):
    files = {"t.glsl": SHADER, "t.yaml": entry(forall="{A: [{VALUE: X / Y}]}")}
    assert_error(run_list(tmp_path, files, status=1), "in/t.yaml:4", "'t_X / Y'")


# name: (variant file, template, the text of each variant)
CORNERS = {
    "number as a range's suffix": (
        entry(forall="{A: [{RANGE: [-1, -1], SUFFIX: 7}, {RANGE: [2, 2], SUFFIX: 0}]}"),
        "${A}",
        {"t_7_-1": "-1", "t_2": "2"},
    ),
    "range at the end of the integers": (
        entry(forall=f"{{A: [{{RANGE: [{2**63 - 1}, {2**63 - 1}]}}]}}"),
        "${A}",
        {f"t_{2**63 - 1}": str(2**63 - 1)},
    ),
    "null value": (entry(forall="{A: [{VALUE: }]}"), "${A}", {"t_None": "None"}),
    "variant name without axes": (entry(), "${VARIANT_NAME}", {"t": "t"}),
    "variant name already set": (entry("{VARIANT_NAME: x}"), "${VARIANT_NAME}", {"t": "x"}),
    "variant name with axes": (
        entry("{VARIANT_NAME: x}", "{VARIANT_NAME: [{VALUE: y}]}"),
        "${VARIANT_NAME}",
        {"t_y": "t"},
    ),
    "default name": (entry("{NAME: d}", items="[{}]"), "${NAME}", {"d": "d"}),
    "number as a name": (entry(items="[{NAME: 0x10}]"), "${NAME + 1}", {"16": "17"}),
    "boolean words as names": (
        entry("{ON: 1, YES: 2}", "{NO: [{VALUE: 3}]}", "[{NAME: t, YES: 4}]"),
        "${(ON, YES, NO)}",
        {"t_3": "(1, 4, 3)"},
    ),
    "faults of an axis that is not in use": (
        entry(forall="{A: [{VALUE: int}], B: []}", items="[{NAME: t, A: 1, B: 2}]"),
        "${A + B}",
        {"t": "3"},
    ),
    "path of the variant file": (entry(), "${YAML_SRC_FULLPATH}", {"t": "in/t.yaml"}),
    "tags": (
        entry("{A: [!!str 010, !!int '0x1f', !!float 1e-5, !!float 3, !!str , 2031-04-09]}"),
        "${A[:5]} ${A[5]}",
        {"t": "['010', 31, 1e-05, 3.0, ''] 2031-04-09"},
    ),
    "aliased axes": (
        entry(forall="{A: &both [{VALUE: 1}], B: *both}"),
        "${A + B}",
        {"t_1_1": "2"},
    ),
    "subgroup size as int() takes it": (
        entry(forall="{SUBGROUP_SIZE: [{VALUE: 8.9}, {VALUE: ' 1_6', SUFFIX: s}, {VALUE: -4}]}"),
        "x",
        {
            "t_8.9": "// REQUIRED_SUBGROUP_SIZE = 8\nx",
            "t_s": "// REQUIRED_SUBGROUP_SIZE = 16\nx",
            "t_-4": "x",
        },
    ),
}


@pytest.mark.parametrize("corner", CORNERS)
def test_corner(tmp_path, corner):
    text, template, expected = CORNERS[corner]
    files = expand(tmp_path, {"t.glsl": template, "t.yaml": text})
    assert files == {f"{name}.glsl": line + "\n" for name, line in expected.items()}


@pytest.mark.parametrize("text", ["", "# later\n", "---\n", entry(items="[]", stem="absent")])
def test_a_file_may_give_no_variants(tmp_path, text):
    assert names(tmp_path, {"t.glsl": SHADER, "t.yaml": text}) == ["t"]


def test_a_reversed_range_beside_other_choices_gets_a_warning(tmp_path):
    files = {"t.glsl": SHADER, "t.yaml": entry(forall="{A: [{VALUE: 0}, {RANGE: [4, 1]}]}")}
    result = run_list(tmp_path, files)
    assert result.stdout == "t_0\n"
    assert "warning: this RANGE ends before it starts" in result.stderr
