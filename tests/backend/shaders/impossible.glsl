#version 450
#extension GL_EXT_that_no_compiler_has : require
layout(local_size_x = 1) in;

void main() {}
