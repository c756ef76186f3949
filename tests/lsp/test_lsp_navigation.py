"""Definitions, references, hover, signatures, completion, the outline and the chosen variant."""

import json
import os
import random
import re
from pathlib import Path

import pytest
from editor_client import Editor
from lsp_samples import PROJECT, SCALE, TREE, place, start_of
from support import SPVGEN, spvgen, write_tree


class Site:
    """One server for all the tests that change nothing. Files are named without directories."""

    def __init__(self, root):
        write_tree(root / "tree", TREE)
        write_tree(root / "project", PROJECT)
        self.paths = {path.name: path for path in root.rglob("*") if path.is_file()}
        self.editor = Editor([*SPVGEN, "lsp", "-j1"])
        for name in ["scale.glsl", "shapes.glslh", "copy.comp", "spvgen.yaml"]:
            self.editor.open(self.paths[name])

    def ask(self, method, name, marked):
        return self.editor.ask(method, self.paths[name], self.place(name, marked)[1])

    def place(self, name, marked):
        return self.paths[name].as_uri(), place(self.paths[name].read_text(), marked)

    def hover(self, name, marked):
        return self.ask("hover", name, marked)["contents"]["value"]

    def labels(self, name, marked):
        return {item["label"] for item in self.ask("completion", name, marked)}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("site"))
    yield site
    assert site.editor.shut_down() == 0


def places(locations):
    return sorted((location["uri"], start_of(location)) for location in locations)


@pytest.mark.parametrize(
    "name, use, home, declaration",
    [
        ("scale.glsl", "= |T(sum", "scale.glsl", "#define |T"),
        ("scale.glsl", "sum = |alpha", "scale.glsl", "float |alpha"),
        ("scale.glsl", "+= |beta", "scale.glsl", ", |beta"),
        ("scale.glsl", "area(|index, 2)", "scale.glsl", "(int |index"),
        ("scale.glsl", "t_out[|index]", "scale.glsl", "uint |index"),
        ("scale.glsl", "|t_out[index]", "scale.glsl", '"|t_out"'),
        ("scale.glsl", "|area(index", "shapes.glslh", "|area(int"),
        ("scale.glsl", "|area(shape)", "shapes.glslh", "|area(const Shape"),
        ("scale.glsl", "shape.extent.|width", "shapes.glslh", "Extent { int |width"),
        ("scale.glsl", "min(|sum", "scale.glsl", "float |sum"),  # left out by the chosen variant
        ("scale.glsl", '"sha|pes.glslh"', "shapes.glslh", "|#ifndef"),
        ("scale.glsl", "range(|TAPS", "scale.yaml", "|TAPS: 2"),
        ("scale.glsl", "${|tap", "scale.glsl", "for |tap"),
        ("shapes.glslh", "s.border.|width", "shapes.glslh", "Border { int |width"),
        ("shapes.glslh", "return |width", "shapes.glslh", "area(int |width"),
        ("copy.comp", "{ |CELL", "types.glsl", "#define |CELL Narrow"),
        ("copy.comp", "|value = COUNT", "types.glsl", "float |value"),
        ("copy.comp", "|value = vec4", "types.glsl", "vec4 |value"),  # by the variant that has it
        ("copy.comp", "= |COUNT", "spvgen.yaml", "|COUNT"),
        ("copy.comp", "defined(|WIDE", "spvgen.yaml", "|WIDE"),  # which another variant is given
        ("spvgen.yaml", "${|lower", "names.py", "def |lower"),
    ],
)
def test_definition(site, name, use, home, declaration):
    assert places(site.ask("definition", name, use)) == [site.place(home, declaration)]


def test_references_follow_includes_scopes_and_overloads(site):
    assert places(site.ask("references", "shapes.glslh", "|area(int")) == sorted(
        [
            site.place("shapes.glslh", "|area(int"),
            site.place("shapes.glslh", "|area(s.extent"),
            site.place("scale.glsl", "|area(index"),
            site.place("other.glsl", "|area(1"),
        ]
    )
    assert len(site.ask("references", "scale.glsl", "uint |index")) == 2
    assert len(site.ask("references", "shapes.glslh", "Extent { int |width")) == 4


def test_hover_shows_values_across_variants(site):
    values = "float  // scale_float (chosen) and 1 more\nfloat16_t  // scale_half and 1 more"
    assert values in site.hover("scale.glsl", "|${buffer_scalar_type")
    assert values in site.hover("scale.glsl", "= |T(sum")
    assert "1, then 2, then 3  // scale_wide_float" in site.hover("scale.glsl", "${tap |+ 1}")
    assert "half  // scale_half" in site.hover("scale.glsl", "$if |DTYPE")
    assert "2  // copy_narrow (chosen)\n8  // copy_wide" in site.hover("copy.comp", "&& |COUNT")
    assert "(not defined)  // copy_narrow" in site.hover("copy.comp", "defined(|WIDE")


def test_hover_shows_declarations_and_built_ins(site):
    assert "// Of a rectangle.\nint area(int width, int height)\n" in site.hover(
        "scale.glsl", "|area(index"
    )
    assert "genType min(genType x, genType y)" in site.hover("scale.glsl", "|min(")
    assert "uvec3 gl_GlobalInvocationID" in site.hover("scale.glsl", "|gl_Global")
    assert "buffer_scalar_type(dtype)" in site.hover("scale.glsl", "${buffer_|scalar_type")
    assert site.ask("hover", "shapes.glslh", "Of a |rectangle") is None


def test_signature_help(site):
    found = site.ask("signatureHelp", "scale.glsl", "area(index, |2")
    active = found["signatures"][found["activeSignature"]]
    assert len(found["signatures"]) == 3 and active["label"] == "int area(int width, int height)"
    assert active["parameters"][found["activeParameter"]] == {"label": "int height"}
    found = site.ask("signatureHelp", "scale.glsl", '"w", |"t_out"')
    assert found["signatures"][0]["parameters"][found["activeParameter"]] == {"label": "var_name"}


def test_completion(site):
    assert site.labels("scale.glsl", "shape.|extent") == {"extent", "border"}
    assert site.labels("scale.glsl", "shape.extent.|width") == {"width", "height"}
    names = site.labels("scale.glsl", "  |t_out[")
    assert {"sum", "t_out", "shape", "area", "T", "alpha", "barrier", "f16vec4"} <= names
    assert not {"height", "DTYPE", "tap"} & names
    assert {"DTYPE", "TAPS", "tap", "texel_type"} <= site.labels("scale.glsl", "${|tap")
    assert site.labels("scale.glsl", '"shap|es') == {"shapes.glslh"}
    assert site.labels("copy.comp", "../common/|types") == {"types.glsl"}
    assert "COUNT" in site.labels("copy.comp", "= CO|UNT")


def test_outline(site):
    symbols = site.editor.ask("documentSymbol", site.paths["shapes.glslh"])
    names = [symbol["name"] for symbol in symbols]
    assert names == ["SHAPES", "Extent", "Border", "Shape", "area", "area", "area"]
    assert [child["name"] for child in symbols[1]["children"]] == ["width", "height"]


def left_out(editor, path):
    return [span["start"]["line"] for span in editor.ask("spvgen/variants", path)["leftOut"]]


def test_choosing_a_variant_dims_lines_and_shows_it(editor, tmp_path):
    path = write_tree(tmp_path / "tree", TREE) / "scale.glsl"
    editor.open(path, SCALE.replace("65504", "65000"))
    assert left_out(editor, path) == [14]
    editor.command("choose", path, "scale_half")
    assert left_out(editor, path) == [16]
    saved = spvgen("expand", path.parent, "--variant", "scale_half").stdout
    assert editor.command("show", path, "glsl") == saved.replace("65504", "65000")
    assert "OpConstant %float 65000" in editor.command("show", path, "spirv")

    path = write_tree(tmp_path / "project", PROJECT) / "src/copy.comp"
    editor.open(path)
    assert left_out(editor, path) == [5]  # only the compiler knows of its extensions
    editor.command("choose", path, "copy_wide")
    assert left_out(editor, path) == [7]


@pytest.mark.skipif(os.environ.get("SPVGEN_WITH_BACKEND") == "0", reason="cost needs the backend")
def test_the_cost_is_that_of_the_command(start, tmp_path, monkeypatch):
    manifests = sorted(Path("/usr/share/vulkan/icd.d").glob("radeon_icd*.json"))
    if not manifests:
        pytest.skip("Mesa's AMD driver is not installed")
    monkeypatch.setenv("VK_DRIVER_FILES", ":".join(map(str, manifests)))
    monkeypatch.setenv("SPVGEN_DRIVERS", str(tmp_path / "drivers"))
    path = write_tree(tmp_path / "tree", TREE) / "scale.glsl"
    flags = ["--profile", "amd-navi21"]
    printed = spvgen("cost", path.parent, "--variant", "scale_float", "--json", *flags).stdout
    (pipeline,) = json.loads(printed)["pipelines"]
    editor = start(*flags)
    editor.open(path)
    assert f"instructions {pipeline['instructions']}," in editor.command("show", path, "cost")


CONDITIONS = [
    "1 + 2 * 3 == 7",
    "(1 + 2) * 3 == 7",
    "10 - 4 - 3 == 3",
    "A > 2 && !defined B",
    "defined(B) || A << 1 != 6",
    "-A < 0 && ~A == -4",
    "A % 2 & 1 | 0 ^ 1",
    "SUM * 2 == 5 && A >= 3 && A <= 3",
    "0x10 >> 2 == 010 / 2",
    "UNKNOWN",
]


def test_conditions_are_decided_as_the_compiler_does(editor, tmp_path):
    text = "#version 450\n#define A 3\n#define SUM A + 1\n"
    text += "".join(f"#if {test}\n#error line\n#endif\n" for test in CONDITIONS)
    lines = range(4, 4 + 3 * len(CONDITIONS), 3)
    path = write_tree(tmp_path, {"a.comp": text + "void main() {}\n"}) / "a.comp"
    marked = text
    for line in lines:
        marked = marked.replace("#error line", f"int kept_{line}_;", 1)
    write_tree(tmp_path, {".b.comp": marked})
    kept = spvgen("glslc", "-E", tmp_path / ".b.comp").stdout
    editor.open(path)
    assert left_out(editor, path) == [line for line in lines if f"kept_{line}_" not in kept]


def test_half_written_code_and_branches_that_each_open_a_brace(editor, tmp_path):
    text = """#version 450
struct Pair { int first; };
#ifdef WIDE
void one(vec4 x) {
#else
void one(float x) {
#endif
  Pair pair;
  x += pair.
void two(int y) {
  if (y > 0) {
    nonsense ( ]
  $if
  one(y);
}
#define LOADER(kind) \\
  Pair load_##kind(int y) { \\
    const Pair found = Pair(y + 1); return found; }
"""
    path = write_tree(tmp_path, {"a.comp": text}) / "a.comp"
    editor.open(path)
    found = editor.ask("completion", path, place(text, "pair.|"))
    assert [item["label"] for item in found] == ["first"]
    for use, declaration in [
        ("|x +=", "float |x"),
        ("one(|y", "two(int |y"),
        ("|one(y", "|one(float"),
        ("|y + 1", "kind(int |y"),
        ("return |found", "Pair |found"),
    ]:
        found = editor.ask("definition", path, place(text, use))
        assert [start_of(location) for location in found] == [place(text, declaration)]


def test_random_edits_and_questions_get_answers(editor, tmp_path):
    """Under the sanitizers, this fuzzes all that is built on the scanner."""
    chance = random.Random(int(os.environ.get("SEED", 0)))
    write_tree(tmp_path / "tree", TREE)
    write_tree(tmp_path / "project", PROJECT)
    texts = {path: path.read_text() for path in sorted(tmp_path.rglob("*")) if path.is_file()}
    pieces = re.findall(r"\w+ ?|\$\{|.|\n", "".join(texts.values())) + ["é", "\\\n", "/*", "##"]
    methods = ["definition", "references", "hover", "signatureHelp", "completion"]
    methods += ["documentSymbol", "spvgen/variants"]
    for path in texts:
        editor.open(path)
    answered = 0
    for _ in range(int(os.environ.get("EDITS", 60))):
        path = chance.choice(list(texts))
        lines = texts[path].split("\n")
        line = chance.randrange(len(lines))
        column = chance.randint(0, len(lines[line]))
        added = "".join(chance.choices(pieces, k=chance.randint(0, 6)))
        editor.replace(path, (line, column), (line, column + chance.randint(0, 9)), added)
        for method in methods:
            for at in [(line, column), (line, column + len(added)), (chance.randrange(30), 12)]:
                answered += bool(editor.ask(method, path, at))
        editor.change(path, [{"text": texts[path]}] * (chance.random() < 0.7))
    assert answered > 300
