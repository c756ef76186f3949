// One of each thing that a shader can declare, out of order, and mostly unused.
#version 450
#extension GL_EXT_samplerless_texture_functions : require

/*
 * TILE_SIZE = (4,2, 1)
 * REGISTER_FOR = ('mix', ['adreno', 'mali'])
 */

struct Range {
    int low;
    vec2 scale;
};

layout(local_size_x_id = 7, local_size_x = 32, local_size_y = 2) in;

layout(constant_id = 5) const float gain = -1.5;
layout(constant_id = 1) const int rows = 3;
layout(constant_id = 2) const bool fused = true;
layout(constant_id = 9) const int shift = -2;

layout(set = 1, binding = 0) uniform Settings {
    ivec3 extent;
    float weights[2];
    layout(row_major) mat2x3 transform;
    Range ranges[2];
    Range many[100];
} settings;
layout(set = 0, binding = 1) readonly buffer Input { vec4 source[]; };
layout(set = 0, binding = 0) writeonly buffer Output { float result[]; };
layout(set = 0, binding = 0) readonly buffer OutputAsInts { int result_bits[]; };
layout(set = 0, binding = 0) writeonly buffer OutputAsQuads { vec4 quads[]; };
layout(set = 0, binding = 2) buffer Counted { uint count; ivec2 items[]; };
layout(set = 0, binding = 3, rgba16f) uniform writeonly image3D volume;
layout(set = 0, binding = 4) uniform isampler2DArray layers[3];
layout(set = 0, binding = 5) uniform texture2D picture;
layout(set = 0, binding = 6) uniform sampler nearest;
layout(set = 0, binding = 7, r32ui) uniform uimageBuffer texels;
layout(set = 0, binding = 8) uniform samplerBuffer table;

layout(push_constant) uniform Push {
    layout(offset = 4) uint new;
    vec3 origin;
    float register;
    mat3 basis;
    Range range;
    ivec2 corners[2];
} push;

shared float flag;
shared vec3 tile[gl_WorkGroupSize.x * 2][rows + shift / 2];

void main() {
    quads[0] = vec4(result_bits[4]);
    result[gl_GlobalInvocationID.x] = source[0].x * push.register;
}
