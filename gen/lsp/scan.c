// In GLSL, two names stand side by side only in a declaration. That needs no grammar and no list of
// types, so macros, templates and mistakes disturb it little.
#include "lsp/scan.h"

#include "source/glsl.h"
#include "source/source.h"

#include <string.h>

Language language_of(const char *path) {
    Str name = str_from(path);
    bool is_yaml = str_ends_with(name, ".yaml") || str_ends_with(name, ".yml") ||
                   str_ends_with(name, ".cases") || str_ends_with(name, ".json");
    return is_yaml ? LANGUAGE_YAML : str_ends_with(name, ".py") ? LANGUAGE_PYTHON : LANGUAGE_GLSL;
}

bool is_word_character(char c) {
    return c == '_' || (c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

bool part_reaches(Str part, const char *at) {
    return part.ptr && at >= part.ptr && at <= part.ptr + part.len;
}

static Str through(Str first, Str last) {
    const char *end = last.ptr + last.len;
    return (Str){first.ptr, end > first.ptr ? (size_t)(end - first.ptr) : 0};
}

static Str first_word(Str text) {
    text = str_trim(text);
    size_t length = 0;
    while (length < text.len && is_word_character(text.ptr[length])) {
        length++;
    }
    return (Str){text.ptr, length};
}

static Str after(Str text, Str part) {
    return str_skip(text, (size_t)(part.ptr - text.ptr) + part.len);
}

// Directives

static DirectiveKind directive_kind(Str name) {
    static const char *const names[] = {"if",    "ifdef",  "ifndef", "elif",   "else",
                                        "endif", "define", "undef",  "include"};
    size_t kind = 0;
    while (kind < COUNT_OF(names) && !str_is(name, names[kind])) {
        kind++;
    }
    return (DirectiveKind)kind;
}

Directives scan_directives(Arena *arena, Str text) {
    Directives directives = {0};
    GlslLexer lexer = {.text = text};
    for (GlslDirective found; glsl_next_directive(&lexer, &found);) {
        Directive directive = {.kind = directive_kind(found.name)};
        directive.first_line = glsl_line(&lexer, found.whole) - 1;
        directive.last_line = glsl_line(&lexer, str_skip(found.whole, found.whole.len)) - 1;
        directive.rest = str_skip(found.arguments.text, found.arguments.at);
        GlslInclude include;
        GlslToken name;
        if (directive.kind == DIRECTIVE_INCLUDE) {
            if (glsl_next_include(&(GlslLexer){.text = found.whole}, &include)) {
                directive.name = include.name;
                directive.is_quoted = include.quoted;
            }
        } else if (directive.kind != DIRECTIVE_IF && directive.kind != DIRECTIVE_ELIF &&
                   glsl_next_code(&found.arguments, &name) && name.kind == GLSL_WORD) {
            directive.name = name.text;
            directive.rest = after(found.whole, name.text);
        }
        bool needs_name = directive.kind >= DIRECTIVE_DEFINE;
        if (directive.kind != DIRECTIVE_OTHER && (!needs_name || directive.name.len > 0)) {
            VEC_PUSH(arena, &directives, directive);
        }
    }
    return directives;
}

// The scanner's state

typedef enum ScopeKind {
    SCOPE_FILE,
    SCOPE_HEAD,      // in the parentheses of a function or a `for`
    SCOPE_STATEMENT, // after those, with no brace yet
    SCOPE_BODY,
    SCOPE_MEMBERS,
} ScopeKind;

typedef struct Scope {
    struct Scope *outer;
    ScopeKind outer_kind;
    Symbol *owner;   // the function or struct, or NULL
    const char *end; // NULL while it is open
} Scope;

// All that the next branch of an #if must start from.
typedef struct State {
    Scope *scope;
    ScopeKind kind;
    unsigned depth;  // of brackets within the scope
    unsigned braces; // those of them that are an initialiser's
    Str statement;   // its first token, or empty
    Str list_type;   // of the declaration that a comma would continue
} State;

// A token outside the directives, or else the start of a branch.
typedef struct Code {
    Str text;
    State *branch; // shared by the branches of one #if or $if
} Code;

typedef struct Declared {
    Symbol *symbol;
    const Scope *scope;
} Declared;

typedef struct OpenIf {
    State *branch;
    size_t indent;
} OpenIf;

typedef struct Scanner {
    Arena *arena;
    Arena scratch;
    Scan *scan;
    VEC(Code) code;
    VEC(OpenIf) open_ifs[2]; // #if and $if
    VEC(Declared) declared;
    VEC(Scope *) unclosed; // since the scanner was last at the level of the file
    State state;
} Scanner;

static Symbol *declare(Scanner *scanner, SymbolKind kind, Str name, Str head, const Scope *scope) {
    Symbol *symbol = ARENA_NEW(scanner->arena, Symbol);
    *symbol = (Symbol){kind, name, .head = head, .whole = head, .is_global = !scope};
    VEC_PUSH(&scanner->scratch, &scanner->declared, (Declared){symbol, scope});
    return symbol;
}

// Python

// `code` is one line, without its $.
static void scan_python_line(Scanner *scanner, Str code) {
    code = str_trim(code);
    Str word = first_word(code);
    if (str_is(word, "def")) {
        Str name = first_word(after(code, word));
        Str rest = after(scanner->scan->lines.text, name);
        size_t end = str_find(str_slice(rest, 0, rest.len < 1024 ? rest.len : 1024), STR(")"));
        if (name.len > 0) {
            declare(scanner, SYMBOL_PYTHON_FUNCTION, name,
                    end == STR_NOT_FOUND ? code : through(code, str_slice(rest, 0, end + 1)), NULL);
        }
        return;
    }
    bool is_loop = str_is(word, "for");
    Str rest = is_loop ? after(code, word) : code;
    size_t end = str_find(rest, is_loop ? STR(" in ") : STR("="));
    if (end == STR_NOT_FOUND || str_starts_with(str_skip(rest, end), "==")) {
        return;
    }
    for (rest.len = end; (word = first_word(rest)).len > 0; rest = str_skip(rest, 1)) {
        rest = str_trim(after(rest, word));
        if (rest.len == 0 || rest.ptr[0] == ',') {
            declare(scanner, SYMBOL_PYTHON_VARIABLE, word, code, NULL);
        }
        if (!str_starts_with(rest, ",")) {
            return;
        }
    }
}

// From ${ to the first }, or to the end of the line while it is being written.
static Str substitution_at(Str rest) {
    size_t end = 0;
    while (end < rest.len && rest.ptr[end] != '\n' && rest.ptr[end++] != '}') {
    }
    return str_slice(rest, 0, end);
}

static void scan_python(Scanner *scanner, Language language) {
    Scan *scan = scanner->scan;
    Str text = scan->lines.text;
    if (language == LANGUAGE_PYTHON) {
        VEC_PUSH(scanner->arena, &scan->python, text);
    }
    for (Str line; str_next_line(&text, &line);) {
        Str code = str_trim(line);
        if (language == LANGUAGE_PYTHON) {
            scan_python_line(scanner, code.ptr == line.ptr ? code : STR(""));
        } else if (str_starts_with(code, "$") && !str_starts_with(code, "${")) {
            VEC_PUSH(scanner->arena, &scan->python, after(line, (Str){code.ptr, 0}));
            scan_python_line(scanner, str_skip(code, 1));
        } else {
            for (size_t at; (at = str_find(code, STR("${"))) != STR_NOT_FOUND;) {
                Str substitution = substitution_at(str_skip(code, at));
                VEC_PUSH(scanner->arena, &scan->python, substitution);
                code = after(code, substitution);
            }
        }
    }
}

// Tokens

static void add_code(Scanner *scanner, Code code) {
    VEC_PUSH(&scanner->scratch, &scanner->code, code);
}

// A template's blocks end by their indent, and the preprocessor's by #endif.
static void note_branch(Scanner *scanner, bool of_template, size_t indent, Str word) {
    bool is_first = str_is(word, "if") || str_is(word, "ifdef") || str_is(word, "ifndef");
    bool is_other = str_is(word, "elif") || str_is(word, "else");
    size_t *count = &scanner->open_ifs[of_template].count;
    const OpenIf *open = scanner->open_ifs[of_template].items;
    while (of_template && *count > 0 && open[*count - 1].indent >= indent + is_other) {
        --*count;
    }
    if (is_first) {
        OpenIf first = {ARENA_NEW(&scanner->scratch, State), indent};
        VEC_PUSH(&scanner->scratch, &scanner->open_ifs[of_template], first);
        add_code(scanner, (Code){{word.ptr, 0}, first.branch});
    } else if (is_other && *count > 0) {
        add_code(scanner, (Code){{word.ptr, 0}, open[*count - 1].branch});
    } else if (str_is(word, "endif") && *count > 0) {
        --*count;
    }
}

// Joins words and substitutions that touch, as in vec${N}.
static Str whole_word(GlslLexer *lexer, Str token) {
    Str text = lexer->text;
    size_t at = (size_t)(token.ptr - text.ptr);
    while (at < text.len) {
        if (text.ptr[at] == '$' && str_starts_with(str_skip(text, at), "${")) {
            at += substitution_at(str_skip(text, at)).len;
        } else if (is_word_character(text.ptr[at])) {
            at++;
        } else {
            break;
        }
    }
    lexer->at = at > lexer->at ? at : lexer->at;
    return (Str){token.ptr, (size_t)(text.ptr + lexer->at - token.ptr)};
}

static void read_tokens(Scanner *scanner) {
    Scan *scan = scanner->scan;
    GlslLexer lexer = {.text = scan->lines.text};
    const char *line_start = lexer.text.ptr;
    size_t on_line = 0;
    bool in_directive = false;
    for (GlslToken token; glsl_next_token(&lexer, &token);) {
        if (token.kind == GLSL_LINE_END) {
            on_line = 0;
            in_directive = false;
            line_start = token.text.ptr + 1;
        } else if (token.kind == GLSL_STATEMENT) {
            note_branch(scanner, true, (size_t)(token.text.ptr - line_start),
                        first_word(str_skip(token.text, 1)));
        } else if (token.kind < GLSL_LINE_END) {
            Str text = token.kind == GLSL_STRING ? token.text : whole_word(&lexer, token.text);
            in_directive |= on_line == 0 && text.ptr[0] == '#';
            if (in_directive && on_line == 1) {
                note_branch(scanner, false, 0, text);
            }
            // A substitution with a line to itself makes whole declarations, or nothing.
            bool is_alone = on_line == 0 && text.ptr[0] == '$' &&
                            (lexer.at == lexer.text.len || lexer.text.ptr[lexer.at] == '\n');
            if (!in_directive && !is_alone) {
                add_code(scanner, (Code){text, NULL});
            }
            VEC_PUSH(scanner->arena, &scan->tokens, text);
            on_line++;
        }
    }
}

// Macros

static void declare_macro(Scanner *scanner, const Directive *directive) {
    const Lines *lines = &scanner->scan->lines;
    Str whole = through(str_trim(lines_get(lines, directive->first_line)), directive->rest);
    Symbol *macro = declare(scanner, SYMBOL_MACRO, directive->name, whole, NULL);
    GlslLexer lexer = {.text = directive->rest};
    GlslToken token;
    if (!str_starts_with(directive->rest, "(")) {
        bool has_word = glsl_next_code(&lexer, &token) && token.kind == GLSL_WORD;
        macro->type = has_word && !glsl_next_code(&lexer, &(GlslToken){0}) ? token.text : (Str){0};
        return;
    }
    while (glsl_next_code(&lexer, &token) && !str_is(token.text, ")")) {
        if (token.kind == GLSL_WORD) {
            Symbol *parameter = declare(scanner, SYMBOL_PARAMETER, token.text, token.text, NULL);
            parameter->is_global = false;
            parameter->owner = macro;
            parameter->scope = through(token.text, whole);
        }
    }
}

// Declarations

// Empty at a branch, and outside the text.
static Str code_at(const Scanner *scanner, size_t index) {
    return index < scanner->code.count ? scanner->code.items[index].text : STR("");
}

// The one character that the next token is, or NUL.
static char symbol_after(const Scanner *scanner, size_t index) {
    while (++index < scanner->code.count && scanner->code.items[index].branch) {
    }
    Str text = code_at(scanner, index);
    return (char)(text.len == 1 && !is_word_character(text.ptr[0]) ? text.ptr[0] : 0);
}

static bool is_name(Str text) {
    static const char *const keywords[] = {
        "return",  "else",      "case",     "do",       "if",        "for",      "while",
        "switch",  "break",     "continue", "discard",  "in",        "out",      "inout",
        "const",   "uniform",   "buffer",   "shared",   "struct",    "layout",   "highp",
        "mediump", "lowp",      "restrict", "readonly", "writeonly", "coherent", "volatile",
        "flat",    "invariant", "precise",  "precision"};
    bool is_word =
        text.len > 0 && (text.ptr[0] > '9' ? is_word_character(text.ptr[0]) : text.ptr[0] == '$');
    for (size_t i = 0; is_word && i < COUNT_OF(keywords); i++) {
        is_word = text.ptr[0] != keywords[i][0] || !str_is(text, keywords[i]);
    }
    return is_word;
}

static void open_scope(Scanner *scanner, ScopeKind kind, Symbol *owner) {
    State *state = &scanner->state;
    Scope *scope = ARENA_NEW(&scanner->scratch, Scope);
    *scope = (Scope){state->scope, state->kind, owner, NULL};
    VEC_PUSH(&scanner->scratch, &scanner->unclosed, scope);
    *state = (State){.scope = scope, .kind = kind};
}

static void end_scope(Scope *scope, Str last) {
    scope->end = last.ptr + last.len;
    if (scope->owner) {
        scope->owner->whole = through(scope->owner->whole, last);
    }
}

// Those that a branch opened end with the function, since only its last twin is ever closed.
static void return_to_file(Scanner *scanner, Str last) {
    for (size_t i = 0; i < scanner->unclosed.count; i++) {
        if (!scanner->unclosed.items[i]->end) {
            end_scope(scanner->unclosed.items[i], last);
        }
    }
    scanner->unclosed.count = 0;
    scanner->state = (State){0};
}

static void close_scope(Scanner *scanner, Str last) {
    Scope *scope = scanner->state.scope;
    end_scope(scope, last);
    scanner->state = (State){.scope = scope->outer, .kind = scope->outer_kind};
    if (!scope->outer) {
        return_to_file(scanner, last);
    }
}

static void end_statement(Scanner *scanner, size_t index) {
    State *state = &scanner->state;
    *state = (State){.scope = state->scope, .kind = state->kind};
    while (state->kind == SCOPE_STATEMENT && !str_is(code_at(scanner, index + 1), "else")) {
        close_scope(scanner, code_at(scanner, index));
    }
}

// Its head runs to the end of its initialiser, or of its line.
static void declare_variable(Scanner *scanner, size_t index, Str type) {
    enum { LONGEST_HEAD = 48 };
    State *state = &scanner->state;
    Symbol *owner = state->scope ? state->scope->owner : NULL;
    Str name = code_at(scanner, index);
    Str last = name;
    for (size_t i = index + 1, depth = 0; i < index + LONGEST_HEAD; i++) {
        Str next = code_at(scanner, i);
        if (next.len == 0 || next.ptr[0] == ';' || (depth == 0 && strchr(",)", next.ptr[0])) ||
            memchr(last.ptr, '\n', (size_t)(next.ptr - last.ptr))) {
            break;
        }
        depth += (size_t)(next.ptr[0] == '(') - (size_t)(next.ptr[0] == ')');
        last = next;
    }
    SymbolKind kind = state->kind == SCOPE_MEMBERS         ? SYMBOL_MEMBER
                      : state->kind == SCOPE_HEAD && owner ? SYMBOL_PARAMETER
                                                           : SYMBOL_VARIABLE;
    Symbol *symbol = declare(scanner, kind, name, through(state->statement, last),
                             kind == SYMBOL_MEMBER ? NULL : state->scope);
    symbol->type = type;
    symbol->owner = kind == SYMBOL_VARIABLE ? NULL : owner;
    symbol->is_global &= kind != SYMBOL_MEMBER;
    state->list_type = kind == SYMBOL_PARAMETER ? (Str){0} : type;
}

// The name before `index`, past any array size, as in `float[4] x`.
static Str type_before(const Scanner *scanner, size_t index) {
    enum { LONGEST_SIZE = 16 };
    size_t at = index - 1;
    if (str_is(code_at(scanner, at), "]") || str_is(code_at(scanner, at), ">")) {
        // `a < b > c` is no GLSL, so this is a type with parameters: coopmat<...>.
        const char *opening = str_is(code_at(scanner, at), "]") ? "[" : "<";
        while (index - at < LONGEST_SIZE && !str_is(code_at(scanner, at), opening)) {
            at--;
        }
        at--;
        if (index - at > LONGEST_SIZE ||
            (opening[0] == '<' && !str_contains(code_at(scanner, at), "coop") &&
             !str_starts_with(code_at(scanner, at), "tensor"))) {
            return STR("");
        }
    }
    Str type = code_at(scanner, at);
    Str before = code_at(scanner, at - 1);
    bool is_member = str_is(before, ".") && before.ptr + 1 == type.ptr;
    return is_name(type) && !is_member ? type : STR("");
}

// Returns whether it took the next token too.
static bool read_name(Scanner *scanner, size_t index) {
    State *state = &scanner->state;
    Str name = code_at(scanner, index);
    char next = symbol_after(scanner, index);
    if (next == '{' && (!state->scope || str_is(code_at(scanner, index - 1), "struct")) &&
        str_is(code_at(scanner, index + 1), "{")) {
        open_scope(scanner, SCOPE_MEMBERS,
                   declare(scanner, SYMBOL_STRUCT, name, through(state->statement, name), NULL));
        return true;
    }
    if (state->depth > 0 || !next || !strchr("=;,[()", next) ||
        str_is(state->statement, "precision")) {
        return false;
    }
    Str type = type_before(scanner, index);
    Str between = type.len > 0 ? through(type, name) : STR("");
    bool is_split = memchr(between.ptr, '\n', between.len) != NULL;
    if (next != '(') {
        // Within a function, the end of a line is more often that of an unfinished statement.
        if (type.len > 0 && !(is_split && state->kind == SCOPE_BODY)) {
            declare_variable(scanner, index, type);
        } else if (state->list_type.len > 0 && (str_is(code_at(scanner, index - 1), ",") ||
                                                str_is(code_at(scanner, index - 1), "}"))) {
            declare_variable(scanner, index, state->list_type);
        }
        return false;
    }
    // One at the margin shows that the last function lacks a brace.
    bool is_at_margin = type.len > 0 && !is_split &&
                        (type.ptr == scanner->scan->lines.text.ptr || type.ptr[-1] == '\n');
    if (type.len == 0 || (state->scope && !is_at_margin)) {
        return false;
    }
    Str head = through(is_at_margin ? type : state->statement, name);
    return_to_file(scanner, (Str){head.ptr, 0});
    Symbol *function = declare(scanner, SYMBOL_FUNCTION, name, head, NULL);
    function->type = type;
    open_scope(scanner, SCOPE_HEAD, function);
    return str_is(code_at(scanner, index + 1), "(");
}

static void end_head(Scanner *scanner, size_t index) {
    State *state = &scanner->state;
    Symbol *function = state->scope->owner;
    *state = (State){.scope = state->scope, .kind = SCOPE_STATEMENT};
    if (function) {
        function->head = through(function->head, code_at(scanner, index));
        function->is_prototype = symbol_after(scanner, index) == ';';
    }
}

static void read_opening_brace(Scanner *scanner, size_t index) {
    State *state = &scanner->state;
    if (state->braces > 0 || str_is(code_at(scanner, index - 1), "=")) {
        state->braces++;
        state->depth++;
    } else if (state->kind == SCOPE_HEAD ||
               (state->kind == SCOPE_STATEMENT && state->statement.ptr[0] == '{')) {
        *state = (State){.scope = state->scope, .kind = SCOPE_BODY};
    } else {
        open_scope(scanner, SCOPE_BODY, NULL);
    }
}

static void read_closing_brace(Scanner *scanner, size_t index) {
    State *state = &scanner->state;
    if (state->braces > 0) {
        state->braces--;
        state->depth -= state->depth > 0;
        return;
    }
    while (state->kind == SCOPE_HEAD || state->kind == SCOPE_STATEMENT) {
        close_scope(scanner, code_at(scanner, index));
    }
    const Symbol *block = state->kind == SCOPE_MEMBERS ? state->scope->owner : NULL;
    if (state->scope) {
        close_scope(scanner, code_at(scanner, index));
    }
    end_statement(scanner, index);
    if (!block) {
        return;
    }
    state->list_type = block->name;
    state->statement = block->head;
    // A block with no name for its instance makes its members global.
    bool is_bare = symbol_after(scanner, index) == ';' && !str_contains(block->head, "struct ");
    for (size_t i = scanner->declared.count; is_bare && i-- > 0;) {
        Symbol *member = scanner->declared.items[i].symbol;
        member->is_global |= member->owner == block;
        is_bare = member != block;
    }
}

static void read_symbol(Scanner *scanner, size_t index) {
    State *state = &scanner->state;
    char c = code_at(scanner, index).ptr[0];
    bool in_parameters = state->kind == SCOPE_HEAD && state->scope->owner;
    if (c == '(' && str_is(code_at(scanner, index - 1), "for")) {
        open_scope(scanner, SCOPE_HEAD, NULL);
    } else if (c == '(' || c == '[') {
        state->depth++;
    } else if (c == ')' && state->depth == 0 && state->kind == SCOPE_HEAD) {
        end_head(scanner, index);
    } else if (c == ')' || c == ']') {
        state->depth -= state->depth > 0;
    } else if (c == '{') {
        read_opening_brace(scanner, index);
    } else if (c == '}') {
        read_closing_brace(scanner, index);
    } else if (c == ';' && in_parameters) {
        close_scope(scanner, code_at(scanner, index));
    } else if (c == ';' || (c == ',' && in_parameters && state->depth == 0)) {
        end_statement(scanner, index);
    }
}

static void read_declarations(Scanner *scanner, Str text) {
    State *state = &scanner->state;
    Map seen_branches = {0};
    for (size_t i = 0; i < scanner->code.count; i++) {
        const Code *code = &scanner->code.items[i];
        if (code->branch) {
            Str key = {(const char *)&code->branch, sizeof(State *)};
            if (map_get(&seen_branches, key)) {
                *state = *code->branch;
            } else {
                *code->branch = *state;
                map_put(&scanner->scratch, &seen_branches, key, code);
            }
            continue;
        }
        state->statement = state->statement.len > 0 ? state->statement : code->text;
        if (is_name(code->text)) {
            i += read_name(scanner, i);
        } else {
            read_symbol(scanner, i);
        }
    }
    return_to_file(scanner, str_skip(text, text.len));
}

// A macro's body is read as a file of its own, whose names mean nothing outside it.
static void read_macro_body(Scanner *scanner, Str body) {
    const Scan *scan = scanner->scan;
    size_t first = scanner->declared.count;
    scanner->code.count = 0;
    for (size_t i = scan_token_before(scan, body.ptr - 1) + 1;
         i < scan->tokens.count && part_reaches(body, scan->tokens.items[i].ptr + 1); i++) {
        bool is_pasted =
            str_is(scan->tokens.items[i], "#") || str_is(scan->tokens.items[i - 1], "#");
        if (!is_pasted) {
            add_code(scanner, (Code){scan->tokens.items[i], NULL});
        }
    }
    read_declarations(scanner, body);
    for (size_t i = first; i < scanner->declared.count; i++) {
        Symbol *symbol = scanner->declared.items[i].symbol;
        symbol->scope = symbol->is_global ? through(symbol->name, body) : symbol->scope;
        symbol->is_global = false;
    }
}

// Python's symbols, macros, GLSL's, then those within macros. Each kind is in the text's order.
static void link_symbols(Scanner *scanner) {
    Scan *scan = scanner->scan;
    for (size_t i = scanner->declared.count; i-- > 0;) {
        Declared declared = scanner->declared.items[i];
        Symbol *symbol = declared.symbol;
        if (declared.scope) {
            symbol->scope = through(symbol->name, (Str){declared.scope->end, 0});
        }
        symbol->next = scan->symbols;
        symbol->namesake = map_get(&scan->by_name, symbol->name);
        scan->symbols = symbol;
        map_put(scanner->arena, &scan->by_name, symbol->name, symbol);
    }
}

const Scan *scan_make(Arena *arena, Str text, Language language) {
    Scanner scanner = {.arena = arena, .scan = ARENA_NEW(arena, Scan)};
    Scan *scan = scanner.scan;
    scan->lines = lines_make(arena, text);
    if (language != LANGUAGE_GLSL || source_has_template_syntax(text)) {
        scan_python(&scanner, language);
    }
    if (language == LANGUAGE_GLSL) {
        scan->directives = scan_directives(arena, text);
        for (size_t i = 0; i < scan->directives.count; i++) {
            if (scan->directives.items[i].kind == DIRECTIVE_DEFINE) {
                declare_macro(&scanner, &scan->directives.items[i]);
            }
        }
        read_tokens(&scanner);
        read_declarations(&scanner, text);
        for (size_t i = 0; i < scan->directives.count; i++) {
            const Directive *directive = &scan->directives.items[i];
            if (directive->kind == DIRECTIVE_DEFINE && str_contains(directive->rest, ";")) {
                read_macro_body(&scanner, directive->rest);
            }
        }
    }
    link_symbols(&scanner);
    arena_free(&scanner.scratch);
    return scan;
}

// Questions

static size_t last_before(const Str *parts, size_t count, const char *at) {
    size_t low = 0;
    while (low < count) {
        size_t middle = (low + count) / 2;
        if (parts[middle].ptr <= at) {
            low = middle + 1;
        } else {
            count = middle;
        }
    }
    return low - 1;
}

size_t scan_token_before(const Scan *scan, const char *at) {
    return last_before(scan->tokens.items, scan->tokens.count, at);
}

Str scan_python_at(const Scan *scan, const char *at) {
    size_t index = last_before(scan->python.items, scan->python.count, at);
    Str python = index == SIZE_MAX ? STR("") : scan->python.items[index];
    Str inside = {python.ptr,
                  python.len - (str_starts_with(python, "${") && str_ends_with(python, "}"))};
    return index != SIZE_MAX && part_reaches(inside, at) ? python : STR("");
}

Str scan_word_at(const Scan *scan, const char *at) {
    Str text = scan->lines.text;
    const char *end = at;
    while (at > text.ptr && is_word_character(at[-1])) {
        at--;
    }
    while (end < text.ptr + text.len && is_word_character(*end)) {
        end++;
    }
    return (Str){at, (size_t)(end - at)};
}

uint32_t scan_line_of(const Scan *scan, const char *at) {
    return lines_find(&scan->lines, (size_t)(at - scan->lines.text.ptr));
}
