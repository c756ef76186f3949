#version 450
layout(local_size_x = 1) in;
layout(constant_id = 0) const int HALF = 1;
layout(binding = 0) writeonly buffer Y { uint y; };
layout(binding = 1) readonly buffer X { uint value; } parts[HALF * 2];

void main() { y = parts[0].value * 10 + parts[HALF * 2 - 1].value; }
