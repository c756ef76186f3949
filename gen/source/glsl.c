#include "source/glsl.h"

#include "base/path.h"

#include <string.h>

// Tokens

static bool is_blank(char c) {
    return c == ' ' || c == '\t' || c == '\v' || c == '\f' || c == '\r';
}

static bool is_word_byte(char c) {
    return c == '_' || (c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

// NUL past the end.
static char byte_at(Str text, size_t at) {
    return (char)(at < text.len ? text.ptr[at] : 0);
}

static bool is_continued(Str text, size_t line_end) {
    return line_end > 0 && text.ptr[line_end - 1] == '\\';
}

static size_t end_of_line(Str text, size_t at) {
    const char *end = at < text.len ? memchr(text.ptr + at, '\n', text.len - at) : NULL;
    return end ? (size_t)(end - text.ptr) : text.len;
}

static bool starts_line(const GlslLexer *lexer, size_t at) {
    while (at > 0 && is_blank(lexer->text.ptr[at - 1])) {
        at--;
    }
    return at == 0 || at == lexer->blank_until ||
           (lexer->text.ptr[at - 1] == '\n' && !is_continued(lexer->text, at - 1));
}

// The template language knows nothing of GLSL's continued lines.
static bool starts_statement(Str text, size_t at) {
    size_t start = at;
    while (start > 0 && is_blank(text.ptr[start - 1])) {
        start--;
    }
    return (start == 0 || text.ptr[start - 1] == '\n') && byte_at(text, at + 1) != '{';
}

static size_t end_of_string(Str text, size_t at) {
    for (at++; at < text.len && text.ptr[at] != '\n'; at++) {
        if (text.ptr[at] == '"') {
            return at + 1;
        }
        at += text.ptr[at] == '\\' && at + 1 < text.len;
    }
    return at;
}

// Moves past the token that starts at lexer->at.
static GlslTokenKind read_token(GlslLexer *lexer) {
    Str text = lexer->text;
    size_t start = lexer->at++;
    char c = text.ptr[start];
    if (is_word_byte(c)) {
        while (is_word_byte(byte_at(text, lexer->at))) {
            lexer->at++;
        }
        return GLSL_WORD;
    }
    if (c == '/' && byte_at(text, start + 1) == '/') {
        do {
            lexer->at = end_of_line(text, lexer->at + 1);
        } while (lexer->at < text.len && is_continued(text, lexer->at));
        return GLSL_LINE_COMMENT;
    }
    if (c == '/' && byte_at(text, start + 1) == '*') {
        size_t length = str_find(str_skip(text, start + 2), STR("*/"));
        lexer->at = length == STR_NOT_FOUND ? text.len : start + length + 4;
        lexer->blank_until = starts_line(lexer, start) ? lexer->at : 0;
        return GLSL_BLOCK_COMMENT;
    }
    if (c == '"') {
        lexer->at = end_of_string(text, start);
        return GLSL_STRING;
    }
    if (c == '$' && starts_statement(text, start)) {
        lexer->at = end_of_line(text, start);
        return GLSL_STATEMENT;
    }
    return c == '\n' ? GLSL_LINE_END : GLSL_SYMBOL;
}

bool glsl_next_token(GlslLexer *lexer, GlslToken *token) {
    Str text = lexer->text;
    while (lexer->at < text.len) {
        size_t start = lexer->at;
        if (is_blank(text.ptr[start])) {
            lexer->at++;
        } else if (text.ptr[start] == '\\' && byte_at(text, start + 1) == '\n') {
            lexer->at += 2;
        } else {
            token->kind = read_token(lexer);
            token->text = (Str){text.ptr + start, lexer->at - start};
            return true;
        }
    }
    return false;
}

bool glsl_next_code(GlslLexer *lexer, GlslToken *token) {
    while (glsl_next_token(lexer, token)) {
        if (token->kind < GLSL_LINE_END) {
            return true;
        }
    }
    return false;
}

bool glsl_accept(GlslLexer *lexer, const char *text) {
    GlslLexer ahead = *lexer;
    GlslToken token;
    if (!glsl_next_code(&ahead, &token) || !str_is(token.text, text)) {
        return false;
    }
    *lexer = ahead;
    return true;
}

bool glsl_accept_number(GlslLexer *lexer, uint32_t *number) {
    GlslLexer ahead = *lexer;
    GlslToken token;
    if (!glsl_next_code(&ahead, &token)) {
        return false;
    }
    uint64_t value = 0;
    for (size_t i = 0; i < token.text.len; i++) {
        char c = token.text.ptr[i];
        value = value * 10 + (uint64_t)(c - '0');
        if (c < '0' || c > '9' || value > UINT32_MAX) {
            return false;
        }
    }
    *number = (uint32_t)value;
    *lexer = ahead;
    return true;
}

uint32_t glsl_line(GlslLexer *lexer, Str part) {
    Str before = str_slice(lexer->text, 0, (size_t)(part.ptr - lexer->text.ptr));
    for (size_t end; (end = end_of_line(before, lexer->counted)) < before.len;) {
        lexer->counted = end + 1;
        lexer->line_ends++;
    }
    lexer->counted = before.len;
    return lexer->line_ends + 1;
}

size_t glsl_find_word(Str text, Str word) {
    if (word.len == 0 || str_find(text, word) == STR_NOT_FOUND) { // far quicker than the tokens
        return STR_NOT_FOUND;
    }
    GlslLexer lexer = {.text = text};
    for (GlslToken token; glsl_next_code(&lexer, &token);) {
        if (str_equal(token.text, word)) {
            return (size_t)(token.text.ptr - text.ptr);
        }
    }
    return STR_NOT_FOUND;
}

bool glsl_is_unclosed_comment(GlslToken token) {
    return token.kind == GLSL_BLOCK_COMMENT && !str_ends_with(str_skip(token.text, 2), "*/");
}

bool glsl_ends_open(Str text) {
    GlslLexer lexer = {.text = str_contains(text, "/*") ? text : STR("")};
    bool in_comment = false;
    for (GlslToken token; glsl_next_token(&lexer, &token);) {
        in_comment = glsl_is_unclosed_comment(token);
    }
    return in_comment || str_ends_with(text, "\\") || str_ends_with(text, "\\\n");
}

Str glsl_blank_comments(Arena *arena, Str text) {
    char *code = str_copy(arena, text);
    GlslLexer lexer = {.text = text};
    for (GlslToken token; glsl_next_token(&lexer, &token);) {
        if (token.kind == GLSL_LINE_COMMENT || token.kind == GLSL_BLOCK_COMMENT) {
            for (size_t i = lexer.at - token.text.len; i < lexer.at; i++) {
                code[i] = code[i] == '\n' ? '\n' : ' ';
            }
        }
    }
    return (Str){code, text.len};
}

// Directives

// lexer->at is just past the #.
static GlslDirective read_directive(GlslLexer *lexer) {
    size_t start = lexer->at - 1;
    size_t arguments = lexer->at;
    size_t end = lexer->text.len;
    Str name = STR("");
    for (GlslToken token; glsl_next_token(lexer, &token);) {
        if (token.kind == GLSL_LINE_END) {
            end = lexer->at - 1;
            break;
        }
        if (name.len == 0 && token.kind < GLSL_LINE_END) {
            name = token.text;
            arguments = lexer->at;
        }
    }
    return (GlslDirective){str_slice(lexer->text, start, end),
                           name,
                           {.text = str_slice(lexer->text, 0, end), .at = arguments}};
}

bool glsl_next_directive(GlslLexer *lexer, GlslDirective *directive) {
    // Only these start a directive, or a token that may hide one.
    static const bool matters[256] = {['#'] = true, ['/'] = true, ['"'] = true, ['$'] = true};
    Str text = lexer->text;
    for (size_t at = lexer->at; at < text.len; at = lexer->at) {
        while (at + 1 < text.len && !matters[(unsigned char)text.ptr[at]]) {
            at++;
        }
        lexer->at = at;
        read_token(lexer);
        if (text.ptr[at] == '#' && starts_line(lexer, at)) {
            *directive = read_directive(lexer);
            return true;
        }
    }
    return false;
}

bool glsl_find_directive(GlslLexer *lexer, const char *name, GlslDirective *directive) {
    // Most texts lack the word altogether, or have it only near the top.
    bool may_have = str_contains(str_skip(lexer->text, lexer->at), name);
    while (may_have && glsl_next_directive(lexer, directive)) {
        if (str_is(directive->name, name)) {
            return true;
        }
    }
    return false;
}

bool glsl_next_include(GlslLexer *lexer, GlslInclude *include) {
    GlslToken opening;
    for (GlslDirective directive; glsl_find_directive(lexer, "include", &directive);) {
        if (!glsl_next_code(&directive.arguments, &opening)) {
            continue;
        }
        // The name is no token: a backslash or // in it is just part of the path.
        size_t start = (size_t)(opening.text.ptr - lexer->text.ptr) + 1;
        Str rest = str_slice(lexer->text, start, end_of_line(lexer->text, start));
        include->quoted = opening.kind == GLSL_STRING;
        size_t length = str_find(rest, include->quoted ? STR("\"") : STR(">"));
        if ((include->quoted || str_is(opening.text, "<")) && length != STR_NOT_FOUND &&
            length > 0) {
            include->name = str_slice(rest, 0, length);
            return true;
        }
    }
    return false;
}

static void add_name(Arena *arena, IncludedNames *names, const char *path) {
    Str name = str_from(path_file_name(path));
    if (map_get(&names->written, name)) {
        return;
    }
    name.ptr = str_copy(arena, name);
    map_put(arena, &names->written, name, name.ptr);
    const char *brace = strrchr(name.ptr, '}');
    if (brace) {
        VEC_PUSH(arena, &names->endings, brace + 1);
    }
}

void included_names_add_text(Arena *arena, IncludedNames *names, Str text) {
    GlslLexer lexer = {.text = text};
    for (GlslInclude include; glsl_next_include(&lexer, &include);) {
        add_name(arena, names, str_copy(arena, include.name));
    }
}

bool included_names_may_have(const IncludedNames *names, const char *path) {
    enum { MAX_ENDINGS = 64 }; // past which any name may be meant
    Str name = str_from(path_file_name(path));
    bool found = map_get(&names->written, name) || names->endings.count > MAX_ENDINGS;
    for (size_t i = 0; !found && i < names->endings.count; i++) {
        found = str_ends_with(name, names->endings.items[i]);
    }
    return found;
}

// Following includes

typedef struct LinesOfText {
    Hash hash;
    VEC(GlslInclude) lines; // with NUL-terminated copies of the names
    Map names[2];           // in angle brackets, and in quotes
} LinesOfText;

static const LinesOfText *lines_of(IncludeLines *known, IncludingFile file) {
    Arena *arena = &known->arena;
    if (known->mutex) {
        os_mutex_lock(known->mutex);
    }
    LinesOfText *found = map_get(&known->by_hash, hash_as_key(&file.hash));
    if (!found) {
        found = ARENA_NEW(arena, LinesOfText);
        found->hash = file.hash;
        map_put(arena, &known->by_hash, hash_as_key(&found->hash), found);
        GlslLexer lexer = {.text = file.text};
        for (GlslInclude include; glsl_next_include(&lexer, &include);) {
            include.name.ptr = str_copy(arena, include.name);
            VEC_PUSH(arena, &found->lines, include);
            map_put(arena, &found->names[include.quoted], include.name, found);
        }
    }
    if (known->mutex) {
        os_mutex_unlock(known->mutex);
    }
    return found;
}

void include_walk(IncludeLines *lines, IncludingFile root, IncludeFinder *find, void *context) {
    Arena arena = {0};
    VEC(IncludingFile) headers = {0};
    for (size_t done = 0; done <= headers.count; done++) {
        IncludingFile includer = done == 0 ? root : headers.items[done - 1];
        const LinesOfText *own = lines_of(lines, includer);
        for (size_t i = 0; i < own->lines.count; i++) {
            GlslInclude include = own->lines.items[i];
            IncludingFile found;
            if (find(context, includer.index, include.name.ptr, include.quoted, &found)) {
                VEC_PUSH(&arena, &headers, found);
            }
        }
    }
    arena_free(&arena);
}

bool include_lines_have(IncludeLines *lines, IncludingFile file, const char *name, bool quoted) {
    return map_get(&lines_of(lines, file)->names[quoted], str_from(name)) != NULL;
}

static const StoredFile *look_in(const StoredIncludes *includes, const char *directory,
                                 const char *name) {
    const char *path = path_tidy(includes->arena, path_join(includes->arena, directory, name));
    const StoredFile *file = source_store_read(includes->store, path);
    return file->is_absent ? NULL : file;
}

static IncludingFile add_stored(StoredIncludes *includes, const StoredFile *file) {
    VEC_PUSH(includes->arena, &includes->files, file);
    return (IncludingFile){file->text, file->hash, includes->files.count - 1};
}

static bool find_stored(void *context, size_t includer, const char *name, bool quoted,
                        IncludingFile *found) {
    StoredIncludes *includes = context;
    add_name(includes->arena, &includes->names, name);
    const char *beside = path_directory(includes->arena, includes->files.items[includer]->path);
    const StoredFile *file = quoted ? look_in(includes, beside, name) : NULL;
    for (size_t i = 0; !file && i < includes->directories.count; i++) {
        file = look_in(includes, includes->directories.items[i], name);
    }
    if (!file || map_get(&includes->included, hash_as_key(&file->place))) {
        return false;
    }
    map_put(includes->arena, &includes->included, hash_as_key(&file->place), file);
    *found = add_stored(includes, file);
    return true;
}

void stored_includes_add(StoredIncludes *includes, const StoredFile *root) {
    include_walk(includes->lines, add_stored(includes, root), find_stored, includes);
}
