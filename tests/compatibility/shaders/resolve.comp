#version 450
layout(binding = 0) uniform sampler2DMS samples;
layout(binding = 1) buffer Out { double sum; };
void main() { sum = texelFetch(samples, ivec2(0), 1).x; }
