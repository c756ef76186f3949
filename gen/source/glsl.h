// The one GLSL lexer, and the one walker of #include lines. Neither evaluates #if or expands
// macros. The text is decoded, and may still be a template.
#ifndef SPVGEN_SOURCE_GLSL_H
#define SPVGEN_SOURCE_GLSL_H

#include "source/store.h"

// Tokens

typedef enum GlslTokenKind {
    GLSL_WORD,   // letters, digits and _
    GLSL_STRING, // with its quotes; an unclosed one ends with its line
    GLSL_SYMBOL, // any other byte
    // The rest are no code.
    GLSL_LINE_END, // one that no backslash continues
    GLSL_LINE_COMMENT,
    GLSL_BLOCK_COMMENT,
    GLSL_STATEMENT, // a template's line that starts with $
} GlslTokenKind;

typedef struct GlslToken {
    GlslTokenKind kind;
    Str text; // points into the lexer's text
} GlslToken;

// Start with {.text = ...}. A copy can look ahead.
typedef struct GlslLexer {
    Str text;
    size_t at;

    size_t blank_until; // the end of a comment that has only blanks before it on its line
    size_t counted;     // glsl_line() has counted `line_ends` up to here
    uint32_t line_ends;
} GlslLexer;

// These are false at the end of the text.
bool glsl_next_token(GlslLexer *lexer, GlslToken *token);
bool glsl_next_code(GlslLexer *lexer, GlslToken *token); // a word, a string or a symbol
// Takes the next token of code if it is `text`.
bool glsl_accept(GlslLexer *lexer, const char *text);
// The same for a decimal number of up to 32 bits.
bool glsl_accept_number(GlslLexer *lexer, uint32_t *number);
// The line, from 1, on which a part of the text starts. Ask in the order of the text.
uint32_t glsl_line(GlslLexer *lexer, Str part);

// The offset of the first use of a word outside comments, or STR_NOT_FOUND.
size_t glsl_find_word(Str text, Str word);
bool glsl_is_unclosed_comment(GlslToken token);
// Whether a line that followed the text would become part of a comment or of its last line.
bool glsl_ends_open(Str text);
// A NUL-terminated copy with spaces for comments. Offsets and lines stay the same.
Str glsl_blank_comments(Arena *arena, Str text);

// Directives

typedef struct GlslDirective {
    Str whole; // from the # up to the line end, which a comment or a backslash may put off
    Str name;
    GlslLexer arguments;
} GlslDirective;

// Several times quicker than going through the tokens.
bool glsl_next_directive(GlslLexer *lexer, GlslDirective *directive);
bool glsl_find_directive(GlslLexer *lexer, const char *name, GlslDirective *directive);

typedef struct GlslInclude {
    Str name; // as written between the quotes or the angle brackets
    bool quoted;
} GlslInclude;

bool glsl_next_include(GlslLexer *lexer, GlslInclude *include);

// The file names, without directories, that #include lines ask for. All zeros is none.
typedef struct IncludedNames {
    Map written;
    StringList endings; // of those that a template makes: what follows the last ${...}
} IncludedNames;

void included_names_add_text(Arena *arena, IncludedNames *names, Str text);
bool included_names_may_have(const IncludedNames *names, const char *path);

// Following includes

// Remembers each text's #include lines, since most shaders share their headers. All zeros is an
// empty one. Threads may share it once it has a mutex, which stays its owner's.
typedef struct IncludeLines {
    OsMutex *mutex;
    Arena arena;
    Map by_hash;
} IncludeLines;

typedef struct IncludingFile {
    Str text;
    Hash hash;    // of `text`
    size_t index; // the caller's own number for it
} IncludingFile;

// Finds the file for one #include line. True if the walk has not met it yet.
typedef bool IncludeFinder(void *context, size_t includer, const char *name, bool quoted,
                           IncludingFile *found);

// Calls `find` for every #include line of `root` and of the files that those lead to, nearest
// first.
void include_walk(IncludeLines *lines, IncludingFile root, IncludeFinder *find, void *context);
// Whether the walk sees this line. The preprocessor also takes spellings that it does not, such as
// a word that a backslash splits.
bool include_lines_have(IncludeLines *lines, IncludingFile file, const char *name, bool quoted);

// That walk over files as they are stored, sought as glslc seeks them. Fill in the first four.
typedef struct StoredIncludes {
    Arena *arena;
    SourceStore *store;
    StringList directories; // -I
    IncludeLines *lines;

    VEC(const StoredFile *) files; // each root, and after it the headers that it was first to reach
    Map included;                  // by their place: the files that an #include line has found
    IncludedNames names;           // found or not
} StoredIncludes;

void stored_includes_add(StoredIncludes *includes, const StoredFile *root);

#endif
