"""Like modules share one run of the optimiser, and each still gets the bytes of its own run."""

import itertools
import json
import subprocess

import pytest
from shaders import build, explain, glslc, needs_shaderc, shader, variants
from support import write_tree

pytestmark = needs_shaderc

# Image 0 is dead, so the formats do not come out in the order in which they went in. Passing
# images to a function makes the optimiser look up their types.
IMAGES = """\
#version 450
layout(binding = 0, {0}) uniform readonly image2D dead;
layout(binding = 1, {1}) uniform readonly image2D source;
layout(binding = 2, {2}) uniform writeonly image2D target;
layout(binding = 3) uniform sampler2D samples;
vec4 fetch(sampler2D from, ivec2 at) {{ return texelFetch(from, at, 0); }}
void main() {{
  ivec2 unused = imageSize(dead);
  for (int i = 0; i < 2; ++i) {{
    imageStore(target, ivec2(i), imageLoad(source, ivec2(i)) + fetch(samples, ivec2(i)));
  }}
}}
"""

# Format 6, rg32f, needs a capability that this module does not declare.
RAW_FORMAT = """\
#version 450
#extension GL_EXT_spirv_intrinsics : require
layout(binding = 0) buffer Data { float data[]; };
layout(binding = 1) uniform spirv_type(id = 25, float, 1, 0, 0, 0, 2, ${N}) image;
void main() { data[0] = 1.0; }
"""


def count_stages(directory, *flags):
    build(directory, "--trace", "trace.json", *flags)
    events = json.loads((directory / "trace.json").read_text())["traceEvents"]
    names = [event["name"] for event in events]
    return names.count("optimise"), names.count("validate")


def test_modules_that_differ_only_in_names(tmp_path):
    text = shader(1).replace("value", "name${N}")
    write_tree(tmp_path / "src", {"a.glsl": text, "a.yaml": variants("a", [1, 2, 3])})
    assert count_stages(tmp_path, "--no-cache") == (1, 1)
    expected = glslc(tmp_path, text.replace("${N}", "3"), "-O")
    assert {(tmp_path / f"out/a_{n}.spv").read_bytes() for n in "123"} == {expected}


@pytest.mark.parametrize("level", ["-O", "-Os"])
def test_modules_that_differ_only_in_image_formats(tmp_path, level):
    choices = itertools.product(["rgba32f", "rgba16f", "rgba8"], repeat=3)
    texts = {"_".join(formats): IMAGES.format(*formats) for formats in choices}
    write_tree(tmp_path / "src", {f"{name}.glsl": text for name, text in texts.items()})
    # Three things can be equal or unequal in five ways. All the other modules are only validated.
    assert count_stages(tmp_path, level, "--cache", "cache")[0] == 5
    assert explain(tmp_path, level, "--cache", "cache", out="from_cache") == {}
    for name, text in texts.items():
        expected = glslc(tmp_path, text, level)
        assert (tmp_path / f"out/{name}.spv").read_bytes() == expected
        assert (tmp_path / f"from_cache/{name}.spv").read_bytes() == expected


@pytest.mark.parametrize("order", [[1, 6], [6, 1]])
def test_a_refusal_belongs_to_its_own_module(tmp_path, order):
    try:
        accepted = glslc(tmp_path, RAW_FORMAT.replace("${N}", "1"), "-O")
    except subprocess.CalledProcessError:
        pytest.skip("this glslang takes no type as an operand of spirv_type")
    write_tree(tmp_path / "src", {"a.glsl": RAW_FORMAT, "a.yaml": variants("a", order)})
    assert "a_1" not in build(tmp_path, status=1).stderr
    warning = build(tmp_path, "-Wno-error=invalid-spirv").stderr
    assert "is not valid" in warning and "a_6" in warning and "a_1" not in warning
    assert (tmp_path / "out/a_1.spv").read_bytes() == accepted
    refused = glslc(tmp_path, RAW_FORMAT.replace("${N}", "6"))
    assert (tmp_path / "out/a_6.spv").read_bytes() == refused
