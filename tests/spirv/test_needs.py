"""What shaders need from a device: against the specification, and against the validation layer."""

import json
import re
import subprocess

import pytest
from needs_cases import CASES
from support import BUILD_DIR, spvgen, write_tree

DESCRIPTOR_TYPES = ["sampler", "combined_image_sampler", "sampled_image", "storage_image",
                    "uniform_texel_buffer", "storage_texel_buffer", "uniform_buffer",
                    "storage_buffer"]

# The specification demands these, but the layer does not look for them, in any case or in one.
UNCHECKED = re.compile(r"(Buffer|Image)ArrayDynamicIndexing|subgroupBroadcastDynamicId"
                       r"|subgroup_equal_long shaderSubgroupExtendedTypes"
                       r"|reference_scalar scalarBlockLayout")  # as Debian 12's does not


def build(directory):
    """Returns the manifest's entries by name, without those that the compiler is too old for."""
    for name, case in CASES.items():
        yaml = (f"{name}:\n  parameter_names_with_default_values:\n"
                f"    VK_VERSION: '{case.vulkan}'\n  optional: true\n"
                f"  shader_variants:\n    - NAME: {name}\n")
        write_tree(directory, {f"src/{name}.comp": case.source(), f"src/{name}.yaml": yaml})
    # An old validator knows nothing of maintenance9.
    spvgen("build", "src", "-o", "out", "--emit", "c,spv", "-Wno-error=invalid-spirv",
           cwd=directory)
    shaders = json.loads((directory / "out/shaders.json").read_text())["shaders"]
    assert len(shaders) > len(CASES) * 3 // 4
    return {shader["name"]: shader for shader in shaders}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    directory = tmp_path_factory.mktemp("needs")
    return directory, build(directory)


def test_needs_are_those_of_the_specification(built):
    _, shaders = built
    found = {name: sorted(shader["needs"]) for name, shader in shaders.items()}
    assert found == {name: sorted(CASES[name].needs.split()) for name in shaders}


def test_a_feature_brings_its_extension_below_the_version_that_has_it(built):
    _, shaders = built
    assert shaders["scalar_vec3_array"]["extensions"] == ["VK_EXT_scalar_block_layout"]
    assert shaders["atomic_add"]["extensions"] == ["VK_EXT_shader_atomic_float"]
    assert shaders["round_to_even"]["extensions"] == ["VK_KHR_shader_float_controls"]
    assert shaders["reference_scalar"]["extensions"] == []


def test_the_first_keys_keep_their_meaning(built):
    _, shaders = built
    assert shaders["atomic_long"]["features"] == ["shaderInt64"]
    assert shaders["atomic_add"]["other_needs"] == [
        "AtomicFloat32AddEXT", "SPV_EXT_shader_atomic_float_add"]


STORE = "layout(binding = 0) {} buffer B {{ float x; }}; void main() {{ {} }}"
OTHER_STAGES = {
    "reads.frag": ("", STORE.format("readonly", "gl_FragDepth = x;")),
    "writes.frag": ("fragmentStoresAndAtomics", STORE.format("", "x = 1;")),
    "writes.vert": ("vertexPipelineStoresAndAtomics", STORE.format("writeonly", "x = 1;")),
    "clips.vert": ("shaderClipDistance", "void main() { gl_ClipDistance[0] = 1; }"),
    "draws.vert": ("shaderDrawParameters", "void main() { gl_Position.x = gl_DrawID; }"),
    "quads.vert": ("quadOperationsInAllStages", "#extension GL_KHR_shader_subgroup_quad : require\n"
                   "void main() { gl_Position.x = subgroupQuadSwapVertical(gl_VertexIndex); }"),
    "patch.tesc": ("tessellationShader", "layout(vertices = 3) out; void main() {}"),
    "cluster.mesh": ("meshShader", "#extension GL_EXT_mesh_shader : require\n"
                     "layout(points, max_vertices = 1, max_primitives = 1) out; void main() {}"),
    "start.rgen": ("rayTracingPipeline", "#extension GL_EXT_ray_tracing : require\n"
                   "void main() {}"),
}


def test_needs_of_other_stages(tmp_path):
    write_tree(tmp_path, {name: f"#version 460\n{text}\n"
                          for name, (_, text) in OTHER_STAGES.items()})
    spvgen("build", *OTHER_STAGES, "-o", "out", "--target-env=vulkan1.2", cwd=tmp_path)
    shaders = json.loads((tmp_path / "out/shaders.json").read_text())["shaders"]
    assert {shader["name"]: shader["needs"] for shader in shaders} == {
        name.replace(".", "_"): needs.split() for name, (needs, _) in OTHER_STAGES.items()}


def test_oracle_is_silent_with_the_needs_and_complains_without_any_one(built):
    directory, shaders = built
    wrong, ran = {}, 0
    for name, shader in shaders.items():
        bindings = [f"{each['binding']}:{DESCRIPTOR_TYPES.index(each['type'])}:{each['count']}"
                    for each in shader["bindings"]]
        command = [BUILD_DIR / "bin/needs_oracle", directory / f"out/{name}.spv",
                   shader["vulkan_version"][-1], str(shader["push_constant_size"]),
                   *shader["needs"], *shader["extensions"], *bindings]
        lines = subprocess.check_output(command, text=True).splitlines()
        verdicts = dict(line.split(": ") for line in lines)
        print(name, verdicts)
        with_all = verdicts.pop("all")
        # A property cannot be switched off. Where the device lacks one, the layer must name it.
        if any(need in with_all and need not in verdicts for need in shader["needs"]):
            continue
        ran += with_all != "unsupported"
        needless = [feature for feature, verdict in verdicts.items() if verdict == "silent"
                    and not UNCHECKED.search(f"{name} {feature}")]
        if with_all not in ("silent", "unsupported") or needless:
            wrong[name] = with_all, needless
    assert wrong == {}
    assert ran > len(shaders) // 2


def test_oracle_is_silent_when_the_backend_enables_the_needs(built):
    directory, shaders = built
    ran = set()
    # These shaders exist for their instructions, and compute nothing sensible.
    careless = ["-Wno-race", "-Wno-uninitialised", "-Wno-undefined", "-Wno-out-of-bounds"]
    for name, shader in shaders.items():
        if shader["needs"] and len(shader["bindings"]) == 1 and not shader["push_constants"]:
            result = spvgen("run", "src", "--variant", name, "-Wno-error=invalid-spirv", *careless,
                            "--validate", "Data:float32=zeros:80", "--groups", "1", cwd=directory,
                            status=None)
            assert result.returncode == 0 or "the device lacks" in result.stderr, result.stderr
            ran |= {name} if result.returncode == 0 else set()
    assert {"atomic_add", "broadcast_dynamic", "device_clock", "shared_zeroed"} <= ran
