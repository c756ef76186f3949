// y = x / sqrt(mean(x * x) + epsilon) * weight, for each row of x. A workgroup takes a row at a
// time: dispatch {rows} of them, or fewer. The start of the row stays in registers, so a row that
// fits there is read only once.
#version 450 core
#extension GL_EXT_control_flow_attributes : require
#define PRECISION ${PRECISION}
${define_required_extensions("buffer", DTYPE)}
#define SCALAR ${buffer_scalar_type(DTYPE)}
#define QUAD ${buffer_gvec_type(DTYPE, 4)}

layout(local_size_x = 256, local_size_x_id = 0) in;
// How many quads each invocation keeps in registers.
${layout_declare_spec_const(C, "uint", "HELD", "8")}

$for slot, (access, name) in enumerate([("w", "y"), ("r", "x"), ("r", "weight")]):
  ${layout_declare_buffer(slot, access, name, DTYPE)}
  ${layout_declare_buffer(slot, access, name + "_quads", DTYPE, is_scalar_array=False)}

layout(push_constant) uniform RmsNorm {
  uint rows;
  uint columns;
  float epsilon;
};

#include "quads.glslh"
#include "workgroup.glslh"

const uint STRIDE = 4 * gl_WorkGroupSize.x;

void store_weighted(const bool aligned, uint start, uint at, vec4 value) {
  const vec4 weights = LOAD_QUAD(weight, aligned, at - start, columns, 0.0);
  STORE_QUAD(y, aligned, at, start + columns, value * weights)
}

void rms_norm(const bool aligned, uint start, uint end) {
  const uint first = start + 4 * gl_LocalInvocationID.x;
  const uint rest = first + HELD * STRIDE;

  vec4 held[HELD];
  [[unroll]] for (uint i = 0; i < HELD; i++) {
    held[i] = LOAD_QUAD(x, aligned, first + i * STRIDE, end, 0.0);
  }

  vec4 squares = vec4(0.0);
  [[unroll]] for (uint i = 0; i < HELD; i++) {
    squares += held[i] * held[i];
  }
  for (uint at = rest; at < end; at += STRIDE) {
    const vec4 value = LOAD_QUAD(x, aligned, at, end, 0.0);
    squares += value * value;
  }
  const float scale = inversesqrt(workgroup_sum(squares) / float(columns) + epsilon);

  [[unroll]] for (uint i = 0; i < HELD; i++) {
    store_weighted(aligned, start, first + i * STRIDE, held[i] * scale);
  }
  for (uint at = rest; at < end; at += STRIDE) {
    store_weighted(aligned, start, at, LOAD_QUAD(x, aligned, at, end, 0.0) * scale);
  }
}

void main() {
  for (uint row = gl_WorkGroupID.x; row < rows; row += gl_NumWorkGroups.x) {
    if (columns % 4 == 0) {
      rms_norm(true, row * columns, (row + 1) * columns);
    } else {
      rms_norm(false, row * columns, (row + 1) * columns);
    }
  }
}
