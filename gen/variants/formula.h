// A value in a project file: YAML whose strings may hold ${...}, and whose mappings may merge
// others.
#ifndef SPVGEN_VARIANTS_FORMULA_H
#define SPVGEN_VARIANTS_FORMULA_H

#include "language/language.h"
#include "variants/node.h"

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

// NULL after an error.
const Formula *formula_read(const YamlReader *reader, const YamlNode *node);
// The same, but an unquoted key or number stays as it is spelt: GLSL may care, as in 0xFFFFFFFF.
const Formula *formula_read_verbatim(const YamlReader *reader, const YamlNode *node);
// A mapping that has the entries of both; where a key is in both, that of `winner`.
const Formula *formula_merge(Arena *arena, const Formula *winner, const Formula *other);

// The result may point into the formula, the environment and `arena`. The environment must count
// its steps, whose sum is limited.
bool formula_evaluate(const Formula *formula, const Environment *environment, Arena *arena,
                      Datum *result, Diags *diags);
bool formula_refuse_steps(Loc loc, Diags *diags);   // reports that limit; always false
Datum datum_copy(Arena *arena, const Datum *datum); // with all that it points to

#endif
