#include "variants/axis.h"

#include "variants/bounds.h"

#include <string.h>

static bool refuse(const YamlReader *reader, const YamlNode *node, const char *message) {
    diag_error(reader->diags, node->loc, "%s", message);
    return false;
}

static bool read_suffix(const YamlReader *reader, Field field, Str *suffix) {
    Datum value;
    if (!node_value(reader, field.value, &value)) {
        return false;
    }
    if (value.kind == DATUM_NULL) {
        diag_error(reader->diags, field.key->loc, "%s is null; write \"\" for no suffix",
                   field.key->text.ptr);
        return false;
    }
    *suffix = datum_brief(reader->scratch, &value);
    return true;
}

// VALUE and RANGE items

static bool read_value_item(const YamlReader *reader, Field value, Field suffix, Axis *axis) {
    Datum *datum = ARENA_NEW(reader->scratch, Datum);
    Choice choice = {.loc = value.value->loc, .values = datum, .count = 1};
    if (!node_value(reader, value.value, datum)) {
        return false;
    }
    if (!suffix.key) {
        choice.suffix = datum_brief(reader->scratch, datum);
    } else if (!read_suffix(reader, suffix, &choice.suffix)) {
        return false;
    }
    if (!axis->ambiguous_dtype &&
        (datum_is_string(datum, "int") || datum_is_string(datum, "uint"))) {
        axis->ambiguous_dtype = arena_copy(reader->scratch, &choice, sizeof choice);
    }
    VEC_PUSH(reader->scratch, &axis->choices, choice);
    return true;
}

static bool read_range_item(const YamlReader *reader, Field range, Field suffix, Axis *axis) {
    Datum ends;
    Datum label = {.kind = DATUM_NULL};
    if (!node_value(reader, range.value, &ends) ||
        (suffix.key && !node_value(reader, suffix.value, &label))) {
        return false;
    }
    if (ends.kind != DATUM_LIST || ends.list.count != 2 || ends.list.items[0].kind != DATUM_INT ||
        ends.list.items[1].kind != DATUM_INT) {
        diag_error(reader->diags, range.key->loc,
                   "RANGE must be a list of two integers, [first, last], but is %.60s",
                   datum_brief(reader->scratch, &ends).ptr);
        return false;
    }
    int64_t first = ends.list.items[0].integer;
    int64_t last = ends.list.items[1].integer;
    if (last < first) {
        axis->empty_range = range.key;
        return true;
    }
    uint64_t span = (uint64_t)last - (uint64_t)first;
    Choice choice = {
        .loc = range.value->loc,
        .is_range = true,
        .first = first,
        .count = (size_t)(span < VARIANTS_MAX_COUNT ? span : VARIANTS_MAX_COUNT) + 1,
        .suffix = datum_is_true(&label) ? datum_brief(reader->scratch, &label) : STR(""),
    };
    VEC_PUSH(reader->scratch, &axis->choices, choice);
    return true;
}

static bool read_item(const YamlReader *reader, const YamlNode *item, Axis *axis) {
    enum { VALUE, RANGE, SUFFIX, FIELD_COUNT };
    static const char *const keys[] = {"VALUE", "RANGE", "SUFFIX", NULL};
    Field fields[FIELD_COUNT];
    if (node_is_scalar(item)) {
        diag_error(reader->diags, item->loc,
                   "an item of an axis needs VALUE or RANGE, as in '- VALUE: %.60s'",
                   item->text.ptr);
        return false;
    }
    if (!node_read_fields(reader, (Field){.value = item}, "an item of an axis", keys, fields)) {
        return false;
    }
    if (fields[VALUE].key && fields[RANGE].key) {
        const YamlNode *second =
            fields[VALUE].key > fields[RANGE].key ? fields[VALUE].key : fields[RANGE].key;
        return refuse(reader, second, "an item of an axis cannot have both VALUE and RANGE");
    }
    if (fields[VALUE].key) {
        return read_value_item(reader, fields[VALUE], fields[SUFFIX], axis);
    }
    if (fields[RANGE].key) {
        return read_range_item(reader, fields[RANGE], fields[SUFFIX], axis);
    }
    return refuse(reader, item, "an item of an axis needs VALUE or RANGE");
}

static bool read_simple_axis(const YamlReader *reader, Field field, Axis *axis) {
    axis->names = field.key;
    axis->name_count = 1;
    if (node_is_null(field.value)) {
        return true;
    }
    const char *what = str_format(reader->scratch, "the axis '%.60s'", field.key->text.ptr);
    if (!node_expect_list(reader, field, what)) {
        return false;
    }
    for (size_t i = 0; i < field.value->count; i++) {
        if (!read_item(reader, &field.value->children[i], axis)) {
            return false;
        }
    }
    return true;
}

// Combinations

static bool is_combination_key(Str key) {
    static const char word[] = "combination";
    return str_starts_with(key, word) &&
           strspn(key.ptr + sizeof word - 1, "0123456789") == key.len - (sizeof word - 1);
}

static Str join_values(const YamlReader *reader, const Datum *values) {
    Buf joined = {0};
    for (size_t i = 0; i < values->list.count && joined.len < DATUM_BRIEF_BYTES; i++) {
        const Datum *value = &values->list.items[i];
        if (!datum_is_string(value, "")) {
            buf_add_text(&joined, joined.len > 0 ? "_" : "");
            buf_add(&joined, datum_brief(reader->scratch, value));
        }
    }
    return buf_finish(&joined, reader->scratch);
}

static bool read_combo(const YamlReader *reader, const YamlNode *combo, Axis *axis) {
    enum { VALUES, SUFFIX, FIELD_COUNT };
    static const char *const keys[] = {"parameter_values", "suffix", NULL};
    Field fields[FIELD_COUNT];
    if (!node_read_fields(reader, (Field){.value = combo}, "a combo", keys, fields)) {
        return false;
    }
    if (!fields[VALUES].key) {
        return refuse(reader, combo, "a combo needs parameter_values");
    }
    Datum values;
    if (!node_expect_list(reader, fields[VALUES], keys[VALUES]) ||
        !node_value(reader, fields[VALUES].value, &values)) {
        return false;
    }
    if (values.list.count != axis->name_count) {
        diag_error(reader->diags, fields[VALUES].key->loc,
                   "parameter_values has length %zu, but parameter_names has length %zu",
                   values.list.count, axis->name_count);
        return false;
    }
    Choice choice = {.loc = fields[VALUES].value->loc, .values = values.list.items, .count = 1};
    if (!fields[SUFFIX].key) {
        choice.suffix = join_values(reader, &values);
    } else if (!read_suffix(reader, fields[SUFFIX], &choice.suffix)) {
        return false;
    }
    VEC_PUSH(reader->scratch, &axis->choices, choice);
    return true;
}

static bool read_combination(const YamlReader *reader, Field field, Axis *axis) {
    enum { NAMES, COMBOS, FIELD_COUNT };
    static const char *const keys[] = {"parameter_names", "combos", NULL};
    Field fields[FIELD_COUNT];
    if (!node_read_fields(reader, field, "a combination", keys, fields)) {
        return false;
    }
    for (size_t i = 0; i < FIELD_COUNT; i++) {
        if (!fields[i].key) {
            diag_error(reader->diags, field.key->loc, "a combination needs %s", keys[i]);
            return false;
        }
        if (!node_expect_list(reader, fields[i], keys[i])) {
            return false;
        }
    }
    axis->is_combination = true;
    axis->names = fields[NAMES].value->children;
    axis->name_count = fields[NAMES].value->count;
    for (size_t i = 0; i < axis->name_count; i++) {
        if (!node_expect_name(reader, &axis->names[i])) {
            return false;
        }
    }
    for (size_t i = 0; i < fields[COMBOS].value->count; i++) {
        if (!read_combo(reader, &fields[COMBOS].value->children[i], axis)) {
            return false;
        }
    }
    return true;
}

bool axes_read(const YamlReader *reader, Field forall, Axes *axes) {
    *axes = (Axes){0};
    if (!forall.key || node_is_null(forall.value)) {
        return true;
    }
    if (!node_expect_mapping(reader, forall, "generate_variant_forall", &axes->keys)) {
        return false;
    }
    axes->present = true;
    axes->count = forall.value->count / 2;
    axes->items = ARENA_ARRAY(reader->scratch, Axis, axes->count);
    for (size_t i = 0; i < axes->count; i++) {
        const YamlNode *key = &forall.value->children[2 * i];
        Field field = {key, key + 1};
        Axis *axis = &axes->items[i];
        axis->key = key;
        if (!(is_combination_key(key->text) ? read_combination(reader, field, axis)
                                            : read_simple_axis(reader, field, axis))) {
            return false;
        }
    }
    return true;
}
