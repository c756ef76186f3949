"""The interpreter gives what a Vulkan device does, for every instruction that it has.

SPVGEN_SIMULATOR_SEEDS=N takes every type and format, for N seeds. The device is lavapipe, whose
subgroup size LP_NATIVE_VECTOR_WIDTH sets, unless SPVGEN_DEVICE names another.
"""

import os
import re

import numpy as np
import pytest
from harness import OK
from programs import GROUPS, OPCODES, all_programs, compiler_is_new
from support import ROOT

SEEDS = int(os.environ.get("SPVGEN_SIMULATOR_SEEDS", 0))
PROGRAMS = {f"{name}_seed{seed}": program for seed in range(max(SEEDS, 1))
            for name, program in all_programs(seed, thorough=SEEDS > 0).items()}


@pytest.fixture(scope="module")
def modules(compile_all):
    is_new = compiler_is_new()
    sources = {name: program.source for name, program in PROGRAMS.items()
               if is_new or not program.new_compiler}
    flows = {name: source for name, source in sources.items() if re.match("control|struct", name)}
    return compile_all(sources), compile_all(flows, "-O")


@pytest.fixture(scope="module")
def device(harness):
    return harness.ask("describe")


def differences(program, ours, theirs):
    for number, (mine, other) in enumerate(zip(ours, theirs)):
        if mine.dtype.kind == "f":
            same = np.isclose(mine, other, program.tolerance, program.tolerance, equal_nan=True)
        else:
            same = mine == other
        has_labels = number == len(ours) - 1 and program.labels
        for row in np.unique(np.argwhere(~same)[:, 0])[:None if has_labels else 3]:
            at = (row, *np.argwhere(np.atleast_1d(~same[row]))[0])[:mine.ndim]
            label = program.labels[row] if has_labels else f"item {number}"
            yield f"{label} at {at}: {mine[at]}, not {other[at]}"


@pytest.mark.parametrize("name", PROGRAMS)
def test_program(harness, modules, device, name):
    program = PROGRAMS[name]
    if name not in modules[0]:
        pytest.skip("the compiler is too old for this shader's extension")
    if not set(program.needs) <= set(device.features):
        pytest.skip("the device lacks a feature of this shader")
    options = {"groups": (GROUPS, 1, 1), "subgroup": device.subgroup, **program.options}
    theirs = harness.run(modules[0][name], program.items, on="vulkan", **options)
    for module in (each[name] for each in modules if name in each):
        ours = harness.run(module, program.items, **options)
        assert ours.status == OK, ours.error
        assert [finding.message for finding in ours.findings] == []
        assert "\n".join(differences(program, ours.arrays, theirs.arrays)) == ""


# Tested in test_interpreter.py, since our compilers do not give them or no device runs them.
ELSEWHERE = """Nop NoLine Line String CopyMemory CopyObject InBoundsAccessChain PtrAccessChain
    BitcastExtractEXT FmaKHR ExpectKHR AssumeTrueKHR ExtInstWithForwardRefsKHR Undef Unreachable
    CompositeConstructReplicateEXT ConstantCompositeReplicateEXT SpecConstantCompositeReplicateEXT
    ConstantNull ExecutionModeId"""
REFUSED = """DecorationGroup ImageDrefGather ImageSampleDrefExplicitLod
    ImageSampleProjDrefExplicitLod"""


def test_the_programs_use_every_opcode(modules):
    names = {number: name for name, number in OPCODES.items()}
    used, functions = set(), set()
    for module in [*modules[0].values(), *modules[1].values()]:
        words, at = np.fromfile(module, "u4").tolist(), 5
        while at < len(words):
            used.add(names[words[at] & 0xFFFF])
            if words[at] & 0xFFFF == 12:
                functions.add(words[at + 4])
            at += words[at] >> 16
    decoded = {name for path in (ROOT / "simulator/interpreter").glob("decode*.c")
               for name in re.findall(r"SpvOp(\w+)", path.read_text())}
    decoded |= {names[number] for number in range(349, 365)}  # the subgroup's arithmetic
    if not compiler_is_new():
        decoded = {name for name in decoded if not re.search("Cooperative|Rotate", name)}
    assert decoded - used - set(ELSEWHERE.split()) - set(REFUSED.split()) == set()
    # IMix is reserved, and compilers give only one of each two forms of modf and frexp.
    assert set(range(1, 76)) - functions <= {47, 35, 36, 51}
