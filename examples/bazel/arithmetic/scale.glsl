#version 450
#include "index.glslh"

layout(set = 0, binding = 0) buffer Data { ${T} data[]; };

void main() { data[INDEX] *= ${T}(2); }
