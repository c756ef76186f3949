// y[m, n] = x[m, k] * transpose(w[n, k]), where w is stored as signed ${BITS}-bit integers with a
// scale for each `group_size` of a row. It suits a few rows of x, as when a model decodes.
//
// Each row of `weights` fills whole 32-bit words, lowest bits first. `group_size` is a multiple
// of 8. A workgroup makes one element of y at a time: dispatch {n, m} of them, or fewer.
#version 450 core
#extension GL_EXT_control_flow_attributes : require
#define PRECISION ${PRECISION}
${define_required_extensions("buffer", DTYPE)}
#define SCALAR ${buffer_scalar_type(DTYPE)}
#define QUAD ${buffer_gvec_type(DTYPE, 4)}

layout(local_size_x = 64, local_size_x_id = 0) in;

${layout_declare_buffer(0, "w", "y", DTYPE)}
${layout_declare_buffer(1, "r", "x", DTYPE)}
${layout_declare_buffer(1, "r", "x_quads", DTYPE, is_scalar_array=False)}
${layout_declare_buffer(2, "r", "weights", "int32")}
${layout_declare_buffer(3, "r", "scales", DTYPE)}

layout(push_constant) uniform LinearQuantized {
  uint m;
  uint n;
  uint k;
  uint group_size;
};

#include "quads.glslh"
#include "workgroup.glslh"

const int BITS = ${BITS};
const uint PER_WORD = 32 / BITS;

vec4 unpack_quad(int word, int quad) {
  const ivec4 first_bits = (4 * quad + ivec4(0, 1, 2, 3)) * BITS;
  return vec4((ivec4(word) << (32 - BITS - first_bits)) >> (32 - BITS));
}

vec4 multiply_share(const bool aligned, uint row, uint column) {
  const uint words = (k + PER_WORD - 1) / PER_WORD;
  const uint groups = (k + group_size - 1) / group_size;
  vec4 sums = vec4(0.0);
  for (uint i = gl_LocalInvocationID.x; i < words; i += gl_WorkGroupSize.x) {
    const int word = weights[column * words + i];
    const float scale = float(scales[column * groups + i * PER_WORD / group_size]);
    [[unroll]] for (int quad = 0; quad < PER_WORD / 4; quad++) {
      const uint at = row * k + i * PER_WORD + 4 * quad;
      sums += LOAD_QUAD(x, aligned, at, (row + 1) * k, 0.0) * unpack_quad(word, quad) * scale;
    }
  }
  return sums;
}

void main() {
  for (uint row = gl_WorkGroupID.y; row < m; row += gl_NumWorkGroups.y) {
    for (uint column = gl_WorkGroupID.x; column < n; column += gl_NumWorkGroups.x) {
      const float total = workgroup_sum(k % 4 == 0 ? multiply_share(true, row, column)
                                                   : multiply_share(false, row, column));
      if (gl_LocalInvocationID.x == 0) {
        y[row * n + column] = SCALAR(total);
      }
    }
  }
}
