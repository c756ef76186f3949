#version 450
layout(local_size_x = 1) in;
layout(binding = 0) writeonly buffer Y { float y; };
layout(binding = 1) uniform sampler2DMS picture;

void main() { y = texelFetch(picture, ivec2(0), 1).x; }
