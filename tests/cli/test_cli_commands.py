"""build, expand, list, inspect and cache, as a user runs them."""

import json
import re
import shlex
import subprocess

import pytest
from cli_support import ADD_GLSL, ADD_YAML, EMPTY_SHADER, NAMES, TREE
from support import read_tree, spvgen, write_tree


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.delenv("SPVGEN_CACHE_DIR", raising=False)
    monkeypatch.chdir(tmp_path)
    write_tree(tmp_path / "shaders", TREE)
    return lambda line, **options: spvgen(*shlex.split(line), **options)


def line_of(text, piece):
    return text[: text.index(piece)].count("\n") + 1


def test_build_prints_one_summary_line(run, tmp_path):
    result = run("build shaders -o out")
    summary = r"spvgen: 4 shaders, 4 compiled, \d+ files written \(.*s\)\n"
    assert re.fullmatch(summary, result.stdout)
    assert result.stderr == ""
    assert {"shaders.h", "shaders.c", "shaders.json"} <= set(read_tree(tmp_path / "out"))
    assert "4 shaders, up to date" in run("build shaders -o out").stdout
    assert run("build shaders -o out --quiet").stdout == ""


def test_build_flags_reach_the_pipeline(run, tmp_path):
    result = run(
        "build shaders -o out --name kernels --emit c,spv --emit executorch,glsl --parts 2 -Os -O0 "
        "--only two_f --depfile out/d --stamp out/stamp --trace trace.json --explain --stats"
    )
    files = read_tree(tmp_path / "out")
    expected = {"kernels.h", "kernels_1.c", "spv.cpp", "add_two_float.glsl", "stamp"}
    assert expected <= set(files) and "add_float.spv" not in files
    assert b"thread(" in files["add_two_float.spv"], "the last -O flag wins"
    assert b"stamp:" in files["d"] and b"common.glslh" in files["d"]
    assert "add_two_float" in (tmp_path / "trace.json").read_text()
    assert "add_two_float" in result.stdout and len(result.stdout.splitlines()) > 3


def test_where_the_cache_is(run, tmp_path, monkeypatch, user_cache):
    def entries(directory):
        return json.loads(run(f"cache stats {directory} --json").stdout)["entries"]

    build = "build shaders --only add_float"
    run(f"{build} -o none --no-cache")
    assert entries("") == 0
    run(f"{build} -o mine")
    assert entries("") == entries(user_cache) > 0
    run(f"{build} -o a --cache a/.cache")
    assert entries("a") == entries("a/.cache") > 0
    monkeypatch.setenv("SPVGEN_CACHE_DIR", "shared")
    assert "1 compiled" in run(f"{build} -o b").stdout
    assert "0 compiled" in run(f"{build} -o c").stdout
    assert "1 compiled" in run(f"{build} -o d --cache named").stdout
    assert "1 compiled" in run(f"{build} -o c --force").stdout

    count = entries("")
    write_tree(tmp_path, {"shared/notes.txt": "mine"})
    assert "removed 0 entries" in run("cache clean --cache-size 1G").stdout
    assert f"removed {count} entries" in run("cache clean").stdout
    assert entries("shared") == 0 and entries("--cache named") > 0
    assert (tmp_path / "shared" / "notes.txt").exists()


def test_expand_prints_what_it_would_write(run, tmp_path):
    expected = ADD_GLSL.replace("${buffer_scalar_type(DTYPE)}", "int").replace("${STEP}", "2")
    assert run("expand shaders --variant add_two_int32").stdout == expected
    assert run("inspect shaders --variant add_two_int32 --glsl").stdout == expected
    run("expand shaders -o out")
    assert set(read_tree(tmp_path / "out")) == {"common.glslh", *(f"{n}.glsl" for n in NAMES)}
    assert (tmp_path / "out" / "add_two_int32.glsl").read_text() == expected


def test_print_stays_out_of_a_printed_variant(run, tmp_path):
    write_tree(tmp_path, {"shaders/t.glslh": '$print("aside")\ntext\n'})
    result = run("expand shaders --variant t")
    assert (result.stdout, result.stderr) == ("text\n", "aside\n")


@pytest.mark.parametrize("command", ["expand", "inspect", "check"])
def test_a_misspelt_variant_gets_a_suggestion(run, command):
    assert "'add_float'" in run(f"{command} shaders --variant add_flaot", status=1).stderr


def test_list_names_shaders_in_a_form_that_keep_reads(run, tmp_path):
    assert run("list shaders").stdout.splitlines() == NAMES
    (tmp_path / "keep").write_text(run("list shaders --only int32").stdout)
    shaders = json.loads(run("list shaders --keep keep --json").stdout)["shaders"]
    assert [(s["name"], s["template"], s["parameters"]) for s in shaders] == [
        ("add_int32", "add", {"STEP": 1, "DTYPE": "int32"}),
        ("add_two_int32", "add", {"STEP": 2, "DTYPE": "int32"}),
    ]


def test_list_sizes_agree_with_the_files(run, tmp_path):
    write_tree(tmp_path / "shaders", {"a.glsl": EMPTY_SHADER, "b.glsl": EMPTY_SHADER + "// b\n"})
    run("build shaders -o out --emit spv")
    size = {name[:-4]: len(data) for name, data in read_tree(tmp_path / "out").items()}
    listing = json.loads(run("list shaders --sizes --json").stdout)
    assert {shader["name"]: shader["bytes"] for shader in listing["shaders"]} == size
    assert listing["identical"] == [["a", "b"]]
    assert [(t["path"], t["bytes"], t["stored_bytes"]) for t in listing["templates"]] == [
        ("shaders/add.glsl", *[sum(size[name] for name in NAMES)] * 2),
        ("shaders/a.glsl", size["a"], size["a"]),
        ("shaders/b.glsl", size["b"], 0),
    ]
    assert listing["templates"][0]["compile_ns"] > 0, "the cache remembers the time"
    text = run("list shaders --sizes").stdout
    assert re.search(rf"(?m)^ *{sum(size.values())} +100.0% .* 6  total$", text)
    assert "a = b" in text


def test_inspect_describes_one_variant_and_compiles_no_other(run, tmp_path):
    write_tree(tmp_path, {"shaders/broken.glsl": "#version 450\nnonsense\n"})
    text = run("inspect shaders --variant add_two_float").stdout
    for row in [
        rf"STEP +2 +variant +shaders/add.yaml:{line_of(ADD_YAML, 'STEP: 2')}",
        rf"DTYPE +'float' +axis +shaders/add.yaml:{line_of(ADD_YAML, 'VALUE: float')}",
        r"includes +shaders/common.glslh",
        r"workgroup +64 x 1 x 1",
        r"0 +0 +data +storage_buffer +read_write +float\[\], stride 4",
        r"0 +count +uint",
        r"3 +offset +int32 +7",
    ]:
        assert re.search(rf"(?m)^ +{row}$", text), text
    assert not any((tmp_path / name).exists() for name in (".cache", "shaders/.cache"))


def test_inspect_json_extends_the_manifests_entry(run, tmp_path):
    run("build shaders -o out --only add_float")
    (entry,) = json.loads((tmp_path / "out" / "shaders.json").read_text())["shaders"]
    shader = json.loads(run("inspect shaders --variant add_float --json --spirv --glsl").stdout)
    assert entry.items() <= shader.items()
    assert shader["origins"]["STEP"] == {"source": "default", "path": "shaders/add.yaml", "line": 3}
    assert "OpFAdd" in shader["spirv"] and shader["glsl"].startswith("#version")


def test_inspect_of_what_has_no_spirv(run, tmp_path):
    assert "is a header" in run("inspect shaders --variant common --spirv", status=1).stderr
    lacking = "#version 450\n#extension GL_EXT_not_invented : require\nvoid main() {}\n"
    entry = "new:\n  parameter_names_with_default_values:\n  shader_variants:\n    - NAME: new\n"
    write_tree(tmp_path / "shaders", {"new.glsl": lacking, "new.yaml": entry})
    assert run("inspect shaders --variant new --glsl").stdout == lacking
    assert "GL_EXT_not_invented" in run("inspect shaders --variant new", status=1).stderr
    assert "lacks GL_EXT_not_invented" in run("inspect shaders --variant new --optional new").stdout


def test_the_examples_in_help_work(run, tmp_path):
    write_tree(tmp_path, {"used.txt": "add_float\n"})
    write_tree(tmp_path, {"sky.vert": EMPTY_SHADER, "sky.frag": EMPTY_SHADER})
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in ("init -q -b main", "add shaders", "commit -q -m shaders"):
        subprocess.run([*git, *command.split()], check=True)
    examples = [
        example
        for topic in ["build", "expand", "list", "check", "inspect", "diff", "cache", "python"]
        for example in re.findall(r"(?m)^  spvgen (.*)", run(f"help {topic}").stdout)
    ]
    assert len(examples) > 15
    for example in examples:
        if "shaders.json" in example:
            run("build shaders -o out")
        result = run(example, status=None)
        lacks_a_part = re.search("SPVGEN_WITH_(ZSTD|BACKEND)|cost --install", result.stderr)
        assert result.returncode == 0 or lacks_a_part, result.stderr
