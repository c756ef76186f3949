#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Y { uint y; };
$if int(STEP) == 1:
  layout(push_constant) uniform Push { uint tens; uint ones; };
$else:
  layout(push_constant) uniform Push { uint ones; uint tens; };
void main() { y = 10 * tens + ones; }
