// The front end for ordinary Python files: lines, indentation and comments.
#include "language/parser.h"

static size_t line_end(Str text, size_t i) {
    while (i < text.len && text.ptr[i] != '\n') {
        i++;
    }
    return i;
}

// Reads one statement's lines, and returns where the last one ends.
static size_t lex_logical_line(Parser *p, const Code *code, size_t i) {
    Str text = code->text;
    while (i < text.len && (text.ptr[i] != '\n' || p->open_brackets.count > 0)) {
        if (text.ptr[i] == '#') {
            i = line_end(text, i);
        } else if (text.ptr[i] == '\n' || text.ptr[i] == '\f') {
            i++;
        } else if (text.ptr[i] == '\\' && char_at(text, i + 1) == '\n') {
            i += 2;
        } else {
            i = lex_token(p, code, i);
        }
    }
    lex_check_brackets_closed(p);
    parser_emit(p, TOKEN_NEWLINE, code_at(code, i), STR(""), NULL);
    return i;
}

void lex_python_file(Parser *p, void *file_number) {
    Str text = p->result->text;
    Code code = {.text = text, .at = *(const uint32_t *)file_number << POSITION_OFFSET_BITS};
    for (size_t start = 0; start < text.len;) {
        size_t first = start;
        for (; char_is_one_of(char_at(text, first), " \t\f"); first++) {
            start = text.ptr[first] == '\f' ? first + 1 : start;
        }
        if (first == text.len || text.ptr[first] == '\n' || text.ptr[first] == '#') {
            start = line_end(text, first) + 1;
            continue;
        }
        lex_indent(p, indent_deepen((Indent){0}, str_slice(text, start, first)),
                   code_at(&code, first));
        start = lex_logical_line(p, &code, first) + 1;
    }
    uint32_t end = code_at(&code, text.len);
    lex_indent(p, (Indent){0}, end);
    parser_emit(p, TOKEN_END, end, STR(""), NULL);
}
