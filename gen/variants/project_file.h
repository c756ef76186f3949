// A project file, read and checked. Its rules are not yet multiplied out.
#ifndef SPVGEN_VARIANTS_PROJECT_FILE_H
#define SPVGEN_VARIANTS_PROJECT_FILE_H

#include "base/warnings.h"
#include "language/language.h"
#include "source/store.h"
#include "variants/yaml.h"

// A value in a project file: YAML whose strings may hold ${...}, and whose mappings may merge
// others.

typedef enum FormulaKind {
    FORMULA_CONSTANT,
    FORMULA_TEXT,
    FORMULA_LIST,
    FORMULA_MAPPING,
    FORMULA_MERGE_KEY, // <<
} FormulaKind;

// Parsed once, and evaluated for each combination of a rule's loops.
typedef struct Formula {
    FormulaKind kind;
    bool is_one_expression; // the text is exactly one ${...}
    Loc loc;
    Datum constant;
    const Interpolation *text;
    const struct Formula *children; // a mapping alternates keys and values
    size_t count;
} Formula;

// NULL after an error. An unquoted key or number stays as it is spelt: GLSL may care, as in
// 0xFFFFFFFF.
const Formula *formula_read_verbatim(const YamlReader *reader, const YamlNode *node);
// The result may point into the formula, the environment and `arena`. The environment must count
// its steps, whose sum is limited.
bool formula_evaluate(const Formula *formula, const Environment *environment, Arena *arena,
                      Datum *result, Diags *diags);
bool formula_refuse_steps(Loc loc, Diags *diags);   // reports that limit; always false
Datum datum_copy(Arena *arena, const Datum *datum); // with all that it points to

// An entry of `for` or `let`. With several names, as in "a, b", the value is taken apart.
typedef struct Assignment {
    Loc loc;
    VEC(Str) names;
    const Formula *value;
} Assignment;
typedef VEC(Assignment) Assignments;

// The value of `for` or `let`, which may be absent and has at most `limit` names.
bool assignments_read(const YamlReader *reader, Field field, size_t limit,
                      Assignments *assignments);
// One value for each of its names, or NULL after an error.
const Datum *assignment_split(const Assignment *assignment, const Datum *value, Diags *diags);
// A loop goes over a list, or over a mapping: its keys, or for two names its keys and values.
bool loop_count_items(const Assignment *loop, const Datum *list, size_t *count, Diags *diags);
Datum loop_item(const Assignment *loop, const Datum *list, size_t index);

typedef enum RuleKey {
    RULE_SOURCE,
    RULE_EXCLUDE,
    RULE_FOR,
    RULE_LET,
    RULE_WHERE,
    RULE_NAME,
    RULE_DEFINE,
    RULE_TEMPLATE,
    RULE_PREAMBLE,
    RULE_STAGE,
    RULE_VULKAN,
    RULE_OPTIMIZATION,
    RULE_OPTIONAL,
    RULE_OPTIONS,
    RULE_OUTPUT,
    RULE_CONSTANTS,
    RULE_TREE,
    RULE_KEY_COUNT,
} RuleKey;
extern const char *const rule_key_names[RULE_KEY_COUNT + 1];

// With the file's defaults filled in.
typedef struct Rule {
    Loc loc;
    Assignments loops;
    Assignments lets;
    const Formula *formulas[RULE_KEY_COUNT]; // of the other keys; NULL where there is none
    Loc preamble_start;                      // as Variant.preamble_origin
} Rule;

// A word of the project file that a later stage judges.
typedef struct ProjectWord {
    const char *text; // NULL when the key is absent
    Loc loc;
} ProjectWord;
typedef VEC(ProjectWord) ProjectWords;

typedef struct RenderEntry {
    const char *path;
    const Interpolation *each; // the name of each shader's file, or NULL for one file in all
    Loc loc;
} RenderEntry;

typedef struct PipelineStage {
    Str shader; // a variant's name
    Loc loc;
} PipelineStage;

// Shaders that must fit together.
typedef struct ProjectPipeline {
    const char *name;
    Loc loc;
    VEC(PipelineStage) stages;
} ProjectPipeline;
typedef VEC(ProjectPipeline) ProjectPipelines;

// A device that the shaders must fit.
typedef struct ProjectProfile {
    ProjectWord name;
    ProjectWords exceptions; // globs of the shaders that need not
} ProjectProfile;

typedef struct ProjectFile {
    const char *path;
    const char *directory; // where its paths start; "" for the current one
    StringList preludes;   // these three have the directory put before them
    StringList include_directories;
    VEC(RenderEntry) renders;
    ProjectWord name;
    ProjectWords emit;
    ProjectWord compiler;
    WarningRules warnings;
    Assignments lets;
    VEC(Rule) rules;
    ProjectPipelines pipelines;
    VEC(ProjectProfile) profiles;
} ProjectFile;

// Whether text that lies in a file named spvgen.yaml is meant as a project file. Before there were
// projects, that could be the name of a variant file.
bool project_file_is_meant(Str text);
bool project_file_is_path(Str text); // not empty, and without NUL
// NULL after an error.
const ProjectFile *project_file_read(Arena *arena, const char *path, Str text, Diags *diags);

#endif
