// The string methods that cut text at a separator or into lines, and the textwrap module.
#include "language/builtins.h"

#include <string.h>

static size_t find_last(Machine *m, Str text, Str needle) {
    for (size_t end = text.len; end >= needle.len; end--) {
        machine_spend(m, 1 + needle.len / 64);
        if (memcmp(text.ptr + end - needle.len, needle.ptr, needle.len) == 0) {
            return end - needle.len;
        }
    }
    return STR_NOT_FOUND;
}

static Str argument_separator(Machine *m, const Call *call) {
    Str separator = argument_string(m, call, 0);
    if (separator.len == 0) {
        argument_fail_value(m, call, 0, "at least one character");
    }
    return separator;
}

static Value three_parts(Machine *m, Str text, size_t start, size_t end) {
    Value parts = pair_new(m, value_string(str_slice(text, 0, start)),
                           value_string(str_slice(text, start, end)));
    list_push(m, parts.list, value_string(str_skip(text, end)));
    return parts;
}

static Value run_partition(Machine *m, const Call *call) {
    Str text = call->self.string;
    Str separator = argument_separator(m, call);
    size_t at = string_find(m, text, separator, 0);
    return at != STR_NOT_FOUND ? three_parts(m, text, at, at + separator.len)
                               : three_parts(m, text, text.len, text.len);
}

static Value run_rpartition(Machine *m, const Call *call) {
    Str text = call->self.string;
    Str separator = argument_separator(m, call);
    size_t at = find_last(m, text, separator);
    return at != STR_NOT_FOUND ? three_parts(m, text, at, at + separator.len)
                               : three_parts(m, text, 0, 0);
}

static Value run_rsplit(Machine *m, const Call *call) {
    if (!value_is_given(call->values[0])) {
        machine_fail(m, "rsplit() without a separator is not supported");
    }
    Str text = call->self.string;
    Str separator = argument_separator(m, call);
    int64_t most = argument_integer_or(m, call, 1, -1);
    Value parts = list_new(m, VALUE_LIST, 0);
    for (size_t at; (int64_t)parts.list->count != most &&
                    (at = find_last(m, text, separator)) != STR_NOT_FOUND;) {
        list_push(m, parts.list, value_string(str_skip(text, at + separator.len)));
        text.len = at;
    }
    list_push(m, parts.list, value_string(text));
    return value_slice(m, parts, value_none(), value_none(), value_int(-1));
}

static Value without_affix(Machine *m, const Call *call, bool at_end) {
    Str text = call->self.string;
    Str affix = argument_string(m, call, 0);
    machine_spend_bytes(m, affix.len);
    if (affix.len > text.len ||
        memcmp(text.ptr + (at_end ? text.len - affix.len : 0), affix.ptr, affix.len) != 0) {
        return call->self;
    }
    return value_string(at_end ? str_slice(text, 0, text.len - affix.len)
                               : str_skip(text, affix.len));
}

static Value run_removeprefix(Machine *m, const Call *call) {
    return without_affix(m, call, false);
}

static Value run_removesuffix(Machine *m, const Call *call) {
    return without_affix(m, call, true);
}

// Lines

// Moves the next line of `rest` into `line`, and returns the length of the line end that it keeps.
static size_t take_line(Machine *m, Str *rest, Str *line) {
    size_t end = 0;
    size_t ending = 0;
    for (; end < rest->len && ending == 0; end++) {
        ending = rest->ptr[end] == '\r' ? 1 + (char_at(*rest, end + 1) == '\n')
                                        : chars_line_break_length(*rest, end);
    }
    end += ending > 0 ? ending - 1 : 0;
    machine_spend_bytes(m, end);
    *line = str_slice(*rest, 0, end);
    *rest = str_skip(*rest, end);
    return ending;
}

static Value run_splitlines(Machine *m, const Call *call) {
    bool keeps_ends = argument_integer_or(m, call, 0, 0) != 0;
    Value lines = list_new(m, VALUE_LIST, 0);
    for (Str rest = call->self.string; rest.len > 0;) {
        Str line;
        size_t ending = take_line(m, &rest, &line);
        line.len -= keeps_ends ? 0 : ending;
        list_push(m, lines.list, value_string(line));
    }
    return lines;
}

const Builtin builtin_string_part_methods[] = {
    {"partition", run_partition, BY_POSITION, 1, {""}},
    {"rpartition", run_rpartition, BY_POSITION, 1, {""}},
    {"rsplit", run_rsplit, BY_NAME_TOO, 0, {"sep", "maxsplit"}},
    {"removeprefix", run_removeprefix, BY_POSITION, 1, {""}},
    {"removesuffix", run_removesuffix, BY_POSITION, 1, {""}},
    {"splitlines", run_splitlines, BY_NAME_TOO, 0, {"keepends"}},
    {0},
};

static Value run_indent(Machine *m, const Call *call) {
    Str rest = argument_string(m, call, 0);
    Str prefix = argument_string(m, call, 1);
    size_t start = m->text.len;
    while (rest.len > 0) {
        Str line;
        take_line(m, &rest, &line);
        CallArgument argument = {.value = value_string(line), .at = m->at};
        bool is_chosen = value_is_given(call->values[2])
                             ? value_is_true(m, value_call(m, call->values[2], &argument, 1))
                             : chars_trim_start(line).len > 0;
        text_add(m, is_chosen ? prefix : STR(""));
        text_add(m, line);
    }
    return text_take(m, start);
}

static Str margin_of(Str line) {
    size_t length = 0;
    while (char_is_one_of(char_at(line, length), " \t")) {
        length++;
    }
    return str_slice(line, 0, length);
}

static Value run_dedent(Machine *m, const Call *call) {
    Str text = argument_string(m, call, 0);
    machine_spend_bytes(m, text.len);
    Str common = {0};
    for (Str rest = text, line; str_next_line(&rest, &line);) {
        Str margin = margin_of(line);
        if (margin.len < line.len) {
            common = common.ptr != NULL ? chars_common_prefix(common, margin) : margin;
        }
    }
    size_t start = m->text.len;
    for (Str rest = text, line; str_next_line(&rest, &line);) {
        text_add(m, str_skip(line, margin_of(line).len < line.len ? common.len : line.len));
        text_add_c(m, line.ptr + line.len < text.ptr + text.len ? "\n" : "");
    }
    return text_take(m, start);
}

const Builtin builtin_textwrap[] = {
    {"dedent", run_dedent, BY_NAME_TOO, 1, {"text"}},
    {"indent", run_indent, BY_NAME_TOO, 2, {"text", "prefix", "predicate"}},
    {0},
};
