// Built-ins that make or inspect one value, and those that reach the template's surroundings.
#include "language/builtins.h"
#include "language/format.h"

// Unlike str.strip(), int() and float() do not skip the separators U+001C to U+001F.
static Str number_text(Machine *m, Str text) {
    machine_spend(m, 16 + text.len);
    for (size_t i = 0; i < text.len; i++) {
        if (text.ptr[i] >= 0x1C && text.ptr[i] <= 0x1F) {
            return text;
        }
    }
    text = chars_trim_end(chars_trim_start(text));
    if (!chars_are_ascii(text)) {
        machine_fail(m, "only ASCII text can be read as a number, not %s",
                     value_describe(m, value_string(text)));
    }
    return text;
}

static Value parse_int(Machine *m, const Call *call) {
    int64_t base = argument_integer_or(m, call, 1, 10);
    if (base < 0 || base == 1 || base > 36) {
        argument_fail_value(m, call, 1, "0, or from 2 to 36");
    }
    Str text = number_text(m, argument_string(m, call, 0));
    int64_t result = 0;
    NumberSyntax syntax = chars_to_integer(text, (unsigned)base, &result);
    if (syntax == NUMBER_TOO_LARGE) {
        machine_fail_overflow(m);
    }
    if (syntax == NUMBER_MALFORMED) {
        machine_raise(m, VALUE_ERROR, "int() cannot read %s as an integer",
                      value_describe(m, call->values[0]));
    }
    return value_int(result);
}

static Value run_int(Machine *m, const Call *call) {
    Value value = call->values[0];
    bool has_base = call->values[1].kind != VALUE_UNSET;
    if (value.kind == VALUE_UNSET) {
        if (has_base) {
            machine_raise(m, TYPE_ERROR, "int() is missing the string to read");
        }
        return value_int(0);
    }
    if (value.kind == VALUE_STRING || has_base) {
        return parse_int(m, call);
    }
    if (!value_is_number(value)) {
        argument_fail_type(m, call, 0, "a number or a string");
    }
    return value_int(value.kind == VALUE_FLOAT ? integer_from_float(m, value.real) : value.integer);
}

static Value run_float(Machine *m, const Call *call) {
    Value value = call->values[0];
    double result = 0;
    if (value.kind == VALUE_STRING) {
        if (!chars_to_float(number_text(m, value.string), &result)) {
            machine_raise(m, VALUE_ERROR, "float() cannot read %s as a number",
                          value_describe(m, value));
        }
    } else if (value.kind != VALUE_UNSET) {
        result = argument_float(m, call, 0);
    }
    return value_float(result);
}

static Value run_bool(Machine *m, const Call *call) {
    return value_bool(value_is_true(m, call->values[0]));
}

static Value run_str(Machine *m, const Call *call) {
    Value value = call->values[0];
    return value.kind == VALUE_UNSET ? value_string(STR("")) : value_to_string(m, value, 's');
}

static Value run_repr(Machine *m, const Call *call) {
    return value_to_string(m, call->values[0], 'r');
}

static Value formatted(Machine *m, Value value, Str specification) {
    size_t start = m->text.len;
    format_value(m, value, specification);
    return text_take(m, start);
}

static Value run_format(Machine *m, const Call *call) {
    bool is_plain = call->values[1].kind == VALUE_UNSET;
    return formatted(m, call->values[0], is_plain ? STR("") : argument_string(m, call, 1));
}

static Value run_hex(Machine *m, const Call *call) {
    return formatted(m, value_int(argument_integer(m, call, 0)), STR("#x"));
}

static Value run_bin(Machine *m, const Call *call) {
    return formatted(m, value_int(argument_integer(m, call, 0)), STR("#b"));
}

static Value run_chr(Machine *m, const Call *call) {
    int64_t code_point = argument_integer(m, call, 0);
    return format_character(m, code_point,
                            code_point == (int32_t)code_point ? VALUE_ERROR : OVERFLOW_ERROR);
}

static Value run_ord(Machine *m, const Call *call) {
    Str text = argument_string(m, call, 0);
    uint32_t code_point = 0;
    if (text.len == 0 || utf8_decode(text, &code_point) != text.len) {
        argument_fail_type(m, call, 0, "one character");
    }
    return value_int(code_point);
}

// Containers

static Value sequence_of(Machine *m, ValueKind kind, Value iterable) {
    return iterable.kind == VALUE_UNSET ? list_new(m, kind, 0) : list_from(m, kind, iterable);
}

static Value run_list(Machine *m, const Call *call) {
    return sequence_of(m, VALUE_LIST, call->values[0]);
}

static Value run_tuple(Machine *m, const Call *call) {
    return sequence_of(m, VALUE_TUPLE, call->values[0]);
}

static Value run_set(Machine *m, const Call *call) {
    Value source = call->values[0];
    source.kind = source.kind == VALUE_SET ? VALUE_KEYS : source.kind;
    const List *members = sequence_of(m, VALUE_TUPLE, source).list;
    Value set = dict_new(m, VALUE_SET);
    for (size_t i = 0; i < members->count; i++) {
        dict_set(m, set.dict, members->items[i], value_none());
    }
    return set;
}

Value dict_run_update(Machine *m, Value dict, const Call *call) {
    if (call->rest_count > 1) {
        machine_raise(m, TYPE_ERROR, "%s() takes at most 1 positional argument, not %zu",
                      call->builtin->name, call->rest_count);
    }
    if (call->rest_count == 1) {
        dict_update(m, dict.dict, call->rest[0].value);
    }
    for (size_t i = 0; i < call->keyword_count; i++) {
        dict_set(m, dict.dict, value_string(call->keywords[i].keyword), call->keywords[i].value);
    }
    return dict;
}

static Value run_dict(Machine *m, const Call *call) {
    return dict_run_update(m, dict_new(m, VALUE_DICT), call);
}

static Value run_range(Machine *m, const Call *call) {
    int64_t first = argument_integer(m, call, 0);
    if (call->values[1].kind == VALUE_UNSET) {
        return range_new(m, 0, first, 1);
    }
    int64_t stop = argument_integer(m, call, 1);
    int64_t step = argument_integer_or(m, call, 2, 1);
    if (step == 0) {
        argument_fail_value(m, call, 2, "a non-zero step");
    }
    return range_new(m, first, stop, step);
}

static Value run_len(Machine *m, const Call *call) {
    return value_int(value_length(m, call->values[0]));
}

// The surroundings

static Value run_globals(Machine *m, const Call *call) {
    (void)call;
    return globals_value(position_file(m->at));
}

static Value run_locals(Machine *m, const Call *call) {
    Frame *frame = m->frame;
    if (frame == NULL) {
        return run_globals(m, call);
    }
    if (!frame->scope->is_top_level_def) {
        machine_fail(m, "locals() is not supported in a comprehension, lambda or nested def; "
                        "use globals() for the variant's parameters");
    }
    if (frame->locals_dict == NULL) {
        frame->locals_dict = dict_new(m, VALUE_DICT).dict;
    }
    machine_spend(m, frame->scope->variables.count);
    for (size_t i = 0; i < frame->scope->variables.count; i++) {
        if (frame->slots[i].kind != VALUE_UNSET) {
            Value name = value_string(frame->scope->variables.items[i]);
            dict_set(m, frame->locals_dict, name, frame->slots[i]);
        }
    }
    return (Value){.kind = VALUE_VARIABLES, .variables.locals = frame->locals_dict};
}

static void add_joined(Machine *m, const Call *call, Str separator) {
    for (size_t i = 0; i < call->rest_count; i++) {
        text_add(m, i > 0 ? separator : STR(""));
        value_print(m, call->rest[i].value);
    }
}

static Value run_print(Machine *m, const Call *call) {
    if (value_is_given(call->values[3])) {
        machine_fail(m, "print() to a file is not supported");
    }
    size_t start = m->text.len;
    add_joined(m, call, value_is_given(call->values[0]) ? argument_string(m, call, 0) : STR(" "));
    text_add(m, value_is_given(call->values[1]) ? argument_string(m, call, 1) : STR("\n"));
    Str text = text_since(m, start);
    if (m->printed.len + text.len > LANGUAGE_MIB(LANGUAGE_MAX_OUTPUT_MIB)) {
        machine_fail_limit(m, "print() output size", LANGUAGE_MAX_OUTPUT_MIB, "MiB");
    }
    buf_add(&m->printed, text);
    m->text.len = start;
    return value_none();
}

const Builtin builtin_conversions[] = {
    {"int", run_int, BY_NAME_TOO, 0, {"", "base"}},
    {"float", run_float, BY_POSITION, 0, {""}},
    {"bool", run_bool, BY_POSITION, 0, {""}},
    {"str", run_str, BY_NAME_TOO, 0, {"object"}},
    {"repr", run_repr, BY_POSITION, 1, {""}},
    {"format", run_format, BY_POSITION, 1, {"", ""}},
    {"hex", run_hex, BY_POSITION, 1, {""}},
    {"bin", run_bin, BY_POSITION, 1, {""}},
    {"chr", run_chr, BY_POSITION, 1, {""}},
    {"ord", run_ord, BY_POSITION, 1, {""}},
    {"list", run_list, BY_POSITION, 0, {""}},
    {"tuple", run_tuple, BY_POSITION, 0, {""}},
    {"set", run_set, BY_POSITION, 0, {""}},
    {"dict", run_dict, ANY_ARGUMENTS, 0, {NULL}},
    {"range", run_range, BY_POSITION, 1, {"", "", ""}},
    {"len", run_len, BY_POSITION, 1, {""}},
    {"globals", run_globals, BY_POSITION, 0, {NULL}},
    {"locals", run_locals, BY_POSITION, 0, {NULL}},
    {"print", run_print, THEN_REST, 0, {"sep", "end", "flush", "file"}},
    {0},
};
