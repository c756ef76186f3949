// How a registry is stored, and the functions of registry.h. Include that header, not
// this one.
//
// Descriptions are kept as bytes, not as structs: in a shared library each pointer costs a
// relocation of 24 bytes, which would add up to more than the compressed shaders. `records` is a
// sequence of numbers in LEB128. A reference is the offset of another record, a string is an offset
// into `strings` (0 for NULL), and a list is a count followed by that many numbers. Equal records
// are stored once. Each function below reads one kind of record, field by field.
//
// The first byte of `strings`, which no string uses, holds the format less one. Record 0 is the
// empty list. The lists of details, of a binding's properties and of a variable's numbers may end
// early, and what is missing reads as 0. That is how they gain fields without a new format.
#ifndef SPVGEN_REGISTRY_INLINE_H
#define SPVGEN_REGISTRY_INLINE_H

// A slot says where a shader's code is. `spvgen_shader.slot` counts across the parts, in order.
enum spvgen_slot_word {
    SPVGEN_SLOT_OFFSET, // bytes into the part's code; with a size of 0, another part's number
    SPVGEN_SLOT_SIZE,   // of the module, or of the pack that holds it
    SPVGEN_SLOT_INDEX,  // within the pack; with a size of 0, the slot in that other part
    SPVGEN_SLOT_WORDS
};

// One generated data file.
typedef struct spvgen_part {
    const uint32_t *code;
    const uint32_t *slots;
    uint32_t slot_count;
} spvgen_part;

typedef struct spvgen_tables {
    const unsigned char *records;
    const char *strings;
    const spvgen_part *parts;
    uint32_t compressed;
} spvgen_tables;

#define SPVGEN_NO_SLOT UINT32_MAX

// A shader's record is a list of these, and then of a reference to the list of its details.
enum spvgen_field {
    SPVGEN_FIELD_TEMPLATE,
    SPVGEN_FIELD_MISSING_EXTENSION,
    SPVGEN_FIELD_BINDINGS,
    SPVGEN_FIELD_PUSH_CONSTANTS,
    SPVGEN_FIELD_SPEC_CONSTANTS,
    SPVGEN_FIELD_EXTENSIONS,
    SPVGEN_FIELD_UNUSED,
    SPVGEN_FIELD_DISPATCH_KEYS,
    SPVGEN_FIELD_SIZES,
    SPVGEN_FIELD_NEEDS,
    SPVGEN_FIELD_COUNT
};

#define SPVGEN_JOIN(first, second) SPVGEN_JOIN_EXPANDED(first, second)
#define SPVGEN_JOIN_EXPANDED(first, second) first##second

// Generated headers check their structs with these. C99 has no static_assert, but it refuses a
// bit-field of negative width, and names it.
#define SPVGEN_CHECK_OFFSET(type, member, offset) \
    unsigned has_##member##_at_##offset : offsetof(type, member) == (offset) ? 1 : -1
#define SPVGEN_CHECK_SIZE(type, size) unsigned has_size_##size : sizeof(type) == (size) ? 1 : -1

enum spvgen_detail {
    SPVGEN_DETAIL_NEEDS,              // a list of strings
    SPVGEN_DETAIL_BINDING_PROPERTIES, // a list of lists, in the order of the bindings
    SPVGEN_DETAIL_STAGE,
    SPVGEN_DETAIL_INPUTS, // a list of records: a name, and a reference to a list of numbers
    SPVGEN_DETAIL_OUTPUTS,
    SPVGEN_DETAIL_ENTRY_POINT, // a string, or NULL for "main"
    SPVGEN_DETAIL_PAYLOAD_SIZE,
    SPVGEN_DETAIL_PAYLOAD_TYPE, // a hash, which is equal for types that match
    SPVGEN_DETAIL_COUNT
};

typedef struct spvgen_reader {
    const spvgen_tables *tables;
    const unsigned char *at;
} spvgen_reader;

static inline spvgen_reader spvgen_reader_at(const spvgen_tables *tables, uint32_t record) {
    spvgen_reader reader;
    reader.tables = tables;
    reader.at = tables->records + record;
    return reader;
}

static inline uint64_t spvgen_read_wide(spvgen_reader *reader) {
    uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
        unsigned byte = *reader->at++;
        value |= (uint64_t)(byte & 0x7FU) << shift;
        if (byte < 0x80U) {
            return value;
        }
    }
}

static inline uint32_t spvgen_read(spvgen_reader *reader) {
    return (uint32_t)spvgen_read_wide(reader);
}

static inline const char *spvgen_read_string(spvgen_reader *reader) {
    uint32_t offset = spvgen_read(reader);
    return offset != 0 ? reader->tables->strings + offset : NULL;
}

static inline spvgen_reader spvgen_follow(spvgen_reader reader) {
    uint32_t record = spvgen_read(&reader);
    return spvgen_reader_at(reader.tables, record);
}

static inline spvgen_reader spvgen_list_item(spvgen_reader list, uint32_t index) {
    for (uint32_t i = 0; i <= index; i++) {
        (void)spvgen_read(&list);
    }
    return list;
}

static inline spvgen_reader spvgen_shader_field(const spvgen_shader *shader,
                                                enum spvgen_field field) {
    return spvgen_list_item(spvgen_reader_at(shader->tables, shader->record), (uint32_t)field);
}

static inline uint32_t spvgen_field_count(const spvgen_shader *shader, enum spvgen_field field) {
    spvgen_reader list = spvgen_follow(spvgen_shader_field(shader, field));
    return spvgen_read(&list);
}

static inline spvgen_reader spvgen_field_item(const spvgen_shader *shader, enum spvgen_field field,
                                              uint32_t index) {
    return spvgen_list_item(spvgen_follow(spvgen_shader_field(shader, field)), index);
}

// Returns the module or pack of a shader that has a slot.
static inline const uint32_t *spvgen_shader_data(const spvgen_shader *shader,
                                                 const uint32_t **slot) {
    const spvgen_part *part = shader->tables->parts;
    size_t index = shader->slot;
    for (; index >= part->slot_count; part++) {
        index -= part->slot_count;
    }
    *slot = part->slots + index * SPVGEN_SLOT_WORDS;
    if ((*slot)[SPVGEN_SLOT_SIZE] == 0) {
        part = shader->tables->parts + (*slot)[SPVGEN_SLOT_OFFSET];
        index = (*slot)[SPVGEN_SLOT_INDEX];
        *slot = part->slots + index * SPVGEN_SLOT_WORDS;
    }
    return part->code + (*slot)[SPVGEN_SLOT_OFFSET] / sizeof(uint32_t);
}

static inline const spvgen_shader *spvgen_find_declared(const spvgen_registry *registry,
                                                        const char *name) {
    size_t low = 0;
    size_t high = name != NULL ? registry->shader_count : 0;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        int order = strcmp(name, registry->shaders[middle].name);
        if (order == 0) {
            return &registry->shaders[middle];
        }
        if (order < 0) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return NULL;
}

static inline const spvgen_shader *spvgen_find(const spvgen_registry *registry, const char *name) {
    const spvgen_shader *shader = spvgen_find_declared(registry, name);
    return shader != NULL && shader->slot != SPVGEN_NO_SLOT ? shader : NULL;
}

static inline spvgen_code spvgen_shader_code(const spvgen_shader *shader) {
    spvgen_code code = {NULL, 0};
    if (shader->slot != SPVGEN_NO_SLOT && !shader->tables->compressed) {
        const uint32_t *slot;
        code.words = spvgen_shader_data(shader, &slot);
        code.size = slot[SPVGEN_SLOT_SIZE];
    }
    return code;
}

static inline spvgen_info spvgen_shader_info(const spvgen_shader *shader) {
    spvgen_info info;
    spvgen_reader reader = spvgen_shader_field(shader, SPVGEN_FIELD_TEMPLATE);
    info.template_name = spvgen_read_string(&reader);
    info.missing_extension = spvgen_read_string(&reader);
    info.binding_count = spvgen_field_count(shader, SPVGEN_FIELD_BINDINGS);
    info.push_constant_count = spvgen_field_count(shader, SPVGEN_FIELD_PUSH_CONSTANTS);
    info.spec_constant_count = spvgen_field_count(shader, SPVGEN_FIELD_SPEC_CONSTANTS);
    info.extension_count = spvgen_field_count(shader, SPVGEN_FIELD_EXTENSIONS);
    info.dispatch_key_count = spvgen_field_count(shader, SPVGEN_FIELD_DISPATCH_KEYS);

    reader = spvgen_follow(spvgen_shader_field(shader, SPVGEN_FIELD_SIZES));
    for (int axis = 0; axis < 3; axis++) {
        info.workgroup_size[axis] = spvgen_read(&reader);
        info.workgroup_spec_ids[axis] = spvgen_read(&reader) - 1;
        info.tile_size[axis] = spvgen_read(&reader);
    }
    info.push_constant_size = spvgen_read(&reader);
    info.shared_memory_size = spvgen_read(&reader);
    info.subgroup_size = spvgen_read(&reader);
    info.operation = spvgen_read_string(&reader);

    reader = spvgen_follow(spvgen_shader_field(shader, SPVGEN_FIELD_NEEDS));
    info.vulkan_version = spvgen_read(&reader);
    (void)spvgen_read_wide(&reader); // unused
    info.subgroup_operations = spvgen_read(&reader);
    return info;
}

static inline spvgen_binding spvgen_shader_binding(const spvgen_shader *shader, uint32_t index) {
    spvgen_binding binding;
    spvgen_reader reader = spvgen_follow(spvgen_field_item(shader, SPVGEN_FIELD_BINDINGS, index));
    spvgen_reader members = spvgen_reader_at(shader->tables, spvgen_read(&reader));
    binding.member_count = spvgen_read(&members);
    binding.name = spvgen_read_string(&reader);
    binding.set = spvgen_read(&reader);
    binding.binding = spvgen_read(&reader);
    reader = spvgen_follow(reader);
    binding.type = (spvgen_binding_type)spvgen_read(&reader);
    binding.access = (spvgen_access)spvgen_read(&reader);
    binding.count = spvgen_read(&reader);
    binding.scalar = (spvgen_scalar)spvgen_read(&reader);
    binding.components = spvgen_read(&reader);
    binding.stride = spvgen_read(&reader);
    binding.min_size = spvgen_read(&reader);
    binding.image_dimension = (spvgen_image_dimension)spvgen_read(&reader);
    binding.image_arrayed = spvgen_read(&reader);
    binding.image_format = spvgen_read(&reader);
    return binding;
}

static inline spvgen_member spvgen_read_member(spvgen_reader reader) {
    spvgen_member member;
    member.name = spvgen_read_string(&reader);
    member.offset = spvgen_read(&reader);
    reader = spvgen_follow(reader);
    member.scalar = (spvgen_scalar)spvgen_read(&reader);
    member.components = spvgen_read(&reader);
    member.columns = spvgen_read(&reader);
    member.matrix_stride = spvgen_read(&reader);
    member.row_major = spvgen_read(&reader);
    member.array_count = spvgen_read(&reader);
    member.array_stride = spvgen_read(&reader);
    member.size = spvgen_read(&reader);
    return member;
}

static inline spvgen_member spvgen_binding_member(const spvgen_shader *shader,
                                                  uint32_t binding_index, uint32_t index) {
    spvgen_reader binding =
        spvgen_follow(spvgen_field_item(shader, SPVGEN_FIELD_BINDINGS, binding_index));
    return spvgen_read_member(spvgen_follow(spvgen_list_item(spvgen_follow(binding), index)));
}

static inline spvgen_member spvgen_shader_push_constant(const spvgen_shader *shader,
                                                        uint32_t index) {
    return spvgen_read_member(
        spvgen_follow(spvgen_field_item(shader, SPVGEN_FIELD_PUSH_CONSTANTS, index)));
}

static inline spvgen_spec_constant spvgen_shader_spec_constant(const spvgen_shader *shader,
                                                               uint32_t index) {
    spvgen_spec_constant constant;
    spvgen_reader reader =
        spvgen_follow(spvgen_field_item(shader, SPVGEN_FIELD_SPEC_CONSTANTS, index));
    constant.name = spvgen_read_string(&reader);
    constant.id = spvgen_read(&reader);
    constant.scalar = (spvgen_scalar)spvgen_read(&reader);
    constant.default_bits = spvgen_read_wide(&reader);
    return constant;
}

static inline spvgen_extension spvgen_shader_extension(const spvgen_shader *shader,
                                                       uint32_t index) {
    spvgen_extension extension;
    spvgen_reader reader = spvgen_follow(spvgen_field_item(shader, SPVGEN_FIELD_EXTENSIONS, index));
    extension.name = spvgen_read_string(&reader);
    extension.core_version = spvgen_read(&reader);
    return extension;
}

static inline const char *spvgen_shader_dispatch_key(const spvgen_shader *shader, uint32_t index) {
    spvgen_reader reader = spvgen_field_item(shader, SPVGEN_FIELD_DISPATCH_KEYS, index);
    return spvgen_read_string(&reader);
}

static inline uint32_t spvgen_shader_format(const spvgen_shader *shader) {
    return (uint32_t)(unsigned char)shader->tables->strings[0] + 1;
}

// 0 past the end of the list.
static inline uint32_t spvgen_list_number(const spvgen_tables *tables, uint32_t list,
                                          uint32_t index) {
    spvgen_reader start = spvgen_reader_at(tables, list);
    spvgen_reader reader = start;
    if (index >= spvgen_read(&reader)) {
        return 0;
    }
    reader = spvgen_list_item(start, index);
    return spvgen_read(&reader);
}

static inline uint32_t spvgen_shader_detail(const spvgen_shader *shader,
                                            enum spvgen_detail detail) {
    uint32_t details = spvgen_list_number(shader->tables, shader->record, SPVGEN_FIELD_COUNT);
    return spvgen_list_number(shader->tables, details, (uint32_t)detail);
}

static inline uint32_t spvgen_detail_count(const spvgen_shader *shader, enum spvgen_detail detail) {
    spvgen_reader reader = spvgen_reader_at(shader->tables, spvgen_shader_detail(shader, detail));
    return spvgen_read(&reader);
}

static inline uint32_t spvgen_detail_item(const spvgen_shader *shader, enum spvgen_detail detail,
                                          uint32_t index) {
    return spvgen_list_number(shader->tables, spvgen_shader_detail(shader, detail), index);
}

static inline spvgen_stage spvgen_shader_stage(const spvgen_shader *shader) {
    return (spvgen_stage)spvgen_shader_detail(shader, SPVGEN_DETAIL_STAGE);
}

static inline const char *spvgen_shader_entry_point(const spvgen_shader *shader) {
    uint32_t name = spvgen_shader_detail(shader, SPVGEN_DETAIL_ENTRY_POINT);
    return name != 0 ? shader->tables->strings + name : "main";
}

static inline uint32_t spvgen_shader_payload_size(const spvgen_shader *shader) {
    return spvgen_shader_detail(shader, SPVGEN_DETAIL_PAYLOAD_SIZE);
}

static inline uint32_t spvgen_binding_property(const spvgen_shader *shader, uint32_t binding_index,
                                               enum spvgen_property property) {
    uint32_t list = spvgen_detail_item(shader, SPVGEN_DETAIL_BINDING_PROPERTIES, binding_index);
    return spvgen_list_number(shader->tables, list, (uint32_t)property);
}

static inline spvgen_variable spvgen_read_variable(const spvgen_shader *shader,
                                                   enum spvgen_detail detail, uint32_t index) {
    const spvgen_tables *tables = shader->tables;
    spvgen_reader reader = spvgen_reader_at(tables, spvgen_detail_item(shader, detail, index));
    spvgen_variable variable;
    memset(&variable, 0, sizeof variable);
    variable.name = spvgen_read_string(&reader);
    uint32_t numbers = spvgen_read(&reader);
    variable.location = spvgen_list_number(tables, numbers, 0);
    variable.component = spvgen_list_number(tables, numbers, 1);
    variable.scalar = (spvgen_scalar)spvgen_list_number(tables, numbers, 2);
    variable.components = spvgen_list_number(tables, numbers, 3);
    variable.columns = spvgen_list_number(tables, numbers, 4);
    variable.array_count = spvgen_list_number(tables, numbers, 5);
    variable.vertex_count = spvgen_list_number(tables, numbers, 6);
    variable.location_count = spvgen_list_number(tables, numbers, 7);
    variable.format = spvgen_list_number(tables, numbers, 8);
    variable.flags = spvgen_list_number(tables, numbers, 9);
    return variable;
}

static inline uint32_t spvgen_shader_input_count(const spvgen_shader *shader) {
    return spvgen_detail_count(shader, SPVGEN_DETAIL_INPUTS);
}

static inline spvgen_variable spvgen_shader_input(const spvgen_shader *shader, uint32_t index) {
    return spvgen_read_variable(shader, SPVGEN_DETAIL_INPUTS, index);
}

static inline uint32_t spvgen_shader_output_count(const spvgen_shader *shader) {
    return spvgen_detail_count(shader, SPVGEN_DETAIL_OUTPUTS);
}

static inline spvgen_variable spvgen_shader_output(const spvgen_shader *shader, uint32_t index) {
    return spvgen_read_variable(shader, SPVGEN_DETAIL_OUTPUTS, index);
}

static inline uint32_t spvgen_shader_need_count(const spvgen_shader *shader) {
    return spvgen_detail_count(shader, SPVGEN_DETAIL_NEEDS);
}

static inline const char *spvgen_shader_need(const spvgen_shader *shader, uint32_t index) {
    return shader->tables->strings + spvgen_detail_item(shader, SPVGEN_DETAIL_NEEDS, index);
}

typedef struct spvgen_stage_row {
    const char *name;
    const char *suffix;
    uint32_t flag;
} spvgen_stage_row;

static inline spvgen_stage_row spvgen_stage_row_of(spvgen_stage stage) {
    static const spvgen_stage_row rows[SPVGEN_STAGE_COUNT + 1] = {
        {"compute", "comp", 0x20},
        {"vertex", "vert", 0x1},
        {"tessellation_control", "tesc", 0x2},
        {"tessellation_evaluation", "tese", 0x4},
        {"geometry", "geom", 0x8},
        {"fragment", "frag", 0x10},
        {"task", "task", 0x40},
        {"mesh", "mesh", 0x80},
        {"ray_generation", "rgen", 0x100},
        {"intersection", "rint", 0x1000},
        {"any_hit", "rahit", 0x200},
        {"closest_hit", "rchit", 0x400},
        {"miss", "rmiss", 0x800},
        {"callable", "rcall", 0x2000},
        {"unknown", "unknown", 0},
    };
    return rows[(uint32_t)stage < SPVGEN_STAGE_COUNT ? stage : SPVGEN_STAGE_COUNT];
}

static inline const char *spvgen_stage_name(spvgen_stage stage) {
    return spvgen_stage_row_of(stage).name;
}

static inline const char *spvgen_stage_suffix(spvgen_stage stage) {
    return spvgen_stage_row_of(stage).suffix;
}

static inline uint32_t spvgen_stage_flag(spvgen_stage stage) {
    return spvgen_stage_row_of(stage).flag;
}

static inline const char *spvgen_binding_type_name(spvgen_binding_type type) {
    static const struct {
        uint32_t type;
        const char *name;
    } rows[] = {
        {SPVGEN_BINDING_SAMPLER, "sampler"},
        {SPVGEN_BINDING_COMBINED_IMAGE_SAMPLER, "combined_image_sampler"},
        {SPVGEN_BINDING_SAMPLED_IMAGE, "sampled_image"},
        {SPVGEN_BINDING_STORAGE_IMAGE, "storage_image"},
        {SPVGEN_BINDING_UNIFORM_TEXEL_BUFFER, "uniform_texel_buffer"},
        {SPVGEN_BINDING_STORAGE_TEXEL_BUFFER, "storage_texel_buffer"},
        {SPVGEN_BINDING_UNIFORM_BUFFER, "uniform_buffer"},
        {SPVGEN_BINDING_STORAGE_BUFFER, "storage_buffer"},
        {SPVGEN_BINDING_INPUT_ATTACHMENT, "input_attachment"},
        {SPVGEN_BINDING_ACCELERATION_STRUCTURE, "acceleration_structure"},
        {SPVGEN_BINDING_MUTABLE, "mutable"},
        {SPVGEN_BINDING_SAMPLE_WEIGHT_IMAGE, "sample_weight_image"},
        {SPVGEN_BINDING_BLOCK_MATCH_IMAGE, "block_match_image"},
        {SPVGEN_BINDING_TENSOR, "tensor"},
    };
    for (size_t i = 0; i < sizeof rows / sizeof rows[0]; i++) {
        if (rows[i].type == (uint32_t)type) {
            return rows[i].name;
        }
    }
    return "unknown";
}

static inline uint32_t spvgen_binding_type_bit(spvgen_binding_type type) {
    return type <= SPVGEN_BINDING_STORAGE_BUFFER           ? 1U << type
           : type == SPVGEN_BINDING_ACCELERATION_STRUCTURE ? 1U << 8
                                                           : 0;
}

static inline const char *spvgen_scalar_name(spvgen_scalar scalar) {
    static const char *const names[] = {"none",    "bool",     "int8",        "uint8",
                                        "int16",   "uint16",   "int32",       "uint32",
                                        "int64",   "uint64",   "float16",     "float32",
                                        "float64", "bfloat16", "float8_e4m3", "float8_e5m2"};
    return (size_t)scalar < sizeof names / sizeof names[0] ? names[scalar] : "unknown";
}

static inline uint32_t spvgen_scalar_size(spvgen_scalar scalar) {
    static const unsigned char sizes[] = {0, 4, 1, 1, 2, 2, 4, 4, 8, 8, 2, 4, 8, 2, 1, 1};
    return (size_t)scalar < sizeof sizes ? sizes[scalar] : 0;
}

#endif
