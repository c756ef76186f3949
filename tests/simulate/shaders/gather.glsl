#version 450
#extension GL_KHR_shader_subgroup_basic : require
$for name in ["y", "x"]:
  layout(binding = ${int(name == "x")}) buffer ${name}Buffer { uint ${name}[]; };
layout(local_size_x = 4) in;
layout(push_constant) uniform Push { uint shift; };

#include "fetch.glslh"

void main() {
  const uint i = gl_GlobalInvocationID.x;
  y[i] = fetch(i + shift) + gl_SubgroupSize;
}
