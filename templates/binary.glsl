/*
 * y[i] = a[i] op b[i]. Dispatch with an extent of {count}; fewer workgroups also cover it.
 *
 * TILE_SIZE = (4, 1, 1)
 */
#version 450 core
#define PRECISION ${PRECISION}
${define_required_extensions("buffer", DTYPE)}
layout(local_size_x = 256, local_size_x_id = 0) in;

$# Each buffer is declared twice: as vectors for speed, and as scalars for the last few elements.
$for slot, (access, name) in enumerate([("w", "y"), ("r", "a"), ("r", "b")]):
  ${layout_declare_buffer(slot, access, name, DTYPE)}
  ${layout_declare_buffer(slot, access, name + "_quads", DTYPE, is_scalar_array=False)}

layout(push_constant) uniform Elementwise {
  uint count;
};

vec4 apply(vec4 left, vec4 right) {
  return ${EXPRESSION};
}

void main() {
  const uint invocations = gl_NumWorkGroups.x * gl_WorkGroupSize.x;
  for (uint i = gl_GlobalInvocationID.x; i < count / 4; i += invocations) {
    y_quads[i] = ${buffer_gvec_type(DTYPE, 4)}(apply(vec4(a_quads[i]), vec4(b_quads[i])));
  }
  for (uint i = count / 4 * 4 + gl_GlobalInvocationID.x; i < count; i += invocations) {
    y[i] = ${buffer_scalar_type(DTYPE)}(apply(vec4(a[i]), vec4(b[i])).x);
  }
}
