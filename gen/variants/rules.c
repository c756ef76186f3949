// Running a rule's loops, and making a variant of each combination.
#include "variants/rules.h"
#include "base/diag.h"
#include "base/path.h"
#include "source/glsl.h"
#include "variants/bounds.h"
#include "variants/variant_list.h"

#include <string.h>

// The scope

static void bind_name(RuleRunner *runner, Str name, Datum value, ParameterSource source,
                      Loc origin) {
    RuleBinding *binding = ARENA_NEW(runner->scratch, RuleBinding);
    *binding = (RuleBinding){{name, value, runner->environment.values}, source, origin};
    runner->environment.values = &binding->named;
}

// Binds a name that spvgen supplies, unless the project uses it for something else.
static void rule_bind_built_in(RuleRunner *runner, const char *name, Str value) {
    for (const NamedValue *named = runner->environment.values; named; named = named->outer) {
        ParameterSource source = ((const RuleBinding *)named)->source;
        if (source != PARAMETER_BUILT_IN && source != PARAMETER_COMMAND_LINE &&
            str_is(named->name, name)) {
            return;
        }
    }
    bind_name(runner, str_from(name), (Datum){.kind = DATUM_STRING, .string = value},
              PARAMETER_BUILT_IN, NO_LOC);
}

static bool is_sequence(const Datum *value) {
    return value->kind == DATUM_LIST || value->kind == DATUM_TUPLE;
}

static bool assign(RuleRunner *runner, const Assignment *assignment, Datum value,
                   ParameterSource source) {
    size_t count = assignment->names.count;
    const Datum *parts = assignment_split(assignment, &value, runner->list->diags);
    if (!parts) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        bind_name(runner, assignment->names.items[i], parts[i], source, assignment->loc);
    }
    runner->steps += count;
    return true;
}

static bool evaluate(RuleRunner *runner, const Formula *formula, Datum *value) {
    return formula_evaluate(formula, &runner->environment, runner->scratch, value,
                            runner->list->diags);
}

static bool assign_in_order(RuleRunner *runner, const Assignments *lets, ParameterSource source) {
    for (size_t i = 0; i < lets->count; i++) {
        Datum value;
        if (!evaluate(runner, lets->items[i].value, &value) ||
            !assign(runner, &lets->items[i], value, source)) {
            return false;
        }
    }
    return true;
}

bool rule_evaluate(RuleRunner *runner, RuleKey key, Datum *value) {
    *value = (Datum){.kind = DATUM_NULL};
    return !runner->rule->formulas[key] || evaluate(runner, runner->rule->formulas[key], value);
}

bool rule_refuse(RuleRunner *runner, RuleKey key, const char *expected, const Datum *value) {
    diag_error(runner->list->diags, runner->rule->formulas[key]->loc,
               "'%s' must be %s, but is '%.60s'", rule_key_names[key], expected,
               datum_brief(runner->scratch, value).ptr);
    return false;
}

// Conditions

// A later condition of a list is evaluated only if the earlier ones hold.
static bool check_condition(RuleRunner *runner, const Formula *formula, bool *holds) {
    if (formula->kind == FORMULA_LIST || is_sequence(&formula->constant)) {
        bool evaluated = true;
        for (size_t i = 0; evaluated && *holds && i < formula->count; i++) {
            evaluated = check_condition(runner, &formula->children[i], holds);
        }
        return evaluated;
    }
    Datum value;
    if (!evaluate(runner, formula, &value)) {
        return false;
    }
    // Text such as "a == b" or "${a} == b" would always be true.
    if (!formula->is_one_expression && (value.kind == DATUM_STRING || value.kind == DATUM_DICT)) {
        diag_error(runner->list->diags, formula->loc,
                   "a condition must be one ${...} and nothing else, as in ${tile > 4}");
        return false;
    }
    *holds = datum_is_true(&value);
    // A list of conditions may come from one expression too.
    for (size_t i = 0; is_sequence(&value) && i < value.list.count; i++) {
        *holds &= value.list.items[i].kind != DATUM_BOOL || value.list.items[i].boolean;
    }
    return true;
}

static bool check_where(RuleRunner *runner, bool *holds) {
    *holds = true;
    const Formula *where = runner->rule->formulas[RULE_WHERE];
    bool is_empty = where && where->kind == FORMULA_CONSTANT && where->constant.kind == DATUM_NULL;
    return !where || is_empty || check_condition(runner, where, holds);
}

// Loops

// Adds the rule and the values of its loops to the error that has just been reported.
static void explain_failure(RuleRunner *runner) {
    Diags *diags = runner->list->diags;
    Diag *diag = diags->list.items[diags->list.count - 1];
    Loc rule = runner->rule->loc;
    for (size_t i = 0; i < diag->notes.count; i++) {
        Loc loc = diag->notes.items[i].loc;
        if (loc.line == rule.line && loc.column == rule.column) {
            return; // it names the rule already
        }
    }
    Parameters values = rule_parameters(runner, runner->scratch, false);
    const char *text = parameters_describe_loops(runner->scratch, values.items, values.count);
    if (text[0] || diag->loc.line != rule.line) {
        diag_note(diags, diag, rule, "in this rule%s%s", text[0] ? ", with " : "", text);
    }
}

// One iteration of a loop: what it binds and allocates goes when it ends.
typedef struct Iteration {
    Arena arena;
    Arena *outer_scratch;
    const NamedValue *outer_scope;
} Iteration;

static bool begin_iteration(RuleRunner *runner, Iteration *iteration) {
    iteration->outer_scratch = runner->scratch;
    iteration->outer_scope = runner->environment.values;
    runner->scratch = &iteration->arena;
    if (++runner->combinations <= RULES_MAX_COMBINATIONS) {
        return true;
    }
    diag_error(runner->list->diags, runner->rule->loc,
               "too many combinations: with those that 'where' throws away, the rules exceed the "
               "limit of %d",
               RULES_MAX_COMBINATIONS);
    runner->list->is_past_limit = true;
    return false;
}

static bool end_iteration(RuleRunner *runner, Iteration *iteration, bool succeeded) {
    if (!succeeded && !runner->has_explained_failure) {
        runner->has_explained_failure = true;
        explain_failure(runner);
    }
    runner->scratch = iteration->outer_scratch;
    runner->environment.values = iteration->outer_scope;
    arena_reset(&iteration->arena);
    return succeeded;
}

static bool run_loops(RuleRunner *runner, size_t level, const RuleSource *source);

static bool rule_add_variant(RuleRunner *runner, const RuleSource *source);

// With `before_loops`, the files are the outermost loop. Otherwise they are the innermost.
static bool run_sources(RuleRunner *runner, bool before_loops) {
    const RuleSources *sources = rule_find_sources(runner);
    bool succeeded = sources != NULL;
    Iteration iteration = {0};
    for (size_t i = 0; succeeded && i < sources->count; i++) {
        const RuleSource *source = &sources->items[i];
        succeeded = begin_iteration(runner, &iteration);
        rule_bind_built_in(runner, "SOURCE", str_from(source->written));
        rule_bind_built_in(runner, "STEM", source->stem);
        rule_bind_built_in(runner, "NAME", str_from(source->default_name));
        succeeded = succeeded && (before_loops ? run_loops(runner, 0, source)
                                               : rule_add_variant(runner, source));
        end_iteration(runner, &iteration, succeeded);
    }
    arena_free(&iteration.arena);
    return succeeded;
}

// `source` is NULL if the files depend on the loops.
static bool run_loops(RuleRunner *runner, size_t level, const RuleSource *source) {
    const Rule *rule = runner->rule;
    if (level == rule->loops.count) {
        bool holds = false;
        return assign_in_order(runner, &rule->lets, PARAMETER_LET) && check_where(runner, &holds) &&
               (!holds || (source ? rule_add_variant(runner, source) : run_sources(runner, false)));
    }
    const Assignment *loop = &rule->loops.items[level];
    Datum list;
    size_t count = 0;
    if (!evaluate(runner, loop->value, &list) ||
        !loop_count_items(loop, &list, &count, runner->list->diags)) {
        return false;
    }
    bool succeeded = true;
    Iteration iteration = {0};
    for (size_t i = 0; succeeded && i < count; i++) {
        succeeded = begin_iteration(runner, &iteration) &&
                    assign(runner, loop, loop_item(loop, &list, i), PARAMETER_FOR) &&
                    run_loops(runner, level + 1, source);
        end_iteration(runner, &iteration, succeeded);
    }
    arena_free(&iteration.arena);
    return succeeded;
}

// Rules

static bool run_source_rule(RuleRunner *runner) {
    const Formula *exclude = runner->rule->formulas[RULE_EXCLUDE];
    bool has_fixed_files = runner->rule->formulas[RULE_SOURCE]->kind == FORMULA_CONSTANT &&
                           (!exclude || exclude->kind == FORMULA_CONSTANT);
    return has_fixed_files ? run_sources(runner, true) : run_loops(runner, 0, NULL);
}

static bool add_search_directories(RuleRunner *runner) {
    RunInputs *inputs = runner->inputs;
    Arena *arena = runner->list->arena;
    bool holds = false;
    StringList paths = {0};
    if (!check_where(runner, &holds) ||
        (holds && !rule_evaluate_paths(runner, RULE_TREE, &paths))) {
        return false;
    }
    for (size_t i = 0; i < paths.count; i++) {
        const char *path =
            path_tidy(arena, path_join(arena, inputs->project->directory, paths.items[i]));
        const char *fault = source_store_list(inputs->walker.store, path)->fault;
        if (fault) {
            diag_error(runner->list->diags, runner->rule->formulas[RULE_TREE]->loc,
                       "cannot open the search directory '%s': %s", path, fault);
            return false;
        }
        VEC_PUSH(arena, &inputs->search.directories, path);
    }
    return true;
}

static bool run_rule(RuleRunner *runner, const Rule *rule, bool (*run)(RuleRunner *runner)) {
    runner->rule = rule;
    runner->has_explained_failure = false;
    Iteration iteration = {0};
    bool succeeded = begin_iteration(runner, &iteration) && run(runner);
    end_iteration(runner, &iteration, succeeded);
    arena_free(&iteration.arena);
    runner->list->is_past_limit |= !succeeded && runner->steps > RULES_MAX_STEPS;
    return succeeded;
}

// All the trees make one search, as the directories of a command line do.
static void add_trees(RuleRunner *runner) {
    RunInputs *inputs = runner->inputs;
    const ProjectFile *project = inputs->project;
    StringList from_command_line = inputs->search.directories;
    inputs->search.directories = (StringList){0};
    inputs->search.is_part_of_project = true;
    bool succeeded = true;
    for (size_t i = 0; succeeded && i < project->rules.count; i++) {
        const Rule *rule = &project->rules.items[i];
        succeeded = !rule->formulas[RULE_TREE] || run_rule(runner, rule, add_search_directories);
    }
    for (size_t i = 0; i < from_command_line.count; i++) {
        VEC_PUSH(runner->list->arena, &inputs->search.directories, from_command_line.items[i]);
    }
    if (succeeded && source_tree_load(&inputs->walker, &inputs->search, &inputs->tree)) {
        variant_list_add_tree(runner->list, &inputs->tree);
    }
}

static bool bind_shared_values(RuleRunner *runner) {
    VariableSet base = {.arena = runner->scratch};
    variables_set_base(&base, runner->list->options, false);
    runner->environment.values = NULL;
    for (size_t i = 0; i < base.list.count; i++) {
        const Parameter *parameter = &base.list.items[i];
        bind_name(runner, parameter->name, parameter->value, parameter->source, NO_LOC);
    }
    bool succeeded = assign_in_order(runner, &runner->inputs->project->lets, PARAMETER_SHARED);
    runner->inputs->shared_values = runner->environment.values;
    return succeeded;
}

void variant_list_add_project(VariantList *list, RunInputs *inputs,
                              const Environment *environment) {
    RuleRunner runner = {list, inputs, .environment = *environment, .scratch = list->arena};
    runner.environment.steps_taken = &runner.steps;
    runner.template_headers =
        (StoredIncludes){&runner.tables, inputs->walker.store, inputs->include_directories,
                         .lines = &runner.include_lines};
    if (!bind_shared_values(&runner)) {
        return;
    }
    const ProjectFile *project = inputs->project;
    bool has_trees = false;
    for (size_t i = 0; i < project->rules.count && variant_list_should_go_on(list); i++) {
        const Rule *rule = &project->rules.items[i];
        if (!rule->formulas[RULE_TREE]) {
            run_rule(&runner, rule, run_source_rule);
        } else if (!has_trees) {
            has_trees = true;
            add_trees(&runner);
        }
    }
    if (!has_trees && variant_list_should_go_on(list)) {
        add_trees(&runner);
    }
    arena_free(&runner.include_lines.arena);
    arena_free(&runner.tables);
}

// One variant, from a rule and the present values of its loops.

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

static bool evaluate_output(RuleRunner *runner, Variant *variant) {
    Datum value;
    if (!rule_evaluate(runner, RULE_OUTPUT, &value)) {
        return false;
    }
    if (value.kind != DATUM_STRING) {
        return value.kind == DATUM_NULL || rule_refuse(runner, RULE_OUTPUT, "a path", &value);
    }
    variant->output =
        output_paths_add(runner->list->arena, &runner->outputs, value.string, variant->name,
                         runner->rule->formulas[RULE_OUTPUT]->loc, runner->list->diags);
    return variant->output != NULL;
}

static bool evaluate_constants(RuleRunner *runner, Variant *variant) {
    const Formula *formula = runner->rule->formulas[RULE_CONSTANTS];
    Datum value;
    if (!rule_evaluate(runner, RULE_CONSTANTS, &value)) {
        return false;
    }
    if (value.kind == DATUM_NULL) {
        return true;
    }
    const Datum list =
        is_sequence(&value) ? value : (Datum){.kind = DATUM_LIST, .list = {&value, 1}};
    for (size_t i = 0; i < list.list.count; i++) {
        if (list.list.items[i].kind != DATUM_DICT) {
            return rule_refuse(runner, RULE_CONSTANTS,
                               "a list of mappings, such as [{BM: 128, 0: 256}]", &value);
        }
    }
    const bool is_lasting = formula->kind == FORMULA_CONSTANT && is_sequence(&value);
    variant->constants = is_lasting ? list : datum_copy(runner->list->arena, &list);
    variant->constants_origin = formula->loc;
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
    cost.bytes += variant->constants.kind == DATUM_NULL ? 0 : datum_size(&variant->constants);
    for (size_t i = 0; i < variant->options.count; i++) {
        cost.bytes += strlen(variant->options.items[i].text);
    }
    return cost;
}

static bool rule_add_variant(RuleRunner *runner, const RuleSource *source) {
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
    if (!evaluate_output(runner, &variant) || !evaluate_constants(runner, &variant)) {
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
