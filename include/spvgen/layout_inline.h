// The function of layout.h. Include that header, not this one.
#ifndef SPVGEN_LAYOUT_INLINE_H
#define SPVGEN_LAYOUT_INLINE_H

// Messages are put together by hand, so that generated headers need not include <stdio.h>.
static inline void spvgen_say(spvgen_layout *layout, const char *text) {
    size_t length = strlen(layout->message);
    while (*text != 0 && length + 1 < sizeof layout->message) {
        layout->message[length++] = *text++;
    }
    layout->message[length] = 0;
}

static inline void spvgen_say_number(spvgen_layout *layout, const char *before, uint32_t number) {
    char digits[11] = {0};
    size_t first = sizeof digits - 1;
    do {
        digits[--first] = "0123456789"[number % 10];
        number /= 10;
    } while (number != 0);
    spvgen_say(layout, before);
    spvgen_say(layout, digits + first);
}

static inline void spvgen_say_name(spvgen_layout *layout, const char *before, const char *name,
                                   const spvgen_shader *shader) {
    layout->names[layout->shaders[0] != NULL] = name;
    layout->shaders[layout->shaders[0] != NULL] = shader;
    spvgen_say(layout, before);
    spvgen_say(layout, "'");
    spvgen_say(layout, name);
    spvgen_say(layout, "' of ");
    spvgen_say(layout, shader->name);
}

// Widens `type` so that its descriptors also serve a variable of type `other`. False if none can.
static inline int spvgen_unite_binding_types(spvgen_binding_type *type, spvgen_binding_type other) {
    // The first three types are a sampler, the two combined, and a sampled image.
    if (*type != other && *type <= SPVGEN_BINDING_SAMPLED_IMAGE &&
        other <= SPVGEN_BINDING_SAMPLED_IMAGE) {
        *type = SPVGEN_BINDING_COMBINED_IMAGE_SAMPLER;
        return 1;
    }
    return *type == other;
}

static inline uint64_t spvgen_binding_place(spvgen_binding binding) {
    return (uint64_t)binding.set << 32 | binding.binding;
}

// The index of the shader's first binding at `place` or after it, or else its count of bindings.
static inline uint32_t spvgen_seek_binding(const spvgen_shader *shader, uint64_t place) {
    uint32_t low = 0;
    uint32_t high = spvgen_field_count(shader, SPVGEN_FIELD_BINDINGS);
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (spvgen_binding_place(spvgen_shader_binding(shader, middle)) < place) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

// The lowest place from `from` on at which any shader has a binding, or UINT64_MAX.
static inline uint64_t spvgen_next_place(const spvgen_shader *const *shaders, size_t count,
                                         uint64_t from) {
    uint64_t next = UINT64_MAX;
    for (size_t i = 0; i < count; i++) {
        uint32_t index = spvgen_seek_binding(shaders[i], from);
        if (index < spvgen_field_count(shaders[i], SPVGEN_FIELD_BINDINGS)) {
            uint64_t place = spvgen_binding_place(spvgen_shader_binding(shaders[i], index));
            next = place < next ? place : next;
        }
    }
    return next;
}

static inline uint32_t spvgen_larger(uint32_t a, uint32_t b) {
    return a > b ? a : b;
}

// The index of the shader's binding at `place`, or UINT32_MAX.
static inline uint32_t spvgen_binding_at(const spvgen_shader *shader, uint64_t place) {
    uint32_t index = spvgen_seek_binding(shader, place);
    return index < spvgen_field_count(shader, SPVGEN_FIELD_BINDINGS) &&
                   spvgen_binding_place(spvgen_shader_binding(shader, index)) == place
               ? index
               : UINT32_MAX;
}

// Settles the type of a binding, from the shaders that use it if `used_only`. Arrays of different
// types are views of a heap, if one has no size or is a heap already. False after a conflict.
static inline int spvgen_choose_type(const spvgen_shader *const *shaders, size_t count,
                                     uint64_t place, int used_only, spvgen_layout_binding *merged,
                                     spvgen_layout *layout) {
    const spvgen_shader *first = NULL;
    const spvgen_shader *other = NULL; // one that no plain type serves as well
    spvgen_binding odd;
    int all_fit_heap = 1;
    int is_heap = 0;
    memset(&odd, 0, sizeof odd);
    for (size_t i = 0; i < count; i++) {
        uint32_t index = spvgen_binding_at(shaders[i], place);
        if (index == UINT32_MAX ||
            (used_only && spvgen_binding_property(shaders[i], index, SPVGEN_BINDING_UNUSED))) {
            continue;
        }
        spvgen_binding binding = spvgen_shader_binding(shaders[i], index);
        uint32_t types = spvgen_binding_type_bit(binding.type) |
                         spvgen_binding_property(shaders[i], index, SPVGEN_BINDING_MUTABLE_TYPES);
        merged->mutable_types |= types;
        all_fit_heap &= types != 0 && binding.count != 1;
        is_heap |= binding.count == 0 || binding.type == SPVGEN_BINDING_MUTABLE;
        if (first == NULL) {
            first = shaders[i];
            merged->name = binding.name;
            merged->type = binding.type;
        } else if (other == NULL && !spvgen_unite_binding_types(&merged->type, binding.type)) {
            other = shaders[i];
            odd = binding;
        }
    }
    if (other != NULL && !(is_heap && all_fit_heap)) {
        spvgen_say_number(layout, "set ", odd.set);
        spvgen_say_number(layout, ", binding ", odd.binding);
        spvgen_say(layout, " is the ");
        spvgen_say(layout, spvgen_binding_type_name(merged->type));
        spvgen_say_name(layout, " ", merged->name, first);
        spvgen_say(layout, ", but the ");
        spvgen_say(layout, spvgen_binding_type_name(odd.type));
        spvgen_say_name(layout, " ", odd.name, other);
        return 0;
    }
    merged->type = other != NULL ? SPVGEN_BINDING_MUTABLE : merged->type;
    merged->mutable_types = merged->type == SPVGEN_BINDING_MUTABLE ? merged->mutable_types : 0;
    return 1;
}

// False if the shaders conflict at that place. Vulkan asks nothing of a binding that a shader does
// not use, so one of another type gives way to those that are used.
static inline int spvgen_merge_binding(const spvgen_shader *const *shaders, size_t count,
                                       uint64_t place, spvgen_layout_binding *merged,
                                       spvgen_layout *layout) {
    int is_unsized = 0;
    memset(merged, 0, sizeof *merged);
    merged->set = (uint32_t)(place >> 32);
    merged->binding = (uint32_t)place;
    if (!spvgen_choose_type(shaders, count, place, 1, merged, layout) ||
        (merged->name == NULL && !spvgen_choose_type(shaders, count, place, 0, merged, layout))) {
        return 0;
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t index = spvgen_binding_at(shaders[i], place);
        if (index == UINT32_MAX) {
            continue;
        }
        spvgen_binding binding = spvgen_shader_binding(shaders[i], index);
        if (!spvgen_unite_binding_types(&merged->type, binding.type) &&
            (merged->mutable_types & spvgen_binding_type_bit(binding.type)) == 0) {
            continue;
        }
        uint32_t least = spvgen_binding_property(shaders[i], index, SPVGEN_BINDING_MIN_COUNT);
        merged->name = merged->stage_flags == 0 ? binding.name : merged->name;
        is_unsized |= binding.count == 0;
        merged->min_count = spvgen_larger(merged->min_count, spvgen_larger(binding.count, least));
        merged->min_size = spvgen_larger(merged->min_size, binding.min_size);
        merged->stage_flags |= spvgen_stage_flag(spvgen_shader_stage(shaders[i]));
    }
    merged->count = is_unsized ? 0 : merged->min_count;
    return 1;
}

static inline void spvgen_merge_push_constants(const spvgen_shader *const *shaders, size_t count,
                                               spvgen_layout *layout) {
    uint32_t start = UINT32_MAX;
    uint32_t end = 0;
    for (size_t i = 0; i < count; i++) {
        spvgen_info info = spvgen_shader_info(shaders[i]);
        for (uint32_t member = 0; member < info.push_constant_count; member++) {
            uint32_t offset = spvgen_shader_push_constant(shaders[i], member).offset;
            start = offset < start ? offset : start;
            end = spvgen_larger(end, info.push_constant_size);
            layout->push_constant_stage_flags |= spvgen_stage_flag(spvgen_shader_stage(shaders[i]));
        }
    }
    if (end != 0) {
        layout->push_constant_offset = start / 4 * 4;
        layout->push_constant_size = (end + 3) / 4 * 4 - layout->push_constant_offset;
    }
}

// Names may differ, and one array may be shorter than the other.
static inline int spvgen_members_clash(spvgen_member a, spvgen_member b) {
    int overlap = a.offset < b.offset + b.size && b.offset < a.offset + a.size;
    return overlap &&
           (a.offset != b.offset || a.scalar != b.scalar || a.components != b.components ||
            a.columns != b.columns || a.matrix_stride != b.matrix_stride ||
            a.row_major != b.row_major ||
            (a.array_count != 0 && b.array_count != 0 && a.array_stride != b.array_stride));
}

static inline spvgen_layout_result spvgen_compare_push_constants(const spvgen_shader *first,
                                                                 const spvgen_shader *second,
                                                                 spvgen_layout *layout) {
    for (uint32_t i = 0; i < spvgen_field_count(first, SPVGEN_FIELD_PUSH_CONSTANTS); i++) {
        spvgen_member a = spvgen_shader_push_constant(first, i);
        for (uint32_t j = 0; j < spvgen_field_count(second, SPVGEN_FIELD_PUSH_CONSTANTS); j++) {
            spvgen_member b = spvgen_shader_push_constant(second, j);
            if (spvgen_members_clash(a, b)) {
                spvgen_say_name(layout, "the push constants ", a.name, first);
                spvgen_say_name(layout, " and ", b.name, second);
                spvgen_say_number(layout, " overlap at offset ", spvgen_larger(a.offset, b.offset));
                spvgen_say(layout, ", but differ in type or offset");
                return SPVGEN_LAYOUT_PUSH_CONSTANT_CONFLICT;
            }
        }
    }
    return SPVGEN_LAYOUT_OK;
}

// The components that a variable takes in one location, as four bits. 64-bit numbers take two
// components each, so a dvec3 runs on into a second location.
static inline uint32_t spvgen_components_at(spvgen_variable variable, uint32_t location) {
    if (location < variable.location || location - variable.location >= variable.location_count) {
        return 0;
    }
    uint32_t width = variable.components * (spvgen_scalar_size(variable.scalar) == 8 ? 2U : 1U);
    uint32_t bits = ((1U << (width < 8 ? width : 8)) - 1) << (variable.component & 3);
    return (width > 4 && (location - variable.location) % 2 != 0 ? bits >> 4 : bits) & 0xF;
}

static inline int spvgen_variable_ships(spvgen_variable variable) {
    return (variable.flags & (SPVGEN_VARIABLE_UNUSED | SPVGEN_VARIABLE_KEPT)) !=
           SPVGEN_VARIABLE_UNUSED;
}

// Vulkan wants an output for each input that ships, read or not. One that is read must be written.
static inline spvgen_layout_result spvgen_check_input(const spvgen_shader *writer,
                                                      const spvgen_shader *reader,
                                                      spvgen_variable input, uint32_t location,
                                                      spvgen_layout *layout) {
    const uint32_t rate = SPVGEN_VARIABLE_PATCH | SPVGEN_VARIABLE_PER_PRIMITIVE;
    uint32_t wanted = spvgen_components_at(input, location);
    for (uint32_t i = 0; i < spvgen_shader_output_count(writer); i++) {
        spvgen_variable output = spvgen_shader_output(writer, i);
        uint32_t given = spvgen_components_at(output, location);
        if ((given & wanted) == 0 || !spvgen_variable_ships(output) ||
            (output.flags & ~input.flags & SPVGEN_VARIABLE_UNUSED) != 0) {
            continue;
        }
        if ((wanted & ~given) == 0 && output.component == input.component &&
            output.scalar == input.scalar && ((output.flags ^ input.flags) & rate) == 0) {
            layout->needs_maintenance4 |= output.components > input.components;
            return SPVGEN_LAYOUT_OK;
        }
        spvgen_say_name(layout, "the input ", input.name, reader);
        spvgen_say_name(layout, " does not have the type of the output ", output.name, writer);
        spvgen_say_number(layout, " at location ", location);
        return SPVGEN_LAYOUT_MISMATCHED_INPUT;
    }
    spvgen_say_name(layout, "the input ", input.name, reader);
    spvgen_say_number(layout, " is at location ", location);
    spvgen_say(layout, ", which ");
    spvgen_say(layout, writer->name);
    spvgen_say(layout, " does not write");
    return SPVGEN_LAYOUT_UNWRITTEN_INPUT;
}

static inline spvgen_layout_result spvgen_check_inputs(const spvgen_shader *writer,
                                                       const spvgen_shader *reader,
                                                       spvgen_layout *layout) {
    spvgen_layout_result result = SPVGEN_LAYOUT_OK;
    for (uint32_t i = 0; i < spvgen_shader_input_count(reader); i++) {
        spvgen_variable input = spvgen_shader_input(reader, i);
        uint32_t count = spvgen_variable_ships(input) ? input.location_count : 0;
        for (uint32_t step = 0; step < count && result == SPVGEN_LAYOUT_OK; step++) {
            result = spvgen_check_input(writer, reader, input, input.location + step, layout);
        }
    }
    return result;
}

static inline spvgen_layout_result
spvgen_check_payload(const spvgen_shader *task, const spvgen_shader *mesh, spvgen_layout *layout) {
    if (spvgen_shader_payload_size(mesh) == 0 ||
        spvgen_shader_detail(task, SPVGEN_DETAIL_PAYLOAD_TYPE) ==
            spvgen_shader_detail(mesh, SPVGEN_DETAIL_PAYLOAD_TYPE)) {
        return SPVGEN_LAYOUT_OK;
    }
    spvgen_say_name(layout, "the ", "taskPayloadSharedEXT", mesh);
    spvgen_say_number(layout, " has ", spvgen_shader_payload_size(mesh));
    spvgen_say_name(layout, " bytes, and is not of the same type as the ", "taskPayloadSharedEXT",
                    task);
    spvgen_say_number(layout, ", which has ", spvgen_shader_payload_size(task));
    return SPVGEN_LAYOUT_MISMATCHED_PAYLOAD;
}

// Whether, of the stages in `flags`, `writer` is the one whose outputs are the inputs of `reader`.
static inline int spvgen_stage_feeds(spvgen_stage writer, spvgen_stage reader, uint32_t flags) {
    if (writer == SPVGEN_STAGE_MESH) {
        return reader == SPVGEN_STAGE_FRAGMENT;
    }
    if (writer < SPVGEN_STAGE_VERTEX || reader > SPVGEN_STAGE_FRAGMENT || writer >= reader) {
        return 0;
    }
    // From vertex to fragment, the flags rise in the order of the stages.
    uint32_t between = spvgen_stage_flag(reader) - 2 * spvgen_stage_flag(writer);
    return (flags & between) == 0;
}

static inline spvgen_layout_result spvgen_check_stages(const spvgen_shader *const *shaders,
                                                       size_t count, spvgen_layout *layout) {
    uint32_t flags = 0;
    for (size_t i = 0; i < count; i++) {
        flags |= spvgen_stage_flag(spvgen_shader_stage(shaders[i]));
    }
    spvgen_layout_result result = SPVGEN_LAYOUT_OK;
    for (size_t i = 0; i < count; i++) {
        spvgen_stage first = spvgen_shader_stage(shaders[i]);
        for (size_t j = 0; j < count && result == SPVGEN_LAYOUT_OK; j++) {
            spvgen_stage second = spvgen_shader_stage(shaders[j]);
            // A compute shader is a pipeline of its own, and has its constants pushed for it.
            if (first != SPVGEN_STAGE_COMPUTE && first < second) {
                result = spvgen_compare_push_constants(shaders[i], shaders[j], layout);
            }
            if (result == SPVGEN_LAYOUT_OK && spvgen_stage_feeds(first, second, flags)) {
                result = spvgen_check_inputs(shaders[i], shaders[j], layout);
            }
            if (result == SPVGEN_LAYOUT_OK && first == SPVGEN_STAGE_TASK &&
                second == SPVGEN_STAGE_MESH) {
                result = spvgen_check_payload(shaders[i], shaders[j], layout);
            }
        }
    }
    return result;
}

static inline int spvgen_can_describe(const spvgen_shader *shader, spvgen_layout *layout) {
    if (shader == NULL) {
        spvgen_say(layout, "a shader is NULL");
    } else if (spvgen_shader_format(shader) != SPVGEN_NEWEST_FORMAT) {
        spvgen_say(layout, shader->name);
        spvgen_say(layout, " is from another version of spvgen: generate it again");
    } else if (shader->slot == SPVGEN_NO_SLOT) {
        spvgen_say(layout, shader->name);
        spvgen_say(layout, " was left out of its registry");
    }
    return layout->message[0] == 0;
}

static inline spvgen_layout_result spvgen_merge_layout(const spvgen_shader *const *shaders,
                                                       size_t shader_count,
                                                       spvgen_layout_binding *bindings,
                                                       size_t capacity, spvgen_layout *layout) {
    memset(layout, 0, sizeof *layout);
    for (size_t i = 0; i < shader_count; i++) {
        if (!spvgen_can_describe(shaders[i], layout)) {
            return SPVGEN_LAYOUT_BAD_SHADER;
        }
    }
    for (uint64_t place = spvgen_next_place(shaders, shader_count, 0); place != UINT64_MAX;
         place = spvgen_next_place(shaders, shader_count, place + 1)) {
        spvgen_layout_binding merged;
        if (!spvgen_merge_binding(shaders, shader_count, place, &merged, layout)) {
            return SPVGEN_LAYOUT_BINDING_CONFLICT;
        }
        if (layout->binding_count < capacity) {
            bindings[layout->binding_count] = merged;
        }
        layout->binding_count++;
        layout->set_count = merged.set + 1;
    }
    spvgen_merge_push_constants(shaders, shader_count, layout);
    if (layout->binding_count > capacity) {
        spvgen_say_number(layout, "there is no room for ", layout->binding_count);
        spvgen_say(layout, " bindings");
        return SPVGEN_LAYOUT_NO_ROOM;
    }
    return spvgen_check_stages(shaders, shader_count, layout);
}

#endif
