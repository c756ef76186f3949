#include "emit/manifest.h"

#include "base/json.h"
#include "emit/outputs.h"

#include <math.h>

enum { MANIFEST_FORMAT = 1, USUAL_SHADER_TEXT = 3000 };

// An entry is made as a value, which is then printed, compared, or given to a render template. Each
// put_ or begin_ function adds one item, whose `key` is NULL within a list.
typedef struct Builder {
    Arena *arena;
    Arena *texts;     // for the strings that the shader does not hold
    VEC(Datum) stack; // the items of the collections that are open
    VEC(size_t) open; // where in `stack` each of those is
    Buf text;         // for put_printed()
} Builder;

static Datum string_datum(Str text) {
    return (Datum){.kind = DATUM_STRING, .string = text};
}

static void put(Builder *out, const char *key, Datum value) {
    if (key) {
        VEC_PUSH(out->arena, &out->stack, string_datum(str_from(key)));
    }
    VEC_PUSH(out->arena, &out->stack, value);
}

static void begin_list(Builder *out, const char *key) {
    put(out, key, (Datum){.kind = DATUM_LIST});
    VEC_PUSH(out->arena, &out->open, out->stack.count - 1);
}

static void begin_dict(Builder *out, const char *key) {
    begin_list(out, key);
    out->stack.items[out->stack.count - 1].kind = DATUM_DICT;
}

static void end(Builder *out) {
    size_t at = out->open.items[--out->open.count];
    Datum *collection = &out->stack.items[at];
    collection->list.count = out->stack.count - at - 1;
    collection->list.items =
        arena_copy(out->arena, collection + 1, collection->list.count * sizeof(Datum));
    out->stack.count = at + 1;
}

static void put_null(Builder *out, const char *key) {
    put(out, key, (Datum){.kind = DATUM_NULL});
}

static void put_bool(Builder *out, const char *key, bool value) {
    put(out, key, (Datum){.kind = DATUM_BOOL, .boolean = value});
}

static void put_int(Builder *out, const char *key, int64_t value) {
    put(out, key, (Datum){.kind = DATUM_INT, .integer = value});
}

static void put_text(Builder *out, const char *key, const char *text_or_null) {
    put(out, key,
        text_or_null ? string_datum(str_from(text_or_null)) : (Datum){.kind = DATUM_NULL});
}

static void put_texts(Builder *out, const char *key, StringList texts) {
    begin_list(out, key);
    for (size_t i = 0; i < texts.count; i++) {
        put_text(out, NULL, texts.items[i]);
    }
    end(out);
}

static void put_printed(Builder *out, const char *key) {
    put_text(out, key, str_copy(out->texts, buf_str(&out->text)));
    out->text.len = 0;
}

// As JSON holds it, so that an entry equals the one that is read back from a manifest.
static void put_as_json(Builder *out, const Datum *value, bool is_key) {
    if (value->kind == DATUM_STRING) {
        put(out, NULL, string_datum(value->string));
    } else if (is_key || (value->kind == DATUM_FLOAT && !isfinite(value->real))) {
        put(out, NULL, string_datum(datum_text(out->texts, value)));
    } else if (value->kind < DATUM_LIST) {
        put(out, NULL, *value);
    } else {
        (value->kind == DATUM_DICT ? begin_dict : begin_list)(out, NULL);
        for (size_t i = 0; i < value->list.count; i++) {
            put_as_json(out, &value->list.items[i], value->kind == DATUM_DICT && i % 2 == 0);
        }
        end(out);
    }
}

static void put_value(Builder *out, Str key, Datum value) {
    put(out, NULL, string_datum(key));
    put_as_json(out, &value, false);
}

// A number that may be unknown. So may a specialisation id be absent, with the same value.
static void add_size(Builder *out, const char *key, uint32_t size) {
    if (size == SPVGEN_UNKNOWN_SIZE) {
        put_null(out, key);
    } else {
        put_int(out, key, size);
    }
}

static void add_axes(Builder *out, const char *key, const uint32_t values[3]) {
    begin_list(out, key);
    for (size_t axis = 0; axis < 3; axis++) {
        add_size(out, NULL, values[axis]);
    }
    end(out);
}

static void add_parameters(Builder *out, const Variant *variant) {
    begin_dict(out, "parameters");
    for (size_t i = 0; i < variant->parameter_count; i++) {
        const Parameter *parameter = &variant->parameters[i];
        // The first would make the manifest depend on where the tree is.
        if (!str_is(parameter->name, "YAML_SRC_FULLPATH") &&
            parameter->source != PARAMETER_SHARED) {
            put_value(out, parameter->name, parameter->value);
        }
    }
    end(out);
}

static void add_macros(Builder *out, const Variant *variant) {
    if (variant->macros.count > 0) {
        begin_dict(out, "macros");
        for (size_t i = 0; i < variant->macros.count; i++) {
            const Define *macro = &variant->macros.items[i];
            put_value(out, macro->name, string_datum(macro->value));
        }
        end(out);
    }
}

static void add_members(Builder *out, const char *key, const spvgen_member *members, size_t count) {
    begin_list(out, key);
    for (size_t i = 0; i < count; i++) {
        const spvgen_member *member = &members[i];
        begin_dict(out, NULL);
        put_text(out, "name", member->name);
        print_member_type(&out->text, member);
        put_printed(out, "type");
        put_int(out, "offset", member->offset);
        add_size(out, "size", member->size);
        if (member->array_count != 0 || member->array_stride != 0) {
            put_int(out, "array_stride", member->array_stride);
        }
        if (member->columns > 1) {
            put_int(out, "matrix_stride", member->matrix_stride);
            put_bool(out, "row_major", member->row_major != 0);
        }
        end(out);
    }
    end(out);
}

static void add_storage_buffer(Builder *out, const Binding *binding) {
    const spvgen_binding *info = &binding->info;
    add_size(out, "min_size", info->min_size);
    put_text(out, "scalar", spvgen_scalar_name(info->scalar));
    put_int(out, "components", info->components);
    if (binding->properties[SPVGEN_BINDING_COLUMNS] != 0) {
        put_int(out, "columns", binding->properties[SPVGEN_BINDING_COLUMNS]);
    }
    put_int(out, "stride", info->stride);
}

static void add_image(Builder *out, const Binding *binding) {
    const spvgen_binding *info = &binding->info;
    put_text(out, "scalar", spvgen_scalar_name(info->scalar));
    put_text(out, "dimension", image_dimension_name(info->image_dimension));
    put_bool(out, "arrayed", info->image_arrayed != 0);
    put_text(out, "format", image_format_name(info->image_format));
    if (info->type == SPVGEN_BINDING_INPUT_ATTACHMENT) {
        put_int(out, "input_attachment_index",
                binding->properties[SPVGEN_BINDING_ATTACHMENT_INDEX]);
    }
}

static void add_mutable_types(Builder *out, uint32_t bits) {
    begin_list(out, "types");
    for (unsigned i = 0; i <= SPVGEN_BINDING_STORAGE_BUFFER + 1; i++) {
        spvgen_binding_type type = i <= SPVGEN_BINDING_STORAGE_BUFFER
                                       ? (spvgen_binding_type)i
                                       : SPVGEN_BINDING_ACCELERATION_STRUCTURE;
        if ((bits & spvgen_binding_type_bit(type)) != 0) {
            put_text(out, NULL, spvgen_binding_type_name(type));
        }
    }
    end(out);
}

// Flags that are seldom set appear only when they are.
static void add_flag(Builder *out, const char *key, uint32_t flag) {
    if (flag != 0) {
        put_bool(out, key, true);
    }
}

static void add_binding(Builder *out, const Binding *binding) {
    const spvgen_binding *info = &binding->info;
    const uint32_t *properties = binding->properties;
    begin_dict(out, NULL);
    put_int(out, "set", info->set);
    put_int(out, "binding", info->binding);
    put_text(out, "type", spvgen_binding_type_name(info->type));
    put_text(out, "name", info->name);
    put_text(out, "access", access_name(info->access));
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
        put_text(out, "scalar", spvgen_scalar_name(info->scalar));
        add_size(out, "rank", properties[SPVGEN_BINDING_TENSOR_RANK]);
    } else if (info->image_dimension != SPVGEN_IMAGE_NONE) {
        add_image(out, binding);
    }
    add_flag(out, "multisampled", properties[SPVGEN_BINDING_MULTISAMPLED]);
    add_flag(out, "shadow", properties[SPVGEN_BINDING_SHADOW]);
    end(out);
}

static void add_storage_blocks(Builder *out, const Reflection *reflection) {
    begin_list(out, "storage_blocks");
    for (size_t i = 0; i < reflection->bindings.count; i++) {
        const Binding *binding = &reflection->bindings.items[i];
        if (binding->storage_members.count != 0) {
            begin_dict(out, NULL);
            put_int(out, "set", binding->info.set);
            put_int(out, "binding", binding->info.binding);
            add_members(out, "members", binding->storage_members.items,
                        binding->storage_members.count);
            end(out);
        }
    }
    end(out);
}

static void add_variables(Builder *out, const char *key, const Variables *variables) {
    begin_list(out, key);
    for (size_t i = 0; i < variables->count; i++) {
        const spvgen_variable *variable = &variables->items[i];
        begin_dict(out, NULL);
        put_int(out, "location", variable->location);
        put_text(out, "name", variable->name);
        print_variable_type(&out->text, variable);
        put_printed(out, "type");
        if (variable->component != 0) {
            put_int(out, "component", variable->component);
        }
        if (variable->vertex_count != 0) {
            add_size(out, "vertex_count", variable->vertex_count);
        }
        add_flag(out, "flat", variable->flags & SPVGEN_VARIABLE_FLAT);
        add_flag(out, "patch", variable->flags & SPVGEN_VARIABLE_PATCH);
        add_flag(out, "per_primitive", variable->flags & SPVGEN_VARIABLE_PER_PRIMITIVE);
        add_flag(out, "second_source", variable->flags & SPVGEN_VARIABLE_SECOND_SOURCE);
        add_flag(out, "unused", variable->flags & SPVGEN_VARIABLE_UNUSED);
        end(out);
    }
    end(out);
}

static void add_stage(Builder *out, const Reflection *reflection) {
    put_text(out, "stage", spvgen_stage_name(reflection->stage));
    put_text(out, "entry_point", reflection->entry_point);
    if (stage_is_graphics(reflection->stage)) {
        add_variables(out, "inputs", &reflection->inputs);
        add_variables(out, "outputs", &reflection->outputs);
    }
    if (reflection->payload_size != 0) {
        add_size(out, "payload_size", reflection->payload_size);
    }
}

static void add_declarations(Builder *out, const Reflection *reflection) {
    begin_list(out, "bindings");
    for (size_t i = 0; i < reflection->bindings.count; i++) {
        add_binding(out, &reflection->bindings.items[i]);
    }
    end(out);
    add_storage_blocks(out, reflection);
    add_members(out, "push_constants", reflection->push_constants.items,
                reflection->push_constants.count);
    put_int(out, "push_constant_size", reflection->push_constant_size);
    begin_list(out, "spec_constants");
    for (size_t i = 0; i < reflection->spec_constants.count; i++) {
        const spvgen_spec_constant *constant = &reflection->spec_constants.items[i];
        begin_dict(out, NULL);
        put_int(out, "id", constant->id);
        put_text(out, "name", constant->name);
        print_member_type(&out->text, &(spvgen_member){.scalar = constant->scalar});
        put_printed(out, "type");
        put_value(out, STR("default"), spec_default(constant));
        end(out);
    }
    end(out);
    add_axes(out, "workgroup_size", reflection->workgroup_size);
    add_axes(out, "workgroup_spec_ids", reflection->workgroup_spec_ids);
    add_size(out, "shared_memory_size", reflection->shared_memory_size);
}

static void add_needs(Builder *out, const Reflection *reflection) {
    buf_printf(&out->text, "1.%u", reflection->vulkan_version >> 12 & 0x3FF);
    put_printed(out, "vulkan_version");
    begin_list(out, "features");
    for (unsigned feature = 0; feature < LISTED_FEATURE_COUNT; feature++) {
        if ((reflection->features >> feature & 1) != 0) {
            put_text(out, NULL, spvk_features[feature].name);
        }
    }
    end(out);
    begin_list(out, "subgroup_operations");
    for (unsigned bit = 0; spvk_subgroup_operation_name(bit) != NULL; bit++) {
        if ((reflection->subgroup_operations >> bit & 1) != 0) {
            put_text(out, NULL, spvk_subgroup_operation_name(bit));
        }
    }
    end(out);
    begin_list(out, "extensions");
    for (size_t i = 0; i < reflection->extensions.count; i++) {
        put_text(out, NULL, reflection->extensions.items[i].name);
    }
    end(out);
    put_texts(out, "other_needs", reflection->other_needs);
    put_texts(out, "needs", reflection->needs);
}

static void add_metadata(Builder *out, const Metadata *metadata) {
    put_int(out, "subgroup_size", metadata->subgroup_size);
    add_axes(out, "tile_size", metadata->tile_size);
    put_text(out, "operation", metadata->operation);
    put_texts(out, "dispatch_keys", metadata->dispatch_keys);
}

static void add_identity(Builder *out, const Shader *shader) {
    put_text(out, "name", shader->variant->name);
    put_text(out, "template", shader->variant->source->stem);
    add_parameters(out, shader->variant);
    add_macros(out, shader->variant);
    if (shader->missing_extension != NULL) {
        put_text(out, "missing_extension", shader->missing_extension);
    } else {
        char *hash = arena_alloc(out->texts, HASH_HEX_SIZE);
        hash_to_hex(shader->module_hash, hash);
        put_int(out, "size", (int64_t)(shader->module.count * sizeof(uint32_t)));
        put_text(out, "hash", hash);
    }
}

static void add_description(Builder *out, const Shader *shader) {
    if (shader->missing_extension == NULL) {
        add_stage(out, shader->reflection);
        add_needs(out, shader->reflection);
        add_declarations(out, shader->reflection);
        add_metadata(out, shader->metadata);
    }
}

static Datum finish(Builder *out) {
    end(out);
    buf_free(&out->text);
    return out->stack.items[0];
}

Datum manifest_entry(Arena *arena, Arena *texts, const Shader *shader) {
    Builder builder = {.arena = arena, .texts = texts};
    begin_dict(&builder, NULL);
    add_identity(&builder, shader);
    add_description(&builder, shader);
    return finish(&builder);
}

static void print_members(Buf *out, Datum dict) {
    for (size_t i = 0; i < dict.list.count; i += 2) {
        json_key(out, dict.list.items[i].string);
        datum_print_json(out, &dict.list.items[i + 1]);
    }
}

void manifest_add_macros(Buf *out, const Variant *variant) {
    Arena arena = {0};
    Builder builder = {.arena = &arena, .texts = &arena};
    begin_dict(&builder, NULL);
    add_macros(&builder, variant);
    print_members(out, finish(&builder));
    arena_free(&arena);
}

void manifest_add_members(Buf *out, const Shader *shader) {
    Arena arena = {0};
    print_members(out, manifest_entry(&arena, &arena, shader));
    arena_free(&arena);
}

void emit_shader_json(Buf *out, const Shader *shader) {
    json_begin_object(out, NULL);
    manifest_add_members(out, shader);
    json_end_object(out);
}

static void print_part(Buf *out, Arena *scratch, const Shader *shader,
                       void (*add)(Builder *, const Shader *)) {
    Builder builder = {.arena = scratch, .texts = scratch};
    begin_dict(&builder, NULL);
    add(&builder, shader);
    print_members(out, finish(&builder));
    arena_reset(scratch);
}

// Most of the text describes declarations, which an edit seldom changes, so the cache keeps that
// for runs of shaders. Returns one line for each of those from `first` to `*after`, which it sets.
static Str describe_run(Arena *arena, Arena *scratch, const EmitRequest *request, size_t first,
                        size_t *after) {
    enum { USUAL_RUN = 64 };
    Hash key = request->program;
    hash_add_text(&key, "manifest");
    // A run ends by a name, so that a shader which comes or goes changes only its own.
    *after = first;
    do {
        hash_add(&key, shader_description_hash(&request->shaders[*after]));
    } while (++*after < request->shader_count &&
             hash_str(str_from(request->shaders[*after].variant->name)).low % USUAL_RUN != 0);
    Cache *cache = request->keep != NULL ? request->cache : NULL;
    Str lines;
    if (!cache_get(cache, arena, key, &lines)) {
        Buf text = {0};
        for (size_t i = first; i < *after; i++) {
            print_part(&text, scratch, &request->shaders[i], add_description);
            buf_add_char(&text, '\n');
        }
        lines = buf_finish(&text, arena);
        cache_put(cache, key, lines);
    }
    return lines;
}

// One shader on each line, so that grep and diff work.
static void add_shaders(Buf *out, const char *key, const EmitRequest *request, bool left_out) {
    Arena arena = {0};
    Arena scratch = {0};
    Str lines = STR("");
    json_begin_list(out, key);
    for (size_t i = 0, after = 0; i < request->shader_count; i++) {
        if (i == after && !left_out) {
            arena_reset(&arena);
            lines = describe_run(&arena, &scratch, request, i, &after);
        }
        Str description = STR("");
        str_next_line(&lines, &description);
        if ((request->shaders[i].missing_extension != NULL) == left_out) {
            json_next_line(out);
            json_begin_object(out, NULL);
            print_part(out, &scratch, &request->shaders[i], add_identity);
            buf_add_text(out, left_out ? "" : ", ");
            buf_add(out, description);
            json_end_object(out);
        }
    }
    json_end_list_of_lines(out);
    arena_free(&scratch);
    arena_free(&arena);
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
