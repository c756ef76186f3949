/*
 * TILE_SIZE = (${TILE}, 1, 1)
 */
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Y { uint y; };
void main() { y = gl_NumWorkGroups.x; }
