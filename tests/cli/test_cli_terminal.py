"""What changes when the streams are a terminal: colour, the progress bar, escaping."""

import re

import pytest
from cli_support import EMPTY_SHADER, Terminal
from support import SPVGEN, spvgen, write_tree

RED_ERROR = "\x1b[1;31merror: \x1b[0m"


def on_terminal(*arguments, status=0, **options):
    with Terminal([*SPVGEN, *arguments], **options) as terminal:
        output = terminal.read()
        assert terminal.process.wait() == status, output
    return output


@pytest.mark.parametrize(
    "environment, flags, colored",
    [
        ({}, [], True),
        ({"NO_COLOR": "1"}, [], False),
        ({"NO_COLOR": ""}, [], True),
        ({"TERM": "dumb"}, [], False),
        ({}, ["--color=never"], False),
        ({"NO_COLOR": "1"}, ["--color=always"], True),
    ],
)
def test_colour(tmp_path, environment, flags, colored):
    write_tree(tmp_path, {"t.glslh": "${NOPE}\n"})
    output = on_terminal("check", tmp_path, *flags, environment=environment, status=1)
    assert RED_ERROR in output if colored else "\x1b" not in output


def test_a_pipe_gets_colour_only_on_request():
    assert "\x1b" not in spvgen("list", status=2).stderr
    assert RED_ERROR in spvgen("list", "--color", "always", status=2).stderr


def test_the_progress_bar_fits_the_width_and_is_erased(tmp_path):
    write_tree(tmp_path / "in", {f"{'long' * 20}{n}.glsl": EMPTY_SHADER for n in range(3)})
    output = on_terminal("build", "in", "-o", "out", columns=40, cwd=tmp_path)
    _, *bars, last = output.split("\r")
    assert bars and all(re.fullmatch(r"\[[#.]+\] .*long.*\x1b\[K", bar) for bar in bars)
    assert all(len(bar.removesuffix("\x1b[K")) < 40 for bar in bars)
    assert re.fullmatch(r"\x1b\[Kspvgen: 3 shaders.*\n", last)
    assert on_terminal("build", "in", "-o", "out", "--force", "-q", cwd=tmp_path) == ""


def test_results_are_escaped_for_a_terminal_and_exact_for_a_pipe(tmp_path):
    write_tree(tmp_path, {"t.glslh": "a\\x1b[2J\tb\n"})
    assert on_terminal("expand", tmp_path, "--variant", "t") == "a<U+001B>[2J\tb\n"
    assert spvgen("expand", tmp_path, "--variant", "t").stdout == "a\x1b[2J\tb\n"
