// Backslash escapes, string literals and f-strings.
#include "language/parser.h"

#include <string.h>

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

size_t lex_string(Parser *p, const Code *code, size_t start, size_t quote) {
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
