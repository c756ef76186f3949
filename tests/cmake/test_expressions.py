"""spvgen_add_registry() with generator expressions, odd names and any spelling of a project."""

import re

import pytest
from consumers import run
from shaders import shader
from support import ROOT, read_tree, spvgen, write_tree

START = "cmake_minimum_required(VERSION 3.21)\nproject(p C)\nfind_package(spvgen REQUIRED)\n"
EXPRESSIONS = """
add_library(shared INTERFACE)
target_include_directories(shared INTERFACE one two)
spvgen_add_registry(k SOURCES a.comp $<$<CONFIG:Debug>:debug.comp> PARTS 1 EMBED WORDS EMIT spv
  INCLUDE_DIRECTORIES "$<TARGET_PROPERTY:shared,INTERFACE_INCLUDE_DIRECTORIES>" by/$<CONFIG>
  DEFINITIONS $<$<CONFIG:Debug>:N;M=2> "$<$<CONFIG:Release>:N=1+;M=3>" "F(a,b)=$<IF:1,a,b>"
  OPTIMIZE $<IF:$<CONFIG:Debug>,NONE,SIZE> OPTIONS "$<$<CONFIG:Debug>:-DONE;-DTWO>")
add_executable(app main.c)
target_link_libraries(app PRIVATE k)
get_target_property(out k SPVGEN_OUTPUT_DIRECTORY)
file(GENERATE OUTPUT $<CONFIG>.txt CONTENT ${out})
"""
FLAGS = {
    "Debug": ["debug.comp", "-DN", "-DM=2", "-DF(a,b)=a", "-O0", "-DONE", "-DTWO"],
    "Release": ["-DN=1+", "-DM=3", "-DF(a,b)=a", "-Os"],
}


def configure(source, prefix, *settings, generator="Ninja", fails=False):
    command = ["cmake", "-S", source, "-B", source / "b", "-G", generator]
    return run(*command, f"-DCMAKE_PREFIX_PATH={prefix}", *settings, fails=fails)


@pytest.mark.parametrize("generator", ["Ninja Multi-Config", "Unix Makefiles"])
def test_each_configuration_gets_what_its_flags_give(tmp_path, prefix, generator):
    files = {
        "CMakeLists.txt": START + EXPRESSIONS,
        "main.c": '#include "k.h"\nint main(void) { return 0; }\n',
        "a.comp": shader("N F(M, 0) + FAR + BY", "#include <far.h>", "#include <by.h>"),
        "debug.comp": shader("ONE TWO 1"),
        "one/unused.h": "",
        "two/far.h": "#define FAR 5\n",
        **{f"by/{name}/by.h": f"#define BY {len(name)}\n" for name in FLAGS},
    }
    source = write_tree(tmp_path / "a, b", files)
    multi = "Multi" in generator
    for name, flags in FLAGS.items():
        configure(source, prefix, f"-DCMAKE_BUILD_TYPE={name}", generator=generator)
        run("cmake", "--build", source / "b", "--config", name)
        common = ["--name=k", "--parts=1", "--embed=words", "--emit=c,spv", "-Itwo", f"-Iby/{name}"]
        spvgen("build", "a.comp", *flags, *common, "-o", name, cwd=source)
        out = source / (source / f"b/{name}.txt").read_text()
        assert read_tree(out) == read_tree(source / name) and (out.name == name) == multi
    if multi:
        assert "Building" not in run("cmake", "--build", source / "b", "--config", "Debug")


def test_expressions_that_cannot_work_are_refused(tmp_path, prefix):
    def write(keywords):
        text = f"{START}spvgen_add_registry(k SOURCES a.comp {keywords})\n"
        write_tree(tmp_path, {"CMakeLists.txt": text, "a.comp": shader(1)})

    write("EMIT $<1:spv>")
    assert "decide what files" in " ".join(configure(tmp_path, prefix, fails=True).split())
    write("OPTIMIZE $<1:FAST>")
    configure(tmp_path, prefix)
    assert "--OPTIMIZE-FAST" in run("cmake", "--build", tmp_path / "b", fails=True)


RULE = "shaders: [{source: a.comp}]"
SPELLINGS = [
    '{"spvgen": 1, "render": ["n.h.in", "n.c.in"], "shaders": [{"source": "a.comp"}]}',
    f'spvgen: 1\n"render":\n  - n.h.in\n  - "n.c.in"\n{RULE}\n',
    f"  spvgen: 1\n  let:\n    render: [no.c.in]\n  render:\n  - n.h.in\n  - n.c.in\n  {RULE}\n",
    f"spvgen: 1\nlet: {{all: &all [n.h.in, n.c.in]}}\nrender: *all\n{RULE}\n",
    f"spvgen: 1\nrender: [\n  n.h.in, # one\nn.c.in\n]\n{RULE}\n",
]


def test_rendered_files_are_fresh_however_the_project_is_spelt(tmp_path, prefix):
    lists = "spvgen_add_registry(k# PROJECT #/spvgen.yaml PARTS 1)\nadd_executable(app# main.c)\n"
    lists += "target_link_libraries(app# PRIVATE k#)\n"
    numbers = [str(number) for number in range(len(SPELLINGS))]
    main = '#include "n.h"\nint n(void);\nint main(void) { return N != n(); }\n'
    lists = "".join(lists.replace("#", number) for number in numbers)
    write_tree(tmp_path, {"CMakeLists.txt": START + lists, "main.c": main})
    for value in (1, 2):
        for number, text in zip(numbers, SPELLINGS):
            files = {"n.h.in": f"#define N {value}\n", "n.c.in": f"int n(void) {{return {value};}}"}
            first = {"spvgen.yaml": text, "a.comp": shader(1)} if value == 1 else {}
            write_tree(tmp_path / number, {**files, **first})
        if value == 1:
            configure(tmp_path, prefix)
        run("cmake", "--build", tmp_path / "b")
        for number in numbers:
            run(tmp_path / f"b/app{number}")


def test_names_that_a_cmake_list_cannot_hold(tmp_path, prefix):
    lists = START + "spvgen_add_registry(k DIRECTORIES s EMIT spv PARTS 1)\n"
    write_tree(tmp_path, {"CMakeLists.txt": lists, "s/a.comp": shader(1)})
    configure(tmp_path, prefix)
    names = ["x;y", "open[", "pair[1]", "z]"]
    write_tree(tmp_path / "s", {f"{name}.comp": shader(2) for name in names})
    for _ in range(2):
        run("cmake", "--build", tmp_path / "b")
    assert all((tmp_path / f"b/k.spvgen/{name}.spv").exists() for name in names)
    run("ninja", "-C", tmp_path / "b", "k.spvgen/pair[1].spv")
    assert "Configuring" not in run("cmake", "--build", tmp_path / "b")


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_the_change_to_executorchs_build_sees_an_older_file(tmp_path, prefix, generator):
    diff = re.search("```diff\n(.*?)```", (ROOT / "docs/start/migrating.md").read_text(), re.S)[1]
    lists = START + "set(shaders_path ${CMAKE_SOURCE_DIR}/s)\nset(GLSLC_PATH glslc)\n"
    lists += "set(VULKAN_SHADERGEN_OUT_PATH ${CMAKE_BINARY_DIR}/out)\n"
    lists += "".join(line[1:] + "\n" for line in diff.splitlines() if not line.startswith("-"))
    lists += "add_custom_command(OUTPUT copy COMMAND cp out/spv.cpp copy COMMENT Building\n"
    lists += "  DEPENDS ${CMAKE_BINARY_DIR}/out/spv.cpp)\nadd_custom_target(it ALL DEPENDS copy)\n"
    write_tree(tmp_path, {"older": shader(2), "s/a.glsl": shader(1), "CMakeLists.txt": lists})
    configure(tmp_path, prefix, generator=generator)
    run("cmake", "--build", tmp_path / "b")
    first = (tmp_path / "b/copy").read_text()
    assert "Building" not in run("cmake", "--build", tmp_path / "b")
    run("cp", "-p", tmp_path / "older", tmp_path / "s/a.glsl")
    run("cmake", "--build", tmp_path / "b")
    assert (tmp_path / "b/copy").read_text() != first
