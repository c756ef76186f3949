#version 450
#include "colour.glsl"

layout(set = 0, binding = 0) uniform sampler2D scene;
layout(location = 0) out vec4 colour;

void main() { colour = tonemap(EXPOSURE * texelFetch(scene, ivec2(gl_FragCoord.xy), 0)); }
