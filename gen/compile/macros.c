#include "compile/macros.h"

#include "base/suggest.h"

enum { MAX_ARGUMENT_LINES = 64 }; // past this, the parentheses are taken to be unbalanced

// Lines of one file, with their comments blanked.
typedef struct Passage {
    const GlslFile *file;
    uint32_t first_line;
    Str code;
} Passage;

typedef struct Macro {
    Str name;
    Passage body;
    struct Macro *next; // another definition of the name
    bool reached;
} Macro;

typedef struct Tracer {
    Arena arena;
    Map macros;
    VEC(const Macro *) reached; // nearest first
} Tracer;

static bool is_word_byte(char c) {
    return c == '_' || (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

// Takes a word or one other byte.
static bool next_token(Str *rest, Str *token) {
    *rest = str_trim(*rest);
    size_t length = 0;
    while (length < rest->len && is_word_byte(rest->ptr[length])) {
        length++;
    }
    length += length == 0 && rest->len > 0;
    *token = str_slice(*rest, 0, length);
    *rest = str_skip(*rest, length);
    return length > 0;
}

static bool has_token(Str code, Str wanted) {
    if (!str_is_identifier(wanted)) {
        return wanted.len > 0 && str_find(code, wanted) != STR_NOT_FOUND;
    }
    for (Str token; next_token(&code, &token);) {
        if (str_equal(token, wanted)) {
            return true;
        }
    }
    return false;
}

static Str without_comments(Arena *arena, Str text) {
    char *code = str_copy(arena, text);
    for (size_t at = 0; at + 1 < text.len; at++) {
        if (code[at] != '/' || (code[at + 1] != '/' && code[at + 1] != '*')) {
            continue;
        }
        bool is_block = code[at + 1] == '*';
        size_t length = str_find(str_skip(text, at + 2), is_block ? STR("*/") : STR("\n"));
        size_t end = length == STR_NOT_FOUND ? text.len : at + 2 + length + (is_block ? 2 : 0);
        for (size_t i = at; i < end; i++) {
            code[i] = code[i] == '\n' ? '\n' : ' ';
        }
    }
    return (Str){code, text.len};
}

static void add_definition(Tracer *tracer, Str file_code, Passage directive) {
    Str word;
    Str name;
    Str *rest = &directive.code;
    if (!next_token(rest, &word) || !str_is(word, "#") || !next_token(rest, &word) ||
        !str_is(word, "define") || !next_token(rest, &name)) {
        return;
    }
    Macro *macro = ARENA_NEW(&tracer->arena, Macro);
    // The name outlives the tracer, so it points into the file, where the offsets are the same.
    name.ptr = directive.file->text.ptr + (name.ptr - file_code.ptr);
    *macro = (Macro){name, directive, map_get(&tracer->macros, name), false};
    map_put(&tracer->arena, &tracer->macros, name, macro);
}

static void collect_definitions(Tracer *tracer, const GlslFile *file) {
    Str code = without_comments(&tracer->arena, file->text);
    Str rest = code;
    uint32_t number = 0;
    for (Str line; str_next_line(&rest, &line);) {
        Passage joined = {file, ++number, line};
        while (str_ends_with(line, "\\") && str_next_line(&rest, &line)) {
            joined.code.len = (size_t)(line.ptr + line.len - joined.code.ptr);
            number++;
        }
        add_definition(tracer, code, joined);
    }
}

// The line, with those before it that hold the start of its parentheses.
static Passage find_use(Arena *arena, const GlslFile *file, uint32_t number, Str *last_line) {
    Str rest = without_comments(arena, file->text);
    Passage use = {file, 1, STR("")};
    int64_t depth = 0;
    for (uint32_t at = 1; at <= number && str_next_line(&rest, last_line); at++) {
        if (depth <= 0 || at - use.first_line > MAX_ARGUMENT_LINES) {
            use = (Passage){file, at, *last_line};
            depth = 0;
        }
        use.code.len = (size_t)(last_line->ptr + last_line->len - use.code.ptr);
        for (size_t i = 0; i < last_line->len; i++) {
            depth += (last_line->ptr[i] == '(') - (last_line->ptr[i] == ')');
        }
    }
    return use;
}

static void reach_macros_in(Tracer *tracer, Str code) {
    for (Str token; next_token(&code, &token);) {
        for (Macro *macro = map_get(&tracer->macros, token); macro && !macro->reached;
             macro = macro->next) {
            macro->reached = true;
            VEC_PUSH(&tracer->arena, &tracer->reached, macro);
        }
    }
}

static void add_place(MacroTrace *trace, MacroPlace place) {
    if (trace->count < MAX_MACRO_PLACES) {
        trace->places[trace->count++] = place;
    }
}

static void find_token(MacroTrace *trace, Passage passage, Str macro, Str token) {
    uint32_t number = passage.first_line;
    for (Str line; str_next_line(&passage.code, &line); number++) {
        if (has_token(line, token)) {
            add_place(trace, (MacroPlace){passage.file, number, macro});
        }
    }
}

static MacroTrace trace_use(Tracer *tracer, Passage use, Str token) {
    MacroTrace trace = {0};
    reach_macros_in(tracer, use.code);
    size_t used_directly = tracer->reached.count;
    if (used_directly > 0) {
        find_token(&trace, use, STR(""), token);
    }
    for (size_t i = 0; i < tracer->reached.count; i++) {
        const Macro *macro = tracer->reached.items[i];
        find_token(&trace, macro->body, macro->name, token);
        reach_macros_in(tracer, macro->body.code);
    }
    trace.found_token = trace.count > 0;
    for (size_t i = 0; !trace.found_token && i < used_directly; i++) {
        const Macro *macro = tracer->reached.items[i];
        add_place(&trace, (MacroPlace){macro->body.file, macro->body.first_line, macro->name});
    }
    return trace;
}

MacroTrace macros_trace(const IncludeLog *log, const GlslFile *file, uint32_t line, Str token) {
    Tracer tracer = {0};
    MacroTrace trace = {0};
    Str last_line = STR("");
    Passage use = find_use(&tracer.arena, file, line, &last_line);
    if (!has_token(last_line, token)) {
        for (size_t i = 0; i < log->list.count; i++) {
            if (include_log_is_first_use(log, i)) {
                collect_definitions(&tracer, log->list.items[i].file);
            }
        }
        trace = trace_use(&tracer, use, token);
    }
    arena_free(&tracer.arena);
    return trace;
}

void macros_suggest_name(const IncludeLog *log, Str undeclared, Diags *diags, Diag *diag) {
    Arena arena = {0};
    Map offered = {0};
    Suggestion suggestion = {.wanted = undeclared};
    map_put(&arena, &offered, undeclared, log);
    for (size_t i = 0; i < log->list.count; i++) {
        Str code = include_log_is_first_use(log, i)
                       ? without_comments(&arena, log->list.items[i].file->text)
                       : STR("");
        for (Str token; next_token(&code, &token);) {
            if (str_is_identifier(token) && !map_get(&offered, token)) {
                map_put(&arena, &offered, token, log);
                suggest_offer(&suggestion, token);
            }
        }
    }
    suggest_report(&suggestion, diags, diag);
    arena_free(&arena);
}
