#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Y { uint y; };
void main() { y += ${STEP}; }
