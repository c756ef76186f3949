#include "variants/rules.h"

#include "base/path.h"
#include "variants/bounds.h"
#include "variants/variables.h"

// The scope

static void bind_name(RuleRunner *runner, Str name, Datum value, ParameterSource source,
                      Loc origin) {
    RuleBinding *binding = ARENA_NEW(runner->scratch, RuleBinding);
    *binding = (RuleBinding){{name, value, runner->environment.values}, source, origin};
    runner->environment.values = &binding->named;
}

void rule_bind_built_in(RuleRunner *runner, const char *name, Str value) {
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
    if (count > 1 && !(is_sequence(&value) && value.list.count == count)) {
        diag_error(runner->list->diags, assignment->loc,
                   "these %zu names need a list of %zu values, and get '%.60s'", count, count,
                   datum_brief(runner->scratch, &value).ptr);
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        bind_name(runner, assignment->names.items[i], count > 1 ? value.list.items[i] : value,
                  source, assignment->loc);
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

// One turn of a loop: what it binds and allocates goes when it ends.
typedef struct Turn {
    Arena arena;
    Arena *outer_scratch;
    const NamedValue *outer_scope;
} Turn;

static bool begin_turn(RuleRunner *runner, Turn *turn) {
    turn->outer_scratch = runner->scratch;
    turn->outer_scope = runner->environment.values;
    runner->scratch = &turn->arena;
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

static bool end_turn(RuleRunner *runner, Turn *turn, bool succeeded) {
    if (!succeeded && !runner->has_explained_failure) {
        runner->has_explained_failure = true;
        explain_failure(runner);
    }
    runner->scratch = turn->outer_scratch;
    runner->environment.values = turn->outer_scope;
    arena_reset(&turn->arena);
    return succeeded;
}

static bool run_loops(RuleRunner *runner, size_t level, const RuleSource *source);

// With `before_loops`, the files are the outermost loop. Otherwise they are the innermost.
static bool run_sources(RuleRunner *runner, bool before_loops) {
    const RuleSources *sources = rule_find_sources(runner);
    bool succeeded = sources != NULL;
    Turn turn = {0};
    for (size_t i = 0; succeeded && i < sources->count; i++) {
        const RuleSource *source = &sources->items[i];
        succeeded = begin_turn(runner, &turn);
        rule_bind_built_in(runner, "SOURCE", str_from(source->written));
        rule_bind_built_in(runner, "STEM", source->stem);
        rule_bind_built_in(runner, "NAME", str_from(source->default_name));
        succeeded = succeeded && (before_loops ? run_loops(runner, 0, source)
                                               : rule_add_variant(runner, source));
        end_turn(runner, &turn, succeeded);
    }
    arena_free(&turn.arena);
    return succeeded;
}

// A mapping gives its keys, or to two names its keys and values.
static Datum loop_item(const Assignment *loop, const Datum *list, size_t index) {
    if (list->kind != DATUM_DICT) {
        return list->list.items[index];
    }
    const Datum *entry = &list->list.items[2 * index];
    return loop->names.count == 1 ? *entry : (Datum){.kind = DATUM_TUPLE, .list = {entry, 2}};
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
    if (!evaluate(runner, loop->value, &list)) {
        return false;
    }
    if (list.kind < DATUM_LIST) {
        diag_error(runner->list->diags, loop->value->loc,
                   "a loop needs a list, such as [a, b] or ${range(4)}, and this is '%.60s'",
                   datum_brief(runner->scratch, &list).ptr);
        return false;
    }
    size_t count = list.kind == DATUM_DICT ? list.list.count / 2 : list.list.count;
    bool succeeded = true;
    Turn turn = {0};
    for (size_t i = 0; succeeded && i < count; i++) {
        succeeded = begin_turn(runner, &turn) &&
                    assign(runner, loop, loop_item(loop, &list, i), PARAMETER_FOR) &&
                    run_loops(runner, level + 1, source);
        end_turn(runner, &turn, succeeded);
    }
    arena_free(&turn.arena);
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
    Turn turn = {0};
    bool succeeded = begin_turn(runner, &turn) && run(runner);
    end_turn(runner, &turn, succeeded);
    arena_free(&turn.arena);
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
