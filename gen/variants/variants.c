#include "variants/variants.h"

#include "base/suggest.h"
#include "source/source.h"
#include "variants/bounds.h"
#include "variants/names.h"
#include "variants/variables.h"

#include <string.h>

enum { MAX_ERRORS = 20 }; // each may search all the templates for a suggestion

// What a key of a variant file refers to.
typedef struct Stem {
    const SourceFile *source; // NULL if there is no such template
    Loc entry;                // `path` is NULL while it has none
} Stem;

// Towards VARIANTS_MAX_SETTINGS and VARIANTS_MAX_VALUES_MIB.
typedef struct Cost {
    uint64_t settings;
    uint64_t bytes;
} Cost;

typedef struct Loader {
    Arena *arena;
    const SourceTree *tree;
    const VariantOptions *options;
    Variants *variants;
    Diags *diags;
    Arena tables;
    Arena file_scratch;
    Arena item_scratch;
    Map stems;
    NameTable names;
    Cost spent;
    size_t error_ceiling;
    bool past_limit;
} Loader;

// One axis's place in the product, like a wheel of an odometer.
typedef struct Wheel {
    const Axis *axis;
    size_t *slots; // of the axis's parameters
    size_t choice;
    size_t step; // within a range
} Wheel;

// The variants of one item.
typedef struct Product {
    const Item *item;
    const SourceFile *source;
    Variables variables; // what they all start from
    size_t name_slot;
    size_t variant_name_slot;
    Str base_name;
    Wheel *wheels;
} Product;

static bool should_go_on(const Loader *loader) {
    return !loader->past_limit && loader->diags->error_count < loader->error_ceiling;
}

static Cost cost_of_variables(const Variables *variables) {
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

static bool reserve(Loader *loader, Loc loc, uint64_t variants, Cost each) {
    loader->spent.settings += variants * each.settings;
    loader->spent.bytes += variants * each.bytes;
    if (loader->variants->count + variants > VARIANTS_MAX_COUNT) {
        diag_error(loader->diags, loc, "too many variants: this exceeds the limit of %d",
                   VARIANTS_MAX_COUNT);
    } else if (loader->spent.settings > VARIANTS_MAX_SETTINGS) {
        diag_error(loader->diags, loc,
                   "too many parameters: summed over all variants, they exceed the limit of %d",
                   VARIANTS_MAX_SETTINGS);
    } else if (loader->spent.bytes >> 20 >= VARIANTS_MAX_VALUES_MIB) {
        diag_error(loader->diags, loc,
                   "summed over all variants, the parameters exceed the size limit of %d MiB",
                   VARIANTS_MAX_VALUES_MIB);
    } else {
        return true;
    }
    loader->past_limit = true;
    return false;
}

// `variant` has all but its name and its variables.
static bool add_variant(Loader *loader, Variant variant, Str name, Parameter *parameters,
                        size_t count) {
    variant.name = name.ptr;
    if (!name_check(name, variant.origin, loader->diags) ||
        !name_claim(&loader->names, &variant, loader->diags) ||
        !variables_apply(loader->arena, loader->options, parameters, count, &variant,
                         loader->diags)) {
        return false;
    }
    variant.file_name = str_format(loader->arena, "%s.%s", name.ptr, variant.source->extension);
    VEC_PUSH(loader->arena, loader->variants, variant);
    return true;
}

static Parameter *copy_parameters(Loader *loader, const Variables *variables) {
    return arena_copy(loader->arena, variables->list.items,
                      variables->list.count * sizeof(Parameter));
}

static bool is_compiled(const SourceFile *source) {
    return source->is_plain || strcmp(source->extension, "glsl") == 0;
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

// The last wheel turns fastest. False once all have come round.
static bool turn_wheels(Wheel *wheels, size_t count) {
    while (count-- > 0) {
        Wheel *wheel = &wheels[count];
        if (++wheel->step < wheel->axis->choices.items[wheel->choice].count) {
            return true;
        }
        wheel->step = 0;
        if (++wheel->choice < wheel->axis->choices.count) {
            return true;
        }
        wheel->choice = 0;
    }
    return false;
}

static void apply_choice(const Wheel *wheel, Parameter *parameters, Buf *name) {
    const Choice *choice = &wheel->axis->choices.items[wheel->choice];
    Datum number = {.kind = DATUM_INT, .integer = choice->first + (int64_t)wheel->step};
    for (size_t i = 0; i < wheel->axis->name_count; i++) {
        Parameter *parameter = &parameters[wheel->slots[i]];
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
        apply_choice(&product->wheels[i], parameters, &buf);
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

static bool layer_variables(Loader *loader, const Entry *entry, Product *product) {
    Variables *variables = &product->variables;
    Datum path = {.kind = DATUM_STRING, .string = str_from(entry->key->loc.path)};
    variables_set_base(variables, loader->options);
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

static void set_up_wheels(Product *product) {
    Variables *variables = &product->variables;
    product->wheels = ARENA_ARRAY(variables->arena, Wheel, product->item->axes.count);
    for (size_t i = 0; i < product->item->axes.count; i++) {
        const Axis *axis = product->item->axes.items[i];
        size_t *slots = ARENA_ARRAY(variables->arena, size_t, axis->name_count);
        for (size_t j = 0; j < axis->name_count; j++) {
            slots[j] = variables_slot(variables, axis->names[j].text);
        }
        product->wheels[i] = (Wheel){.axis = axis, .slots = slots};
    }
}

static bool expand_item(Loader *loader, const Entry *entry, const SourceFile *source,
                        const Node *node) {
    arena_reset(&loader->item_scratch);
    Reader reader = {loader->arena, &loader->item_scratch, loader->diags};
    Item item;
    Product product = {.item = &item, .source = source, .variables = {.arena = reader.scratch}};
    if (!item_read(&reader, entry, node, !source->is_plain, &item) ||
        !layer_variables(loader, entry, &product)) {
        return false;
    }
    set_up_wheels(&product);
    Cost each = cost_of_variables(&product.variables);
    for (size_t i = 0; i < item.axes.count; i++) {
        add_axis_cost(&each, item.axes.items[i]);
    }
    if (!reserve(loader, item.loc, count_product(&item), each)) {
        return false;
    }
    do {
        if (!add_current_variant(loader, &product)) {
            return false;
        }
    } while (turn_wheels(product.wheels, item.axes.count));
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

static void refuse_missing_template(Loader *loader, const Node *key) {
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

static void load_entry(Loader *loader, const Reader *reader, const Node *key) {
    Stem *stem = find_stem(loader, key->text);
    if (stem->entry.path) {
        diag_error(loader->diags, key->loc, "a second entry for '%s'; the first is at %s:%u",
                   key->text.ptr, stem->entry.path, (unsigned)stem->entry.line);
        return;
    }
    stem->entry = key->loc;
    Entry entry;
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
        const Node *range = entry.axes.items[i].empty_range;
        if (range) {
            diag_warning(loader->diags, "empty-range", range->loc,
                         "this RANGE ends before it starts, and gives no variants");
        }
    }
}

static void load_file(Loader *loader, const SourceFile *file) {
    arena_reset(&loader->file_scratch);
    Reader reader = {loader->arena, &loader->file_scratch, loader->diags};
    Node root;
    Map keys;
    if (!document_parse(&reader, file->path, file->text, &root) || node_is_null(&root) ||
        !node_expect_mapping(&reader, (Field){.value = &root}, "a variant file", &keys)) {
        return;
    }
    for (size_t i = 0; i < root.count && should_go_on(loader); i += 2) {
        load_entry(loader, &reader, &root.children[i]);
    }
}

static bool add_template_without_entry(Loader *loader, const SourceFile *source) {
    arena_reset(&loader->item_scratch);
    Variables variables = {.arena = &loader->item_scratch};
    variables_set_base(&variables, loader->options);
    Variant variant = {.source = source, .origin = FILE_LOC(source->path)};
    variant.is_shader = is_compiled(source) && (source->is_plain || !loader->options->plain_glsl ||
                                                source_has_version(source->text));
    return reserve(loader, variant.origin, 1, cost_of_variables(&variables)) &&
           add_variant(loader, variant, str_from(source->stem), copy_parameters(loader, &variables),
                       variables.list.count);
}

bool variants_load(Arena *arena, const SourceTree *tree, const VariantOptions *options,
                   Variants *variants, Diags *diags) {
    *variants = (Variants){0};
    size_t earlier_errors = diags->error_count;
    Loader loader = {arena,    tree,  options,
                     variants, diags, .error_ceiling = earlier_errors + MAX_ERRORS};
    for (size_t i = 0; i < tree->templates.count; i++) {
        const SourceFile *source = &tree->templates.items[i];
        Stem *stem = find_stem(&loader, str_from(source->stem));
        if (!stem->source || source->is_plain) {
            stem->source = source;
        }
    }
    for (size_t i = 0; i < tree->variant_files.count && should_go_on(&loader); i++) {
        load_file(&loader, &tree->variant_files.items[i]);
    }
    // After an error, a template may only seem to have no entry.
    bool ok = diags->error_count == earlier_errors;
    for (size_t i = 0; i < tree->templates.count && ok; i++) {
        const SourceFile *source = &tree->templates.items[i];
        const Stem *stem = find_stem(&loader, str_from(source->stem));
        if (stem->source != source || !stem->entry.path) {
            ok = add_template_without_entry(&loader, source);
        }
    }
    arena_free(&loader.tables);
    arena_free(&loader.file_scratch);
    arena_free(&loader.item_scratch);
    arena_free(&loader.names.arena);
    return ok;
}
