/*
 * matmul_half on a GPU's matrix units: the same bindings, constants and extent. It needs a device
 * that multiplies 16 x 16 halves into floats in subgroups of 32.
 *
$SUBGROUPS = SUBGROUPS_X * SUBGROUPS_Y
 * TILE_SIZE = (${BLOCK_COLUMNS // SUBGROUP_SIZE}, ${BLOCK_ROWS // SUBGROUPS}, 1)
 * ${"REGISTER_FOR = ('matmul_half', ['override'])" if OVERRIDES else ""}
 */
#version 450 core
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_EXT_control_flow_attributes : require
${define_required_extensions("buffer", "half")}
layout(local_size_x = ${SUBGROUP_SIZE}, local_size_y = ${SUBGROUPS}) in;

$for slot, (access, name) in enumerate([("writeonly", "y"), ("readonly", "a"), ("readonly", "b")]):
  layout(set = 0, binding = ${slot}) ${access} buffer ${name}Buffer { float16_t ${name}[]; };
  layout(set = 0, binding = ${slot}) ${access} buffer ${name}Octets { uvec4 ${name}_octets[]; };

layout(push_constant) uniform Matmul {
  uint m;
  uint n;
  uint k;
};

const uint SIDE = ${SIDE};
const uint BLOCK_ROWS = ${BLOCK_ROWS};
const uint BLOCK_COLUMNS = ${BLOCK_COLUMNS};
const uint DEPTH = ${DEPTH};
const uint SUBGROUPS_X = ${SUBGROUPS_X};
const uint SUBGROUPS_Y = ${SUBGROUPS_Y};
const bool B_TRANSPOSED = false;

#include "cooperative.glslh"

const uint B_LOADS = DEPTH * B_OCTETS / INVOCATIONS;
const uint B_ROWS_APART = INVOCATIONS / B_OCTETS; // from one load of an invocation to its next

// This invocation's share of the next slices: the octets where it is, and what it holds.
uint a_at[A_LOADS];
uint b_at;
uvec4 a_next[A_LOADS];
uvec4 b_next[B_LOADS];

bool is_aligned() {
  return n % 8 == 0 && k % 8 == 0;
}

$for name in ["a", "b"]:
  // Elements at or past `end` read as zero.
  uvec4 load_${name}(uint at, uint end) {
    if (is_aligned()) {
      return at < end ? ${name}_octets[at / 8] : uvec4(0);
    }
    uvec4 octet = uvec4(0);
    [[unroll]] for (uint i = 0; i < 8; i++) {
      if (at + i < end) {
        octet[i / 2] |= packFloat2x16(f16vec2(${name}[at + i], 0.0)) << (i % 2 * 16);
      }
    }
    return octet;
  }

// Past m and n the last row or octet repeats: those products are never stored.
void start_slices() {
  const uint id = gl_LocalInvocationIndex;
  [[unroll]] for (uint i = 0; i < A_LOADS; i++) {
    a_at[i] = min(corner.y + a_row(i), m - 1) * (k / 8) + id % A_OCTETS;
  }
  b_at = id / B_OCTETS * (n / 8) + min(corner.x / 8 + id % B_OCTETS, n / 8 - 1);
}

void fetch_slices(const bool whole, uint depth) {
  const uint id = gl_LocalInvocationIndex;
  [[unroll]] for (uint i = 0; i < A_LOADS; i++) {
    const uint row = min(corner.y + a_row(i), m - 1);
    a_next[i] = whole ? a_octets[a_at[i]]
                      : load_a(row * k + depth + id % A_OCTETS * 8, (row + 1) * k);
    a_at[i] += A_OCTETS;
  }
  [[unroll]] for (uint i = 0; i < B_LOADS; i++) {
    const uint row = depth + id / B_OCTETS + i * B_ROWS_APART;
    b_next[i] = whole ? b_octets[b_at + i * B_ROWS_APART * (n / 8)]
                      : load_b(row * n + corner.x + id % B_OCTETS * 8, min(row + 1, k) * n);
  }
  b_at += DEPTH * (n / 8);
}

void share_slices(const bool whole, uint depth) {
  const uint id = gl_LocalInvocationIndex;
  [[unroll]] for (uint i = 0; i < A_LOADS; i++) {
    a_slice[a_row(i) * A_STRIDE + id % A_OCTETS] = a_next[i];
  }
  [[unroll]] for (uint i = 0; i < B_LOADS; i++) {
    b_slice[(id / B_OCTETS + i * B_ROWS_APART) * B_STRIDE + id % B_OCTETS] = b_next[i];
  }
}
