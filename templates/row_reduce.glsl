// y[row] = the sum, mean or maximum of a row of x. A workgroup takes a row at a time: dispatch
// {rows} of them, or fewer.
#version 450 core
#extension GL_EXT_control_flow_attributes : require
#define PRECISION ${PRECISION}
${define_required_extensions("buffer", DTYPE)}
#define SCALAR ${buffer_scalar_type(DTYPE)}
#define QUAD ${buffer_gvec_type(DTYPE, 4)}

layout(local_size_x = 256, local_size_x_id = 0) in;
// How many quads an invocation asks for before it uses the first.
${layout_declare_spec_const(C, "uint", "IN_FLIGHT", "4")}

${layout_declare_buffer(0, "w", "y", DTYPE)}
${layout_declare_buffer(1, "r", "x", DTYPE)}
${layout_declare_buffer(1, "r", "x_quads", DTYPE, is_scalar_array=False)}

layout(push_constant) uniform Rows {
  uint rows;
  uint columns;
};

#include "quads.glslh"
#include "workgroup.glslh"

$if OPERATION == "max":
  #define IDENTITY MINUS_INFINITY
  #define COMBINE(a, b) max(a, b)
  #define FINISH(values) workgroup_max(values)
$else:
  #define IDENTITY 0.0
  #define COMBINE(a, b) ((a) + (b))
  #define FINISH(values) (workgroup_sum(values)${" / float(columns)" if OPERATION == "mean" else ""})

const uint STRIDE = 4 * gl_WorkGroupSize.x;

vec4 reduce_share(const bool aligned, uint start, uint end) {
  vec4 result = vec4(IDENTITY);
  for (uint at = start + 4 * gl_LocalInvocationID.x; at < end; at += IN_FLIGHT * STRIDE) {
    vec4 loaded[IN_FLIGHT];
    [[unroll]] for (uint i = 0; i < IN_FLIGHT; i++) {
      loaded[i] = LOAD_QUAD(x, aligned, at + i * STRIDE, end, IDENTITY);
    }
    [[unroll]] for (uint i = 0; i < IN_FLIGHT; i++) {
      result = COMBINE(result, loaded[i]);
    }
  }
  return result;
}

void main() {
  for (uint row = gl_WorkGroupID.x; row < rows; row += gl_NumWorkGroups.x) {
    const uint start = row * columns;
    const uint end = start + columns;
    const float result =
        FINISH(columns % 4 == 0 ? reduce_share(true, start, end) : reduce_share(false, start, end));
    if (gl_LocalInvocationID.x == 0) {
      y[row] = SCALAR(result);
    }
  }
}
