"""The Python generator's flags, against what argparse makes of the same words."""

import argparse
import collections
import contextlib
import io
import json
import os
import random
import subprocess

import pytest
from cli_support import NAMES, TREE
from support import BUILD_DIR, read_tree, spvgen, write_tree

CASES = int(os.environ.get("SPVGEN_TEST_CASES", 3000))
SWITCHES = "--replace-u16vecn --auto-use-mediump --optimize --optimize_size --spv_debug".split()
VALUED = "--glsl-paths --output-path --tmp-dir-path --glslc-path --env --nthreads".split()
SHORT = "-i -o -t -c -f -fo -ff -fi -fx -x -hf".split()
VALUES = ["a", "b c", "K=v", " K = a=b ", "K=", "=", "", "-", "-1", "-2", "-.5", "-1.", "-x y"]
NUMBERS = ["0", "3", " +1_2 ", "1__2", "_1", "2.0", "007"]


def make_parser():
    parser = argparse.ArgumentParser()
    parser.add_argument("-i", "--glsl-paths", nargs="+", default=["."])
    for letter, name in [("c", "glslc-path"), ("t", "tmp-dir-path"), ("o", "output-path")]:
        parser.add_argument(f"-{letter}", f"--{name}", required=True)
    parser.add_argument("-f", "--force-rebuild", action="store_true")
    for switch in SWITCHES:
        parser.add_argument(switch, action="store_true")
    parser.add_argument("--env", nargs="*", default=[])
    parser.add_argument("--nthreads", type=int, default=-1)
    return parser


def expected_meaning(parser, words):
    """The options, or the status that the run ends with."""
    try:
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            parsed = parser.parse_args(words)
    except SystemExit as stop:
        return stop.code
    if (
        any("=" not in item for item in parsed.env)
        or (parsed.nthreads < 1 and parsed.nthreads != -1)
        or "" in [*parsed.glsl_paths, parsed.output_path, parsed.tmp_dir_path]
    ):
        return 1
    pairs = (item.split("=", 1) for item in parsed.env)
    return {
        "directories": parsed.glsl_paths,
        "defines": {key.strip(): value.strip() for key, value in pairs},
        "output": parsed.output_path,
        "cache": parsed.tmp_dir_path,
        "glslc": parsed.glslc_path,
        "optimization": "size" if parsed.optimize_size else "speed" if parsed.optimize else "none",
        "jobs": max(parsed.nthreads, 0),
        "force": parsed.force_rebuild,
        "u16": parsed.replace_u16vecn,
        "mediump": parsed.auto_use_mediump,
        "debug": parsed.spv_debug,
    }


def random_piece(rng):
    if rng.random() < 0.04:
        return [rng.choice(["--", "--he", "-h", "--nope", "--optimize-size", "stray", "--=a"])]
    flag = rng.choice([*SWITCHES, *VALUED, *VALUED, *SHORT, "--force-rebuild"])
    wants_value = flag in VALUED or flag[-1] in "iotc" and flag in SHORT
    if flag.startswith("--") and rng.random() < 0.5:
        flag = flag[: rng.randint(3, len(flag))]
    if not wants_value and rng.random() < 0.9:
        return [flag]
    values = NUMBERS + ["-1", "-2"] if flag.startswith("--n") else VALUES
    if rng.random() < 0.3:
        return [flag + rng.choice(["=", "=", ""]) + rng.choice(values)]
    return [flag, *rng.choices(values, k=rng.choice([0, 1, 1, 1, 1, 2]))]


def random_words(rng):
    pieces = [piece for piece in (["-o", "O"], ["-tT"], ["-c=C"]) if rng.random() < 0.97]
    pieces += [random_piece(rng) for _ in range(rng.randint(0, 3))]
    rng.shuffle(pieces)
    return [word for piece in pieces for word in piece]


def test_random_command_lines_mean_what_they_mean_to_argparse():
    parser = make_parser()
    if expected_meaning(parser, ["-fo=x", "-tT", "-cC"])["output"] != "=x":
        pytest.skip("this argparse is newer than the one that defines the flags, Python 3.11.2's")
    rng = random.Random(8)
    cases = [random_words(rng) for _ in range(CASES)]
    answers = subprocess.run(
        [BUILD_DIR / "bin" / "print_python_options"],
        input="".join("".join(word + "\t" for word in words) + "\n" for words in cases),
        capture_output=True,
        text=True,
        check=True,
    ).stdout.splitlines()
    assert len(answers) == len(cases)
    outcomes = collections.Counter()
    for words, answer in zip(cases, answers):
        expected = expected_meaning(parser, words)
        assert json.loads(answer) == expected, words
        outcomes[expected if isinstance(expected, int) else "options"] += 1
    assert set(outcomes) == {0, 1, 2, "options"} and outcomes["options"] > CASES / 5


@pytest.fixture
def run(tmp_path):
    write_tree(tmp_path / "in", TREE)
    common = ["--glsl-path", "in", "-o", "out", "-t", "out/cache"]
    return lambda *more, **options: spvgen(*common, *more, cwd=tmp_path, **options)


def test_expand_only_needs_no_compiler(run, tmp_path):
    assert "--glslc-path" in run(status=2).stderr
    run("--expand-only")
    shaders = (f"{name}.glsl" for name in NAMES)
    assert set(os.listdir(tmp_path / "out")) == {"cache", "common.glslh", *shaders}


def test_our_flags_match_only_in_full_and_leave_prefixes_alone(run, tmp_path):
    assert "did you mean '--expand-only'?" in run("--expand", "-c", "glslc", status=2).stderr
    # --stats, --embed and --trace would make these three ambiguous.
    run("--expand-only", "--s", "--e", "K=v", "--t", "elsewhere", "--only=^add_float$", "--quiet")
    assert set(read_tree(tmp_path / "out")) == {"common.glslh", "add_float.glsl"}


def test_an_env_item_without_a_value_is_named(run):
    assert "'LONELY'" in run("--expand-only", "--env", "A=1", "LONELY", status=1).stderr


@pytest.mark.skipif(os.environ.get("SPVGEN_WITH_SHADERC") == "0", reason="needs shaderc")
def test_executorchs_own_spelling_writes_what_the_generator_writes(run, tmp_path):
    def has_names():
        return b"thread(" in (tmp_path / "out" / "add_float.spv").read_bytes()

    run("--glslc-path=glslc", "--env", "--optimize")
    written = {name for name in read_tree(tmp_path / "out") if "/" not in name}
    shaders = {name + suffix for name in NAMES for suffix in (".glsl", ".spv")}
    assert written == {"common.glslh", "spv.cpp", *shaders}
    assert not has_names()
    run("--glslc-path=glslc")
    assert has_names(), "without --optimize, nothing is optimised"
