"""Small compute shaders, each with the features that the Vulkan specification says it needs."""

from dataclasses import dataclass


@dataclass
class Case:
    needs: str
    extensions: str  # of GLSL, without "GL_"
    declarations: str
    body: str
    vulkan: str = "1.1"

    def source(self):
        lines = [f"#extension GL_{name} : require" for name in self.extensions.split()]
        return "\n".join([
            "#version 450", *lines, "layout(local_size_x = 8) in;",
            "layout(binding = 0) buffer Data { float x; uint n; float y[]; };",
            self.declarations, f"void main() {{ {self.body} }}", ""])


SCALAR = "EXT_scalar_block_layout"
TYPES = "EXT_shader_explicit_arithmetic_types"
ATOMIC = "EXT_shader_atomic_float"
ATOMIC2 = "EXT_shader_atomic_float EXT_shader_atomic_float2 KHR_memory_scope_semantics"
BALLOT = "KHR_shader_subgroup_ballot"
SHARED = "shared float s;"
IMAGE = "layout(binding = 1, r32f) uniform image2D image;"


def block(needs, qualifiers, members, value):
    declaration = f"struct Pair {{ vec2 a; float b; }}; layout({qualifiers} B {{ {members} }} b;"
    return Case(needs, SCALAR, declaration, f"x = {value};")


def scalar(needs, members, value):
    return block(needs, "binding = 1, scalar) buffer", members, value)


def mode(needs, number, capability, width):
    declaration = (f'spirv_execution_mode(extensions = ["SPV_KHR_float_controls"], '
                   f"capabilities = [{capability}], {number}, {width});")
    return Case(needs, "EXT_spirv_intrinsics", declaration, "x *= y[0];")


def indexed(needs, declaration, value, index="n"):
    return Case(needs, "EXT_samplerless_texture_functions",
                "layout(constant_id = 0) const int K = 1; " + declaration,
                f"x = {value.replace('INDEX', index)};")


CASES = {
    "plain": Case("", "", "", "x = y[n];"),
    # Layouts
    "scalar_floats": scalar("", "float a; float v[];", "b.v[n]"),
    "scalar_vec3_array": scalar("scalarBlockLayout", "vec3 v[];", "b.v[n].x"),
    "scalar_relaxed_vector": scalar("", "float a; vec3 v;", "b.v.x"),
    "scalar_straddle": scalar("scalarBlockLayout", "vec2 a; vec3 v;", "b.v.x"),
    "scalar_matrix": scalar("scalarBlockLayout", "mat3 m;", "b.m[1][1]"),
    "scalar_row_major": scalar("", "layout(row_major) mat2x3 m;", "b.m[1][1]"),
    "scalar_struct_stride": scalar("scalarBlockLayout", "Pair p[2];", "b.p[n].b"),
    "scalar_in_padding": scalar("scalarBlockLayout", "Pair p; float c;", "b.c"),
    "scalar_push": block("scalarBlockLayout", "push_constant, scalar) uniform", "vec3 v[2];",
                         "b.v[1].x"),
    "uniform_std140": block("", "binding = 1) uniform", "float v[4]; Pair p; mat2 m;", "b.v[n]"),
    "uniform_std430": block("uniformBufferStandardLayout", "binding = 1, std430) uniform",
                            "float v[4];", "b.v[n]"),
    "uniform_std430_same": block("", "binding = 1, std430) uniform", "vec4 v[4];", "b.v[n].x"),
    "uniform_std430_matrix": block("uniformBufferStandardLayout", "binding = 1, std430) uniform",
                                   "mat2 m;", "b.m[1][1]"),
    "uniform_scalar": block("scalarBlockLayout", "binding = 1, scalar) uniform", "vec3 v[4];",
                            "b.v[n].x"),
    "reference_scalar": Case(
        "bufferDeviceAddress scalarBlockLayout", f"EXT_buffer_reference {SCALAR}",
        "layout(buffer_reference, scalar) buffer R { vec3 v[]; };"
        "layout(push_constant) uniform P { R r; };", "x = r.v[n].x;", "1.2"),
    "shared_block": Case("workgroupMemoryExplicitLayout", "EXT_shared_memory_block",
                         "shared S { float s[8]; };", "s[n] = x; barrier(); x = s[0];", "1.2"),
    "shared_block_scalar": Case(
        "workgroupMemoryExplicitLayout workgroupMemoryExplicitLayoutScalarBlockLayout",
        f"EXT_shared_memory_block {SCALAR}", "layout(scalar) shared S { vec3 s[8]; };",
        "s[n].x = x; barrier(); x = s[0].x;", "1.2"),
    "shared_zeroed": Case("shaderZeroInitializeWorkgroupMemory", "EXT_null_initializer",
                          "shared float s = {};", "x = s;"),
    # Atomics
    "atomic_uint": Case("", "", "", "atomicAdd(n, 1);"),
    "atomic_exchange": Case("shaderBufferFloat32Atomics", ATOMIC, "", "atomicExchange(x, 1.0);"),
    "atomic_add": Case("shaderBufferFloat32AtomicAdd", ATOMIC, "", "atomicAdd(x, 1.0);"),
    "atomic_min": Case("shaderBufferFloat32AtomicMinMax", ATOMIC2, "", "atomicMin(x, 1.0);"),
    "atomic_store": Case("shaderBufferFloat32Atomics", f"{ATOMIC} KHR_memory_scope_semantics", "",
                         "atomicStore(x, 1.0, gl_ScopeWorkgroup, 0, 0);"),
    "atomic_shared_add": Case("shaderSharedFloat32AtomicAdd", ATOMIC, SHARED,
                              "x = atomicAdd(s, 1.0);"),
    "atomic_shared_exchange": Case("shaderSharedFloat32Atomics", ATOMIC, SHARED,
                                   "x = atomicExchange(s, 1.0);"),
    "atomic_image_add": Case("shaderImageFloat32AtomicAdd", ATOMIC, IMAGE,
                             "imageAtomicAdd(image, ivec2(0), x);"),
    "atomic_image_exchange": Case("shaderImageFloat32Atomics", ATOMIC, IMAGE,
                                  "imageAtomicExchange(image, ivec2(0), x);"),
    "atomic_long": Case("shaderInt64 shaderBufferInt64Atomics", f"{TYPES} EXT_shader_atomic_int64",
                        "layout(binding = 1) buffer L { int64_t l; };", "atomicAdd(l, 1l);"),
    "atomic_long_shared": Case("shaderInt64 shaderSharedInt64Atomics",
                               f"{TYPES} EXT_shader_atomic_int64", "shared int64_t l;",
                               "n = uint(atomicAdd(l, 1l));"),
    "atomic_double_shared": Case("shaderFloat64 shaderSharedFloat64AtomicAdd", ATOMIC,
                                 "shared double d;", "x = float(atomicAdd(d, 1.0lf));"),
    # Arrays of descriptors
    "index_constant": indexed("", "layout(binding = 1) buffer B { float v[]; } b[2];",
                              "b[INDEX].v[n]", "K"),
    "index_storage": indexed("shaderStorageBufferArrayDynamicIndexing",
                             "layout(binding = 1) buffer B { float v; } b[2];", "b[INDEX].v"),
    "index_uniform": indexed("shaderUniformBufferArrayDynamicIndexing",
                             "layout(binding = 1) uniform B { float v; } b[2];", "b[INDEX].v"),
    "index_sampled": indexed("shaderSampledImageArrayDynamicIndexing",
                             "layout(binding = 1) uniform sampler2D b[2];",
                             "texelFetch(b[INDEX], ivec2(0), 0).x"),
    "index_image": indexed("shaderStorageImageArrayDynamicIndexing",
                           "layout(binding = 1, r32f) uniform image2D b[2];",
                           "imageLoad(b[INDEX], ivec2(0)).x"),
    "index_texel_buffer": indexed("shaderUniformTexelBufferArrayDynamicIndexing",
                                  "layout(binding = 1) uniform textureBuffer b[2];",
                                  "texelFetch(b[INDEX], 0).x"),
    "index_nonuniform": Case(
        "shaderStorageBufferArrayDynamicIndexing shaderStorageBufferArrayNonUniformIndexing",
        "EXT_nonuniform_qualifier", "layout(binding = 1) buffer B { float v; } b[2];",
        "x = b[nonuniformEXT(n)].v;"),
    # Subgroups
    "broadcast_constant": Case("", BALLOT, "", "x = subgroupBroadcast(x, 1);", "1.2"),
    "broadcast_dynamic": Case("subgroupBroadcastDynamicId", BALLOT, "",
                              "x = subgroupBroadcast(x, n);", "1.2"),
    "subgroup_half": Case("shaderFloat16 shaderSubgroupExtendedTypes",
                          f"{BALLOT} {TYPES} EXT_shader_subgroup_extended_types_float16", "",
                          "x = subgroupBroadcastFirst(float16_t(x));"),
    "subgroup_double": Case("shaderFloat64", BALLOT, "",
                            "x = float(subgroupBroadcastFirst(double(x)));"),
    "subgroup_equal_long": Case(
        "shaderInt64 shaderSubgroupExtendedTypes",
        f"KHR_shader_subgroup_vote {TYPES} EXT_shader_subgroup_extended_types_int64", "",
        "n = uint(subgroupAllEqual(int64_t(n)));"),
    "rotate": Case("shaderSubgroupRotate", "KHR_shader_subgroup_rotate", "",
                   "x = subgroupRotate(x, 1);"),
    "rotate_clustered": Case("shaderSubgroupRotate shaderSubgroupRotateClustered",
                             "KHR_shader_subgroup_rotate", "",
                             "x = subgroupClusteredRotate(x, 1, 2);"),
    # Others
    "local_size_id": Case("maintenance4", "", "layout(local_size_y_id = 0) in;", "x = 1;", "1.3"),
    "subgroup_clock": Case("shaderSubgroupClock", "ARB_shader_clock", "", "n = clock2x32ARB().x;"),
    "device_clock": Case("shaderDeviceClock", "EXT_shader_realtime_clock", "",
                         "n = clockRealtime2x32EXT().x;"),
    "round_to_even": mode("shaderRoundingModeRTEFloat32", 4462, 4467, 32),
    "keep_infinity": mode("shaderSignedZeroInfNanPreserveFloat32", 4461, 4466, 32),
    "keep_half_denormals": mode("shaderDenormPreserveFloat16", 4459, 4464, 16),
    "count_long_bits": Case("shaderInt64 maintenance9", TYPES, "",
                            "n = uint(bitCount(uint64_t(n) << 3));"),
    "variable_offset": Case("shaderImageGatherExtended maintenance8",
                            "EXT_texture_offset_non_const",
                            "layout(binding = 1) uniform sampler2D t;",
                            "x = texelFetchOffset(t, ivec2(0), 0, ivec2(n)).x;"),
    "gather_offset": Case("shaderImageGatherExtended", "",
                          "layout(binding = 1) uniform sampler2D t;",
                          "x = textureGatherOffset(t, vec2(0), ivec2(n)).x;"),
    "bfloat": Case("shaderBFloat16Type storageBuffer16BitAccess", "EXT_bfloat16",
                   "layout(binding = 1) buffer B { bfloat16_t a, b; };", "a = b;"),
    "half_buffer": Case("storageBuffer16BitAccess", "EXT_shader_16bit_storage",
                        "layout(binding = 1) buffer B { float16_t a, b; };", "a = b;"),
    "float8": Case("shaderFloat8", f"EXT_float_e4m3 {TYPES}", "", "x = float(floate4m3_t(x));"),
    "long_vector": Case("longVector", "EXT_long_vector",
                        "layout(binding = 1) buffer B { vector<float, 8> v; };", "x = v[5];"),
    "cooperative": Case(
        "cooperativeMatrix vulkanMemoryModel computeFullSubgroups",
        "KHR_cooperative_matrix KHR_memory_scope_semantics", "",
        "coopmat<float, gl_ScopeSubgroup, 8, 8, gl_MatrixUseAccumulator> m;"
        "coopMatLoad(m, y, 0, 8, 0); coopMatStore(m, y, 0, 8, 1);"),
    "dot_product": Case("shaderIntegerDotProduct", "EXT_integer_dot_product", "",
                        "n = dotPacked4x8EXT(n, n);"),
}
