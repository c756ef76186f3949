// What may become a macro, whether it comes from -D, a variant file or a rule.
#include "variants/variants.h"

#include "source/glsl.h"

#include <string.h>

Str macro_name(Str head) {
    size_t open = str_find(head, STR("("));
    return open == STR_NOT_FOUND ? head : str_slice(head, 0, open);
}

static bool are_macro_arguments(Str text) {
    if (!str_ends_with(text, ")")) {
        return false;
    }
    text = str_trim(str_slice(text, 1, text.len - 1));
    for (bool is_last = text.len == 0; !is_last;) {
        size_t comma = str_find(text, STR(","));
        is_last = comma == STR_NOT_FOUND;
        if (!str_is_identifier(str_trim(is_last ? text : str_slice(text, 0, comma)))) {
            return false;
        }
        text = str_skip(text, is_last ? text.len : comma + 1);
    }
    return true;
}

bool macro_head_is_valid(Str head) {
    Str name = macro_name(head);
    return str_is_identifier(name) && !str_contains(head, "\n") && !str_contains(head, "\r") &&
           (name.len == head.len || are_macro_arguments(str_skip(head, name.len)));
}

bool macro_is_defined_by(const Datum *value) {
    return value->kind != DATUM_NULL && (value->kind != DATUM_BOOL || value->boolean);
}

// A // comment ends where its line does, and a backslash that continues a line has no more to do.
static Str join_lines(Arena *arena, Buf *body) {
    for (size_t i = 0; i < body->len; i++) {
        body->data[i] = (char)(body->data[i] == '\r' ? '\n' : body->data[i]);
        if (i > 0 && body->data[i] == '\n' && body->data[i - 1] == '\\') {
            body->data[i - 1] = ' ';
        }
    }
    Str lines = buf_finish(body, arena);
    char *joined = str_copy(arena, lines);
    GlslLexer lexer = {.text = lines};
    for (GlslToken token; glsl_next_token(&lexer, &token);) {
        for (size_t i = lexer.at - token.text.len; i < lexer.at; i++) {
            joined[i] =
                (char)(token.kind == GLSL_LINE_COMMENT || joined[i] == '\n' ? ' ' : joined[i]);
        }
    }
    return (Str){joined, lines.len};
}

// On one line, since a line break would end the #define and start other code.
Str macro_body(Arena *arena, const Datum *value) {
    if (value->kind == DATUM_BOOL) {
        return STR("1");
    }
    Buf body = {0};
    datum_print(&body, value);
    bool has_lines = str_contains(buf_str(&body), "\n") || str_contains(buf_str(&body), "\r");
    return str_trim(has_lines ? join_lines(arena, &body) : buf_finish(&body, arena));
}

const char *macro_fault(Define macro) {
    if (!macro_head_is_valid(macro.name)) {
        return str_contains(macro.name, "(") ? "it is not of the form F(x, y)"
                                             : "it is no identifier";
    }
    if (str_ends_with(macro.value, "\\")) {
        return "its value ends in a backslash";
    }
    if (glsl_ends_open(macro.value)) {
        return "its value has a /* without a */";
    }
    return macro.value.len > 0 && memchr(macro.value.ptr, '\0', macro.value.len)
               ? "its value holds a NUL"
               : NULL;
}
