// A sliding window with unrolled tiles, quantised weights and shared memory.
#version 450 core
#extension GL_EXT_control_flow_attributes : require
#extension GL_KHR_shader_subgroup_arithmetic : require
${define_required_extensions("buffer", DTYPE)}
#define PRECISION ${PRECISION}
#define VEC ${buffer_gvec_type(DTYPE, 4)}
#define TILE ${TILE}

layout(std430) buffer;
layout(local_size_x = 64) in;

#include "shapes.glslh"

${layout_declare_tensor(B, "w", "result", DTYPE, "texture3d")}
${layout_declare_tensor(B, "r", "source", DTYPE, "texture3d")}
${layout_declare_tensor(B, "r", "weights", "int", "buffer", is_scalar_array=False)}
${layout_declare_tensor(B, "r", "scales", DTYPE, "buffer", is_scalar_array=False)}
${layout_declare_tensor(B, "rw", "counts", "int", "buffer")}
${layout_declare_ubo(B, "Window", "window", "ivec4", "limits")}
${layout_declare_spec_const(C, "int", "activation", "0")}

struct Tile {
  VEC rows[TILE];
};

shared vec4 partial[64];

void load(out Tile tile, const ivec3 at) {
  [[unroll]] for (int row = 0; row < TILE; row++) {
    const ivec3 here = at + ivec3(row * window.stride.x, 0, 0);
    if (all(greaterThanEqual(here, ivec3(0))) && all(lessThan(here, limits.xyz))) {
      tile.rows[row] = VEC(texelFetch(source, here, 0));
    } else {
      tile.rows[row] = VEC(0.0);
    }
  }
}

void accumulate(inout Tile sums, const Tile tile, const ivec4 block, const VEC scale) {
  [[unroll]] for (int lane = 0; lane < 4; lane++) {
    const VEC weight = VEC(spread_bytes(block[lane]) - ${ZERO}) * scale;
    [[unroll]] for (int row = 0; row < TILE; row++) {
      sums.rows[row] = fma(VEC(tile.rows[row][lane]), weight, sums.rows[row]);
    }
  }
}

vec4 total(const vec4 value) {
$if REDUCE == "subgroup":
  return subgroupAdd(value);
$elif REDUCE == "shared":
  const uint self = gl_LocalInvocationIndex;
  partial[self] = value;
  for (uint half_width = 32; half_width > 0; half_width /= 2) {
    memoryBarrierShared();
    barrier();
    if (self < half_width) {
      partial[self] += partial[self + half_width];
    }
  }
  return partial[0];
$else:
  return value;
}

void main() {
  const ivec3 at = ivec3(gl_GlobalInvocationID) * ivec3(TILE, 1, 1);
  const ivec2 corner = corner_of(window, at.xy);
  Tile sums, tile;
  $for row in range(int(TILE)):
    sums.rows[${row}] = VEC(0.0);

  int block = at.z * window.size.x * window.size.y * limits.z;
  for (int depth = 0; depth < limits.z; depth++) {
    for (int y = 0; y < window.size.y; y++) {
      for (int x = 0; x < window.size.x; x++, block++) {
        if (weights[block] == ivec4(0)) {
          continue;
        }
        load(tile, ivec3(corner + ivec2(x, y) * window.gap, depth));
        accumulate(sums, tile, weights[block], scales[at.z]);
      }
    }
  }

  [[unroll]] for (int row = 0; row < TILE; row++) {
    const vec4 value = activate(total(vec4(sums.rows[row])), activation);
    if (at.x + row < limits.w) {
      imageStore(result, at + ivec3(row, 0, 0), value);
      atomicMax(counts[row], gather_bytes(ivec4(clamp(round(value), -128, 127))));
    }
  }
}
