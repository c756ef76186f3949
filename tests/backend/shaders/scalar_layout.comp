#version 450
#extension GL_EXT_scalar_block_layout : require
layout(local_size_x = 1) in;
layout(binding = 0, scalar) buffer Y { uvec3 y[]; };

void main() { y[1] += y[0]; }
