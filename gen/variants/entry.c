#include "variants/entry.h"

#include "base/suggest.h"

#define DEFAULTS_KEY "parameter_names_with_default_values"
#define FORALL_KEY "generate_variant_forall"
#define OPTIONAL_KEY "optional"
#define OPTIMIZATION_KEY "optimization"

static bool read_parameter(const YamlReader *reader, const YamlNode *key, ParameterSource source,
                           Parameters *parameters) {
    Parameter parameter = {.name = key->text, .source = source, .origin = key->loc};
    if (!node_value(reader, key + 1, &parameter.value)) {
        return false;
    }
    VEC_PUSH(reader->scratch, parameters, parameter);
    return true;
}

static bool read_optional(const YamlReader *reader, const YamlNode *key, EntrySettings *settings) {
    Datum value;
    if (!node_value(reader, key + 1, &value)) {
        return false;
    }
    if (value.kind != DATUM_BOOL) {
        diag_error(reader->diags, key->loc, OPTIONAL_KEY " must be true or false, but is '%.60s'",
                   datum_brief(reader->scratch, &value).ptr);
        return false;
    }
    settings->optional = value.boolean;
    return true;
}

static bool read_optimization(const YamlReader *reader, const YamlNode *key,
                              EntrySettings *settings) {
    static const char *const levels[] = {
        [OPTIMIZE_NONE] = "none",
        [OPTIMIZE_SPEED] = "speed",
        [OPTIMIZE_SIZE] = "size",
    };
    for (int level = OPTIMIZE_NONE; level <= OPTIMIZE_SIZE; level++) {
        if (str_is(key[1].text, levels[level])) {
            settings->optimization = (Optimization)level;
            return true;
        }
    }
    diag_error(reader->diags, key->loc,
               OPTIMIZATION_KEY " must be none, speed or size, but is '%.60s'", key[1].text.ptr);
    return false;
}

// Entries

static bool read_defaults(const YamlReader *reader, Field field, VariantEntry *entry) {
    if (node_is_null(field.value)) {
        return true;
    }
    if (!node_expect_mapping(reader, field, DEFAULTS_KEY, &entry->default_names)) {
        return false;
    }
    for (size_t i = 0; i < field.value->count; i += 2) {
        if (!read_parameter(reader, &field.value->children[i], PARAMETER_DEFAULT,
                            &entry->defaults)) {
            return false;
        }
    }
    return true;
}

bool entry_read(const YamlReader *reader, Field field, VariantEntry *entry) {
    enum { KEY_DEFAULTS, KEY_ITEMS, KEY_FORALL, KEY_OPTIONAL, KEY_OPTIMIZATION, KEY_COUNT };
    static const char *const keys[] = {
        DEFAULTS_KEY, "shader_variants", FORALL_KEY, OPTIONAL_KEY, OPTIMIZATION_KEY, NULL,
    };
    *entry = (VariantEntry){.key = field.key};
    const char *what = str_format(reader->scratch, "the entry '%.200s'", field.key->text.ptr);
    Field fields[KEY_COUNT];
    if (!node_read_fields(reader, field, what, keys, fields)) {
        return false;
    }
    for (size_t required = KEY_DEFAULTS; required <= KEY_ITEMS; required++) {
        if (!fields[required].key) {
            diag_error(reader->diags, field.key->loc, "%s needs %s", what, keys[required]);
            return false;
        }
    }
    const YamlNode *optional = fields[KEY_OPTIONAL].key;
    const YamlNode *optimization = fields[KEY_OPTIMIZATION].key;
    entry->items = fields[KEY_ITEMS].value->children;
    entry->item_count = fields[KEY_ITEMS].value->count;
    return read_defaults(reader, fields[KEY_DEFAULTS], entry) &&
           axes_read(reader, fields[KEY_FORALL], &entry->axes) &&
           node_expect_list(reader, fields[KEY_ITEMS], keys[KEY_ITEMS]) &&
           (!optional || read_optional(reader, optional, &entry->settings)) &&
           (!optimization || read_optimization(reader, optimization, &entry->settings));
}

// Items

static bool is_declared(const VariantEntry *entry, Str name) {
    return map_get(&entry->default_names, name) || map_get(&entry->axes.keys, name) ||
           str_is(name, "NAME") || str_is(name, "YAML_SRC_FULLPATH");
}

static bool refuse_unknown_parameter(const YamlReader *reader, const VariantEntry *entry,
                                     const YamlNode *key) {
    static const char *const reserved[] = {"NAME", FORALL_KEY, OPTIONAL_KEY, OPTIMIZATION_KEY};
    Diag *diag =
        diag_error(reader->diags, key->loc,
                   "unknown parameter '%.*s': the entry '%s' has no default or axis of that name",
                   STR_ARG(key->text), entry->key->text.ptr);
    Suggestion suggestion = {.wanted = key->text};
    for (size_t i = 0; i < entry->defaults.count; i++) {
        suggest_offer(&suggestion, entry->defaults.items[i].name);
    }
    for (size_t i = 0; i < entry->axes.count; i++) {
        suggest_offer(&suggestion, entry->axes.items[i].key->text);
    }
    for (size_t i = 0; i < COUNT_OF(reserved); i++) {
        suggest_offer(&suggestion, str_from(reserved[i]));
    }
    suggest_report(&suggestion, reader->diags, diag);
    return false;
}

// A declared parameter hides the reserved key of its name.
static bool read_item_key(const YamlReader *reader, const VariantEntry *entry, const YamlNode *key,
                          Item *item) {
    if (is_declared(entry, key->text)) {
        return read_parameter(reader, key, PARAMETER_ITEM, &item->overrides);
    }
    if (str_is(key->text, OPTIONAL_KEY)) {
        return read_optional(reader, key, &item->settings);
    }
    if (str_is(key->text, OPTIMIZATION_KEY)) {
        return read_optimization(reader, key, &item->settings);
    }
    return refuse_unknown_parameter(reader, entry, key);
}

static const YamlNode *find_override(const VariantEntry *entry, const Map *item_keys, Str name) {
    return is_declared(entry, name) ? map_get(item_keys, name) : NULL;
}

static bool check_combination(const YamlReader *reader, const VariantEntry *entry,
                              const Map *item_keys, const Axis *axis) {
    for (size_t i = 0; i < axis->name_count; i++) {
        const YamlNode *key = find_override(entry, item_keys, axis->names[i].text);
        if (key) {
            Diag *diag = diag_error(
                reader->diags, key->loc,
                "'%s' is also set by a combination, which would discard this value", key->text.ptr);
            diag_note(reader->diags, diag, axis->names[i].loc, "the combination names it here");
            return false;
        }
    }
    return true;
}

static bool check_choices(const YamlReader *reader, const Axis *axis, bool is_template) {
    const char *name = axis->key->text.ptr;
    if (axis->choices.count == 0) {
        diag_error(reader->diags, (axis->empty_range ? axis->empty_range : axis->key)->loc,
                   "the axis '%s' has no choices%s", name,
                   axis->empty_range ? ": its RANGE ends before it starts" : "");
        return false;
    }
    if (axis->ambiguous_dtype && is_template) {
        const char *dtype = axis->ambiguous_dtype->values->string.ptr;
        diag_error(reader->diags, axis->ambiguous_dtype->loc,
                   "'%s' cannot be a VALUE of the axis '%s'; write %s32", dtype, name, dtype);
        return false;
    }
    return true;
}

bool item_read(const YamlReader *reader, const VariantEntry *entry, const YamlNode *node,
               bool is_template, Item *item) {
    *item = (Item){.loc = node->loc, .settings = entry->settings};
    Map keys;
    if (!node_expect_mapping(reader, (Field){.value = node}, "an item of shader_variants", &keys)) {
        return false;
    }
    Axes axes = entry->axes;
    for (size_t i = 0; i < node->count; i += 2) {
        const YamlNode *key = &node->children[i];
        if (!(str_is(key->text, FORALL_KEY) ? axes_read(reader, (Field){key, key + 1}, &axes)
                                            : read_item_key(reader, entry, key, item))) {
            return false;
        }
    }
    item->has_forall = axes.present;
    if (!map_get(&keys, STR("NAME")) &&
        (axes.present || !map_get(&entry->default_names, STR("NAME")))) {
        diag_error(reader->diags, node->loc, "an item of shader_variants needs a NAME");
        return false;
    }
    for (size_t i = 0; i < axes.count; i++) {
        const Axis *axis = &axes.items[i];
        if (!axis->is_combination && find_override(entry, &keys, axis->key->text)) {
            continue;
        }
        if (!check_combination(reader, entry, &keys, axis) ||
            !check_choices(reader, axis, is_template)) {
            return false;
        }
        VEC_PUSH(reader->scratch, &item->axes, axis);
    }
    return true;
}
