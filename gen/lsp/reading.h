// The files as one variant has them: which it includes, which lines it leaves out, and what its
// macros are. It reads the editor's text, so it needs no check to have ended, or to have passed.
#ifndef SPVGEN_LSP_READING_H
#define SPVGEN_LSP_READING_H

#include "lsp/server.h"

typedef struct ReadFile {
    const char *path;
    Hash place;
    const Scan *scan;
    const Expansion *expansion; // NULL unless it is a template that could be expanded
    bool *is_kept;              // for each line; NULL if the variant never includes the file

    size_t inclusion; // its index in the log
    Directives directives;
    const Scan *expanded_scan;
} ReadFile;

typedef struct Macro {
    Str name;
    Str rest; // its parameters, if it has any, and its body
    bool is_defined;
    bool is_uncertain; // it is under a condition that only the compiler can decide
    Loc origin;        // if no #define made it
} Macro;

// A line, from 0, in a file.
typedef struct Stop {
    Hash place;
    uint32_t line;
} Stop;

typedef struct Reading {
    const Query *query;
    Arena *arena;
    const Variant *variant; // may be NULL
    VEC(ReadFile *) files;  // the shader first
    VEC(Macro *) macros;    // as they are at the stop, or at the end
    bool is_certain;        // there is a variant, and its template could be expanded
    bool has_stopped;       // at a line that the variant keeps

    const Stop *stop;
    IncludeLog log;
    Map files_by_place;
    Map macros_by_name;
    size_t steps;
} Reading;

// The editor's text if the file is open. The result lasts for the query.
const Scan *scan_of_file(const Query *query, const char *path);
const Variant *variant_of(const Query *query, const char *name); // NULL for NULL

// Follows the variant as far as `stop`, which may be NULL. Without a variant, it starts at `path`.
Reading *reading_make(const Query *query, Arena *arena, const Variant *variant, const char *path,
                      const Stop *stop);
// Adds the files that only lines which were left out include, and the one at `path`.
ReadFile *reading_complete(Reading *reading, const char *path);

// Expands `text` as the source of the reading's variant. NULL if that fails.
const Expansion *reading_expand(const Query *query, Arena *arena, const Variant *variant, Str text);
// NULL if there is no such file.
ReadFile *reading_include(Reading *reading, const ReadFile *includer, const Directive *directive);
const Scan *read_file_expanded(Reading *reading, ReadFile *file); // NULL if it has no expansion
const Macro *reading_macro(const Reading *reading, Str name);     // NULL unless it is defined
// With its macros replaced, but for those that take arguments.
Str reading_substitute(const Reading *reading, Str text);

#endif
