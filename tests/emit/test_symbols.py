"""--emit symbols, as programs that link it see it."""

import pytest
from shaders import shader, variants
from support import read_tree, spvgen, write_tree
from toolchain import WARNINGS, run

# Over 65,535 bytes, which MSVC cannot take as a string.
LARGE = """\
#version 450
layout(set = 0, binding = 0) buffer Data { int data[]; };
void main() {
$for i in range(1200):
  data[${i}] = ${i * 7919};
}
"""
FILES = {
    "k.glsl": shader("${N % 2}"),
    "k.yaml": variants("k", [1, 2, 3]),
    "2d-blur.glsl": shader(1),
    "float.glsl": LARGE,
}
STEMS = {"k_1": "k_1", "k_2": "k_2", "k_3": "k_3", "2d-blur": "_2d_blur", "float": "float"}
MAIN = """\
#include "out/shaders_symbols.h"
#include <stdio.h>
static void show(const unsigned char *data, uint64_t len) {
    printf("%d ", (int)((uintptr_t)data % 4));
    for (uint64_t i = 0; i < len; i++) {
        printf("%02x", data[i]);
    }
    printf("\\n");
}
int main(void) {
""" + "".join(f"    show({stem}_data, {stem}_len);\n" for stem in STEMS.values()) + "}\n"


def build(root, files, *flags, status=0):
    write_tree(root / "in", files)
    flags = ["--emit", "symbols,spv", "-O0", *flags]
    return spvgen("build", "in", "-o", "out", *flags, cwd=root, status=status)


@pytest.mark.parametrize(
    "compiler, form",
    [
        ("gcc -std=c99", "fast"),
        ("g++ -O2 -flto -x c++", "fast"),
        ("clang -fPIC", "fast"),
        ("gcc -std=c99", "words"),
        ("clang++ -x c++", "words"),
        ("gcc -D_MSC_VER=1900", "words"),
    ],
)
def test_the_symbols_hold_the_modules(tmp_path, compiler, form):
    build(tmp_path, FILES, "--embed", form, "--parts", "7")
    assert (tmp_path / "out/float.spv").stat().st_size > 65535
    parts = [f"out/shaders_symbols_{n}.c" for n in range(7)]
    run(*compiler.split(), *WARNINGS, "-c", *parts, cwd=tmp_path)
    # The program is C whatever the data was compiled as, which shows the linkage.
    (tmp_path / "main.c").write_text(MAIN)
    run("gcc", *WARNINGS, "main.c", *tmp_path.glob("*.o"), "-o", "main", cwd=tmp_path)
    expected = ["0 " + (tmp_path / f"out/{name}.spv").read_bytes().hex() for name in STEMS]
    assert run(tmp_path / "main").splitlines() == expected


@pytest.mark.parametrize("form", ["fast", "words"])
def test_an_edit_changes_one_data_file(tmp_path, form):
    files = {f"s{n}.glsl": shader(n % 2) for n in range(12)}
    build(tmp_path, files, "--parts", "4", "--embed", form)
    before = read_tree(tmp_path / "out")
    build(tmp_path, {"s0.glsl": shader("data[1] * 3")}, "--parts", "4", "--embed", form)
    changed = [name for name, text in read_tree(tmp_path / "out").items() if before[name] != text]
    assert sorted(name.rpartition(".")[2] for name in changed) == ["c", "spv"]


def test_a_shader_that_was_left_out_has_no_symbol(tmp_path):
    files = {"a.glsl": shader(1), "b.glsl": shader(1, "#extension GL_EXT_not_invented : require")}
    build(tmp_path, files, "--optional", "b", "--name", "mine")
    header = (tmp_path / "out/mine_symbols.h").read_text()
    assert "a_data" in header and "b_data" not in header


def test_two_names_for_one_symbol(tmp_path):
    said = build(tmp_path, {"a-b.glsl": shader(1), "a_b.glsl": shader(2)}, status=1).stderr
    assert "'a-b' and 'a_b' would both define the symbol a_b_data" in said


def library(root, name, value, form, *flags):
    """Builds libNAME.a, or with -shared libNAME.so, and returns its size of `blur`."""
    build(root / name, {"blur.glsl": shader(value)}, "--name", name, "--embed", form, "--parts", 3)
    sources = sorted((root / name / "out").glob("*.c"))
    if "-shared" in flags:
        run("gcc", *flags, "-fPIC", *sources, "-o", f"lib{name}.so", cwd=root)
    else:
        run("gcc", *flags, "-c", *sources, cwd=root)
        run("gcc-ar", "rcs", f"lib{name}.a", *root.glob(f"{name}_*.o"), cwd=root)
    return (root / name / "out/blur.spv").read_bytes()


WRITE_BLUR = """\
#include "b/out/b_symbols.h"
#include <stdio.h>
int main(void) {
    for (uint64_t i = 0; i < %s; i++) printf("%%02x", blur_data[i]);
}
"""


@pytest.mark.parametrize("form", ["fast", "words"])
@pytest.mark.parametrize("flags", [[], ["-shared"]])
def test_a_namesake_in_an_earlier_library_is_not_taken(tmp_path, form, flags):
    other = library(tmp_path, "a", 1, form, *flags)
    wanted = library(tmp_path, "b", "data[1] * 3", form, *flags)
    assert other != wanted
    (tmp_path / "main.c").write_text(WRITE_BLUR % "blur_len")
    run("gcc", "main.c", "-L.", "-la", "-lb", f"-Wl,-rpath,{tmp_path}", "-o", "main", cwd=tmp_path)
    assert run(tmp_path / "main") == wanted.hex()


def test_the_data_alone_links_from_an_archive_under_lto(tmp_path):
    wanted = library(tmp_path, "b", 1, "fast", "-O2", "-flto")
    (tmp_path / "main.c").write_text(WRITE_BLUR % len(wanted))
    run("gcc", "-O2", "-flto", "main.c", "libb.a", "-o", "main", cwd=tmp_path)
    assert run(tmp_path / "main") == wanted.hex()


@pytest.mark.parametrize("compiler, form", [("gcc -O2", "words"), ("clang", "fast")])
def test_the_header_and_the_data_may_share_a_unity_build(tmp_path, compiler, form):
    wanted = library(tmp_path, "b", 1, form)
    data = "".join(f'#include "b/out/b_symbols_{n}.c"\n' for n in range(3))
    for text in [data + WRITE_BLUR % "blur_len", WRITE_BLUR % "blur_len" + data]:
        (tmp_path / "main.c").write_text(text)
        run(*compiler.split(), *WARNINGS, "main.c", "-o", "main", cwd=tmp_path)
        assert run(tmp_path / "main") == wanted.hex()


@pytest.mark.parametrize("form", ["fast", "words"])
def test_a_program_may_declare_the_symbols_itself(tmp_path, form):
    wanted = library(tmp_path, "b", 1, form)
    declared = "#include <stdint.h>\nextern const unsigned char blur_data[];\n"
    main = (WRITE_BLUR % "blur_len").partition("\n")[2]
    (tmp_path / "main.c").write_text(declared + "extern const uint64_t blur_len;\n" + main)
    run("gcc", "main.c", "libb.a", "-o", "main", cwd=tmp_path)
    assert run(tmp_path / "main") == wanted.hex()
