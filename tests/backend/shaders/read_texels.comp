#version 450
layout(local_size_x = 1) in;
layout(binding = 0, r32ui) uniform writeonly uimageBuffer sums;
layout(binding = 1) uniform usamplerBuffer texels;

void main() {
  int at = int(gl_WorkGroupID.x);
  uvec4 texel = texelFetch(texels, at);
  imageStore(sums, at, uvec4(texel.x + texel.y + texel.z + texel.w));
}
