#include "emit/manifest.h"

#include "base/json.h"

enum { MANIFEST_FORMAT = 1, USUAL_SHADER_TEXT = 3000 };

// A number that may be unknown. So may a specialisation id be absent, with the same value.
static void add_size(Buf *out, const char *key, uint32_t size) {
    if (size == SPVGEN_UNKNOWN_SIZE) {
        json_null(out, key);
    } else {
        json_int(out, key, size);
    }
}

static void add_axes(Buf *out, const char *key, const uint32_t values[3]) {
    json_begin_list(out, key);
    for (size_t axis = 0; axis < 3; axis++) {
        add_size(out, NULL, values[axis]);
    }
    json_end_list(out);
}

static void add_parameters(Buf *out, const Variant *variant) {
    json_begin_object(out, "parameters");
    for (size_t i = 0; i < variant->parameter_count; i++) {
        const Parameter *parameter = &variant->parameters[i];
        // The first would make the manifest depend on where the tree is.
        if (!str_is(parameter->name, "YAML_SRC_FULLPATH") &&
            parameter->source != PARAMETER_SHARED) {
            json_key(out, parameter->name);
            datum_print_json(out, &parameter->value);
        }
    }
    json_end_object(out);
}

void manifest_add_macros(Buf *out, const Variant *variant) {
    if (variant->macros.count > 0) {
        json_begin_object(out, "macros");
        for (size_t i = 0; i < variant->macros.count; i++) {
            json_key(out, variant->macros.items[i].name);
            json_string(out, NULL, variant->macros.items[i].value);
        }
        json_end_object(out);
    }
}

static void add_members(Buf *out, const char *key, const spvgen_member *members, size_t count) {
    json_begin_list(out, key);
    for (size_t i = 0; i < count; i++) {
        const spvgen_member *member = &members[i];
        json_begin_object(out, NULL);
        json_text(out, "name", member->name);
        json_begin_value(out, "type");
        buf_add_char(out, '"');
        print_member_type(out, member);
        buf_add_char(out, '"');
        json_int(out, "offset", member->offset);
        add_size(out, "size", member->size);
        if (member->array_count != 0 || member->array_stride != 0) {
            json_int(out, "array_stride", member->array_stride);
        }
        if (member->columns > 1) {
            json_int(out, "matrix_stride", member->matrix_stride);
            json_bool(out, "row_major", member->row_major != 0);
        }
        json_end_object(out);
    }
    json_end_list(out);
}

static void add_storage_buffer(Buf *out, const Binding *binding) {
    const spvgen_binding *info = &binding->info;
    add_size(out, "min_size", info->min_size);
    json_text(out, "scalar", spvgen_scalar_name(info->scalar));
    json_int(out, "components", info->components);
    if (binding->properties[SPVGEN_BINDING_COLUMNS] != 0) {
        json_int(out, "columns", binding->properties[SPVGEN_BINDING_COLUMNS]);
    }
    json_int(out, "stride", info->stride);
}

static void add_image(Buf *out, const Binding *binding) {
    const spvgen_binding *info = &binding->info;
    json_text(out, "scalar", spvgen_scalar_name(info->scalar));
    json_text(out, "dimension", image_dimension_name(info->image_dimension));
    json_bool(out, "arrayed", info->image_arrayed != 0);
    json_text(out, "format", image_format_name(info->image_format));
    if (info->type == SPVGEN_BINDING_INPUT_ATTACHMENT) {
        json_int(out, "input_attachment_index",
                 binding->properties[SPVGEN_BINDING_ATTACHMENT_INDEX]);
    }
}

static void add_mutable_types(Buf *out, uint32_t bits) {
    json_begin_list(out, "types");
    for (unsigned i = 0; i <= SPVGEN_BINDING_STORAGE_BUFFER + 1; i++) {
        spvgen_binding_type type = i <= SPVGEN_BINDING_STORAGE_BUFFER
                                       ? (spvgen_binding_type)i
                                       : SPVGEN_BINDING_ACCELERATION_STRUCTURE;
        if ((bits & spvgen_binding_type_bit(type)) != 0) {
            json_text(out, NULL, spvgen_binding_type_name(type));
        }
    }
    json_end_list(out);
}

// Flags that are seldom set appear only when they are.
static void add_flag(Buf *out, const char *key, uint32_t flag) {
    if (flag != 0) {
        json_bool(out, key, true);
    }
}

static void add_binding(Buf *out, const Binding *binding) {
    const spvgen_binding *info = &binding->info;
    const uint32_t *properties = binding->properties;
    json_begin_object(out, NULL);
    json_int(out, "set", info->set);
    json_int(out, "binding", info->binding);
    json_text(out, "type", spvgen_binding_type_name(info->type));
    json_text(out, "name", info->name);
    json_text(out, "access", access_name(info->access));
    add_size(out, "count", info->count);
    if (properties[SPVGEN_BINDING_MIN_COUNT] != 0) {
        add_size(out, "min_count", properties[SPVGEN_BINDING_MIN_COUNT]);
    }
    if (properties[SPVGEN_BINDING_SPECIALISED_COUNT] != 0) {
        add_size(out, "count_spec_id", properties[SPVGEN_BINDING_COUNT_SPEC_ID]);
    }
    if (info->type == SPVGEN_BINDING_UNIFORM_BUFFER) {
        add_size(out, "min_size", info->min_size);
        add_members(out, "members", binding->members, info->member_count);
    } else if (info->type == SPVGEN_BINDING_STORAGE_BUFFER) {
        add_storage_buffer(out, binding);
    } else if (info->type == SPVGEN_BINDING_MUTABLE) {
        add_mutable_types(out, properties[SPVGEN_BINDING_MUTABLE_TYPES]);
    } else if (info->type == SPVGEN_BINDING_TENSOR) {
        json_text(out, "scalar", spvgen_scalar_name(info->scalar));
        add_size(out, "rank", properties[SPVGEN_BINDING_TENSOR_RANK]);
    } else if (info->image_dimension != SPVGEN_IMAGE_NONE) {
        add_image(out, binding);
    }
    add_flag(out, "multisampled", properties[SPVGEN_BINDING_MULTISAMPLED]);
    add_flag(out, "shadow", properties[SPVGEN_BINDING_SHADOW]);
    json_end_object(out);
}

static void add_storage_blocks(Buf *out, const Reflection *reflection) {
    json_begin_list(out, "storage_blocks");
    for (size_t i = 0; i < reflection->bindings.count; i++) {
        const Binding *binding = &reflection->bindings.items[i];
        if (binding->storage_members.count != 0) {
            json_begin_object(out, NULL);
            json_int(out, "set", binding->info.set);
            json_int(out, "binding", binding->info.binding);
            add_members(out, "members", binding->storage_members.items,
                        binding->storage_members.count);
            json_end_object(out);
        }
    }
    json_end_list(out);
}

static void add_variables(Buf *out, const char *key, const Variables *variables) {
    json_begin_list(out, key);
    for (size_t i = 0; i < variables->count; i++) {
        const spvgen_variable *variable = &variables->items[i];
        json_begin_object(out, NULL);
        json_int(out, "location", variable->location);
        json_text(out, "name", variable->name);
        json_begin_value(out, "type");
        buf_add_char(out, '"');
        print_variable_type(out, variable);
        buf_add_char(out, '"');
        if (variable->component != 0) {
            json_int(out, "component", variable->component);
        }
        if (variable->vertex_count != 0) {
            add_size(out, "vertex_count", variable->vertex_count);
        }
        add_flag(out, "flat", variable->flags & SPVGEN_VARIABLE_FLAT);
        add_flag(out, "patch", variable->flags & SPVGEN_VARIABLE_PATCH);
        add_flag(out, "per_primitive", variable->flags & SPVGEN_VARIABLE_PER_PRIMITIVE);
        add_flag(out, "second_source", variable->flags & SPVGEN_VARIABLE_SECOND_SOURCE);
        add_flag(out, "unused", variable->flags & SPVGEN_VARIABLE_UNUSED);
        json_end_object(out);
    }
    json_end_list(out);
}

static void add_stage(Buf *out, const Reflection *reflection) {
    json_text(out, "stage", spvgen_stage_name(reflection->stage));
    json_text(out, "entry_point", reflection->entry_point);
    if (stage_is_graphics(reflection->stage)) {
        add_variables(out, "inputs", &reflection->inputs);
        add_variables(out, "outputs", &reflection->outputs);
    }
    if (reflection->payload_size != 0) {
        add_size(out, "payload_size", reflection->payload_size);
    }
}

static void add_declarations(Buf *out, const Reflection *reflection) {
    json_begin_list(out, "bindings");
    for (size_t i = 0; i < reflection->bindings.count; i++) {
        add_binding(out, &reflection->bindings.items[i]);
    }
    json_end_list(out);
    add_storage_blocks(out, reflection);
    add_members(out, "push_constants", reflection->push_constants.items,
                reflection->push_constants.count);
    json_int(out, "push_constant_size", reflection->push_constant_size);
    json_begin_list(out, "spec_constants");
    for (size_t i = 0; i < reflection->spec_constants.count; i++) {
        const spvgen_spec_constant *constant = &reflection->spec_constants.items[i];
        json_begin_object(out, NULL);
        json_int(out, "id", constant->id);
        json_text(out, "name", constant->name);
        json_begin_value(out, "type");
        buf_add_char(out, '"');
        print_member_type(out, &(spvgen_member){.scalar = constant->scalar});
        buf_add_char(out, '"');
        json_begin_value(out, "default");
        print_spec_default(out, constant);
        json_end_object(out);
    }
    json_end_list(out);
    add_axes(out, "workgroup_size", reflection->workgroup_size);
    add_axes(out, "workgroup_spec_ids", reflection->workgroup_spec_ids);
    add_size(out, "shared_memory_size", reflection->shared_memory_size);
}

static void add_needs(Buf *out, const Reflection *reflection) {
    json_begin_value(out, "vulkan_version");
    buf_add(out, STR("\"1."));
    buf_add_int(out, reflection->vulkan_version >> 12 & 0x3FF);
    buf_add_char(out, '"');
    json_begin_list(out, "features");
    for (unsigned feature = 0; feature < LISTED_FEATURE_COUNT; feature++) {
        if ((reflection->features >> feature & 1) != 0) {
            json_text(out, NULL, spvk_features[feature].name);
        }
    }
    json_end_list(out);
    json_begin_list(out, "subgroup_operations");
    for (unsigned bit = 0; spvk_subgroup_operation_name(bit) != NULL; bit++) {
        if ((reflection->subgroup_operations >> bit & 1) != 0) {
            json_text(out, NULL, spvk_subgroup_operation_name(bit));
        }
    }
    json_end_list(out);
    json_begin_list(out, "extensions");
    for (size_t i = 0; i < reflection->extensions.count; i++) {
        json_text(out, NULL, reflection->extensions.items[i].name);
    }
    json_end_list(out);
    json_texts(out, "other_needs", reflection->other_needs);
    json_texts(out, "needs", reflection->needs);
}

static void add_metadata(Buf *out, const Metadata *metadata) {
    json_int(out, "subgroup_size", metadata->subgroup_size);
    add_axes(out, "tile_size", metadata->tile_size);
    json_text(out, "operation", metadata->operation);
    json_texts(out, "dispatch_keys", metadata->dispatch_keys);
}

void manifest_add_members(Buf *out, const Shader *shader) {
    json_text(out, "name", shader->variant->name);
    json_text(out, "template", shader->variant->source->stem);
    add_parameters(out, shader->variant);
    manifest_add_macros(out, shader->variant);
    if (shader->missing_extension != NULL) {
        json_text(out, "missing_extension", shader->missing_extension);
    } else {
        char hash[HASH_HEX_SIZE];
        hash_to_hex(shader->module_hash, hash);
        json_int(out, "size", (int64_t)(shader->module.count * sizeof(uint32_t)));
        json_text(out, "hash", hash);
        add_stage(out, shader->reflection);
        add_needs(out, shader->reflection);
        add_declarations(out, shader->reflection);
        add_metadata(out, shader->metadata);
    }
}

void emit_shader_json(Buf *out, const Shader *shader) {
    json_begin_object(out, NULL);
    manifest_add_members(out, shader);
    json_end_object(out);
}

// One shader on each line, so that grep and diff work.
static void add_shaders(Buf *out, const char *key, const EmitRequest *request, bool left_out) {
    json_begin_list(out, key);
    for (size_t i = 0; i < request->shader_count; i++) {
        if ((request->shaders[i].missing_extension != NULL) == left_out) {
            json_next_line(out);
            emit_shader_json(out, &request->shaders[i]);
        }
    }
    json_end_list_of_lines(out);
}

void manifest_render(Buf *out, const char *name, const EmitRequest *request) {
    buf_reserve(out, request->shader_count * USUAL_SHADER_TEXT);
    json_begin_object(out, NULL);
    json_int(out, "format", MANIFEST_FORMAT);
    json_text(out, "name", name);
    json_bool(out, "compressed", request->options.compress);
    add_shaders(out, "shaders", request, false);
    add_shaders(out, "left_out", request, true);
    json_end_object(out);
    buf_add_char(out, '\n');
}
