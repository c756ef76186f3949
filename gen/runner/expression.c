// Settings, and the expressions in their values:
//     expression = term (("*" | "/") term)*
//     term = number | "true" | "false" | name of a setting or of the variant's parameter
#include "runner/values.h"

#include "base/suggest.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

enum { MAX_NAME_DEPTH = 8 };

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
#define DIGITS "0123456789"

bool take_field(Str *rest, char separator, Str *field) {
    if (!rest->ptr) {
        return false;
    }
    const char *end = memchr(rest->ptr, separator, rest->len);
    size_t length = end ? (size_t)(end - rest->ptr) : rest->len;
    *field = str_trim(str_slice(*rest, 0, length));
    *rest = end ? str_skip(*rest, length + 1) : (Str){0};
    return true;
}

void diags_place_from(Diags *diags, size_t first, Loc loc) {
    for (size_t i = first; loc.path && i < diags->list.count; i++) {
        Diag *diag = diags->list.items[i];
        if (!diag->loc.path) {
            diag->loc = (Loc){str_copy(&diags->arena, str_from(loc.path)), loc.line, loc.column};
        }
    }
}

// Settings

bool is_setting(const char *word) {
    const char *end = word + strspn(word, LETTERS DIGITS ".[]");
    if (*end == ':') {
        end += 1 + strspn(end + 1, LETTERS DIGITS);
    }
    return strspn(word, LETTERS) > 0 && *end == '=';
}

static bool parse_type(Str text, Setting *setting, Diags *diags) {
    static const struct {
        const char *name;
        spvgen_scalar scalar;
    } glsl_names[] = {{"half", SPVGEN_SCALAR_FLOAT16},
                      {"float", SPVGEN_SCALAR_FLOAT32},
                      {"double", SPVGEN_SCALAR_FLOAT64},
                      {"int", SPVGEN_SCALAR_INT32},
                      {"uint", SPVGEN_SCALAR_UINT32}};
    for (size_t i = 0; i < COUNT_OF(glsl_names); i++) {
        if (str_is(text, glsl_names[i].name)) {
            setting->type = glsl_names[i].scalar;
        }
    }
    for (int scalar = SPVGEN_SCALAR_INT8; scalar <= SPVGEN_SCALAR_FLOAT64; scalar++) {
        if (str_is(text, spvgen_scalar_name((spvgen_scalar)scalar))) {
            setting->type = (spvgen_scalar)scalar;
        }
    }
    if (setting->type == SPVGEN_SCALAR_NONE) {
        diag_error(diags, NO_LOC,
                   "%s: '%.*s' is no type; use int8 to int64, uint8 to uint64, or float16 to "
                   "float64",
                   setting->name, STR_ARG(text));
    }
    return setting->type != SPVGEN_SCALAR_NONE;
}

bool setting_parse(Arena *arena, const char *word, Setting *setting, Diags *diags) {
    *setting = (Setting){.name = "", .value = word};
    if (!is_setting(word)) {
        return true;
    }
    size_t name_end = strcspn(word, ":=");
    size_t equals = strcspn(word, "=");
    setting->name = str_copy(arena, (Str){word, name_end});
    setting->value = word + equals + 1;
    if (setting->value[0] == '\0') {
        diag_error(diags, NO_LOC, "%s: the value is empty", setting->name);
        return false;
    }
    return name_end == equals ||
           parse_type(str_slice(str_from(word), name_end + 1, equals), setting, diags);
}

const Setting *settings_find(const Settings *settings, Str name) {
    for (size_t i = settings->count; i-- > 0;) {
        if (str_is(name, settings->items[i].name)) {
            return &settings->items[i];
        }
    }
    return NULL;
}

bool value_is_file(const char *value) {
    return str_ends_with(str_from(value), ".npy") || str_ends_with(str_from(value), ".npz");
}

bool text_mentions(const char *text, const char *name) {
    if (value_is_file(text)) {
        return false;
    }
    for (const char *term = text; *term; term += strspn(term, ",:*/ ")) {
        size_t length = strcspn(term, ",:*/ ");
        if (str_is((Str){term, length}, name)) {
            return true;
        }
        term += length;
    }
    return false;
}

// Expressions

// Nothing sets a locale, so strtod() reads C's numbers.
static bool parse_literal(Arena *arena, Str term, Number *number) {
    if (str_is(term, "true") || str_is(term, "false")) {
        *number = number_from_uint(str_is(term, "true"));
        return true;
    }
    const char *text = str_copy(arena, term);
    const char *digits = text + (text[0] == '-' || text[0] == '+');
    char *end = NULL;
    errno = 0;
    if (strspn(digits, DIGITS) > 0) {
        int base = digits[1] == 'x' || digits[1] == 'X' ? 16 : 10;
        *number = number_from_uint(strtoull(digits, &end, base));
        if (*end == '\0' && errno == 0) {
            number->negative = text[0] == '-' && number->magnitude > 0;
            number->real = text[0] == '-' ? -number->real : number->real;
            return true;
        }
    }
    errno = 0;
    *number = number_from_real(strtod(text, &end));
    return end != text && *end == '\0' && !(errno == ERANGE && isinf(number->real));
}

static bool parameter_number(Values *values, Str name, Number *number) {
    const Parameter *parameter = variant_parameter(values->variant, name);
    return parameter &&
           parse_literal(values->arena, datum_text(values->arena, &parameter->value), number);
}

static void report_term(Values *values, const char *subject, Str term) {
    Diag *diag = diag_error(values->diags, NO_LOC, "%s: '%.*s' is not a number or the name of one",
                            subject, STR_ARG(term));
    Suggestion suggestion = {.wanted = term};
    for (size_t i = 0; i < values->settings.count; i++) {
        suggest_offer(&suggestion, str_from(values->settings.items[i].name));
    }
    for (size_t i = 0; i < values->variant->parameter_count; i++) {
        suggest_offer(&suggestion, values->variant->parameters[i].name);
    }
    suggest_report(&suggestion, values->diags, diag);
    if (term.len > 1 && strchr(DIGITS, term.ptr[0]) && str_contains(term, "x")) {
        diag_note(values->diags, diag, NO_LOC, "sizes are separated by commas, as in 64,32");
    }
}

static bool evaluate(Values *values, const char *subject, Str text, int depth, Number *number);

static bool evaluate_term(Values *values, const char *subject, Str term, int depth,
                          Number *number) {
    const Setting *setting = settings_find(&values->settings, term);
    if (setting && depth == MAX_NAME_DEPTH) {
        diag_error(values->diags, NO_LOC, "%s: '%s' is defined by itself, or by too many others",
                   subject, setting->name);
        return false;
    }
    if (setting &&
        (setting->array || value_is_file(setting->value) || strpbrk(setting->value, ",:"))) {
        diag_error(values->diags, NO_LOC, "%s: '%s' is an array, not one number", subject,
                   setting->name);
        return false;
    }
    if (setting) {
        return evaluate(values, setting->name, str_from(setting->value), depth + 1, number);
    }
    if (parse_literal(values->arena, term, number) || parameter_number(values, term, number)) {
        return true;
    }
    report_term(values, subject, term);
    return false;
}

static bool evaluate(Values *values, const char *subject, Str text, int depth, Number *number) {
    char operation = '\0';
    for (size_t start = 0, end = 0; end <= text.len; end++) {
        if (end < text.len && text.ptr[end] != '*' && text.ptr[end] != '/') {
            continue;
        }
        Number term = {0};
        if (!evaluate_term(values, subject, str_trim(str_slice(text, start, end)), depth, &term)) {
            return false;
        }
        if (operation == '/' && term.real == 0) {
            diag_error(values->diags, NO_LOC, "%s: '%.*s' divides by zero", subject, STR_ARG(text));
            return false;
        }
        *number = operation == '*'   ? number_from_real(number->real * term.real)
                  : operation == '/' ? number_from_real(number->real / term.real)
                                     : term;
        if (end < text.len) {
            operation = text.ptr[end];
        }
        start = end + 1;
    }
    return true;
}

bool values_number(Values *values, const char *subject, Str expression, Number *number) {
    return evaluate(values, subject, expression, 0, number);
}

bool values_shape(Values *values, const char *subject, Str text, Shape *shape) {
    *shape = (Shape){0};
    for (Str field; take_field(&text, ',', &field);) {
        Number size = {0};
        if (!values_number(values, subject, field, &size)) {
            return false;
        }
        if (!(size.real > 0 && size.real <= UINT32_MAX)) {
            diag_error(values->diags, NO_LOC, "%s: a size is from 1 to 4294967295, not %s", subject,
                       number_text(values->arena, SPVGEN_SCALAR_FLOAT64, size));
            return false;
        }
        if (shape->rank == ARRAY_MAX_RANK) {
            diag_error(values->diags, NO_LOC, "%s: more than %d sizes", subject, ARRAY_MAX_RANK);
            return false;
        }
        shape->sizes[shape->rank++] = (size_t)ceil(size.real);
    }
    return true;
}
