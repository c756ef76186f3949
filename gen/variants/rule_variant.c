// One variant, from a rule and the present values of its loops.
#include "base/path.h"
#include "base/suggest.h"
#include "source/glsl.h"
#include "variants/named_files.h"
#include "variants/rules.h"
#include "variants/variables.h"

#include <string.h>

Parameters rule_parameters(const RuleRunner *runner, Arena *arena, bool with_outer_names) {
    VEC(const RuleBinding *) innermost_first = {0};
    for (const NamedValue *named = runner->environment.values; named; named = named->outer) {
        const RuleBinding *binding = (const RuleBinding *)named;
        if (with_outer_names || binding->source == PARAMETER_FOR ||
            binding->source == PARAMETER_LET) {
            VEC_PUSH(runner->scratch, &innermost_first, binding);
        }
    }
    VariableSet variables = {.arena = runner->scratch};
    for (size_t i = innermost_first.count; i-- > 0;) {
        const RuleBinding *binding = innermost_first.items[i];
        Parameter parameter = {binding->named.name, binding->named.value, binding->source,
                               binding->origin};
        if (binding->source != PARAMETER_SHARED) { // those last as long as the variants
            parameter.value = datum_copy(arena, &parameter.value);
        }
        variables_set(&variables, parameter);
    }
    size_t count = variables.list.count;
    return (Parameters){count ? arena_copy(arena, variables.list.items, count * sizeof(Parameter))
                              : NULL,
                        count, count};
}

static bool evaluate_switch(RuleRunner *runner, RuleKey key, bool *is_on) {
    Datum value;
    if (!rule_evaluate(runner, key, &value)) {
        return false;
    }
    *is_on = datum_is_true(&value);
    return value.kind <= DATUM_INT || rule_refuse(runner, key, "true or false", &value);
}

// The words that a key takes. Those after the first `listed` are other spellings.
typedef struct Words {
    const char *const *items;
    size_t count;
    size_t listed;
} Words;

// Leaves `index` alone if the key is absent or null.
static bool evaluate_word(RuleRunner *runner, RuleKey key, Words words, size_t *index) {
    Datum value;
    if (!rule_evaluate(runner, key, &value)) {
        return false;
    }
    if (value.kind == DATUM_NULL) {
        return true;
    }
    Suggestion suggestion = {.wanted = datum_brief(runner->scratch, &value)};
    for (size_t i = 0; i < words.count; i++) {
        if (str_is(suggestion.wanted, words.items[i])) {
            *index = i;
            return true;
        }
    }
    Buf list = {0};
    for (size_t i = 0; i < words.listed; i++) {
        buf_printf(&list, "%s%s",
                   i == 0                 ? ""
                   : i + 1 < words.listed ? ", "
                                          : " or ",
                   words.items[i]);
        suggest_offer(&suggestion, str_from(words.items[i]));
    }
    rule_refuse(runner, key, buf_finish(&list, runner->scratch).ptr, &value);
    Diags *diags = runner->list->diags;
    if (suggestion.count == 1) {
        suggest_report(&suggestion, diags, diags->list.items[diags->list.count - 1]);
    }
    return false;
}

static bool evaluate_stage(RuleRunner *runner, Variant *variant) {
    const char *names[2 * SPVGEN_STAGE_COUNT];
    for (int stage = 0; stage < SPVGEN_STAGE_COUNT; stage++) {
        names[stage] = spvgen_stage_name((spvgen_stage)stage);
        names[SPVGEN_STAGE_COUNT + stage] = spvgen_stage_suffix((spvgen_stage)stage);
    }
    size_t index = SIZE_MAX;
    if (!evaluate_word(runner, RULE_STAGE, (Words){names, COUNT_OF(names), SPVGEN_STAGE_COUNT},
                       &index)) {
        return false;
    }
    if (index != SIZE_MAX) {
        variant->stage = (spvgen_stage)(index % SPVGEN_STAGE_COUNT);
        variant->stage_is_forced = true;
    }
    return true;
}

static bool evaluate_settings(RuleRunner *runner, Variant *variant) {
    static const char *const levels[] = {"none", "speed", "size"}; // in the order of Optimization
    size_t level = SIZE_MAX;
    size_t minor = SIZE_MAX;
    if (!evaluate_word(runner, RULE_OPTIMIZATION,
                       (Words){levels, COUNT_OF(levels), COUNT_OF(levels)}, &level) ||
        !evaluate_word(runner, RULE_VULKAN,
                       (Words){vulkan_versions, VULKAN_VERSION_COUNT, VULKAN_VERSION_COUNT},
                       &minor)) {
        return false;
    }
    if (level != SIZE_MAX) {
        variant->optimization = (Optimization)(OPTIMIZE_NONE + level);
    }
    if (minor != SIZE_MAX) {
        variant->vulkan_version = vulkan_versions[minor];
    }
    return evaluate_stage(runner, variant) &&
           evaluate_switch(runner, RULE_OPTIONAL, &variant->optional);
}

static bool evaluate_options(RuleRunner *runner, Variant *variant) {
    Datum value;
    if (!rule_evaluate(runner, RULE_OPTIONS, &value)) {
        return false;
    }
    if (value.kind != DATUM_LIST && value.kind != DATUM_TUPLE) {
        return value.kind == DATUM_NULL ||
               rule_refuse(runner, RULE_OPTIONS, "a list such as [-gVS, -std=460]", &value);
    }
    Arena *arena = runner->list->arena;
    StringList words = {0};
    for (size_t i = 0; i < value.list.count; i++) {
        const Datum *item = &value.list.items[i];
        if (item->kind == DATUM_STRING || item->kind == DATUM_INT) {
            VEC_PUSH(runner->scratch, &words, datum_text(arena, item).ptr);
        } else if (item->kind != DATUM_NULL) {
            return rule_refuse(runner, RULE_OPTIONS, "a list of compiler options", item);
        }
    }
    OptionReader reader = {.arena = arena,
                           .words = words.items,
                           .count = words.count,
                           .store = runner->inputs->walker.store,
                           .directory = path_directory(runner->scratch, runner->rule->loc.path)};
    for (; reader.at < reader.count && !reader.fault; reader.at++) {
        if (words.items[reader.at][0] && !compiler_option_read(&reader)) {
            reader.fault = str_format(arena,
                                      "'%.60s' is no compiler option; 'spvgen build --help' lists "
                                      "them, and each word is an item of its own",
                                      words.items[reader.at]);
        }
    }
    if (reader.fault) {
        diag_error(runner->list->diags, runner->rule->formulas[RULE_OPTIONS]->loc, "%s",
                   reader.fault);
    }
    variant->options = reader.options;
    return !reader.fault;
}

static bool evaluate_preamble(RuleRunner *runner, Variant *variant) {
    Datum value;
    if (!rule_evaluate(runner, RULE_PREAMBLE, &value)) {
        return false;
    }
    if (value.kind == DATUM_NULL) {
        return true;
    }
    if (value.kind != DATUM_STRING ||
        (value.string.len > 0 && memchr(value.string.ptr, '\0', value.string.len))) {
        return rule_refuse(runner, RULE_PREAMBLE, "text", &value);
    }
    if (glsl_ends_open(value.string)) {
        diag_error(runner->list->diags, runner->rule->formulas[RULE_PREAMBLE]->loc,
                   "the preamble ends in a comment or a backslash, which would take in the "
                   "shader's next line");
        return false;
    }
    bool is_lasting = runner->rule->formulas[RULE_PREAMBLE]->kind == FORMULA_CONSTANT;
    variant->preamble = is_lasting ? value.string : datum_copy(runner->list->arena, &value).string;
    variant->preamble_origin = runner->rule->preamble_start;
    return true;
}

static bool add_macro(RuleRunner *runner, const Datum *key, const Datum *value, Defines *macros) {
    Arena *arena = runner->list->arena;
    Define macro = {.name = datum_text(arena, key), .value = macro_body(arena, value)};
    const char *fault = value->kind >= DATUM_LIST
                            ? "its value is a list or a mapping; put GLSL with brackets in quotes"
                            : macro_fault(macro);
    if (fault) {
        diag_error(runner->list->diags, runner->rule->formulas[RULE_DEFINE]->loc,
                   "'%.60s' cannot be a macro: %s", macro.name.ptr, fault);
        return false;
    }
    if (macro_is_defined_by(value)) {
        VEC_PUSH(runner->scratch, macros, macro);
    }
    return true;
}

// The rule's own come after those of -D, and replace or remove those of the same name.
static bool evaluate_macros(RuleRunner *runner, Variant *variant) {
    Datum value;
    if (!rule_evaluate(runner, RULE_DEFINE, &value)) {
        return false;
    }
    if (value.kind != DATUM_DICT) {
        return value.kind == DATUM_NULL ||
               rule_refuse(runner, RULE_DEFINE, "a mapping from names to values", &value);
    }
    const Datum *items = value.list.items;
    Map own_names = {0};
    for (size_t i = 0; variant->macros.count > 0 && i < value.list.count; i += 2) {
        map_put(runner->scratch, &own_names, macro_name(datum_text(runner->scratch, &items[i])),
                items);
    }
    Defines macros = {0};
    for (size_t i = 0; i < variant->macros.count; i++) {
        if (!map_get(&own_names, macro_name(variant->macros.items[i].name))) {
            VEC_PUSH(runner->scratch, &macros, variant->macros.items[i]);
        }
    }
    for (size_t i = 0; i < value.list.count; i += 2) {
        if (!add_macro(runner, &items[i], &items[i + 1], &macros)) {
            return false;
        }
    }
    size_t size = macros.count * sizeof(Define);
    variant->macros = (Defines){size ? arena_copy(runner->list->arena, macros.items, size) : NULL,
                                macros.count, macros.count};
    return true;
}

static bool evaluate_name(RuleRunner *runner, const RuleSource *source, Str *name) {
    Datum value;
    if (!rule_evaluate(runner, RULE_NAME, &value)) {
        return false;
    }
    if (value.kind == DATUM_NULL) {
        value = (Datum){.kind = DATUM_STRING, .string = str_from(source->default_name)};
    } else if (value.kind != DATUM_STRING && value.kind != DATUM_INT) {
        return rule_refuse(runner, RULE_NAME, "text", &value);
    }
    *name = datum_brief(runner->list->arena, &value);
    rule_bind_built_in(runner, "NAME", *name);
    return true;
}

static const SourceFile *read_source(RuleRunner *runner, const RuleSource *source) {
    bool is_template = false;
    if (!evaluate_switch(runner, RULE_TEMPLATE, &is_template)) {
        return NULL;
    }
    Map *files = &runner->files[is_template];
    const SourceFile *file = map_get(files, str_from(source->path));
    if (!file) {
        file = named_file_read(runner->list->arena, runner->inputs->walker.store, source->path,
                               is_template, runner->rule->formulas[RULE_SOURCE]->loc,
                               runner->list->diags);
        if (!file || (!file->is_plain && !rule_add_template_headers(runner, file))) {
            return NULL;
        }
        map_put(&runner->tables, files, str_from(source->path), file);
    }
    return file;
}

static Cost cost_of(const Variant *variant, bool shares_preamble) {
    Cost cost = {variant->parameter_count + variant->macros.count + variant->options.count,
                 shares_preamble ? 0 : variant->preamble.len};
    for (size_t i = 0; i < variant->parameter_count; i++) {
        const Parameter *parameter = &variant->parameters[i];
        bool is_shared = parameter->source == PARAMETER_SHARED;
        cost.bytes += parameter->name.len + (is_shared ? 0 : datum_size(&parameter->value));
    }
    for (size_t i = 0; i < variant->macros.count; i++) {
        cost.bytes += variant->macros.items[i].name.len + variant->macros.items[i].value.len;
    }
    for (size_t i = 0; i < variant->options.count; i++) {
        cost.bytes += strlen(variant->options.items[i].text);
    }
    return cost;
}

bool rule_add_variant(RuleRunner *runner, const RuleSource *source) {
    VariantList *list = runner->list;
    const Rule *rule = runner->rule;
    Str name;
    const SourceFile *file =
        evaluate_name(runner, source, &name) ? read_source(runner, source) : NULL;
    if (!file) {
        return false;
    }
    Variant variant = named_file_variant(file, list, rule->loc);
    variant.name = name.ptr;
    Parameters parameters = rule_parameters(runner, list->arena, !file->is_plain);
    variant.parameters = parameters.items;
    variant.parameter_count = parameters.count;
    if (!file->is_plain && !variables_apply(list->arena, list->options, parameters.items,
                                            parameters.count, &variant, list->diags)) {
        return false;
    }
    // Ready SPIR-V is taken as it is, whatever the defaults say.
    if (!file->is_spirv &&
        !(evaluate_settings(runner, &variant) && evaluate_macros(runner, &variant) &&
          evaluate_options(runner, &variant) && evaluate_preamble(runner, &variant) &&
          named_file_check_language(&variant, list))) {
        return false;
    }
    const Formula *preamble = rule->formulas[RULE_PREAMBLE];
    Cost cost = cost_of(&variant, preamble && preamble->kind == FORMULA_CONSTANT);
    return variant_list_reserve(list, rule->loc, 1, cost) && variant_list_add(list, variant, name);
}
