"""--render. The starter for spv.cpp is tested in test_executorch.py."""

import ast
import json

import pytest
from shaders import shader, variants
from support import read_tree, spvgen, write_tree
from toolchain import HERE, WARNINGS, run

FILES = {"k.glsl": shader("${N % 2}"), "k.yaml": variants("k", [1, 2, 3])}


def build(root, template, *flags, files=FILES, name="glue.c", status=0):
    write_tree(root / "in", files)
    write_tree(root, {f"glue/{name}.in": template})
    flags = ["--emit", "c,spv", "--render", f"glue/{name}.in", *flags]
    return spvgen("build", "in", "-o", "out", *flags, cwd=root, status=status)


def render(root, template, *flags, **options):
    build(root, template, *flags, **options)
    return (root / "out/glue.c").read_text()


def test_the_data_is_the_manifests(tmp_path):
    odd = 'ODD: [null, true, -7, 1.5e+300, "q\\"b\\\\s\\n\\t\\x01é😀", {a: [], 1: {}}, .inf]'
    files = {
        **read_tree(HERE / "shaders"),
        **FILES,
        "k.yaml": variants("k", [1, 2], odd),
        "future.glsl": shader(1, "#extension GL_EXT_not_invented_yet : require"),
    }
    flags = ["-O0", "--optional", "future", "--name", "mine"]
    text = render(tmp_path, "${[registry_name, shaders, left_out]}\n", *flags, files=files)
    manifest = json.loads((tmp_path / "out/mine.json").read_text())
    assert len(manifest["left_out"]) == 1
    # repr() also compares the order of the keys, and tells 1 from 1.0 and True.
    expected = [manifest["name"], manifest["shaders"], manifest["left_out"]]
    assert repr(ast.literal_eval(text)) == repr(expected)


PRINT_CODE = """\
#include <stdint.h>
#include <stdio.h>
${c_embed(shaders[:1])}
${c_embed(s["name"] for s in shaders)}
${c_embed([])}
$for s in shaders:
  static const uint32_t ${s["name"]}_words[] = {${code_words(s)}};
  static const unsigned char ${s["name"]}_bytes[] = {${code_bytes(s["name"])}};
static const struct { const void *code; size_t size; } table[] = {
  $for s in shaders:
    {${c_code(s)}, ${s["size"]}},
    {${s["name"]}_words, sizeof ${s["name"]}_words},
    {${s["name"]}_bytes, sizeof ${s["name"]}_bytes},
};
int main(void) {
  for (size_t i = 0; i < sizeof table / sizeof *table; i++) {
    for (size_t k = 0; k < table[i].size; k++) {
      printf("%02x", ((const unsigned char *)table[i].code)[k]);
    }
    printf("\\\\n");
  }
  return 0;
}
"""


@pytest.mark.parametrize("form", ["fast", "words"])
@pytest.mark.parametrize("compiler", ["gcc -std=c99", "g++ -x c++"])
def test_every_form_of_code_has_the_modules_bytes(tmp_path, form, compiler):
    text = render(tmp_path, PRINT_CODE, "--embed", form)
    assert ("__asm__" in text) == (form == "fast")
    run(*compiler.split(), *WARNINGS, "out/glue.c", "-o", "main", cwd=tmp_path)
    modules = [(tmp_path / f"out/k_{n}.spv").read_bytes().hex() for n in (1, 2, 3)]
    assert run(tmp_path / "main").split() == [module for module in modules for _ in range(3)]


def test_code_does_not_count_against_the_interpreters_limits(tmp_path):
    text = render(tmp_path, "$for i in range(30000):\n  ${code_bytes('k_1')}\n")
    assert len(text) > 16 << 20


def test_quoting(tmp_path):
    text = 'a"b\\c\n??/ */ é\x7f1'
    names = ["a.b-c", "2d", "float", "é", ""]
    template = (
        f"$text = {text!r}\n$names = {names!r}\n#include <stdio.h>\n"
        "static int ${' = 1, '.join(c_identifier(name) for name in names[:4])};\n"
        "int main(void) {\n"
        "return fputs(${c_string(text)}, stdout) < a_b_c - _2d + float_ - 1 + _; }\n"
    )
    render(tmp_path, template)
    run("gcc", "-std=c99", *WARNINGS, "out/glue.c", "-o", "main", cwd=tmp_path)
    assert run(tmp_path / "main") == text


def test_preludes_shader_functions_and_text(tmp_path):
    write_tree(tmp_path, {"p.py": "def row(s): return c_string(s['name'] + texel_type('int'))\n"})
    template = "${row(shaders[0])} ${'int value = 0' in glsl('k_2')}\n$print('note')\n"
    result = build(tmp_path, template, "--prelude", "p.py")
    assert (tmp_path / "out/glue.c").read_text() == '"k_1ivec4" True\n'
    assert "note" in result.stdout


def test_a_project_files_names_are_seen(tmp_path):
    files = {
        "spvgen.yaml": "spvgen: 1\nprelude: [p.py]\nlet: {TYPES: [f32, '${twice(4)}']}\n"
        "shaders: [{source: a.comp}]\nrender: [own.txt.in]\n",
        "p.py": "def twice(n): return 2 * n\ndef lacks(name): return not has_extension(name)\n",
        "a.comp": shader(1),
        "own.txt.in": "${TYPES} ${has_extension('GL_EXT_shader_16bit_storage')} ${lacks('GL_X')}\n",
    }
    assert render(tmp_path, "${TYPES[0]} ${twice(1)}\n", files=files) == "f32 2\n"
    assert (tmp_path / "out/own.txt").read_text() == "['f32', 8] True True\n"
    spvgen("expand", "in", "-o", "expanded", cwd=tmp_path)
    assert "own.txt" not in read_tree(tmp_path / "expanded")


def test_only_a_changed_file_is_touched_and_a_dropped_one_is_removed(tmp_path):
    template = "${[s['name'] for s in shaders]}\n"
    output = tmp_path / "out/glue.c"
    build(tmp_path, template, "--depfile", "deps")
    assert "glue.c.in" in (tmp_path / "deps").read_text()
    before = output.stat()
    build(tmp_path, "$# a comment\n" + template, files={"k.glsl": shader("${N} + 5")})
    assert (output.stat().st_mtime_ns, output.stat().st_ino) == (before.st_mtime_ns, before.st_ino)
    assert render(tmp_path, "changed\n", files={}) == "changed\n"
    output.write_text("damaged")
    assert render(tmp_path, "changed\n", files={}) == "changed\n"
    build(tmp_path, template, name="other.rs", files={})
    assert not output.exists() and (tmp_path / "out/other.rs").exists()


def test_it_needs_no_other_output(tmp_path):
    assert render(tmp_path, "x\n") == "x\n"
    write_tree(tmp_path, {"r.txt.in": "\ufeff${shaders[0]['bindings'][0]['name']}\r\n"})
    spvgen("build", "in", "-o", "bare", "--emit", "glsl", "--render", "r.txt.in", cwd=tmp_path)
    manifest = json.loads((tmp_path / "out/shaders.json").read_text())
    name = manifest["shaders"][0]["bindings"][0]["name"]
    assert (tmp_path / "bare/r.txt").read_bytes() == name.encode() + b"\n"


def test_with_the_python_generators_flags_it_can_replace_spv_cpp(tmp_path):
    write_tree(tmp_path / "in", FILES)
    write_tree(tmp_path, {"spv.cpp.in": "// ${len(shaders)}\n"})
    write_tree(tmp_path, {"names.txt.in": "${shaders[0]['name']}\n"})
    flags = ["--glsl-paths", "in", "-o", "out", "-t", "cache", "-c", "glslc"]
    flags += ["--render", "names.txt.in"]
    spvgen(*flags, "--emit", "symbols", cwd=tmp_path)
    out = read_tree(tmp_path / "out")
    assert out["names.txt"] == b"k_1\n" and b"register_shader" in out["spv.cpp"]
    assert {"k_1.spv", "k_1.glsl", "shaders_symbols.h"} <= set(out)
    spvgen(*flags, "--render", "spv.cpp.in", cwd=tmp_path)
    assert (tmp_path / "out/spv.cpp").read_text() == "// 3\n"


@pytest.mark.parametrize(
    "template, place, cause",
    [
        ("a\n${shaders[0]['nmae']}\n", ":2:14", "did you mean 'name'?"),
        ("${shadrs}\n", ":1:3", "did you mean 'shaders'?"),
        ("$for s in shaders\n", ":1:18", "expected ':'"),
        ("${code_words('k_4')}\n", ":1:14", "there is no shader 'k_4'"),
        ("${code_words(4)}\n", ":1:14", "an item of 'shaders'"),
        ("${c_code('k_1')}\n", ":1:10", "no c_embed() has defined"),
        ("${code_words('k_1')[:2]}\n", "", "printed whole"),
        ("${c_string('a' + chr(0))}\n", ":1:", "without a NUL"),
        ("$while True: pass\n", ":1:", "step limit"),
    ],
)
def test_an_error_leaves_the_old_files(tmp_path, template, place, cause):
    build(tmp_path, "good\n")
    before = read_tree(tmp_path / "out")
    said = build(tmp_path, template, files={"k.glsl": shader(9)}, status=1).stderr
    assert f"glue.c.in{place}" in said and cause in said
    assert read_tree(tmp_path / "out") == before


def test_names_that_cannot_be_written(tmp_path):
    assert "'shaders.h'" in build(tmp_path, "x\n", name="shaders.h", status=1).stderr
    write_tree(tmp_path, {"glue.h": "x\n"})
    assert "glue.h.in" in build(tmp_path, "x\n", "--render", "glue.h", status=1).stderr
    assert "absent.in" in build(tmp_path, "x\n", "--render", "absent.in", status=1).stderr
