// The C registry. Names and descriptions go into NAME.c and the code into NAME_<n>.c, which include
// nothing of ours, so that an edit to a shader's code recompiles one small file.
#include "base/parallel.h"
#include "emit/c_header.h"
#include "emit/c_text.h"
#include "emit/code_store.h"
#include "emit/manifest.h"
#include "emit/outputs.h"
#include "emit/tables.h"

// The files, in the order in which they are started: the data files follow these.
enum { FILE_MANIFEST, FILE_INDEX, FILE_HEADER, FIRST_PART_FILE };

typedef struct Registry {
    const EmitRequest *request;
    const char *name;
    CodeStore store;
    const Shader **by_name;
    Buf *texts; // one for each worker, reused because fresh pages are slow
} Registry;

static void add_slot(Buf *out, const Placement *placement) {
    uint32_t slot[SPVGEN_SLOT_WORDS] = {0};
    const Placement *original = placement->original;
    if (original->part == placement->part) {
        slot[SPVGEN_SLOT_OFFSET] = original->blob->offset;
        slot[SPVGEN_SLOT_SIZE] = original->blob->size;
        slot[SPVGEN_SLOT_INDEX] = original->index;
    } else {
        slot[SPVGEN_SLOT_OFFSET] = original->part;
        slot[SPVGEN_SLOT_INDEX] = original->slot;
    }
    for (size_t i = 0; i < SPVGEN_SLOT_WORDS; i++) {
        buf_add_int(out, slot[i]);
        buf_add_char(out, ',');
    }
    buf_add_char(out, '\n');
}

static void render_part(Buf *out, Arena *scratch, const Registry *registry, size_t number) {
    const Part *part = &registry->store.parts[number];
    buf_add_text(out, GENERATED_NOTICE "#include <stdint.h>\n\n");
    buf_add_text(out, c_internal_macro);
    // A linker that looks for this symbol in an LTO archive also gets the assembler's, which the
    // archive's index does not list.
    c_add_template(out,
                   BEGIN_C_LINKAGE "SPVGEN_INTERNAL const uint32_t @[];\n"
                                   "const uint32_t @[] = {\n",
                   str_format(scratch, "%s_slots_%zu", registry->name, number));
    for (size_t i = 0; i < part->slots.count; i++) {
        add_slot(out, part->slots.items[i]);
    }
    buf_add_text(out, "0};\n\n");

    WordArray array = {embedding_resolve(registry->request->options.embedding),
                       str_format(scratch, "%s_code_%zu", registry->name, number), false};
    c_add_words(out, &array, part->blobs.items, part->blobs.count);
    buf_add_text(out, END_C_LINKAGE);
}

static Hash part_recipe(const Registry *registry, size_t number) {
    const Part *part = &registry->store.parts[number];
    Buf slots = {0};
    for (size_t i = 0; i < part->slots.count; i++) {
        add_slot(&slots, part->slots.items[i]);
    }
    Hash recipe = hash_str(buf_str(&slots));
    buf_free(&slots);
    for (size_t i = 0; i < part->blobs.count; i++) {
        hash_add(&recipe, part->blobs.items[i]->hash);
    }
    return recipe;
}

static void add_part_list(Buf *out, const Registry *registry) {
    const char *name = registry->name;
    buf_add_text(out, c_internal_macro);
    buf_add_text(out, BEGIN_C_LINKAGE);
    for (unsigned i = 0; i < registry->store.part_count; i++) {
        buf_printf(out, "SPVGEN_INTERNAL const uint32_t %s_code_%u[];\n", name, i);
        buf_printf(out, "SPVGEN_INTERNAL const uint32_t %s_slots_%u[];\n", name, i);
    }
    buf_add_text(out, END_C_LINKAGE);
    c_add_template(out, "\nstatic const spvgen_part @_parts[] = {\n", name);
    for (unsigned i = 0; i < registry->store.part_count; i++) {
        buf_printf(out, "    {%s_code_%u, %s_slots_%u, %zu},\n", name, i, name, i,
                   registry->store.parts[i].slots.count);
    }
    buf_add_text(out, "};\n\n");
}

static void add_tables(Buf *out, const Registry *registry, const Tables *tables) {
    c_add_template(out, "static const unsigned char @_records[] = {\n", registry->name);
    c_add_bytes(out, buf_str(&tables->records.bytes));
    c_add_template(out, "0};\n\nstatic const unsigned char @_strings[] = {\n", registry->name);
    c_add_bytes(out, buf_str(&tables->strings.bytes));
    c_add_template(out,
                   "0};\n\nstatic const spvgen_tables @_tables = {\n"
                   "    @_records, (const char *)@_strings, @_parts, ",
                   registry->name);
    buf_printf(out, "%d};\n\n", registry->request->options.compress);
}

static void add_shader_row(Buf *out, const Registry *registry, const Shader *shader,
                           uint32_t record) {
    const Placement *placement = &registry->store.placements[shader - registry->request->shaders];
    buf_add_text(out, "    {");
    c_add_string(out, shader->variant->name);
    c_add_template(out, ", &@_tables, ", registry->name);
    buf_add_int(out, record);
    buf_add_text(out, ", ");
    if (placement->slot == SPVGEN_NO_SLOT) {
        buf_add_text(out, "SPVGEN_NO_SLOT");
    } else {
        buf_add_int(out, registry->store.parts[placement->part].first_slot + placement->slot);
    }
    buf_add_text(out, "},\n");
}

static void render_index(Buf *out, Arena *scratch, const Registry *registry) {
    size_t count = registry->request->shader_count;
    c_add_template(out, GENERATED_NOTICE "#include \"@.h\"\n\n", registry->name);
    if (count == 0) {
        c_add_template(out, "const spvgen_registry @ = {NULL, 0};\n", registry->name);
        return;
    }
    Tables tables = {0};
    uint32_t *records = ARENA_ARRAY(scratch, uint32_t, count);
    for (size_t i = 0; i < count; i++) {
        records[i] = tables_add_shader(&tables, registry->by_name[i]);
    }
    add_part_list(out, registry);
    add_tables(out, registry, &tables);
    tables_free(&tables);

    c_add_template(out, "static const spvgen_shader @_shaders[] = {\n", registry->name);
    for (size_t i = 0; i < count; i++) {
        add_shader_row(out, registry, registry->by_name[i], records[i]);
    }
    c_add_template(out, "};\n\nconst spvgen_registry @ = {@_shaders, @_shader_count};\n",
                   registry->name);
}

static Hash index_recipe(const Registry *registry) {
    Buf recipe = {0};
    for (unsigned i = 0; i < registry->store.part_count; i++) {
        record_add_int(&recipe, registry->store.parts[i].slots.count);
    }
    for (size_t i = 0; i < registry->request->shader_count; i++) {
        const Shader *shader = &registry->request->shaders[i];
        record_add_text(&recipe, shader->variant->name);
        record_add_text(&recipe, shader->variant->source->stem);
        record_add_hash(&recipe, shader_description_hash(shader));
        record_add_int(&recipe, registry->store.placements[i].part);
        record_add_int(&recipe, registry->store.placements[i].slot);
    }
    Hash hash = hash_str(buf_str(&recipe));
    buf_free(&recipe);
    return hash;
}

static void write_file(void *context, size_t file, unsigned worker, Arena *scratch) {
    const Registry *registry = context;
    const EmitRequest *request = registry->request;
    Buf text = registry->texts[worker];
    text.len = 0;
    const char *stem = registry->name;
    if (file == FILE_MANIFEST) {
        manifest_render(&text, stem, request);
        request->write(request->write_context, str_format(scratch, "%s.json", stem),
                       buf_str(&text));
    } else if (file == FILE_INDEX) {
        const char *name = str_format(scratch, "%s.c", stem);
        Hash recipe = index_recipe(registry);
        if (!emit_keep(request, name, recipe)) {
            render_index(&text, scratch, registry);
            emit_write(request, name, recipe, buf_str(&text));
        }
    } else if (file == FILE_HEADER) {
        const char *name = str_format(scratch, "%s.h", stem);
        Hash recipe = c_header_recipe(registry->by_name, request->shader_count);
        if (!emit_keep(request, name, recipe)) {
            c_header_render(&text, scratch, stem, registry->by_name, request->shader_count);
            emit_write(request, name, recipe, buf_str(&text));
        }
    } else {
        const char *name = str_format(scratch, "%s_%zu.c", stem, file - FIRST_PART_FILE);
        Hash recipe = part_recipe(registry, file - FIRST_PART_FILE);
        if (!emit_keep(request, name, recipe)) {
            render_part(&text, scratch, registry, file - FIRST_PART_FILE);
            emit_write(request, name, recipe, buf_str(&text));
        }
    }
    registry->texts[worker] = text;
}

static void write_files(Registry *registry) {
    const EmitRequest *request = registry->request;
    Arena *arena = &registry->store.arena;
    registry->by_name = shaders_by_name(arena, request);

    unsigned workers = parallel_worker_count(request->jobs);
    registry->texts = ARENA_ARRAY(arena, Buf, workers);
    parallel_for(workers, FIRST_PART_FILE + (size_t)registry->store.part_count, write_file,
                 registry);
    for (unsigned i = 0; i < workers; i++) {
        buf_free(&registry->texts[i]);
    }
}

bool emit_c_registry(const EmitRequest *request, Diags *diags) {
    Registry registry = {.request = request, .name = registry_name(&request->options)};
    bool built = emit_check_name(&request->options, diags) &&
                 code_store_build(&registry.store, request, request->options.parts, diags);
    if (built) {
        write_files(&registry);
    }
    code_store_free(&registry.store);
    return built;
}
