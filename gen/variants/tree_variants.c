// The variants of search directories: variant files multiplied out, and files that have no entry.
#include "base/suggest.h"
#include "source/source.h"
#include "variants/bounds.h"
#include "variants/variables.h"
#include "variants/variant_list.h"

#include <string.h>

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
    VariableSet variables; // what they all start from
    size_t name_slot;
    size_t variant_name_slot;
    Str base_name;
    Wheel *wheels;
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

static void set_up_wheels(Product *product) {
    VariableSet *variables = &product->variables;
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
    set_up_wheels(&product);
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
    Variant variant = {
        .source = source, .origin = FILE_LOC(source->path), .is_shader = !source->is_header};
    const char *name = is_other_stage(source)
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
