#version 450
// Has the name of a shader in the other registry.
layout(local_size_x = 3) in;
void main() {}
