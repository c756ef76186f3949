"""`spvgen glslc` and `spvgen glslang` beside the real programs: the same command must give the
same files, status and messages, both when it is compiled and when it is replayed.

SPVGEN_ALL_TOOL_CASES=1 adds the cases that the quick run leaves out.
"""

import os
import shlex
import shutil
import struct
import subprocess
from pathlib import Path

import pytest
from shaders import INVALID_SPIRV
from support import BUILD_DIR, GLSLC, read_tree, spvgen, write_tree

REAL = {"glslc": Path(GLSLC), "glslang": Path(GLSLC).with_name("glslangValidator")}
INCLUDING = "#version 450\n#extension GL_GOOGLE_include_directive : require\n"
PIXEL = "layout(location = 0) out vec4 pixel;\n"
TREE = {
    "sky.frag": INCLUDING
    + '#include "parts/tint.h"\n#include "shared.h"\n#include "parts/../last.h"\n'
    + PIXEL
    + "#ifndef GAIN\n#define GAIN 1\n#endif\n"
    + "void main() { float level = tint() * GAIN; pixel = vec4(level, SHARED, LAST, 1); }\n",
    "parts/tint.h": '#include "level.h"\nfloat tint() { return LEVEL; }\n',
    "parts/level.h": "#define LEVEL 0.5\n",
    "last.h": "#define LAST gl_MaxDrawBuffers\n",
    "first/shared.h": "#define SHARED 1\n",
    "second/shared.h": "#define SHARED 2\n",
    "deep/outer.frag.glsl": INCLUDING + '#include "a/one.h"\n#include "b/one.h"\nvoid main() {}\n',
    "deep/a/one.h": '#define NAME a\n#include "../both.h"\n#undef NAME\n',
    "deep/b/one.h": '#define NAME b\n#include "../both.h"\n',
    "deep/both.h": '#include "own.h"\n',
    "deep/a/own.h": "float NAME = 1;\n",
    "deep/b/own.h": "float NAME = 2;\n",
    "loose.vert": "#version 450\nuniform Block { float scale; vec3 offset; };\n"
    "layout(set = 1) buffer Data { vec4 items[]; };\nuniform sampler2D picture;\nin vec2 place;\n"
    "void main() { gl_Position = max(textureLod(picture, place, 0), items[0]) * offset.x; }\n",
    "gl.vert": "#version 450\nuniform float scale;\nlayout(binding = 0) uniform atomic_uint n;\n"
    "void main() { gl_Position = vec4(scale * gl_VertexID * atomicCounter(n)); }\n",
    "plain.comp": "#version 450\nvoid spare() {}\nvoid main() {}\n",
    "bare.comp": "void main() {}\n",
    "pragma.glsl": "#version 450\n#pragma shader_stage(compute)\nvoid main() {}\n",
    "twice.glsl": "#version 450\n#pragma shader_stage(compute)\n#pragma shader_stage(vertex)\n",
    "staged.glsl": "#version 450\nvoid main() {}\n",
    "rays.rgen": "#version 460\n#extension GL_EXT_ray_tracing : require\nvoid main() {}\n",
    "warns.comp": "#version 450\n#extension GL_XX_none : enable\nvoid main() {}\n",
    "wrong.frag": INCLUDING + '#include "parts/wrong.h"\nvoid main() {}\n',
    "parts/wrong.h": "\nfloat x = nothing;\n",
    "headless.comp": "#version 450\nvoid other() {}\n",
    "pair.vert": INCLUDING + '#include "pair.h"\nlayout(location = 0) out vec4 tint;\n'
    "layout(location = 1) out float spare;\nvoid main() { tint = all[1]; spare = 1; }\n",
    "pair.frag": INCLUDING + '#include "pair.h"\n#include "last.h"\n' + PIXEL
    + "layout(location = 0) in KIND tint;\nvoid main() { pixel = all[5] * tint.x; }\n",
    "pair.h": "layout(binding = 0) uniform Colours { vec4 all[]; };\n",
    "few.conf": "MaxDrawBuffers 3\n",
}
SKY = "sky.frag -Ifirst -Isecond"
QUICK = [
    f"glslc {SKY}",
    f"glslc {SKY} -O -std=460 -DGAIN=2 -MD -MF sky.d -mfmt=c -o sky.inc",
    "glslc ./sky.frag -I second/ -g -c -MD",
    f"glslc {SKY} -S -Os -o -",
    f"glslc {SKY} -E",
    "glslc -c pragma.glsl wrong.frag warns.comp -fshader-stage=vert staged.glsl",
    "glslc -fshader-stage=compute - -mfmt=num -o - <staged.glsl",
    "glslc rays.rgen --target-spv=spv1.4 -c",
    f"glslang -V {SKY} --vn sky_data --depfile sky.d -o sky.h",
    f"glslang --target-env vulkan1.2 {SKY} -DGAIN=3 -UGAIN -gVS --quiet",
    f"glslang -V {SKY} -Os -g0 -x -o sky.txt",
    "glslang -V deep/outer.frag.glsl -g --depfile d",
    "glslang -V loose.vert --amb --aml --sub 4 --sbb vert 5 1 -g -e start --sep main",
    "glslang -V pair.frag pair.vert -DKIND=vec4 --depfile d",
    "glslang -V pair.vert pair.frag -DKIND=ivec4",
    "glslang -V wrong.frag --depfile d",
    "glslang -V headless.comp",
    "glslang --version",
]
THOROUGH = [
    f"glslc {SKY} -M",
    f"glslc {SKY} -MM -MT 'a b' -o deps",
    f"glslc {SKY} -MD -S",
    f"glslc {SKY} -g -O -flimit-file few.conf -DGAIN=2 -DGAIN=3 -DA__B",
    f"glslc {SKY} -g -fentry-point=start --target-env=vulkan1.3 -x glsl -osky.spv",
    f"glslc {SKY} plain.comp -E",
    "glslc sky.frag -MD",
    "glslc deep/outer.frag.glsl",
    "glslc loose.vert -fauto-bind-uniforms -fauto-map-locations -fubo-binding-base vert 3 -g",
    "glslc warns.comp -Werror",
    "glslc warns.comp -Werror -w",
    "glslc bare.comp -std=310es",
    "glslc bare.comp -E",
    "glslc headless.comp",
    "glslc staged.glsl",
    "glslc twice.glsl",
    "glslc plain.comp -D",
    "glslc plain.comp -std=",
    "glslc last.h",
    "glslc - <staged.glsl",
    "glslc absent.frag",
    "glslc plain.comp -o absent/a.spv",
    "glslc plain.comp -o /dev/null",
    "glslc plain.comp warns.comp",
    "glslc -c plain.comp warns.comp -o a",
    "glslc plain.comp -MF d",
    "glslc plain.comp -M -MD",
    "glslc plain.comp -O2",
    "glslc plain.comp -DGL_X",
    "glslc plain.comp -std=451",
    "glslc plain.comp --target-env vulkan1.1",
    "glslc plain.comp --target-env=vulkan2",
    "glslc plain.comp -flimit=MaxLights",
    "glslc plain.comp -fshader-stage=pixel",
    "glslc plain.comp -mfmt=hex",
    "glslc plain.comp -x c",
    "glslc plain.comp -gV",
    "glslc -v",
    "glslc",
    "glslc --show-limits",
    f"glslang -V100 {SKY} -gV --target-env spirv1.3",
    f"glslang --client vulkan100 {SKY} -g --SPIRV-VAL -t -l",
    f"glslang -V {SKY} -gVS -g0",
    f"glslang -V {SKY} -g0 -g -Os",
    f"glslang -V {SKY} -Od -Os",
    f"glslang -V {SKY} -Os --target-env vulkan1.1 --target-env spirv1.4",
    f"glslang -V {SKY} few.conf",
    f"glslang -E {SKY} --D GAIN=7",
    f"glslang -H {SKY}",
    f"glslang -V {SKY} --spirv-dis",
    "glslang -V loose.vert --amb --aml -Os --nan-clamp --hlsl-offsets --iy --nsf",
    "glslang -V loose.vert --amb --aml --rsb 2 --stb 8 -g -uplace:3 --uniform-base 2",
    "glslang -V loose.vert --aml --amb --rsb vert picture 3 4",
    "glslang -V loose.vert",
    "glslang -V pair.vert pair.frag -DKIND=vec4 -g -H -x -o both",
    "glslang -V pair.vert pair.frag -DKIND=vec4 -Os -R --amb --sub frag 2",
    "glslang -V wrong.frag pair.vert",
    "glslang -E pair.vert pair.frag plain.comp",
    "glslang -V plain.comp --sep main",
    "glslang -V gl.vert -R --amb --sdub Loose 1 2 --sacb Counters 3 --sbs Loose push_constant",
    "glslang -V plain.comp --ku -r -C --enhanced-msgs",
    "glslang -V bare.comp --glsl-version 460",
    "glslang -V bare.comp",
    "glslang -V --stdin -S comp <staged.glsl",
    "glslang -V -S vert staged.glsl -o 'a b#$.spv' --depfile d",
    "glslang -V warns.comp",
    "glslang -V warns.comp -w",
    "glslang -V wrong.frag -s",
    "glslang -V wrong.frag --quiet",
    "glslang -V sky.frag",
    "glslang -E sky.frag",
    "glslang --quiet --version",
    "glslang -dumpversion",
    "glslang -c",
]
if int(spvgen("glslang", "-dumpversion").stdout.split(":")[1].split(".")[0]) >= 16:
    THOROUGH += [
        f"glslang -V {SKY} '-P#define GAIN 4' -g",
        f"glslang -V {SKY} -O -Os --discard-is-terminate --relax-set-binding-limits",
        "glslang -V loose.vert --amb --aml --scsb 7 --bindings-per-resource-type -g",
        "glslang -V pair.vert pair.frag -DKIND=vec4 --lto --validate-io",
        "glslang -V wrong.frag --error-column",
        "glslang -V wrong.frag --absolute-path",
        "glslang -V plain.comp -o absent/a.spv",
        f"glslang -V {SKY} -gV '-DGAIN=(1 + 2)'",
    ]


def launcher(tool):
    return BUILD_DIR / "bin" / f"spvgen-{tool}"


def run(program, words, directory):
    """Returns the status, both streams and the new files, and removes those."""
    before = read_tree(directory)
    source = (directory / words[-1][1:]).read_bytes() if words[-1:] and "<" in words[-1] else None
    done = subprocess.run(
        [program, *(words[:-1] if source else words)],
        cwd=directory,
        input=source,
        capture_output=True,
        timeout=300,
    )
    written = {name: data for name, data in read_tree(directory).items() if name not in before}
    for name in written:
        (directory / name).unlink()
    return done.returncode, done.stdout, done.stderr, written


@pytest.mark.parametrize("line", QUICK + THOROUGH * ("SPVGEN_ALL_TOOL_CASES" in os.environ))
def test_the_same_command_gives_the_same_results(tmp_path, line):
    tool, *words = shlex.split(line)
    directory = write_tree(tmp_path / "tree", TREE)
    expected = run(REAL[tool], words, directory)
    assert run(launcher(tool), words, directory) == expected
    if expected[0] == 0:
        assert run(launcher(tool), words, directory) == expected


@pytest.mark.parametrize(
    "line",
    [
        "glslc plain.comp --target-env=opengl",
        "glslc plain.comp -fhlsl-iomap",
        "glslc -x hlsl",
        "glslc a.hlsl",
        "glslc a.spvasm",
        "glslang plain.comp -G",
        "glslang plain.comp --target-env opengl",
        "glslang plain.comp -V -D",
        "glslang plain.comp -V -q",
        "glslang plain.comp -V --no-link",
        "glslang -V a.frag.hlsl",
        "glslang -V plain.comp warns.comp",
    ],
)
def test_what_is_not_offered_is_refused_by_name(tmp_path, line):
    said = spvgen(*line.split(), cwd=write_tree(tmp_path, TREE), status=1).stderr
    assert line.split()[-1] in said and "not offered" in said


def test_an_option_can_be_tried_with_no_file():
    known, unknown = (spvgen("glslang", word, status=1) for word in ["--quiet", "--quieter"])
    assert "--depfile" in known.stdout and not known.stderr and "--quieter" in unknown.stderr


def test_the_release_can_be_read_from_the_first_line():
    release = spvgen("--version").stdout.splitlines()[1].split()[1].rstrip(",")
    assert spvgen("glslc", "--version").stdout.startswith(f"shaderc v{release} ")


@pytest.mark.parametrize("line", ["glslc", "glslang -V"])
def test_an_invalid_module_is_not_written(tmp_path, line):
    write_tree(tmp_path, {"a.comp": INVALID_SPIRV})
    command = [*line.split(), "a.comp", "-o", "a.spv"]
    refused = spvgen(*command, cwd=tmp_path, status=1 if line == "glslc" else 2)
    assert "a.comp: " in refused.stdout + refused.stderr and not (tmp_path / "a.spv").exists()
    spvgen(*command, "-Wno-error=invalid-spirv", cwd=tmp_path)
    assert (tmp_path / "a.spv").exists()


def test_a_replay_needs_no_compiler_but_sees_every_change(tmp_path):
    tools = tmp_path / "bin"
    tools.mkdir()
    program = shutil.copy(launcher("glslc"), tools)
    directory = write_tree(tmp_path / "tree", TREE)
    words = [*SKY.split(), "-MD"]
    assert b"must lie beside it" in run(program, words, directory)[2]

    shutil.copy(BUILD_DIR / "bin/spvgen", tools)
    results = [run(program, words, directory)]
    for edit in ({"parts/level.h": "#define LEVEL 0.7\n"}, {"shared.h": "#define SHARED 9\n"}):
        results.append(run(program, words, write_tree(directory, edit)))
        assert results[-1] == run(REAL["glslc"], words, directory) != results[-2]

    loading = {**os.environ, "LD_DEBUG": "files"}
    said = subprocess.run([program, *words], cwd=directory, env=loading, capture_output=True).stderr
    assert b"libc.so" in said and b"libyaml" not in said

    (tools / "spvgen").write_text("#!/bin/sh\nexit 9\n")
    assert run(program, words, directory)[0] == 9


def test_another_checkout_finds_the_work_in_the_cache(tmp_path, user_cache):
    sizes = []
    for checkout in ("one", "two"):
        root = write_tree(tmp_path / checkout, TREE)
        spvgen("glslc", "-O", root / "sky.frag", "-I", root / "first", "-o", root / "a.spv", "-MD")
        assert str(root / "parts/level.h") in (root / "a.spv.d").read_text()
        sizes.append(sum(path.stat().st_size for path in user_cache.rglob("*.entries")))
    assert sizes[0] == sizes[1] > 0


def test_a_depfile_keeps_a_path_with_a_space_together(tmp_path):
    write_tree(tmp_path, {"a b.comp": TREE["plain.comp"]})
    assert spvgen("glslc", "-M", "a b.comp", cwd=tmp_path).stdout == "a\\ b.comp.spv: a\\ b.comp\n"


@pytest.mark.parametrize("line", ["glslc -O", "glslang -V -Os -g0 '-P#pragma optimize(on)'"])
def test_a_miscompiled_constant_is_repaired(tmp_path, line):
    head = INCLUDING + "#extension GL_EXT_shader_explicit_arithmetic_types : require\n"
    head += "layout(binding = 0) buffer Out { int y[]; };\n"
    files = {
        "a.comp": head + 'void main() {\n#include "set.h"\n}\n',
        "set.h": "y[0] = abs(-1) + int(abs(LOW));\ny[1] = int(sign(LOW));\n",
    }
    directory = write_tree(tmp_path / "tree", files)
    tool, *words = shlex.split(line)
    low = "-DLOW=int64_t(-40)"

    status, *_, written = run(launcher(tool), [*words, low, "a.comp", "-o", "a.spv"], directory)
    assert status == 0
    assert all(struct.pack("<i", value) in written["a.spv"] for value in (41, -1))
