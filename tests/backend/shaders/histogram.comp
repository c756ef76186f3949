#version 450
layout(local_size_x = 1) in;
layout(constant_id = 0) const int BINS = 4;
layout(binding = 0) buffer Y { uint bins[BINS]; uint total; };

void main() {
  total = 77;
  bins[BINS - 1] = 1;
}
