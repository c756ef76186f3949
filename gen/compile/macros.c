#include "compile/macros.h"

#include "base/diag.h"
#include "source/glsl.h"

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

static bool has_token(Str code, Str wanted) {
    if (!str_is_identifier(wanted)) {
        return wanted.len > 0 && str_find(code, wanted) != STR_NOT_FOUND;
    }
    return glsl_find_word(code, wanted) != STR_NOT_FOUND;
}

static void collect_definitions(Tracer *tracer, const GlslFile *file) {
    GlslLexer lexer = {.text = file->text};
    for (GlslDirective define; glsl_find_directive(&lexer, "define", &define);) {
        GlslToken name;
        if (glsl_next_code(&define.arguments, &name)) {
            Str body = str_skip(define.arguments.text, define.arguments.at);
            Macro *macro = ARENA_NEW(&tracer->arena, Macro);
            *macro =
                (Macro){name.text,
                        {file, glsl_line(&lexer, body), glsl_blank_comments(&tracer->arena, body)},
                        map_get(&tracer->macros, name.text),
                        false};
            map_put(&tracer->arena, &tracer->macros, name.text, macro);
        }
    }
}

// The line, with those before it that hold the start of its parentheses.
static Passage find_use(Arena *arena, const GlslFile *file, uint32_t number, Str *last_line) {
    Str rest = glsl_blank_comments(arena, file->text);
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
    GlslLexer lexer = {.text = code};
    for (GlslToken token; glsl_next_code(&lexer, &token);) {
        for (Macro *macro = map_get(&tracer->macros, token.text); macro && !macro->reached;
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
        GlslLexer lexer = {.text = include_log_is_first_use(log, i) ? log->list.items[i].file->text
                                                                    : STR("")};
        for (GlslToken token; glsl_next_code(&lexer, &token);) {
            if (str_is_identifier(token.text) && !map_get(&offered, token.text)) {
                map_put(&arena, &offered, token.text, log);
                suggest_offer(&suggestion, token.text);
            }
        }
    }
    suggest_report(&suggestion, diags, diag);
    arena_free(&arena);
}
