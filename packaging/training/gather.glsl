// Index arithmetic over buffers and textures of any dtype.
#version 450 core
#extension GL_EXT_control_flow_attributes : require
${define_required_extensions(STORAGE, DTYPE)}
#define PRECISION ${PRECISION}
#define VEC ${texel_load_type(DTYPE, STORAGE)}
#define SCALAR ${texel_load_component_type(DTYPE, STORAGE)}
#define COMBINE(a, b) ${COMBINE}
${define_active_storage_type(STORAGE)}

layout(std430) buffer;
layout(local_size_x_id = 0, local_size_y_id = 1, local_size_z_id = 2) in;

#include "shapes.glslh"

$for access, name in [("w", "result"), ("r", "left"), ("r", "right")]:
  ${layout_declare_tensor(B, access, name, DTYPE, STORAGE)}
$for name in ["result", "left", "right"]:
  ${layout_declare_ubo(B, "Shape", name + "_shape")}
  ${layout_declare_spec_const(C, "int", name + "_arrangement", "0x23210")}

layout(push_constant) uniform restrict Settings {
  float weight;
  ivec4 shift;
};

$for name in ["left", "right"]:
  SCALAR load_${name}(Place place) {
    broadcast(place, ${name}_shape);
  #ifdef USING_BUFFER
    return ${name}[index_of(${name}_shape, place)];
  #else
    const Texel texel = texel_of(${name}_shape, place, ${name}_arrangement);
    return texelFetch(${name}, texel.at, 0)[texel.lane];
  #endif
  }

void main() {
  Place place = place_of(result_shape, gl_GlobalInvocationID.x);
  if (is_outside(place, result_shape)) {
    return;
  }
$if STORAGE == "buffer":
  result[gl_GlobalInvocationID.x] = SCALAR(COMBINE(load_left(place), load_right(place)));
$else:
  const ivec3 at = texel_of(result_shape, place, result_arrangement).at;
  VEC texel = VEC(0);
  [[unroll]] for (int lane = 0; lane < 4; lane++) {
    texel[lane] = SCALAR(COMBINE(load_left(place), load_right(place)));
    place.along[0][nibble(result_arrangement, 4)]++;
  }
  imageStore(result, at, texel);
}
