/*
 * linear_int4 with 8-bit activations: the same weights and scales, but x as quantize.glsl writes
 * it. Many GPUs multiply four pairs of bytes in one instruction, at a fraction of the cost of floats.
 *
 * They do so only when k and `group_size` are multiples of 32.
 * Dispatch {n / 4, m / ${ROWS}} workgroups, rounded up. Any other number also works.
 *
 * REGISTER_FOR = ('${OPERATOR}_${DTYPE}', ['catchall'])
 */
#version 450 core
#extension GL_EXT_control_flow_attributes : require
$if DOT_PRODUCT:
  #extension GL_EXT_integer_dot_product : require
#define PRECISION ${PRECISION}
${define_required_extensions("buffer", DTYPE)}
#define SCALAR ${buffer_scalar_type(DTYPE)}

layout(local_size_x = ${64 if ROWS == 1 else 32}, local_size_x_id = 0) in;

${layout_declare_buffer(0, "w", "y", DTYPE)}
layout(set = 0, binding = 1) readonly buffer XLevels { uint x_levels[]; };
layout(set = 0, binding = 1) readonly buffer XPieces { uvec4 x_pieces[]; };
layout(set = 0, binding = 2) readonly buffer XScales { float x_scales[]; };
layout(set = 0, binding = 3) readonly buffer Weights { int weights[]; };
layout(set = 0, binding = 3) readonly buffer WeightPieces { ivec4 weight_pieces[]; };
${layout_declare_buffer(4, "r", "scales", DTYPE)}

layout(push_constant) uniform LinearDot {
  uint m;
  uint n;
  uint k;
  uint group_size;
};

const uint BITS = 4;
const uint ROWS = ${ROWS};

#include "linear.glslh"

$if DOT_PRODUCT:
  // A 4-bit level in the upper half of a byte is that signed byte, 16 times too large.
  const float EXCESS = 16.0;

  float block_product(ivec4 words, uvec4 levels[2]) {
    const int UPPER_HALVES = int(0xf0f0f0f0u);
    int sum = 0;
    [[unroll]] for (uint i = 0; i < 4; i++) {
      sum += dotPacked4x8EXT((words[i] << 4) & UPPER_HALVES, int(levels[i / 2][i % 2 * 2]));
      sum += dotPacked4x8EXT(words[i] & UPPER_HALVES, int(levels[i / 2][i % 2 * 2 + 1]));
    }
    return float(sum);
  }
$else:
  const float EXCESS = 1.0;

  // One multiplication serves two pairs: the upper half of (a + (b << 16)) * ((c << 16) + d) is
  // a * c + b * d. Neither half overflows in 16 products. The weights count up from their lowest,
  // and `offset` takes that out again.
  float block_product(ivec4 words, uvec4 levels[2]) {
    ivec2 sum = ivec2(0);
    ivec2 offset = ivec2(0);
    [[unroll]] for (int i = 0; i < 4; i++) {
      [[unroll]] for (int j = 0; j < 4; j++) {
        const int bytes = int(levels[i / 2][i % 2 * 2 + j % 2]);
        const int pair =
            (bitfieldExtract(bytes, j / 2 * 8, 8) << 16) + bitfieldExtract(bytes, j / 2 * 8 + 16, 8);
        sum[i / 2] += pair * ((words[i] ^ int(0x88888888u)) >> 4 * j & 0x000f000f);
        offset[i / 2] += pair;
      }
    }
    sum = (sum + (0x8000 - offset * 0x00080008)) >> 16;
    return float(sum.x + sum.y);
  }

void multiply_pieces(uint i, ivec4 pieces[4], inout vec4 products[ROWS]) {
  [[unroll]] for (uint row = 0; row < ROWS; row++) {
    const uint block = x_rows[row] * (k / 32) + i;
    const uvec4 levels[2] = {x_pieces[2 * block], x_pieces[2 * block + 1]};
    const float x_scale = x_scales[block] / EXCESS;
    [[unroll]] for (uint column = 0; column < 4; column++) {
      products[row][column] = x_scale * block_product(pieces[column], levels);
    }
  }
}

vec4 load_quad(uint at, uint end) {
  vec4 quad = vec4(0.0);
  [[unroll]] for (uint j = 0; j < 4; j++) {
    const uint i = at + j;
    if (i < end) {
      const int word = int(x_levels[i / 8 * 2 + i % 2]);
      quad[j] = x_scales[i / 32] * float(bitfieldExtract(word, int(i % 8 / 2 * 8), 8));
    }
  }
  return quad;
}
