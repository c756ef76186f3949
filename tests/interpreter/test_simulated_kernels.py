"""Our own kernels have no finding at any subgroup size, and give what a Vulkan device does.

With SPVGEN_SIMULATOR_SEEDS=N, the device checks all of them, on N random sizes and an even one.
"""

import os
import re

import numpy as np
import pytest
from harness import OK
from kernels import assert_close, problem
from support import ROOT, spvgen

SEEDS = int(os.environ.get("SPVGEN_SIMULATOR_SEEDS", 0))
# The others take a device long to compile.
QUICK = "div_half|gelu_half_texture3d|softmax_float|quantize_half"


@pytest.fixture(scope="module")
def kernels(tmp_path_factory):
    directory = tmp_path_factory.mktemp("kernels")
    compiler = ["--use-glslc"] if os.environ.get("SPVGEN_WITH_SHADERC") == "0" else []
    spvgen("build", ROOT / "templates", "-o", directory, "--emit", "spv", "-O0", "-g", "--no-cache",
           *compiler)
    modules = {path.name.split(".")[0]: path for path in sorted(directory.rglob("*.spv"))}
    assert len(modules) > 50
    return modules


def problems(name):
    rng = np.random.default_rng(len(name))
    yield problem(name, rng, 5, 9, 70)
    for _ in range(SEEDS):
        yield problem(name, rng, *rng.integers(1, [40, 150, 600]))
    if SEEDS:
        yield problem(name, rng, 128, 256, 256)


def simulate(harness, name, module, given, subgroup):
    result = harness.run(module, given.items, groups=given.groups, push=given.push,
                         subgroup=subgroup)
    assert result.status == OK, (name, result.error)
    assert [(f.at.file, f.at.line, f.message) for f in result.findings] == [], (name, subgroup)
    return result.arrays


def test_no_finding_and_one_result_at_every_subgroup_size(harness, kernels):
    for name, module in kernels.items():
        # The cooperative kernels ask for their size.
        sizes = [32] if "cooperative" in name else [4, 8, 16, 32, 64, 128] if SEEDS else [4, 128]
        for given in problems(name):
            results = [simulate(harness, name, module, given, size) for size in sizes]
            for result in results[1:]:
                assert_close(name, result, results[0])


def test_results_are_the_devices(harness, kernels):
    device = harness.ask("describe")
    has_matrices = "cooperativeMatrix" in device.features and device.subgroup == 32
    for name, module in kernels.items():
        fits = has_matrices or "cooperative" not in name
        for given in problems(name) if fits and (SEEDS or re.fullmatch(QUICK, name)) else []:
            theirs = harness.run(module, given.items, on="vulkan", groups=given.groups,
                                 push=given.push)
            assert_close(name, simulate(harness, name, module, given, device.subgroup),
                         theirs.arrays)
