"""`spvgen simulate`, on a program whose faults are known."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support import BUILD_DIR, SPVGEN, spvgen, write_tree

PROGRAM = BUILD_DIR / "bin" / "simulated_program"
SHADERS = Path(__file__).parent / "shaders"


def findings(*arguments, **options):
    result = spvgen("simulate", "--diagnostics=json", *arguments, status=1, **options)
    return [json.loads(line) for line in result.stderr.splitlines()]


@pytest.mark.parametrize("memory", ["staged", "mapped"])
def test_a_right_program_passes(memory):
    result = spvgen("simulate", "--", PROGRAM, memory)
    assert result.stdout == "132\n"
    assert result.stderr == "spvgen: simulated 2 dispatches, 0 findings\n"


@pytest.mark.parametrize("size", [4, 128])
def test_the_subgroup_size_is_chosen(size):
    result = spvgen("simulate", "--subgroup-size", size, "--shaders", SHADERS, "-q", "--", PROGRAM)
    assert (result.stdout, result.stderr) == (f"{100 + size}\n", "")


def test_a_fault_is_one_report_at_the_line_that_was_written():
    twice = f'"{PROGRAM}" overrun; "{PROGRAM}" overrun'
    said = spvgen("simulate", "--shaders", SHADERS, "--", "sh", "-c", twice, status=1).stderr
    assert said.count("out-of-bounds") == 1
    assert "fetch.glslh:2" in said and "gather" in said
    assert said.endswith("simulated 4 dispatches, 1 finding\n")


@pytest.mark.parametrize("other", ["a build of its own", "a part of the same"])
def test_sources_lie_in_several_folders(tmp_path, other):
    files = {f"a/{name}": (SHADERS / name).read_bytes() for name in ["gather.glsl", "fetch.glslh"]}
    if other == "a build of its own":
        files["b/fetch.glslh"] = "void main() {}\n"
        files["b/gather.glsl"] = '#version 450\n#include "fetch.glslh"\n'
    else:
        files["b/fetch.glslh"] = files.pop("a/fetch.glslh")
    write_tree(tmp_path, files)
    flags = ["--shaders", "b", "--shaders", "a"]
    said = spvgen("simulate", *flags, "--", PROGRAM, "overrun", cwd=tmp_path, status=1).stderr
    assert "fetch.glslh:2" in said


def test_the_project_file_here_gives_the_sources(tmp_path):
    files = {path.name: path.read_bytes() for path in SHADERS.iterdir()}
    project = "spvgen: 1\nshaders:\n  - {source: gather.glsl, template: true}\n"
    write_tree(tmp_path, {**files, "spvgen.yaml": project})
    said = spvgen("simulate", "--", PROGRAM, "overrun", cwd=tmp_path, status=1).stderr
    assert "fetch.glslh:2" in said


@pytest.mark.parametrize(
    "fault, name",
    [
        ("overrun", "out-of-bounds"),
        ("dangling", "out-of-bounds"),
        ("unwritten", "uninitialised"),
        ("mapped-unwritten", "uninitialised"),
    ],
)
def test_faults_are_found_without_sources(fault, name):
    (finding,) = findings("--", PROGRAM, fault)
    assert name in json.dumps(finding) and "--shaders" in json.dumps(finding)


def test_the_program_keeps_its_arguments_streams_and_status():
    script = 'read line; printf "%s|" "$line" "$@"; exit 7'
    words = ["sh", "-c", script, "sh", "", "--help", "@a b"]
    result = spvgen("simulate", "--", *words, input="in\n", status=7)
    assert result.stdout == "in||--help|@a b|"
    assert "nothing was checked" in result.stderr


def test_another_choice_of_device_is_set_aside():
    others = {"VK_DRIVER_FILES": "no", "VK_ICD_FILENAMES": "no", "SPVGEN_DEVICE": "llvmpipe"}
    assert spvgen("simulate", "--", PROGRAM, env={**os.environ, **others}).stdout == "132\n"


def test_mistakes_are_named():
    assert "needs a program" in spvgen("simulate", status=2).stderr
    assert "--subgroup-size" in spvgen("simulate", "--subgroup-size=12", "true", status=2).stderr
    assert "cannot run 'absent'" in spvgen("simulate", "--", "absent", status=1).stderr
    assert "absent" in spvgen("simulate", "--shaders", "absent", "--", "true", status=1).stderr
    assert "signal 9" in spvgen("simulate", "--", "sh", "-c", "kill -9 $$", status=1).stderr


def test_ending_it_ends_the_program_and_leaves_nothing(tmp_path):
    wait = "import time; print(flush=True); time.sleep(200)"
    command = [*SPVGEN, "simulate", "--", sys.executable, "-c", wait]
    environment = {**os.environ, "TMPDIR": str(tmp_path)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as process:
        process.stdout.readline()
        assert list(tmp_path.iterdir())
        process.send_signal(signal.SIGTERM)
        assert process.wait(timeout=100) == 1
    assert not list(tmp_path.iterdir())
