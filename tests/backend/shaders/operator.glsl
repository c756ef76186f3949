/*
 * REGISTER_FOR = ('${OPERATOR}', ${KEYS})
 */
#version 450
layout(local_size_x = 1) in;
layout(set = 0, binding = 0) buffer Y { ${"double" if NEEDS_DOUBLES else "float"} y; };

void main() {
  y += 1.0;
}
