#version 450

layout(local_size_x = WIDTH) in;
layout(set = 0, binding = 0) writeonly buffer Data { float data[]; };

void main() { data[gl_GlobalInvocationID.x] = 0; }
