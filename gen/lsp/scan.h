// What a file declares, found without compiling it. The text may be a template, and half written.
// Every branch of #if and $if is read.
#ifndef SPVGEN_LSP_SCAN_H
#define SPVGEN_LSP_SCAN_H

#include "base/map.h"
#include "lsp/protocol.h"

typedef enum Language { LANGUAGE_GLSL, LANGUAGE_PYTHON, LANGUAGE_YAML } Language;

Language language_of(const char *path);

typedef enum SymbolKind {
    SYMBOL_FUNCTION,
    SYMBOL_MACRO,
    SYMBOL_STRUCT, // or a block
    SYMBOL_MEMBER,
    SYMBOL_VARIABLE,
    SYMBOL_PARAMETER,
    SYMBOL_PYTHON_FUNCTION,
    SYMBOL_PYTHON_VARIABLE,
} SymbolKind;

// Each Str points into the scan's text.
typedef struct Symbol {
    SymbolKind kind;
    Str name;
    Str type;  // or what a function returns, or a macro's body if that is one word
    Str head;  // the declaration, without a body
    Str whole; // with it
    Str scope; // where the name means this; empty for a global, and for a member that needs a dot
    bool is_global;
    bool is_prototype;
    const struct Symbol *owner;    // the struct of a member, or the function of a parameter
    const struct Symbol *next;     // in the text
    const struct Symbol *namesake; // the next with the same name
} Symbol;

typedef enum DirectiveKind {
    DIRECTIVE_IF,
    DIRECTIVE_IFDEF,
    DIRECTIVE_IFNDEF,
    DIRECTIVE_ELIF,
    DIRECTIVE_ELSE,
    DIRECTIVE_ENDIF,
    DIRECTIVE_DEFINE,
    DIRECTIVE_UNDEF,
    DIRECTIVE_INCLUDE,
    DIRECTIVE_OTHER,
} DirectiveKind;

typedef struct Directive {
    DirectiveKind kind;
    uint32_t first_line; // from 0
    uint32_t last_line;
    Str name; // a macro's, or the file that is included
    Str rest; // the condition, or what follows a macro's name
    bool is_quoted;
} Directive;
typedef VEC(Directive) Directives;

Directives scan_directives(Arena *arena, Str text);

typedef struct Scan {
    Lines lines;
    VEC(Str) tokens; // of GLSL, directives too. A ${...} is a word, or a part of one.
    VEC(Str) python; // each ${...} and each statement, with its $; or all of a prelude
    Directives directives;
    const Symbol *symbols; // the first
    Map by_name;           // the first of each name
} Scan;

// `text` is decoded, and must outlive the result.
const Scan *scan_make(Arena *arena, Str text, Language language);

// The last token that starts at or before `at`, or SIZE_MAX.
size_t scan_token_before(const Scan *scan, const char *at);
// The Python that `at` lies in, or an empty Str.
Str scan_python_at(const Scan *scan, const char *at);
// The letters, digits and _ on both sides of `at`.
Str scan_word_at(const Scan *scan, const char *at);
uint32_t scan_line_of(const Scan *scan, const char *at);
bool is_word_character(char c);
// Whether `at` lies in the part, or at its end.
bool part_reaches(Str part, const char *at);

#endif
