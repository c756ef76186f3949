// Multiplying out the rules of a project file. rules.c runs the loops and makes the variants,
// and rule_sources.c finds the files.
#ifndef SPVGEN_VARIANTS_RULES_H
#define SPVGEN_VARIANTS_RULES_H

#include "source/glsl.h"
#include "variants/run_inputs.h"
#include "variants/variant_list.h"
#include "variants/variants.h"

// Also loads `inputs->tree`, with the search directories that the rules add.
void variant_list_add_project(VariantList *list, RunInputs *inputs, const Environment *environment);

// A name that expressions can use. Every NamedValue in a rule's scope is the start of one.
typedef struct RuleBinding {
    NamedValue named;
    ParameterSource source;
    Loc origin;
} RuleBinding;

// A file that a rule's `source` names.
typedef struct RuleSource {
    const char *written; // its path from the project's directory
    Str stem;
    const char *default_name;
    const char *path;
    bool is_from_glob;
} RuleSource;
typedef VEC(RuleSource) RuleSources;

typedef struct RuleRunner {
    VariantList *list;
    RunInputs *inputs;
    const Rule *rule;
    Environment environment; // `values` is the scope at this point of the rule
    Arena *scratch;          // lasts for the present combination
    uint64_t steps;
    uint64_t combinations;
    Arena tables;
    Map sources_by_globs; // to RuleSources
    Map files[2];         // by path, as plain GLSL and as templates
    IncludeLines include_lines;
    StoredIncludes template_headers;
    OutputPaths outputs;
    bool has_explained_failure;
} RuleRunner;

// Gives null for a key that the rule lacks.
bool rule_evaluate(RuleRunner *runner, RuleKey key, Datum *value);
// Reports that the key "must be <expected>". Always false.
bool rule_refuse(RuleRunner *runner, RuleKey key, const char *expected, const Datum *value);

// For a key that takes a path or a list of them.
bool rule_evaluate_paths(RuleRunner *runner, RuleKey key, StringList *paths);
// What `source` matches and `exclude` does not, in order and once each. NULL after an error.
const RuleSources *rule_find_sources(RuleRunner *runner);

// The names of `for` and `let` with copies of their values, and perhaps all the others in scope.
Parameters rule_parameters(const RuleRunner *runner, Arena *arena, bool with_outer_names);
bool rule_add_template_headers(RuleRunner *runner, const SourceFile *template);

#endif
