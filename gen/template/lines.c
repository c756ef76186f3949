#include "template/lines.h"
#include "base/str.h"
#include "source/glsl.h"
#include "source/source.h"

#include <string.h>

// --replace-u16vecn, for devices that lack 16-bit integers

// No replacement is longer than what it replaces.
static const struct Rule {
    const char *from;
    const char *to;
} rules[REWRITE_RULE_COUNT] = {
    {"#extension GL_EXT_shader_explicit_arithmetic_types_int16 : require", ""},
    {"u16vec", "ivec"},
    {"uint16_t", "int"},
};

static Str apply_rule(Arena *arena, Str text, const struct Rule *rule, Offsets *ends) {
    Str from = str_from(rule->from);
    Buf out = {0};
    for (size_t at = str_find(text, from); at != STR_NOT_FOUND; at = str_find(text, from)) {
        buf_add(&out, str_slice(text, 0, at));
        buf_add_text(&out, rule->to);
        VEC_PUSH(arena, ends, (uint32_t)out.len);
        text = str_skip(text, at + from.len);
    }
    if (ends->count == 0) {
        return text;
    }
    buf_add(&out, text);
    return buf_finish(&out, arena);
}

RewrittenSource rewrite_source(Arena *arena, const SourceFile *file, bool replace_u16vecn) {
    RewrittenSource source = {.file = file, .text = file->text};
    if (replace_u16vecn && !str_contains(file->text, "codegen-nosub")) {
        for (size_t i = 0; i < REWRITE_RULE_COUNT; i++) {
            source.text = apply_rule(arena, source.text, &rules[i], &source.replacement_ends[i]);
        }
    }
    return source;
}

Loc rewrite_locate(const RewrittenSource *source, uint32_t at) {
    size_t offset = at;
    for (size_t i = REWRITE_RULE_COUNT; i-- > 0;) {
        const Offsets *ends = &source->replacement_ends[i];
        size_t passed = 0;
        while (passed < ends->count && ends->items[passed] <= offset) {
            passed++;
        }
        offset += passed * (strlen(rules[i].from) - strlen(rules[i].to));
    }
    return source_locate(source->file->path, source->file->text, offset);
}

// Splitting a template into lines, and telling their kinds apart.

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

// From lines to tokens: which block each line is in, and how much of its indent it loses.
//
// GLSL's indentation and the blocks' share the same columns. A line is in a block while it begins
// with the block's margin. The cut is the part of the margin that blocks added; it is removed from
// text, and it is the line's level, which nests as indentation does in Python.

typedef struct Block {
    Str margin; // what each of its lines begins with
    Str cut;    // the part of that which is not printed
} Block;

typedef VEC(uint32_t) LineNumbers;

typedef struct Layout {
    Parser *parser;
    Block blocks[LANGUAGE_MAX_NESTING + 1];
    size_t top;
    const Line *header; // the previous line, if it ended in a colon
    struct {
        Str indent;
        const char *margin;
        size_t cut;
    } ahead; // the last question put to next_cut(), and its answer

    const Line *first_empty; // empty lines wait for the line whose block they join
    size_t empty_count;
    Buf *run; // plain text lines that are not yet a token
    uint32_t run_at;
    LineNumbers run_lines;
} Layout;

static bool begins_with(Str s, Str prefix) {
    return s.len >= prefix.len && str_equal((Str){s.ptr, prefix.len}, prefix);
}

static Indent level_of(Str cut) {
    return indent_deepen((Indent){0}, cut);
}

static void flush_run(Layout *layout) {
    Parser *p = layout->parser;
    if (layout->run->len == 0) {
        return;
    }
    LineNumbers *lines = &layout->run_lines;
    Node *node = node_new(p, NODE_TEXT, layout->run_at);
    node->run.text =
        (Str){arena_copy(p->arena, layout->run->data, layout->run->len), layout->run->len};
    node->run.lines = arena_copy(p->arena, lines->items, lines->count * sizeof *lines->items);
    node->run.line_count = lines->count;
    parser_emit(p, TOKEN_TEXT, node->at, STR(""), node);
    layout->run->len = 0;
    lines->count = 0;
}

static void move_to_level(Layout *layout, Indent level, uint32_t at) {
    Parser *p = layout->parser;
    if (level.columns != p->indents[p->open_blocks].columns) {
        flush_run(layout);
    }
    lex_indent(p, level, at);
}

// Text

// Unescapes the last piece of a line. A final backslash continues a macro and escapes nothing.
static void add_line_end(Parser *p, Buf *out, const Line *line, Code piece) {
    bool continues = line->ends_in_lf && str_ends_with(piece.text, "\\");
    piece.text.len -= continues;
    lex_text_piece(p, out, &piece);
    buf_add(out, continues ? STR("\\\n") : STR("\n"));
}

static void add_plain_line(Layout *layout, const Line *line, Code text) {
    Parser *p = layout->parser;
    size_t start = layout->run->len;
    if (start == 0) {
        layout->run_at = line->at;
    }
    add_line_end(p, layout->run, line, text);
    const char *end = layout->run->data + layout->run->len;
    for (const char *next = layout->run->data + start; next < end; next++) {
        next = memchr(next, '\n', (size_t)(end - next));
        VEC_PUSH(&p->temporary, &layout->run_lines, line->number);
    }
}

// Emits the text before the "${" at `open` and the substitution, and returns what follows.
static Code lex_substitution(Parser *p, const Code *text, size_t open) {
    Code before = code_slice(text, 0, open);
    if (open > 0) {
        lex_text_piece(p, &p->literal, &before);
        lex_emit_literal(p, before.at);
    }
    Code rest = code_slice(text, open + 2, text->text.len);
    size_t close = str_find(rest.text, STR("}"));
    if (close == STR_NOT_FOUND) {
        parser_fail(p, code_at(text, open), "'${' has no closing '}' on its line");
    }
    Code expression = code_slice(&rest, 0, close);
    parser_emit(p, TOKEN_SUBSTITUTION, code_at(text, open), STR("${"), NULL);
    lex_expression(p, &expression);
    parser_emit(p, TOKEN_SUBSTITUTION_END, code_at(&rest, close), STR("}"), NULL);
    return code_slice(&rest, close + 1, rest.text.len);
}

static void add_text_line(Layout *layout, const Line *line, Str cut) {
    Parser *p = layout->parser;
    if (p->open_brackets.count > 0) {
        const Token *bracket = &p->open_brackets.items[p->open_brackets.count - 1];
        parser_fail(p, bracket->at, "'%c' is not closed before the text on line %u",
                    bracket->text.ptr[0], (unsigned)line->number);
    }
    if (!begins_with(line->text, cut)) {
        parser_fail(p, line->at, "this line mixes tabs and spaces differently from its blocks");
    }
    move_to_level(layout, level_of(cut), line->at + (uint32_t)line->indent.len);
    Code text = {.text = str_skip(line->text, cut.len), .at = line->at + (uint32_t)cut.len};
    size_t open = str_find(text.text, STR("${"));
    if (open == STR_NOT_FOUND) {
        add_plain_line(layout, line, text);
        return;
    }
    flush_run(layout);
    Node *node = node_new(p, NODE_LINE, text.at);
    node->line = line->number;
    parser_emit(p, TOKEN_LINE, text.at, STR(""), node);
    for (; open != STR_NOT_FOUND; open = str_find(text.text, STR("${"))) {
        text = lex_substitution(p, &text, open);
    }
    add_line_end(p, &p->literal, line, text);
    lex_emit_literal(p, text.at);
    parser_emit(p, TOKEN_NEWLINE, text.at, STR(""), NULL);
}

static void print_empty_lines(Layout *layout) {
    if (layout->empty_count == 0) {
        return;
    }
    move_to_level(layout, level_of(layout->blocks[layout->top].cut), layout->first_empty->at);
    for (size_t i = 0; i < layout->empty_count; i++) {
        add_plain_line(layout, &layout->first_empty[i], (Code){.text = STR("")});
    }
}

// Blocks

static size_t block_holding(const Layout *layout, Str indent) {
    size_t index = layout->top;
    while (!begins_with(indent, layout->blocks[index].margin)) {
        index--;
    }
    return index;
}

// The block that `line` opens as the first after a header.
static Block opened_block(const Layout *layout, const Line *line) {
    Parser *p = layout->parser;
    if (!begins_with(line->indent, layout->header->indent)) {
        parser_fail(p, layout->header->at + (uint32_t)layout->header->indent.len,
                    "expected an indented block after this statement, but line %u does not "
                    "begin with its indent",
                    (unsigned)line->number);
    }
    Str extra = str_skip(line->indent, layout->header->indent.len);
    for (size_t i = 0; i < extra.len; i++) {
        if (extra.ptr[i] != ' ' && extra.ptr[i] != '\t') {
            parser_fail(p, line->at + (uint32_t)(layout->header->indent.len + i),
                        "only spaces and tabs may indent a block");
        }
    }
    Str outer = layout->blocks[layout->top].cut;
    char *cut = str_format(&p->temporary, "%.*s%.*s", STR_ARG(outer), STR_ARG(extra));
    return (Block){line->indent, {cut, outer.len + extra.len}};
}

static void enter_block_of(Layout *layout, const Line *line) {
    if (layout->header == NULL) {
        layout->top = block_holding(layout, line->indent);
        return;
    }
    Block block = opened_block(layout, line);
    layout->header = NULL;
    if (block.margin.len > layout->blocks[layout->top].margin.len) {
        if (layout->top == LANGUAGE_MAX_NESTING) {
            parser_fail_nesting(layout->parser, line->at);
        }
        layout->blocks[++layout->top] = block;
    }
}

static bool starts_with_word(Str code, const char *word) {
    return str_starts_with(code, word) && !char_is_word(char_at(code, strlen(word)));
}

static bool is_later_branch(const Line *line) {
    return line != NULL && line->kind == LINE_STATEMENT &&
           (starts_with_word(line->code.text, "except") ||
            starts_with_word(line->code.text, "finally") ||
            starts_with_word(line->code.text, "else") || starts_with_word(line->code.text, "elif"));
}

// The length of the cut of the text or statement after `line`. It is remembered, since a run of
// blank lines would compare the same indent again and again.
static size_t next_cut(Layout *layout, const Line *line) {
    Str indent = line->next_indent;
    const char *margin = layout->blocks[layout->top].margin.ptr;
    if (indent.ptr != layout->ahead.indent.ptr || indent.len != layout->ahead.indent.len ||
        margin != layout->ahead.margin) {
        layout->ahead.indent = indent;
        layout->ahead.margin = margin;
        layout->ahead.cut = layout->blocks[block_holding(layout, indent)].cut.len;
    }
    return layout->ahead.cut;
}

static size_t next_depth(Layout *layout, const Line *line) {
    return next_cut(layout, line) + line->next->code_indent.len;
}

static bool stands_between_branches(Layout *layout, const Line *line, Str cut) {
    return is_later_branch(line->next) && cut.len <= next_depth(layout, line);
}

// Whether a line of whitespace has no place as text, and so counts as empty.
static bool counts_as_empty(Layout *layout, const Line *line) {
    Parser *p = layout->parser;
    const Line *header = layout->header;
    if (p->open_brackets.count > 0) {
        return true;
    }
    if (header != NULL &&
        (!begins_with(line->indent, header->indent) || line->indent.len == header->indent.len)) {
        return true;
    }
    Block block = header != NULL ? opened_block(layout, line)
                                 : layout->blocks[block_holding(layout, line->indent)];
    if (str_equal(line->text, block.cut) || stands_between_branches(layout, line, block.cut)) {
        return true;
    }
    Str next = line->next_indent;
    bool pushes_out = next_cut(layout, line) > block.cut.len;
    if (header != NULL && next.len > header->indent.len && begins_with(next, header->indent)) {
        pushes_out = !begins_with(next, block.margin);
    }
    if (pushes_out && line->next != NULL) {
        parser_fail(p, line->at,
                    "this whitespace-only line would push line %u out of its block; "
                    "remove the whitespace, or indent it like the block",
                    (unsigned)line->next->number);
    }
    return false;
}

// Empty lines are dropped where printing them would end a statement too early.
static bool drops_empty_lines(Layout *layout, const Line *line) {
    Str cut = layout->blocks[layout->top].cut;
    if (layout->parser->open_brackets.count > 0) {
        return true;
    }
    if (line->kind == LINE_COMMENT && line->next != NULL) {
        return stands_between_branches(layout, line, cut) ||
               (line->next->code_indent.len > 0 && cut.len < next_depth(layout, line));
    }
    return line->kind == LINE_STATEMENT && (is_later_branch(line) || line->code_indent.len > 0);
}

// Brackets may stay open, for the next statement to close.
static void lex_statement(Parser *p, const Code *code) {
    const char *written = p->result->text.ptr;
    for (size_t i = 0; i < code->text.len && code->text.ptr[i] != '#';) {
        uint32_t at = code_at(code, i);
        if (code->text.ptr[i] == '{' && written[at - 1] == '$') {
            parser_fail(p, at - 1,
                        "'${...}' substitutes only in text; in a statement, "
                        "write the expression without the braces");
        }
        i = lex_token(p, code, i);
    }
}

static void add_statement(Layout *layout, const Line *line, Str cut) {
    Parser *p = layout->parser;
    if (p->open_brackets.count == 0) {
        flush_run(layout);
        move_to_level(layout, indent_deepen(level_of(cut), line->code_indent),
                      code_at(&line->code, 0));
    }
    lex_statement(p, &line->code);
    Token last = p->tokens.items[p->tokens.count - 1];
    if (last.kind == TOKEN_SYMBOL && str_is(last.text, ":")) {
        layout->header = line;
    }
    if (p->open_brackets.count == 0) {
        parser_emit(p, TOKEN_NEWLINE, code_at(&line->code, line->code.text.len), STR(""), NULL);
    }
}

static void add_line(Layout *layout, const Line *line) {
    if (line->kind == LINE_EMPTY || (line->kind == LINE_SPACE && counts_as_empty(layout, line))) {
        if (layout->empty_count++ == 0) {
            layout->first_empty = line;
        }
        return;
    }
    enter_block_of(layout, line);
    if (layout->empty_count > 0 && !drops_empty_lines(layout, line)) {
        print_empty_lines(layout);
    }
    layout->empty_count = 0;
    Str cut = layout->blocks[layout->top].cut;
    if (line->kind == LINE_STATEMENT) {
        add_statement(layout, line, cut);
    } else if (line->kind != LINE_COMMENT) {
        add_text_line(layout, line, cut);
    }
}

void blocks_tokenize(Parser *p, const Line *lines, size_t count, Buf *run) {
    Layout layout = {.parser = p, .run = run};
    layout.blocks[0] = (Block){STR(""), STR("")};
    for (size_t i = 0; i < count; i++) {
        add_line(&layout, &lines[i]);
    }
    lex_check_brackets_closed(p);
    uint32_t end = count > 0 ? lines[count - 1].at : 0;
    print_empty_lines(&layout);
    flush_run(&layout);
    move_to_level(&layout, (Indent){0}, end);
    parser_emit(p, TOKEN_END, end, STR(""), NULL);
}
