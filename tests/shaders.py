"""Small shaders, and glslc's answers for them, for the tests of compiling and rebuilding."""

import os
import re
import subprocess

import pytest
from support import GLSLC, spvgen

needs_shaderc = pytest.mark.skipif(
    os.environ.get("SPVGEN_WITH_SHADERC") == "0", reason="this build has no built-in compiler"
)

# An integer addition of floats: glslang writes it, and the validator refuses it.
INVALID_SPIRV = """\
#version 450
#extension GL_EXT_spirv_intrinsics : require
spirv_instruction(id = 128) float wrong_add(float a, float b);
layout(set = 0, binding = 0) buffer Data { float data[]; };
void main() { data[0] = wrong_add(data[1], data[2]); }
"""


def shader(value, *lines):
    """A shader that stores `value`. The given lines start at line 2."""
    body = [
        "layout(set = 0, binding = 0) buffer Data { int data[]; };",
        f"void main() {{ int value = {value}; data[0] = value; }}",
    ]
    return "\n".join(["#version 450", *lines, *body, ""])


def variants(stem, values, *lines):
    """A variant file with one variant, stem_<value>, for each value of N."""
    return "\n".join(
        [
            f"{stem}:",
            "  parameter_names_with_default_values:",
            *(f"    {line}" for line in lines),
            "  generate_variant_forall:",
            f"    N: [{', '.join(f'VALUE: {value}' for value in values)}]",
            "  shader_variants:",
            f"    - NAME: {stem}",
            "",
        ]
    )


def glslc(directory, text, *flags, target="1.1"):
    source = directory / "expected.glsl"
    source.write_text(text)
    command = [GLSLC, "-fshader-stage=compute", f"--target-env=vulkan{target}", *flags]
    return subprocess.check_output([*command, source, "-o", "-"])


def build(directory, *flags, out="out", status=0, **options):
    """Builds directory/src into directory/out."""
    command = ["build", "src", "-o", out, "--emit", "c,spv", *flags]
    return spvgen(*command, cwd=directory, status=status, **options)


def explain(directory, *flags, **options):
    """Builds, and returns {variant: (work, reason)} for each shader that was rebuilt."""
    lines = build(directory, "--explain", *flags, **options).stdout
    return {
        name: (work, reason)
        for name, work, reason in re.findall(r"^(\w+): ([a-z ]+): (.*)$", lines, re.M)
        if name != "spvgen"
    }


def write_script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path
