#version 450
// The README's example. It has a fault for the simulator to find, and is too wide for some phones.
layout(local_size_x = 256) in;
layout(binding = 0) buffer Values { float x[]; };

void main() {
  x[gl_GlobalInvocationID.x] *= 2.0;
}
