"""Flags, usage errors, help, the man page, and the documents that list the same things."""

import os
import re
import shutil
import subprocess

import pytest
from cli_support import NAMES, TREE, commands
from support import ROOT, SPVGEN, spvgen, write_tree


@pytest.mark.parametrize(
    "arguments, expected",
    [
        ("biuld", "did you mean 'build'?"),
        ("help inspcet", "did you mean 'inspect'?"),
        ("build", "needs a directory"),
        ("build in", "-o OUT"),
        ("build in -o", "--output needs a value"),
        ("build in -o --compress", "--output needs a value"),
        ("build in -o out --compres", "did you mean '--compress'?"),
        ("build in -o out --dep=x", "did you mean '--depfile'?"),
        ("build in -o out --sizes", "it is a flag of 'list'"),
        ("build in -o out --compress=yes", "takes no value"),
        ("build in -o out -O2", "unknown flag '-O2'"),
        ("build in -o out --emit c,spirv", "not 'spirv'"),
        ("build in -o out --emit c,", "not ''"),
        ("build in -o out --embed word", "did you mean 'words'?"),
        ("build in -o out -j0", "from 1 to"),
        ("build in -o out -j 2x", "not '2x'"),
        ("build in -o out -j 99999999999999999999999", "whole number"),
        ("build in -o out --cache-size 1.5G", "such as 500M"),
        ("build in -o out --cache-size 99999999999T", "such as 500M"),
        ("build in -o out -D X+", "KEY=VALUE"),
        ("build in -o out -D 1X=2", "identifier"),
        ("build in -o out --name a-b", "a-b"),
        ("build in -o out -Wno-unused-paramter", "did you mean 'unused-parameter'?"),
        ("build in -o out -Werror=", "needs a value"),
        ("expand in", "--variant"),
        ("inspect in", "--variant"),
        ("diff in", "two trees"),
        ("diff a b --spirv", "need a --variant"),
        ("cache", "such as 'stats'"),
        ("cache stat", "did you mean 'stats'?"),
        ("cache stats", "SPVGEN_CACHE_DIR"),
        ("completion fish", "bash or zsh"),
        ("man extra", "unexpected argument 'extra'"),
        ("--quiet build in", "a command comes before its flags"),
    ],
)
def test_wrong_usage_has_status_2_and_writes_nothing(tmp_path, monkeypatch, arguments, expected):
    for name in ("XDG_CACHE_HOME", "HOME", "LOCALAPPDATA"):
        monkeypatch.delenv(name, raising=False)
    result = spvgen(*arguments.split(), status=2, cwd=tmp_path)
    assert result.stderr.startswith("spvgen: error: ")
    assert expected in result.stderr
    assert result.stdout == ""
    assert not list(tmp_path.iterdir())


def test_no_arguments_is_wrong_usage():
    assert "Commands:" in spvgen(status=2).stderr


@pytest.mark.parametrize("flag", [["-D", "K=a=b"], ["-DK=a=b"], ["-DK=c", "-D K = a=b "]])
def test_a_value_may_be_attached_and_the_last_wins(tmp_path, flag):
    write_tree(tmp_path, {"t.glslh": "<${K}>\n"})
    assert spvgen("expand", "--variant=t", *flag, tmp_path).stdout == "<a=b>\n"


def test_two_dashes_end_the_flags(tmp_path):
    write_tree(tmp_path / "-odd", TREE)
    assert spvgen("list", "--", "-odd", cwd=tmp_path).stdout.split() == NAMES


def test_version_names_the_compilers_parts():
    lines = spvgen("--version").stdout.splitlines()
    assert re.fullmatch(r"spvgen \d+\.\d+\.\d+", lines[0])
    with_shaderc = os.environ.get("SPVGEN_WITH_SHADERC") != "0"
    for part in ["glslang", "SPIRV-Tools"] if with_shaderc else ["SPVGEN_WITH_SHADERC"]:
        assert part in "\n".join(lines[1:])
    for part in ["libyaml", "PCRE2", "xxHash"]:
        assert any(re.match(rf"{part} \d+\.\d+", line) for line in lines)


@pytest.mark.skipif(os.environ.get("SPVGEN_WITH_BACKEND") != "0", reason="the backend is built")
@pytest.mark.parametrize("command", ["run", "bench"])
def test_device_commands_name_the_missing_option(command):
    assert "SPVGEN_WITH_BACKEND" in spvgen(command, "in", "--variant", "x", status=1).stderr


def test_every_command_has_help_with_examples():
    assert {"build", "expand", "list", "check", "inspect", "diff", "watch"} < set(commands())
    for command in commands():
        text = spvgen("help", command).stdout
        assert text.startswith(f"Usage: spvgen {command}")
        if not re.search("-DSPVGEN_WITH_(BACKEND|SIMULATOR)=ON", text):
            assert spvgen(command, "--help").stdout == text
            assert f"\n  spvgen {command}" in text.split("Examples:")[1]


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_result_that_cannot_be_written_is_a_failure(tmp_path):
    write_tree(tmp_path, TREE)
    with open("/dev/full", "w") as full:
        result = subprocess.run([*SPVGEN, "list", tmp_path], stdout=full, stderr=subprocess.PIPE)
    assert result.returncode == 1
    assert b"standard output" in result.stderr


def flags_in_help(topics):
    texts = (spvgen("help", topic).stdout for topic in topics)
    return {flag for text in texts for flag in re.findall(r"(?m)^  (?:-\w, )?(-[-\w=]+)", text)}


@pytest.mark.skipif(not shutil.which("groff"), reason="needs groff")
def test_man_page_renders_cleanly_and_has_every_flag():
    rendered = subprocess.run(
        ["groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=200n"],
        input=spvgen("man").stdout,
        capture_output=True,
        text=True,
        check=True,
    )
    assert rendered.stderr == ""
    assert flags_in_help([*commands(), "python"]) <= set(re.findall(r"-[-\w=]+", rendered.stdout))


def test_the_manual_has_every_flag():
    manual = "".join(page.read_text("utf-8") for page in (ROOT / "docs").rglob("*.md"))
    assert flags_in_help([*commands(), "python"]) <= set(re.findall(r"-[-\w=]+", manual))


def test_every_warning_in_the_sources_can_be_named_and_is_documented():
    sources = "".join(path.read_text("utf-8") for path in (ROOT / "gen").rglob("*.c"))
    given = set(re.findall(r'diag_warning\(\s*[^,]+,\s*"([^"]+)"', sources))
    simulator = "".join(path.read_text("utf-8") for path in (ROOT / "simulator").rglob("*.c"))
    findings = re.search(r"sim_finding_name\(SimFindingKind kind\) \{(.*?)\};", simulator, re.S)
    given |= set(re.findall(r'"([^"]+)"', findings[1]))
    listed = set(re.findall(r"(?m)^  ([a-z-]+)", spvgen("help", "warnings").stdout))
    assert given == listed
    manual = (ROOT / "docs/reference/diagnostics.md").read_text("utf-8")
    section = manual.split("\n## Warnings")[1].split("\n## ")[0]
    cells = re.findall(r"(?m)^\| (`[^|]+`) \|", section)
    assert listed == set(re.findall(r"`([a-z][a-z-]+)`", " ".join(cells)))
