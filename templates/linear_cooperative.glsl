/*
 * linear_int${BITS}_half for many rows of x, on a GPU's matrix units. It has the same bindings and
 * constants, but its extent is {n, m}. It is fast when k and `group_size` are multiples of 32.
 *
 * Weights are unpacked on their way into shared memory, and rounded to halves there.
 *
$SUBGROUPS = SUBGROUPS_X * SUBGROUPS_Y
 * TILE_SIZE = (${BLOCK_COLUMNS // SUBGROUP_SIZE}, ${BLOCK_ROWS // SUBGROUPS}, 1)
 */
#version 450 core
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_EXT_control_flow_attributes : require
${define_required_extensions("buffer", "half")}
layout(local_size_x = ${SUBGROUP_SIZE}, local_size_y = ${SUBGROUPS}) in;

$for slot, (access, name) in enumerate([("writeonly", "y"), ("readonly", "x")]):
  layout(set = 0, binding = ${slot}) ${access} buffer ${name}Buffer { float16_t ${name}[]; };
  layout(set = 0, binding = ${slot}) ${access} buffer ${name}Octets { uvec4 ${name}_octets[]; };
layout(set = 0, binding = 2) readonly buffer Weights { int weights[]; };
layout(set = 0, binding = 2) readonly buffer WeightPieces { ivec4 weight_pieces[]; };
layout(set = 0, binding = 3) readonly buffer Scales { float16_t scales[]; };

layout(push_constant) uniform LinearQuantized {
  uint m;
  uint n;
  uint k;
  uint group_size;
};

const uint BITS = ${BITS};
const uint SIDE = ${SIDE};
const uint BLOCK_ROWS = ${BLOCK_ROWS};
const uint BLOCK_COLUMNS = ${BLOCK_COLUMNS};
const uint DEPTH = ${DEPTH};
const uint SUBGROUPS_X = ${SUBGROUPS_X};
const uint SUBGROUPS_Y = ${SUBGROUPS_Y};
const bool B_TRANSPOSED = true;

#define ALIGNED_WHEN k % (128 / BITS) == 0 && group_size % (128 / BITS) == 0
bool aligned;

#include "cooperative.glslh"
#include "levels.glslh"

const uint PER_PIECE = 4 * PER_WORD;   // a piece is 16 bytes of weights
const uint PIECES = DEPTH / PER_PIECE; // in a row of a slice
const uint B_LOADS = BLOCK_COLUMNS * PIECES / INVOCATIONS;

// This invocation's share of the next slices.
uvec4 x_next[A_LOADS];
uvec4 piece_next[B_LOADS];
float16_t scale_next[B_LOADS];

void start_slices() {}

bool is_aligned() {
  return aligned;
}

void fetch_slices(const bool whole, uint depth) {
  if (!whole && !is_aligned()) {
    return;
  }
  const uint id = gl_LocalInvocationIndex;
  [[unroll]] for (uint i = 0; i < A_LOADS; i++) {
    const uint row = min(corner.y + a_row(i), m - 1);
    const uint octet = depth / 8 + id % A_OCTETS;
    x_next[i] = whole || octet < k / 8 ? x_octets[row * (k / 8) + octet] : uvec4(0);
  }
  const uint at = depth + id % PIECES * PER_PIECE;
  const uint groups = (k + group_size - 1) / group_size;
  [[unroll]] for (uint i = 0; i < B_LOADS; i++) {
    const uint row = min(corner.x + id / PIECES + i * (INVOCATIONS / PIECES), n - 1);
    piece_next[i] = uvec4(0);
    scale_next[i] = float16_t(0.0);
    if (whole || at < k) {
      piece_next[i] = weight_pieces[row * (k / PER_PIECE) + at / PER_PIECE];
      scale_next[i] = scales[row * groups + at / group_size];
    }
  }
}

uvec2 to_halves(vec4 quad) {
  return uvec2(packHalf2x16(quad.xy), packHalf2x16(quad.zw));
}

float x_at(uint row, uint at) {
  return at < k ? float(x[min(corner.y + row, m - 1) * k + at]) : 0.0;
}

float weight_at(uint row, uint at) {
  if (at >= k) {
    return 0.0;
  }
  row = min(corner.x + row, n - 1);
  const int word = weights[row * ((k + PER_WORD - 1) / PER_WORD) + at / PER_WORD];
  const float scale = float(scales[row * ((k + group_size - 1) / group_size) + at / group_size]);
  return scale * float(bitfieldExtract(word, int(at % PER_WORD * BITS), int(BITS)));
}

// For any size: nothing was fetched, and each element comes from memory now.
void share_elements(uint depth) {
  $for slice, rows, element in [("a", "BLOCK_ROWS", "x_at"), ("b", "BLOCK_COLUMNS", "weight_at")]:
    [[dont_unroll]] for (uint i = gl_LocalInvocationIndex; i < ${rows} * A_OCTETS;
                         i += INVOCATIONS) {
      const uint row = i / A_OCTETS;
      uvec4 octet = uvec4(0);
      [[dont_unroll]] for (uint j = 0; j < 8; j += 2) {
        const uint at = depth + i % A_OCTETS * 8 + j;
        octet = uvec4(octet.yzw, packHalf2x16(vec2(${element}(row, at), ${element}(row, at + 1))));
      }
      ${slice}_slice[row * ${slice.upper()}_STRIDE + i % A_OCTETS] = octet;
    }
}

void share_slices(const bool whole, uint depth) {
  if (!whole && !is_aligned()) {
    share_elements(depth);
    return;
  }
  const uint id = gl_LocalInvocationIndex;
  [[unroll]] for (uint i = 0; i < A_LOADS; i++) {
    a_slice[a_row(i) * A_STRIDE + id % A_OCTETS] = x_next[i];
  }
  [[unroll]] for (uint i = 0; i < B_LOADS; i++) {
    const uint row = id / PIECES + i * (INVOCATIONS / PIECES);
    const uint start = row * B_STRIDE + id % PIECES * (PER_PIECE / 8);
    const float scale = float(scale_next[i]);
    [[unroll]] for (uint at = 0; at < PER_PIECE; at += 8) {
      b_slice[start + at / 8] = uvec4(to_halves(scale * level_quad(piece_next[i], at)),
                                      to_halves(scale * level_quad(piece_next[i], at + 4)));
    }
  }
}
