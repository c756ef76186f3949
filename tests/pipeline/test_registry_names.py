"""A registry's name gives C that compiles, or is refused."""

import random
import re
import subprocess

from shaders import shader
from support import spvgen, write_tree

# Built-in functions are in no header that a registry includes.
SUSPECTS = "spvgen index std log gamma floorf printf free abs fork memory stream filter".split()
HARMLESS = "memory stream filter strided logits spvgen_kernels _private Shaders".split()


def run(*command):
    return subprocess.check_output(command, text=True)


def is_accepted(site, name):
    # The name is judged before the missing directory is noticed.
    said = spvgen("build", "missing", "-o", "out", "--name", name, cwd=site, status=None).stderr
    return "the registry's name" not in said


def test_names_that_the_headers_use(tmp_path):
    write_tree(tmp_path, {"src/a.glsl": shader(1)})
    spvgen("build", "src", "-o", "plain", cwd=tmp_path)
    text = run("g++", "-E", "-dD", "-P", "-x", "c++", tmp_path / "plain/shaders.h")
    words = sorted(set(re.findall(r"\b(?!__|shaders)[A-Za-z_]\w*", text)))
    names = SUSPECTS + random.Random(0).sample(words, 150)
    accepted = [name for name in set(names) if is_accepted(tmp_path, name)]
    declarations = "".join(f"extern const spvgen_registry {name};\n" for name in accepted)
    write_tree(tmp_path, {"all.c": f'#include "plain/shaders.h"\n{declarations}'})
    for compiler in ("gcc", "g++"):
        run(compiler, "-Werror", "-fsyntax-only", tmp_path / "all.c")
    assert "spvgen" not in accepted and len(accepted) > 10


def test_names_that_only_resemble_them(tmp_path):
    write_tree(tmp_path, {"src/a.glsl": shader(1)})
    for name in HARMLESS:
        spvgen("build", "src", "-o", "out", "--name", name, cwd=tmp_path)
    run("gcc", "-Werror", "-fsyntax-only", *(tmp_path / f"out/{name}.c" for name in HARMLESS))
    spvgen("build", "src", "-o", "loose", "--name", "log", "--emit", "spv", cwd=tmp_path)
