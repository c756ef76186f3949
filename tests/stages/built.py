"""Building a few shaders that a test spells out, and using the result from C."""

import json
import subprocess

import pytest
from support import spvgen, write_tree

WARNINGS = "-Wall -Wextra -pedantic -Wshadow -Wconversion -Wundef -Werror".split()


def glsl(body, *extensions):
    lines = [f"#extension GL_{name} : require\n" for name in extensions]
    return "#version 460\n" + "".join(lines) + body + "\n"


def build(work, files, *flags, status=0):
    write_tree(work / "in", files)
    paths = [work / "in" / name for name in files]
    return spvgen("build", *paths, "-o", work / "out", *flags, status=status)


def manifest(work, name="shaders"):
    shaders = json.loads((work / "out" / f"{name}.json").read_bytes())["shaders"]
    return {shader["name"]: shader for shader in shaders}


def describe(work, text, *flags, file="k.comp"):
    """The manifest's entry for one shader. Skips if the compiler lacks one of its extensions."""
    result = build(work, {file: text}, "--optional", ".", *flags)
    shaders = manifest(work)
    if not shaders:
        assert "the compiler lacks" in result.stderr
        pytest.skip("the compiler is too old for this shader's extension")
    return next(iter(shaders.values()))


def execute(*command, succeeds=True):
    result = subprocess.run([*map(str, command)], capture_output=True, text=True)
    assert (result.returncode == 0) == succeeds, result.stdout + result.stderr
    return result.stdout if succeeds else result.stderr


def check_in_c(work, conditions, before="", compiler="gcc -std=c99"):
    """Each condition must hold in a program that includes the registry."""
    tests = "".join(f"if (!({text})) puts({json.dumps(text)});\n" for text in conditions)
    source = f'{before}\n#include "shaders.h"\n#include <stdio.h>\nint main(void) {{\n{tests}}}\n'
    (work / "main.c").write_text(source)
    sources = [work / "main.c", *(work / "out").glob("*.c")]
    execute(*compiler.split(), *WARNINGS, f"-I{work / 'out'}", *sources, "-o", work / "main")
    assert execute(work / "main") == ""
