#version 450
#include "scale.glslh"

layout(local_size_x = ${WIDTH} * SCALE) in;
layout(set = 0, binding = 0) writeonly buffer Out { float values[]; };

void main() {
  values[gl_GlobalInvocationID.x] = 1.0;
}
