#include "diff/manifest.h"

#include "emit/manifest.h"
#include "os/os.h"
#include "source/source.h"

#include <stdlib.h>
#include <string.h>

enum { READABLE_FORMAT = 1, MAX_BYTES = 1 << 30 };

static const char *text_of(Arena *arena, const Datum *value);

static int compare_texts(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

// An object's members are sorted, since their order means nothing. A scalar is a list of itself.
static StringList items_of(Arena *arena, const Datum *value) {
    StringList items = {0};
    if (value->kind < DATUM_LIST) {
        const char *text = text_of(arena, value);
        VEC_PUSH(arena, &items, text);
        return items;
    }
    bool is_dict = value->kind == DATUM_DICT;
    for (size_t i = is_dict; i < value->list.count; i += is_dict ? 2 : 1) {
        const char *text = text_of(arena, &value->list.items[i]);
        if (is_dict) {
            text = str_format(arena, "%.*s: %s", STR_ARG(value->list.items[i - 1].string), text);
        }
        VEC_PUSH(arena, &items, text);
    }
    if (is_dict && items.count > 0) {
        qsort(items.items, items.count, sizeof *items.items, compare_texts);
    }
    return items;
}

static const char *text_of(Arena *arena, const Datum *value) {
    Buf text = {0};
    if (value->kind < DATUM_LIST) {
        datum_print_json(&text, value);
    } else {
        StringList items = items_of(arena, value);
        buf_add_char(&text, value->kind == DATUM_DICT ? '{' : '[');
        for (size_t i = 0; i < items.count; i++) {
            buf_add_text(&text, i ? ", " : "");
            buf_add_text(&text, items.items[i]);
        }
        buf_add_char(&text, value->kind == DATUM_DICT ? '}' : ']');
    }
    return buf_finish(&text, arena).ptr;
}

static const char *string_member(Arena *arena, const Datum *entry, const char *key) {
    const Datum *value = datum_member(entry, key);
    return value && value->kind == DATUM_STRING ? str_copy(arena, value->string) : NULL;
}

// Returns what is wrong with the entry, or NULL.
static const char *add_shader(Arena *arena, Manifest *manifest, const Datum *entry) {
    const char *name = string_member(arena, entry, "name");
    const char *template_name = string_member(arena, entry, "template");
    if (!name) {
        return str_format(arena, "shader %zu has no name", manifest->shaders.count + 1);
    }
    if (map_get(&manifest->by_name, str_from(name))) {
        return str_format(arena, "two shaders have the name '%s'", name);
    }
    if (!datum_member(entry, "hash") && !datum_member(entry, "missing_extension")) {
        return str_format(arena, "the shader '%s' has no hash", name);
    }
    ManifestShader *shader = ARENA_NEW(arena, ManifestShader);
    *shader = (ManifestShader){.name = name, .template_name = template_name ? template_name : ""};
    for (size_t i = 0; i < entry->list.count; i += 2) {
        const Datum *key = &entry->list.items[i];
        if (!datum_is_string(key, "name")) {
            ManifestField field = {str_copy(arena, key->string), items_of(arena, key + 1)};
            VEC_PUSH(arena, &shader->fields, field);
        }
    }
    map_put(arena, &manifest->by_name, str_from(name), shader);
    VEC_PUSH(arena, &manifest->shaders, shader);
    return NULL;
}

static const char *add_shaders(Arena *arena, Manifest *manifest, const Datum *entries) {
    const char *fault = entries->kind == DATUM_LIST ? NULL : "its shaders are not a list";
    for (size_t i = 0; !fault && i < entries->list.count; i++) {
        fault = add_shader(arena, manifest, &entries->list.items[i]);
    }
    return fault;
}

static const char *add_document(Arena *arena, Manifest *manifest, const Datum *document) {
    const Datum *format = datum_member(document, "format");
    const Datum *shaders = datum_member(document, "shaders");
    const Datum *left_out = datum_member(document, "left_out");
    if (document->kind != DATUM_DICT) {
        return "it is not a JSON object";
    }
    if (format && (format->kind != DATUM_INT || format->integer != READABLE_FORMAT)) {
        return str_format(arena, "it has format %s, and this spvgen reads format %d",
                          datum_brief(arena, format).ptr, READABLE_FORMAT);
    }
    if (!format || !shaders) {
        return "it lacks \"format\" or \"shaders\"";
    }
    const char *fault = add_shaders(arena, manifest, shaders);
    return fault || !left_out ? fault : add_shaders(arena, manifest, left_out);
}

bool manifest_parse(Arena *arena, const char *path, Str json, Manifest *manifest, Diags *diags) {
    *manifest = (Manifest){0};
    Arena scratch = {0};
    Datum document;
    Loc loc;
    const char *fault = datum_parse_json(&scratch, path, json, &document, &loc);
    fault = !fault                    ? add_document(arena, manifest, &document)
            : str_trim(json).len == 0 ? "it is empty"
                                      : str_format(arena, "it is not JSON: %s", fault);
    if (fault) {
        diag_error(diags, loc, "this is not a manifest: %s", fault);
    }
    arena_free(&scratch);
    return !fault;
}

bool manifest_read(Arena *arena, const char *path, Manifest *manifest, Diags *diags) {
    Arena scratch = {0};
    Str json;
    bool read = os_read_file(&scratch, path, MAX_BYTES, &json, NULL);
    if (!read) {
        diag_error(diags, FILE_LOC(path), "cannot read it: %s", os_error_text());
    }
    read = read && source_decode(&scratch, path, json, &json, diags) &&
           manifest_parse(arena, path, json, manifest, diags);
    arena_free(&scratch);
    return read;
}

bool manifest_of_workspace(Arena *arena, Workspace *workspace, Manifest *manifest) {
    EmitRequest request = workspace_emit_request(workspace);
    *manifest = (Manifest){0};
    Arena scratch = {0};
    const char *fault = NULL;
    for (size_t i = 0; !fault && i < request.shader_count; i++) {
        Datum entry = manifest_entry(&scratch, &scratch, &request.shaders[i]);
        fault = add_shader(arena, manifest, &entry);
        arena_reset(&scratch);
    }
    if (fault) {
        diag_error(&workspace->diags, NO_LOC, "%s", fault);
    }
    arena_free(&scratch);
    return !fault;
}

const ManifestField *manifest_field(const ManifestShader *shader, const char *key) {
    for (size_t i = 0; i < shader->fields.count; i++) {
        if (strcmp(shader->fields.items[i].key, key) == 0) {
            return &shader->fields.items[i];
        }
    }
    return NULL;
}

StringList manifest_items(const ManifestShader *shader, const char *key) {
    const ManifestField *field = manifest_field(shader, key);
    return field ? field->items : (StringList){0};
}
