"""Holds each folder to the ones below it, as docs/develop/architecture.md draws them."""

import re
import subprocess

from support import ROOT

# A folder may use the rows before its own. The two lowest folders also use each other.
LAYERS = [
    ["os", "base"],
    ["source"],
    ["language"],
    ["variants"],
    ["template"],
    ["cache"],
    ["compile"],
    ["reflect"],
    ["emit"],
    ["workspace"],
    ["output"],
    ["check"],
    ["diff", "device", "lsp"],
    ["cli"],
]
RANK = {folder: rank for rank, row in enumerate(LAYERS) for folder in row}
GEN = ROOT / "gen"
SYSTEM_HEADERS = re.compile(r"(sys/.*|unistd|fcntl|dirent|pthread|dlfcn|spawn|poll|windows|io)\.h")


def includes(directory):
    """Yields (file, included name) for the C and C++ below the directory."""
    files = [path for path in directory.rglob("*") if path.suffix in (".c", ".cpp", ".h")]
    assert files
    for path in sorted(files):
        for name in re.findall(r'^\s*#\s*include\s*["<](.*?)[">]', path.read_text("utf-8"), re.M):
            yield path.relative_to(directory), name


def test_every_folder_has_a_layer():
    assert {path.name for path in GEN.iterdir() if path.is_dir()} == set(RANK)


def test_a_folder_includes_only_from_below():
    wrong = []
    for path, name in includes(GEN):
        user, used = path.parts[0], name.split("/")[0]
        if ".." in name or (used in RANK and used != user and RANK[used] >= max(RANK[user], 1)):
            wrong.append(f"{path} includes {name}")
    assert not wrong


def test_only_the_os_folder_includes_system_headers():
    assert not [
        f"{path} includes {name}"
        for path, name in includes(GEN)
        if path.parts[0] != "os" and SYSTEM_HEADERS.fullmatch(name)
    ]


def test_only_the_command_line_owns_the_process():
    owning = re.compile(r"\b(_?exit|main|operator new) ?\(")
    assert not [
        str(path)
        for path in GEN.rglob("*.c*")
        if path.relative_to(GEN).parts[0] not in ("os", "cli")
        and owning.search(re.sub(r'//.*|"(\\.|[^"\\\n])*"', "", path.read_text("utf-8")))
    ]


def test_the_libraries_need_neither_the_generator_nor_the_compiler():
    forbidden = {*RANK, "gen", "shaderc", "glslang", "spirv-tools"}
    assert not [
        f"{path} includes {name}"
        for directory in ("vulkan_kernels", "include")
        for path, name in includes(ROOT / directory)
        if "/" in name and name.replace("../", "").split("/")[0] in forbidden
    ]


def test_all_headers_can_be_included_together(tmp_path):
    headers = [*GEN.glob("*/*.h"), *ROOT.glob("include/spvgen/*.h")]
    headers += ROOT.glob("vulkan_kernels/spirv/*.h")
    source = tmp_path / "all.c"
    source.write_text("".join(f'#include "{header}"\n' for header in sorted(headers)))
    paths = [f"-I{ROOT / name}" for name in ("gen", "include", "simulator", "vulkan_kernels")]
    subprocess.run(["cc", "-std=c11", "-Werror", "-fsyntax-only", *paths, source], check=True)
