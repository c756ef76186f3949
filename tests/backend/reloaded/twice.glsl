#version 450
layout(local_size_x = 1) in;
layout(constant_id = 0) const uint FACTOR = 2;
layout(binding = 0) buffer Y { uint y; };
void main() { y *= FACTOR; }
