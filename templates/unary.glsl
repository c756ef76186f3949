// y = f(x), element by element, over two buffers or over two images of one size.
// Dispatch with an extent of {count}, or of the images' size.
#version 450 core
#define PRECISION ${PRECISION}
${define_required_extensions(STORAGE, DTYPE)}
vec4 apply(vec4 v) {
  return ${EXPRESSION};
}

$if STORAGE == "buffer":
  /*
   * TILE_SIZE = (4, 1, 1)
   */
  layout(local_size_x = 256, local_size_x_id = 0) in;

  $# Each buffer is declared twice: as vectors for speed, and as scalars for the last few elements.
  $for slot, (access, name) in enumerate([("w", "y"), ("r", "x")]):
    ${layout_declare_buffer(slot, access, name, DTYPE)}
    ${layout_declare_buffer(slot, access, name + "_quads", DTYPE, is_scalar_array=False)}

  layout(push_constant) uniform Elementwise {
    uint count;
  };

  void main() {
    const uint invocations = gl_NumWorkGroups.x * gl_WorkGroupSize.x;
    for (uint i = gl_GlobalInvocationID.x; i < count / 4; i += invocations) {
      y_quads[i] = ${buffer_gvec_type(DTYPE, 4)}(apply(vec4(x_quads[i])));
    }
    for (uint i = count / 4 * 4 + gl_GlobalInvocationID.x; i < count; i += invocations) {
      y[i] = ${buffer_scalar_type(DTYPE)}(apply(vec4(x[i])).x);
    }
  }
$else:
  $AXES = 3 if STORAGE == "texture3d" else 2
  layout(local_size_x = 16, local_size_y = 8) in;
  layout(local_size_x_id = 0, local_size_y_id = 1, local_size_z_id = 2) in;

  ${layout_declare_tensor(B, "w", "y", DTYPE, STORAGE)}
  ${layout_declare_tensor(B, "r", "x", DTYPE, STORAGE)}

  void main() {
    const ivec${AXES} position = ivec${AXES}(gl_GlobalInvocationID);
    if (all(lessThan(position, imageSize(y)))) {
      imageStore(y, position, apply(texelFetch(x, position, 0)));
    }
  }
