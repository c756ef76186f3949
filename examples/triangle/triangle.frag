#version 450

layout(location = 0) in vec3 shade;
layout(location = 0) out vec4 pixel;

layout(set = 0, binding = 0) uniform View {
  mat2 turn;
  float exposure;
} view;

struct Light {
  float strength;
  vec3 tint;
};

layout(set = 1, binding = 2) uniform Lighting {
  Light lights[2];
} lighting;

layout(push_constant) uniform Glow {
  layout(offset = 8) float glow;
};

void main() {
  vec3 light = vec3(0);
  for (int i = 0; i < 2; i++) {
    light += lighting.lights[i].strength * lighting.lights[i].tint;
  }
  pixel = vec4(view.exposure * shade * light + glow, 1);
}
