"""Random blocks, whose layout needs must be the options that spirv-val takes to accept them."""

import json
import random
import subprocess

from support import spvgen, write_tree

LEAVES = ["float", "vec2", "vec3", "vec4", "float16_t", "f16vec3", "double", "dvec3", "mat2",
          "mat3x2", "mat2x3", "mat4"]
OPTIONS = {
    "VK_KHR_relaxed_block_layout": "--relax-block-layout",
    "VK_KHR_uniform_buffer_standard_layout": "--uniform-buffer-standard-layout",
    "VK_EXT_scalar_block_layout": "--scalar-block-layout",
}


def members(choose, types):
    return " ".join(f"{choose.choice(types)} m{i}{choose.choice(['', '', '', '', '[2]'])};"
                    for i in range(choose.randint(1, 3)))


def random_shader(choose):
    leaves = choose.sample(LEAVES, 2) + ["float"]
    layout = choose.choice(["std140", "std430", "scalar", "scalar"])
    return f"""\
#version 450
#extension GL_EXT_scalar_block_layout : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
struct Inner {{ {members(choose, leaves)} }};
layout(binding = 0, {layout}, {choose.choice(["row_major", "column_major"])})
{choose.choice(["buffer", "uniform"])} Block {{ {members(choose, leaves + ["Inner"])} }};
void main() {{}}
"""


def test_layout_needs_are_enough_and_none_is_spare(tmp_path):
    choose = random.Random(1)
    sources = {f"s{i}": random_shader(choose) for i in range(150)}
    write_tree(tmp_path, {f"src/{name}.comp": text for name, text in sources.items()})
    spvgen("build", "src", "-o", "out", "--emit", "c,spv", "-O0", "-DVK_VERSION=1.0", cwd=tmp_path)

    def is_valid(name, options):
        command = ["spirv-val", "--target-env", "vulkan1.0", *options, f"out/{name}.spv"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True).returncode == 0

    seen, spare = set(), []
    for shader in json.loads((tmp_path / "out/shaders.json").read_text())["shaders"]:
        name = shader["name"]
        options = {OPTIONS[each] for each in shader["extensions"] if each in OPTIONS}
        seen |= options
        assert is_valid(name, options), sources[name]
        fewer = [options - {each} for each in options]
        if "--scalar-block-layout" in options:
            fewer = [set(OPTIONS.values()) - options]
        if any(is_valid(name, each) for each in fewer):
            spare.append(sources[name])
    # A recent spirv-val lets a few structs lie below the alignment that the specification demands.
    assert len(spare) <= 3 and all("Inner m" in source for source in spare), spare
    assert seen == set(OPTIONS.values())
