"""The manifest, against values worked out from the GLSL rules and against spirv-cross."""

import json

import check_reflection
import pytest
from support import spvgen
from toolchain import HERE, need


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    root = tmp_path_factory.mktemp("reflection")
    for level in ("-O0", "-O", "-Os"):
        flags = ["--emit", "c,spv", "--cache", root / "cache", level]
        spvgen("build", HERE / "shaders", "-o", root / level, *flags)
    return root


def load(out):
    manifest = json.loads((out / "shaders.json").read_bytes())
    assert manifest["format"] == 1
    return {shader["name"]: shader for shader in manifest["shaders"]}


def rows(items):
    return [tuple(value for key, value in item.items() if key != "members") for item in items]


def test_bindings(outputs):
    assert rows(load(outputs / "-O")["declarations"]["bindings"]) == [
        (0, 0, "storage_buffer", "result", "read_write", 1, 0, "float32", 1, 4),
        (0, 1, "storage_buffer", "source", "read", 1, 0, "float32", 4, 16),
        (0, 2, "storage_buffer", "Counted", "read_write", 1, 8, "int32", 2, 8),
        (0, 3, "storage_image", "volume", "write", 1, "float32", "3d", False, "rgba16f"),
        (0, 4, "combined_image_sampler", "layers", "read", 3, "int32", "2d", True, None),
        (0, 5, "sampled_image", "picture", "read", 1, "float32", "2d", False, None),
        (0, 6, "sampler", "nearest", "read", 1),
        (0, 7, "storage_texel_buffer", "texels", "read_write", 1, "uint32", "buffer", 0, "r32ui"),
        (0, 8, "uniform_texel_buffer", "table", "read", 1, "float32", "buffer", False, None),
        (1, 0, "uniform_buffer", "settings", "read", 1, 1728),
    ]


def test_members_follow_std140_and_std430(outputs):
    shader = load(outputs / "-O")["declarations"]
    assert rows(shader["bindings"][-1]["members"]) == [
        ("extent", "ivec3", 0, 12),
        ("weights", "float[2]", 16, 32, 16),
        ("transform", "mat2x3", 48, 48, 16, True),
        ("ranges[0].low", "int", 96, 4),
        ("ranges[0].scale", "vec2", 104, 8),
        ("ranges[1].low", "int", 112, 4),
        ("ranges[1].scale", "vec2", 120, 8),
        ("many", "struct[100]", 128, 1600, 16),
    ]
    assert rows(shader["push_constants"]) == [
        ("new", "uint", 4, 4),
        ("origin", "vec3", 16, 12),
        ("register", "float", 28, 4),
        ("basis", "mat3", 32, 48, 16, False),
        ("range.low", "int", 80, 4),
        ("range.scale", "vec2", 88, 8),
        ("corners", "ivec2[2]", 96, 16, 8),
    ]
    assert shader["push_constant_size"] == 112


def test_constants_sizes_and_comments(outputs):
    shaders = load(outputs / "-O")
    shader = shaders["declarations"]
    assert rows(shader["spec_constants"]) == [
        (1, "rows", "int", 3),
        (2, "fused", "bool", True),
        (5, "gain", "float", -1.5),
        (7, "local_size_x", "uint", 32),
        (9, "shift", "int", -2),
    ]
    assert shader["workgroup_size"] == [32, 2, 1]
    assert shader["workgroup_spec_ids"] == [7, None, None]
    assert shader["shared_memory_size"] == 16 + 64 * 2 * 16
    assert shader["tile_size"] == [4, 2, 1]
    assert (shader["operation"], shader["dispatch_keys"]) == ("mix", ["adreno", "mali"])
    assert shaders["half_sum"]["subgroup_size"] == 32
    assert shaders["vulkan_1_3"]["workgroup_spec_ids"] == [0, None, None]


HALVES = {"shaderFloat16", "storageBuffer16BitAccess"}
BYTES = {"shaderInt8", "storageBuffer8BitAccess"}
EXTENDED = "shaderSubgroupExtendedTypes"
NEEDS = {
    "nothing": ("1.1", set(), [], set()),
    "doubles": ("1.1", {"shaderFloat64"}, [], set()),
    "bytes": ("1.1", BYTES, [], {"shader_float16_int8", "8bit_storage"}),
    "vulkan_1_0": ("1.0", HALVES, [], {"shader_float16_int8", "16bit_storage"}),
    "vulkan_1_3": ("1.3", {*BYTES, "maintenance4"}, [], set()),
    "half_summed_as_float": ("1.1", HALVES, ["basic", "arithmetic"], {"shader_float16_int8"}),
    "half_sum": (
        "1.1",
        {*HALVES, EXTENDED},
        ["basic", "arithmetic"],
        {"shader_float16_int8", "shader_subgroup_extended_types"},
    ),
    "long_vote": (
        "1.1",
        {"shaderInt64", EXTENDED},
        ["basic", "vote"],
        {"shader_subgroup_extended_types"},
    ),
}


@pytest.mark.parametrize("name", NEEDS)
def test_needs(outputs, name):
    shader = load(outputs / "-O")[name]
    assert NEEDS[name] == (
        shader["vulkan_version"],
        set(shader["features"]),
        shader["subgroup_operations"],
        {extension.removeprefix("VK_KHR_") for extension in shader["extensions"]},
    )
    assert shader["other_needs"] == []


def test_any_other_capability_is_named(outputs):
    assert load(outputs / "-O")["long_atomic"]["other_needs"] == ["Int64Atomics"]


@pytest.mark.parametrize("level", ["-O", "-Os"])
def test_the_layout_does_not_depend_on_optimisation(outputs, level):
    keys = "bindings push_constants push_constant_size spec_constants workgroup_size".split()
    keys += ["workgroup_spec_ids", "shared_memory_size"]
    optimised = load(outputs / level)
    for name, shader in load(outputs / "-O0").items():
        assert optimised[name]["size"] < shader["size"]
        assert [optimised[name][key] for key in keys] == [shader[key] for key in keys]


@pytest.mark.parametrize("level", ["-O0", "-O"])
def test_spirv_cross_agrees(outputs, level):
    need("spirv-cross")
    assert check_reflection.main([str(outputs / level)]) == 0


def test_the_cross_check_notices_a_difference(outputs):
    need("spirv-cross")
    shader = load(outputs / "-O0")["declarations"]
    shader["bindings"][1]["access"] = "write"
    shader["push_constants"][2]["offset"] += 4
    del shader["spec_constants"][0]
    assert len(check_reflection.differences(shader, outputs / "-O0/declarations.spv")) == 3
