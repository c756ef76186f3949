#include "emit/tables.h"

#include "emit/code_store.h"
#include "emit/leb128.h"
#include "emit/outputs.h"
#include "spirv/data_format.h"

#include <stdlib.h>
#include <string.h>

static uint32_t pool_intern(Arena *arena, Pool *pool, Str bytes) {
    const uint32_t *known = map_get(&pool->offsets, bytes);
    if (known != NULL) {
        return *known;
    }
    uint32_t offset = (uint32_t)pool->bytes.len;
    Str key = {arena_copy(arena, bytes.ptr, bytes.len), bytes.len};
    map_put(arena, &pool->offsets, key, arena_copy(arena, &offset, sizeof offset));
    buf_add(&pool->bytes, bytes);
    return offset;
}

static void add_number(Tables *tables, uint64_t number) {
    add_leb128(&tables->pending, number);
}

static uint32_t intern_string(Tables *tables, const char *text) {
    return text != NULL
               ? pool_intern(&tables->arena, &tables->strings, (Str){text, strlen(text) + 1})
               : 0;
}

static void add_string(Tables *tables, const char *text) {
    add_number(tables, intern_string(tables, text));
}

static size_t begin_record(const Tables *tables) {
    return tables->pending.len;
}

static size_t begin_list(Tables *tables, size_t count) {
    size_t start = begin_record(tables);
    add_number(tables, count);
    return start;
}

static uint32_t take_record(Tables *tables, size_t start) {
    Str record = str_skip(buf_str(&tables->pending), start);
    tables->pending.len = start;
    return pool_intern(&tables->arena, &tables->records, record);
}

// Replaces the record with a reference to it, in the one that was begun before it.
static void end_record(Tables *tables, size_t start) {
    add_number(tables, take_record(tables, start));
}

static void add_record(Tables *tables, const uint32_t *numbers, size_t count) {
    size_t start = begin_record(tables);
    for (size_t i = 0; i < count; i++) {
        add_number(tables, numbers[i]);
    }
    end_record(tables, start);
}

// For the lists in which a missing number reads as 0. Returns a reference to it.
static uint32_t intern_short_list(Tables *tables, const uint32_t *numbers, size_t count) {
    while (count > 0 && numbers[count - 1] == 0) {
        count--;
    }
    if (count == 0) {
        return 0;
    }
    size_t list = begin_list(tables, count);
    for (size_t i = 0; i < count; i++) {
        add_number(tables, numbers[i]);
    }
    return take_record(tables, list);
}

static void add_members(Tables *tables, const spvgen_member *members, size_t count) {
    size_t list = begin_list(tables, count);
    for (size_t i = 0; i < count; i++) {
        const spvgen_member *member = &members[i];
        size_t record = begin_record(tables);
        add_string(tables, member->name);
        add_number(tables, member->offset);
        const uint32_t type[] = {(uint32_t)member->scalar, member->components, member->columns,
                                 member->matrix_stride,    member->row_major,  member->array_count,
                                 member->array_stride,     member->size};
        add_record(tables, type, COUNT_OF(type));
        end_record(tables, record);
    }
    end_record(tables, list);
}

static void add_bindings(Tables *tables, const Reflection *reflection) {
    size_t list = begin_list(tables, reflection->bindings.count);
    for (size_t i = 0; i < reflection->bindings.count; i++) {
        const spvgen_binding *binding = &reflection->bindings.items[i].info;
        size_t record = begin_record(tables);
        add_members(tables, reflection->bindings.items[i].members, binding->member_count);
        add_string(tables, binding->name);
        add_number(tables, binding->set);
        add_number(tables, binding->binding);
        const uint32_t type[] = {(uint32_t)binding->type, (uint32_t)binding->access,
                                 binding->count,          (uint32_t)binding->scalar,
                                 binding->components,     binding->stride,
                                 binding->min_size,       (uint32_t)binding->image_dimension,
                                 binding->image_arrayed,  binding->image_format};
        add_record(tables, type, COUNT_OF(type));
        end_record(tables, record);
    }
    end_record(tables, list);
}

static void add_spec_constants(Tables *tables, const Reflection *reflection) {
    size_t list = begin_list(tables, reflection->spec_constants.count);
    for (size_t i = 0; i < reflection->spec_constants.count; i++) {
        const spvgen_spec_constant *constant = &reflection->spec_constants.items[i];
        size_t record = begin_record(tables);
        add_string(tables, constant->name);
        add_number(tables, constant->id);
        add_number(tables, (uint32_t)constant->scalar);
        add_number(tables, constant->default_bits);
        end_record(tables, record);
    }
    end_record(tables, list);
}

static void add_extensions(Tables *tables, const Reflection *reflection) {
    size_t list = begin_list(tables, reflection->extensions.count);
    for (size_t i = 0; i < reflection->extensions.count; i++) {
        size_t record = begin_record(tables);
        add_string(tables, reflection->extensions.items[i].name);
        add_number(tables, reflection->extensions.items[i].core_version);
        end_record(tables, record);
    }
    end_record(tables, list);
}

static uint32_t intern_strings(Tables *tables, const StringList *strings) {
    size_t list = begin_list(tables, strings->count);
    for (size_t i = 0; i < strings->count; i++) {
        add_string(tables, strings->items[i]);
    }
    return take_record(tables, list);
}

static void add_sizes(Tables *tables, const Reflection *reflection, const Metadata *metadata) {
    size_t record = begin_record(tables);
    for (size_t axis = 0; axis < 3; axis++) {
        add_number(tables, reflection->workgroup_size[axis]);
        add_number(tables, (uint32_t)(reflection->workgroup_spec_ids[axis] + 1));
        add_number(tables, metadata->tile_size[axis]);
    }
    add_number(tables, reflection->push_constant_size);
    add_number(tables, reflection->shared_memory_size);
    add_number(tables, metadata->subgroup_size);
    add_string(tables, metadata->operation);
    end_record(tables, record);
}

static void add_needs(Tables *tables, const Reflection *reflection) {
    size_t record = begin_record(tables);
    add_number(tables, reflection->vulkan_version);
    add_number(tables, 0); // unused
    add_number(tables, reflection->subgroup_operations);
    end_record(tables, record);
}

static uint32_t intern_variables(Tables *tables, const Variables *variables) {
    size_t list = begin_list(tables, variables->count);
    for (size_t i = 0; i < variables->count; i++) {
        const spvgen_variable *variable = &variables->items[i];
        const uint32_t numbers[] = {variable->location,         variable->component,
                                    (uint32_t)variable->scalar, variable->components,
                                    variable->columns,          variable->array_count,
                                    variable->vertex_count,     variable->location_count,
                                    variable->format,           variable->flags};
        size_t record = begin_record(tables);
        add_string(tables, variable->name);
        add_number(tables, intern_short_list(tables, numbers, COUNT_OF(numbers)));
        end_record(tables, record);
    }
    return take_record(tables, list);
}

static uint32_t intern_binding_properties(Tables *tables, const Reflection *reflection) {
    size_t count = reflection->bindings.count;
    uint32_t *lists = ARENA_ARRAY(&tables->arena, uint32_t, count);
    for (size_t i = 0; i < count; i++) {
        lists[i] = intern_short_list(tables, reflection->bindings.items[i].properties,
                                     SPVGEN_BINDING_PROPERTY_COUNT);
    }
    return intern_short_list(tables, lists, count);
}

static void add_details(Tables *tables, const Reflection *reflection) {
    const char *entry_point = reflection->entry_point;
    uint32_t details[SPVGEN_DETAIL_COUNT] = {0};
    details[SPVGEN_DETAIL_NEEDS] = intern_strings(tables, &reflection->needs);
    details[SPVGEN_DETAIL_BINDING_PROPERTIES] = intern_binding_properties(tables, reflection);
    details[SPVGEN_DETAIL_STAGE] = (uint32_t)reflection->stage;
    details[SPVGEN_DETAIL_INPUTS] = intern_variables(tables, &reflection->inputs);
    details[SPVGEN_DETAIL_OUTPUTS] = intern_variables(tables, &reflection->outputs);
    details[SPVGEN_DETAIL_PAYLOAD_SIZE] = reflection->payload_size;
    details[SPVGEN_DETAIL_PAYLOAD_TYPE] = reflection->payload_type;
    if (entry_point != NULL && strcmp(entry_point, "main") != 0) {
        details[SPVGEN_DETAIL_ENTRY_POINT] = intern_string(tables, entry_point);
    }
    add_number(tables, intern_short_list(tables, details, COUNT_OF(details)));
}

static int compare_names(const void *left, const void *right) {
    const Shader *const *a = left;
    const Shader *const *b = right;
    return strcmp((*a)->variant->name, (*b)->variant->name);
}

const Shader **shaders_by_name(Arena *arena, const EmitRequest *request) {
    const Shader **sorted = ARENA_ARRAY(arena, const Shader *, request->shader_count);
    for (size_t i = 0; i < request->shader_count; i++) {
        sorted[i] = &request->shaders[i];
    }
    qsort(sorted, request->shader_count, sizeof *sorted, compare_names);
    return sorted;
}

static void begin_tables(Tables *tables) {
    buf_add_char(&tables->strings.bytes, SPVGEN_NEWEST_FORMAT - 1);
    take_record(tables, begin_list(tables, 0)); // record 0
}

uint32_t tables_add_shader(Tables *tables, const Shader *shader) {
    static const Reflection no_reflection;
    static const Metadata no_metadata;
    bool is_left_out = shader->missing_extension != NULL;
    const Reflection *reflection = is_left_out ? &no_reflection : shader->reflection;
    const Metadata *metadata = is_left_out ? &no_metadata : shader->metadata;

    if (tables->strings.bytes.len == 0) {
        begin_tables(tables);
    }
    // In the order of enum spvgen_field, and then the details.
    size_t record = begin_list(tables, SPVGEN_FIELD_COUNT + 1);
    add_string(tables, shader->variant->source->stem);
    add_string(tables, shader->missing_extension);
    add_bindings(tables, reflection);
    add_members(tables, reflection->push_constants.items, reflection->push_constants.count);
    add_spec_constants(tables, reflection);
    add_extensions(tables, reflection);
    add_number(tables, 0); // unused
    add_number(tables, intern_strings(tables, &metadata->dispatch_keys));
    add_sizes(tables, reflection, metadata);
    add_needs(tables, reflection);
    add_details(tables, reflection);
    return take_record(tables, record);
}

void tables_free(Tables *tables) {
    buf_free(&tables->records.bytes);
    buf_free(&tables->strings.bytes);
    buf_free(&tables->pending);
    arena_free(&tables->arena);
}

const spvgen_shader *emit_shader_in_memory(Arena *arena, const Shader *shader) {
    struct Single {
        spvgen_shader shader;
        spvgen_tables tables;
        spvgen_part part;
        uint32_t slot[SPVGEN_SLOT_WORDS];
    } *single = ARENA_NEW(arena, struct Single);
    Tables tables = {0};
    uint32_t record = tables_add_shader(&tables, shader);
    single->slot[SPVGEN_SLOT_SIZE] = (uint32_t)(shader->module.count * sizeof(uint32_t));
    single->part = (spvgen_part){shader->module.words, single->slot, 1};
    single->tables = (spvgen_tables){
        .records = arena_copy(arena, tables.records.bytes.data, tables.records.bytes.len),
        .strings = arena_copy(arena, tables.strings.bytes.data, tables.strings.bytes.len),
        .parts = &single->part,
    };
    single->shader = (spvgen_shader){
        .name = str_copy(arena, str_from(shader->variant->name)),
        .tables = &single->tables,
        .record = record,
        .slot = shader->missing_extension != NULL ? SPVGEN_NO_SLOT : 0,
    };
    tables_free(&tables);
    return &single->shader;
}

// The registry as one file that a program loads while it runs: see spirv/data_format.h.

static void pad_to_words(Buf *out) {
    while (out->len % sizeof(uint32_t) != 0) {
        buf_add_char(out, '\0');
    }
}

static void add_shaders(Buf *out, Tables *tables, CodeStore *store, const EmitRequest *request) {
    size_t count = request->shader_count;
    const Shader **by_name = shaders_by_name(&store->arena, request);
    DataShader *rows = ARENA_ARRAY(&store->arena, DataShader, count);
    for (size_t i = 0; i < count; i++) {
        rows[i].record = tables_add_shader(tables, by_name[i]);
        rows[i].slot = store->placements[by_name[i] - request->shaders].slot;
    }
    for (size_t i = 0; i < count; i++) {
        const char *name = by_name[i]->variant->name;
        rows[i].name = (uint32_t)tables->strings.bytes.len;
        buf_add_bytes(&tables->strings.bytes, name, strlen(name) + 1);
    }
    buf_add_bytes(out, rows, count * sizeof *rows);
}

// Returns the size of the code.
static size_t add_slots_and_code(Buf *out, const Part *part) {
    for (size_t i = 0; i < part->slots.count; i++) {
        const Placement *original = part->slots.items[i]->original;
        const uint32_t slot[SPVGEN_SLOT_WORDS] = {[SPVGEN_SLOT_OFFSET] = original->blob->offset,
                                                  [SPVGEN_SLOT_SIZE] = original->blob->size,
                                                  [SPVGEN_SLOT_INDEX] = original->index};
        buf_add_bytes(out, slot, sizeof slot);
    }
    size_t start = out->len;
    for (size_t i = 0; i < part->blobs.count; i++) {
        const Spirv data = part->blobs.items[i]->data;
        buf_add_bytes(out, data.words, data.count * sizeof *data.words);
    }
    return out->len - start;
}

static void render_data_file(Buf *out, CodeStore *store, const EmitRequest *request) {
    DataHeader header = {.version = DATA_VERSION,
                         .compressed = request->options.compress,
                         .shader_count = (uint32_t)request->shader_count,
                         .slot_count = (uint32_t)store->parts[0].slots.count};
    memcpy(header.magic, DATA_MAGIC, sizeof header.magic);
    buf_add_bytes(out, &header, sizeof header);

    Tables tables = {0};
    add_shaders(out, &tables, store, request);
    header.code_size = (uint32_t)add_slots_and_code(out, &store->parts[0]);
    pad_to_words(&tables.records.bytes);
    pad_to_words(&tables.strings.bytes);
    header.records_size = (uint32_t)tables.records.bytes.len;
    header.strings_size = (uint32_t)tables.strings.bytes.len;
    buf_add(out, buf_str(&tables.records.bytes));
    buf_add(out, buf_str(&tables.strings.bytes));
    tables_free(&tables);

    memcpy(out->data, &header, sizeof header);
    data_checksum(out->data, out->len, header.checksum);
    memcpy(out->data, &header, sizeof header);
}

bool emit_data_file(const EmitRequest *request, Diags *diags) {
    CodeStore store;
    bool built = code_store_build(&store, request, 1, diags);
    if (built) {
        Buf file = {0};
        render_data_file(&file, &store, request);
        request->write(request->write_context,
                       str_format(&store.arena, "%s.spvreg", registry_name(&request->options)),
                       buf_str(&file));
        buf_free(&file);
    }
    code_store_free(&store);
    return built;
}
