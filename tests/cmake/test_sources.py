"""SOURCES and project files in spvgen_add_registry(), through edits."""

import pytest
from consumers import GENERATORS, run
from shaders import shader
from support import GLSLC, write_tree

LISTS = """\
cmake_minimum_required(VERSION 3.21)
project(app C)
find_package(spvgen REQUIRED)
add_custom_command(OUTPUT made.spv DEPENDS "s p/a.comp"
  COMMAND "${GLSLC}" -DFLAG= "-DF(x)=x" "${CMAKE_SOURCE_DIR}/s p/a.comp" -o made.spv VERBATIM)
spvgen_add_registry(made SOURCES made.spv PARTS 1)
spvgen_add_registry(files SOURCES "s p/a.comp" BASE . TARGET_ENV vulkan1.2 PARTS 1
  DEFINITIONS FLAG "F(x)=(x + 1)")
spvgen_add_registry(ruled ${PROJECT_ARGUMENTS} PARTS 1)
add_executable(app main.c)
target_link_libraries(app PRIVATE made files ruled)
"""
MAIN = """\
#include "count.h"
#include "files.h"
#include "made.h"
#include <stdio.h>
int count(void);
int main(void) {
    printf("%d %d %d %d", spvgen_find(&made, "made") != NULL,
           spvgen_find(&files, "s_p_a_comp") != NULL, COUNT, count());
}
"""
RULES = "spvgen: 1\r\nshaders:\r\n- {source: k.comp, for: {n: [%s]}, name: 'k${n}'}\r\n"


@pytest.mark.parametrize(
    "generator, arguments, render",
    [
        (GENERATORS[0], "DIRECTORIES;p", "render: [count.h.in, 'the count.c.in'] # two\n"),
        (GENERATORS[1], "PROJECT;p/spvgen.yaml", "render:\n- count.h.in\n\n- the count.c.in\n"),
    ],
)
def test_sources_and_project(tmp_path, prefix, generator, arguments, render):
    files = {
        "CMakeLists.txt": LISTS,
        "main.c": MAIN,
        "s p/a.comp": shader("F(1) FLAG"),
        "p/k.comp": shader(1),
        "p/spvgen.yaml": RULES % "1" + render,
        "p/count.h.in": "#define COUNT ${len(shaders)}\n",
        "p/the count.c.in": "int count(void) { return ${len(shaders)}; }\n",
    }
    source, binary = write_tree(tmp_path / "source", files), tmp_path / "build"
    settings = [f"-DCMAKE_PREFIX_PATH={prefix}", f"-DGLSLC={GLSLC}"]
    settings.append(f"-DPROJECT_ARGUMENTS={arguments}")
    run("cmake", "-S", source, "-B", binary, "-G", generator, *settings)
    run("cmake", "--build", binary)
    assert run(binary / "app") == "1 1 1 1"
    assert '"vulkan_version": "1.2"' in (binary / "files.spvgen/files.json").read_text()

    write_tree(source, {"p/spvgen.yaml": RULES % "1, 2" + render})
    run("cmake", "--build", binary)
    assert run(binary / "app") == "1 1 2 2"
    assert "Building" not in run("cmake", "--build", binary)
