// Values as text.
#include "language/builtins.h"

#include <inttypes.h>
#include <math.h>

// Values as text: str(), repr() and the short form that messages quote.

enum {
    MAX_DESCRIBED_CHARACTERS = 60,
    MAX_DESCRIBED_ITEMS = 4,
    STEPS_PER_FLOAT = 200, // finding the shortest digits takes several conversions
};

const char *value_type_name(Value value) {
    static const char *const names[] = {
        [VALUE_UNSET] = "nothing",       [VALUE_NONE] = "NoneType",
        [VALUE_BOOL] = "bool",           [VALUE_INT] = "int",
        [VALUE_FLOAT] = "float",         [VALUE_STRING] = "str",
        [VALUE_LIST] = "list",           [VALUE_TUPLE] = "tuple",
        [VALUE_DICT] = "dict",           [VALUE_SET] = "set",
        [VALUE_RANGE] = "range",         [VALUE_KEYS] = "dict_keys",
        [VALUE_VALUES] = "dict_values",  [VALUE_ITEMS] = "dict_items",
        [VALUE_ITERATOR] = "iterator",   [VALUE_FUNCTION] = "function",
        [VALUE_BUILTIN] = "function",    [VALUE_METHOD] = "method",
        [VALUE_MODULE] = "module",       [VALUE_VARIABLES] = "variable table",
        [VALUE_EXCEPTION] = "exception", [VALUE_ANNOTATION] = "type annotation",
    };
    return names[value.kind];
}

static bool is_scalar(Value value) {
    return value.kind == VALUE_NONE || value.kind == VALUE_STRING || value_is_number(value);
}

static void add_scalar_repr(Buf *out, Value value) {
    if (value.kind == VALUE_STRING) {
        print_quoted(out, value.string);
    } else if (value.kind == VALUE_FLOAT) {
        print_float(out, value.real);
    } else if (value.kind == VALUE_INT) {
        buf_add_int(out, value.integer);
    } else {
        buf_add_text(out, value.kind == VALUE_NONE ? "None" : value.integer ? "True" : "False");
    }
}

static void add_short_repr(Buf *out, Value value) {
    bool is_cut = !is_scalar(value);
    if (value.kind == VALUE_STRING) {
        size_t length = chars_offset(value.string, MAX_DESCRIBED_CHARACTERS);
        is_cut = length < value.string.len;
        value.string.len = length;
    }
    if (is_scalar(value)) {
        add_scalar_repr(out, value);
    }
    buf_add_text(out, is_cut ? "..." : "");
}

static const char *sequence_closer(Value value) {
    return value.kind == VALUE_LIST ? "]" : value.list->count == 1 ? ",)" : ")";
}

const char *value_describe(Machine *m, Value value) {
    Buf out = {0};
    if (is_scalar(value)) {
        add_short_repr(&out, value);
    } else if (value_has_list(value)) {
        buf_add_char(&out, value.kind == VALUE_LIST ? '[' : '(');
        for (size_t i = 0; i < value.list->count && i < MAX_DESCRIBED_ITEMS; i++) {
            buf_add_text(&out, i > 0 ? ", " : "");
            add_short_repr(&out, value.list->items[i]);
        }
        buf_add_text(&out, value.list->count > MAX_DESCRIBED_ITEMS ? ", ..." : "");
        buf_add_text(&out, sequence_closer(value));
    } else if (value.kind == VALUE_BUILTIN) {
        buf_printf(&out, "the function '%s'", value.builtin->name);
    } else if (value.kind == VALUE_METHOD) {
        buf_printf(&out, "the method '%s'", value.method->builtin->name);
    } else if (value.kind == VALUE_FUNCTION) {
        buf_printf(&out, "the function '%.*s'", STR_ARG(value.function->node->scope->name));
    } else if (value.kind == VALUE_MODULE) {
        buf_printf(&out, "the module '%.*s'", STR_ARG(value.string));
    } else {
        const char *name = value_type_name(value);
        buf_printf(&out, "%s %s", char_is_one_of(name[0], "ei") ? "an" : "a", name);
    }
    return buf_finish(&out, m->scratch).ptr;
}

const char *value_describe_typed(Machine *m, Value value) {
    const char *text = value_describe(m, value);
    bool names_type = value.kind == VALUE_NONE || (!is_scalar(value) && !value_has_list(value));
    return names_type ? text : str_format(m->scratch, "%s (%s)", text, value_type_name(value));
}

static void value_print_repr(Machine *m, Value value);

static void print_sequence(Machine *m, Value value) {
    text_add_c(m, value.kind == VALUE_LIST ? "[" : "(");
    for (size_t i = 0; i < value.list->count; i++) {
        text_add_c(m, i > 0 ? ", " : "");
        value_print_repr(m, value.list->items[i]);
    }
    text_add_c(m, sequence_closer(value));
}

static void print_dict(Machine *m, const Dict *dict) {
    text_add_c(m, "{");
    for (size_t i = 0; i < dict->keys.count; i++) {
        text_add_c(m, i > 0 ? ", " : "");
        value_print_repr(m, dict->keys.items[i]);
        text_add_c(m, ": ");
        value_print_repr(m, dict->values.items[i]);
    }
    text_add_c(m, "}");
}

static void print_range(Machine *m, const Range *range) {
    machine_spend(m, 16);
    buf_printf(&m->text, "range(%" PRId64 ", %" PRId64, range->start, range->stop);
    if (range->step != 1) {
        buf_printf(&m->text, ", %" PRId64, range->step);
    }
    text_add_c(m, ")");
}

static void value_print_repr(Machine *m, Value value) {
    if (is_scalar(value)) {
        size_t start = m->text.len;
        add_scalar_repr(&m->text, value);
        machine_check_string(m, m->text.len);
        machine_spend(m, value.kind == VALUE_FLOAT ? STEPS_PER_FLOAT : m->text.len - start);
        return;
    }
    machine_enter_value(m);
    if (value_has_list(value)) {
        print_sequence(m, value);
    } else if (value.kind == VALUE_DICT) {
        print_dict(m, value.dict);
    } else if (value.kind == VALUE_RANGE) {
        print_range(m, value.range);
    } else if (value_is_view(value)) {
        text_add_c(m, value_type_name(value));
        text_add_c(m, "(");
        print_sequence(m, list_from(m, VALUE_LIST, value));
        text_add_c(m, ")");
    } else {
        machine_fail(m, "%s cannot be printed: it has no reproducible text",
                     value_describe(m, value));
    }
    machine_leave_value(m);
}

void value_print(Machine *m, Value value) {
    if (value.kind == VALUE_STRING) {
        text_add(m, value.string);
    } else if (value.kind == VALUE_EXCEPTION) {
        text_add(m, value.exception->text);
    } else {
        value_print_repr(m, value);
    }
}

Value value_to_string(Machine *m, Value value, char conversion) {
    if (value.kind == VALUE_STRING && conversion == 's') {
        return value;
    }
    size_t start = m->text.len;
    (conversion == 's' ? value_print : value_print_repr)(m, value);
    return text_take(m, start);
}

// Formatting one value: [[fill]align][sign][#][0][width][grouping][.precision][type]

enum { DEFAULT_PRECISION = 6, LOWEST_POSITIONAL_EXPONENT = -4 };

void format_padded(Machine *m, const Format *format, Str prefix, Str body) {
    int64_t length = (int64_t)prefix.len + value_length(m, value_string(body));
    int64_t padding = format->width > length ? format->width - length : 0;
    int64_t before = format->align == '>' ? padding : format->align == '^' ? padding / 2 : 0;
    int64_t between = format->align == '=' ? padding : 0;
    text_add_repeated(m, format->fill, before);
    text_add(m, prefix);
    text_add_repeated(m, format->fill, between);
    text_add(m, body);
    text_add_repeated(m, format->fill, padding - before - between);
}

static void format_string(Machine *m, const Format *format, Str text) {
    if (format->precision >= 0) {
        text.len = chars_offset(text, (size_t)format->precision);
    }
    format_padded(m, format, STR(""), text);
}

Value format_character(Machine *m, int64_t code_point, ExceptionType out_of_range) {
    bool is_surrogate = code_point >= 0xD800 && code_point <= 0xDFFF;
    if (code_point < 0 || code_point > 0x10FFFF || is_surrogate) {
        machine_raise(m, is_surrogate ? NOT_SUPPORTED : out_of_range,
                      "%" PRId64 " is not the code point of a character", code_point);
    }
    size_t start = m->text.len;
    buf_add_code_point(&m->text, (uint32_t)code_point);
    return text_take(m, start);
}

// Numbers

// Separates the first `digits` bytes of `body` into groups. Padding zeros are grouped too.
static Str grouped(Machine *m, const Format *format, Str prefix, Str body, size_t digits) {
    size_t group = char_is_one_of(format->type, "bxXo") ? 4 : 3;
    size_t count = digits;
    if (format->align == '=' && str_is(format->fill, "0")) {
        int64_t others = (int64_t)(prefix.len + body.len - digits);
        for (; (int64_t)(count + (count - 1) / group) + others < format->width; count++) {
            machine_check_string(m, count);
        }
    }
    size_t start = m->text.len;
    for (size_t left = count; left > 0; left--) {
        text_add(m, left > digits ? STR("0") : (Str){body.ptr + digits - left, 1});
        text_add(m, (Str){&format->grouping, left > 1 && left % group == 1});
    }
    text_add(m, str_skip(body, digits));
    return text_take(m, start).string;
}

static void add_number(Machine *m, const Format *format, bool negative, Str body, size_t digits) {
    char characters[3];
    size_t length = 0;
    if (negative || char_is_one_of(format->sign, "+ ")) {
        characters[length++] = (char)(negative ? '-' : format->sign);
    }
    if (format->alternate && char_is_one_of(format->type, "bxXo")) {
        characters[length++] = '0';
        characters[length++] = format->type;
    }
    Str prefix = length > 0 ? (Str){characters, length} : STR("");
    bool has_groups = format->grouping != '\0' && digits > 0;
    format_padded(m, format, prefix, has_groups ? grouped(m, format, prefix, body, digits) : body);
}

static void format_integer(Machine *m, const Format *format, int64_t integer) {
    char type = char_lower(format->type);
    unsigned base = type == 'x' ? 16 : type == 'o' ? 8 : type == 'b' ? 2 : 10;
    const char *alphabet = format->type == 'X' ? "0123456789ABCDEF" : "0123456789abcdef";
    char digits[64];
    size_t first = sizeof digits;
    for (uint64_t rest = integer_magnitude(integer); rest > 0 || first == sizeof digits;
         rest /= base) {
        digits[--first] = alphabet[rest % base];
    }
    size_t start = m->text.len;
    text_add_repeated(m, STR("0"), format->precision - (int64_t)(sizeof digits - first));
    text_add(m, (Str){digits + first, sizeof digits - first});
    Str body = text_take(m, start).string;
    add_number(m, format, integer < 0, body, body.len);
}

static void add_digits(Buf *out, double real, int decimals, bool scientific, bool keeps_point) {
    if (keeps_point) {
        buf_printf(out, scientific ? "%#.*e" : "%#.*f", decimals, real);
    } else {
        buf_printf(out, scientific ? "%.*e" : "%.*f", decimals, real);
    }
}

// Type 'g', and a precision without a type, which keeps a decimal in positional numbers.
static void add_general(Machine *m, const Format *format, double real, int precision) {
    Buf *out = &m->text;
    size_t start = out->len;
    bool keeps_decimal = format->type == '\0';
    add_digits(out, real, precision - 1, true, format->alternate);
    Str text = text_since(m, start);
    int64_t exponent = 0;
    size_t exponent_at = str_find(text, STR("e"));
    chars_to_integer(str_skip(text, exponent_at + 1), 10, &exponent);
    bool scientific =
        exponent < LOWEST_POSITIONAL_EXPONENT || exponent >= precision - keeps_decimal;
    out->len = start + (scientific ? exponent_at : 0);
    if (!scientific) {
        add_digits(out, real, precision - 1 - (int)exponent, false, format->alternate);
    }
    if (!format->alternate && str_contains(text_since(m, start), ".")) {
        while (out->data[out->len - 1] == '0') {
            out->len--;
        }
        if (out->data[out->len - 1] == '.') {
            out->len--;
            buf_add_text(out, keeps_decimal && !scientific ? ".0" : "");
        }
    }
    if (scientific) {
        buf_printf(out, "e%+03d", (int)exponent);
    }
}

static void add_shortest(Machine *m, double real, bool keeps_point) {
    Str text = value_to_string(m, value_float(real), 'r').string;
    bool lacks_point = char_at(text, 1) == 'e';
    text_add(m, str_slice(text, 0, 1));
    text_add_c(m, keeps_point && lacks_point ? "." : "");
    text_add(m, str_skip(text, 1));
}

static void add_magnitude(Machine *m, const Format *format, double real) {
    if (format->precision > LANGUAGE_MAX_PRECISION) {
        machine_fail_limit(m, "precision", LANGUAGE_MAX_PRECISION, "digits");
    }
    int precision = format->precision >= 0 ? (int)format->precision : DEFAULT_PRECISION;
    char type = char_lower(format->type);
    if (!isfinite(real) || (type == '\0' && format->precision < 0)) {
        add_shortest(m, real, format->alternate);
    } else if (type == 'g' || type == '\0') {
        add_general(m, format, real, precision > 0 ? precision : 1);
    } else {
        add_digits(&m->text, real, precision, type == 'e', format->alternate);
    }
    machine_spend(m, 64 + 4 * (size_t)precision);
}

static void format_float(Machine *m, const Format *format, double real) {
    size_t start = m->text.len;
    add_magnitude(m, format, fabs(format->type == '%' ? real * 100 : real));
    text_add_c(m, format->type == '%' ? "%" : "");
    machine_spend(m, m->text.len - start);
    for (size_t i = start; i < m->text.len && char_is_one_of(format->type, "EFG"); i++) {
        m->text.data[i] = char_upper(m->text.data[i]);
    }
    Str body = text_take(m, start).string;
    size_t digits = 0;
    while (char_is_digit(char_at(body, digits))) {
        digits++;
    }
    add_number(m, format, signbit(real) && !isnan(real), body, digits);
}

// Specifications

// Reads a width or precision, and leaves `number` alone if no digit is at `i`.
static void format_read_number(Machine *m, Str text, size_t *i, int64_t *number) {
    for (size_t first = *i; char_is_digit(char_at(text, *i)); ++*i) {
        *number = (*i == first ? 0 : *number * 10) + (text.ptr[*i] - '0');
        machine_check_string(m, (uint64_t)*number);
    }
}

static char read_one_of(Str text, size_t *i, const char *choices) {
    return (char)(char_is_one_of(char_at(text, *i), choices) ? text.ptr[(*i)++] : 0);
}

static bool parse_specification(Machine *m, Str text, bool is_number, Format *format) {
    *format = (Format){.fill = STR(" "), .precision = -1};
    Str first = chars_first(text);
    bool has_fill = char_is_one_of(char_at(text, first.len), "<>^=");
    size_t i = 0;
    if (has_fill) {
        format->fill = first;
        i = first.len;
    }
    format->align = read_one_of(text, &i, "<>^=");
    format->sign = read_one_of(text, &i, "+- ");
    format->alternate = read_one_of(text, &i, "#") != '\0';
    bool pads_with_zeros = !has_fill && read_one_of(text, &i, "0") != '\0';
    if (pads_with_zeros) {
        format->fill = STR("0");
    }
    if (format->align == '\0') {
        format->align = (char)(!is_number ? '<' : pads_with_zeros ? '=' : '>');
    }
    format_read_number(m, text, &i, &format->width);
    format->grouping = read_one_of(text, &i, ",_");
    if (read_one_of(text, &i, ".") != '\0') {
        format_read_number(m, text, &i, &format->precision);
        if (format->precision < 0) {
            return false;
        }
    }
    format->type = read_one_of(text, &i, "bdoxXeEfFgGs%");
    return i == text.len;
}

// False if the format does not suit the value.
static bool apply(Machine *m, const Format *format, Value value) {
    char type = format->type;
    if (value.kind == VALUE_STRING && (type == '\0' || type == 's') && format->sign == '\0' &&
        format->align != '=' && format->grouping == '\0' && !format->alternate) {
        format_string(m, format, value.string);
    } else if (value_is_integer(value) && format->precision < 0 &&
               (type == '\0' || type == 'd' ||
                (char_is_one_of(type, "bxXo") && format->grouping != ','))) {
        format_integer(m, format, value.integer);
    } else if ((value_is_number(value) && char_is_one_of(type, "eEfFgG%")) ||
               (value.kind == VALUE_FLOAT && type == '\0')) {
        format_float(m, format, number_as_float(value));
    } else {
        return false;
    }
    return true;
}

void format_value(Machine *m, Value value, Str specification) {
    Format format;
    machine_spend_bytes(m, specification.len);
    if (specification.len == 0) {
        value_print(m, value);
    } else if (!parse_specification(m, specification, value_is_number(value), &format) ||
               !apply(m, &format, value)) {
        // Python's numbers also have the types 'c' and 'n', and the option 'z'.
        Str after_fill = str_skip(specification, char_is_one_of(char_at(specification, 1), "<>^="));
        bool python_may_accept = str_ends_with(specification, "c") ||
                                 str_ends_with(specification, "n") || str_contains(after_fill, "z");
        ExceptionType type = value.kind == VALUE_STRING ? VALUE_ERROR
                             : !value_is_number(value)  ? TYPE_ERROR
                             : python_may_accept        ? NOT_SUPPORTED
                                                        : VALUE_ERROR;
        machine_raise(m, type, "the format %s is not supported for %s",
                      value_describe(m, value_string(specification)),
                      value_describe_typed(m, value));
    }
}

// Filling in a pattern: the % operator and str.format().

static _Noreturn void fail_pattern(Machine *m, ExceptionType type, Str pattern,
                                   const char *problem) {
    machine_raise(m, type, "the format %s %s", value_describe(m, value_string(pattern)), problem);
}

// pattern % operand

typedef struct Percent {
    Str pattern;
    size_t i;
    Value operand;
    const Value *values; // those not used yet
    size_t count;
    Value named; // what the latest %(key) picked
} Percent;

static Value next_value(Machine *m, Percent *percent) {
    if (percent->count == 0) {
        fail_pattern(m, TYPE_ERROR, percent->pattern, "needs more values than it was given");
    }
    percent->count--;
    return *percent->values++;
}

static bool skip(Percent *percent, char c) {
    bool found = char_at(percent->pattern, percent->i) == c;
    percent->i += found;
    return found;
}

static void read_key(Machine *m, Percent *percent) {
    Str rest = str_skip(percent->pattern, percent->i);
    size_t end = str_find(rest, STR(")"));
    if (end == STR_NOT_FOUND || str_contains(str_slice(rest, 0, end), "(")) {
        fail_pattern(m, end == STR_NOT_FOUND ? VALUE_ERROR : NOT_SUPPORTED, percent->pattern,
                     "has a malformed %(key)");
    }
    percent->named = value_index(m, percent->operand, value_string(str_slice(rest, 0, end)));
    percent->values = &percent->named;
    percent->count = 1;
    percent->i += end + 1;
}

static int64_t read_size(Machine *m, Percent *percent) {
    int64_t size = 0;
    if (!skip(percent, '*')) {
        format_read_number(m, percent->pattern, &percent->i, &size);
        return size;
    }
    Value value = next_value(m, percent);
    if (!value_is_integer(value)) {
        fail_pattern(m, TYPE_ERROR, percent->pattern, "needs an integer for its '*'");
    }
    machine_check_string(m, integer_magnitude(value.integer));
    return value.integer;
}

// conversion: ['(' key ')'] flags [width] ['.' precision] [length] type
static Format read_conversion(Machine *m, Percent *percent) {
    if (skip(percent, '(')) {
        read_key(m, percent);
    }
    size_t first = percent->i;
    while (char_is_one_of(char_at(percent->pattern, percent->i), "-+ #0")) {
        percent->i++;
    }
    Str flags = str_slice(percent->pattern, first, percent->i);
    Format format = {.fill = STR(" "), .align = '>', .precision = -1};
    format.sign = (char)(str_contains(flags, "+") ? '+' : str_contains(flags, " ") ? ' ' : '-');
    format.alternate = str_contains(flags, "#");
    format.width = read_size(m, percent);
    if (skip(percent, '.')) {
        int64_t precision = read_size(m, percent);
        format.precision = precision > 0 ? precision : 0;
    }
    percent->i += char_is_one_of(char_at(percent->pattern, percent->i), "hlL");
    format.type = char_at(percent->pattern, percent->i++);
    if (str_contains(flags, "-") || format.width < 0) {
        format.align = '<';
        format.width = (int64_t)integer_magnitude(format.width);
    } else if (str_contains(flags, "0") && !char_is_one_of(format.type, "src")) {
        format.align = '=';
        format.fill = STR("0");
    }
    return format;
}

static void convert(Machine *m, Percent *percent) {
    Format format = read_conversion(m, percent);
    char type = format.type;
    Value value = type != '\0' ? next_value(m, percent) : value_none();
    if (!char_is_one_of(type, "srcdiuxXoeEfFgG")) {
        fail_pattern(m, type == 'a' ? NOT_SUPPORTED : VALUE_ERROR, percent->pattern,
                     "has a '%' with no supported conversion after it");
    }
    if (type == 'c' && value_is_integer(value)) {
        value = format_character(m, value.integer, OVERFLOW_ERROR);
    } else if (char_is_one_of(type, "diu") && value.kind == VALUE_FLOAT) {
        value = value_int(integer_from_float(m, value.real));
    }
    if (type == 's' || type == 'r') {
        format_string(m, &format, value_to_string(m, value, type).string);
    } else if (type == 'c' && value.kind == VALUE_STRING && value_length(m, value) == 1) {
        format_padded(m, &format, STR(""), value.string);
    } else if (char_is_one_of(type, "diuxXo") && value_is_integer(value)) {
        format_integer(m, &format, value.integer);
    } else if (char_is_one_of(type, "eEfFgG") && value_is_number(value)) {
        format_float(m, &format, number_as_float(value));
    } else {
        machine_raise(m, TYPE_ERROR, "'%%%c' cannot format %s", type,
                      value_describe_typed(m, value));
    }
}

Value format_percent(Machine *m, Str pattern, Value operand) {
    Percent percent = {.pattern = pattern, .operand = operand, .values = &operand, .count = 1};
    if (operand.kind == VALUE_TUPLE) {
        percent.values = operand.list->items;
        percent.count = operand.list->count;
    }
    machine_spend(m, pattern.len);
    size_t start = m->text.len;
    for (size_t at = 0; (at = string_find(m, pattern, STR("%"), percent.i)) != STR_NOT_FOUND;) {
        text_add(m, str_slice(pattern, percent.i, at));
        percent.i = at + 1;
        if (skip(&percent, '%')) {
            text_add_c(m, "%");
        } else {
            convert(m, &percent);
        }
    }
    text_add(m, str_skip(pattern, percent.i));
    // Python lets anything that can be indexed, a tuple or string aside, stand as a mapping.
    bool is_mapping = operand.kind == VALUE_DICT || operand.kind == VALUE_LIST ||
                      operand.kind == VALUE_RANGE || operand.kind == VALUE_VARIABLES;
    if (percent.count > 0 && !is_mapping) {
        fail_pattern(m, TYPE_ERROR, pattern, "uses fewer values than it was given");
    }
    return text_take(m, start);
}

// pattern.format(...)

enum { MAX_FIELD_NESTING = 2 };

typedef struct Fields {
    const Call *call;
    int64_t next_automatic;
    bool has_numbered;
} Fields;

static void fill_fields(Machine *m, Fields *fields, Str pattern, unsigned nesting);

// The number that `name` spells, or -1.
static int64_t as_position(Machine *m, Str name) {
    size_t end = 0;
    int64_t position = -1;
    format_read_number(m, name, &end, &position);
    return end == name.len ? position : -1;
}

static Value field_argument(Machine *m, Fields *fields, Str name) {
    const Call *call = fields->call;
    int64_t position = name.len == 0 ? fields->next_automatic++ : as_position(m, name);
    if (position < 0) {
        Suggestion similar = {.wanted = name};
        for (size_t i = 0; i < call->keyword_count; i++) {
            if (value_same_item(m, value_string(name), value_string(call->keywords[i].keyword))) {
                return call->keywords[i].value;
            }
        }
        for (size_t i = 0; i < call->keyword_count; i++) {
            suggest_offer(&similar, call->keywords[i].keyword);
        }
        machine_raise_near(m, KEY_ERROR, &similar, "format() was given no argument %s",
                           value_describe(m, value_string(name)));
    }
    fields->has_numbered |= name.len > 0;
    if (fields->has_numbered && fields->next_automatic > 0) {
        fail_pattern(m, VALUE_ERROR, call->self.string, "mixes {} with numbered fields");
    }
    if ((uint64_t)position >= call->rest_count) {
        fail_pattern(m, INDEX_ERROR, call->self.string, "needs more values than it was given");
    }
    return call->rest[position].value;
}

// name ('[' key ']')*
static Value read_field_value(Machine *m, Fields *fields, Str pattern, size_t *i) {
    size_t start = *i;
    while (*i < pattern.len && !char_is_one_of(pattern.ptr[*i], "[.!:{}")) {
        ++*i;
    }
    Value value = field_argument(m, fields, str_slice(pattern, start, *i));
    while (char_at(pattern, *i) == '[') {
        size_t close = string_find(m, pattern, STR("]"), *i);
        if (close == STR_NOT_FOUND || close == *i + 1) {
            fail_pattern(m, VALUE_ERROR, pattern, "has a malformed [key]");
        }
        Str key = str_slice(pattern, *i + 1, close);
        int64_t position = as_position(m, key);
        value = value_index(m, value, position >= 0 ? value_int(position) : value_string(key));
        *i = close + 1;
    }
    return value;
}

// field: value ['!' conversion] [':' specification] '}'. Returns its end.
static size_t fill_field(Machine *m, Fields *fields, Str pattern, size_t i, unsigned nesting) {
    if (string_find(m, pattern, STR("}"), i) == STR_NOT_FOUND) {
        fail_pattern(m, VALUE_ERROR, pattern, "has a '{' that is not closed");
    }
    Value value = read_field_value(m, fields, pattern, &i);
    if (char_at(pattern, i) == '!' && char_is_one_of(char_at(pattern, i + 1), "rs")) {
        value = value_to_string(m, value, pattern.ptr[i + 1]);
        i += 2;
    }
    size_t first = i;
    if (char_at(pattern, i) == ':') {
        first = ++i;
        for (size_t open = 0; i < pattern.len && (open > 0 || pattern.ptr[i] != '}'); i++) {
            open = open + (pattern.ptr[i] == '{') - (pattern.ptr[i] == '}');
        }
    }
    if (char_at(pattern, i) != '}' || nesting == MAX_FIELD_NESTING) {
        bool is_left_out =
            char_at(pattern, i) == '.' || str_starts_with(str_skip(pattern, i), "!a");
        fail_pattern(m, is_left_out ? NOT_SUPPORTED : VALUE_ERROR, pattern,
                     "has a field that is malformed or not supported");
    }
    size_t start = m->text.len;
    fill_fields(m, fields, str_slice(pattern, first, i), nesting + 1);
    format_value(m, value, text_take(m, start).string);
    return i + 1;
}

static void fill_fields(Machine *m, Fields *fields, Str pattern, unsigned nesting) {
    machine_spend(m, pattern.len);
    for (size_t i = 0; i < pattern.len;) {
        char c = pattern.ptr[i];
        bool is_brace = c == '{' || c == '}';
        if (!is_brace || char_at(pattern, i + 1) == c) {
            text_add(m, (Str){pattern.ptr + i, 1});
            i += is_brace ? 2 : 1;
        } else if (c == '{') {
            i = fill_field(m, fields, pattern, i + 1, nesting);
        } else {
            fail_pattern(m, VALUE_ERROR, pattern, "has a single '}'; write '}}'");
        }
    }
}

Value format_method(Machine *m, const Call *call) {
    Fields fields = {.call = call};
    size_t start = m->text.len;
    fill_fields(m, &fields, call->self.string, 0);
    return text_take(m, start);
}
