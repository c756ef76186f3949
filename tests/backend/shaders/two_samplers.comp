#version 450
layout(local_size_x = 1) in;
layout(binding = 0) writeonly buffer Y { float y[]; };
layout(binding = 1) uniform texture2D floats;
layout(binding = 2) uniform itexture2D integers;
layout(binding = 3) uniform sampler samplers[2];

int sample_integers(itexture2D texels, sampler how) {
  return textureLod(isampler2D(texels, how), vec2(0.5), 0.0).x;
}

void main() {
  y[0] = textureLod(sampler2D(floats, samplers[0]), vec2(0.5), 0.0).x;
  y[1] = float(sample_integers(integers, samplers[1]));
}
