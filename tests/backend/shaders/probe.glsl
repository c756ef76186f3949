#version 450
$if PROBE == "ADD":
  layout(local_size_x = 1) in;
  layout(set = 0, binding = 0) buffer Y { uint y[]; };
  layout(set = 0, binding = 1) readonly buffer X { uint x[]; };
  layout(push_constant) uniform Push { uint factor; };
  void main() { y[gl_WorkGroupID.x] = y[gl_WorkGroupID.x] * factor + x[gl_WorkGroupID.x]; }
$elif PROBE == "UNIFORMS":
  layout(local_size_x = 1) in;
  layout(set = 0, binding = 2) writeonly buffer Y { uint y[]; };
  layout(set = 0, binding = 5) uniform Sizes { uvec4 sizes; uint extra; };
  void main() { y[0] = sizes.w + extra; }
$elif PROBE == "CONSTANTS":
  /*
   * TILE_SIZE = (3, 1, 1)
   */
  layout(local_size_x = 2, local_size_x_id = 0, local_size_y_id = 1) in;
  layout(constant_id = 3) const int OFFSET = 7;
  layout(constant_id = 9) const float SCALE = 0.5;
  layout(constant_id = 4) const bool FLAG = false;
  layout(set = 0, binding = 0) writeonly buffer Y { uint y[]; };
  void main() {
    if (gl_GlobalInvocationID == uvec3(0)) {
      y[0] = uint(OFFSET);
      y[1] = floatBitsToUint(SCALE);
      y[2] = uint(FLAG);
      y[3] = gl_NumWorkGroups.x;
      y[4] = gl_NumWorkGroups.y;
      y[5] = gl_WorkGroupSize.x;
    }
  }
$elif PROBE == "SETS":
  layout(local_size_x = 1) in;
  layout(set = 0, binding = 0) writeonly buffer Y { uint y[]; };
  layout(set = 2, binding = 1) readonly buffer X { uint value; } digits[3];
  void main() { y[0] = digits[0].value * 100 + digits[1].value * 10 + digits[2].value; }
$elif PROBE in ("SAMPLE", "SEPARATE", "INTEGERS"):
  layout(local_size_x = 1) in;
  layout(set = 0, binding = 0) writeonly buffer Y { float y[]; };
  $if PROBE == "SEPARATE":
    layout(set = 0, binding = 1) uniform texture2D texels;
    layout(set = 0, binding = 2) uniform sampler how;
    #define picture sampler2D(texels, how)
  $else:
    layout(set = 0, binding = 1) uniform ${"i" if PROBE == "INTEGERS" else ""}sampler2D picture;
  layout(push_constant) uniform Push { float u; };
  void main() { y[0] = float(textureLod(picture, vec2(u, 0.5), 0.0).x); }
$elif PROBE == "PAINT":
  layout(local_size_x = 1) in;
  layout(set = 0, binding = 0, rgba32f) uniform writeonly image2D canvas;
  layout(push_constant) uniform Push { float value; };
  void main() { imageStore(canvas, ivec2(gl_WorkGroupID.xy), vec4(value)); }
$elif PROBE == "SHORT_PUSH":
  #extension GL_EXT_shader_16bit_storage : require
  layout(local_size_x = 1) in;
  layout(set = 0, binding = 0) writeonly buffer Y { uint y[]; };
  layout(push_constant) uniform Push { uint big; uint16_t small; };
  void main() { y[0] = big + uint(small); }
$elif PROBE == "WIDE":
  layout(local_size_x = 1) in;
  layout(constant_id = 0) const double VALUE = 1.0;
  layout(set = 0, binding = 0) writeonly buffer Y { double y; };
  void main() { y = VALUE; }
$elif PROBE == "SUBGROUP":
  #extension GL_KHR_shader_subgroup_arithmetic : require
  layout(local_size_x = 64) in;
  layout(set = 0, binding = 0) writeonly buffer Y { uint y[]; };
  void main() { y[gl_LocalInvocationIndex] = subgroupAdd(1); }
$elif PROBE == "NOTHING":
  layout(local_size_x = 1) in;
  void main() {}
$elif PROBE == "SHARED":
  layout(local_size_x = 2, local_size_x_id = 1) in;
  layout(constant_id = 0) const uint COUNT = 1000000;
  layout(set = 0, binding = 0) buffer Y { uint y[]; };
  shared uint words[COUNT];
  shared struct { vec2 a; uint b; } rows[gl_WorkGroupSize.x * 3 + 1][(COUNT >> 10) / 2 + 1];
  void main() {
    rows[y[1]][y[2]].b = y[3];
    y[4] = rows[y[5]][y[6]].b;
    words[gl_LocalInvocationIndex] = y[0];
    barrier();
    y[1 + gl_LocalInvocationIndex] = words[1 - gl_LocalInvocationIndex];
  }
$elif PROBE == "PUSH":
  layout(local_size_x = 1) in;
  layout(set = 0, binding = 0) writeonly buffer Y { uint y[]; };
  layout(push_constant) uniform Push { uint words[4096]; };
  void main() { y[0] = words[4095]; }
$elif PROBE == "TEXELS":
  layout(local_size_x = 1) in;
  layout(set = 0, binding = 0, r32f) uniform writeonly imageBuffer texels;
  void main() { imageStore(texels, 0, vec4(1.0)); }
$elif PROBE in ("MODEL", "BARRIER"):
  $if PROBE == "MODEL":
    #extension GL_KHR_memory_scope_semantics : require
    #pragma use_vulkan_memory_model
  layout(local_size_x = 1) in;
  layout(set = 0, binding = 0) buffer Y { uint y; };
  void main() {
    y++;
    $if PROBE == "BARRIER":
      memoryBarrier();
  }
$elif PROBE == "CLUSTERED":
  #extension GL_KHR_shader_subgroup_clustered : require
  layout(local_size_x = 4) in;
  layout(set = 0, binding = 0) buffer Y { uint y[]; };
  void main() { y[gl_LocalInvocationIndex] = subgroupClusteredAdd(y[gl_LocalInvocationIndex], 2); }
