// The variants of search directories: variant files multiplied out, and files that have no entry.
#include "base/diag.h"
#include "source/source.h"
#include "variants/bounds.h"
#include "variants/variant_list.h"
#include "variants/yaml.h"

#include <string.h>

// The axes of generate_variant_forall

// One VALUE item or combo, or all the integers of a RANGE item that has any.
typedef struct Choice {
    Loc loc;
    bool is_range;
    const Datum *values; // otherwise, one for each of the axis's names
    int64_t first;       // of a range
    size_t count;        // 1 unless a range; capped just above VARIANTS_MAX_COUNT
    Str suffix;          // for a range, what precedes the number
} Choice;

typedef struct Axis {
    const YamlNode *key;
    bool is_combination;
    const YamlNode *names; // the parameters that it sets
    size_t name_count;
    VEC(Choice) choices;
    const Choice *ambiguous_dtype; // a VALUE of int or uint, which is a fault only when in use
    const YamlNode *empty_range;   // likewise
} Axis;

typedef struct Axes {
    bool present; // generate_variant_forall is there and not null
    Axis *items;
    size_t count;
    Map keys;
} Axes;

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

static bool axes_read(const YamlReader *reader, Field forall, Axes *axes) {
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

// One template's entry, read and checked but not yet multiplied out

// What an entry asks of the compiler, unless an item says otherwise.
typedef struct EntrySettings {
    bool optional;
    Optimization optimization;
} EntrySettings;

typedef struct VariantEntry {
    const YamlNode *key;
    Parameters defaults;
    Map default_names;
    Axes axes;
    EntrySettings settings;
    const YamlNode *items;
    size_t item_count;
} VariantEntry;

// An item of shader_variants.
typedef struct Item {
    Loc loc;
    Parameters overrides;   // NAME is one
    VEC(const Axis *) axes; // those in use, none of them empty
    bool has_forall;
    EntrySettings settings;
} Item;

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

static bool entry_read(const YamlReader *reader, Field field, VariantEntry *entry) {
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

// `is_template` is false for plain GLSL, where int and uint are type names like any other.
static bool item_read(const YamlReader *reader, const VariantEntry *entry, const YamlNode *node,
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

// Multiplying out

// What a key of a variant file refers to.
typedef struct Stem {
    const SourceFile *source; // NULL if there is no such template
    const SourceFile *rival;  // another with as good a claim
    Loc entry;                // `path` is NULL while it has none
} Stem;

typedef struct Loader {
    VariantList *list;
    const SourceTree *tree;
    Arena *arena; // these two are the list's
    Diags *diags;
    Arena tables;
    Arena file_scratch;
    Arena item_scratch;
    Map stems;
    bool *has_entry; // for each template
} Loader;

// One axis's place in the product.
typedef struct AxisCursor {
    const Axis *axis;
    size_t *slots; // of the axis's parameters
    size_t choice;
    size_t step; // within a range
} AxisCursor;

// The variants of one item.
typedef struct Product {
    const Item *item;
    const SourceFile *source;
    VariableSet variables; // what they all start from
    size_t name_slot;
    size_t variant_name_slot;
    Str base_name;
    AxisCursor *cursors;
} Product;

static Cost cost_of_variables(const VariableSet *variables) {
    Cost cost = {.settings = variables->list.count};
    for (size_t i = 0; i < variables->list.count; i++) {
        const Parameter *parameter = &variables->list.items[i];
        cost.bytes += parameter->name.len + datum_size(&parameter->value);
    }
    return cost;
}

// Counts each variant as if it took the axis's largest choice.
static void add_axis_cost(Cost *cost, const Axis *axis) {
    size_t largest = 0;
    for (size_t i = 0; i < axis->choices.count; i++) {
        const Choice *choice = &axis->choices.items[i];
        Datum values = {.kind = DATUM_LIST, .list = {choice->values, axis->name_count}};
        size_t size = choice->is_range ? 0 : datum_size(&values);
        largest = size > largest ? size : largest;
    }
    cost->settings += axis->name_count + 1;
    cost->bytes += largest;
}

// `variant` has all but its name, its stage and its variables.
static bool add_variant(Loader *loader, Variant variant, Str name, Parameter *parameters,
                        size_t count) {
    const SourceFile *source = variant.source;
    variant.name = name.ptr;
    variant.stage = source->stage;
    variant.stage_is_forced = loader->tree->is_all_compute;
    if (variant.is_shader && source->fault) {
        diags_append(loader->diags, source->fault);
        return false;
    }
    return variables_apply(loader->arena, loader->list->options, parameters, count, &variant,
                           loader->diags) &&
           variant_list_add(loader->list, variant, name);
}

static Parameter *copy_parameters(Loader *loader, const VariableSet *variables) {
    return arena_copy(loader->arena, variables->list.items,
                      variables->list.count * sizeof(Parameter));
}

static bool is_compiled(const SourceFile *source) {
    return strcmp(source->extension, "glsl") == 0 ||
           source_stage_of_name(source->path) != SPVGEN_STAGE_COUNT;
}

// Multiplying out an item

static uint64_t count_product(const Item *item) {
    uint64_t product = 1;
    for (size_t i = 0; i < item->axes.count && product <= VARIANTS_MAX_COUNT; i++) {
        const Axis *axis = item->axes.items[i];
        uint64_t choices = 0;
        for (size_t j = 0; j < axis->choices.count; j++) {
            choices += axis->choices.items[j].count;
        }
        product *= choices;
    }
    return product;
}

// The last axis varies fastest. False after the last combination.
static bool next_combination(AxisCursor *cursors, size_t count) {
    while (count-- > 0) {
        AxisCursor *cursor = &cursors[count];
        if (++cursor->step < cursor->axis->choices.items[cursor->choice].count) {
            return true;
        }
        cursor->step = 0;
        if (++cursor->choice < cursor->axis->choices.count) {
            return true;
        }
        cursor->choice = 0;
    }
    return false;
}

static void apply_choice(const AxisCursor *cursor, Parameter *parameters, Buf *name) {
    const Choice *choice = &cursor->axis->choices.items[cursor->choice];
    Datum number = {.kind = DATUM_INT, .integer = choice->first + (int64_t)cursor->step};
    for (size_t i = 0; i < cursor->axis->name_count; i++) {
        Parameter *parameter = &parameters[cursor->slots[i]];
        parameter->value = choice->is_range ? number : choice->values[i];
        parameter->source = PARAMETER_AXIS;
        parameter->origin = choice->loc;
    }
    if (choice->suffix.len > 0) {
        buf_add_char(name, '_');
        buf_add(name, choice->suffix);
    }
    if (choice->is_range) {
        buf_add_char(name, '_');
        buf_add_int(name, number.integer);
    }
}

static bool add_current_variant(Loader *loader, const Product *product) {
    const Item *item = product->item;
    Parameter *parameters = copy_parameters(loader, &product->variables);
    Parameter *name_parameter = &parameters[product->name_slot];
    Buf buf = {0};
    buf_add(&buf, product->base_name);
    for (size_t i = 0; i < item->axes.count; i++) {
        apply_choice(&product->cursors[i], parameters, &buf);
    }
    size_t fixed = product->variant_name_slot; // no axis can change it
    parameters[fixed] = product->variables.list.items[fixed];
    Str name = buf_finish(&buf, loader->arena);
    if (name.len > product->base_name.len) { // otherwise NAME keeps its YAML type
        name_parameter->value = (Datum){.kind = DATUM_STRING, .string = name};
    }
    Variant variant = {
        .source = product->source,
        .origin = item->loc,
        .is_shader = is_compiled(product->source),
        .optional = item->settings.optional,
        .optimization = item->settings.optimization,
    };
    return add_variant(loader, variant, name, parameters, product->variables.list.count);
}

static bool layer_variables(Loader *loader, const VariantEntry *entry, Product *product) {
    VariableSet *variables = &product->variables;
    Datum path = {.kind = DATUM_STRING, .string = str_from(entry->key->loc.path)};
    variables_set_base(variables, loader->list->options, product->source->is_plain);
    variables_set_all(variables, &entry->defaults);
    variables_set(variables,
                  (Parameter){STR("YAML_SRC_FULLPATH"), path, PARAMETER_BUILT_IN, NO_LOC});
    variables_set_all(variables, &product->item->overrides);
    product->name_slot = variables_slot(variables, STR("NAME"));
    Parameter *name = &variables->list.items[product->name_slot];
    if (name->value.kind == DATUM_NULL) {
        diag_error(loader->diags, name->origin, "NAME has no value");
        return false;
    }
    name->source = PARAMETER_BUILT_IN;
    product->base_name = datum_brief(variables->arena, &name->value);
    Parameter variant_name = {STR("VARIANT_NAME"), name->value, PARAMETER_BUILT_IN, name->origin};
    if (product->item->has_forall || !map_get(&variables->slots, variant_name.name)) {
        variables_set(variables, variant_name);
    }
    product->variant_name_slot = variables_slot(variables, variant_name.name);
    return true;
}

// {N=2} is a name without a value to YAML, and a null would define nothing.
static bool check_macro_names(Loader *loader, const VariableSet *variables) {
    for (size_t i = 0; i < variables->list.count; i++) {
        const Parameter *parameter = &variables->list.items[i];
        if (parameter->value.kind == DATUM_NULL && !macro_head_is_valid(parameter->name)) {
            diag_error(loader->diags, parameter->origin, "'%.60s' is no name; " MACRO_ENTRY_ADVICE,
                       str_copy(variables->arena, parameter->name));
            return false;
        }
    }
    return true;
}

static void start_cursors(Product *product) {
    VariableSet *variables = &product->variables;
    product->cursors = ARENA_ARRAY(variables->arena, AxisCursor, product->item->axes.count);
    for (size_t i = 0; i < product->item->axes.count; i++) {
        const Axis *axis = product->item->axes.items[i];
        size_t *slots = ARENA_ARRAY(variables->arena, size_t, axis->name_count);
        for (size_t j = 0; j < axis->name_count; j++) {
            slots[j] = variables_slot(variables, axis->names[j].text);
        }
        product->cursors[i] = (AxisCursor){.axis = axis, .slots = slots};
    }
}

static bool expand_item(Loader *loader, const VariantEntry *entry, const SourceFile *source,
                        const YamlNode *node) {
    arena_reset(&loader->item_scratch);
    YamlReader reader = {loader->arena, &loader->item_scratch, .diags = loader->diags};
    Item item;
    Product product = {.item = &item, .source = source, .variables = {.arena = reader.scratch}};
    if (!item_read(&reader, entry, node, !source->is_plain, &item) ||
        !layer_variables(loader, entry, &product) ||
        (source->is_plain && !check_macro_names(loader, &product.variables))) {
        return false;
    }
    start_cursors(&product);
    Cost each = cost_of_variables(&product.variables);
    for (size_t i = 0; i < item.axes.count; i++) {
        add_axis_cost(&each, item.axes.items[i]);
    }
    if (!variant_list_reserve(loader->list, item.loc, count_product(&item), each)) {
        return false;
    }
    do {
        if (!add_current_variant(loader, &product)) {
            return false;
        }
    } while (next_combination(product.cursors, item.axes.count));
    return true;
}

// Variant files

static Stem *find_stem(Loader *loader, Str name) {
    Stem *stem = map_get(&loader->stems, name);
    if (!stem) {
        stem = ARENA_NEW(&loader->tables, Stem);
        map_put(&loader->tables, &loader->stems, name, stem);
    }
    return stem;
}

static void refuse_missing_template(Loader *loader, const YamlNode *key) {
    Diag *diag =
        diag_error(loader->diags, key->loc, "no template has the stem '%.*s'", STR_ARG(key->text));
    const char *dot = strchr(key->text.ptr, '.');
    if (dot) {
        diag_note(loader->diags, diag, NO_LOC, "a stem ends before the first dot: '%.*s'",
                  (int)(dot - key->text.ptr), key->text.ptr);
        return;
    }
    Suggestion suggestion = {.wanted = key->text};
    for (size_t i = 0; i < loader->tree->templates.count; i++) {
        suggest_offer(&suggestion, str_from(loader->tree->templates.items[i].stem));
    }
    suggest_report(&suggestion, loader->diags, diag);
}

static void refuse_ambiguous_stem(Loader *loader, const YamlNode *key, const Stem *stem) {
    Diag *diag = diag_error(loader->diags, key->loc, "two files have the stem '%s': %s and %s",
                            key->text.ptr, stem->source->path, stem->rival->path);
    if (stem->source->stage != stem->rival->stage) {
        diag_note(loader->diags, diag, NO_LOC, "give the stage too, as in '%s.%s'", key->text.ptr,
                  spvgen_stage_suffix(stem->source->stage));
    }
}

static void load_entry(Loader *loader, const YamlReader *reader, const YamlNode *key) {
    Stem *stem = find_stem(loader, key->text);
    if (stem->entry.path) {
        diag_error(loader->diags, key->loc, "a second entry for '%s'; the first is at %s:%u",
                   key->text.ptr, stem->entry.path, (unsigned)stem->entry.line);
        return;
    }
    stem->entry = key->loc;
    if (stem->rival) {
        refuse_ambiguous_stem(loader, key, stem);
        return;
    }
    if (stem->source) {
        loader->has_entry[stem->source - loader->tree->templates.items] = true;
    }
    VariantEntry entry;
    if (!entry_read(reader, (Field){key, key + 1}, &entry) || entry.item_count == 0) {
        return;
    }
    if (!stem->source) {
        refuse_missing_template(loader, key);
        return;
    }
    for (size_t i = 0; i < entry.item_count; i++) {
        if (!expand_item(loader, &entry, stem->source, &entry.items[i])) {
            return;
        }
    }
    for (size_t i = 0; i < entry.axes.count; i++) {
        const YamlNode *range = entry.axes.items[i].empty_range;
        if (range) {
            diag_warning(loader->diags, "empty-range", range->loc,
                         "this RANGE ends before it starts, and gives no variants");
        }
    }
}

static void load_file(Loader *loader, const SourceFile *file) {
    arena_reset(&loader->file_scratch);
    YamlReader reader = {loader->arena, &loader->file_scratch, .diags = loader->diags};
    YamlNode root;
    Map keys;
    if (file->fault) {
        diags_append(loader->diags, file->fault);
        return;
    }
    if (!source_check_utf8(file->path, file->text, loader->diags) ||
        !document_parse(&reader, file->path, file->text, &root) || node_is_null(&root) ||
        !node_expect_mapping(&reader, (Field){.value = &root}, "a variant file", &keys)) {
        return;
    }
    for (size_t i = 0; i < root.count && variant_list_should_go_on(loader->list); i += 2) {
        load_entry(loader, &reader, &root.children[i]);
    }
}

// The tree

// Of the files that share a stem, an entry means the one that ranks highest.
static int rank_for_entry(const SourceFile *source) {
    if (!source->is_header) {
        return source->stage == SPVGEN_STAGE_COMPUTE ? 3 : 2;
    }
    return is_compiled(source);
}

static void offer_stem(Loader *loader, Str name, const SourceFile *source) {
    Stem *stem = find_stem(loader, name);
    int lead = stem->source ? rank_for_entry(source) - rank_for_entry(stem->source) : 1;
    if (lead > 0) {
        *stem = (Stem){.source = source};
    } else if (lead == 0) {
        stem->rival = source;
    }
}

static bool is_other_stage(const SourceFile *source) {
    return !source->is_header && source->stage != SPVGEN_STAGE_COMPUTE;
}

static bool add_template_without_entry(Loader *loader, const SourceFile *source) {
    arena_reset(&loader->item_scratch);
    VariableSet variables = {.arena = &loader->item_scratch};
    variables_set_base(&variables, loader->list->options, source->is_plain);
    // With -std, a file needs no #version to be a shader, though another includes it.
    bool is_shader =
        !source->is_header ||
        (loader->list->options->has_standard &&
         source_stage_of_name(source->path) != SPVGEN_STAGE_COUNT && source_has_main(source->text));
    Variant variant = {.source = source, .origin = FILE_LOC(source->path), .is_shader = is_shader};
    const char *name = is_shader && source->stage != SPVGEN_STAGE_COMPUTE
                           ? source_name_from_path(loader->arena, source->relative)
                       : source->distinct_name ? source->distinct_name
                                               : source->stem;
    return variant_list_reserve(loader->list, variant.origin, 1, cost_of_variables(&variables)) &&
           add_variant(loader, variant, str_from(name), copy_parameters(loader, &variables),
                       variables.list.count);
}

bool variant_list_add_tree(VariantList *list, const SourceTree *tree) {
    size_t earlier_errors = list->diags->error_count;
    Loader loader = {list, tree, list->arena, .diags = list->diags};
    loader.has_entry = ARENA_ARRAY(&loader.tables, bool, tree->templates.count);
    for (size_t i = 0; i < tree->templates.count; i++) {
        const SourceFile *source = &tree->templates.items[i];
        offer_stem(&loader, str_from(source->stem), source);
        if (is_other_stage(source)) {
            const char *suffix = spvgen_stage_suffix(source->stage);
            offer_stem(&loader, str_from(str_format(&loader.tables, "%s.%s", source->stem, suffix)),
                       source);
        }
    }
    for (size_t i = 0; i < tree->variant_files.count && variant_list_should_go_on(list); i++) {
        load_file(&loader, &tree->variant_files.items[i]);
    }
    // After an error, a template may only seem to have no entry.
    bool ok = list->diags->error_count == earlier_errors;
    for (size_t i = 0; i < tree->templates.count && ok; i++) {
        const SourceFile *source = &tree->templates.items[i];
        if (!loader.has_entry[i] && is_other_stage(source)) {
            VEC_PUSH(list->arena, &list->other_stages, source);
        } else if (!loader.has_entry[i]) {
            ok = add_template_without_entry(&loader, source);
        }
    }
    arena_free(&loader.tables);
    arena_free(&loader.file_scratch);
    arena_free(&loader.item_scratch);
    return ok;
}

static Str place_of(SourceStore *store, const SourceFile *source) {
    return hash_as_key(&source_store_read(store, source->path)->place);
}

void variant_list_add_other_stages(VariantList *list, SourceStore *store, const SourceTree *tree) {
    Loader loader = {list, tree, list->arena, .diags = list->diags};
    Map taken = {0};
    for (size_t i = 0; list->other_stages.count > 0 && i < list->variants.count; i++) {
        const SourceFile *source = list->variants.items[i].source;
        map_put(&loader.tables, &taken, place_of(store, source), source);
    }
    for (size_t i = 0; i < list->other_stages.count && variant_list_should_go_on(list); i++) {
        const SourceFile *source = list->other_stages.items[i];
        if (!map_get(&taken, place_of(store, source))) {
            map_put(&loader.tables, &taken, place_of(store, source), source);
            add_template_without_entry(&loader, source);
        }
    }
    arena_free(&loader.tables);
    arena_free(&loader.item_scratch);
}
