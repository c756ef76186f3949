// ExecuTorch's spv.cpp: tables and one loop, since a call for each shader takes a C++ compiler
// many seconds.
#include "emit/executorch.h"

#include "base/map.h"
#include "emit/c_text.h"
#include "emit/code_store.h"
#include "emit/outputs.h"
#include "reflect/search.h"

#include <string.h>

static const char includes[] =
    GENERATED_NOTICE "#include <executorch/backends/vulkan/runtime/api/ShaderRegistry.h>\n"
                     "\n"
                     "#include <stdint.h>\n"
                     "#include <vector>\n";

static const char unpack_includes[] = "\n"
                                      "#include <spvgen/unpack.h>\n"
                                      "#include <stdio.h>\n"
                                      "#include <stdlib.h>\n";

static const char row_types[] = "\n"
                                "namespace {\n"
                                "\n"
                                "using namespace vkcompute;\n"
                                "\n"
                                "// A module, or a pack of them.\n"
                                "struct BlobRow {\n"
                                "  const uint32_t* words;\n"
                                "  uint32_t size;\n"
                                "  uint32_t count;\n"
                                "};\n"
                                "\n"
                                "struct ShaderRow {\n"
                                "  const char* name;\n"
                                "  uint32_t number; // of its module\n"
                                "  uint32_t size;\n"
                                "  uint32_t first_descriptor;\n"
                                "  uint32_t descriptor_count;\n"
                                "  uint32_t tile[3];\n"
                                "  uint32_t flags;\n"
                                "  uint32_t subgroup_size;\n"
                                "};\n"
                                "\n";

static const char plain_code[] = "const uint32_t* code_at(uint32_t number) {\n"
                                 "  return blobs[number].words;\n"
                                 "}\n"
                                 "\n"
                                 "void register_all() {\n";

static const char unpacked_code[] =
    "const uint32_t* code_at(uint32_t number) {\n"
    "  return modules[number].words;\n"
    "}\n"
    "\n"
    "void register_all() {\n"
    "  spvgen_unpacked* next = modules;\n"
    "  for (const BlobRow* pack = blobs; pack->count != 0; next += pack++->count) {\n"
    "    spvgen_unpack_result result =\n"
    "        spvgen_unpack_modules(pack->words, pack->size, 0, pack->count, next);\n"
    "    if (result != SPVGEN_UNPACK_OK) {\n"
    "      fprintf(stderr, \"spv.cpp: %s\\n\", spvgen_unpack_message(result));\n"
    "      abort();\n"
    "    }\n"
    "  }\n";

static const char shader_loop[] =
    "  for (const ShaderRow* row = shaders; row->name != nullptr; row++) {\n"
    "    const VkDescriptorType* first = descriptors + row->first_descriptor;\n"
    "    api::shader_registry().register_shader(vkapi::ShaderInfo(\n"
    "        row->name, code_at(row->number), row->size,\n"
    "        std::vector<VkDescriptorType>(first, first + row->descriptor_count),\n"
    "        {row->tile[0], row->tile[1], row->tile[2]},\n"
    "        (row->flags & 1) != 0, (row->flags & 2) != 0, (row->flags & 4) != 0,\n"
    "        (row->flags & 8) != 0, (row->flags & 16) != 0, (row->flags & 32) != 0,\n"
    "        row->subgroup_size));\n"
    "  }\n";

static const char dispatch_loop[] =
    "  };\n"
    "  for (const auto& row : dispatches) {\n"
    "    api::shader_registry().register_op_dispatch(row.operation, row.key, row.shader);\n"
    "  }\n";

static const char ending[] = "}\n"
                             "\n"
                             "const api::ShaderRegisterInit register_shaders(&register_all);\n"
                             "\n"
                             "} // namespace\n";

static const struct {
    const char *name;
    FeatureId first, last; // the features that it stands for
} flags[EXECUTORCH_FLAG_COUNT] = {
    {"requires_shader_int16", FEATURE_shaderInt16, FEATURE_shaderInt16},
    {"requires_16bit_storage", FEATURE_storageBuffer16BitAccess, FEATURE_storagePushConstant16},
    {"requires_8bit_storage", FEATURE_storageBuffer8BitAccess, FEATURE_storagePushConstant8},
    {"requires_integer_dot_product", FEATURE_shaderIntegerDotProduct,
     FEATURE_shaderIntegerDotProduct},
    {"requires_shader_int64", FEATURE_shaderInt64, FEATURE_shaderInt64},
    {"requires_shader_float64", FEATURE_shaderFloat64, FEATURE_shaderFloat64},
};

const char *executorch_flag_name(unsigned flag) {
    return flags[flag].name;
}

unsigned executorch_flags(const Reflection *reflection) {
    unsigned needed = 0;
    for (unsigned flag = 0; flag < EXECUTORCH_FLAG_COUNT; flag++) {
        uint64_t features = (UINT64_C(2) << flags[flag].last) - (UINT64_C(1) << flags[flag].first);
        needed |= (reflection->features & features) != 0 ? 1U << flag : 0;
    }
    return needed;
}

bool executorch_can_bind(const Shader *shader, Diags *diags) {
    const char *path = shader->variant->source->path;
    for (size_t i = 0; i < shader->reflection->bindings.count; i++) {
        const Binding *binding = &shader->reflection->bindings.items[i];
        const spvgen_binding *info = &binding->info;
        if (binding->properties[SPVGEN_BINDING_UNUSED] != 0 ||
            (info->set == 0 && info->binding == i && info->count == 1)) {
            continue;
        }
        Loc loc = search_declaration(path, shader->expansion, (Search){info->name, NULL});
        loc.path = path;
        Diag *diag =
            info->count != 1
                ? diag_error(diags, loc, "ExecuTorch cannot bind '%s', an array of descriptors",
                             info->name)
                : diag_error(diags, loc,
                             "'%s' has set %u, binding %u, but ExecuTorch would give its "
                             "descriptor to set 0, binding %zu",
                             info->name, (unsigned)info->set, (unsigned)info->binding, i);
        diag_note(diags, diag, NO_LOC,
                  "spv.cpp needs single descriptors in set 0, numbered from 0 without gaps");
        return false;
    }
    return true;
}

typedef struct Writer {
    const EmitRequest *request;
    CodeStore store;
    const char **ids; // NULL for a shader that was left out
    Buf out;
} Writer;

static bool choose_ids(Writer *writer, Diags *diags) {
    Arena *arena = &writer->store.arena;
    writer->ids = ARENA_ARRAY(arena, const char *, writer->request->shader_count);
    size_t errors_before = diags->error_count;
    Map owners = {0};
    for (size_t i = 0; i < writer->request->shader_count; i++) {
        const Shader *shader = &writer->request->shaders[i];
        const Variant *variant = shader->variant;
        char *id = str_copy(arena, str_from(variant->name));
        for (char *dot = strchr(id, '.'); dot != NULL; dot = strchr(dot, '.')) {
            *dot = '_';
        }
        const Variant *owner = map_get(&owners, str_from(id));
        if (!str_is_identifier(str_from(id))) {
            diag_error(diags, variant->origin,
                       "spv.cpp cannot register '%s': its name must be a C identifier",
                       variant->name);
        } else if (owner != NULL) {
            Diag *diag = diag_error(diags, variant->origin,
                                    "spv.cpp would register both '%s' and '%s' as '%s'",
                                    owner->name, variant->name, id);
            diag_note(diags, diag, owner->origin, "'%s' is defined here", owner->name);
        }
        map_put(arena, &owners, str_from(id), variant);
        writer->ids[i] = shader->missing_extension == NULL ? id : NULL;
    }
    return diags->error_count == errors_before;
}

// Several of these files may be linked together, and the assembler's symbol is not local.
static const char *unique_symbol(Writer *writer) {
    Hash hash = {0};
    hash_add_int(&hash, writer->request->options.compress);
    for (size_t i = 0; i < writer->request->shader_count; i++) {
        if (writer->ids[i] != NULL) {
            hash_add_text(&hash, writer->ids[i]);
            hash_add(&hash, writer->request->shaders[i].module_hash);
        }
    }
    char hex[HASH_HEX_SIZE];
    hash_to_hex(hash, hex);
    return str_format(&writer->store.arena, "spvgen_code_%s", hex);
}

// Plain words get an array for each blob, the form that ExecuTorch already builds with MSVC. The
// fast form has a single one, which is `symbol`.
static void add_code(Writer *writer, const char *symbol) {
    const Part *part = &writer->store.parts[0];
    WordArray array = {symbol != NULL ? EMBED_FAST : EMBED_WORDS, symbol, true};
    buf_add_char(&writer->out, '\n');
    if (array.embedding == EMBED_WORDS) {
        for (size_t i = 0; i < part->blobs.count; i++) {
            array.symbol = str_format(&writer->store.arena, "code_%zu", i);
            c_add_words(&writer->out, &array, &part->blobs.items[i], 1);
        }
        return;
    }
    buf_add_text(&writer->out, c_internal_macro);
    buf_add_text(&writer->out, "\nextern \"C\" {\n");
    c_add_words(&writer->out, &array, part->blobs.items, part->blobs.count);
    buf_add_text(&writer->out, "}\n");
}

static void add_blob_rows(Writer *writer, const char *symbol) {
    const Part *part = &writer->store.parts[0];
    Buf *out = &writer->out;
    buf_add_text(out, "const BlobRow blobs[] = {\n");
    size_t modules = 0;
    for (size_t i = 0; i < part->blobs.count; i++) {
        const Blob *blob = part->blobs.items[i];
        if (symbol != NULL) {
            buf_printf(out, "  {%s + %lu", symbol, (unsigned long)blob->offset / 4);
        } else {
            buf_printf(out, "  {code_%zu", i);
        }
        buf_printf(out, ", %lu, %zu},\n", (unsigned long)blob->size, blob->shaders.count);
        modules += blob->shaders.count;
    }
    buf_add_text(out, "  {nullptr, 0, 0}};\n\n");
    if (writer->request->options.compress) {
        buf_printf(out, "spvgen_unpacked modules[%zu];\n\n", modules + 1);
    }
}

static void add_capitals(Buf *out, const char *text) {
    for (; *text != 0; text++) {
        buf_add_char(out, (char)(*text >= 'a' && *text <= 'z' ? *text - 'a' + 'A' : *text));
    }
}

// An extension's types go by number, which needs no recent Vulkan header.
static void add_descriptor(Buf *out, spvgen_binding_type type) {
    if (type > SPVGEN_BINDING_INPUT_ATTACHMENT) {
        buf_printf(out, "  VkDescriptorType(%lu),\n", (unsigned long)type);
    } else {
        buf_add_text(out, "  VK_DESCRIPTOR_TYPE_");
        add_capitals(out, spvgen_binding_type_name(type));
        buf_add_text(out, ",\n");
    }
}

// Lists each distinct layout once, and returns where each shader's begins.
static const size_t *add_descriptors(Writer *writer) {
    Arena *arena = &writer->store.arena;
    size_t *firsts = ARENA_ARRAY(arena, size_t, writer->request->shader_count);
    Map layouts = {0};
    size_t listed = 0;
    buf_add_text(&writer->out, "const VkDescriptorType descriptors[] = {\n");
    for (size_t i = 0; i < writer->request->shader_count; i++) {
        const Reflection *reflection = writer->request->shaders[i].reflection;
        if (writer->ids[i] == NULL || reflection->bindings.count == 0) {
            continue;
        }
        size_t count = reflection->bindings.count;
        spvgen_binding_type *types = ARENA_ARRAY(arena, spvgen_binding_type, count);
        for (size_t k = 0; k < count; k++) {
            types[k] = reflection->bindings.items[k].info.type;
        }
        Str layout = {(const char *)types, count * sizeof *types};
        const size_t *known = map_get(&layouts, layout);
        firsts[i] = known != NULL ? *known : listed;
        if (known == NULL) {
            map_put(arena, &layouts, layout, &firsts[i]);
            for (size_t k = 0; k < count; k++, listed++) {
                add_descriptor(&writer->out, types[k]);
            }
        }
    }
    buf_add_text(&writer->out, "  VkDescriptorType()};\n\n");
    return firsts;
}

static void add_shader_rows(Writer *writer, const size_t *first_descriptors) {
    buf_add_text(&writer->out, "const ShaderRow shaders[] = {\n");
    for (size_t i = 0; i < writer->request->shader_count; i++) {
        if (writer->ids[i] == NULL) {
            continue;
        }
        const Shader *shader = &writer->request->shaders[i];
        const Metadata *metadata = shader->metadata;
        const Placement *original = writer->store.placements[i].original;
        size_t module = original->blob->first_module + original->index;
        buf_printf(&writer->out, "  {\"%s\", %zu, %zu, %zu, %zu, {%lu, %lu, %lu}, %u, %lu},\n",
                   writer->ids[i], module, shader->module.count * sizeof(uint32_t),
                   first_descriptors[i], shader->reflection->bindings.count,
                   (unsigned long)metadata->tile_size[0], (unsigned long)metadata->tile_size[1],
                   (unsigned long)metadata->tile_size[2], executorch_flags(shader->reflection),
                   (unsigned long)metadata->subgroup_size);
    }
    buf_add_text(&writer->out, "  {nullptr, 0, 0, 0, 0, {0, 0, 0}, 0, 0}};\n\n");
}

static void add_dispatches(Writer *writer) {
    Buf *out = &writer->out;
    bool any = false;
    for (size_t i = 0; i < writer->request->shader_count; i++) {
        const Metadata *metadata = writer->request->shaders[i].metadata;
        for (size_t k = 0; writer->ids[i] != NULL && k < metadata->dispatch_keys.count; k++) {
            if (!any) {
                buf_add_text(out, "  static const struct {\n    const char* operation;\n"
                                  "    api::DispatchKey key;\n    const char* shader;\n"
                                  "  } dispatches[] = {\n");
                any = true;
            }
            buf_printf(out, "    {\"%s\", api::DispatchKey::", metadata->operation);
            add_capitals(out, metadata->dispatch_keys.items[k]);
            buf_printf(out, ", \"%s\"},\n", writer->ids[i]);
        }
    }
    buf_add_text(out, any ? dispatch_loop : "");
}

// The tables are made first: they are short, and tell whether the code needs to be written at all.
static void write_file(Writer *writer) {
    const EmitRequest *request = writer->request;
    const Part *part = &writer->store.parts[0];
    bool compress = request->options.compress;
    bool is_fast = embedding_resolve(request->options.embedding) == EMBED_FAST;
    const char *symbol = is_fast ? unique_symbol(writer) : NULL;
    buf_add_text(&writer->out, row_types);
    add_shader_rows(writer, add_descriptors(writer));
    add_blob_rows(writer, symbol);
    buf_add_text(&writer->out, compress ? unpacked_code : plain_code);
    buf_add_text(&writer->out, shader_loop);
    add_dispatches(writer);
    buf_add_text(&writer->out, ending);
    Str tables = buf_finish(&writer->out, &writer->store.arena);
    Hash recipe = hash_str(tables);
    for (size_t i = 0; i < part->blobs.count; i++) {
        hash_add(&recipe, part->blobs.items[i]->hash);
    }
    if (!emit_keep(request, "spv.cpp", recipe)) {
        buf_add_text(&writer->out, includes);
        buf_add_text(&writer->out, compress ? unpack_includes : "");
        add_code(writer, symbol);
        buf_add(&writer->out, tables);
        emit_write(request, "spv.cpp", recipe, buf_str(&writer->out));
    }
}

// ExecuTorch runs only compute shaders, and only their entry point `main`.
static bool check_shaders(const EmitRequest *request, Diags *diags) {
    size_t errors_before = diags->error_count;
    for (size_t i = 0; i < request->shader_count; i++) {
        const Shader *shader = &request->shaders[i];
        if (shader->missing_extension != NULL) {
            continue;
        }
        const SourceFile *source = shader->variant->source;
        spvgen_stage stage = shader->reflection->stage;
        diags->variant = shader->variant->name;
        if (stage != SPVGEN_STAGE_COMPUTE) {
            diag_error(diags, FILE_LOC(source->path),
                       "spv.cpp can hold only compute shaders, and this one's stage is %s",
                       spvgen_stage_name(stage));
        } else if (strcmp(shader->reflection->entry_point, "main") != 0) {
            diag_error(diags, FILE_LOC(source->path),
                       "ExecuTorch runs the entry point 'main', and this one is '%s'",
                       shader->reflection->entry_point);
        } else {
            executorch_can_bind(shader, diags);
        }
    }
    diags->variant = NULL;
    return diags->error_count == errors_before;
}

bool emit_executorch(const EmitRequest *request, Diags *diags) {
    Writer writer = {.request = request};
    bool built = check_shaders(request, diags) &&
                 code_store_build(&writer.store, request, 1, diags) && choose_ids(&writer, diags);
    if (built) {
        write_file(&writer);
    }
    buf_free(&writer.out);
    code_store_free(&writer.store);
    return built;
}
