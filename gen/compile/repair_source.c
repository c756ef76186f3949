// The repairs that compile a shader again in other words. See repairs.h.
//
// glslang folds constants while it parses, so a wrong one leaves little or no trace in the module.
// When a shader may have one, it is preprocessed, which lays bare every call that a macro hid. The
// compiler is then asked which of those calls have constant arguments, they are written in a way
// that it gets right, and the new module ships if it differs from the old.
#include "compile/messages.h"
#include "compile/repairs.h"
#include "compile/settings.h"
#include "source/glsl.h"
#include "source/source.h"

#include <ctype.h>

// Tokens

typedef struct Token {
    Str text;
    size_t other; // the index of the matching bracket, or else its own
} Token;
typedef VEC(Token) Tokens;

static bool is_mark(Str token, const char *marks) {
    return token.len == 1 && token.ptr[0] != '\0' && strchr(marks, token.ptr[0]);
}

// Joins the symbols of an operator such as <= or ++.
static bool next_token(GlslLexer *lexer, Str *token) {
    GlslToken next;
    if (!glsl_next_code(lexer, &next)) {
        return false;
    }
    *token = next.text;
    if (next.kind == GLSL_SYMBOL && lexer->at < lexer->text.len) {
        char second = lexer->text.ptr[lexer->at];
        bool is_pair = second == '=' ? is_mark(*token, "=!<>+-*/%&|^")
                                     : second == token->ptr[0] && is_mark(*token, "+-");
        token->len += is_pair;
        lexer->at += is_pair;
    }
    return true;
}

static Str rest_of_line(GlslLexer lexer) {
    size_t start = lexer.at;
    for (GlslToken token; glsl_next_token(&lexer, &token) && token.kind != GLSL_LINE_END;) {
    }
    return str_slice(lexer.text, start, lexer.at);
}

// A name or a number, and no keyword that an expression may follow.
static bool is_word(Str token) {
    return token.len > 0 && (token.ptr[0] == '_' || isalnum((unsigned char)token.ptr[0])) &&
           !str_is(token, "return") && !str_is(token, "else") && !str_is(token, "case") &&
           !str_is(token, "do");
}

// Of preprocessed text, without its directives.
static Tokens list_tokens(Arena *arena, Str text) {
    Tokens tokens = {0};
    VEC(size_t) open = {0};
    GlslLexer lexer = {.text = text};
    for (Str token; next_token(&lexer, &token);) {
        if (is_mark(token, "#")) {
            lexer.at += rest_of_line(lexer).len;
            continue;
        }
        size_t other = tokens.count;
        if (is_mark(token, "([")) {
            VEC_PUSH(arena, &open, tokens.count);
        } else if (is_mark(token, ")]") && open.count > 0) {
            other = open.items[--open.count];
            tokens.items[other].other = tokens.count;
        }
        VEC_PUSH(arena, &tokens, (Token){token, other});
    }
    VEC_PUSH(arena, &tokens, (Token){STR(""), tokens.count}); // so that any token has a next
    tokens.count--;
    return tokens;
}

// The faults
//
// In these patterns, $ is the argument of a call or a left operand, and # is a right operand. ` is
// the name that was called, and @ the 32-bit type that goes with a narrow constructor.

typedef struct Fault {
    const char *test; // constant and true if the call is to be rewritten
    const char *rewrite;
    const char *refusal; // for when the rewrite is not allowed where the call stands
} Fault;

// With only a storage extension, float16_t(3) takes the bits of the 3 for those of a float.
static const Fault narrow_constructor = {
    "bool($) == bool($)", "`(@($))",
    "glslang gives an 8- or 16-bit constructor the wrong value when its argument is of another "
    "kind; convert that first, as in float16_t(float(x))"};

// abs() and sign() fold as if every integer had 32 bits. The rewrites use no function, since a
// variable may hide it, and shift in steps that suit any width.
#define IS_SIGNED_INTEGER "(~(($) ^ ($)) >> 1) == ~(($) ^ ($))"
#define SIGN_BITS " >> 7 >> 7 >> 7 >> 7 >> 7 >> 7 >> 7 >> 7 >> 7)"
static const Fault folded_abs = {
    IS_SIGNED_INTEGER, "((($) ^ (($)" SIGN_BITS ") - (($)" SIGN_BITS ")",
    "glslang gives abs() of an 8-, 16- or 64-bit constant the wrong value; write max(x, -x)"};
static const Fault folded_sign = {
    IS_SIGNED_INTEGER, "((($)" SIGN_BITS " | -(-($)" SIGN_BITS ")",
    "glslang gives sign() of an 8-, 16- or 64-bit constant the wrong value; write clamp(x, -1, 1)"};

// % takes a 64-bit divisor for zero if its lower half is.
static const Fault folded_remainder = {
    "($) % (#) == ($) % (#)", "(($) - ($) / (#) * (#))",
    "glslang gives % of 64-bit constants the wrong value; write a - a / b * b"};

// Bit casts of bfloat16 and 8-bit floats fold as if they had 32 bits, which only suits zero. The
// comma makes the argument no constant. The matrix takes an argument of any length.
static const Fault folded_bit_cast = {
    "floatBitsToUint(mat2x4($, vec3(0), vec4(0))[0]) != uvec4(0)", "`((false, $))",
    "glslang gives the bit cast of a bfloat16 or 8-bit float constant the wrong value; keep the "
    "result in a variable that is not const, or write the number, as in bfloat16_t(-2.5)"};

// The repair of the order of arguments finds their code by following their values. An assignment
// or a comma can have an effect that its value does not show, and a branch around it does.
static const Fault hidden_effect = {NULL, "(true ? ($) : ($))", NULL};

static const char *wide_type_of(Arena *arena, Str name) {
    static const char *const types[][4] = {
        {"float16_t", "float", "f16vec", "vec"}, {"int16_t", "int", "i16vec", "ivec"},
        {"uint16_t", "uint", "u16vec", "uvec"},  {"int8_t", "int", "i8vec", "ivec"},
        {"uint8_t", "uint", "u8vec", "uvec"},
    };
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (str_is(name, types[i][0])) {
            return types[i][1];
        }
        if (str_is(str_slice(name, 0, name.len - 1), types[i][2])) {
            return str_format(arena, "%s%c", types[i][3], name.ptr[name.len - 1]);
        }
    }
    return NULL;
}

static const Fault *fault_of_function(Str name, Symptoms symptoms) {
    if (symptoms.has_other_integers && name.len <= 4) {
        return str_is(name, "abs") ? &folded_abs : str_is(name, "sign") ? &folded_sign : NULL;
    }
    return symptoms.has_small_floats && str_ends_with(name, "EXT") && str_contains(name, "BitsTo")
               ? &folded_bit_cast
               : NULL;
}

// Finding them

// Follows the brackets of a text, to find the assignments and commas that are operators inside
// them.
typedef struct Bracket {
    size_t open;
    size_t piece;     // where the text after the last comma starts
    bool is_list;     // its commas part arguments
    bool is_code;     // unlike the insides of layout() and for ()
    bool is_argument; // it lies in an argument that is not the first
    bool has_effect;
} Bracket;

typedef struct Brackets {
    VEC(Bracket) open;
    Str previous;
    size_t count; // of tokens
} Brackets;

typedef struct Site {
    const Fault *fault;
    size_t first; // the tokens that the rewrite replaces
    size_t last;
    bool is_chosen;
    size_t sign; // of a binary operator
    const char *wide_type;
    size_t number;
    struct Site *inner; // a shorter one with the same first token
} Site;

// True if the token ends an expression that has such an operator, which is then in `site`.
static bool ends_effect(Arena *arena, Brackets *brackets, Str token, Site *site) {
    size_t at = brackets->count++;
    Str previous = brackets->previous;
    brackets->previous = token;
    Bracket *inner = brackets->open.count ? &brackets->open.items[brackets->open.count - 1] : NULL;
    if (is_mark(token, "([")) {
        bool is_list = token.ptr[0] == '(' && (is_word(previous) || is_mark(previous, "]"));
        bool is_code = !str_is(previous, "layout") && !str_is(previous, "for") &&
                       !str_starts_with(previous, "spirv_");
        bool is_argument = inner && (inner->is_argument || (inner->is_code && inner->is_list &&
                                                            inner->piece > inner->open + 1));
        VEC_PUSH(arena, &brackets->open,
                 (Bracket){at, at + 1, is_list, is_code, is_argument, false});
        return false;
    }
    if (!inner || !is_mark(token, "=,)]")) {
        return false;
    }
    if (token.ptr[0] == '=' || (token.ptr[0] == ',' && !inner->is_list)) {
        inner->has_effect = inner->is_code;
        return false;
    }
    bool found = inner->has_effect;
    *site = (Site){.fault = &hidden_effect,
                   .first = inner->piece,
                   .last = at - 1,
                   .is_chosen = inner->is_argument || inner->piece > inner->open + 1};
    inner->piece = at + 1;
    inner->has_effect = false;
    brackets->open.count -= token.ptr[0] != ',';
    return found;
}

// Whether the text has an assignment or a comma that could, through any macro, be in an argument.
static bool may_hide_effect(Arena *arena, Str text) {
    Brackets brackets = {0};
    GlslLexer lexer = {.text = text};
    size_t expression_end = 0; // of the body of a macro that is no statement
    Site site;
    for (Str token; next_token(&lexer, &token);) {
        if (is_mark(brackets.previous, "#") && str_is(token, "define")) {
            Str body = rest_of_line(lexer);
            expression_end = str_contains(body, ";") ? 0 : lexer.at + body.len;
        }
        if (ends_effect(arena, &brackets, token, &site) ||
            (lexer.at < expression_end && is_mark(token, "=") && brackets.open.count == 0)) {
            return true;
        }
    }
    return false;
}

// Whether the text ends among the arguments of ivec2() or the like, which opens on its last line.
static bool ends_in_vector(Str text) {
    for (size_t depth = 1; text.len > 1 && text.ptr[--text.len] != '\n';) {
        depth += text.ptr[text.len] == ')';
        depth -= text.ptr[text.len] == '(';
        if (depth == 0) {
            return isdigit((unsigned char)text.ptr[text.len - 1]) &&
                   str_ends_with(str_slice(text, 0, text.len - 1), "vec");
        }
    }
    return false;
}

// Called, or handed to a macro. `sign` is also a common name for a variable.
static bool may_be_called(Str text, Str name) {
    const char *start = text.ptr;
    for (size_t at; (at = glsl_find_word(text, name)) != STR_NOT_FOUND;) {
        Str before = {start, (size_t)(text.ptr - start) + at};
        text = str_skip(text, at + name.len);
        Str rest = str_trim(rest_of_line((GlslLexer){.text = text}));
        if (rest.len == 0 || strchr("(\\", rest.ptr[0]) || str_starts_with(rest, "//") ||
            str_starts_with(rest, "/*") || (strchr("),", rest.ptr[0]) && !ends_in_vector(before))) {
            return true;
        }
    }
    return false;
}

enum {
    MAY_HIDE_EFFECT = 1,
    HAS_ABS_OR_SIGN = 2,
    HAS_REMAINDER = 4,
    HAS_BIT_CAST = 8,
    MAKES_LONG_INTEGER = 16,
};

// What a text shows before it is preprocessed.
typedef struct Signs {
    unsigned flags;
    // Structs and macros that can make a 64-bit integer, if anything uses them.
    unsigned long_name_count;
    struct {
        uint32_t start, end;
    } long_names[4];
} Signs;

// A 64-bit type, literal or built-in function.
static bool makes_long_integer(Str word) {
    if (isdigit((unsigned char)word.ptr[0])) {
        return is_mark(str_skip(word, word.len - 1), "lL");
    }
    return str_contains(word, "nt64") || str_contains(word, "64vec") || str_is(word, "pack64") ||
           str_ends_with(word, "nt2x32");
}

// The end of the struct whose name the lexer has just read, or 0 if it declares a variable too.
static size_t end_of_struct(GlslLexer lexer) {
    for (Str token; next_token(&lexer, &token) && !is_mark(token, "}#");) {
    }
    return lexer.text.ptr[lexer.at - 1] == '}' && glsl_accept(&lexer, ";") ? lexer.at : 0;
}

static void find_long_integers(Str text, Signs *signs) {
    GlslLexer lexer = {.text = text};
    Str previous = STR("");
    Str defined = STR("");
    size_t definition_end = 0;
    for (Str token; next_token(&lexer, &token); previous = token) {
        bool is_directive = is_mark(previous, "#");
        bool pastes = is_directive && is_mark(token, "#"); // which can make any word
        if (is_directive && str_is(token, "extension")) {
            lexer.at += rest_of_line(lexer).len;
        } else if (is_directive && str_is(token, "define") && next_token(&lexer, &defined)) {
            definition_end = lexer.at + rest_of_line(lexer).len;
        } else if (lexer.at > definition_end && str_is(previous, "struct")) {
            defined = token;
            definition_end = end_of_struct(lexer);
        } else if (!pastes && !makes_long_integer(token)) {
            continue;
        } else if (pastes || lexer.at > definition_end ||
                   signs->long_name_count == COUNT_OF(signs->long_names)) {
            signs->flags |= MAKES_LONG_INTEGER;
        } else {
            size_t last = signs->long_name_count;
            uint32_t start = (uint32_t)(defined.ptr - text.ptr);
            signs->long_names[last].start = start;
            signs->long_names[last].end = start + (uint32_t)defined.len;
            signs->long_name_count += last == 0 || signs->long_names[last - 1].start != start;
        }
    }
}

static Signs find_signs(Arena *arena, Str text) {
    bool has_call = may_be_called(text, STR("abs")) || may_be_called(text, STR("sign"));
    Signs signs = {.flags = (may_hide_effect(arena, text) ? MAY_HIDE_EFFECT : 0U) |
                            (has_call ? HAS_ABS_OR_SIGN : 0U) |
                            (str_contains(text, "%") ? HAS_REMAINDER : 0U) |
                            (str_contains(text, "BitsTo") ? HAS_BIT_CAST : 0U)};
    find_long_integers(text, &signs);
    return signs;
}

// Most shaders share their headers, so each thread remembers the last few.
static Signs signs_of_file(Arena *arena, const GlslFile *file) {
    enum { REMEMBERED = 512 };
    static _Thread_local Hash hashes[REMEMBERED];
    static _Thread_local Signs answers[REMEMBERED];
    size_t slot = (size_t)(file->hash.low % REMEMBERED);
    if (!hash_equal(hashes[slot], file->hash)) {
        hashes[slot] = file->hash;
        answers[slot] = find_signs(arena, file->text);
    }
    return answers[slot];
}

// Whether the name occurs anywhere but where it is being defined.
static bool may_use(Str text, Str name) {
    for (size_t at; (at = str_find(text, name)) != STR_NOT_FOUND;) {
        Str before = str_slice(text, 0, at);
        if (!str_ends_with(before, "#define ") && !str_ends_with(before, "\nstruct ")) {
            return true;
        }
        text = str_skip(text, at + name.len);
    }
    return false;
}

// All the texts of one shader.
typedef struct Texts {
    VEC(Str) list;
    VEC(Str) long_names;
    unsigned flags;
} Texts;

static void add_text(Arena *arena, Texts *texts, Str text, Signs signs) {
    VEC_PUSH(arena, &texts->list, text);
    texts->flags |= signs.flags;
    for (size_t i = 0; i < signs.long_name_count; i++) {
        VEC_PUSH(arena, &texts->long_names,
                 str_slice(text, signs.long_names[i].start, signs.long_names[i].end));
    }
}

// A header that all shaders share often enables 64-bit integers for the few that use them.
static bool may_have_long_constant(const Texts *texts) {
    enum { MOST_NAMES = 16 }; // past this, preprocessing is quicker
    bool may_have = (texts->flags & MAKES_LONG_INTEGER) || texts->long_names.count > MOST_NAMES;
    for (size_t i = 0; !may_have && i < texts->long_names.count; i++) {
        for (size_t k = 0; !may_have && k < texts->list.count; k++) {
            may_have = may_use(texts->list.items[k], texts->long_names.items[i]);
        }
    }
    return may_have;
}

static bool is_suspect(const FrontEnd *front_end, Symptoms symptoms) {
    const IncludeLog *log = front_end->includes;
    const CompileSettings *settings = front_end->settings;
    Arena *arena = front_end->arena;
    Texts texts = {0};
    for (size_t i = 0; i < settings->macros.count; i++) {
        Str text = str_from(str_format(arena, "(%.*s)", STR_ARG(settings->macros.items[i].value)));
        add_text(arena, &texts, text, find_signs(arena, text));
    }
    for (size_t i = 0; i < settings->options.count; i++) {
        if (settings->options.items[i].text) { // -D, or a preamble
            Str text = str_from(settings->options.items[i].text);
            add_text(arena, &texts, text, find_signs(arena, text));
        }
    }
    for (size_t i = 0; i < log->list.count; i++) {
        if (include_log_is_first_use(log, i)) {
            const GlslFile *file = log->list.items[i].file;
            add_text(arena, &texts, file->text, signs_of_file(arena, file));
        }
    }
    return symptoms.narrows_constant || symptoms.narrows_wrong_type ||
           (symptoms.passes_arguments && (texts.flags & MAY_HIDE_EFFECT)) ||
           (symptoms.has_other_integers && (texts.flags & HAS_ABS_OR_SIGN)) ||
           (symptoms.has_small_floats && (texts.flags & HAS_BIT_CAST)) ||
           (symptoms.has_long_integers && (texts.flags & HAS_REMAINDER) &&
            may_have_long_constant(&texts));
}

// A preprocessed shader, and the places in it that may be rewritten.
typedef struct Draft {
    Str text;
    Tokens tokens;
    Site **sites; // by the index of their first token
    size_t site_count;
    bool is_asking; // each site is to be written with its test, and not rewritten
} Draft;

static Draft start_draft(Arena *arena, Str text) {
    Draft draft = {.text = text, .tokens = list_tokens(arena, text)};
    draft.sites = ARENA_ARRAY(arena, Site *, draft.tokens.count + 1);
    return draft;
}

// Of sites with the same first token, add the shorter first.
static void add_site(Arena *arena, Draft *draft, Site site) {
    site.number = draft->site_count++;
    site.inner = draft->sites[site.first];
    draft->sites[site.first] = arena_copy(arena, &site, sizeof site);
}

static bool has_one_argument(const Token *tokens, size_t open) {
    size_t at = open + 1;
    for (; at < tokens[open].other && !is_mark(tokens[at].text, ","); at++) {
        at = tokens[at].other;
    }
    return at == tokens[open].other && at > open + 1;
}

// Most narrow constructors are like float16_t(0.0), and need no question.
static bool is_literal_of_kind(const Token *tokens, size_t open, bool is_float) {
    size_t at = open + 1 + is_mark(tokens[open + 1].text, "-");
    size_t count = tokens[open].other - at;
    bool is_number = isdigit((unsigned char)tokens[at].text.ptr[0]);
    Str digits = tokens[at].text;
    while (digits.len > 0 && isdigit((unsigned char)digits.ptr[0])) {
        digits = str_skip(digits, 1);
    }
    return is_number && (is_float ? count <= 3 && is_mark(tokens[at + 1].text, ".")
                                  : count == 1 && (digits.len == 0 || str_is(digits, "u")));
}

// Whether a name in an expression surely stands for something that is not constant.
static bool is_variable(const Token *tokens, size_t at, const Map *constants) {
    Str name = tokens[at].text;
    size_t next = at + 1;
    while (is_mark(tokens[next].text, "[") && tokens[next].other > next) {
        next = tokens[next].other + 1;
    }
    if (!is_word(name) || isdigit((unsigned char)name.ptr[0]) ||
        is_mark(tokens[at - 1].text, ".") || is_mark(tokens[next].text, "(")) {
        return false;
    }
    return str_starts_with(name, "gl_")
               ? str_ends_with(name, "ID") || str_ends_with(name, "Index")
               : !str_is(name, "true") && !str_is(name, "false") && !map_get(constants, name);
}

// This saves asking the compiler about most sites.
static bool reads_variable(const Token *tokens, size_t first, size_t last, const Map *constants) {
    bool found = false;
    for (size_t i = first; i <= last; i++) {
        // The length of any array is constant.
        found = !str_is(tokens[i].text, "length") && (found || is_variable(tokens, i, constants));
    }
    return found;
}

// The names that some `const` declaration gives a value that may be known while compiling.
static Map list_constants(Arena *arena, Tokens list) {
    const Token *tokens = list.items;
    Map constants = {0};
    bool is_constant = false;
    bool is_specialised = false;
    for (size_t i = 1; i < list.count; i++) {
        if (is_constant && str_is(tokens[i].text, "struct")) { // whose members end with ; too
            while (i + 1 < list.count && !is_mark(tokens[i].text, "}")) {
                i++;
            }
        }
        bool goes_on = !is_mark(tokens[i].text, ";");
        is_constant = goes_on && (is_constant || str_is(tokens[i].text, "const"));
        is_specialised = goes_on && (is_specialised || str_is(tokens[i].text, "constant_id"));
        if (!is_constant || is_specialised || !is_mark(tokens[i].text, "=")) {
            continue;
        }
        size_t name = i - 1;
        while (is_mark(tokens[name].text, "]") && tokens[name].other > 0) {
            name = tokens[name].other - 1;
        }
        size_t end = i + 1;
        while (end < list.count && !is_mark(tokens[end].text, ",;)]")) {
            end = tokens[end].other + 1;
        }
        if (!reads_variable(tokens, i + 1, end - 1, &constants)) {
            map_put(arena, &constants, tokens[name].text, &tokens[name]);
        }
    }
    return constants;
}

static Site call_at(Arena *arena, const Token *tokens, size_t at, Symptoms symptoms) {
    Str name = tokens[at].text;
    bool is_declaration = is_word(tokens[at - 1].text) || is_mark(tokens[at - 1].text, "].");
    if (!is_mark(tokens[at + 1].text, "(") || is_declaration || !has_one_argument(tokens, at + 1)) {
        return (Site){0};
    }
    Site site = {
        .fault = fault_of_function(name, symptoms), .first = at, .last = tokens[at + 1].other};
    if (symptoms.narrows_constant || symptoms.narrows_wrong_type) {
        site.wide_type = wide_type_of(arena, name);
    }
    if (site.wide_type && !is_literal_of_kind(tokens, at + 1, name.ptr[0] == 'f')) {
        site.fault = &narrow_constructor;
        site.is_chosen = symptoms.narrows_wrong_type; // constant or not
    }
    return site;
}

static bool ends_operand(Str token) {
    return is_word(token) || is_mark(token, ")]");
}

// With its operands. One that has ++ or -- is cut short, but then it is no constant.
static Site remainder_at(Tokens list, size_t at) {
    const Token *tokens = list.items;
    size_t first = at;
    for (; first > 1; first = tokens[first - 1].other) {
        Str before = tokens[first - 1].text;
        Str head = tokens[tokens[first - 1].other - (tokens[first - 1].other > 0)].text;
        bool is_condition = is_mark(before, ")") &&
                            (str_is(head, "if") || str_is(head, "for") || str_is(head, "while"));
        bool is_unary = is_mark(before, "+-") && !ends_operand(tokens[first - 2].text);
        if (is_condition || !(ends_operand(before) || is_unary || is_mark(before, ".*/%~!"))) {
            break;
        }
    }
    size_t end = at + 1;
    while (end < list.count && is_mark(tokens[end].text, "+-~!")) {
        end++;
    }
    while (end < list.count && (is_word(tokens[end].text) || is_mark(tokens[end].text, ".(["))) {
        end = tokens[end].other + 1;
    }
    return first < at && end > at + 1 && end < list.count
               ? (Site){.fault = &folded_remainder, .first = first, .last = end - 1, .sign = at}
               : (Site){0};
}

static void find_constants(Arena *arena, Draft *draft, Symptoms symptoms) {
    const Token *tokens = draft->tokens.items;
    Map constants = list_constants(arena, draft->tokens);
    for (size_t i = 1; i + 1 < draft->tokens.count; i++) {
        Site site = symptoms.has_long_integers && is_mark(tokens[i].text, "%")
                        ? remainder_at(draft->tokens, i)
                        : call_at(arena, tokens, i, symptoms);
        if (site.fault &&
            (site.is_chosen || !reads_variable(tokens, site.first, site.last, &constants))) {
            add_site(arena, draft, site);
        }
    }
}

static void find_effects(Arena *arena, Draft *draft) {
    Brackets brackets = {0};
    for (size_t i = 0; i < draft->tokens.count; i++) {
        Site site;
        if (ends_effect(arena, &brackets, draft->tokens.items[i].text, &site) && site.is_chosen) {
            add_site(arena, draft, site);
        }
    }
}

// Rewriting

enum {
    FIRST_QUESTION_LINE = 100000000, // past any line of a source
    DEEPEST_NESTING = 200,
};

typedef struct Writer {
    const Draft *draft;
    Buf out;
    unsigned depth;
    bool is_a_copy; // of text that is written elsewhere too, with its line ends and directives
} Writer;

static void write_site(Writer *writer, const Site *site);

static void write_tokens(Writer *writer, size_t first, size_t last, const Site *inside) {
    const Token *tokens = writer->draft->tokens.items;
    for (size_t i = first; i <= last && writer->out.len <= SOURCE_MAX_BYTES; i++) {
        if (i > first) {
            const char *gap = tokens[i - 1].text.ptr + tokens[i - 1].text.len;
            Str between = {gap, (size_t)(tokens[i].text.ptr - gap)};
            buf_add(&writer->out, writer->is_a_copy && between.len > 0 ? STR(" ") : between);
        }
        const Site *site = writer->draft->sites[i];
        while (site && (site == inside || site->last > last ||
                        !(writer->draft->is_asking || site->is_chosen))) {
            site = site->inner;
        }
        if (site && writer->depth < DEEPEST_NESTING &&
            !(writer->draft->is_asking && writer->is_a_copy)) {
            writer->depth++;
            write_site(writer, site);
            writer->depth--;
            i = site->last;
        } else {
            buf_add(&writer->out, tokens[i].text);
        }
    }
}

static void write_pattern(Writer *writer, const Site *site, const char *pattern) {
    bool is_call = site->fault != &hidden_effect && site->sign == 0;
    for (const char *at = pattern; *at; at++) {
        if (*at == '$') {
            write_tokens(writer, site->first + (is_call ? 2 : 0),
                         site->sign ? site->sign - 1 : site->last - is_call, site);
        } else if (*at == '#') {
            write_tokens(writer, site->sign + 1, site->last, site);
        } else if (*at == '`') {
            buf_add(&writer->out, writer->draft->tokens.items[site->first].text);
        } else if (*at == '@') {
            buf_add_text(&writer->out, site->wide_type);
        } else {
            buf_add_char(&writer->out, *at);
        }
    }
}

// An index that is constant and out of range is an error, and any other index is none. So the test
// is asked twice, each time on a line of its own: the first fails only if the test has no meaning
// for this argument, and the second also if it is constant and true. length() keeps the call as
// constant as it was.
static void write_questions(Writer *writer, const Site *site) {
    writer->is_a_copy = true;
    buf_add_text(&writer->out, "(ivec2(");
    for (size_t i = 0; i < 2; i++) {
        buf_printf(&writer->out, "\n#line %zu\nivec2(0)[%zu * int(",
                   FIRST_QUESTION_LINE + 2 * site->number + i, 2 * i);
        write_pattern(writer, site, site->fault->test);
        buf_add_text(&writer->out, i == 0 ? ")]," : ")]\n#line 1\n).length() == 0 ? ");
    }
    write_tokens(writer, site->first, site->last, site);
    buf_add_text(&writer->out, " : ");
    writer->is_a_copy = false;
    write_tokens(writer, site->first, site->last, site);
    buf_add_char(&writer->out, ')');
}

// The line ends and directives between the site's tokens, so that later lines keep their numbers.
static void write_line_ends(Writer *writer, const Site *site) {
    const Token *tokens = writer->draft->tokens.items;
    for (size_t i = site->first; i < site->last; i++) {
        const char *gap = tokens[i].text.ptr + tokens[i].text.len;
        buf_add(&writer->out, (Str){gap, (size_t)(tokens[i + 1].text.ptr - gap)});
    }
}

static void write_site(Writer *writer, const Site *site) {
    if (writer->draft->is_asking) {
        write_questions(writer, site);
        return;
    }
    bool was_a_copy = writer->is_a_copy;
    writer->is_a_copy = true;
    write_pattern(writer, site, site->fault->rewrite);
    writer->is_a_copy = was_a_copy;
    if (!was_a_copy) {
        write_line_ends(writer, site);
    }
}

static Str write_draft(Arena *arena, const Draft *draft) {
    Writer writer = {.draft = draft};
    size_t directives = (size_t)(draft->tokens.items[0].text.ptr - draft->text.ptr);
    buf_add(&writer.out, str_slice(draft->text, 0, directives));
    write_tokens(&writer, 0, draft->tokens.count - 1, NULL);
    Str last = draft->tokens.items[draft->tokens.count - 1].text;
    buf_add(&writer.out, str_skip(draft->text, (size_t)(last.ptr - draft->text.ptr) + last.len));
    return buf_finish(&writer.out, arena);
}

// Compiling again

CompileSettings repair_settings(const CompileSettings *settings, Arena *arena) {
    CompileSettings expanded = settings_without_macros(settings, arena);
    expanded.warnings_as_errors = false;
    if (settings->dialect == DIALECT_GLSLANG) { // which would stop at the first question's error
        VEC_PUSH(arena, &expanded.options, compiler_option(CO_CASCADING_ERRORS, 0, ""));
    }
    return expanded;
}

static const GlslFile *with_text(Arena *arena, const GlslFile *file, Str text) {
    GlslFile *copy = arena_copy(arena, file, sizeof *file);
    copy->text = text;
    return copy;
}

static StepResult compile_text(const FrontEnd *front_end, Str text) {
    const GlslFile *shader = front_end->includes->list.items[0].file;
    CompileSettings settings = repair_settings(front_end->settings, front_end->arena);
    front_end->includes->list.items[0].file = with_text(front_end->arena, shader, text);
    StepResult result = front_end->compile(front_end->context, &settings);
    front_end->includes->list.items[0].file = shader;
    return result;
}

static const char *stage_macro(uint32_t execution_model) {
    static const char *const macros[] = {"GL_VERTEX_SHADER",
                                         "GL_TESSELLATION_CONTROL_SHADER",
                                         "GL_TESSELLATION_EVALUATION_SHADER",
                                         "GL_GEOMETRY_SHADER",
                                         "GL_FRAGMENT_SHADER",
                                         "GL_COMPUTE_SHADER"};
    static const char *const ray_macros[] = {
        "GL_RAY_GENERATION_SHADER_EXT", "GL_INTERSECTION_SHADER_EXT", "GL_ANY_HIT_SHADER_EXT",
        "GL_CLOSEST_HIT_SHADER_EXT",    "GL_MISS_SHADER_EXT",         "GL_CALLABLE_SHADER_EXT"};
    uint32_t ray_stage = execution_model - SpvExecutionModelRayGenerationKHR;
    return execution_model < COUNT_OF(macros) ? macros[execution_model]
           : ray_stage < COUNT_OF(ray_macros) ? ray_macros[ray_stage]
           : execution_model == SpvExecutionModelTaskEXT ||
                   execution_model == SpvExecutionModelTaskNV
               ? "GL_TASK_SHADER_NV"
               : "GL_MESH_SHADER_NV";
}

static Str exchange_words(Arena *arena, Str text, const char *one, const char *other) {
    Buf out = {0};
    const char *copied = text.ptr;
    GlslLexer lexer = {.text = text};
    for (Str token; next_token(&lexer, &token);) {
        if (str_is(token, one) || str_is(token, other)) {
            buf_add(&out, (Str){copied, (size_t)(token.ptr - copied)});
            buf_add_text(&out, str_is(token, one) ? other : one);
            copied = token.ptr + token.len;
        }
    }
    buf_add(&out, (Str){copied, (size_t)(text.ptr + text.len - copied)});
    return buf_finish(&out, arena);
}

// shaderc preprocesses every shader as a vertex shader, so the two stages' macros change places.
static bool preprocess(const FrontEnd *front_end, uint32_t execution_model, Str *text) {
    IncludeLog *log = front_end->includes;
    Arena *arena = front_end->arena;
    size_t count = log->list.count;
    const Inclusion *before = arena_copy(arena, log->list.items, count * sizeof *before);
    for (size_t i = 0; i < count; i++) {
        const GlslFile *file = before[i].file;
        if (file && front_end->settings->dialect != DIALECT_GLSLANG &&
            str_contains(file->text, "_SHADER")) {
            log->list.items[i].file = with_text(
                arena, file,
                exchange_words(arena, file->text, stage_macro(0), stage_macro(execution_model)));
        }
    }
    bool done = front_end->preprocess(front_end->context, front_end->settings, text);
    for (size_t i = 0; i < count; i++) {
        log->list.items[i].file = before[i].file;
    }
    return done;
}

// Gives one of the sites that are to be rewritten, or NULL. Of several, one that can be refused.
static const Site *choose_sites(const FrontEnd *front_end, Draft *draft) {
    draft->is_asking = true;
    Str messages = compile_text(front_end, write_draft(front_end->arena, draft)).messages;
    draft->is_asking = false;
    bool *failed = ARENA_ARRAY(front_end->arena, bool, 2 * draft->tokens.count);
    Str file;
    for (uint32_t line; messages_next_error(&messages, &file, &line);) {
        if (line >= FIRST_QUESTION_LINE && line - FIRST_QUESTION_LINE < 2 * draft->tokens.count) {
            failed[line - FIRST_QUESTION_LINE] = true;
        }
    }
    const Site *chosen = NULL;
    for (size_t i = 0; i < draft->tokens.count; i++) {
        for (Site *site = draft->sites[i]; site; site = site->inner) {
            site->is_chosen |= !failed[2 * site->number] && failed[2 * site->number + 1];
            chosen =
                site->is_chosen && (!chosen || site->fault == &folded_bit_cast) ? site : chosen;
        }
    }
    return chosen;
}

static bool next_code(Spirv module, size_t *at, Instruction *next) {
    while (instruction_next(module, at, next)) {
        if (next->opcode != SpvOpSource && next->opcode != SpvOpSourceContinued &&
            next->opcode != SpvOpString && next->opcode != SpvOpLine) {
            return true;
        }
    }
    return false;
}

static bool have_same_code(Spirv a, Spirv b) {
    size_t in_a = SPIRV_HEADER_WORDS;
    size_t in_b = SPIRV_HEADER_WORDS;
    Instruction left;
    Instruction right;
    while (next_code(a, &in_a, &left)) {
        if (!next_code(b, &in_b, &right) || left.count != right.count ||
            memcmp(left.words, right.words, left.count * sizeof *left.words) != 0) {
            return false;
        }
    }
    return !next_code(b, &in_b, &right);
}

static void adopt(const FrontEnd *front_end, Repaired *repaired, Str text, Spirv module) {
    repaired->module = module;
    repaired->text = with_text(front_end->arena, front_end->includes->list.items[0].file, text);
}

static void repair_constants(const FrontEnd *front_end, Str text, Symptoms symptoms,
                             Repaired *repaired) {
    Arena *arena = front_end->arena;
    Draft draft = start_draft(arena, text);
    find_constants(arena, &draft, symptoms);
    const Site *site = draft.site_count > 0 ? choose_sites(front_end, &draft) : NULL;
    if (!site) {
        return;
    }
    Str rewritten = write_draft(arena, &draft);
    StepResult result = compile_text(front_end, rewritten);
    if (result.unoptimised.count == 0) {
        Str file = str_from(front_end->includes->list.items[0].name);
        uint32_t line = 0;
        (void)messages_next_error(&result.messages, &file, &line);
        *repaired =
            (Repaired){.refusal = str_from(str_format(arena, "%.*s:%u: error: %s\n", STR_ARG(file),
                                                      (unsigned)line, site->fault->refusal))};
    } else if (!have_same_code(result.unoptimised, repaired->module) &&
               // With -g, preprocessing alone can change the ids.
               !have_same_code(result.unoptimised, compile_text(front_end, text).unoptimised)) {
        adopt(front_end, repaired, rewritten, result.unoptimised);
    }
}

static void expose_effects(const FrontEnd *front_end, Str text, Repaired *repaired) {
    Arena *arena = front_end->arena;
    Draft draft = start_draft(arena, text);
    find_effects(arena, &draft);
    if (draft.site_count == 0) {
        return;
    }
    Str rewritten = write_draft(arena, &draft);
    Spirv module = compile_text(front_end, rewritten).unoptimised;
    if (repair_argument_order(arena, module).words != module.words) {
        adopt(front_end, repaired, rewritten, module);
    }
}

Repaired repair_front_end(const FrontEnd *front_end, Spirv module) {
    Arena *arena = front_end->arena;
    Repaired repaired = {.module = module};
    Symptoms symptoms = repair_find_symptoms(arena, module);
    Str text;
    if (is_suspect(front_end, symptoms) && preprocess(front_end, symptoms.execution_model, &text)) {
        repair_constants(front_end, text, symptoms, &repaired);
        if (repaired.module.count > 0 && symptoms.passes_arguments) {
            expose_effects(front_end, repaired.text ? repaired.text->text : text, &repaired);
        }
    }
    Spirv compiled = repaired.module;
    if (symptoms.passes_arguments) {
        repaired.module = repair_argument_order(arena, repaired.module);
    }
    repaired.module = repair_nonuniform(arena, repaired.module);
    repaired.module = repair_device_scope(arena, repaired.module);
    repaired.module = repair_qualified_references(arena, repaired.module);
    repaired.module_is_edited = repaired.module.words != compiled.words;
    return repaired;
}
