// A registry of compiled shaders: their SPIR-V, what they declare and what they need.
//
// A registry is constant data and every function here is inline, so there is nothing to link, and
// all of it may be used from any thread. Descriptions are returned by value; the strings in them
// live as long as the registry. An index must be below its count.
//
// Every generated header carries a copy of this file, and the first that a program includes counts.
#if defined(SPVGEN_REGISTRY_FORMAT) && SPVGEN_REGISTRY_FORMAT != 2
#error "A header that another version of spvgen generated came first: generate it again."
#endif

#ifndef SPVGEN_REGISTRY_H
#define SPVGEN_REGISTRY_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

// This file's version, which each generated header checks. See docs/reference/compatibility.md.
#define SPVGEN_REGISTRY_FORMAT 2
#define SPVGEN_REGISTRY_2_H // so that an earlier copy which follows gets as far as that check
// The format of a registry's tables, which .spvreg files store. See spvgen_shader_format().
#define SPVGEN_NEWEST_FORMAT 2

// Equal to VK_MAKE_API_VERSION(0, major, minor, 0).
#define SPVGEN_VULKAN_VERSION(major, minor) (((uint32_t)(major) << 22) | ((uint32_t)(minor) << 12))
#define SPVGEN_NO_SPEC_ID UINT32_MAX
// In place of a size or a count that the generator could not work out.
#define SPVGEN_UNKNOWN_SIZE UINT32_MAX

typedef enum spvgen_scalar {
    SPVGEN_SCALAR_NONE, // a struct, or no data at all
    SPVGEN_SCALAR_BOOL,
    SPVGEN_SCALAR_INT8,
    SPVGEN_SCALAR_UINT8,
    SPVGEN_SCALAR_INT16,
    SPVGEN_SCALAR_UINT16,
    SPVGEN_SCALAR_INT32,
    SPVGEN_SCALAR_UINT32,
    SPVGEN_SCALAR_INT64,
    SPVGEN_SCALAR_UINT64, // also a buffer reference
    SPVGEN_SCALAR_FLOAT16,
    SPVGEN_SCALAR_FLOAT32,
    SPVGEN_SCALAR_FLOAT64,
    SPVGEN_SCALAR_BFLOAT16,
    SPVGEN_SCALAR_FLOAT8_E4M3,
    SPVGEN_SCALAR_FLOAT8_E5M2,
    SPVGEN_SCALAR_UNKNOWN // a type that the generator did not understand
} spvgen_scalar;

// The values are those of VkDescriptorType.
typedef enum spvgen_binding_type {
    SPVGEN_BINDING_SAMPLER = 0,
    SPVGEN_BINDING_COMBINED_IMAGE_SAMPLER = 1,
    SPVGEN_BINDING_SAMPLED_IMAGE = 2,
    SPVGEN_BINDING_STORAGE_IMAGE = 3,
    SPVGEN_BINDING_UNIFORM_TEXEL_BUFFER = 4,
    SPVGEN_BINDING_STORAGE_TEXEL_BUFFER = 5,
    SPVGEN_BINDING_UNIFORM_BUFFER = 6,
    SPVGEN_BINDING_STORAGE_BUFFER = 7,
    SPVGEN_BINDING_INPUT_ATTACHMENT = 10,
    SPVGEN_BINDING_ACCELERATION_STRUCTURE = 1000150000,
    SPVGEN_BINDING_MUTABLE = 1000351000, // a heap: see SPVGEN_BINDING_MUTABLE_TYPES
    SPVGEN_BINDING_SAMPLE_WEIGHT_IMAGE = 1000440000,
    SPVGEN_BINDING_BLOCK_MATCH_IMAGE = 1000440001,
    SPVGEN_BINDING_TENSOR = 1000460000
} spvgen_binding_type;

// As declared with readonly and writeonly.
typedef enum spvgen_access {
    SPVGEN_ACCESS_NONE = 0,
    SPVGEN_ACCESS_READ = 1,
    SPVGEN_ACCESS_WRITE = 2,
    SPVGEN_ACCESS_READ_WRITE = 3
} spvgen_access;

typedef enum spvgen_image_dimension {
    SPVGEN_IMAGE_NONE = 0,
    SPVGEN_IMAGE_1D = 1,
    SPVGEN_IMAGE_2D = 2,
    SPVGEN_IMAGE_3D = 3,
    SPVGEN_IMAGE_CUBE = 4,
    SPVGEN_IMAGE_BUFFER = 5,
    SPVGEN_IMAGE_SUBPASS = 6 // an input attachment
} spvgen_image_dimension;

// A member of a push-constant or uniform block. Structs are flattened: a member `size` of a struct
// `t` is named "t.size", and in an array of structs "t[1].size".
typedef struct spvgen_member {
    const char *name;
    spvgen_scalar scalar;
    uint32_t components;    // of a vector, or of a matrix's column; 1 for a scalar
    uint32_t columns;       // 1 unless it is a matrix
    uint32_t matrix_stride; // bytes between columns, or between rows with `row_major`
    uint32_t row_major;
    uint32_t array_count; // 0 unless it is an array; the product of all its dimensions
    uint32_t array_stride;
    uint32_t offset; // in bytes, from the start of the block
    uint32_t size;
} spvgen_member;

// Variables that alias one binding number are reported once, as the one with the smallest stride
// and then the shortest name, but with a type, access, count and min_size that serve them all.
// spvgen_binding_property() gives more.
typedef struct spvgen_binding {
    // The variable's name. For a block without one, the name of its only member, or else of the
    // block.
    const char *name;
    uint32_t set;
    uint32_t binding;
    spvgen_binding_type type;
    spvgen_access access;
    uint32_t count; // of descriptors: 1 unless it is an array of them, 0 if that has no size
    // Of an image's texels, or of the elements of a tensor or of the array that ends a storage
    // buffer.
    spvgen_scalar scalar;
    uint32_t components; // 4 for an array of vec4, 9 for an array of mat3
    uint32_t stride;     // bytes between that array's elements, or 0
    uint32_t min_size;   // of a block in bytes, an array with no size counting as empty
    spvgen_image_dimension image_dimension;
    uint32_t image_arrayed;
    uint32_t image_format; // a VkFormat; 0 when the shader names none
    uint32_t member_count; // of a uniform buffer; see spvgen_binding_member()
} spvgen_binding;

typedef struct spvgen_spec_constant {
    const char *name; // "local_size_x" and so on for one that only sets the workgroup size
    uint32_t id;
    spvgen_scalar scalar;
    uint64_t default_bits; // the value's bits, zero-extended
} spvgen_spec_constant;

typedef struct spvgen_extension {
    const char *name;      // a Vulkan device extension
    uint32_t core_version; // from which Vulkan includes it, or 0
} spvgen_extension;

typedef enum spvgen_stage {
    SPVGEN_STAGE_COMPUTE,
    SPVGEN_STAGE_VERTEX,
    SPVGEN_STAGE_TESSELLATION_CONTROL,
    SPVGEN_STAGE_TESSELLATION_EVALUATION,
    SPVGEN_STAGE_GEOMETRY,
    SPVGEN_STAGE_FRAGMENT,
    SPVGEN_STAGE_TASK,
    SPVGEN_STAGE_MESH,
    SPVGEN_STAGE_RAY_GENERATION,
    SPVGEN_STAGE_INTERSECTION,
    SPVGEN_STAGE_ANY_HIT,
    SPVGEN_STAGE_CLOSEST_HIT,
    SPVGEN_STAGE_MISS,
    SPVGEN_STAGE_CALLABLE,
    SPVGEN_STAGE_COUNT
} spvgen_stage;

// More about a binding. One that does not apply is 0, and so is one that a .spvreg file lacks.
enum spvgen_property {
    SPVGEN_BINDING_MULTISAMPLED,      // 1 for sampler2DMS and its like
    SPVGEN_BINDING_SHADOW,            // 1 if it is sampled with a depth comparison
    SPVGEN_BINDING_ALIASED,           // 1 if several variables have its number
    SPVGEN_BINDING_MIN_COUNT,         // with a count of 0, the largest count among its aliases
    SPVGEN_BINDING_SPECIALISED_COUNT, // 1 if specialisation constants can change the count
    SPVGEN_BINDING_COUNT_SPEC_ID,     // then that constant, or SPVGEN_NO_SPEC_ID for an expression
    SPVGEN_BINDING_COLUMNS,           // of the matrices in the array that ends a storage buffer
    SPVGEN_BINDING_ATTACHMENT_INDEX,  // an input attachment's input_attachment_index
    SPVGEN_BINDING_TENSOR_RANK,
    SPVGEN_BINDING_UNUSED,        // 1 if the module that ships does not use it
    SPVGEN_BINDING_MUTABLE_TYPES, // of a mutable one: spvgen_binding_type_bit() of each that it
                                  // holds
    SPVGEN_BINDING_PROPERTY_COUNT
};

// An input or output of a graphics stage. Built-in ones are not listed. Blocks and structs are
// flattened, as in spvgen_member.
typedef struct spvgen_variable {
    const char *name;
    uint32_t location;
    uint32_t component; // the first that it takes in its location
    spvgen_scalar scalar;
    uint32_t components;  // of a vector, or of a matrix's column; 1 for a scalar
    uint32_t columns;     // 1 unless it is a matrix
    uint32_t array_count; // 0 unless it is an array; the product of its dimensions
    // Tessellation, geometry and mesh stages have one for each vertex or primitive. This is the
    // length of that outer array, which `array_count` leaves out; otherwise 0.
    uint32_t vertex_count;
    uint32_t location_count;
    uint32_t format;      // the VkFormat of a vertex attribute that fills it, or one column of it
    uint32_t flags;       // spvgen_variable_flag bits
    uint32_t reserved[4]; // zeros
} spvgen_variable;

enum spvgen_variable_flag {
    SPVGEN_VARIABLE_FLAT = 1,
    SPVGEN_VARIABLE_PATCH = 2,
    SPVGEN_VARIABLE_PER_PRIMITIVE = 4,
    SPVGEN_VARIABLE_SECOND_SOURCE = 8, // `index = 1`, for dual-source blending
    SPVGEN_VARIABLE_UNUSED = 16,       // declared, but never read or written
    SPVGEN_VARIABLE_KEPT = 32          // unused, but still declared in the module that ships
};

typedef struct spvgen_info {
    const char *template_name;
    // Set for an optional variant that was left out because the compiler lacked this GLSL
    // extension. Such a shader has no code, and all that follows is zero.
    const char *missing_extension;

    // What it declares. Sizes are those at the specialisation constants' defaults.
    uint32_t binding_count; // in order of set and binding
    uint32_t push_constant_count;
    uint32_t push_constant_size;    // a multiple of 4, as Vulkan takes it
    uint32_t spec_constant_count;   // in order of id
    uint32_t workgroup_size[3];     // zeros for a stage that has no workgroups
    uint32_t workgroup_spec_ids[3]; // SPVGEN_NO_SPEC_ID where no constant sets it directly
    uint32_t shared_memory_size;    // may be SPVGEN_UNKNOWN_SIZE

    // What it needs from a device, beside spvgen_shader_need().
    uint32_t vulkan_version;
    uint32_t subgroup_operations; // VkSubgroupFeatureFlags
    uint32_t extension_count;     // on a device of just `vulkan_version`

    // From its variant and its comments.
    uint32_t subgroup_size; // SUBGROUP_SIZE, or 0
    uint32_t tile_size[3];  // TILE_SIZE, or 1, 1, 1
    const char *operation;  // of REGISTER_FOR, or NULL
    uint32_t dispatch_key_count;
} spvgen_info;

typedef struct spvgen_code {
    const uint32_t *words;
    size_t size; // in bytes
} spvgen_code;

typedef struct spvgen_shader {
    const char *name;
    // The rest is read through the functions below.
    const struct spvgen_tables *tables;
    uint32_t record;
    uint32_t slot;
} spvgen_shader;

typedef struct spvgen_registry {
    const spvgen_shader *shaders; // in strcmp() order, with those that were left out
    size_t shader_count;
} spvgen_registry;

// The shader of that name, written without quotes; a wrong name does not compile. A '_' stands for
// each run of characters that an identifier cannot hold. It may be one that was left out.
#define SPVGEN_SHADER(registry, name) (&(registry).shaders[registry##_index_##name])

// NULL if there is no such shader, or if it was left out.
static inline const spvgen_shader *spvgen_find(const spvgen_registry *registry, const char *name);
// The same, but also finds one that was left out: see spvgen_info.missing_extension.
static inline const spvgen_shader *spvgen_find_declared(const spvgen_registry *registry,
                                                        const char *name);

// `words` is NULL if the shader was left out, or if the registry is compressed: see unpack.h.
static inline spvgen_code spvgen_shader_code(const spvgen_shader *shader);
static inline spvgen_info spvgen_shader_info(const spvgen_shader *shader);
static inline spvgen_binding spvgen_shader_binding(const spvgen_shader *shader, uint32_t index);
static inline spvgen_member spvgen_binding_member(const spvgen_shader *shader,
                                                  uint32_t binding_index, uint32_t index);
static inline spvgen_member spvgen_shader_push_constant(const spvgen_shader *shader,
                                                        uint32_t index);
static inline spvgen_spec_constant spvgen_shader_spec_constant(const spvgen_shader *shader,
                                                               uint32_t index);
static inline spvgen_extension spvgen_shader_extension(const spvgen_shader *shader, uint32_t index);
// As written in REGISTER_FOR: "catchall", "adreno"
static inline const char *spvgen_shader_dispatch_key(const spvgen_shader *shader, uint32_t index);

// Code that may be linked with a registry from another spvgen checks that this is
// SPVGEN_NEWEST_FORMAT before it reads anything but the shader's name.
static inline uint32_t spvgen_shader_format(const spvgen_shader *shader);

static inline spvgen_stage spvgen_shader_stage(const spvgen_shader *shader);
static inline const char *spvgen_shader_entry_point(const spvgen_shader *shader); // "main"
static inline uint32_t spvgen_binding_property(const spvgen_shader *shader, uint32_t binding_index,
                                               enum spvgen_property property);

// In order of location and component.
static inline uint32_t spvgen_shader_input_count(const spvgen_shader *shader);
static inline spvgen_variable spvgen_shader_input(const spvgen_shader *shader, uint32_t index);
static inline uint32_t spvgen_shader_output_count(const spvgen_shader *shader);
static inline spvgen_variable spvgen_shader_output(const spvgen_shader *shader, uint32_t index);

// In bytes, of what a task shader passes on or a mesh shader takes; otherwise 0.
static inline uint32_t spvgen_shader_payload_size(const spvgen_shader *shader);

// Each feature or property that it needs, by Vulkan's name: "scalarBlockLayout".
static inline uint32_t spvgen_shader_need_count(const spvgen_shader *shader);
static inline const char *spvgen_shader_need(const spvgen_shader *shader, uint32_t index);

static inline const char *spvgen_stage_name(spvgen_stage stage);   // "tessellation_control"
static inline const char *spvgen_stage_suffix(spvgen_stage stage); // "tesc", as in a file's name
static inline uint32_t spvgen_stage_flag(spvgen_stage stage);      // a VkShaderStageFlagBits
static inline const char *spvgen_binding_type_name(spvgen_binding_type type); // "storage_buffer"
static inline uint32_t spvgen_binding_type_bit(spvgen_binding_type type); // 0 if no heap holds it
static inline const char *spvgen_scalar_name(spvgen_scalar scalar);       // "float32"
static inline uint32_t spvgen_scalar_size(spvgen_scalar scalar);          // a bool takes 4

// What a shader declares, as constants and types. Names are written as in the GLSL, without quotes,
// and a wrong one does not compile: SPVGEN_BINDING(shaders, blur, input_image).
#define SPVGEN_SET(registry, shader, name) SPVGEN_JOIN(registry##_names_##shader, _set_##name)
#define SPVGEN_BINDING(registry, shader, name) \
    SPVGEN_JOIN(registry##_names_##shader, _binding_##name)
#define SPVGEN_SPEC_ID(registry, shader, name) \
    SPVGEN_JOIN(registry##_names_##shader, _spec_id_##name)
#define SPVGEN_INPUT_LOCATION(registry, shader, name) \
    SPVGEN_JOIN(registry##_names_##shader, _input_##name)
#define SPVGEN_OUTPUT_LOCATION(registry, shader, name) \
    SPVGEN_JOIN(registry##_names_##shader, _output_##name)
// The C type for a uniform or storage block, or for a struct inside one, by the name of its type.
#define SPVGEN_STRUCT(registry, shader, name) SPVGEN_JOIN(registry##_names_##shader, _struct_##name)
// Where the array with no size starts in such a block. The C type holds what comes before it.
#define SPVGEN_ARRAY_OFFSET(registry, shader, name) \
    SPVGEN_JOIN(registry##_names_##shader, _array_offset_##name)

#include "registry_inline.h"

#endif
