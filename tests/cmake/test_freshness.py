"""After any edits, even during a run, a CMake build gives what a clean run of spvgen gives.

SPVGEN_EDIT_SEEDS and SPVGEN_EDIT_STEPS ask for a longer run.
"""

import os
import random
import re
import shutil
import time

import pytest
from consumers import GENERATORS, run
from shaders import shader, write_script
from support import GLSLC, ROOT, SPVGEN, read_tree, spvgen, write_tree

SEEDS = int(os.environ.get("SPVGEN_EDIT_SEEDS", 1))
STEPS = int(os.environ.get("SPVGEN_EDIT_STEPS", 9))

# The copies stand for any rule that uses an emitted file.
PROJECT = """\
cmake_minimum_required(VERSION 3.21)
project(fresh C)
find_package(spvgen REQUIRED)
spvgen_add_registry(k DIRECTORIES src INCLUDE_DIRECTORIES inc EMIT spv executorch PARTS 1
  USE_GLSLC GLSLC ${CMAKE_SOURCE_DIR}/tools/glslc)
get_target_property(out k SPVGEN_OUTPUT_DIRECTORY)
foreach(file IN ITEMS a.spv spv.cpp)
  add_custom_command(OUTPUT ${file}.copy
    COMMAND ${CMAKE_COMMAND} -E copy ${out}/${file} ${file}.copy
    DEPENDS k_generate ${out}/${file} COMMENT "Copying ${file}")
endforeach()
add_custom_target(copies ALL DEPENDS a.spv.copy spv.cpp.copy)
"""


def write_glslc(site):
    """A glslc that makes the save waiting in tools/saved, after spvgen has read its sources."""
    saved, target = site / "tools/saved", site / "src/a.glsl"
    save = f"[ -e '{saved}' ] && sleep .02 && cat '{saved}' >'{target}' && rm '{saved}'"
    script = f"[ \"$1\" != --version ] && {save} && sleep .02\nexec '{GLSLC}' \"$@\""
    saved.parent.mkdir()
    return write_script(site / "tools/glslc", script)


def build(site):
    output = run("cmake", "--build", site / "build")
    time.sleep(0.02)  # file times advance in ticks
    return output


def source(number):
    return shader(f"{number} + K", '#include "k.h"')


def write_old(site, files):
    for name in files:
        os.utime(write_tree(site, files) / name, (1000, 1000))


def edit_in_place(site, number):
    write_tree(site, {"src/a.glsl": source(number)})


def swap_directory(site, number):
    shutil.copytree(site / "src", site / "new")
    write_old(site, {"new/a.glsl": source(number)})
    os.utime(site / "new", (1000, 1000))
    shutil.rmtree(site / "src")
    (site / "new").rename(site / "src")


def retarget_link(site, number):
    write_old(site, {f"elsewhere/{number}.h": f"#define K {number}\n"})
    (site / "inc/k.h").unlink()
    (site / "inc/k.h").symlink_to(f"../elsewhere/{number}.h")


def move_in_an_older_header(site, number):
    write_old(site, {"older.h": f"#define K {number}\n"})
    (site / "older.h").replace(site / "inc/k.h")


def add_or_delete_a_shader(site, number):
    if (site / "src/b.glsl").exists():
        (site / "src/b.glsl").unlink()
    else:
        write_old(site, {"src/b.glsl": source(number)})


def save_during_the_run(site, number):
    write_tree(site, {"src/a.glsl": source(-number), "tools/saved": source(number)})
    build(site)
    assert not (site / "tools/saved").exists()


EDITS = [
    edit_in_place,
    swap_directory,
    retarget_link,
    move_in_an_older_header,
    add_or_delete_a_shader,
    save_during_the_run,
]


@pytest.mark.parametrize("generator", GENERATORS)
@pytest.mark.parametrize("seed", range(SEEDS))
def test_every_build_equals_a_clean_run(tmp_path, prefix, generator, seed):
    files = {"CMakeLists.txt": PROJECT, "src/a.glsl": source(0), "inc/k.h": "#define K 0\n"}
    site = write_tree(tmp_path, files)
    glslc = write_glslc(site)
    run("cmake", "-S", site, "-B", site / "build", "-G", generator, f"-Dspvgen_ROOT={prefix}")
    build(site)
    rng = random.Random(seed)
    edits = EDITS + rng.choices(EDITS, k=max(0, STEPS - len(EDITS)))
    rng.shuffle(edits)
    for number, edit in enumerate(edits, 1):
        edit(site, number)
        build(site)
        clean = site / f"clean{number}"
        flags = ["--name=k", "--parts=1", "--embed=fast", "--use-glslc", "--glslc", glslc]
        flags += ["--emit=c,spv,executorch", "-o", clean]
        spvgen("build", site / "src", "-I", site / "inc", *flags)
        expected = read_tree(clean)
        assert read_tree(site / "build/k.spvgen") == expected, edit.__name__
        for name in ("a.spv", "spv.cpp"):
            assert (site / f"build/{name}.copy").read_bytes() == expected[name], edit.__name__
        assert not re.search("Building|Linking|Copying", build(site)), edit.__name__


def test_ninja_learns_of_the_file_of_a_new_shader(tmp_path, prefix):
    files = {"CMakeLists.txt": PROJECT, "src/a.glsl": source(0), "inc/k.h": "#define K 0\n"}
    site = write_tree(tmp_path, files)
    write_glslc(site)
    run("cmake", "-S", site, "-B", site / "build", "-G", "Ninja", f"-Dspvgen_ROOT={prefix}")
    assert "Configuring" not in build(site) + build(site)
    write_tree(site, {"src/b.glsl": source(1)})
    build(site)
    build(site)
    assert "k_generate" in run("ninja", "-C", site / "build", "-t", "query", "k.spvgen/b.spv")
    assert "Configuring" not in build(site)


def documented_swap():
    """The lines of ExecuTorch's build as docs/start/migrating.md leaves them."""
    page = (ROOT / "docs/start/migrating.md").read_text()
    diff = page.split("```diff\n")[1].split("```")[0]
    return "\n".join(line[1:] for line in diff.splitlines() if not line.startswith("-"))


@pytest.mark.parametrize("generator", GENERATORS)
def test_the_documented_swap(tmp_path, generator):
    project = f"""\
cmake_minimum_required(VERSION 3.21)
project(swapped NONE)
function(gen_vulkan_shader_lib_cpp shaders_path)
  set(VULKAN_SHADERGEN_OUT_PATH ${{CMAKE_BINARY_DIR}}/generated)
  set(GLSLC_PATH ${{CMAKE_SOURCE_DIR}}/tools/glslc)
  set(GEN_SPV_ARGS --optimize --use-glslc)
{documented_swap()}
endfunction()
gen_vulkan_shader_lib_cpp(${{CMAKE_SOURCE_DIR}}/src)
add_custom_command(OUTPUT copy COMMAND ${{CMAKE_COMMAND}} -E copy generated/spv.cpp copy
  DEPENDS ${{CMAKE_BINARY_DIR}}/generated/spv.cpp COMMENT Copying)
add_custom_target(library ALL DEPENDS copy)
"""
    files = {"CMakeLists.txt": project, "src/a.glsl": source(0), "src/k.h": "#define K 0\n"}
    site = write_tree(tmp_path, files)
    glslc = write_glslc(site)
    run("cmake", "-S", site, "-B", site / "build", "-G", generator, f"-DSPVGEN={SPVGEN[0]}")
    build(site)
    edits = [add_or_delete_a_shader, edit_in_place, add_or_delete_a_shader, save_during_the_run]
    for number, edit in enumerate(edits, 1):
        edit(site, number)
        build(site)
        clean = site / f"clean{number}"
        flags = ["-t", clean / "cache", "-c", glslc, "--optimize", "--use-glslc"]
        spvgen("-i", site / "src", "-o", clean, *flags)
        assert (site / "build/copy").read_text() == (clean / "spv.cpp").read_text(), edit.__name__
        assert "Copying" not in build(site), edit.__name__
