// What a shader declares and needs, from its SPIR-V and its metadata comments.
#ifndef SPVGEN_REFLECT_REFLECT_H
#define SPVGEN_REFLECT_REFLECT_H

#include "base/record.h"
#include "spirv/feature.h"
#include "spirv/module.h"
#include "template/template.h"

#include <spvgen/registry.h>

typedef VEC(spvgen_member) Members;
typedef VEC(spvgen_variable) Variables;

typedef struct Binding {
    spvgen_binding info;
    uint32_t properties[SPVGEN_BINDING_PROPERTY_COUNT];
    const spvgen_member *members; // `info.member_count` of them
    Members storage_members;      // unless the block is one array of scalars or vectors
} Binding;

typedef struct Conflicting {
    spvgen_binding info;
    const char *declared_name;
} Conflicting;

// Two specialisation constants that have one id, but not the same default or size.
typedef struct SpecClash {
    spvgen_spec_constant listed;
    spvgen_spec_constant other;
} SpecClash;

// A number that the generated header offers by name.
typedef enum NumberKind {
    NUMBER_SET,
    NUMBER_BINDING,
    NUMBER_SPEC_ID,
    NUMBER_INPUT,
    NUMBER_OUTPUT,
    NUMBER_ARRAY_OFFSET,
} NumberKind;

typedef struct NamedNumber {
    const char *name;
    NumberKind kind;
    uint32_t value;
} NamedNumber;

enum { MAX_LISTED_DIMENSIONS = 5 }; // the last stands for any more

#define NO_STRUCT UINT32_MAX

typedef struct StructField {
    spvgen_member member;
    uint32_t type; // of a struct, or an array of them: its index in `structs`; or NO_STRUCT
    uint32_t dimensions[MAX_LISTED_DIMENSIONS];
    uint32_t dimension_count;
} StructField;

// A block, or a struct inside one. An array with no size is not among its fields.
typedef struct Struct {
    const char *name;
    const StructField *fields;
    uint32_t field_count;
    uint32_t size;  // with the padding that makes it the stride of an array of them
    bool is_packed; // something else lies where C would pad it to its alignment
    Hash hash;
} Struct;

// A place where a struct is found.
typedef struct Holder {
    const char *path; // the block's name and the members that lead to it: "Scene_lights"
    uint32_t type;    // its index in `structs`
} Holder;

// The fields mean what their namesakes in spvgen/registry.h do. A new one also goes into record.c.
typedef struct Reflection {
    spvgen_stage stage;
    const char *entry_point;
    Variables inputs;
    Variables outputs;
    VEC(Binding) bindings;
    const Conflicting *conflict; // NULL, or two aliases in use that no one descriptor can serve
    const Conflicting *unused_conflict; // likewise, but for one of them not being used
    Members push_constants;
    uint32_t push_constant_size;
    uint32_t workgroup_size[3];
    uint32_t workgroup_spec_ids[3];
    uint32_t shared_memory_size;
    uint32_t payload_size;
    uint32_t payload_type; // a hash, which is equal for types that match
    VEC(spvgen_spec_constant) spec_constants;
    VEC(SpecClash) spec_clashes;

    // For the generated header.
    VEC(NamedNumber) numbers;
    VEC(Struct) structs; // each after those inside it
    VEC(Holder) holders; // none unless two of the structs have one name
    Hash names_hash;     // of these three

    uint32_t vulkan_version;
    uint32_t subgroup_operations;
    uint64_t features; // a bit for each FeatureId below LISTED_FEATURE_COUNT
    VEC(spvgen_extension) extensions;
    StringList other_needs;
    StringList needs;

    Hash hash; // of all the rest
} Reflection;

static inline bool stage_is_graphics(spvgen_stage stage) {
    return stage >= SPVGEN_STAGE_VERTEX && stage <= SPVGEN_STAGE_MESH;
}

// Read from the expanded text, not from what it includes.
typedef struct Metadata {
    uint32_t tile_size[3];
    uint32_t subgroup_size;
    const char *operation; // of REGISTER_FOR, or NULL
    StringList dispatch_keys;
} Metadata;

// Reads the declarations at their default constants. False if the module is malformed.
bool reflect_read_module(SpirvModule *module, Arena *arena, Spirv code);
// The same as if the module had only that entry point and what it uses.
bool read_entry_point(SpirvModule *module, Arena *scratch, Spirv code, size_t index);
// Declarations come from `unoptimised`, needs from `shipped`. The result points into neither.
// NULL after an error, which is reported at `loc`.
const Reflection *reflect_module(Arena *arena, Arena *scratch, Spirv unoptimised, Spirv shipped,
                                 Loc loc, Diags *diags);
// The same for any of a module's entry points, counted from 0, with only what that one uses.
const Reflection *reflect_entry_point(Arena *arena, Arena *scratch, Spirv unoptimised,
                                      Spirv shipped, size_t index, Loc loc, Diags *diags);
// Reports a Reflection.conflict as an error, on its lines in the shader's text.
void reflect_refuse_conflict(const Conflicting pair[2], const char *path, const Expansion *text,
                             Diags *diags);
// With `for_executorch`, a line that spv.cpp cannot register is an error. NULL after an error.
const Metadata *metadata_scan(Arena *arena, const Variant *variant, const Expansion *expansion,
                              bool for_executorch, Diags *diags);

// Either may be NULL. What is read points into the record, which this program must have written.
void reflect_write(Buf *record, const Reflection *described, const Metadata *comments);
bool reflect_read(Arena *arena, RecordReader *reader, const Reflection **described,
                  const Metadata **comments);
Hash reflect_hash(const Reflection *described, const Metadata *comments); // likewise

// Names, beside those in registry.h.
const char *access_name(spvgen_access access);                           // "read_write"
const char *image_dimension_name(spvgen_image_dimension dimension);      // "3d"
const char *image_format_name(uint32_t vk_format);                       // "rgba16f", or NULL
void print_member_type(Buf *out, const spvgen_member *member);           // as GLSL: "ivec4[2]"
void print_variable_type(Buf *out, const spvgen_variable *variable);     // for one vertex
void print_spec_default(Buf *out, const spvgen_spec_constant *constant); // as JSON
Datum spec_default(const spvgen_spec_constant *constant);

#endif
