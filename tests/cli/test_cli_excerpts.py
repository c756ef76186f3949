"""What an error quotes after #line, what print() may send, and that equal runs say the same."""

import re

import pytest
from shaders import variants
from support import spvgen, write_tree

FAULT = "void main() { float val = missing; }"


def errors_of(tmp_path, lines, **files):
    write_tree(tmp_path, {"src/a.comp": "\n".join(lines) + "\n", **files})
    return spvgen("build", "src", "-o", "out", cwd=tmp_path, status=1).stderr


@pytest.mark.parametrize("before, called", [
    (["#line 1", "float a;", "float b;"], "a.comp:3"),
    (["float a;", "  #  line 900"], "a.comp:900"),
    (['#line 1 "other.comp"', "float a;"], "other.comp:2"),
    (["#line 2 7"], "7:2"),
    (["#line 1", "float a;", "#line 1"], "a.comp:1"),
    (["#line 10", "#if 0", "#line 1", "#endif"], "a.comp:13"),
    (["#if 1", "#line 2", "#endif"], "a.comp:3"),
    (["#line 10", "/*", "#line 1", "*/"], "a.comp:13"),
])
def test_an_error_after_line_quotes_the_line_that_has_it(tmp_path, before, called):
    said = errors_of(tmp_path, ["#version 450", *before, FAULT])
    line = len(before) + 2
    assert said.startswith(f"src/a.comp:{line}:27: error: 'missing'")
    assert re.findall(r"^ +(\d+) \| (.*)", said, re.M) == [(str(line), FAULT)]
    assert re.search(rf"the compiler calls this \S*{called}\n", said)


def test_a_header_that_renames_itself_is_still_found(tmp_path):
    header = {"src/h.glsl": f'#line 50 "made.txt"\n{FAULT}\n'}
    said = errors_of(tmp_path, ["#version 450", "#line 70", '#include "h.glsl"'], **header)
    assert said.startswith("src/h.glsl:2:27: error") and "src/a.comp:3: note: included" in said


def test_a_line_that_a_macro_numbers_is_found_by_its_token_or_not_at_all(tmp_path):
    said = errors_of(tmp_path, ["#version 450", "#define N 2", "float a;", "#line N", "", FAULT])
    assert said.startswith("src/a.comp:6:27: error")
    said = errors_of(tmp_path, ["#version 450", "#define N 2", "int a = 1;", "#line N", "",
                                "int b = 1.5;", "int c = 1;"])
    assert said.startswith("src/a.comp: error") and " | " not in said


def test_print_sends_no_escapes_even_into_a_pipe(tmp_path):
    write_tree(tmp_path / "src", {"a.glsl": '$print("\\x1b]0;title\\x07\\tdone")\n'
                                            "#version 450\nvoid main() {}\n"})
    for _ in range(2):  # the second run repeats what the first said
        result = spvgen("build", "src", "-o", "out", "--cache", "cache", cwd=tmp_path)
        assert result.stdout.startswith("<U+001B>]0;title<U+0007>\tdone\n")


@pytest.mark.parametrize("fault", ["while True: pass",
                                   'x = ["a" * 999999 + str(i) for i in range(999)]'])
def test_the_same_errors_appear_on_any_number_of_threads(tmp_path, fault):
    body = fault.replace(": pass", ":\n  $pass")
    write_tree(tmp_path / "src", {"a.glsl": f"${body}\n", "a.yaml": variants("a", range(40))})
    said = {spvgen("expand", "src", "-o", "out", f"-j{jobs}", cwd=tmp_path, status=1).stderr
            for jobs in (1, 7)}
    assert len(said) == 1 and "stopped early; 37 more" in said.pop()
