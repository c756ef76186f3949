// linear_int4_half with arithmetic in halves, which GPUs do two at a time. It has the same bindings
// and constants, and is faster only when k and `group_size` are multiples of 32.
//
// Only runs of 16 products are added as halves, and the rest as floats.
// Dispatch {n / 4, m} workgroups, rounded up. Any other number also works.
#version 450 core
#extension GL_EXT_control_flow_attributes : require
${define_required_extensions("buffer", "half")}
#define SCALAR float16_t

layout(local_size_x = 64, local_size_x_id = 0) in;

layout(set = 0, binding = 0) writeonly buffer Y { float16_t y[]; };
layout(set = 0, binding = 1) readonly buffer X { float16_t x[]; };
layout(set = 0, binding = 1) readonly buffer XOctets { uvec4 x_octets[]; };
layout(set = 0, binding = 2) readonly buffer Weights { int weights[]; };
layout(set = 0, binding = 2) readonly buffer WeightPieces { ivec4 weight_pieces[]; };
layout(set = 0, binding = 3) readonly buffer Scales { float16_t scales[]; };

layout(push_constant) uniform LinearQuantized {
  uint m;
  uint n;
  uint k;
  uint group_size;
};

const uint BITS = 4;
const uint ROWS = 1;

#include "linear.glslh"
#include "quads.glslh"

// Levels i and i + 4 of a word, by the trick of levels(). They come divided by 16, which keeps the
// sums of large activations from overflowing.
f16vec2 level_pair(uint word, const uint i) {
  const uint BOTH = 0x00010001;
  const uint shift = i % 2 * 4;
  const uint bits = word >> (i / 2 * 8) & (15 * BOTH) << shift;
  const uint zero = AS_VARIABLE(((15 + 10 - 4 - shift) << 10 | 8 << shift) * BOTH);
  precise const f16vec2 pair = unpackFloat2x16(bits ^ zero) - unpackFloat2x16(zero);
  return pair;
}

void multiply_pieces(uint i, ivec4 pieces[4], inout vec4 products[ROWS]) {
  f16vec2 runs[4] = {f16vec2(0.0), f16vec2(0.0), f16vec2(0.0), f16vec2(0.0)};
  [[unroll]] for (uint word = 0; word < 4; word++) {
    // Elements j and j + 4 of the octet go with level_pair(word, j).
    const uvec4 octet = x_octets[x_rows[0] * (k / 8) + 4 * i + word];
    [[unroll]] for (uint j = 0; j < 4; j++) {
      const uint low = octet[j / 2];
      const uint high = octet[j / 2 + 2];
      const f16vec2 values = unpackFloat2x16(j % 2 == 0 ? bitfieldInsert(low, high, 16, 16)
                                                        : bitfieldInsert(high, low >> 16, 0, 16));
      [[unroll]] for (uint column = 0; column < 4; column++) {
        runs[column] = fma(values, level_pair(pieces[column][word], j), runs[column]);
      }
    }
  }
  [[unroll]] for (uint column = 0; column < 4; column++) {
    // Going through a word keeps the compiler from pairing the halves across columns instead.
    const vec2 run = unpackHalf2x16(AS_VARIABLE(packFloat2x16(runs[column])));
    products[0][column] = 16.0 * (run.x + run.y);
  }
}

vec4 load_quad(uint at, uint end) {
  return vec4(LOAD_ONE(x, at, end, 0.0), LOAD_ONE(x, at + 1, end, 0.0),
              LOAD_ONE(x, at + 2, end, 0.0), LOAD_ONE(x, at + 3, end, 0.0));
}
