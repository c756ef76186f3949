#version 450
layout(local_size_x = 1) in;
layout(binding = 0) writeonly buffer Y { float y; };
layout(binding = 1) uniform texture2D depths;
layout(binding = 2) uniform samplerShadow how;

void main() { y = textureLod(sampler2DShadow(depths, how), vec3(0.5), 0.0); }
