// Strings with ${...} in them, such as the values of a project file.
#include "language/machine.h"
#include "language/parser.h"

struct Interpolation {
    Program program; // its body is one line of text
};

static size_t closing_brace(Parser *p, const Code *code, size_t open) {
    size_t depth = 0;
    for (size_t i = open + 1; i < code->text.len;) {
        char c = code->text.ptr[i];
        depth += c == '{';
        if (c == '}' && --depth == 0) {
            return i;
        }
        i = c == '"' || c == '\'' ? string_literal_end(p, code, i) : i + 1;
    }
    parser_fail(p, code_at(code, open), "'${' has no closing '}'");
}

static void add_text(Parser *p, const Code *code, size_t from, size_t to) {
    if (to > from) {
        buf_add(&p->literal, str_slice(code->text, from, to));
        lex_emit_literal(p, code_at(code, from));
    }
}

static void tokenize(Parser *p, void *context) {
    (void)context;
    Code code = {.text = p->result->text};
    parser_emit(p, TOKEN_LINE, 0, STR(""), node_new(p, NODE_LINE, 0));
    size_t i = 0;
    for (size_t gap; (gap = str_find(str_skip(code.text, i), STR("${"))) != STR_NOT_FOUND;) {
        size_t open = i + gap;
        size_t close = closing_brace(p, &code, open);
        Code expression = code_slice(&code, open + 2, close);
        if (str_trim(expression.text).len == 0) {
            parser_fail(p, code_at(&code, open), "'${}' holds no expression");
        }
        add_text(p, &code, i, open);
        parser_emit(p, TOKEN_SUBSTITUTION, code_at(&code, open), STR("${"), NULL);
        lex_expression(p, &expression);
        parser_emit(p, TOKEN_SUBSTITUTION_END, code_at(&code, close), STR("}"), NULL);
        i = close + 1;
    }
    add_text(p, &code, i, code.text.len);
    parser_emit(p, TOKEN_NEWLINE, code_at(&code, code.text.len), STR(""), NULL);
    parser_emit(p, TOKEN_END, code_at(&code, code.text.len), STR(""), NULL);
}

const Interpolation *interpolation_parse(Arena *arena, Str text, Loc start, Diags *diags) {
    Interpolation *parsed = ARENA_NEW(arena, Interpolation);
    parsed->program = (Program){
        .text = {str_copy(arena, text), text.len}, .subject = "the expression", .start = start};
    return program_parse(&parsed->program, tokenize, NULL, arena, diags) ? parsed : NULL;
}

bool interpolation_is_one_expression(const Interpolation *parsed) {
    return child(parsed->program.body, 0)->children.count == 1 &&
           str_starts_with(parsed->program.text, "${");
}

typedef struct Outcome {
    Arena *arena;
    Datum *result;
} Outcome;

static void evaluate(Machine *m, void *context) {
    const Outcome *outcome = context;
    const Node *line = child(m->program->body, 0);
    Value value;
    if (line->children.count == 1) {
        value = machine_evaluate(m, child(line, 0));
    } else {
        for (size_t i = 0; i < line->children.count; i++) {
            value_print(m, machine_evaluate(m, child(line, i)));
        }
        value = text_take(m, 0);
    }
    *outcome->result = value_to_datum(m, value, outcome->arena);
}

bool interpolation_evaluate(const Interpolation *parsed, const Environment *environment,
                            Arena *arena, Datum *result, Diags *diags) {
    Arena scratch = {0};
    Machine m = {.program = &parsed->program,
                 .environment = environment,
                 .scratch = &scratch,
                 .diags = diags};
    bool succeeded = machine_try(&m, evaluate, &(Outcome){arena, result});
    machine_free(&m);
    arena_free(&scratch);
    return succeeded;
}
