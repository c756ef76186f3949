// Filling in a pattern: the % operator and str.format().
#include "language/format.h"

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
