#include "language/builtins.h"

#include <string.h>

// The methods of strings. Those that need Unicode's tables refuse text that is not ASCII.

static Str scanned_self(Machine *m, const Call *call) {
    machine_spend_bytes(m, call->self.string.len);
    return call->self.string;
}

static void require_ascii(Machine *m, const Call *call) {
    if (!chars_are_ascii(call->self.string)) {
        machine_fail(m, "%s() supports only ASCII text, not %s", call->builtin->name,
                     value_describe(m, call->self));
    }
}

// Case and class

static bool is_letter(char c) {
    return char_lower(c) != char_upper(c);
}

static Value change_case(Machine *m, const Call *call, char (*first)(char), char (*rest)(char)) {
    Str text = scanned_self(m, call);
    require_ascii(m, call);
    char *changed = machine_alloc(m, text.len, 1);
    for (size_t i = 0; i < text.len; i++) {
        changed[i] = (i == 0 ? first : rest)(text.ptr[i]);
    }
    return value_string((Str){changed, text.len});
}

static Value run_lower(Machine *m, const Call *call) {
    return change_case(m, call, char_lower, char_lower);
}

static Value run_upper(Machine *m, const Call *call) {
    return change_case(m, call, char_upper, char_upper);
}

static Value run_capitalize(Machine *m, const Call *call) {
    return change_case(m, call, char_upper, char_lower);
}

static Value run_isdigit(Machine *m, const Call *call) {
    Str text = scanned_self(m, call);
    for (size_t i = 0; i < text.len; i++) {
        if ((unsigned char)text.ptr[i] < 0x80 && !char_is_digit(text.ptr[i])) {
            return value_bool(false);
        }
    }
    require_ascii(m, call);
    return value_bool(text.len > 0);
}

static Value run_title(Machine *m, const Call *call) {
    Str text = scanned_self(m, call);
    require_ascii(m, call);
    char *changed = machine_alloc(m, text.len, 1);
    for (size_t i = 0; i < text.len; i++) {
        changed[i] = (i > 0 && is_letter(text.ptr[i - 1]) ? char_lower : char_upper)(text.ptr[i]);
    }
    return value_string((Str){changed, text.len});
}

typedef struct CharacterCounts {
    size_t upper;
    size_t lower;
    size_t digits;
} CharacterCounts;

static CharacterCounts count_characters(Machine *m, const Call *call) {
    Str text = scanned_self(m, call);
    require_ascii(m, call);
    CharacterCounts counts = {0};
    for (size_t i = 0; i < text.len; i++) {
        counts.upper += char_lower(text.ptr[i]) != text.ptr[i];
        counts.lower += char_upper(text.ptr[i]) != text.ptr[i];
        counts.digits += char_is_digit(text.ptr[i]);
    }
    return counts;
}

static Value run_isalpha(Machine *m, const Call *call) {
    CharacterCounts counts = count_characters(m, call);
    return value_bool(call->self.string.len > 0 &&
                      counts.upper + counts.lower == call->self.string.len);
}

static Value run_isalnum(Machine *m, const Call *call) {
    CharacterCounts counts = count_characters(m, call);
    return value_bool(call->self.string.len > 0 &&
                      counts.upper + counts.lower + counts.digits == call->self.string.len);
}

static Value run_isupper(Machine *m, const Call *call) {
    CharacterCounts counts = count_characters(m, call);
    return value_bool(counts.upper > 0 && counts.lower == 0);
}

static Value run_islower(Machine *m, const Call *call) {
    CharacterCounts counts = count_characters(m, call);
    return value_bool(counts.lower > 0 && counts.upper == 0);
}

// Splitting and joining

static void split_at_whitespace(Machine *m, List *parts, Str text, int64_t most) {
    machine_spend(m, text.len / 2);
    for (text = chars_trim_start(text); text.len > 0; text = chars_trim_start(text)) {
        size_t end = (int64_t)parts->count == most ? text.len : 0;
        while (end < text.len && chars_space_length(str_skip(text, end)) == 0) {
            end++;
        }
        list_push(m, parts, value_string(str_slice(text, 0, end)));
        text = str_skip(text, end);
    }
}

static Value run_split(Machine *m, const Call *call) {
    Str text = call->self.string;
    int64_t most = argument_integer_or(m, call, 1, -1);
    Value parts = list_new(m, VALUE_LIST, 0);
    if (!value_is_given(call->values[0])) {
        split_at_whitespace(m, parts.list, text, most);
        return parts;
    }
    Str separator = argument_string(m, call, 0);
    if (separator.len == 0) {
        argument_fail_value(m, call, 0, "at least one character");
    }
    while ((int64_t)parts.list->count != most) {
        size_t end = string_find(m, text, separator, 0);
        if (end == STR_NOT_FOUND) {
            break;
        }
        list_push(m, parts.list, value_string(str_slice(text, 0, end)));
        text = str_skip(text, end + separator.len);
    }
    list_push(m, parts.list, value_string(text));
    return parts;
}

static Value run_join(Machine *m, const Call *call) {
    const List *parts = list_from(m, VALUE_TUPLE, call->values[0]).list;
    size_t start = m->text.len;
    for (size_t i = 0; i < parts->count; i++) {
        if (parts->items[i].kind != VALUE_STRING) {
            machine_raise(m, TYPE_ERROR, "join() takes strings, but item %zu is %s", i,
                          value_describe(m, parts->items[i]));
        }
        text_add(m, i > 0 ? call->self.string : STR(""));
        text_add(m, parts->items[i].string);
    }
    return text_take(m, start);
}

// Where to look for the match after one at `at`. The empty string matches between characters.
static size_t after_match(Str text, Str needle, size_t at) {
    if (needle.len > 0) {
        return at + needle.len;
    }
    return at + (at < text.len ? chars_first(str_skip(text, at)).len : 1);
}

static Value run_replace(Machine *m, const Call *call) {
    Str text = call->self.string;
    Str old = argument_string(m, call, 0);
    Str replacement = argument_string(m, call, 1);
    int64_t most = argument_integer_or(m, call, 2, -1);
    size_t start = m->text.len;
    size_t copied = 0;
    size_t at = string_find(m, text, old, 0);
    for (int64_t count = 0; at != STR_NOT_FOUND && count != most; count++) {
        text_add(m, str_slice(text, copied, at));
        text_add(m, replacement);
        copied = at + old.len;
        at = string_find(m, text, old, after_match(text, old, at));
    }
    text_add(m, str_skip(text, copied));
    return text_take(m, start);
}

// Searching

// The part between the optional start and end arguments. False if the start is past the end.
static bool searched_part(Machine *m, const Call *call, Str *part, int64_t *start) {
    *part = call->self.string;
    *start = 0;
    if (call->values[1].kind == VALUE_UNSET) {
        return true;
    }
    int64_t length = value_length(m, call->self);
    *start = slice_bound(m, call->values[1], length, 0);
    int64_t end = slice_bound(m, call->values[2], length, length);
    if (*start > end || (value_is_given(call->values[1]) && call->values[1].integer > length)) {
        return false;
    }
    *part = str_slice(*part, chars_offset(*part, (size_t)*start), chars_offset(*part, (size_t)end));
    return true;
}

static Value run_find(Machine *m, const Call *call) {
    Str needle = argument_string(m, call, 0);
    Str part;
    int64_t start = 0;
    size_t at =
        searched_part(m, call, &part, &start) ? string_find(m, part, needle, 0) : STR_NOT_FOUND;
    if (at == STR_NOT_FOUND) {
        return value_int(-1);
    }
    return value_int(start + value_length(m, value_string(str_slice(part, 0, at))));
}

static Value run_index(Machine *m, const Call *call) {
    Value index = run_find(m, call);
    if (index.integer < 0) {
        machine_raise(m, VALUE_ERROR, "%s is not in %s", value_describe(m, call->values[0]),
                      value_describe(m, call->self));
    }
    return index;
}

static Value run_count(Machine *m, const Call *call) {
    Str needle = argument_string(m, call, 0);
    Str part;
    int64_t start = 0;
    int64_t count = 0;
    size_t at =
        searched_part(m, call, &part, &start) ? string_find(m, part, needle, 0) : STR_NOT_FOUND;
    for (; at != STR_NOT_FOUND; count++) {
        machine_spend(m, 1);
        at = string_find(m, part, needle, after_match(part, needle, at));
    }
    return value_int(count);
}

static Value has_affix(Machine *m, const Call *call, bool at_end) {
    bool is_tuple = call->values[0].kind == VALUE_TUPLE;
    const Value *affixes = is_tuple ? call->values[0].list->items : call->values;
    size_t count = is_tuple ? call->values[0].list->count : 1;
    Str part;
    int64_t start = 0;
    bool has_part = searched_part(m, call, &part, &start);
    for (size_t i = 0; i < count; i++) {
        if (affixes[i].kind != VALUE_STRING) {
            argument_fail_type(m, call, 0, "a string or a tuple of strings");
        }
        Str affix = affixes[i].string;
        machine_spend_bytes(m, affix.len);
        if (has_part && affix.len <= part.len &&
            memcmp(part.ptr + (at_end ? part.len - affix.len : 0), affix.ptr, affix.len) == 0) {
            return value_bool(true);
        }
    }
    return value_bool(false);
}

static Value run_startswith(Machine *m, const Call *call) {
    return has_affix(m, call, false);
}

static Value run_endswith(Machine *m, const Call *call) {
    return has_affix(m, call, true);
}

// Trimming and padding

static bool is_stripped(Machine *m, const Call *call, Str character) {
    machine_spend(m, 1);
    if (!value_is_given(call->values[0])) {
        return chars_space_length(character) > 0;
    }
    Str set = argument_string(m, call, 0);
    return character.len > 0 && string_find(m, set, character, 0) != STR_NOT_FOUND;
}

static Value strip(Machine *m, const Call *call, bool left, bool right) {
    Str text = call->self.string;
    while (left && is_stripped(m, call, chars_first(text))) {
        text = str_skip(text, chars_first(text).len);
    }
    while (right && is_stripped(m, call, chars_last(text))) {
        text.len -= chars_last(text).len;
    }
    return value_string(text);
}

static Value run_strip(Machine *m, const Call *call) {
    return strip(m, call, true, true);
}

static Value run_lstrip(Machine *m, const Call *call) {
    return strip(m, call, true, false);
}

static Value run_rstrip(Machine *m, const Call *call) {
    return strip(m, call, false, true);
}

static Value pad(Machine *m, const Call *call, char align, Str fill, size_t sign_length) {
    if (call->values[1].kind != VALUE_UNSET) {
        fill = argument_string(m, call, 1);
        if (value_length(m, call->values[1]) != 1) {
            argument_fail_type(m, call, 1, "one character");
        }
    }
    Format format = {.fill = fill, .align = align, .width = argument_integer(m, call, 0)};
    Str text = call->self.string;
    size_t start = m->text.len;
    format_padded(m, &format, str_slice(text, 0, sign_length), str_skip(text, sign_length));
    return text_take(m, start);
}

static Value run_ljust(Machine *m, const Call *call) {
    return pad(m, call, '<', STR(" "), 0);
}

static Value run_rjust(Machine *m, const Call *call) {
    return pad(m, call, '>', STR(" "), 0);
}

static Value run_zfill(Machine *m, const Call *call) {
    return pad(m, call, '=', STR("0"), char_is_one_of(char_at(call->self.string, 0), "+-"));
}

const Builtin builtin_string_methods[] = {
    {"lower", run_lower, BY_POSITION, 0, {NULL}},
    {"upper", run_upper, BY_POSITION, 0, {NULL}},
    {"capitalize", run_capitalize, BY_POSITION, 0, {NULL}},
    {"isdigit", run_isdigit, BY_POSITION, 0, {NULL}},
    {"title", run_title, BY_POSITION, 0, {NULL}},
    {"isalpha", run_isalpha, BY_POSITION, 0, {NULL}},
    {"isalnum", run_isalnum, BY_POSITION, 0, {NULL}},
    {"isupper", run_isupper, BY_POSITION, 0, {NULL}},
    {"islower", run_islower, BY_POSITION, 0, {NULL}},
    {"split", run_split, BY_NAME_TOO, 0, {"sep", "maxsplit"}},
    {"join", run_join, BY_POSITION, 1, {""}},
    {"replace", run_replace, BY_POSITION, 2, {"", "", ""}},
    {"find", run_find, BY_POSITION, 1, {"", "", ""}},
    {"index", run_index, BY_POSITION, 1, {"", "", ""}},
    {"count", run_count, BY_POSITION, 1, {"", "", ""}},
    {"startswith", run_startswith, BY_POSITION, 1, {"", "", ""}},
    {"endswith", run_endswith, BY_POSITION, 1, {"", "", ""}},
    {"strip", run_strip, BY_POSITION, 0, {""}},
    {"lstrip", run_lstrip, BY_POSITION, 0, {""}},
    {"rstrip", run_rstrip, BY_POSITION, 0, {""}},
    {"ljust", run_ljust, BY_POSITION, 1, {"", ""}},
    {"rjust", run_rjust, BY_POSITION, 1, {"", ""}},
    {"zfill", run_zfill, BY_POSITION, 1, {""}},
    {"format", format_method, ANY_ARGUMENTS, 0, {NULL}},
    {0},
};

// The string methods that cut text at a separator or into lines, and the textwrap module.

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
