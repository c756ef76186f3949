#version 450
layout(local_size_x = 1) in;
layout(set = 0, binding = 0) writeonly buffer Y { uint y[]; };
layout(set = 0, binding = 3) uniform Tens { uint tens; };
layout(set = 1, binding = 0) readonly buffer Parts { uint value; } parts[2];
layout(set = 1, binding = 1) uniform Ones { uint ones; };

void main() {
  y[gl_WorkGroupID.x] = parts[0].value * 1000 + parts[1].value * 100 + tens * 10 + ones;
}
