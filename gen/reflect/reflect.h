// What a shader declares and needs, from its SPIR-V and its metadata comments.
#ifndef SPVGEN_REFLECT_REFLECT_H
#define SPVGEN_REFLECT_REFLECT_H

#include "spirv/module.h"
#include "template/template.h"

#include <spvgen/registry.h>

typedef VEC(spvgen_member) Members;

typedef struct Binding {
    spvgen_binding info;
    const spvgen_member *members; // `info.member_count` of them
} Binding;

// The fields mean what their namesakes in spvgen_info do.
typedef struct Reflection {
    VEC(Binding) bindings;
    Members push_constants;
    uint32_t push_constant_size;
    VEC(spvgen_spec_constant) spec_constants;
    uint32_t workgroup_size[3];
    uint32_t workgroup_spec_ids[3];
    uint32_t shared_memory_size;

    uint32_t vulkan_version;
    uint64_t features;
    uint32_t subgroup_operations;
    VEC(spvgen_extension) extensions;
    StringList other_needs;
} Reflection;

// The flags of ExecuTorch's ShaderInfo, in its order.
typedef enum ExecutorchFlag {
    FLAG_INT16,
    FLAG_16BIT_STORAGE,
    FLAG_8BIT_STORAGE,
    FLAG_INTEGER_DOT_PRODUCT,
    FLAG_INT64,
    FLAG_FLOAT64,
    FLAG_COUNT,
} ExecutorchFlag;

// Read from the expanded text, not from what it includes.
typedef struct Metadata {
    uint32_t tile_size[3];
    uint32_t subgroup_size;
    const char *operation; // of REGISTER_FOR, or NULL
    StringList dispatch_keys;
    VEC(spvgen_binding_type) descriptors; // with `for_executorch`: one per `layout(set` line
    unsigned flags;                       // for spv.cpp: bit n is ExecutorchFlag n
} Metadata;

// Reads the declarations at their default constants. False if the module is malformed.
bool reflect_read_module(SpirvModule *module, Arena *arena, Spirv code);
// Declarations come from `unoptimised`, needs from `shipped`. The result points into neither.
// NULL after an error, which is reported at `loc`.
const Reflection *reflect_module(Arena *arena, Arena *scratch, Spirv unoptimised, Spirv shipped,
                                 Loc loc, Diags *diags);
// With `for_executorch`, a line that spv.cpp cannot register is an error. NULL after an error.
const Metadata *metadata_scan(Arena *arena, const Variant *variant, const Expansion *expansion,
                              bool for_executorch, Diags *diags);

// The flags that the SPIR-V needs and spv.cpp leaves off, as bits like Metadata.flags.
unsigned metadata_missed_flags(const Metadata *metadata, const Reflection *reflection);
const char *executorch_flag_name(ExecutorchFlag flag);      // "requires_16bit_storage"
const char *executorch_flag_extension(ExecutorchFlag flag); // the GLSL extension that sets it

// Names, beside those in registry.h.
const char *access_name(spvgen_access access);                      // "read_write"
const char *image_dimension_name(spvgen_image_dimension dimension); // "3d"
const char *image_format_name(uint32_t vk_format);                  // "rgba16f", or NULL
const char *subgroup_operation_name(unsigned bit);                  // "ballot"; NULL past the last
void print_member_type(Buf *out, const spvgen_member *member);      // as GLSL: "ivec4[2]"
void print_spec_default(Buf *out, const spvgen_spec_constant *constant); // valid JSON too

#endif
