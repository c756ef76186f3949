/*
 * y[m, n] = a[m, k] * b[k, n], row-major, summed in float. Dispatch with an extent of {n, m}.
 *
 * A workgroup makes one block of y. It walks along k, bringing slices of a and b into shared
 * memory, and each invocation keeps a tile of the block in registers.
 *
 * TILE_SIZE = (${TILE_COLUMNS}, ${TILE_ROWS}, 1)
 * REGISTER_FOR = ('matmul_${DTYPE}', ['${VENDOR}'])
 */
#version 450 core
#extension GL_EXT_control_flow_attributes : require
#define PRECISION ${PRECISION}
${define_required_extensions("buffer", DTYPE)}
#define SCALAR ${buffer_scalar_type(DTYPE)}
#define QUAD ${buffer_gvec_type(DTYPE, 4)}

layout(local_size_x = ${GROUP_X}, local_size_y = ${GROUP_Y}) in;

$for slot, (access, name) in enumerate([("w", "y"), ("r", "a"), ("r", "b")]):
  ${layout_declare_buffer(slot, access, name, DTYPE)}
  ${layout_declare_buffer(slot, access, name + "_quads", DTYPE, is_scalar_array=False)}

layout(push_constant) uniform Matmul {
  uint m;
  uint n;
  uint k;
};

#include "quads.glslh"

const uint TILE_ROWS = ${TILE_ROWS};
const uint TILE_QUADS = ${TILE_COLUMNS // 4};
const uint DEPTH = ${DEPTH}; // of a slice, along k
const uint BLOCK_ROWS = gl_WorkGroupSize.y * TILE_ROWS;
const uint BLOCK_QUADS = gl_WorkGroupSize.x * TILE_QUADS;
const uint INVOCATIONS = gl_WorkGroupSize.x * gl_WorkGroupSize.y;
const uint A_LOADS = BLOCK_ROWS * DEPTH / 4 / INVOCATIONS;
const uint B_LOADS = DEPTH * BLOCK_QUADS / INVOCATIONS;
$assert TILE_ROWS * DEPTH % (4 * GROUP_X) == 0, "a's slice must divide among the invocations"
$assert TILE_COLUMNS * DEPTH % (4 * GROUP_Y) == 0, "b's slice must divide among the invocations"

shared vec4 a_slice[BLOCK_ROWS * DEPTH / 4];
shared vec4 b_slice[DEPTH * BLOCK_QUADS];

// This invocation's share of the next slices, on its way from memory while the last are used.
// Converting it any sooner would mean waiting for it.
QUAD a_next[A_LOADS];
QUAD b_next[B_LOADS];
vec4 sums[TILE_ROWS][TILE_QUADS];

void fetch_slices(const bool aligned, uint depth) {
  [[unroll]] for (uint i = 0; i < A_LOADS; i++) {
    const uint slot = gl_LocalInvocationIndex + i * INVOCATIONS;
    const uint row = min(gl_WorkGroupID.y * BLOCK_ROWS + slot / (DEPTH / 4), m - 1);
    const uint column = depth + slot % (DEPTH / 4) * 4;
    a_next[i] = LOAD_UNCONVERTED(a, aligned, row * k + column, (row + 1) * k, 0.0);
  }
  [[unroll]] for (uint i = 0; i < B_LOADS; i++) {
    const uint slot = gl_LocalInvocationIndex + i * INVOCATIONS;
    const uint row = depth + slot / BLOCK_QUADS;
    const uint column = (gl_WorkGroupID.x * BLOCK_QUADS + slot % BLOCK_QUADS) * 4;
    b_next[i] = LOAD_UNCONVERTED(b, aligned, row * n + column, min(row + 1, k) * n, 0.0);
  }
}

void share_slices() {
  barrier();
  [[unroll]] for (uint i = 0; i < A_LOADS; i++) {
    a_slice[gl_LocalInvocationIndex + i * INVOCATIONS] = vec4(a_next[i]);
  }
  [[unroll]] for (uint i = 0; i < B_LOADS; i++) {
    b_slice[gl_LocalInvocationIndex + i * INVOCATIONS] = vec4(b_next[i]);
  }
  barrier();
}

// A tile's rows and quads lie a workgroup apart, so that neighbours read neighbouring addresses.
uint block_row(uint i) {
  return gl_LocalInvocationID.y + i * gl_WorkGroupSize.y;
}

uint block_quad(uint j) {
  return gl_LocalInvocationID.x + j * gl_WorkGroupSize.x;
}

void multiply_slices() {
  [[${"unroll" if UNROLL_DEPTH else "dont_unroll"}]] for (uint quad = 0; quad < DEPTH / 4; quad++) {
    vec4 left[TILE_ROWS];
    [[unroll]] for (uint i = 0; i < TILE_ROWS; i++) {
      left[i] = a_slice[block_row(i) * (DEPTH / 4) + quad];
    }
    [[unroll]] for (uint lane = 0; lane < 4; lane++) {
      [[unroll]] for (uint j = 0; j < TILE_QUADS; j++) {
        const vec4 right = b_slice[(quad * 4 + lane) * BLOCK_QUADS + block_quad(j)];
        [[unroll]] for (uint i = 0; i < TILE_ROWS; i++) {
          sums[i][j] += left[i][lane] * right;
        }
      }
    }
  }
}

void matmul(const bool aligned) {
  [[unroll]] for (uint i = 0; i < TILE_ROWS; i++) {
    [[unroll]] for (uint j = 0; j < TILE_QUADS; j++) {
      sums[i][j] = vec4(0.0);
    }
  }
  fetch_slices(aligned, 0);
  for (uint depth = 0; depth < k; depth += DEPTH) {
    share_slices();
    fetch_slices(aligned, depth + DEPTH);
    multiply_slices();
  }
  [[unroll]] for (uint i = 0; i < TILE_ROWS; i++) {
    const uint row = gl_WorkGroupID.y * BLOCK_ROWS + block_row(i);
    [[unroll]] for (uint j = 0; j < TILE_QUADS; j++) {
      const uint column = (gl_WorkGroupID.x * BLOCK_QUADS + block_quad(j)) * 4;
      STORE_QUAD(y, aligned, row * n + column, min(row + 1, m) * n, sums[i][j])
    }
  }
}

void main() {
  if (m == 0) {
    return;
  }
  if (n % 4 == 0 && k % 4 == 0) {
    matmul(true);
  } else {
    matmul(false);
  }
}
