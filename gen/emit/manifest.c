#include "emit/manifest.h"

#include <string.h>

enum { MANIFEST_FORMAT = 1, USUAL_SHADER_TEXT = 3000 };

// Starts an object's member or a list's item.
static void separate(Buf *out) {
    char last = out->data[out->len - 1];
    if (last != '{' && last != '[') {
        buf_add(out, STR(", "));
    }
}

// A manifest has hundreds of thousands of keys, so this makes room only once for each.
static inline void add_key(Buf *out, const char *key) {
    size_t length = strlen(key);
    char *at = buf_reserve(out, length + sizeof ", \"\": ");
    if (at[-1] != '{') {
        *at++ = ',';
        *at++ = ' ';
    }
    *at++ = '"';
    memcpy(at, key, length + 1);
    at += length;
    *at++ = '"';
    *at++ = ':';
    *at++ = ' ';
    out->len = (size_t)(at - out->data);
}

static inline void add_number(Buf *out, const char *key, int64_t number) {
    add_key(out, key);
    buf_add_int(out, number);
}

static inline void add_string(Buf *out, const char *key, const char *text) {
    add_key(out, key);
    if (text != NULL) {
        buf_add_json_string(out, str_from(text));
    } else {
        buf_add(out, STR("null"));
    }
}

static void add_flag(Buf *out, const char *key, bool flag) {
    add_key(out, key);
    buf_add_text(out, flag ? "true" : "false");
}

static void begin_list(Buf *out, const char *key) {
    add_key(out, key);
    buf_add_char(out, '[');
}

static void begin_item(Buf *out) {
    separate(out);
    buf_add_char(out, '{');
}

static void add_string_item(Buf *out, const char *text) {
    separate(out);
    buf_add_json_string(out, str_from(text));
}

static void add_strings(Buf *out, const char *key, const StringList *strings) {
    begin_list(out, key);
    for (size_t i = 0; i < strings->count; i++) {
        add_string_item(out, strings->items[i]);
    }
    buf_add_char(out, ']');
}

static void add_axes(Buf *out, const char *key, const uint32_t values[3], bool are_spec_ids) {
    begin_list(out, key);
    for (size_t axis = 0; axis < 3; axis++) {
        separate(out);
        if (are_spec_ids && values[axis] == SPVGEN_NO_SPEC_ID) {
            buf_add(out, STR("null"));
        } else {
            buf_add_int(out, values[axis]);
        }
    }
    buf_add_char(out, ']');
}

static void add_parameters(Buf *out, const Variant *variant) {
    add_key(out, "parameters");
    buf_add_char(out, '{');
    for (size_t i = 0; i < variant->parameter_count; i++) {
        const Parameter *parameter = &variant->parameters[i];
        // It would make the manifest depend on where the tree is.
        if (!str_equal(parameter->name, STR("YAML_SRC_FULLPATH"))) {
            separate(out);
            buf_add_json_string(out, parameter->name);
            buf_add(out, STR(": "));
            datum_print_json(out, &parameter->value);
        }
    }
    buf_add_char(out, '}');
}

static void add_members(Buf *out, const char *key, const spvgen_member *members, size_t count) {
    begin_list(out, key);
    for (size_t i = 0; i < count; i++) {
        const spvgen_member *member = &members[i];
        begin_item(out);
        add_string(out, "name", member->name);
        add_key(out, "type");
        buf_add_char(out, '"');
        print_member_type(out, member);
        buf_add_char(out, '"');
        add_number(out, "offset", member->offset);
        add_number(out, "size", member->size);
        if (member->array_count != 0) {
            add_number(out, "array_stride", member->array_stride);
        }
        if (member->columns > 1) {
            add_number(out, "matrix_stride", member->matrix_stride);
            add_flag(out, "row_major", member->row_major != 0);
        }
        buf_add_char(out, '}');
    }
    buf_add_char(out, ']');
}

static void add_binding(Buf *out, const Binding *binding) {
    const spvgen_binding *info = &binding->info;
    begin_item(out);
    add_number(out, "set", info->set);
    add_number(out, "binding", info->binding);
    add_string(out, "type", spvgen_binding_type_name(info->type));
    add_string(out, "name", info->name);
    add_string(out, "access", access_name(info->access));
    add_number(out, "count", info->count);
    if (info->type == SPVGEN_BINDING_UNIFORM_BUFFER) {
        add_number(out, "min_size", info->min_size);
        add_members(out, "members", binding->members, info->member_count);
    } else if (info->type == SPVGEN_BINDING_STORAGE_BUFFER) {
        add_number(out, "min_size", info->min_size);
        add_string(out, "scalar", spvgen_scalar_name(info->scalar));
        add_number(out, "components", info->components);
        add_number(out, "stride", info->stride);
    } else if (info->image_dimension != SPVGEN_IMAGE_NONE) {
        add_string(out, "scalar", spvgen_scalar_name(info->scalar));
        add_string(out, "dimension", image_dimension_name(info->image_dimension));
        add_flag(out, "arrayed", info->image_arrayed != 0);
        add_string(out, "format", image_format_name(info->image_format));
    }
    buf_add_char(out, '}');
}

static void add_declarations(Buf *out, const Reflection *reflection) {
    begin_list(out, "bindings");
    for (size_t i = 0; i < reflection->bindings.count; i++) {
        add_binding(out, &reflection->bindings.items[i]);
    }
    buf_add_char(out, ']');
    add_members(out, "push_constants", reflection->push_constants.items,
                reflection->push_constants.count);
    add_number(out, "push_constant_size", reflection->push_constant_size);
    begin_list(out, "spec_constants");
    for (size_t i = 0; i < reflection->spec_constants.count; i++) {
        const spvgen_spec_constant *constant = &reflection->spec_constants.items[i];
        begin_item(out);
        add_number(out, "id", constant->id);
        add_string(out, "name", constant->name);
        add_key(out, "type");
        buf_add_char(out, '"');
        print_member_type(out, &(spvgen_member){.scalar = constant->scalar});
        buf_add_char(out, '"');
        add_key(out, "default");
        print_spec_default(out, constant);
        buf_add_char(out, '}');
    }
    buf_add_char(out, ']');
    add_axes(out, "workgroup_size", reflection->workgroup_size, false);
    add_axes(out, "workgroup_spec_ids", reflection->workgroup_spec_ids, true);
    add_number(out, "shared_memory_size", reflection->shared_memory_size);
}

static void add_needs(Buf *out, const Reflection *reflection) {
    add_key(out, "vulkan_version");
    buf_add(out, STR("\"1."));
    buf_add_int(out, reflection->vulkan_version >> 12 & 0x3FF);
    buf_add_char(out, '"');
    begin_list(out, "features");
    for (unsigned feature = 0; feature < SPVGEN_FEATURE_COUNT; feature++) {
        if ((reflection->features & SPVGEN_FEATURE_BIT(feature)) != 0) {
            add_string_item(out, spvgen_feature_name((spvgen_feature)feature));
        }
    }
    buf_add_char(out, ']');
    begin_list(out, "subgroup_operations");
    for (unsigned bit = 0; subgroup_operation_name(bit) != NULL; bit++) {
        if ((reflection->subgroup_operations >> bit & 1) != 0) {
            add_string_item(out, subgroup_operation_name(bit));
        }
    }
    buf_add_char(out, ']');
    begin_list(out, "extensions");
    for (size_t i = 0; i < reflection->extensions.count; i++) {
        add_string_item(out, reflection->extensions.items[i].name);
    }
    buf_add_char(out, ']');
    add_strings(out, "other_needs", &reflection->other_needs);
}

static void add_metadata(Buf *out, const Metadata *metadata) {
    add_number(out, "subgroup_size", metadata->subgroup_size);
    add_axes(out, "tile_size", metadata->tile_size, false);
    add_string(out, "operation", metadata->operation);
    add_strings(out, "dispatch_keys", &metadata->dispatch_keys);
}

void emit_shader_json(Buf *out, const Shader *shader) {
    buf_add_char(out, '{');
    add_string(out, "name", shader->variant->name);
    add_string(out, "template", shader->variant->source->stem);
    add_parameters(out, shader->variant);
    if (shader->missing_extension != NULL) {
        add_string(out, "missing_extension", shader->missing_extension);
    } else {
        char hash[HASH_HEX_SIZE];
        hash_to_hex(shader->module_hash, hash);
        add_number(out, "size", (int64_t)(shader->module.count * sizeof(uint32_t)));
        add_string(out, "hash", hash);
        add_needs(out, shader->reflection);
        add_declarations(out, shader->reflection);
        add_metadata(out, shader->metadata);
    }
    buf_add_char(out, '}');
}

// One shader on each line, so that grep and diff work.
static void add_shaders(Buf *out, const char *key, const EmitRequest *request, bool left_out) {
    begin_list(out, key);
    const char *separator = "\n";
    for (size_t i = 0; i < request->shader_count; i++) {
        if ((request->shaders[i].missing_extension != NULL) == left_out) {
            buf_add_text(out, separator);
            emit_shader_json(out, &request->shaders[i]);
            separator = ",\n";
        }
    }
    buf_add(out, STR("\n]"));
}

void manifest_render(Buf *out, const char *name, const EmitRequest *request) {
    buf_reserve(out, request->shader_count * USUAL_SHADER_TEXT);
    buf_add_char(out, '{');
    add_number(out, "format", MANIFEST_FORMAT);
    add_string(out, "name", name);
    add_flag(out, "compressed", request->compress);
    add_shaders(out, "shaders", request, false);
    add_shaders(out, "left_out", request, true);
    buf_add(out, STR("}\n"));
}
