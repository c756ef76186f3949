/*
 * matmul_half on a GPU's matrix units: the same bindings, constants and extent. It overrides that
 * shader on devices that multiply 16 x 16 halves into floats in subgroups of 32.
 *
 * A workgroup makes one block of y from slices of a and b in shared memory, and each subgroup
 * keeps its part of the block as cooperative matrices.
 *
$SUBGROUPS = SUBGROUPS_X * SUBGROUPS_Y
 * TILE_SIZE = (${BLOCK_COLUMNS // SUBGROUP_SIZE}, ${BLOCK_ROWS // SUBGROUPS}, 1)
 * REGISTER_FOR = ('matmul_half', ['override'])
 */
#version 450 core
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_EXT_control_flow_attributes : require
${define_required_extensions("buffer", "half")}
layout(local_size_x = ${SUBGROUP_SIZE}, local_size_y = ${SUBGROUPS}) in;

// An octet is eight halves, moved as one 16-byte access.
$for slot, (access, name) in enumerate([("writeonly", "y"), ("readonly", "a"), ("readonly", "b")]):
  layout(set = 0, binding = ${slot}) ${access} buffer ${name}Buffer { float16_t ${name}[]; };
  layout(set = 0, binding = ${slot}) ${access} buffer ${name}Octets { uvec4 ${name}_octets[]; };

layout(push_constant) uniform Matmul {
  uint m;
  uint n;
  uint k;
};

const uint SIDE = 16; // of a cooperative matrix
const uint BLOCK_ROWS = ${BLOCK_ROWS};
const uint BLOCK_COLUMNS = ${BLOCK_COLUMNS};
const uint DEPTH = ${DEPTH}; // of a slice, along k
const uint SUBGROUPS_X = ${SUBGROUPS_X};
const uint MATRICES_X = BLOCK_COLUMNS / SUBGROUPS_X / SIDE;
const uint MATRICES_Y = BLOCK_ROWS / ${SUBGROUPS_Y} / SIDE;
const uint INVOCATIONS = gl_WorkGroupSize.x * gl_WorkGroupSize.y;
const uint A_OCTETS = DEPTH / 8; // in a row of a slice
const uint B_OCTETS = BLOCK_COLUMNS / 8;
const uint A_LOADS = BLOCK_ROWS * A_OCTETS / INVOCATIONS;
const uint B_LOADS = DEPTH * B_OCTETS / INVOCATIONS;
// A spare octet in each row spreads a matrix's rows over the banks of shared memory.
const uint A_STRIDE = A_OCTETS + 1;
const uint B_STRIDE = B_OCTETS + 1;
const int ROW_MAJOR = gl_CooperativeMatrixLayoutRowMajor;

#define MATRIX(type, use) coopmat<type, gl_ScopeSubgroup, SIDE, SIDE, gl_MatrixUse##use>

shared uvec4 a_slice[BLOCK_ROWS * A_STRIDE];
shared uvec4 b_slice[DEPTH * B_STRIDE];
shared float16_t edges[gl_WorkGroupSize.y * SIDE * SIDE];

// This invocation's share of the next slices, on its way from memory while the last are used.
uvec4 a_next[A_LOADS];
uvec4 b_next[B_LOADS];
MATRIX(float, Accumulator) sums[MATRICES_Y][MATRICES_X];

$for name in ["a", "b"]:
  // Elements at or past `end` read as zero.
  uvec4 load_${name}(const bool aligned, uint at, uint end) {
    if (aligned) {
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

void fetch_slices(const bool aligned, uvec2 corner, uint depth) {
  [[unroll]] for (uint i = 0; i < A_LOADS; i++) {
    const uint slot = gl_LocalInvocationIndex + i * INVOCATIONS;
    const uint row = min(corner.y + slot / A_OCTETS, m - 1);
    a_next[i] = load_a(aligned, row * k + depth + slot % A_OCTETS * 8, (row + 1) * k);
  }
  [[unroll]] for (uint i = 0; i < B_LOADS; i++) {
    const uint slot = gl_LocalInvocationIndex + i * INVOCATIONS;
    const uint row = depth + slot / B_OCTETS;
    b_next[i] = load_b(aligned, row * n + corner.x + slot % B_OCTETS * 8, min(row + 1, k) * n);
  }
}

void share_slices() {
  barrier();
  [[unroll]] for (uint i = 0; i < A_LOADS; i++) {
    const uint slot = gl_LocalInvocationIndex + i * INVOCATIONS;
    a_slice[slot / A_OCTETS * A_STRIDE + slot % A_OCTETS] = a_next[i];
  }
  [[unroll]] for (uint i = 0; i < B_LOADS; i++) {
    const uint slot = gl_LocalInvocationIndex + i * INVOCATIONS;
    b_slice[slot / B_OCTETS * B_STRIDE + slot % B_OCTETS] = b_next[i];
  }
  barrier();
}

// Where this subgroup's matrix (i, j) starts in the block.
uvec2 matrix_corner(uint i, uint j) {
  const uvec2 subgroup = uvec2(gl_SubgroupID % SUBGROUPS_X, gl_SubgroupID / SUBGROUPS_X);
  return (subgroup * uvec2(MATRICES_X, MATRICES_Y) + uvec2(j, i)) * SIDE;
}

void multiply_slices() {
  [[unroll]] for (uint depth = 0; depth < DEPTH; depth += SIDE) {
    MATRIX(float16_t, B) right[MATRICES_X];
    [[unroll]] for (uint j = 0; j < MATRICES_X; j++) {
      const uint at = depth * B_STRIDE + matrix_corner(0, j).x / 8;
      coopMatLoad(right[j], b_slice, at, B_STRIDE, ROW_MAJOR);
    }
    [[unroll]] for (uint i = 0; i < MATRICES_Y; i++) {
      MATRIX(float16_t, A) left;
      coopMatLoad(left, a_slice, matrix_corner(i, 0).y * A_STRIDE + depth / 8, A_STRIDE, ROW_MAJOR);
      [[unroll]] for (uint j = 0; j < MATRICES_X; j++) {
        sums[i][j] = coopMatMulAdd(left, right[j], sums[i][j]);
      }
    }
  }
}

// A matrix that crosses an edge of y, or is not aligned, goes out through shared memory.
void store_matrix(const bool aligned, uvec2 corner, MATRIX(float16_t, Accumulator) matrix) {
  if (aligned && corner.x + SIDE <= n && corner.y + SIDE <= m) {
    coopMatStore(matrix, y_octets, (corner.y * n + corner.x) / 8, n / 8, ROW_MAJOR);
    return;
  }
  const uint base = gl_SubgroupID * SIDE * SIDE;
  coopMatStore(matrix, edges, base, SIDE, ROW_MAJOR);
  subgroupBarrier();
  for (uint i = gl_SubgroupInvocationID; i < SIDE * SIDE; i += gl_SubgroupSize) {
    const uvec2 position = corner + uvec2(i % SIDE, i / SIDE);
    if (position.x < n && position.y < m) {
      y[position.y * n + position.x] = edges[base + i];
    }
  }
  subgroupBarrier();
}

// Workgroups that run together take a band of blocks, not a row, and so share more of the cache.
uvec2 block_corner() {
  const uint BAND = ${BAND};
  const uint top = gl_WorkGroupID.y / BAND * BAND;
  const uint height = min(BAND, gl_NumWorkGroups.y - top);
  const uint index = (gl_WorkGroupID.y - top) * gl_NumWorkGroups.x + gl_WorkGroupID.x;
  return uvec2(index / height * BLOCK_COLUMNS, (top + index % height) * BLOCK_ROWS);
}

void matmul(const bool aligned) {
  const uvec2 corner = block_corner();
  [[unroll]] for (uint i = 0; i < MATRICES_Y; i++) {
    [[unroll]] for (uint j = 0; j < MATRICES_X; j++) {
      sums[i][j] = MATRIX(float, Accumulator)(0.0);
    }
  }
  fetch_slices(aligned, corner, 0);
  for (uint depth = 0; depth < k; depth += DEPTH) {
    share_slices();
    fetch_slices(aligned, corner, depth + DEPTH);
    multiply_slices();
  }
  [[unroll]] for (uint i = 0; i < MATRICES_Y; i++) {
    [[unroll]] for (uint j = 0; j < MATRICES_X; j++) {
      const uvec2 position = corner + matrix_corner(i, j);
      store_matrix(aligned, position, MATRIX(float16_t, Accumulator)(sums[i][j]));
    }
  }
}

void main() {
  if (m == 0) {
    return;
  }
  if (n % 8 == 0 && k % 8 == 0) {
    matmul(true);
  } else {
    matmul(false);
  }
}
