// The tokens of statements and expressions. strings.c reads the string literals.
#include "language/parser.h"

#include <string.h>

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
