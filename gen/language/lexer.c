// From text to tokens.
#include "language/parser.h"

#include <string.h>

// The tokens of statements and expressions

// Longer symbols come before their prefixes.
static const char *const long_symbols[] = {
    "...", "**=", "//=", "<<=", ">>=", "**", "//", "<<", ">>", "<=", ">=", "==",
    "!=",  "+=",  "-=",  "*=",  "/=",  "%=", "&=", "|=", "^=", ":=", "->",
};

static const char *const keywords[] = {
    "False", "None", "True",   "and",     "as",       "assert", "break", "continue",
    "def",   "elif", "else",   "for",     "from",     "global", "if",    "import",
    "in",    "is",   "not",    "or",      "lambda",   "pass",   "raise", "return",
    "while", "del",  "except", "finally", "nonlocal", "try",
};

static const char *const unsupported_keywords[] = {
    "async", "await", "class", "with", "yield",
};

uint32_t code_at(const Code *code, size_t index) {
    return code->offsets != NULL ? code->offsets[index] : code->at + (uint32_t)index;
}

Code code_slice(const Code *code, size_t from, size_t to) {
    return (Code){
        .text = {code->text.ptr + from, to - from},
        .at = code_at(code, from),
        .offsets = code->offsets != NULL ? code->offsets + from : NULL,
    };
}

static bool is_listed(Str word, const char *const *list, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (list[i][0] == word.ptr[0] && str_is(word, list[i])) {
            return true;
        }
    }
    return false;
}

static size_t word_end(Str text, size_t i) {
    while (char_is_word(char_at(text, i))) {
        i++;
    }
    return i;
}

static size_t lex_string(Parser *p, const Code *code, size_t start, size_t quote);

static size_t lex_word(Parser *p, const Code *code, size_t start) {
    size_t end = word_end(code->text, start);
    Str word = str_slice(code->text, start, end);
    uint32_t at = code_at(code, start);
    bool is_keyword = is_listed(word, keywords, COUNT_OF(keywords));
    if (!is_keyword && word.len <= 2 && char_is_one_of(char_at(code->text, end), "'\"")) {
        return lex_string(p, code, start, end);
    }
    if (is_listed(word, unsupported_keywords, COUNT_OF(unsupported_keywords))) {
        parser_fail(p, at, "'%.*s' is not supported in spvgen's Python", STR_ARG(word));
    }
    parser_emit(p, is_keyword ? TOKEN_SYMBOL : TOKEN_NAME, at, word, NULL);
    return end;
}

static size_t decimal_end(Str text, size_t i) {
    while (char_is_digit(char_at(text, i)) || char_at(text, i) == '_') {
        i++;
    }
    return i;
}

static size_t float_end(Str text, size_t integer_end) {
    size_t end = integer_end;
    if (char_at(text, end) == '.') {
        end = decimal_end(text, end + 1);
    }
    size_t exponent = end + 1 + char_is_one_of(char_at(text, end + 1), "+-");
    if (char_lower(char_at(text, end)) == 'e' && char_is_digit(char_at(text, exponent))) {
        end = decimal_end(text, exponent);
    }
    return end;
}

static size_t lex_number(Parser *p, const Code *code, size_t start) {
    size_t integer_end = decimal_end(code->text, start);
    size_t end = float_end(code->text, integer_end);
    Value value = {.kind = end > integer_end ? VALUE_FLOAT : VALUE_INT};
    // Python lets a keyword touch a number, as in "1if x else 2".
    Str suffix = str_slice(code->text, end, word_end(code->text, end));
    if (suffix.len > 0 && !is_listed(suffix, keywords, COUNT_OF(keywords))) {
        end += suffix.len;
    }
    Str text = str_slice(code->text, start, end);
    NumberSyntax syntax = NUMBER_MALFORMED;
    if (value.kind == VALUE_INT) {
        syntax = chars_to_integer(text, 0, &value.integer);
    } else if (chars_to_float(text, &value.real)) {
        syntax = NUMBER_VALID;
    }
    uint32_t at = code_at(code, start);
    if (syntax != NUMBER_VALID) {
        parser_fail(p, at, "'%.*s' %s", STR_ARG(text),
                    syntax == NUMBER_TOO_LARGE ? "overflows the limit of 64 signed bits"
                                               : "is not a valid number");
    }
    parser_emit(p, TOKEN_NUMBER, at, text, node_constant(p, value, at));
    return end;
}

static void match_bracket(Parser *p, const Token *token) {
    static const char pairs[] = "()[]{}";
    char c = token->text.ptr[0];
    if (char_is_one_of(c, "([{")) {
        if (p->open_brackets.count == LANGUAGE_MAX_NESTING) {
            parser_fail_nesting(p, token->at);
        }
        VEC_PUSH(&p->temporary, &p->open_brackets, *token);
    } else if (char_is_one_of(c, ")]}")) {
        if (p->open_brackets.count == p->outer_brackets) {
            parser_fail(p, token->at, "'%c' closes nothing", c);
        }
        char open = p->open_brackets.items[--p->open_brackets.count].text.ptr[0];
        if (strchr(pairs, open)[1] != c) {
            parser_fail(p, token->at, "'%c' does not match the open '%c'", c, open);
        }
    }
}

static _Noreturn void fail_character(Parser *p, Str rest, uint32_t at) {
    uint32_t code_point = 0;
    utf8_decode(rest, &code_point);
    if (code_point == '\\') {
        parser_fail(p, at, "unexpected '\\'; only an open bracket continues a statement");
    }
    if (code_point > ' ' && code_point <= '~') {
        parser_fail(p, at, "unexpected character '%c'", rest.ptr[0]);
    }
    parser_fail(p, at, "unexpected character U+%04X outside a string", (unsigned)code_point);
}

static size_t lex_symbol(Parser *p, const Code *code, size_t start) {
    Str rest = str_skip(code->text, start);
    uint32_t at = code_at(code, start);
    size_t length = char_is_one_of(rest.ptr[0], "()[]{},:;.+-*/%&|^~<>=@");
    for (size_t i = 0; i < COUNT_OF(long_symbols); i++) {
        if (long_symbols[i][0] == rest.ptr[0] && str_starts_with(rest, long_symbols[i])) {
            length = strlen(long_symbols[i]);
            break;
        }
    }
    if (length == 0) {
        fail_character(p, rest, at);
    }
    parser_emit(p, TOKEN_SYMBOL, at, str_slice(rest, 0, length), NULL);
    match_bracket(p, &p->tokens.items[p->tokens.count - 1]);
    return start + length;
}

size_t lex_token(Parser *p, const Code *code, size_t i) {
    char c = code->text.ptr[i];
    if (c == ' ' || c == '\t') {
        return i + 1;
    }
    if (char_is_digit(c) || (c == '.' && char_is_digit(char_at(code->text, i + 1)))) {
        return lex_number(p, code, i);
    }
    if (char_is_word(c)) {
        return lex_word(p, code, i);
    }
    if (c == '"' || c == '\'') {
        return lex_string(p, code, i, i);
    }
    return lex_symbol(p, code, i);
}

void lex_expression(Parser *p, const Code *code) {
    size_t outer_brackets = p->outer_brackets;
    p->outer_brackets = p->open_brackets.count;
    for (size_t i = 0; i < code->text.len;) {
        i = code->text.ptr[i] == '\n' ? i + 1 : lex_token(p, code, i);
    }
    if (p->open_brackets.count > p->outer_brackets) {
        const Token *bracket = &p->open_brackets.items[p->open_brackets.count - 1];
        parser_fail(p, bracket->at,
                    "'%c' is not closed before the first '}', which ends the "
                    "substitution",
                    bracket->text.ptr[0]);
    }
    p->outer_brackets = outer_brackets;
}

void lex_check_brackets_closed(Parser *p) {
    if (p->open_brackets.count > 0) {
        const Token *bracket = &p->open_brackets.items[p->open_brackets.count - 1];
        parser_fail(p, bracket->at, "'%c' is never closed", bracket->text.ptr[0]);
    }
}

// Indentation

Indent indent_deepen(Indent indent, Str whitespace) {
    for (size_t i = 0; i < whitespace.len; i++) {
        indent.columns += whitespace.ptr[i] == '\t' ? 8 - indent.columns % 8 : 1;
    }
    indent.characters += whitespace.len;
    return indent;
}

void lex_indent(Parser *p, Indent indent, uint32_t at) {
    const Indent *open = &p->indents[p->open_blocks];
    if (indent.columns > open->columns && indent.characters > open->characters) {
        if (p->open_blocks == LANGUAGE_MAX_NESTING) {
            parser_fail_nesting(p, at);
        }
        p->indents[++p->open_blocks] = indent;
        parser_emit(p, TOKEN_INDENT, at, STR(""), NULL);
        return;
    }
    while (indent.columns < open->columns) {
        open = &p->indents[--p->open_blocks];
        parser_emit(p, TOKEN_DEDENT, at, STR(""), NULL);
    }
    if (indent.columns != open->columns || indent.characters != open->characters) {
        parser_fail(p, at, "the indentation of this line matches no open block");
    }
}

// Backslash escapes, string literals and f-strings.

enum { MAX_FIELD_NESTING = 2 }; // f"{x:{width}}"

typedef struct Literal {
    Code body;
    bool is_raw;
} Literal;

// Escapes

static size_t read_digits(Str text, size_t start, size_t most, unsigned base, uint32_t *value) {
    size_t count = 0;
    for (; count < most && char_digit_value(char_at(text, start + count)) < base; count++) {
        *value = *value * base + char_digit_value(text.ptr[start + count]);
    }
    return count;
}

static bool names_character(Str text, size_t start) {
    size_t end = start + 1;
    while (char_is_word(char_at(text, end)) || char_is_one_of(char_at(text, end), " -")) {
        end++;
    }
    return char_at(text, start) == '{' && end > start + 1 && char_at(text, end) == '}';
}

// Decodes the escape whose backslash is at `i`, and returns its end. A backslash that starts no
// escape is kept. Text keeps an incomplete escape too, which in a string is an error.
static size_t add_escape(Parser *p, Buf *out, const Code *code, size_t i, bool in_text) {
    static const char letters[] = "\\'\"abfnrtv";
    static const char meanings[] = "\\'\"\a\b\f\n\r\t\v";
    char c = char_at(code->text, i + 1);
    if (char_is_one_of(c, letters) && !(in_text && c == '"')) {
        buf_add_char(out, meanings[strchr(letters, c) - letters]);
        return i + 2;
    }
    if (c == '\n') {
        return i + 2;
    }
    uint32_t value = 0;
    size_t octal_digits = read_digits(code->text, i + 1, 3, 8, &value);
    if (octal_digits > 0) {
        buf_add_code_point(out, value);
        return i + 1 + octal_digits;
    }
    size_t wanted = c == 'x' ? 2 : c == 'u' ? 4 : c == 'U' ? 8 : 0;
    if (wanted > 0 && read_digits(code->text, i + 2, wanted, 16, &value) == wanted) {
        if (value > 0x10FFFF || (value >= 0xD800 && value <= 0xDFFF)) {
            parser_fail(p, code_at(code, i), "the escape '%.*s' is %s", (int)wanted + 2,
                        code->text.ptr + i, value > 0x10FFFF ? "beyond Unicode" : "a surrogate");
        }
        buf_add_code_point(out, value);
        return i + 2 + wanted;
    }
    if (c == 'N' && names_character(code->text, i + 2)) {
        parser_fail(p, code_at(code, i),
                    "'\\N{name}' is not supported; write the character itself");
    }
    if (!in_text && (wanted > 0 || c == 'N')) {
        parser_fail(p, code_at(code, i), "incomplete '\\%c' escape in a string", c);
    }
    buf_add_char(out, '\\');
    return i + 1;
}

static void add_unescaped(Parser *p, Buf *out, const Code *code, bool in_text) {
    Str text = code->text;
    for (size_t i = 0; i < text.len;) {
        const char *backslash = memchr(text.ptr + i, '\\', text.len - i);
        size_t end = backslash != NULL ? (size_t)(backslash - text.ptr) : text.len;
        buf_add_bytes(out, text.ptr + i, end - i);
        i = backslash != NULL ? add_escape(p, out, code, end, in_text) : end;
    }
}

void lex_text_piece(Parser *p, Buf *out, const Code *piece) {
    add_unescaped(p, out, piece, true);
}

void lex_emit_literal(Parser *p, uint32_t at) {
    Str text = STR("");
    if (p->literal.len > 0) {
        text = (Str){arena_copy(p->arena, p->literal.data, p->literal.len), p->literal.len};
    }
    p->literal.len = 0;
    parser_emit(p, TOKEN_STRING, at, text, node_constant(p, value_string(text), at));
}

// Quotes

static size_t quote_length(Str text, size_t i) {
    return char_at(text, i + 1) == text.ptr[i] && char_at(text, i + 2) == text.ptr[i] ? 3 : 1;
}

static size_t field_expression_end(Parser *p, const Code *body, size_t i);

static bool has_f_prefix(Str text, size_t quote) {
    size_t start = quote;
    while (start > 0 && quote - start < 3 && char_is_word(text.ptr[start - 1])) {
        start--;
    }
    Str prefix = str_slice(text, start, quote);
    return chars_equal_folded(prefix, "f") || chars_equal_folded(prefix, "rf") ||
           chars_equal_folded(prefix, "fr");
}

// Where the text of an f-string goes on after the brace at `i`.
static size_t pass_brace(Parser *p, const Code *code, size_t i, size_t *open_fields) {
    char brace = code->text.ptr[i];
    if (*open_fields == 0 && char_at(code->text, i + 1) == brace) {
        return i + 2;
    }
    if (brace == '}') {
        *open_fields -= *open_fields > 0;
        return i + 1;
    }
    ++*open_fields;
    if (++p->nesting > LANGUAGE_MAX_NESTING) {
        parser_fail_nesting(p, code_at(code, i));
    }
    size_t end = field_expression_end(p, code, i + 1);
    p->nesting--;
    return end;
}

// The index of the closing quote of the string that opens at `open`. As since Python 3.12, the
// expression of an f-string's field may hold any quotes.
static size_t closing_quote(Parser *p, const Code *code, size_t open) {
    Str text = code->text;
    size_t length = quote_length(text, open);
    bool has_fields = has_f_prefix(text, open);
    size_t open_fields = 0;
    for (size_t i = open + length; i < text.len;) {
        char c = text.ptr[i];
        if (c == '\n' && length == 1) {
            parser_fail(p, code_at(code, open), "the string is not closed on its line");
        }
        if (c == text.ptr[open] && quote_length(text, i) >= length) {
            return i;
        }
        if (has_fields && (c == '{' || c == '}')) {
            i = pass_brace(p, code, i, &open_fields);
        } else {
            i += c == '\\' && !char_is_one_of(char_at(text, i + 1), "{}") ? 2 : 1;
        }
    }
    bool cut_by_brace = char_at(p->result->text, position_offset(code_at(code, text.len))) == '}';
    parser_fail(p, code_at(code, open), "the string is not closed%s",
                cut_by_brace ? " before the first '}', which ends the substitution" : "");
}

size_t string_literal_end(Parser *p, const Code *code, size_t quote) {
    return closing_quote(p, code, quote) + quote_length(code->text, quote);
}

// F-strings

static size_t lex_fields(Parser *p, const Literal *literal, size_t i, unsigned nesting);

static size_t field_expression_end(Parser *p, const Code *body, size_t i) {
    Str text = body->text;
    size_t brackets = 0;
    for (; i < text.len; i++) {
        char c = text.ptr[i];
        if (c == '"' || c == '\'') {
            i = string_literal_end(p, body, i) - 1;
        } else if (char_is_one_of(c, "!=<>") && char_at(text, i + 1) == '=') {
            i++;
        } else if (brackets == 0 && char_is_one_of(c, "!:=}")) {
            break;
        } else if (char_is_one_of(c, "([{")) {
            brackets++;
        } else if (brackets > 0 && char_is_one_of(c, ")]}")) {
            brackets--;
        }
    }
    return i;
}

// field: '{' expression ['='] ['!' conversion] [':' specification] '}'
static size_t lex_field(Parser *p, const Literal *literal, size_t open, unsigned nesting) {
    const Code *body = &literal->body;
    uint32_t at = code_at(body, open);
    size_t i = field_expression_end(p, body, open + 1);
    Code expression = code_slice(body, open + 1, i);
    if (i == body->text.len) {
        parser_fail(p, at, "the f-string field has no closing '}'");
    }
    if (nesting == MAX_FIELD_NESTING) {
        parser_fail(p, at, "an f-string field cannot be nested this deeply in a format");
    }
    Node *field = node_new(p, NODE_FIELD, at);
    if (body->text.ptr[i] == '=') {
        do {
            i++;
        } while (char_is_one_of(char_at(body->text, i), " \t"));
        buf_add(&p->literal, str_slice(body->text, open + 1, i));
        field->conversion = char_at(body->text, i) == '}' ? 'r' : '\0';
    }
    lex_emit_literal(p, at);
    parser_emit(p, TOKEN_FIELD, at, STR("{"), field);
    lex_expression(p, &expression);
    parser_emit(p, TOKEN_FIELD_SPEC, code_at(body, i), STR(""), NULL);
    if (char_at(body->text, i) == '!') {
        field->conversion = char_at(body->text, i + 1);
        if (!char_is_one_of(field->conversion, "rs")) {
            parser_fail(p, code_at(body, i), "an f-string conversion must be '!r' or '!s'");
        }
        i += 2;
    }
    if (char_at(body->text, i) == ':') {
        i = lex_fields(p, literal, i + 1, nesting + 1);
    }
    if (char_at(body->text, i) != '}') {
        parser_fail(p, at, "the f-string field has no closing '}'");
    }
    parser_emit(p, TOKEN_FIELD_END, code_at(body, i), STR("}"), NULL);
    return i + 1;
}

// Reads to the end of the body or, in a format specification, to its '}'.
static size_t lex_fields(Parser *p, const Literal *literal, size_t i, unsigned nesting) {
    const Code *body = &literal->body;
    uint32_t at = code_at(body, i);
    while (i < body->text.len && !(nesting > 0 && body->text.ptr[i] == '}')) {
        char c = body->text.ptr[i];
        bool is_doubled_brace =
            nesting == 0 && char_is_one_of(c, "{}") && char_at(body->text, i + 1) == c;
        if (c == '\\' && !literal->is_raw) {
            i = add_escape(p, &p->literal, body, i, false);
        } else if (c == '{' && !is_doubled_brace) {
            i = lex_field(p, literal, i, nesting);
        } else if (c == '}' && !is_doubled_brace) {
            parser_fail(p, code_at(body, i), "a single '}' in an f-string; write '}}'");
        } else {
            buf_add_char(&p->literal, c);
            i += is_doubled_brace ? 2 : 1;
        }
    }
    lex_emit_literal(p, at);
    return i;
}

// Returns its end.
static size_t lex_string(Parser *p, const Code *code, size_t start, size_t quote) {
    Str prefix = str_slice(code->text, start, quote);
    bool is_both = chars_equal_folded(prefix, "rf") || chars_equal_folded(prefix, "fr");
    bool is_raw = is_both || chars_equal_folded(prefix, "r");
    bool is_formatted = is_both || chars_equal_folded(prefix, "f");
    if (prefix.len > 0 && !is_raw && !is_formatted && !chars_equal_folded(prefix, "u")) {
        parser_fail(p, code_at(code, start), "the string prefix '%.*s' is not supported",
                    STR_ARG(prefix));
    }
    size_t length = quote_length(code->text, quote);
    size_t close = closing_quote(p, code, quote);
    Literal literal = {code_slice(code, quote + length, close), is_raw};
    if (is_formatted) {
        lex_emit_literal(p, code_at(code, start));
        lex_fields(p, &literal, 0, 0);
        return close + length;
    }
    if (is_raw) {
        buf_add(&p->literal, literal.body.text);
    } else {
        add_unescaped(p, &p->literal, &literal.body, false);
    }
    lex_emit_literal(p, code_at(code, start));
    return close + length;
}

// The front end for ordinary Python files: lines, indentation and comments.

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
