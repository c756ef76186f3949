"""PRELUDE, RENDER and EMIT symbols: one build is enough to see an edit to any of their inputs."""

import pytest
from consumers import GENERATORS, run
from support import write_tree

FILES = {
    "CMakeLists.txt": """\
cmake_minimum_required(VERSION 3.21)
project(glue C)
find_package(spvgen REQUIRED)
spvgen_add_registry(kernels DIRECTORIES shaders PRELUDE helpers.py EMIT symbols ${MORE}
  RENDER glue/table.h.in glue/table.c.in PARTS 2)
add_executable(app main.c)
target_link_libraries(app PRIVATE kernels)
""",
    "helpers.py": "WIDTH = 4\n",
    "shaders/a.glsl": "#version 450\nlayout(local_size_x = ${WIDTH}) in;\nvoid main() {}\n",
    "glue/table.h.in": '#define WIDTH ${shaders[0]["workgroup_size"][0]}\n'
    'extern const char label[];\n',
    "glue/table.c.in": 'const char label[] = ${c_string("first")};\n',
    "main.c": """\
#include "kernels_symbols.h"
#include "table.h"
#include <stdio.h>
int main(void) { printf("%d %s %d %d", WIDTH, label, a_data[0], a_len > 20); }
""",
}


@pytest.mark.parametrize("generator, more", zip(GENERATORS, ["NO_REGISTRY", ""]))
def test_edits_reach_the_program(tmp_path, prefix, generator, more):
    source, binary = write_tree(tmp_path / "source", FILES), tmp_path / "build"
    settings = [f"-DCMAKE_PREFIX_PATH={prefix}", f"-DMORE={more}"]
    run("cmake", "-S", source, "-B", binary, "-G", generator, *settings)

    def built():
        run("cmake", "--build", binary)
        return run(binary / "app")

    assert built() == "4 first 3 1"
    assert (binary / "kernels.spvgen/kernels.h").exists() == (more == "")
    write_tree(source, {"helpers.py": "WIDTH = 8\n"})
    assert built() == "8 first 3 1"
    write_tree(source, {"glue/table.c.in": 'const char label[] = "second";\n'})
    assert built() == "8 second 3 1"
    assert "Building" not in run("cmake", "--build", binary)


def test_ninja_learns_what_a_project_file_renders(tmp_path, prefix):
    rules = (
        "spvgen: 1\nprelude: [helpers.py]\nshaders: [{tree: shaders}]\n"
        "render: [glue/table.h.in, glue/table.c.in]\n"
    )
    lists = FILES["CMakeLists.txt"].replace("shaders PRELUDE helpers.py", ".")
    files = {**FILES, "spvgen.yaml": rules, "CMakeLists.txt": lists.replace("glue/table.h.in", "")}
    source, binary = write_tree(tmp_path / "source", files), tmp_path / "build"
    run("cmake", "-S", source, "-B", binary, "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    for width in (4, 8, 16):
        write_tree(source, {"helpers.py": f"WIDTH = {width}\n"})
        run("cmake", "--build", binary)
        assert run(binary / "app") == f"{width} first 3 1"


def test_the_starters_are_installed(prefix):
    starters = prefix / "share/spvgen/starters"
    assert {path.name for path in starters.iterdir()} == {"dtypes.py", "spv.cpp.in"}
