// The functions of part 2 of registry.h. Include that header, not this one.
//
// Format 2 is format 1 (see registry_inline.h) with three additions:
// - The first byte of `strings`, which no string uses, holds the format less one. Every later
//   format keeps it there.
// - Record 0 is the empty list.
// - A shader's record ends with a reference to the list of its details.
// The lists of details, of a binding's properties and of a variable's numbers may end early, and
// what is missing reads as 0. That is how they gain fields without a new format.
#ifndef SPVGEN_REGISTRY_INLINE_2_H
#define SPVGEN_REGISTRY_INLINE_2_H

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
    if (spvgen_shader_format(shader) == 1) {
        return 0;
    }
    uint32_t details = spvgen_list_number(shader->tables, shader->record, SPVGEN_FIELD_COUNT);
    return spvgen_list_number(shader->tables, details, (uint32_t)detail);
}

static inline uint32_t spvgen_detail_count(const spvgen_shader *shader, enum spvgen_detail detail) {
    uint32_t list = spvgen_shader_detail(shader, detail);
    spvgen_reader reader = spvgen_reader_at(shader->tables, list);
    return list != 0 ? spvgen_read(&reader) : 0;
}

static inline uint32_t spvgen_detail_item(const spvgen_shader *shader, enum spvgen_detail detail,
                                          uint32_t index) {
    uint32_t list = spvgen_shader_detail(shader, detail);
    return list != 0 ? spvgen_list_number(shader->tables, list, index) : 0;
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
    return list != 0 ? spvgen_list_number(shader->tables, list, (uint32_t)property) : 0;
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

// Format 1 has only the bits of spvgen_info.features.
static inline uint32_t spvgen_shader_need_count(const spvgen_shader *shader) {
    if (spvgen_shader_format(shader) != 1) {
        return spvgen_detail_count(shader, SPVGEN_DETAIL_NEEDS);
    }
    uint32_t count = 0;
    for (uint64_t bits = spvgen_shader_info(shader).features; bits != 0; bits &= bits - 1) {
        count++;
    }
    return count;
}

static inline const char *spvgen_shader_need(const spvgen_shader *shader, uint32_t index) {
    if (spvgen_shader_format(shader) != 1) {
        return shader->tables->strings + spvgen_detail_item(shader, SPVGEN_DETAIL_NEEDS, index);
    }
    uint64_t bits = spvgen_shader_info(shader).features;
    for (unsigned feature = 0; feature < SPVGEN_FEATURE_COUNT; feature++) {
        if ((bits & SPVGEN_FEATURE_BIT(feature)) != 0 && index-- == 0) {
            return spvgen_feature_name((spvgen_feature)feature);
        }
    }
    return "";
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
