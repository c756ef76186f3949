"""`spvgen diff` between trees and manifests."""

import json

import pytest
from cli_support import ADD_GLSL, ADD_YAML, EMPTY_SHADER, NAMES, TREE
from support import spvgen, write_tree


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    root = tmp_path_factory.mktemp("old")
    spvgen("build", write_tree(root / "in", TREE), "-o", root / "out")
    return root / "out" / "shaders.json"


def test_a_refactoring_changes_no_shader(tmp_path, monkeypatch):
    old = write_tree(tmp_path / "old", TREE)
    new = write_tree(
        tmp_path / "new",
        {
            "sum.glsl": "// Renamed.\n" + ADD_GLSL.replace("STEP", "AMOUNT"),
            "sum.yaml": ADD_YAML.replace("add:", "sum:").replace("STEP", "AMOUNT"),
            "deep/common.glslh": TREE["common.glslh"],
        },
    )
    (tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    assert spvgen("diff", old, new, "--exit-code").stdout == "no differences in 4 shaders\n"
    assert not list((tmp_path / "tmp").iterdir())


def test_added_removed_and_changed(tmp_path, manifest):
    yaml = ADD_YAML.replace("STEP: 2", "STEP: 3").replace("      - VALUE: int32\n", "")
    write_tree(tmp_path, {**TREE, "add.yaml": yaml, "fresh.glsl": EMPTY_SHADER})
    assert spvgen("diff", manifest, tmp_path).stdout == (
        "removed add_int32\n"
        "removed add_two_int32\n"
        "added   fresh\n"
        "changed add_two_float: code\n"
        "    parameters:\n"
        "      - STEP: 2\n"
        "      + STEP: 3\n"
        "1 added, 2 removed, 1 changed, 1 the same\n"
    )
    spvgen("diff", manifest, tmp_path, "--exit-code", status=1)


@pytest.mark.parametrize(
    "old, new, field, code_changes",
    [
        ("binding = 0", "binding = 1", "bindings", True),
        ("uint count;", "uint padding; uint count;", "push_constants", True),
        ("local_size_x = 64", "local_size_x = 32", "workgroup_size", True),
        ("offset", "shift", "spec_constants", False),  # -O strips names, but callers use them
    ],
)
def test_a_changed_interface(tmp_path, manifest, old, new, field, code_changes):
    write_tree(tmp_path, {**TREE, "add.glsl": ADD_GLSL.replace(old, new)})
    changes = json.loads(spvgen("diff", manifest, tmp_path, "--json").stdout)["changed"]
    assert [change["name"] for change in changes] == NAMES
    for change in changes:
        assert change["interface"] and field in change["fields"]
        assert change["code"] == code_changes


def test_a_manifest_may_be_saved_any_way(tmp_path, manifest):
    data = json.loads(manifest.read_text())
    data["shaders"][0]["parameters"]["ODD"] = "\x7f\x85\u2028 \U0001f600"
    text = json.dumps(data, indent="\t", sort_keys=True, ensure_ascii=False).replace("\n", "\r\n")
    (tmp_path / "a.json").write_bytes(text.encode("utf-8-sig"))
    (tmp_path / "b.json").write_text(json.dumps(data, separators=(",", ":")))
    for name in ["a.json", "b.json"]:
        assert "no differences" in spvgen("diff", manifest, tmp_path / name).stdout


@pytest.mark.parametrize(
    "text, cause",
    [
        ("", "it is empty"),
        ("[1]", "not a JSON object"),
        ('{"shaders": []}', 'lacks "format"'),
        ('{"format": 2, "shaders": []}', "has format 2"),
        ('{"format": 1, "shaders": [{"name": "a"}]}', "no hash"),
        ('{"format": 1, "shaders": [{"hash": "0"}]}', "no name"),
        ('{"format": 1, "shaders": [{"name": "a", "hash": ', "not a manifest"),
        ('{"format": 1, "shaders": []} {}', "not a manifest"),
        ('{"format": 1, "x": ' + "[" * 5000, "not a manifest"),
        ('{"format": 1, "x": &a [*a]}', "not JSON"),
    ],
    ids=lambda value: value[:40],
)
def test_a_file_that_is_no_manifest(tmp_path, manifest, text, cause):
    (tmp_path / "bad.json").write_text(text)
    result = spvgen("diff", manifest, "bad.json", status=1, cwd=tmp_path)
    assert result.stderr.startswith("bad.json:") and cause in result.stderr
    assert result.stdout == ""


def test_directories_without_shaders_are_not_called_equal(manifest):
    assert "name its manifest" in spvgen("diff", manifest.parent, manifest.parent, status=1).stderr


def test_the_spirv_of_two_variants(tmp_path):
    write_tree(tmp_path, TREE)
    text = spvgen("diff", tmp_path, "--variant=add_float", "--variant=add_int32", "--spirv").stdout
    assert text.startswith("--- add_float\n+++ add_int32\n")
    assert {line[0] for line in text.splitlines() if "OpFAdd" in line} == {"-"}


def test_one_variant_in_two_trees(tmp_path):
    write_tree(tmp_path / "old", TREE)
    write_tree(tmp_path / "new", {**TREE, "add.yaml": ADD_YAML.replace("STEP: 1", "STEP: 5")})
    text = spvgen("diff", "old", "new", "--variant", "add_float", cwd=tmp_path).stdout
    assert [line for line in text.splitlines() if line[0] in "+-"] == [
        "--- old/add_float",
        "+++ new/add_float",
        "-    data[thread()] += float(1 + offset);",
        "+    data[thread()] += float(5 + offset);",
    ]
