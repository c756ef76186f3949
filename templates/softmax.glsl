// y = softmax of each row of x. A workgroup takes a row at a time: dispatch {rows} of them, or
// fewer. The start of the row stays in registers, so a row that fits there is read only once.
#version 450 core
#extension GL_EXT_control_flow_attributes : require
#define PRECISION ${PRECISION}
${define_required_extensions("buffer", DTYPE)}
#define SCALAR ${buffer_scalar_type(DTYPE)}
#define QUAD ${buffer_gvec_type(DTYPE, 4)}

layout(local_size_x = 256, local_size_x_id = 0) in;
// How many quads each invocation keeps in registers.
${layout_declare_spec_const(C, "uint", "HELD", "8")}

$for slot, (access, name) in enumerate([("w", "y"), ("r", "x")]):
  ${layout_declare_buffer(slot, access, name, DTYPE)}
  ${layout_declare_buffer(slot, access, name + "_quads", DTYPE, is_scalar_array=False)}

layout(push_constant) uniform Rows {
  uint rows;
  uint columns;
};

#include "quads.glslh"
#include "workgroup.glslh"

const uint STRIDE = 4 * gl_WorkGroupSize.x;

void softmax(const bool aligned, uint start, uint end) {
  const uint first = start + 4 * gl_LocalInvocationID.x;
  const uint rest = first + HELD * STRIDE;

  vec4 held[HELD];
  [[unroll]] for (uint i = 0; i < HELD; i++) {
    held[i] = LOAD_QUAD(x, aligned, first + i * STRIDE, end, MINUS_INFINITY);
  }

  // Subtracting the maximum keeps exp from overflowing.
  vec4 maxima = vec4(MINUS_INFINITY);
  [[unroll]] for (uint i = 0; i < HELD; i++) {
    maxima = max(maxima, held[i]);
  }
  for (uint at = rest; at < end; at += STRIDE) {
    maxima = max(maxima, LOAD_QUAD(x, aligned, at, end, MINUS_INFINITY));
  }
  const float largest = workgroup_max(maxima);

  vec4 sums = vec4(0.0);
  [[unroll]] for (uint i = 0; i < HELD; i++) {
    held[i] = exp(held[i] - largest);
    sums += held[i];
  }
  for (uint at = rest; at < end; at += STRIDE) {
    sums += exp(LOAD_QUAD(x, aligned, at, end, MINUS_INFINITY) - largest);
  }
  const float scale = 1.0 / workgroup_sum(sums);

  [[unroll]] for (uint i = 0; i < HELD; i++) {
    STORE_QUAD(y, aligned, first + i * STRIDE, end, held[i] * scale)
  }
  for (uint at = rest; at < end; at += STRIDE) {
    const vec4 value = exp(LOAD_QUAD(x, aligned, at, end, MINUS_INFINITY) - largest);
    STORE_QUAD(y, aligned, at, end, value * scale)
  }
}

void main() {
  for (uint row = gl_WorkGroupID.x; row < rows; row += gl_NumWorkGroups.x) {
    if (columns % 4 == 0) {
      softmax(true, row * columns, (row + 1) * columns);
    } else {
      softmax(false, row * columns, (row + 1) * columns);
    }
  }
}
