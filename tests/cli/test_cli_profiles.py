"""Profiles of devices: reading them, and what `check` says of shaders on each."""

import json

import jsonschema
import pytest
import yaml
from support import ROOT, spvgen, write_tree

HEAD = "#version 450\n"
OUT = "layout(binding = 0) buffer Out { float result; };\n"
PLAIN = HEAD + OUT + "void main() { result = 1.0; }\n"
HALVES = (HEAD + "#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require\n" + OUT
          + "void main() { result = float(float16_t(result) * 3.0hf); }\n")
# Deeper than glslang itself allows.
DEEP = HEAD + "layout(local_size_z_id = 0) in;\nvoid main() {}\n"
PRINTS = HEAD + '#extension GL_EXT_debug_printf : require\nvoid main() { debugPrintfEXT("x"); }\n'
TILED = HEAD + OUT + """\
layout(local_size_x_id = 0) in;
layout(constant_id = 1) const uint TILE = 4;
shared float tile[TILE * TILE];
void main() { tile[gl_LocalInvocationIndex] = result; barrier(); result = tile[1]; }
"""


def document(block=None, version="1.1.0", **more):
    profile = {"api-version": version, "capabilities": ["own"], **more}
    return json.dumps({"capabilities": {"own": block or {}}, "profiles": {"p": profile}}, indent=1)


def limits(**values):
    return {"properties": {"VkPhysicalDeviceProperties": {"limits": values}}}


def features(**values):
    return {"features": {"VkPhysicalDeviceVulkan12Features": values}}


@pytest.fixture(name="check")
def checker(tmp_path):
    def run(files, *arguments, status=0):
        write_tree(tmp_path, files)
        return spvgen("check", ".", *arguments, cwd=tmp_path, status=status)
    return run


@pytest.fixture(name="show")
def shower(tmp_path):
    def run(text, suffix="", status=0):
        write_tree(tmp_path, {"p.json": text})
        result = spvgen("profiles", "p.json" + suffix, "--json", cwd=tmp_path, status=status)
        return json.loads(result.stdout) if status == 0 else result.stderr
    return run


def causes(result, index=0):
    verdict = json.loads(result.stdout)["profiles"][index]
    return {cause["cause"]: cause["shaders"] for cause in verdict["causes"]}


def built_in(name):
    return json.loads(spvgen("profiles", name, "--json").stdout)


# Reading profiles


def test_every_built_in_profile_has_a_source_and_its_versions_minimum():
    listed = json.loads(spvgen("profiles", "--json").stdout)["profiles"]
    shown = {row["name"]: built_in(row["name"]) for row in listed}
    assert {"vulkan-1.0", "roadmap-2024", "android-2022", "adreno-740", "amd-navi21"} <= set(shown)
    assert all(row["source"] and row["description"] for row in listed)
    for name, profile in shown.items():
        least = shown["vulkan-1.0"]
        assert set(profile["storage_images"]) >= set(least["storage_images"]), name
        assert profile["properties"]["maxComputeSharedMemorySize"] >= 16384, name


def test_the_minimums_are_the_specifications():
    first, third, last = built_in("vulkan-1.0"), built_in("vulkan-1.2"), built_in("vulkan-1.4")
    assert first["properties"]["maxComputeWorkGroupInvocations"] == 128
    assert first["properties"]["maxPerStageDescriptorStorageBuffers"] == 4
    assert (first["features"], first["subgroup_operations"]) == ([], [])
    assert "shaderOutputLayer" not in third["features"]  # optional, though LunarG's file has it
    assert "uniformBufferStandardLayout" in third["features"]
    assert last["properties"]["maxPushConstantsSize"] == 256
    assert "shaderInt8" in last["features"] and "shaderFloat16" not in last["features"]
    assert "subgroupSize" not in built_in("roadmap-2022")["properties"]  # it promises only a bound


def test_a_file_overrules_the_minimum_and_what_it_inherits(show):
    block = {**features(shaderFloat16=False), **limits(maxPushConstantsSize=64)}
    mine = show(document(block, "1.3.0", profiles=["adreno-740"]))
    assert set(built_in("adreno-740")["features"]) - set(mine["features"]) == {"shaderFloat16"}
    assert (mine["properties"]["maxPushConstantsSize"], mine["vulkan_version"]) == (64, "1.3")
    assert mine["driver_faults"]
    assert show(document(version="1.3.0"))["features"] == built_in("vulkan-1.3")["features"]


def test_a_later_version_raises_what_is_inherited(show):
    mine = show(document(version="1.4.0", profiles=["VP_ANDROID_vulkan_profile_2022"]))
    assert mine["properties"]["maxComputeWorkGroupInvocations"] == 256


def test_a_profile_inherits_from_a_file_beside_it(show, tmp_path):
    def named(text):
        return text.replace('"p":', '"VP_base":')

    write_tree(tmp_path, {"VP_base.json": named(document(features(shaderInt8=True)))})
    assert "shaderInt8" in show(document(profiles=["VP_base"]))["features"]
    write_tree(tmp_path, {"VP_base.json": named(document(profiles=["p"]))})
    assert show(document(profiles=["VP_base"]), status=1).count("error:") == 1


def test_one_of_several_blocks_promises_what_they_share(show):
    blocks = {"a": {**features(shaderInt8=True, shaderFloat16=True),
                    **limits(maxPushConstantsSize=512, minStorageBufferOffsetAlignment=4)},
              "b": {**features(shaderInt8=True),
                    **limits(maxPushConstantsSize=256, minStorageBufferOffsetAlignment=16)}}
    profiles = {"either": {"api-version": "1.0.0", "capabilities": [["a", "b"]]},
                "both": {"api-version": "1.0.0", "capabilities": ["a", "b"]}}
    text = json.dumps({"capabilities": blocks, "profiles": profiles})
    for name, has, push, alignment in [("either", ["shaderInt8"], 256, 16),
                                       ("both", ["shaderFloat16", "shaderInt8"], 512, 4)]:
        shown = show(text, "#" + name)
        assert shown["features"] == has
        assert shown["properties"]["maxPushConstantsSize"] == push
        assert shown["properties"]["minStorageBufferOffsetAlignment"] == alignment
    assert "#either" in show(text, status=1)
    assert "no profile 'neither'" in show(text, "#neither", status=1)


def test_a_vendors_feature_is_not_its_namesake(show):
    structure = "VkPhysicalDeviceCooperativeMatrixFeaturesNV"
    block = {"features": {structure: {"cooperativeMatrix": True}}}
    assert show(document(block, "1.0.0"))["features"] == ["cooperativeMatrixNV"]


def test_formats_are_read_from_either_structure(show):
    block = {"formats": {
        "VK_FORMAT_R8G8_SNORM": {"VkFormatProperties": {
            "optimalTilingFeatures": ["VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT"]}},
        "VK_FORMAT_R8_UINT": {"VkFormatProperties": {
            "linearTilingFeatures": ["VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT"],
            "optimalTilingFeatures": ["VK_FORMAT_FEATURE_STORAGE_IMAGE_ATOMIC_BIT"]}},
        "VK_FORMAT_A2B10G10R10_UINT_PACK32": {"VkFormatProperties3": {
            "bufferFeatures": ["VK_FORMAT_FEATURE_2_STORAGE_TEXEL_BUFFER_BIT_KHR"]}}}}
    shown, least = show(document(block)), built_in("vulkan-1.1")
    for key, added in [("storage_images", "rg8_snorm"), ("storage_texel_buffers", "rgb10_a2ui")]:
        assert set(shown[key]) - set(least[key]) == {added}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it(show, encoding):
    text = document(features(shaderInt8=True))
    assert show(text.replace("\n", "\r\n").encode(encoding)) == show(text)


@pytest.mark.parametrize("text, on_line, message", [
    (document().replace('"own": {}', '"own": {},,'), ",,", "must be JSON"),
    ("[]", "[]", "no Vulkan Profiles file"),
    (document(features(shaderInt8="yes")), "yes", "'shaderInt8' must be true or false"),
    (document(limits(maxPushConstantsSize=-1)), "-1", "whole number"),
    (document(limits(maxComputeWorkGroupSize=[1, 2])), "WorkGroupSize", "three numbers"),
    (document({"extensions": ["VK_KHR_spirv_1_4"]}), "extensions", "must be an object"),
    (document({"extensions": {"VK_a shaderInt8": 1}}), "VK_a", "no name of an extension"),
    (document(version="2.0"), "2.0", "version of Vulkan"),
    (document(capabilities=["other"]), '"capabilities": [', "capabilities named 'other'"),
    (document(profiles=["p"]), '"profiles": [', "inherits from itself"),
    (document(profiles=["VP_nobody"]), '"profiles": [', "nor beside it, nor built in"),
    (document(**{"driver-faults": [{"pattern": "x"}]}), '"x"', "cannot look for the pattern"),
])
def test_a_bad_file_is_refused_at_its_line(show, text, on_line, message):
    line = next(i for i, each in enumerate(text.splitlines(), 1) if on_line in each)
    error = show(text, status=1)
    assert error.startswith(f"p.json:{line}:") and message in error, error


def test_no_value_in_the_wrong_place_does_harm(show):
    block = {"extensions": {"VK_KHR_spirv_1_4": 1}, **features(shaderInt8=True),
             "properties": {"VkPhysicalDeviceSubgroupProperties": {"supportedStages": ["x"]}},
             "formats": {"VK_FORMAT_R8_UINT": {"VkFormatProperties": {"bufferFeatures": ["x"]}}}}
    fault = {"pattern": "uniform-vector-indexed-by-constant", "effect": "x", "source": "x"}
    whole = json.loads(document(block, capabilities=[["own"]], profiles=["vulkan-1.1"],
                                **{"driver-faults": [fault]}))

    def spoilt(value):
        yield from (None, [1.5])
        indices = range(len(value)) if isinstance(value, list) else []
        for key in value if isinstance(value, dict) else indices:
            for inner in spoilt(value[key]) if hasattr(value[key], "__len__") else [None]:
                copy = value.copy()
                copy[key] = inner
                yield copy

    for each in spoilt(whole):
        assert show(json.dumps(each), status=1).startswith("p.json:1:"), each


def test_a_misspelt_name_gets_a_suggestion(check):
    error = check({"a.comp": PLAIN}, "--profile", "adreno740", status=1).stderr
    assert "neither a built-in profile nor a file" in error and "'adreno-740'" in error


# Verdicts


def buffers(count):
    return (HEAD + f"layout(binding = 0) buffer B {{ float x; }} b[{count}];\n"
            f"void main() {{ b[0].x = b[{count - 1}].x; }}\n")


def shared(floats):
    return (HEAD + OUT + f"shared float s[{floats}];\n"
            "void main() { s[int(result)] = 1.0; barrier(); result = s[0]; }\n")


def pushed(floats):
    return (HEAD + OUT + f"layout(push_constant) uniform P {{ float p[{floats}]; }};\n"
            "void main() { result = p[0]; }\n")


def grouped(size):
    return HEAD + f"layout({size}) in;\nvoid main() {{}}\n"


def image(form):
    return (HEAD + f"layout(binding = 0, {form}) uniform image2D i;\n"
            "void main() { imageStore(i, ivec2(0), vec4(1)); }\n")


def subgroup(kind, call):
    return (HEAD + f"#extension GL_KHR_shader_subgroup_{kind} : require\n" + OUT
            + f"void main() {{ result = float({call}); }}\n")


def test_each_cause_beside_the_nearest_shader_that_fits(check):
    pairs = {
        "shaderFloat16": (PLAIN, HALVES),
        "maxComputeSharedMemorySize": (shared(4096), shared(4097)),
        "maxPushConstantsSize": (pushed(32), pushed(33)),
        "maxPerStageDescriptorStorageBuffers": (buffers(4), buffers(5)),
        "maxComputeWorkGroupInvocations": (grouped("local_size_x = 16, local_size_y = 8"),
                                           grouped("local_size_x = 16, local_size_y = 9")),
        "maxComputeWorkGroupSize": (grouped("local_size_z = 64"), DEEP),
        "maxBoundDescriptorSets": (PLAIN.replace("binding", "set = 3, binding"),
                                   PLAIN.replace("binding", "set = 4, binding")),
        "a storage_image of r8": (image("rgba8"), image("r8")),
        "arithmetic subgroup operations": (subgroup("basic", "subgroupElect()"),
                                           subgroup("arithmetic", "subgroupAdd(result)")),
        "VK_KHR_shader_non_semantic_info": (PLAIN, PRINTS),
    }
    files = {f"{kind}{i}.comp": text for i, pair in enumerate(pairs.values())
             for kind, text in zip(("good", "bad"), pair)}
    files["c.txt"] = "spvgen_constants: 1\nconstants: {'bad*': [{0: 65}]}\n"
    result = check(files, "--profile", "android-2022", "--json", "--constants", "c.txt")
    assert causes(result) == {cause: [f"bad{i}"] for i, cause in enumerate(pairs)}


def test_the_warning_has_the_line_and_the_table_the_causes(check):
    files = {"a.comp": PLAIN, "b.comp": HALVES, "c.comp": HALVES, "d.comp": shared(5000)}
    result = check(files, "--profile", "android-2022")
    assert "b.comp:2" in result.stderr and "android-2022 lacks shaderFloat16" in result.stderr
    assert ("needs 20000 bytes of shared memory, but android-2022's maxComputeSharedMemorySize is "
            "16384") in result.stderr
    assert [line.split() for line in result.stdout.splitlines()[:4]] == [
        "android-2022: 1 of 4 shaders can run".split(), "Shaders Cause Such as".split(),
        ["2", "shaderFloat16", "b"], ["1", "maxComputeSharedMemorySize", "d"]]
    check({}, "--profile", "android-2022", "-Werror=unsupported", status=1)
    check({}, "--profile", "amd-navi21", "-Werror=unsupported")


def test_what_is_judged_is_what_a_build_ships(check):
    unused = HEAD + OUT + "shared float s[5000];\nvoid main() { if (false) { s[0] = 1.0; } }\n"
    assert causes(check({"a.comp": unused}, "--profile", "vulkan-1.1", "--json")) == {}
    assert causes(check({}, "--profile", "vulkan-1.1", "--json", "-O0")) != {}


def test_a_class_of_devices_may_pad_shared_memory(check):
    triples = shared(1200).replace("shared float", "shared vec3").replace("= 1.0", "= vec3(1)")
    one = document({"properties": {"VkPhysicalDeviceProperties": {"deviceName": "One"}}})
    result = check({"a.comp": triples.replace("s[0]", "s[0].x"), "one.json": one},
                   "--profile", "vulkan-1.1", "--profile", "one.json", "--json")
    assert (list(causes(result, 0)), causes(result, 1)) == (["maxComputeSharedMemorySize"], {})
    assert "needs 19200 bytes of shared memory with padding" in result.stdout


def test_cooperative_matrices_must_have_a_shape_that_the_gpu_lists(check):
    text = HEAD + """\
#pragma use_vulkan_memory_model
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
layout(local_size_x = 64) in;
layout(constant_id = 0) const uint SIDE = 16;
layout(binding = 0) buffer Y { float y[]; };
void main() {
  coopMatStore(coopmat<float, gl_ScopeSubgroup, SIDE, SIDE, gl_MatrixUseAccumulator>(1.0),
               y, 0, SIDE, 0);
}
"""
    files = {"m.comp": text, "spvgen.yaml": project(
        "shaders: [{source: m.comp, vulkan: '1.3', optional: true}]"),
        "c.txt": "spvgen_constants: 1\nconstants: {m*: [{SIDE: 24}]}\n"}
    result = check(files, "--profile", "amd-navi31", "--profile", "roadmap-2026", "--json")
    listed, unlisted = json.loads(result.stdout)["profiles"]
    if not listed["supported"] + listed["unsupported"]:
        pytest.skip("the compiler is too old for this shader's extension")
    assert (listed["supported"], listed["unknown_matrix_shapes"]) == (["m_comp"], 0)
    assert (unlisted["supported"], unlisted["unknown_matrix_shapes"]) == (["m_comp"], 1)
    error = check({}, "--profile", "amd-navi31", "--constants", "c.txt").stderr
    assert "lacks a cooperative accumulator matrix of 24 x 24 float32" in error


def test_subgroup_sizes_and_stages(check):
    sized = "sized:\n  parameter_names_with_default_values: {SUBGROUP_SIZE: 32}\n"
    files = {"sized.glsl": grouped("local_size_x = 64"),
             "sized.yaml": sized + "  shader_variants:\n    - NAME: sized\n",
             "vote.frag": subgroup("basic", "subgroupElect()")}
    result = check(files, "--json", *(f"--profile={name}" for name in
                                      ("amd-navi21", "adreno-740", "android-2022")))
    assert causes(result, 0) == {}
    assert causes(result, 1) == {"subgroups of size 32": ["sized"]}
    assert causes(result, 2) == {"subgroups of size 32": ["sized"],
                                 "subgroup operations in fragment shaders": ["vote_frag"]}


# The project, and constants


def project(*lines):
    return "spvgen: 1\n" + "".join(line + "\n" for line in lines)


def test_a_project_names_profiles_with_exceptions(check, tmp_path):
    files = {"p/spvgen.yaml": project("profiles:", "  - {profile: android-2022, except: ['h*']}",
                                      "  - phones/small.json", "shaders: [{source: '*.comp'}]"),
             "p/phones/small.json": document({**features(shaderFloat16=True),
                                              "extensions": {"VK_KHR_shader_float16_int8": 1},
                                              **limits(maxPushConstantsSize=4)}),
             "p/half.comp": HALVES, "p/push.comp": pushed(2), "p/huge.comp": shared(9000)}
    write_tree(tmp_path, files)
    result = spvgen("check", "p", "--json", "--write-keep", "fit.keep", cwd=tmp_path)
    assert causes(result, 0) == {}
    assert json.loads(result.stdout)["profiles"][0]["excepted"] == ["half_comp", "huge_comp"]
    assert causes(result, 1) == {"maxPushConstantsSize": ["push_comp"],
                                 "maxComputeSharedMemorySize": ["huge_comp"]}
    kept = spvgen("list", "p", "--keep", "fit.keep", cwd=tmp_path).stdout.split()
    assert kept == ["half_comp", "push_comp"]
    flagged = spvgen("check", "p", "--json", "--profile", "amd-navi21", cwd=tmp_path)
    assert [each["name"] for each in json.loads(flagged.stdout)["profiles"]] == ["amd-navi21"]


def test_a_keep_list_replaces_no_input(check, tmp_path):
    check({"a.comp": PLAIN}, "--profile", "vulkan-1.1", "--write-keep", "a.comp", status=1)
    assert (tmp_path / "a.comp").read_text() == PLAIN
    assert "needs --profile" in check({}, "--write-keep", "x.keep", status=1).stderr


def tiled(constants):
    return {"t.comp": TILED, "spvgen.yaml": project(
        "profiles: android-2022", "shaders:", "  - source: t.comp", f"    constants: {constants}")}


@pytest.mark.parametrize("constants, expected", [
    ("null", []),
    ("[{TILE: 64, 0: 128}, {9: 1000, ABSENT: null}]", []),
    ("[{TILE: 4}, {TILE: 65}]", ["maxComputeSharedMemorySize"]),
    ("{1: 65}", ["maxComputeSharedMemorySize"]),
    ("""'${[{"TILE": n} for n in (8, 128)]}'""", ["maxComputeSharedMemorySize"]),
    ("[{local_size_x: 129}]", ["maxComputeWorkGroupInvocations", "maxComputeWorkGroupSize"]),
    ("[{TILE: 0}]", ["array lengths"]),
])
def test_shaders_are_judged_at_their_constants(check, constants, expected):
    assert list(causes(check(tiled(constants), "--json"))) == expected


@pytest.mark.parametrize("constants, message", [
    ("[{TILES: 1}]", "did you mean 'TILE'"),
    ("[{TILE: 1.5}]", "of type uint32, and cannot be '1.5'"),
    ("[{TILE: 4294967296}]", "cannot be '4294967296'"),
    ("[{TILE: 1, 1: 2}]", "given twice"),
    ("[3]", "a list of mappings"),
])
def test_bad_constants_are_refused(check, constants, message):
    error = check(tiled(constants), status=1).stderr
    assert "spvgen.yaml:5:" in error and message in error, error


def test_a_file_of_constants_takes_the_rules_place(check):
    def recorded(lines):
        return {**tiled("[{TILE: 65}]"), "c.txt": "spvgen_constants: 1\nconstants:\n" + lines}

    def verdict(lines):
        return list(causes(check(recorded(lines), "--constants", "c.txt", "--json")))

    assert verdict("  t_comp: [{1: 8}, {}]\n") == []
    schema = json.loads((ROOT / "schema" / "constants.schema.json").read_text("utf-8"))
    jsonschema.validate(yaml.safe_load(recorded("  t_comp: [{1: 8}, {}]\n")["c.txt"]), schema)
    assert verdict("  other: [{1: 8}]\n") == ["maxComputeSharedMemorySize"]
    error = check(recorded("  t_cmp: [{}]\n  x*: [{}]\n"), "--constants", "c.txt").stderr
    assert "c.txt:3:3: warning: 't_cmp' names no shader" in error and "nor do 1 more" in error
    assert "names no shader" not in check({}, "--constants", "c.txt", "--only", "t").stderr
    assert "1 shader was judged at the defaults" in check(tiled("null")).stdout
    error = check(recorded("  t*:\n    - {1: 8}\n    - {1: 99}\n"), "--constants", "c.txt").stderr
    assert "c.txt:5" in error and "with TILE = 99" in error
    for text, message in [("constants: {}\n", "spvgen_constants: 1"),
                          ("spvgen_constants: 2\n", "later spvgen"),
                          ("spvgen_constants: 1\nconstants: {a: [1]}\n", "c.txt:2:")]:
        assert message in check({"c.txt": text}, "--constants", "c.txt", status=1).stderr


# Driver faults

INDEXED = HEAD + OUT + """\
#include "meta.glslh"
layout(binding = 1) uniform U { Meta meta; vec4 table[4]; mat4 matrix; };
layout(binding = 2) buffer S { vec4 stored; };
layout(push_constant) uniform P { vec4 pushed; int given; };
layout(constant_id = 0) const int DIM = 0;
void main() { result = %s; }
"""
META = """\
struct Meta { vec4 sizes[2]; };
int unpack(int bits) { return bits & 3; }
float size_at(const Meta of, int dim) {
  return of.sizes[dim / 4][dim % 4];
}
"""


def test_a_known_fault_is_found_at_its_line_and_its_look_alikes_are_not(check):
    expressions = {
        "direct": "meta.sizes[0][DIM]", "column": "matrix[1][DIM + 1]",
        "called": "size_at(meta, unpack(DIM))",
        "literal": "meta.sizes[0][1] + float(DIM)", "array": "table[DIM].x",
        "stored": "stored[DIM]",
        "pushed": "pushed[DIM]", "running": "meta.sizes[0][given + DIM]",
        "chosen": "DIM == 1 ? meta.sizes[0].y : meta.sizes[0].x",
    }
    files = {f"{name}.comp": INDEXED % text for name, text in expressions.items()}
    result = check({**files, "meta.glslh": META}, "--profile", "adreno-740", "--json")
    found = {(each["path"].removeprefix("./"), each["line"])
             for each in json.loads(result.stdout)["diagnostics"]
             if each["warning"] == "driver-fault"}
    assert found == {("direct.comp", 8), ("column.comp", 8), ("meta.glslh", 4)}
    assert "executorch/pull/18454" in result.stdout
    assert "driver-fault" not in check({}, "--profile", "adreno-830").stderr


def test_a_file_can_have_faults(check):
    fault = {"pattern": "uniform-vector-indexed-by-constant", "effect": "melts it",
             "source": "bug 12"}
    phone = {"properties": {"VkPhysicalDeviceProperties": {"deviceName": "Adreno (TM) 740"}}}
    files = {"a.comp": INDEXED % "table[0][DIM]", "meta.glslh": META,
             "own.json": document(**{"driver-faults": [fault]}), "phone.json": document(phone)}
    error = check(files, "--profile", "own.json").stderr
    assert "which melts it" in error and "see bug 12" in error
    assert "Qualcomm" in check({}, "--profile", "phone.json").stderr
