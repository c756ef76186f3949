"""Lengths that specialisation constants give, in the generator and in the backend."""

import json
import os

import pytest
from support import spvgen, write_tree

DECLARATIONS = """\
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 8, local_size_y_id = 9) in;
layout(constant_id = 0) const int A = 13;
layout(constant_id = 1) const int B = -4;
layout(constant_id = 2) const uint U = 0x80000006u;
layout(constant_id = 3) const bool T = true;
layout(constant_id = 4) const int Z = 0;
const ivec3 V = ivec3(A, B, 7);
"""

# glslang declares the capability for 8-bit integers only when a function computes with them.
MAIN = "void main() { b0[0].x = uint8_t(b0[0].x) + uint8_t(A); }\n"

# Worked out by GLSL's rules for the defaults above.
LENGTHS = {
    "A + B": 9,
    "A * -B - 2": 50,
    "-(A / B)": 3,
    "A % 5": 3,
    "U / 0x40000000u": 2,
    "U % 4u": 2,
    "U >> 29": 4,
    "-(B >> 1)": 2,
    "A << 2": 52,
    "A & 6": 4,
    "A | 2": 15,
    "A ^ 8": 5,
    "~B": 3,
    "A > B ? 5 : 6": 5,
    "uint(A) > uint(B) ? 5 : 6": 6,
    "A <= 13 && !T ? 5 : 6": 6,
    "A != 13 || T ? 5 : 6": 5,
    "(A == 13) != T ? 5 : 6": 6,
    "Z == 0 ? 3 : A / Z": 3,
    "int(T) + 1": 2,
    "int(int64_t(B) * int64_t(B))": 16,
    "int(uint8_t(B))": 252,
    "V.z": 7,
    "(V * V).y": 16,
    "(V.zx + V.yy).y": 9,
    "(gl_WorkGroupSize * 3u).x": 24,
}


def test_every_operation_is_folded(tmp_path):
    blocks = "".join(
        f"layout(binding = {i}) buffer B{i} {{ float x; }} b{i}[{length}];\n"
        for i, length in enumerate(LENGTHS)
    )
    write_tree(tmp_path, {"src/lengths.comp": DECLARATIONS + blocks + MAIN})
    spvgen("build", "src", "-o", "out", "--target-env=vulkan1.2", cwd=tmp_path)
    (manifest,) = (tmp_path / "out").glob("*.json")
    (shader,) = json.loads(manifest.read_text())["shaders"]
    assert dict(zip(LENGTHS, (each["count"] for each in shader["bindings"]))) == LENGTHS


@pytest.mark.skipif(os.environ.get("SPVGEN_WITH_BACKEND") == "0", reason="no backend")
@pytest.mark.parametrize("length", ["N > 1 ? N : 1", "N & ~1", "(ivec2(N, 1) * 1).x"])
def test_the_backend_measures_shared_memory_at_the_given_values(tmp_path, length):
    source = f"""\
#version 450
layout(local_size_x = 64) in;
layout(constant_id = 3) const int N = 64;
layout(binding = 0) buffer Y {{ float y[]; }};
shared float s[{length}];
void main() {{
    uint i = gl_LocalInvocationID.x;
    s[i] = y[i];
    barrier();
    y[i] = s[63 - i];
}}
"""
    write_tree(tmp_path, {"src/reverse.comp": source})
    command = ["run", "src", "--variant", "reverse", "y=zeros:64", "--groups", "1"]
    spvgen(*command, cwd=tmp_path)
    refused = spvgen(*command, "N=100000", cwd=tmp_path, status=1)
    assert "needs 400000 bytes of shared memory" in refused.stderr
