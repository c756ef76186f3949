#include "emit/outputs.h"

typedef struct OutputKind {
    unsigned bit;
    OutputNeeds needs;
    const char *main_file;
    bool (*write)(const EmitRequest *request, Diags *diags);
} OutputKind;

#define AS_ROW(bit, name, needs, main_file, write) {bit, needs, main_file, write},
static const OutputKind kinds[] = {OUTPUT_KINDS(AS_ROW)};

OutputNeeds outputs_needs(unsigned outputs) {
    OutputNeeds most = NEEDS_TEXT;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if ((outputs & kinds[i].bit) && kinds[i].needs > most) {
            most = kinds[i].needs;
        }
    }
    return most;
}

const char *outputs_main_file(Arena *arena, const EmitOptions *options) {
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        const char *file = kinds[i].main_file;
        if ((options->outputs & kinds[i].bit) && file) {
            return file[0] == '*' ? str_format(arena, "%s%s", registry_name(options), file + 1)
                                  : file;
        }
    }
    return NULL;
}

Hash shader_description_hash(const Shader *shader) {
    if (shader->missing_extension != NULL) {
        return hash_str(str_from(shader->missing_extension));
    }
    Hash hash = reflect_hash(NULL, shader->metadata);
    hash_add(&hash, shader->reflection->hash);
    return hash;
}

static Hash file_key(const EmitRequest *request, const char *file_name, Hash recipe) {
    hash_add(&recipe, request->program);
    hash_add_text(&recipe, file_name);
    hash_add_emit_options(&recipe, request->options);
    return recipe;
}

bool emit_keep(const EmitRequest *request, const char *file_name, Hash recipe) {
    Arena arena = {0};
    RecordReader reader = {0};
    bool is_kept =
        request->keep != NULL &&
        cache_get(request->cache, &arena, file_key(request, file_name, recipe), &reader.rest) &&
        request->keep(request->write_context, file_name, record_read_hash(&reader));
    arena_free(&arena);
    return is_kept;
}

void emit_write(const EmitRequest *request, const char *file_name, Hash recipe, Str content) {
    request->write(request->write_context, file_name, content);
    if (request->keep != NULL && request->cache != NULL) {
        Buf record = {0};
        record_add_hash(&record, hash_str(content));
        cache_put(request->cache, file_key(request, file_name, recipe), buf_str(&record));
        buf_free(&record);
    }
}

bool outputs_write(const EmitRequest *request, Diags *diags) {
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if ((request->options.outputs & kinds[i].bit) && !kinds[i].write(request, diags)) {
            return false;
        }
    }
    return true;
}
