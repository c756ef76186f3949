"""The simulator as the device of a profile, and profiles that vulkaninfo writes."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from support import BUILD_DIR, spvgen, write_tree

PROGRAM = BUILD_DIR / "bin" / "simulated_program"
SHADERS = Path(__file__).parent / "shaders"
LISTS = ["features", "extensions", "subgroup_operations", "storage_images", "storage_texel_buffers"]

needs_vulkaninfo = pytest.mark.skipif(
    not shutil.which("vulkaninfo") or os.environ.get("SPVGEN_SANITIZE", "") != "",
    reason="needs vulkaninfo, which cannot load a sanitized driver")


def show(profile):
    return json.loads(spvgen("profiles", profile, "--json").stdout)


def limited(tmp_path, **limits):
    block = {"properties": {"VkPhysicalDeviceProperties": {"limits": limits}}}
    profile = {"api-version": "1.3.0", "profiles": ["amd-navi21"], "capabilities": ["own"]}
    text = json.dumps({"capabilities": {"own": block}, "profiles": {"p": profile}})
    return write_tree(tmp_path, {"limited.json": text}) / "limited.json"


@needs_vulkaninfo
@pytest.mark.parametrize("name", ["android-2022", "adreno-630", "amd-navi31"])
def test_a_program_sees_no_more_than_the_profile_has(tmp_path, name):
    spvgen("simulate", "--profile", name, "--", "vulkaninfo", "--json", "-o", "seen.json",
           cwd=tmp_path)
    seen, wanted = show(tmp_path / "seen.json"), show(name)
    for key in LISTS:
        assert seen[key] and set(seen[key]) <= set(wanted[key]), key
    for feature in ["shaderFloat16", "shaderInt16", "storageBuffer16BitAccess"]:
        assert (feature in seen["features"]) == (feature in wanted["features"])
    for key in ["maxComputeSharedMemorySize", "maxPushConstantsSize", "vendorID"]:
        assert seen["properties"].get(key) == wanted["properties"].get(key)
    assert seen["vulkan_version"] == min(wanted["vulkan_version"], "1.3")
    assert seen["device_name"] == f"spvgen simulator as {wanted['device_name'] or name}"


@pytest.mark.parametrize("flags, size", [([], 128), (["--subgroup-size=8"], 8)])
def test_a_program_gets_the_devices_subgroups(flags, size):
    result = spvgen("simulate", "--profile", "adreno-740", *flags, "--", PROGRAM)
    assert result.stdout == f"{100 + size}\n"


def test_a_careful_program_refuses_for_itself(tmp_path):
    profile = limited(tmp_path, maxComputeWorkGroupInvocations=2)
    said = spvgen("simulate", "--profile", profile, "--", PROGRAM, status=3).stderr
    assert "the device's maxComputeWorkGroupInvocations is 2" in said and "unsupported" not in said


def test_a_pipeline_that_takes_more_than_is_offered_is_a_finding(tmp_path):
    # This program asks nothing of the limits. Its own status is set aside.
    careless = ["--", "sh", "-c", f'"{BUILD_DIR}/bin/test_driver" >/dev/null 2>&1; true']
    flags = ["--profile", limited(tmp_path, maxPerStageDescriptorStorageBuffers=2)]
    said = spvgen("simulate", *flags, "--shaders", SHADERS, *careless, status=1).stderr
    assert re.search(r"digits.comp: error: needs 3 storage buffers, .* 2 \[.*unsupported\]", said)
    assert "1 finding" in said
    spvgen("simulate", *flags, "-Wno-unsupported", *careless)
    limited(tmp_path, maxPerStageDescriptorStorageBuffers=3)
    spvgen("simulate", *flags, *careless)


SIZED = """#version 450
#extension GL_KHR_shader_subgroup_basic : require
layout(local_size_x_id = 0) in;
layout(constant_id = 1) const uint N = 1;
layout(binding = 0) buffer Y { uint y[]; };
shared uint held[N];
void main() { held[N - 1] = gl_SubgroupSize; barrier(); y[0] = held[N - 1]; }
"""


@pytest.mark.parametrize("words, message", [
    ("adreno-740 N=8192 --groups 1 --expect y=128", None),
    ("android-2022 N=4096 --workgroup 128 --groups 1", None),
    ("android-2022 N=4097 --groups 1", "android-2022's maxComputeSharedMemorySize is 16384"),
    ("android-2022 --workgroup 256 --groups 1", "maxComputeWorkGroupSize allows 1 to 128"),
    ("android-2022 --groups 65536", "maxComputeWorkGroupCount[0] is 65535"),
    ("android-2021 --groups 1", "android-2021 lacks Vulkan 1.1"),
])
def test_run_judges_the_pipeline_that_it_makes(tmp_path, words, message):
    write_tree(tmp_path, {"k.comp": SIZED})
    result = spvgen("run", "k.comp", "y=zeros:1", "--profile", *words.split(), cwd=tmp_path,
                    status=1 if message else 0)
    assert message is None or message in result.stderr


def test_a_case_that_does_not_fit_is_skipped_with_the_reason(tmp_path):
    cases = ("spvgen_cases: 1\ncases:\n  size:\n    variants: k*\n    for: {N: [1, 5000]}\n"
             "    values: {y: 'zeros:1', N: '${N}'}\n    groups: 1\n    expect: {y: '32'}\n")
    write_tree(tmp_path, {"k.comp": SIZED, "k.cases": cases})
    result = spvgen("test", ".", "--profile", "android-2022", cwd=tmp_path)
    assert "1 passed" in result.stdout and "1 skipped" in result.stdout
    assert "maxComputeSharedMemorySize" in result.stdout
    result = spvgen("test", ".", "--profile=android-2022", "--device=0", cwd=tmp_path, status=2)
    assert "--profile is for the simulator" in result.stderr


@needs_vulkaninfo
def test_a_real_devices_file_gives_the_verdict_of_the_device_and_its_validation_layer(tmp_path):
    subprocess.run(["vulkaninfo", "--json", "-o", "real.json"], cwd=tmp_path, check=True,
                   capture_output=True)
    real = show(tmp_path / "real.json")
    words = real["properties"]["maxComputeSharedMemorySize"] // 4
    write_tree(tmp_path, {"k.comp": SIZED})
    for count, status in [(words, 0), (words + 1, 1)]:
        constants = {"spvgen_constants": 1, "constants": {"k*": [{"N": count}]}}
        write_tree(tmp_path, {"c.txt": json.dumps(constants)})
        spvgen("check", "k.comp", "--profile=real.json", "--constants=c.txt", "-Werror=unsupported",
               cwd=tmp_path, status=status)
        spvgen("run", "k.comp", "y=zeros:1", f"N={count}", "--groups=1", "--validate", "--device",
               real["device_name"], cwd=tmp_path, status=status)
