#version 450

layout(set = 0, binding = 0) buffer Data { ${T} data[]; };

void main() { data[gl_GlobalInvocationID.x] += ${T}(1); }
