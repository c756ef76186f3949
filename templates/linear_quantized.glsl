/*
 * y[m, n] = x[m, k] * transpose(w[n, k]), where w is stored as signed ${BITS}-bit integers with a
 * scale for each `group_size` of a row. It needs nothing of a device but subgroup sums.
 *
 * Each row of `weights` fills whole 32-bit words, lowest bits first. The kernel is fastest when k
 * and `group_size` are multiples of 32.
 * Dispatch {n / 4, m / ${ROWS}} workgroups, rounded up. Any other number also works.
 *
 * REGISTER_FOR = ('${OPERATOR}_${DTYPE}', ['catchall'])
 */
#version 450 core
#extension GL_EXT_control_flow_attributes : require
#define PRECISION ${PRECISION}
${define_required_extensions("buffer", DTYPE)}
#define SCALAR ${buffer_scalar_type(DTYPE)}
#define QUAD ${buffer_gvec_type(DTYPE, 4)}

layout(local_size_x = ${64 if ROWS == 1 else 32}, local_size_x_id = 0) in;

${layout_declare_buffer(0, "w", "y", DTYPE)}
${layout_declare_buffer(1, "r", "x", DTYPE)}
${layout_declare_buffer(1, "r", "x_quads", DTYPE, is_scalar_array=False)}
layout(set = 0, binding = 1) readonly buffer XPieces { uvec4 x_pieces[]; };
${layout_declare_buffer(2, "r", "weights", "int32")}
layout(set = 0, binding = 2) readonly buffer WeightPieces { ivec4 weight_pieces[]; };
${layout_declare_buffer(3, "r", "scales", DTYPE)}

layout(push_constant) uniform LinearQuantized {
  uint m;
  uint n;
  uint k;
  uint group_size;
};

const uint BITS = ${BITS};
const uint ROWS = ${ROWS};

#include "linear.glslh"
#include "quads.glslh"

// Eight elements of x, from the one at `8 * octet`.
mat2x4 load_octet(uint octet) {
  $if DTYPE == "half":
    const uvec4 pairs = x_pieces[octet];
    return mat2x4(unpackHalf2x16(pairs.x), unpackHalf2x16(pairs.y), unpackHalf2x16(pairs.z),
                  unpackHalf2x16(pairs.w));
  $else:
    return mat2x4(x_quads[2 * octet], x_quads[2 * octet + 1]);
}

void multiply_pieces(uint i, ivec4 pieces[4], inout vec4 products[ROWS]) {
  [[unroll]] for (uint at = 0; at < PER_PIECE; at += 8) {
    [[unroll]] for (uint row = 0; row < ROWS; row++) {
      const mat2x4 values = load_octet(x_rows[row] * (k / 8) + i * (PER_PIECE / 8) + at / 8);
      [[unroll]] for (uint j = at; j < at + 8; j++) {
        const uint w = j / PER_WORD;
        const uvec4 words = uvec4(pieces[0][w], pieces[1][w], pieces[2][w], pieces[3][w]);
        products[row] += values[j % 8 / 4][j % 4] * levels(words, uvec4(j % PER_WORD));
      }
    }
  }
}

vec4 load_quad(uint at, uint end) {
  return LOAD_QUAD(x, k % 4 == 0, at, end, 0.0);
}
