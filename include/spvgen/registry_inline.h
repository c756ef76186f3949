// How a registry is stored, and the functions of part 1 of registry.h. Include that header, not
// this one.
//
// Descriptions are kept as bytes, not as structs: in a shared library each pointer costs a
// relocation of 24 bytes, which would add up to more than the compressed shaders. `records` is a
// sequence of numbers in LEB128. A reference is the offset of another record, a string is an offset
// into `strings` (0 for NULL), and a list is a count followed by that many numbers. Equal records
// are stored once. Each function below reads one kind of record, field by field.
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

// The headers that 0.1.0 generated check their push-constant structs with this.
#define SPVGEN_ASSERT_OFFSET(type, member, offset) \
    typedef char type##_has_##member##_at_##offset[offsetof(type, member) == (offset) ? 1 : -1]

// A shader's record is a list that starts with these.
enum spvgen_field {
    SPVGEN_FIELD_TEMPLATE,
    SPVGEN_FIELD_MISSING_EXTENSION,
    SPVGEN_FIELD_BINDINGS,
    SPVGEN_FIELD_PUSH_CONSTANTS,
    SPVGEN_FIELD_SPEC_CONSTANTS,
    SPVGEN_FIELD_EXTENSIONS,
    SPVGEN_FIELD_OTHER_NEEDS,
    SPVGEN_FIELD_DISPATCH_KEYS,
    SPVGEN_FIELD_SIZES,
    SPVGEN_FIELD_NEEDS,
    SPVGEN_FIELD_COUNT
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
    info.other_need_count = spvgen_field_count(shader, SPVGEN_FIELD_OTHER_NEEDS);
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
    info.features = spvgen_read_wide(&reader);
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

static inline const char *spvgen_shader_other_need(const spvgen_shader *shader, uint32_t index) {
    spvgen_reader reader = spvgen_field_item(shader, SPVGEN_FIELD_OTHER_NEEDS, index);
    return spvgen_read_string(&reader);
}

static inline const char *spvgen_shader_dispatch_key(const spvgen_shader *shader, uint32_t index) {
    spvgen_reader reader = spvgen_field_item(shader, SPVGEN_FIELD_DISPATCH_KEYS, index);
    return spvgen_read_string(&reader);
}

typedef struct spvgen_feature_row {
    const char *name;
    const char *extension;
    uint32_t core_minor; // 0 if no Vulkan 1.x has taken in the extension
} spvgen_feature_row;

static inline const spvgen_feature_row *spvgen_feature_table(void) {
    static const spvgen_feature_row rows[SPVGEN_FEATURE_COUNT] = {
        {"shaderFloat64", NULL, 0},
        {"shaderInt64", NULL, 0},
        {"shaderInt16", NULL, 0},
        {"shaderFloat16", "VK_KHR_shader_float16_int8", 2},
        {"shaderInt8", "VK_KHR_shader_float16_int8", 2},
        {"storageBuffer16BitAccess", "VK_KHR_16bit_storage", 1},
        {"uniformAndStorageBuffer16BitAccess", "VK_KHR_16bit_storage", 1},
        {"storagePushConstant16", "VK_KHR_16bit_storage", 1},
        {"storageBuffer8BitAccess", "VK_KHR_8bit_storage", 2},
        {"uniformAndStorageBuffer8BitAccess", "VK_KHR_8bit_storage", 2},
        {"storagePushConstant8", "VK_KHR_8bit_storage", 2},
        {"shaderIntegerDotProduct", "VK_KHR_shader_integer_dot_product", 3},
        {"cooperativeMatrix", "VK_KHR_cooperative_matrix", 0},
        {"vulkanMemoryModel", "VK_KHR_vulkan_memory_model", 2},
        {"vulkanMemoryModelDeviceScope", "VK_KHR_vulkan_memory_model", 2},
        {"shaderStorageImageReadWithoutFormat", NULL, 0},
        {"shaderStorageImageWriteWithoutFormat", NULL, 0},
        {"shaderSubgroupExtendedTypes", "VK_KHR_shader_subgroup_extended_types", 2},
        {"maintenance4", "VK_KHR_maintenance4", 3}};
    return rows;
}

static inline const char *spvgen_feature_name(spvgen_feature feature) {
    return spvgen_feature_table()[feature].name;
}

static inline spvgen_extension spvgen_feature_extension(spvgen_feature feature) {
    const spvgen_feature_row *row = &spvgen_feature_table()[feature];
    spvgen_extension extension;
    extension.name = row->extension;
    extension.core_version = row->core_minor != 0 ? SPVGEN_VULKAN_VERSION(1, row->core_minor) : 0;
    return extension;
}

#endif
