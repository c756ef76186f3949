/*
 * Rounds `count` values to 8 bits for linear_dot.glsl, with a scale for each block of 32.
 *
 * Each eight values fill two words, the even ones and then the odd ones, which is the order in
 * which 4-bit weights are cheapest to unpack. Zeros complete the last eight.
 *
 * TILE_SIZE = (32, 1, 1)
 */
#version 450 core
#extension GL_EXT_control_flow_attributes : require
#define PRECISION ${PRECISION}
${define_required_extensions("buffer", DTYPE)}
#define SCALAR ${buffer_scalar_type(DTYPE)}
#define QUAD ${buffer_gvec_type(DTYPE, 4)}

layout(local_size_x = 64, local_size_x_id = 0) in;

layout(set = 0, binding = 0) writeonly buffer XLevels { uvec2 x_levels[]; };
layout(set = 0, binding = 1) writeonly buffer XScales { float x_scales[]; };
${layout_declare_buffer(2, "r", "x", DTYPE)}
${layout_declare_buffer(2, "r", "x_quads", DTYPE, is_scalar_array=False)}

layout(push_constant) uniform Quantize {
  uint count;
};

#include "quads.glslh"

void quantize_block(const bool whole, uint block) {
  vec4 quads[8];
  vec4 peaks = vec4(0.0);
  [[unroll]] for (uint i = 0; i < 8; i++) {
    quads[i] = whole ? vec4(x_quads[block * 8 + i])
                     : LOAD_QUAD(x, false, block * 32 + i * 4, count, 0.0);
    peaks = max(peaks, abs(quads[i]));
  }
  // The floor keeps the reciprocal of a block of zeros finite.
  const float peak = max(max(max(peaks.x, peaks.y), max(peaks.z, peaks.w)), 1e-30);
  [[unroll]] for (uint i = 0; i < 4; i++) {
    const vec4 first = quads[2 * i] / peak;
    const vec4 second = quads[2 * i + 1] / peak;
    if (whole || block * 32 + i * 8 < count) {
      x_levels[block * 4 + i] = uvec2(packSnorm4x8(vec4(first.xz, second.xz)),
                                      packSnorm4x8(vec4(first.yw, second.yw)));
    }
  }
  x_scales[block] = peak / 127.0;
}

void main() {
  const uint step = gl_NumWorkGroups.x * gl_WorkGroupSize.x;
  [[dont_unroll]] for (uint i = gl_GlobalInvocationID.x; i < count / 32; i += step) {
    quantize_block(true, i);
  }
  if (count % 32 != 0 && gl_GlobalInvocationID.x == 0) {
    quantize_block(false, count / 32);
  }
}
