"""The generated C: it compiles anywhere, and says what the manifest and the .spv files say."""

import json
import os
import shutil

import pytest
from support import ROOT, read_tree, spvgen, write_tree
from toolchain import HERE, WARNINGS, need, run

ACCESS = ["none", "read", "write", "read_write"]
SUBGROUP = "basic vote arithmetic ballot shuffle shuffle_relative clustered quad".split()
DUMP = HERE / "dump_registry.c"


def build(source, out, *flags, **options):
    spvgen("build", source, "-o", out, "--name", "samples", "--emit", "c,spv", *flags, **options)
    return out


def text(value):
    return (value or "").encode().hex()


def member_row(member):
    numbers = ["offset", "size", "array_stride", "matrix_stride", "row_major"]
    return [text(member["name"]), *(member.get(key, 0) for key in numbers)]


def shader_row(shader, out):
    """What dump_registry.c should print."""
    row = [text(shader.get(key)) for key in ("name", "template", "missing_extension")]
    if "missing_extension" in shader:
        return [*row, "", None]
    row.append((out / f"{shader['name']}.spv").read_bytes().hex())
    for binding in shader["bindings"]:
        row += [text(binding.get(key, "none")) for key in ("name", "type", "scalar")]
        numbers = ["set", "binding", "count", "min_size", "stride", "components", "arrayed"]
        row += [*(binding.get(key, 0) for key in numbers), ACCESS.index(binding["access"])]
        for member in binding.get("members", []):
            row += member_row(member)
    for member in shader["push_constants"]:
        row += member_row(member)
    for constant in shader["spec_constants"]:
        row += [text(constant["name"]), constant["id"]]
    row += shader["workgroup_size"]
    row += [2**32 - 1 if number is None else number for number in shader["workgroup_spec_ids"]]
    row += shader["tile_size"]
    row += [shader[key] for key in ("push_constant_size", "shared_memory_size", "subgroup_size")]
    row.append(1 << 22 | int(shader["vulkan_version"][2:]) << 12)
    row.append(sum(1 << SUBGROUP.index(name) for name in shader["subgroup_operations"]))
    names = shader["needs"] + shader["extensions"]
    return [*row, *map(text, [*names, shader["operation"], *shader["dispatch_keys"]]), None]


def check_dump(out, *command):
    manifest = json.loads((out / "samples.json").read_bytes())
    shaders = sorted(manifest["shaders"] + manifest["left_out"], key=lambda s: s["name"].encode())
    printed = [json.loads(line) for line in run(*command).splitlines()]
    assert printed == [shader_row(shader, out) for shader in shaders]
    return shaders


def check_compiled(out, work, *compiler):
    run(*compiler, *WARNINGS, *out.glob("*.c"), DUMP, f"-I{out}", "-o", work / "dump", cwd="/")
    return check_dump(out, work / "dump")


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    root = tmp_path_factory.mktemp("a (spaced) é path")
    flags = ["--cache", root / "cache", "--parts", 2, "--embed"]
    return {form: build(HERE / "shaders", root / form, *flags, form) for form in ("fast", "words")}


@pytest.mark.parametrize("form", ["fast", "words"])
@pytest.mark.parametrize(
    "compiler", ["gcc -std=c99", "clang -std=c99", "g++ -xc++ -std=c++11", "clang++ -xc++"]
)
def test_each_compiler_gets_the_same_registry(outputs, tmp_path, form, compiler):
    assert len(check_compiled(outputs[form], tmp_path, *compiler.split())) == 11


@pytest.mark.parametrize(
    "compiler, archiver",
    [
        ("gcc -flto -flto-partition=max", "gcc-ar"),
        ("clang -flto", "ar"),
        ("clang -flto=thin", "ar"),
    ],
)
def test_link_time_optimisation_from_a_static_library(outputs, tmp_path, compiler, archiver):
    out = outputs["fast"]
    compiler = [*compiler.split(), "-O1"]
    run(*compiler, "-c", *out.glob("*.c"), cwd=tmp_path)
    run(archiver, "rcs", "registry.a", *tmp_path.glob("*.o"), cwd=tmp_path)
    run(*compiler, DUMP, f"-I{out}", "registry.a", "-Wl,--gc-sections", "-o", "dump", cwd=tmp_path)
    check_dump(out, tmp_path / "dump")


@pytest.mark.parametrize(
    "target, section",
    [
        ("arm64-apple-macos11", b"__const"),
        ("x86_64-pc-windows-msvc", b".rdata"),
        ("i686-w64-mingw32", b"_samples_code_0"),
        ("aarch64-linux-android", b".rodata"),
        ("thumbv7-linux-androideabi", b".rodata"),
    ],
)
def test_fast_embedding_assembles_for_other_targets(outputs, tmp_path, target, section):
    out = outputs["fast"]
    run("clang", f"--target={target}", "-ffreestanding", "-c", *out.glob("*_?.c"), cwd=tmp_path)
    objects = b"".join(path.read_bytes() for path in tmp_path.glob("*.o"))
    assert section in objects
    assert all(path.read_bytes() in objects for path in out.glob("*.spv"))


def test_a_shared_library_exports_only_the_registry(outputs, tmp_path):
    run("gcc", "-shared", "-fPIC", *outputs["fast"].glob("*.c"), "-o", tmp_path / "registry.so")
    assert run("nm", "-D", "--defined-only", tmp_path / "registry.so").split()[2::3] == ["samples"]


def test_equal_modules_are_stored_once(outputs, tmp_path):
    out = outputs["fast"]
    module = (out / "nothing.spv").read_bytes()
    assert module == (out / "nothing_again.spv").read_bytes()
    run("gcc", "-c", *out.glob("*.c"), cwd=tmp_path)
    assert sum(path.read_bytes().count(module) for path in tmp_path.glob("*.o")) == 1


def constant_shader(value):
    declaration = "layout(binding = 0) buffer B { int x; };"
    return f"#version 450\n{declaration}\nvoid main() {{ x = {value}; }}"


def test_editing_code_changes_one_c_file_and_ccache_notices(tmp_path):
    need("ccache")
    # Some share a module, and with several parts some of those lie in different files.
    files = {f"kernel{i}.comp": constant_shader(i % 3) for i in range(8)}
    source = write_tree(tmp_path / "src", {**files, "last.comp": constant_shader(100)})
    out = build(source, tmp_path / "out", "--parts", 3)
    before = read_tree(out)
    assert {name for name in before if not name.endswith(".spv")} == {
        *(f"samples{ending}" for ending in (".h", ".c", ".json", "_0.c", "_1.c", "_2.c"))
    }
    environment = {**os.environ, "CCACHE_DIR": str(tmp_path / "ccache")}
    for value in (100, 200):
        write_tree(source, {"last.comp": constant_shader(value)})
        build(source, out, "--parts", 3)
        for path in [*out.glob("*.c"), DUMP]:
            run("ccache", "gcc", "-c", path, f"-I{out}", cwd=tmp_path, env=environment)
        run("gcc", *tmp_path.glob("*.o"), "-o", tmp_path / "dump")
        check_dump(out, tmp_path / "dump")
    changed = [name for name, content in read_tree(out).items() if content != before[name]]
    assert [name[:8] for name in changed if name.endswith((".c", ".h"))] == ["samples_"]
    statistics = run("ccache", "--print-stats", env=environment).splitlines()
    assert "cache_miss\t6" in statistics


def test_the_output_depends_on_neither_place_nor_job_count(outputs, tmp_path):
    shutil.copytree(HERE / "shaders", tmp_path / "moved")
    build("moved", "out", "--parts", 2, "--embed", "fast", "-j", 1, cwd=tmp_path)
    assert read_tree(tmp_path / "out") == read_tree(outputs["fast"])


def test_hostile_names_and_values_stay_text(tmp_path):
    names = ["a-b", "a+b", "a_b", "c-d", "1st", "é", "%s%n", "@", "it's", "x;y(", "int", "$(v)"]
    value = '*/ "\\ \n\r\t\x01 ??/ \u2028 😀 #error'
    variants = [{"NAME": name, "VALUE": [value, {value: 1.5}]} for name in names]
    entry = {"parameter_names_with_default_values": {"VALUE": 0}, "shader_variants": variants}
    stem = '"??)\\ *'
    template = "#version 450\nlayout(push_constant) uniform P { int n; };\nvoid main() {}"
    document = json.dumps({stem: entry}, ensure_ascii=False).replace("\u2028", "\\u2028")
    source = write_tree(tmp_path / "src", {f"{stem}.glsl": template, "variants.yaml": document})
    out = build(source, tmp_path / "out")
    shaders = check_compiled(out, tmp_path, "gcc", "-std=c99")
    assert {shader["name"] for shader in shaders} == set(names)
    assert {shader["template"] for shader in shaders} == {stem}
    assert all(shader["parameters"]["VALUE"] == [value, {value: 1.5}] for shader in shaders)

    # Punctuation becomes '_', but never so as to name another shader.
    check = 'strcmp(SPVGEN_SHADER(samples, a_b)->name, "a_b") || '
    check += 'strcmp(SPVGEN_SHADER(samples, c_d)->name, "c-d")'
    run_program(tmp_path, [out], f"return {check};")


def run_program(work, outs, body, headers=("samples.h",), succeeds=True):
    includes = "".join(f'#include "{header}"\n' for header in headers)
    (work / "main.c").write_text(f"{includes}int main(void) {{ {body} }}\n")
    sources = [path for out in outs for path in out.glob("*.c")] if succeeds else []
    flags = [*WARNINGS, *(f"-I{path}" for path in [*outs, ROOT / "include"])]
    mode = "-omain" if succeeds else "-fsyntax-only"
    errors = run("gcc", *flags, "main.c", *sources, mode, cwd=work, succeeds=succeeds)
    return run(work / "main") if succeeds else errors


def test_two_registries_one_of_them_empty(outputs, tmp_path):
    (tmp_path / "none").mkdir()
    spvgen("build", tmp_path / "none", "-o", tmp_path / "out", "--name", "empty")
    body = 'return spvgen_find(&empty, "bytes") || !spvgen_find(&samples, "bytes");'
    headers = ["empty.h", "spvgen/registry.h", "samples.h", "empty.h"]
    run_program(tmp_path, [outputs["fast"], tmp_path / "out"], body, headers)


def test_push_structs_have_the_block_layout(outputs, tmp_path):
    body = """
        static samples_push_declarations p;
        samples_push_bytes shared = {1};
        samples_push_doubles *same_type = &shared;
        const char *start = (const char *)&p;
        return same_type->index != 1 || sizeof p != 112 ||
               (char *)&p.new_ != start + 4 || (char *)&p.origin[2] != start + 24 ||
               (char *)&p.register_ != start + 28 || (char *)&p.basis[2][1] != start + 68 ||
               (char *)&p.range_scale[1] != start + 92 || (char *)&p.corners[1][1] != start + 108;
    """
    run_program(tmp_path, [outputs["fast"]], body)


def test_mistakes_fail_at_compile_time(outputs, tmp_path):
    outs = [outputs["fast"]]
    body = "return !SPVGEN_SHADER(samples, bytez)->name;"
    assert "bytez" in run_program(tmp_path, outs, body, succeeds=False)

    public = (ROOT / "include/spvgen/registry.h").read_text()
    other = public.replace("#define SPVGEN_REGISTRY_FORMAT ", "#define SPVGEN_REGISTRY_FORMAT 9")
    write_tree(tmp_path, {"other.h": other.replace('"registry_', '"spvgen/registry_')})
    errors = run_program(tmp_path, outs, "return 0;", ["other.h", "samples.h"], succeeds=False)
    assert "generate it again" in errors

    header = (outs[0] / "samples.h").read_text()
    write_tree(tmp_path, {"shifted.h": header.replace("float origin[3]", "float origin[4]")})
    errors = run_program(tmp_path, outs, "return 0;", ["shifted.h"], succeeds=False)
    assert "has_register__at_28" in errors


def test_a_left_out_variant_is_visible_to_c(tmp_path):
    missing = "#version 450\n#extension GL_EXT_from_the_future : require\nvoid main() {}"
    source = write_tree(tmp_path / "src", {"new.comp": missing, "old.comp": constant_shader(1)})
    out = build(source, tmp_path / "out", "--optional", "new")
    shaders = check_compiled(out, tmp_path, "gcc")
    assert [s.get("missing_extension") for s in shaders] == ["GL_EXT_from_the_future", None]
    run_program(tmp_path, [out], 'return strcmp(samples_missing_new, "GL_EXT_from_the_future");')


@pytest.mark.parametrize("name", ["two words", "class", "1st", "string"])
def test_a_registry_name_that_c_cannot_use_is_refused(tmp_path, name):
    result = spvgen("build", tmp_path, "-o", tmp_path / "out", "--name", name, status=None)
    assert result.returncode in (1, 2) and name in result.stderr


@pytest.mark.parametrize("emit", ["c", "symbols", "executorch"])
def test_files_that_are_kept_equal_those_of_a_clean_build(tmp_path, emit):
    """Each step changes another thing that a file is made from, or damages the files."""
    push = "#version 450\nlayout(push_constant) uniform P {{ int {}; }};\nvoid main() {{}}\n".format
    tiled = "/*\n * TILE_SIZE = (2, 1, 1)\n */\n"
    steps = [
        {"a.comp": constant_shader(1), "b.comp": constant_shader(2), "c.comp": push("x")},
        {"b.comp": constant_shader(1)},
        {"c.comp": push("y")},
        {"c.comp": push("y") + tiled},
        {"aa.comp": constant_shader(2)},
        None,
    ]
    flags = ["--emit", emit, "--parts", 2]
    for number, files in enumerate(steps):
        write_tree(tmp_path / "src", files or {})
        if not files:
            write_tree(tmp_path / "out", {name: "" for name in read_tree(tmp_path / "out")})
        spvgen("build", tmp_path / "src", "-o", tmp_path / "out", *flags)
        spvgen("build", tmp_path / "src", "-o", tmp_path / f"clean{number}", *flags, "--no-cache")
        assert read_tree(tmp_path / "out") == read_tree(tmp_path / f"clean{number}"), number
