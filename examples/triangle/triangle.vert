#version 450

layout(location = 0) in vec2 position;
layout(location = 1) in vec3 colour;
layout(location = 0) out vec3 shade;

layout(set = 0, binding = 0) uniform View {
  mat2 turn;
  float exposure;
} view;

layout(push_constant) uniform Placement {
  vec2 shift;
};

void main() {
  gl_Position = vec4(view.turn * position + shift, 0, 1);
  shade = colour;
}
