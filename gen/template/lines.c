// Splitting a template into lines, and telling their kinds apart.
#include "template/lines.h"

#include "source/glsl.h"

#include <string.h>

// Besides LF, a template's line ends wherever Python's splitlines() does.
static size_t find_separator(Str text, size_t i) {
    for (; i < text.len; i++) {
        unsigned char c = (unsigned char)text.ptr[i];
        if ((c < ' ' || c > '~') && chars_line_break_length(text, i) > 0) {
            break;
        }
    }
    return i;
}

// The template as GLSL, read only as far as the latest line with LINT.
typedef struct GlslCursor {
    GlslLexer lexer;
    GlslToken token; // the first that ends on that line or later
} GlslCursor;

// Whether the line can go without a trace: it has no code, and neither opens nor closes a comment
// of several lines.
static bool is_only_comment(GlslCursor *cursor, Str line) {
    const char *line_end = line.ptr + line.len;
    const GlslToken *token = &cursor->token;
    do {
        const char *token_end = token->text.ptr + token->text.len;
        if (token->text.ptr >= line_end) {
            break;
        }
        if (token_end > line.ptr && token->kind != GLSL_LINE_COMMENT &&
            token->kind != GLSL_STATEMENT &&
            (token->kind != GLSL_BLOCK_COMMENT ||
             (token->text.ptr < line.ptr) != (token_end > line_end))) {
            return false;
        }
        if (token_end > line_end) {
            break;
        }
    } while (glsl_next_token(&cursor->lexer, &cursor->token));
    return true;
}

static bool is_marker(Parser *p, GlslCursor *cursor, const Line *line, Str content) {
    size_t lint = str_find(line->text, STR("LINT"));
    if (lint == STR_NOT_FOUND) {
        return false;
    }
    bool starts_as_comment = str_starts_with(content, "//") || str_starts_with(content, "/*") ||
                             str_starts_with(content, "*");
    if (!str_starts_with(content, "$#") &&
        !(starts_as_comment && is_only_comment(cursor, content))) {
        parser_fail(p, line->at + (uint32_t)lint,
                    "'LINT' marks a line for removal, but this line is more than a comment; "
                    "move the marker to a line of its own, or write ${\"LI\" + \"NT\"}");
    }
    return true;
}

static Code without_dollars(Parser *p, Str text, uint32_t at) {
    if (memchr(text.ptr, '$', text.len) == NULL) {
        return (Code){.text = text, .at = at};
    }
    char *kept = arena_alloc(&p->temporary, text.len);
    uint32_t *offsets = ARENA_ARRAY(&p->temporary, uint32_t, text.len + 1);
    size_t count = 0;
    for (size_t i = 0; i < text.len; i++) {
        if (text.ptr[i] != '$') {
            offsets[count] = at + (uint32_t)i;
            kept[count++] = text.ptr[i];
        }
    }
    offsets[count] = at + (uint32_t)text.len;
    return (Code){.text = {kept, count}, .offsets = offsets};
}

static void read_statement(Parser *p, Line *line, Str content) {
    uint32_t after_dollar = line->at + (uint32_t)line->indent.len + 1;
    Code code = without_dollars(p, str_skip(chars_trim_end(content), 1), after_dollar);
    size_t start = 0;
    while (char_is_one_of(char_at(code.text, start), " \t")) {
        start++;
    }
    line->code_indent = str_slice(code.text, 0, start);
    line->code = code_slice(&code, start, code.text.len);
    bool is_comment = start == code.text.len || code.text.ptr[start] == '#';
    line->kind = is_comment ? LINE_COMMENT : LINE_STATEMENT;
}

// False for a marker.
static bool classify(Parser *p, GlslCursor *cursor, Line *line) {
    Str content = chars_trim_start(line->text);
    line->indent = (Str){line->text.ptr, line->text.len - content.len};
    if (content.len == 0) {
        line->kind = line->text.len == 0 ? LINE_EMPTY : LINE_SPACE;
    } else if (is_marker(p, cursor, line, content)) {
        return false;
    } else if (content.ptr[0] == '$' && char_at(content, 1) != '{') {
        read_statement(p, line, content);
    } else {
        line->kind = LINE_TEXT;
    }
    return true;
}

static void link_to_next(Line *lines, size_t count) {
    const Line *next = NULL;
    Str next_indent = STR("");
    for (size_t i = count; i-- > 0;) {
        Line *line = &lines[i];
        line->next = next;
        line->next_indent = next_indent;
        if (line->kind == LINE_TEXT || line->kind == LINE_STATEMENT) {
            next = line;
            next_indent = line->indent;
        } else if (line->kind == LINE_COMMENT) {
            next_indent = chars_common_prefix(next_indent, line->indent);
        }
    }
}

Line *lines_split(Parser *p, Buf *storage, size_t *count) {
    Str text = p->result->text;
    *count = 0;
    uint32_t number = 1;
    GlslCursor cursor = {.lexer.text = text, .token.text = {text.ptr, 0}};
    for (size_t start = 0; start < text.len;) {
        if (*count == LANGUAGE_MAX_LINES) {
            parser_fail(p, (uint32_t)start, "the template exceeds the line limit of %d",
                        LANGUAGE_MAX_LINES);
        }
        size_t end = find_separator(text, start);
        Line line = {
            .number = number,
            .at = (uint32_t)start,
            .ends_in_lf = end == text.len || text.ptr[end] == '\n',
            .text = str_slice(text, start, end),
        };
        if (classify(p, &cursor, &line)) {
            buf_add_bytes(storage, &line, sizeof line);
            ++*count;
        }
        number += line.ends_in_lf;
        start = end < text.len ? end + chars_line_break_length(text, end) : end;
    }
    Line *lines = (Line *)(void *)storage->data;
    link_to_next(lines, *count);
    return lines;
}
