#version 450
layout(local_size_x = 2) in;
layout(constant_id = 0) const int N = 2;
layout(binding = 0) buffer Y { uint y[]; };
shared uint larger[N > 2 ? N : 2];
shared uint masked[N & 0xFFFFF];

void main() {
  larger[y[0]] = y[1];
  masked[y[2]] = y[3];
  barrier();
  y[4] = larger[y[5]] + masked[y[6]];
}
