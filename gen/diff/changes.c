#include "diff/changes.h"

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

// Which shaders two manifests disagree on.

// Every key that is not listed here is part of the interface, so a new one errs on the safe side.
// The sources may be rearranged freely: these count only as details of another change.
static const char *const source_keys[] = {"template", "parameters", "size", "shared_memory_size"};
static const char code_key[] = "hash";

static bool contains(const char *const *items, size_t count, const char *wanted) {
    for (size_t i = 0; i < count; i++) {
        if (strcmp(items[i], wanted) == 0) {
            return true;
        }
    }
    return false;
}

bool key_is_interface(const char *key) {
    return !contains(source_keys, COUNT_OF(source_keys), key);
}

static bool items_equal(StringList a, StringList b) {
    bool equal = a.count == b.count;
    for (size_t i = 0; equal && i < a.count; i++) {
        equal = strcmp(a.items[i], b.items[i]) == 0;
    }
    return equal;
}

// Version 0.1.0 wrote no stage, nor the other keys that came after it. They have not changed.
static bool predates(const ManifestShader *shader, const char *key) {
    return manifest_field(shader, code_key) && !manifest_field(shader, "stage") &&
           !manifest_field(shader, key) && strcmp(key, "missing_extension") != 0;
}

static void compare_keys_of(Arena *arena, Change *change, Side side) {
    const ManifestShader *shader = change->sides[side];
    const ManifestShader *other = change->sides[side == BEFORE ? AFTER : BEFORE];
    for (size_t i = 0; i < shader->fields.count; i++) {
        const char *key = shader->fields.items[i].key;
        if (items_equal(shader->fields.items[i].items, manifest_items(other, key)) ||
            predates(other, key)) {
            continue;
        }
        if (strcmp(key, code_key) == 0) {
            change->of_code = true;
        } else if (!contains(change->keys.items, change->keys.count, key)) {
            VEC_PUSH(arena, &change->keys, key);
            change->of_interface |= key_is_interface(key);
        }
    }
}

static uint64_t size_in(const ManifestShader *shader, const char *key) {
    StringList items = shader ? manifest_items(shader, key) : (StringList){0};
    uint64_t size = items.count == 1 ? strtoull(items.items[0], NULL, 10) : 0;
    return size < UINT32_MAX ? size : UINT32_MAX;
}

static Change *describe(Arena *arena, const ManifestShader *before, const ManifestShader *after) {
    const ManifestShader *latest = after ? after : before;
    Change *change = ARENA_NEW(arena, Change);
    *change = (Change){
        .name = latest->name,
        .template_name = latest->template_name,
        .sides = {before, after},
        .sizes = {{size_in(before, "size"), size_in(after, "size")},
                  {size_in(before, "shared_memory_size"), size_in(after, "shared_memory_size")}}};
    if (before && after) {
        compare_keys_of(arena, change, AFTER);
        compare_keys_of(arena, change, BEFORE);
    }
    return change;
}

static void add_change(Arena *arena, Changes *changes, Map *templates, const Change *change) {
    TemplateChanges *group = map_get(templates, str_from(change->template_name));
    if (!group) {
        group = ARENA_NEW(arena, TemplateChanges);
        group->name = change->template_name;
        map_put(arena, templates, str_from(group->name), group);
    }
    changes->all_code[BEFORE] += change->sizes.code[BEFORE];
    changes->all_code[AFTER] += change->sizes.code[AFTER];
    ChangeList *list = !change->sides[AFTER]    ? &changes->removed
                       : !change->sides[BEFORE] ? &changes->added
                                                : &changes->changed;
    if (list == &changes->changed && !change->of_code && !change->of_interface) {
        changes->unchanged++;
        group->unchanged++;
        return;
    }
    VEC_PUSH(arena, list, change);
    changes->interfaces_changed += change->of_interface;
    if (group->changes.count == 0) {
        VEC_PUSH(arena, &changes->templates, group);
    }
    VEC_PUSH(arena, &group->changes, change);
    for (size_t side = 0; side < 2; side++) {
        group->sizes.code[side] += change->sizes.code[side];
        if (change->sizes.shared_memory[side] > group->sizes.shared_memory[side]) {
            group->sizes.shared_memory[side] = change->sizes.shared_memory[side];
        }
    }
}

static int compare_templates(const void *left, const void *right) {
    return strcmp((*(TemplateChanges *const *)left)->name,
                  (*(TemplateChanges *const *)right)->name);
}

Changes changes_between(Arena *arena, const Manifest *before, const Manifest *after) {
    Changes changes = {0};
    Map templates = {0};
    for (size_t i = 0; i < before->shaders.count; i++) {
        const ManifestShader *shader = before->shaders.items[i];
        if (!map_get(&after->by_name, str_from(shader->name))) {
            add_change(arena, &changes, &templates, describe(arena, shader, NULL));
        }
    }
    for (size_t i = 0; i < after->shaders.count; i++) {
        const ManifestShader *shader = after->shaders.items[i];
        add_change(arena, &changes, &templates,
                   describe(arena, map_get(&before->by_name, str_from(shader->name)), shader));
    }
    if (changes.templates.count > 0) {
        qsort(changes.templates.items, changes.templates.count, sizeof *changes.templates.items,
              compare_templates);
    }
    return changes;
}

const char *change_kind(const Change *change) {
    return !change->sides[BEFORE]  ? "added"
           : !change->sides[AFTER] ? "removed"
           : !change->of_interface ? "code"
           : change->of_code       ? "code and interface"
                                   : "interface";
}
