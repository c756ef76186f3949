#include "variants/node.h"

#include "base/suggest.h"
#include "variants/scalar.h"

#include <math.h>

bool node_is_scalar(const YamlNode *node) {
    return node->kind < YAML_KIND_LIST;
}

bool node_is_null(const YamlNode *node) {
    Datum value;
    return node->kind == YAML_KIND_PLAIN && !scalar_resolve(node->text, &value) &&
           value.kind == DATUM_NULL;
}

static bool refuse_repeated_key(const YamlReader *reader, const YamlNode *key,
                                const YamlNode *first) {
    Diag *diag = diag_error(reader->diags, key->loc, "duplicate key '%.*s'", STR_ARG(key->text));
    diag_note(reader->diags, diag, first->loc, "first written here");
    return false;
}

bool node_is_merge_key(const YamlNode *node) {
    return node->kind == YAML_KIND_PLAIN && str_is(node->text, "<<");
}

typedef struct Merger {
    const YamlReader *reader;
    VEC(YamlNode) entries;
    Map keys;
} Merger;

// The merged entries come first, since those of a `let` or a `for` may use the ones before them.
static bool merge_entries(Merger *merger, const YamlNode *node) {
    Arena *scratch = merger->reader->scratch;
    if (node->kind == YAML_KIND_LIST) {
        bool merged = true;
        for (size_t i = 0; merged && i < node->count; i++) {
            merged = merge_entries(merger, &node->children[i]);
        }
        return merged;
    }
    if (node->kind != YAML_KIND_MAPPING) {
        diag_error(merger->reader->diags, node->loc,
                   "here '<<' takes a mapping or an alias such as *common, and no expression");
        return false;
    }
    if (node->count == 0) {
        return true;
    }
    const YamlNode *end = node->children + node->count;
    for (const YamlNode *key = node->children; key < end; key += 2) {
        if (!map_get(&merger->keys, key->text)) {
            map_put(scratch, &merger->keys, key->text, node->children);
        }
    }
    for (const YamlNode *key = node->children; key < end; key += 2) {
        if (node_is_merge_key(key) && !merge_entries(merger, key + 1)) {
            return false;
        }
    }
    for (const YamlNode *key = node->children; key < end; key += 2) {
        if (!node_is_merge_key(key) && map_get(&merger->keys, key->text) == node->children) {
            VEC_PUSH(scratch, &merger->entries, key[0]);
            VEC_PUSH(scratch, &merger->entries, key[1]);
        }
    }
    return true;
}

bool node_merge(const YamlReader *reader, const YamlNode *mapping, YamlNode *merged) {
    Merger merger = {.reader = reader};
    *merged = *mapping;
    if (mapping->kind != YAML_KIND_MAPPING) {
        return true;
    }
    bool succeeded = merge_entries(&merger, mapping);
    merged->children = merger.entries.items;
    merged->count = merger.entries.count;
    return succeeded;
}

// Values

// Gives keys that Python holds equal, such as 1, 1.0 and true, one spelling.
static bool spell_key(Buf *out, const Datum *key) {
    if (key->kind == DATUM_TUPLE) {
        bool hashable = true;
        buf_add_char(out, '(');
        for (size_t i = 0; i < key->list.count && hashable; i++) {
            hashable = spell_key(out, &key->list.items[i]);
        }
        buf_add_char(out, ')');
        return hashable;
    }
    if (key->kind == DATUM_STRING) {
        buf_printf(out, "'%zu'", key->string.len);
        buf_add(out, key->string);
    } else if (key->kind == DATUM_BOOL) {
        buf_add_int(out, key->boolean);
    } else if (key->kind == DATUM_FLOAT && key->real == floor(key->real) &&
               key->real >= (double)INT64_MIN && key->real < -(double)INT64_MIN) {
        buf_add_int(out, (int64_t)key->real);
    } else if (key->kind == DATUM_FLOAT) {
        buf_printf(out, "%a", key->real);
    } else if (key->kind < DATUM_LIST) {
        datum_print(out, key);
    }
    buf_add_char(out, ',');
    return key->kind != DATUM_LIST && key->kind != DATUM_DICT;
}

static bool check_dict_keys(const YamlReader *reader, const YamlNode *mapping, const Datum *items) {
    Map seen = {0};
    for (size_t i = 0; i < mapping->count; i += 2) {
        const YamlNode *key = &mapping->children[i];
        Buf buf = {0};
        bool hashable = spell_key(&buf, &items[i]);
        Str spelling = buf_finish(&buf, reader->scratch);
        if (!hashable) {
            diag_error(reader->diags, key->loc, "a list or a mapping cannot be a key");
            return false;
        }
        const YamlNode *first = map_get(&seen, spelling);
        if (first) {
            return refuse_repeated_key(reader, key, first);
        }
        map_put(reader->scratch, &seen, spelling, key);
    }
    return true;
}

static bool collection_value(const YamlReader *reader, const YamlNode *node, Datum *value) {
    Datum *items = ARENA_ARRAY(reader->arena, Datum, node->count);
    for (size_t i = 0; i < node->count; i++) {
        if (!node_value(reader, &node->children[i], &items[i])) {
            return false;
        }
    }
    DatumKind sequence = node->kind == YAML_KIND_TUPLE ? DATUM_TUPLE : DATUM_LIST;
    *value = (Datum){
        .kind = node->kind == YAML_KIND_MAPPING ? DATUM_DICT : sequence,
        .list = {items, node->count},
    };
    return node->kind != YAML_KIND_MAPPING || check_dict_keys(reader, node, items);
}

bool node_value(const YamlReader *reader, const YamlNode *node, Datum *value) {
    const char *problem = NULL;
    switch (node->kind) {
    case YAML_KIND_PLAIN:
        problem = scalar_resolve(node->text, value);
        break;
    case YAML_KIND_STRING:
        *value = (Datum){.kind = DATUM_STRING, .string = node->text};
        break;
    case YAML_KIND_INT:
        problem = scalar_as_integer(node->text, value);
        break;
    case YAML_KIND_FLOAT:
        problem = scalar_as_float(node->text, value);
        break;
    default:
        return collection_value(reader, node, value);
    }
    if (problem) {
        diag_error(reader->diags, node->loc, "'%.*s' %s", STR_ARG(node->text), problem);
    }
    return !problem;
}

// Shapes

static bool refuse_shape(const YamlReader *reader, Field field, const char *what,
                         const char *shape) {
    const YamlNode *node = field.value;
    Loc loc = field.key ? field.key->loc : node->loc;
    if (!node_is_scalar(node) || node_is_null(node)) {
        const char *found = node->kind == YAML_KIND_MAPPING ? "a mapping" : "a list";
        diag_error(reader->diags, loc, "%s must be %s, but is %s", what, shape,
                   node_is_scalar(node) ? "empty" : found);
        return false;
    }
    Diag *diag = diag_error(reader->diags, loc, "%s must be %s, but is the text '%.60s'", what,
                            shape, node->text.ptr);
    if (node->kind == YAML_KIND_PLAIN && str_contains(node->text, ":")) {
        diag_note(reader->diags, diag, NO_LOC, "YAML needs a space after the colon of a key");
    }
    return false;
}

bool node_expect_name(const YamlReader *reader, const YamlNode *node) {
    if (!node_is_scalar(node) || node->text.len == 0) {
        diag_error(reader->diags, node->loc, "expected a name here");
        return false;
    }
    return true;
}

bool node_expect_list(const YamlReader *reader, Field field, const char *what) {
    return field.value->kind == YAML_KIND_LIST || field.value->kind == YAML_KIND_TUPLE ||
           refuse_shape(reader, field, what, "a list");
}

bool node_expect_mapping(const YamlReader *reader, Field field, const char *what, Map *keys) {
    *keys = (Map){0};
    if (field.value->kind != YAML_KIND_MAPPING) {
        return refuse_shape(reader, field, what, "a mapping");
    }
    for (size_t i = 0; i < field.value->count; i += 2) {
        const YamlNode *key = &field.value->children[i];
        if (!node_expect_name(reader, key)) {
            return false;
        }
        const YamlNode *first = map_get(keys, key->text);
        if (first) {
            return refuse_repeated_key(reader, key, first);
        }
        map_put(reader->scratch, keys, key->text, key);
    }
    return true;
}

static bool refuse_unknown_key(const YamlReader *reader, const YamlNode *key, const char *what,
                               const char *const *names) {
    Diag *diag =
        diag_error(reader->diags, key->loc, "unknown key '%.*s' in %s", STR_ARG(key->text), what);
    Suggestion suggestion = {.wanted = key->text};
    Buf known = {0};
    for (size_t i = 0; names[i]; i++) {
        suggest_offer(&suggestion, str_from(names[i]));
        buf_printf(&known, "%s%s", i > 0 ? ", " : "", names[i]);
    }
    suggest_report(&suggestion, reader->diags, diag);
    if (suggestion.count == 0) {
        diag_note(reader->diags, diag, NO_LOC, "its keys are %.*s", STR_ARG(buf_str(&known)));
    }
    buf_free(&known);
    return false;
}

bool node_read_fields(const YamlReader *reader, Field field, const char *what,
                      const char *const *names, Field *fields) {
    for (size_t i = 0; names[i]; i++) {
        fields[i] = (Field){0};
    }
    if (field.value->kind != YAML_KIND_MAPPING) {
        return refuse_shape(reader, field, what, "a mapping");
    }
    for (size_t i = 0; i < field.value->count; i += 2) {
        const YamlNode *key = &field.value->children[i];
        if (!node_expect_name(reader, key)) {
            return false;
        }
        size_t index = 0;
        while (names[index] && !str_is(key->text, names[index])) {
            index++;
        }
        if (!names[index]) {
            return refuse_unknown_key(reader, key, what, names);
        }
        if (fields[index].key) {
            return refuse_repeated_key(reader, key, fields[index].key);
        }
        fields[index] = (Field){key, key + 1};
    }
    return true;
}
