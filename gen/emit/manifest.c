#include "emit/manifest.h"

#include "base/json.h"

enum { MANIFEST_FORMAT = 1, USUAL_SHADER_TEXT = 3000 };

static void add_axes(Buf *out, const char *key, const uint32_t values[3], bool are_spec_ids) {
    json_begin_list(out, key);
    for (size_t axis = 0; axis < 3; axis++) {
        if (are_spec_ids && values[axis] == SPVGEN_NO_SPEC_ID) {
            json_null(out, NULL);
        } else {
            json_int(out, NULL, values[axis]);
        }
    }
    json_end_list(out);
}

static void add_parameters(Buf *out, const Variant *variant) {
    json_begin_object(out, "parameters");
    for (size_t i = 0; i < variant->parameter_count; i++) {
        const Parameter *parameter = &variant->parameters[i];
        // It would make the manifest depend on where the tree is.
        if (!str_equal(parameter->name, STR("YAML_SRC_FULLPATH"))) {
            json_key(out, parameter->name);
            datum_print_json(out, &parameter->value);
        }
    }
    json_end_object(out);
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
        json_int(out, "size", member->size);
        if (member->array_count != 0) {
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

static void add_binding(Buf *out, const Binding *binding) {
    const spvgen_binding *info = &binding->info;
    json_begin_object(out, NULL);
    json_int(out, "set", info->set);
    json_int(out, "binding", info->binding);
    json_text(out, "type", spvgen_binding_type_name(info->type));
    json_text(out, "name", info->name);
    json_text(out, "access", access_name(info->access));
    json_int(out, "count", info->count);
    if (info->type == SPVGEN_BINDING_UNIFORM_BUFFER) {
        json_int(out, "min_size", info->min_size);
        add_members(out, "members", binding->members, info->member_count);
    } else if (info->type == SPVGEN_BINDING_STORAGE_BUFFER) {
        json_int(out, "min_size", info->min_size);
        json_text(out, "scalar", spvgen_scalar_name(info->scalar));
        json_int(out, "components", info->components);
        json_int(out, "stride", info->stride);
    } else if (info->image_dimension != SPVGEN_IMAGE_NONE) {
        json_text(out, "scalar", spvgen_scalar_name(info->scalar));
        json_text(out, "dimension", image_dimension_name(info->image_dimension));
        json_bool(out, "arrayed", info->image_arrayed != 0);
        json_text(out, "format", image_format_name(info->image_format));
    }
    json_end_object(out);
}

static void add_declarations(Buf *out, const Reflection *reflection) {
    json_begin_list(out, "bindings");
    for (size_t i = 0; i < reflection->bindings.count; i++) {
        add_binding(out, &reflection->bindings.items[i]);
    }
    json_end_list(out);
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
    add_axes(out, "workgroup_size", reflection->workgroup_size, false);
    add_axes(out, "workgroup_spec_ids", reflection->workgroup_spec_ids, true);
    json_int(out, "shared_memory_size", reflection->shared_memory_size);
}

static void add_needs(Buf *out, const Reflection *reflection) {
    json_begin_value(out, "vulkan_version");
    buf_add(out, STR("\"1."));
    buf_add_int(out, reflection->vulkan_version >> 12 & 0x3FF);
    buf_add_char(out, '"');
    json_begin_list(out, "features");
    for (unsigned feature = 0; feature < SPVGEN_FEATURE_COUNT; feature++) {
        if ((reflection->features & SPVGEN_FEATURE_BIT(feature)) != 0) {
            json_text(out, NULL, spvgen_feature_name((spvgen_feature)feature));
        }
    }
    json_end_list(out);
    json_begin_list(out, "subgroup_operations");
    for (unsigned bit = 0; subgroup_operation_name(bit) != NULL; bit++) {
        if ((reflection->subgroup_operations >> bit & 1) != 0) {
            json_text(out, NULL, subgroup_operation_name(bit));
        }
    }
    json_end_list(out);
    json_begin_list(out, "extensions");
    for (size_t i = 0; i < reflection->extensions.count; i++) {
        json_text(out, NULL, reflection->extensions.items[i].name);
    }
    json_end_list(out);
    json_texts(out, "other_needs", reflection->other_needs);
}

static void add_metadata(Buf *out, const Metadata *metadata) {
    json_int(out, "subgroup_size", metadata->subgroup_size);
    add_axes(out, "tile_size", metadata->tile_size, false);
    json_text(out, "operation", metadata->operation);
    json_texts(out, "dispatch_keys", metadata->dispatch_keys);
}

void manifest_add_members(Buf *out, const Shader *shader) {
    json_text(out, "name", shader->variant->name);
    json_text(out, "template", shader->variant->source->stem);
    add_parameters(out, shader->variant);
    if (shader->missing_extension != NULL) {
        json_text(out, "missing_extension", shader->missing_extension);
    } else {
        char hash[HASH_HEX_SIZE];
        hash_to_hex(shader->module_hash, hash);
        json_int(out, "size", (int64_t)(shader->module.count * sizeof(uint32_t)));
        json_text(out, "hash", hash);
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
