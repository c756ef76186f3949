// Values as text: str(), repr() and the short form that messages quote.
#include "language/builtins.h"

#include <inttypes.h>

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

void value_print_repr(Machine *m, Value value) {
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
