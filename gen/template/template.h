// The template language: parse a template once, then expand it for each variant.
#ifndef SPVGEN_TEMPLATE_TEMPLATE_H
#define SPVGEN_TEMPLATE_TEMPLATE_H

#include "language/language.h"
#include "variants/variants.h"

extern const Library shader_library; // the built-in shader functions and tables
// Each of its names, with a function's parameters: "texel_type(dtype)".
StringList shader_library_describe(Arena *arena);

typedef struct Template Template; // immutable, so threads may share one

typedef struct Expansion {
    Str text; // NUL-terminated; starts with REQUIRED_SUBGROUP_SIZE if there is one
    const uint32_t *source_lines; // for each LF-ended line of `text`, the line that printed it
    size_t line_count;
    const bool *parameters_read; // for each of the variant's parameters
    Str printed;                 // what print() wrote, before an error too
} Expansion;

// NULL after an error. `source` must outlive the result.
Template *template_parse(Arena *arena, const SourceFile *source, bool replace_u16vecn,
                         Diags *diags);
// Only the result goes into `arena`; all else goes into `scratch`, which the caller resets.
// At the depth limit, an optimised build needs up to 2 MiB of stack.
bool template_expand(const Template *parsed, const Variant *variant, const Environment *environment,
                     Arena *arena, Arena *scratch, Expansion *expansion, Diags *diags);
// Expands a template that has no variant: `inputs` stands in for the parameters.
bool template_render(const Template *parsed, const Library *inputs, const Environment *environment,
                     Arena *arena, Expansion *expansion, Diags *diags);
// Whether the name occurs as a variable anywhere, in untaken branches too.
bool template_mentions(const Template *parsed, Str name);

#endif
