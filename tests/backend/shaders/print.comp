#version 450
#extension GL_EXT_debug_printf : require
layout(local_size_x = 1) in;
layout(binding = 0) readonly buffer X { uint x; };

void main() { debugPrintfEXT("x | is %u", x); }
