// YAML 1.1, from text to nodes and from nodes to values.
#include "variants/yaml.h"
#include "base/arena.h"
#include "base/diag.h"
#include "source/source.h"
#include "variants/bounds.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <yaml.h>

// The type and value of a scalar, as PyYAML resolves it. A function that returns text gives NULL,
// or why the scalar has no value, worded to follow the quoted scalar.

#define DIGITS "0123456789"

static const char too_large[] =
    "does not fit in a signed 64-bit integer; quote it to keep the text";

// Matching: each function consumes what it accepts from the front of `rest`.

static bool accept(Str *rest, const char *set) {
    if (rest->len == 0 || rest->ptr[0] == '\0' || !strchr(set, rest->ptr[0])) {
        return false;
    }
    *rest = str_skip(*rest, 1);
    return true;
}

static size_t accept_run(Str *rest, const char *set) {
    size_t count = 0;
    while (accept(rest, set)) {
        count++;
    }
    return count;
}

static bool accept_between(Str *rest, const char *set, size_t least, size_t most) {
    size_t count = accept_run(rest, set);
    return count >= least && count <= most;
}

// (:[0-5]?[0-9])+
static bool accept_base60_groups(Str *rest) {
    size_t groups = 0;
    for (; accept(rest, ":"); groups++) {
        const char *first = rest->ptr;
        size_t digits = accept_run(rest, DIGITS);
        if (digits != 1 && (digits != 2 || *first > '5')) {
            return false;
        }
    }
    return groups > 0;
}

static bool is_one_of(Str text, const char *lower, const char *capitalised, const char *upper) {
    return str_is(text, lower) || str_is(text, capitalised) || str_is(text, upper);
}

// Integers

// The base that unsigned `digits` are written in, or 0. A prefix is consumed.
static unsigned integer_base(Str *digits) {
    Str rest = *digits;
    if (str_starts_with(rest, "0x") || str_starts_with(rest, "0b")) {
        bool hex = rest.ptr[1] == 'x';
        *digits = rest = str_skip(rest, 2);
        bool whole = accept_run(&rest, hex ? DIGITS "abcdefABCDEF_" : "01_") > 0 && rest.len == 0;
        return !whole ? 0 : hex ? 16 : 2;
    }
    if (accept(&rest, "0")) {
        accept_run(&rest, "01234567_");
        return rest.len == 0 ? 8 : 0;
    }
    if (!accept(&rest, DIGITS)) {
        return 0;
    }
    accept_run(&rest, DIGITS "_");
    return rest.len == 0 || (accept_base60_groups(&rest) && rest.len == 0) ? 10 : 0;
}

static bool is_integer(Str text) {
    accept(&text, "+-");
    return integer_base(&text) != 0;
}

static bool multiply_add(uint64_t *number, uint64_t factor, uint64_t addend, uint64_t most) {
    if (addend > most || *number > (most - addend) / factor) {
        return false;
    }
    *number = *number * factor + addend;
    return true;
}

static const char *scalar_as_integer(Str text, Datum *value) {
    bool negative = str_starts_with(text, "-");
    accept(&text, "+-");
    unsigned base = integer_base(&text);
    Str after_underscores = text;
    accept_run(&after_underscores, "_");
    if (base == 0 || after_underscores.len == 0) {
        return "is not an integer";
    }
    uint64_t most = (uint64_t)INT64_MAX + negative;
    uint64_t magnitude = 0;
    uint64_t group = 0;
    for (size_t i = 0; i <= text.len; i++) {
        unsigned c = i < text.len ? (unsigned char)text.ptr[i] : (unsigned)':';
        if (c == ':') {
            if (!multiply_add(&magnitude, 60, group, most)) {
                return too_large;
            }
            group = 0;
        } else if (c != '_' &&
                   !multiply_add(&group, base, c <= '9' ? c - '0' : (c | 0x20) - 'a' + 10, most)) {
            return too_large;
        }
    }
    *value = (Datum){.kind = DATUM_INT};
    value->integer = negative && magnitude > 0 ? -(int64_t)(magnitude - 1) - 1 : (int64_t)magnitude;
    return NULL;
}

// Floats

static bool is_float(Str text) {
    if (is_one_of(text, ".nan", ".NaN", ".NAN")) {
        return true;
    }
    bool has_sign = accept(&text, "+-");
    if (is_one_of(text, ".inf", ".Inf", ".INF")) {
        return true;
    }
    bool base60 = false;
    if (accept(&text, DIGITS)) {
        accept_run(&text, DIGITS "_");
        base60 = str_starts_with(text, ":");
        if ((base60 && !accept_base60_groups(&text)) || !accept(&text, ".")) {
            return false;
        }
    } else if (has_sign || !accept(&text, ".") || !accept(&text, DIGITS)) {
        return false;
    }
    accept_run(&text, DIGITS "_");
    if (!base60 && accept(&text, "eE")) {
        return accept(&text, "+-") && accept_run(&text, DIGITS) > 0 && text.len == 0;
    }
    return text.len == 0;
}

// Python's float() for lower-case text without a sign. strtod() alone would also take hexadecimal.
static bool read_real(const char *text, double *real) {
    Str rest = str_from(text);
    if (str_is(rest, ".inf") || str_is(rest, "inf") || str_is(rest, "infinity")) {
        *real = HUGE_VAL;
        return true;
    }
    if (str_is(rest, ".nan") || str_is(rest, "nan")) {
        *real = (double)NAN;
        return true;
    }
    size_t digits = accept_run(&rest, DIGITS);
    digits += accept(&rest, ".") ? accept_run(&rest, DIGITS) : 0;
    bool valid = digits > 0;
    if (accept(&rest, "e")) {
        accept(&rest, "+-");
        valid = valid && accept_run(&rest, DIGITS) > 0;
    }
    *real = strtod(text, NULL);
    return valid && rest.len == 0;
}

static const char *scalar_as_float(Str text, Datum *value) {
    bool negative = str_starts_with(text, "-");
    accept(&text, "+-");
    Buf groups = {0}; // NUL-terminated, one after the other
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        if (c != '_') {
            buf_add_char(&groups, (char)(c == ':' ? 0 : c >= 'A' && c <= 'Z' ? c | 0x20 : c));
        }
    }
    buf_add_char(&groups, '\0');
    // Summed from the right, so that it rounds as PyYAML's does.
    bool valid = true;
    double sum = 0;
    double weight = 1;
    for (size_t start = groups.len; valid && start-- > 0;) {
        if (start == 0 || groups.data[start - 1] == '\0') {
            double term = 0;
            valid = read_real(groups.data + start, &term) && isfinite(weight);
            term *= weight;
            sum += term;
            weight *= 60;
        }
    }
    buf_free(&groups);
    *value = (Datum){.kind = DATUM_FLOAT, .real = negative ? -sum : sum};
    return valid ? NULL : "is not a float";
}

// The rest

static bool is_date_with_time(Str text) {
    bool date = accept_between(&text, DIGITS, 4, 4) && accept(&text, "-") &&
                accept_between(&text, DIGITS, 1, 2) && accept(&text, "-") &&
                accept_between(&text, DIGITS, 1, 2);
    if (!date || !(accept(&text, "Tt") || accept_run(&text, " \t") > 0) ||
        !(accept_between(&text, DIGITS, 1, 2) && accept(&text, ":") &&
          accept_between(&text, DIGITS, 2, 2) && accept(&text, ":") &&
          accept_between(&text, DIGITS, 2, 2))) {
        return false;
    }
    if (accept(&text, ".")) {
        accept_run(&text, DIGITS);
    }
    accept_run(&text, " \t");
    if (accept(&text, "+-")) {
        return accept_between(&text, DIGITS, 1, 2) &&
               (!accept(&text, ":") || accept_between(&text, DIGITS, 2, 2)) && text.len == 0;
    }
    return text.len == 0 || str_is(text, "Z");
}

static bool resolve_word(Str text, Datum *value) {
    static const struct {
        const char *spellings[3];
        Datum value;
    } words[] = {
        {{"null", "Null", "NULL"}, {.kind = DATUM_NULL}},
        {{"", "~", "~"}, {.kind = DATUM_NULL}},
        {{"true", "True", "TRUE"}, {.kind = DATUM_BOOL, .boolean = true}},
        {{"yes", "Yes", "YES"}, {.kind = DATUM_BOOL, .boolean = true}},
        {{"on", "On", "ON"}, {.kind = DATUM_BOOL, .boolean = true}},
        {{"false", "False", "FALSE"}, {.kind = DATUM_BOOL}},
        {{"no", "No", "NO"}, {.kind = DATUM_BOOL}},
        {{"off", "Off", "OFF"}, {.kind = DATUM_BOOL}},
    };
    for (size_t i = 0; i < COUNT_OF(words) && text.len < sizeof "false"; i++) {
        const char *const *spellings = words[i].spellings;
        if (is_one_of(text, spellings[0], spellings[1], spellings[2])) {
            *value = words[i].value;
            return true;
        }
    }
    return false;
}

static const char *scalar_resolve(Str text, Datum *value) {
    if (resolve_word(text, value)) {
        return NULL;
    }
    if (is_integer(text)) {
        return scalar_as_integer(text, value);
    }
    if (is_float(text)) {
        return scalar_as_float(text, value);
    }
    if (is_date_with_time(text)) {
        return "is a YAML timestamp, which is not supported; quote it to keep the text";
    }
    if (str_is(text, "=") || str_is(text, "<<")) {
        return "is reserved in YAML; quote it to keep the text";
    }
    *value = (Datum){.kind = DATUM_STRING, .string = text};
    return NULL;
}

// Nodes

bool node_is_scalar(const YamlNode *node) {
    return node->kind < YAML_KIND_LIST;
}

bool node_is_null(const YamlNode *node) {
    Datum value;
    return node->kind == YAML_KIND_PLAIN && !scalar_resolve(node->text, &value) &&
           value.kind == DATUM_NULL;
}

static bool refuse_repeated_key(const YamlReader *reader, const YamlNode *key,
                                const YamlNode *first) {
    Diag *diag = diag_error(reader->diags, key->loc, "duplicate key '%.*s'", STR_ARG(key->text));
    diag_note(reader->diags, diag, first->loc, "first written here");
    return false;
}

bool node_is_merge_key(const YamlNode *node) {
    return node->kind == YAML_KIND_PLAIN && str_is(node->text, "<<");
}

typedef struct Merger {
    const YamlReader *reader;
    VEC(YamlNode) entries;
    Map keys;
} Merger;

// The merged entries come first, since those of a `let` or a `for` may use the ones before them.
static bool merge_entries(Merger *merger, const YamlNode *node) {
    Arena *scratch = merger->reader->scratch;
    if (node->kind == YAML_KIND_LIST) {
        bool merged = true;
        for (size_t i = 0; merged && i < node->count; i++) {
            merged = merge_entries(merger, &node->children[i]);
        }
        return merged;
    }
    if (node->kind != YAML_KIND_MAPPING) {
        diag_error(merger->reader->diags, node->loc,
                   "here '<<' takes a mapping or an alias such as *common, and no expression");
        return false;
    }
    if (node->count == 0) {
        return true;
    }
    const YamlNode *end = node->children + node->count;
    for (const YamlNode *key = node->children; key < end; key += 2) {
        if (!map_get(&merger->keys, key->text)) {
            map_put(scratch, &merger->keys, key->text, node->children);
        }
    }
    for (const YamlNode *key = node->children; key < end; key += 2) {
        if (node_is_merge_key(key) && !merge_entries(merger, key + 1)) {
            return false;
        }
    }
    for (const YamlNode *key = node->children; key < end; key += 2) {
        if (!node_is_merge_key(key) && map_get(&merger->keys, key->text) == node->children) {
            VEC_PUSH(scratch, &merger->entries, key[0]);
            VEC_PUSH(scratch, &merger->entries, key[1]);
        }
    }
    return true;
}

bool node_merge(const YamlReader *reader, const YamlNode *mapping, YamlNode *merged) {
    Merger merger = {.reader = reader};
    *merged = *mapping;
    if (mapping->kind != YAML_KIND_MAPPING) {
        return true;
    }
    bool succeeded = merge_entries(&merger, mapping);
    merged->children = merger.entries.items;
    merged->count = merger.entries.count;
    return succeeded;
}

// Values

// Gives keys that Python holds equal, such as 1, 1.0 and true, one spelling.
static bool spell_key(Buf *out, const Datum *key) {
    if (key->kind == DATUM_TUPLE) {
        bool hashable = true;
        buf_add_char(out, '(');
        for (size_t i = 0; i < key->list.count && hashable; i++) {
            hashable = spell_key(out, &key->list.items[i]);
        }
        buf_add_char(out, ')');
        return hashable;
    }
    if (key->kind == DATUM_STRING) {
        buf_printf(out, "'%zu'", key->string.len);
        buf_add(out, key->string);
    } else if (key->kind == DATUM_BOOL) {
        buf_add_int(out, key->boolean);
    } else if (key->kind == DATUM_FLOAT && key->real == floor(key->real) &&
               key->real >= (double)INT64_MIN && key->real < -(double)INT64_MIN) {
        buf_add_int(out, (int64_t)key->real);
    } else if (key->kind == DATUM_FLOAT) {
        buf_printf(out, "%a", key->real);
    } else if (key->kind < DATUM_LIST) {
        datum_print(out, key);
    }
    buf_add_char(out, ',');
    return key->kind != DATUM_LIST && key->kind != DATUM_DICT;
}

static bool check_dict_keys(const YamlReader *reader, const YamlNode *mapping, const Datum *items) {
    Map seen = {0};
    for (size_t i = 0; i < mapping->count; i += 2) {
        const YamlNode *key = &mapping->children[i];
        Buf buf = {0};
        bool hashable = spell_key(&buf, &items[i]);
        Str spelling = buf_finish(&buf, reader->scratch);
        if (!hashable) {
            diag_error(reader->diags, key->loc, "a list or a mapping cannot be a key");
            return false;
        }
        const YamlNode *first = map_get(&seen, spelling);
        if (first) {
            return refuse_repeated_key(reader, key, first);
        }
        map_put(reader->scratch, &seen, spelling, key);
    }
    return true;
}

static bool collection_value(const YamlReader *reader, const YamlNode *node, Datum *value) {
    Datum *items = ARENA_ARRAY(reader->arena, Datum, node->count);
    for (size_t i = 0; i < node->count; i++) {
        if (!node_value(reader, &node->children[i], &items[i])) {
            return false;
        }
    }
    DatumKind sequence = node->kind == YAML_KIND_TUPLE ? DATUM_TUPLE : DATUM_LIST;
    *value = (Datum){
        .kind = node->kind == YAML_KIND_MAPPING ? DATUM_DICT : sequence,
        .list = {items, node->count},
    };
    return node->kind != YAML_KIND_MAPPING || check_dict_keys(reader, node, items);
}

bool node_value(const YamlReader *reader, const YamlNode *node, Datum *value) {
    const char *problem = NULL;
    switch (node->kind) {
    case YAML_KIND_PLAIN:
        problem = scalar_resolve(node->text, value);
        break;
    case YAML_KIND_STRING:
        *value = (Datum){.kind = DATUM_STRING, .string = node->text};
        break;
    case YAML_KIND_INT:
        problem = scalar_as_integer(node->text, value);
        break;
    case YAML_KIND_FLOAT:
        problem = scalar_as_float(node->text, value);
        break;
    default:
        return collection_value(reader, node, value);
    }
    if (problem) {
        diag_error(reader->diags, node->loc, "'%.*s' %s", STR_ARG(node->text), problem);
    }
    return !problem;
}

// Shapes

static bool refuse_shape(const YamlReader *reader, Field field, const char *what,
                         const char *shape) {
    const YamlNode *node = field.value;
    Loc loc = field.key ? field.key->loc : node->loc;
    if (!node_is_scalar(node) || node_is_null(node)) {
        const char *found = node->kind == YAML_KIND_MAPPING ? "a mapping" : "a list";
        diag_error(reader->diags, loc, "%s must be %s, but is %s", what, shape,
                   node_is_scalar(node) ? "empty" : found);
        return false;
    }
    Diag *diag = diag_error(reader->diags, loc, "%s must be %s, but is the text '%.60s'", what,
                            shape, node->text.ptr);
    if (node->kind == YAML_KIND_PLAIN && str_contains(node->text, ":")) {
        diag_note(reader->diags, diag, NO_LOC, "YAML needs a space after the colon of a key");
    }
    return false;
}

bool node_expect_name(const YamlReader *reader, const YamlNode *node) {
    if (!node_is_scalar(node) || node->text.len == 0) {
        diag_error(reader->diags, node->loc, "expected a name here");
        return false;
    }
    return true;
}

bool node_expect_list(const YamlReader *reader, Field field, const char *what) {
    return field.value->kind == YAML_KIND_LIST || field.value->kind == YAML_KIND_TUPLE ||
           refuse_shape(reader, field, what, "a list");
}

bool node_expect_mapping(const YamlReader *reader, Field field, const char *what, Map *keys) {
    *keys = (Map){0};
    if (field.value->kind != YAML_KIND_MAPPING) {
        return refuse_shape(reader, field, what, "a mapping");
    }
    for (size_t i = 0; i < field.value->count; i += 2) {
        const YamlNode *key = &field.value->children[i];
        if (!node_expect_name(reader, key)) {
            return false;
        }
        const YamlNode *first = map_get(keys, key->text);
        if (first) {
            return refuse_repeated_key(reader, key, first);
        }
        map_put(reader->scratch, keys, key->text, key);
    }
    return true;
}

static bool refuse_unknown_key(const YamlReader *reader, const YamlNode *key, const char *what,
                               const char *const *names) {
    Diag *diag =
        diag_error(reader->diags, key->loc, "unknown key '%.*s' in %s", STR_ARG(key->text), what);
    Suggestion suggestion = {.wanted = key->text};
    Buf known = {0};
    for (size_t i = 0; names[i]; i++) {
        suggest_offer(&suggestion, str_from(names[i]));
        buf_printf(&known, "%s%s", i > 0 ? ", " : "", names[i]);
    }
    suggest_report(&suggestion, reader->diags, diag);
    if (suggestion.count == 0) {
        diag_note(reader->diags, diag, NO_LOC, "its keys are %.*s", STR_ARG(buf_str(&known)));
    }
    buf_free(&known);
    return false;
}

bool node_read_fields(const YamlReader *reader, Field field, const char *what,
                      const char *const *names, Field *fields) {
    for (size_t i = 0; names[i]; i++) {
        fields[i] = (Field){0};
    }
    if (field.value->kind != YAML_KIND_MAPPING) {
        return refuse_shape(reader, field, what, "a mapping");
    }
    for (size_t i = 0; i < field.value->count; i += 2) {
        const YamlNode *key = &field.value->children[i];
        if (!node_expect_name(reader, key)) {
            return false;
        }
        size_t index = 0;
        while (names[index] && !str_is(key->text, names[index])) {
            index++;
        }
        if (!names[index]) {
            return refuse_unknown_key(reader, key, what, names);
        }
        if (fields[index].key) {
            return refuse_repeated_key(reader, key, fields[index].key);
        }
        fields[index] = (Field){key, key + 1};
    }
    return true;
}

// From libyaml's events to a tree of nodes.

#define TAG_PREFIX "tag:yaml.org,2002:"

// libyaml counts characters, and breaks lines at U+0085, U+2028 and U+2029 too. This follows its
// marks through the text, to give bytes and LF-ended lines.
typedef struct Cursor {
    size_t offset;
    size_t mark_line;
    size_t mark_column;
    size_t line; // from 0
    size_t line_start;
} Cursor;

// What a node amounts to with its aliases written out.
typedef struct Extent {
    size_t nodes;
    size_t bytes;
    size_t depth;
} Extent;

typedef struct Anchor {
    YamlNode node;
    Extent extent;
} Anchor;

typedef struct Parser {
    const YamlReader *reader;
    const char *path;
    Str text;
    yaml_parser_t yaml;
    yaml_event_t event;
    Cursor cursor;
    Loc collection; // the innermost one that is open
    bool warned_of_spaces;
    Map anchors;
    Extent total;       // so far; `depth` is the deepest level within the node being read
    VEC(YamlNode) open; // the children of the collections being read
} Parser;

static Loc locate(Parser *parser, yaml_mark_t mark) {
    Cursor *at = &parser->cursor;
    while (at->offset < parser->text.len &&
           (at->mark_line < mark.line ||
            (at->mark_line == mark.line && at->mark_column < mark.column))) {
        uint32_t c = (unsigned char)parser->text.ptr[at->offset];
        size_t length = c < 0x80 ? 1 : utf8_decode(str_skip(parser->text, at->offset), &c);
        at->offset += length > 0 ? length : 1;
        at->mark_column++;
        if (c == '\n' || c == 0x85 || c == 0x2028 || c == 0x2029) {
            at->mark_line++;
            at->mark_column = 0;
        }
        if (c == '\n') {
            at->line++;
            at->line_start = at->offset;
        }
    }
    return (Loc){parser->path, (uint32_t)at->line + 1, (uint32_t)(at->offset - at->line_start + 1)};
}

// The blanks and list dashes that start the cursor's line.
static Str indentation(const Parser *parser) {
    Str line = str_skip(parser->text, parser->cursor.line_start);
    size_t length = 0;
    while (length < line.len &&
           (line.ptr[length] == ' ' || line.ptr[length] == '\t' || line.ptr[length] == '-')) {
        length++;
    }
    return str_slice(line, 0, length);
}

// Syntax errors

// Whether the cursor's line has a ${ outside quotes.
static bool has_unquoted_expression(const Parser *parser) {
    Str rest = str_skip(parser->text, parser->cursor.line_start);
    Str line = STR("");
    str_next_line(&rest, &line);
    char quote = '\0';
    for (size_t i = 0; i + 1 < line.len; i++) {
        char c = line.ptr[i];
        if (quote) {
            quote = (char)(c == quote ? '\0' : quote);
        } else if (c == '"' || c == '\'') {
            quote = c;
        } else if (c == '$' && line.ptr[i + 1] == '{') {
            return true;
        }
    }
    return false;
}

static void add_syntax_hint(const Parser *parser, Diag *diag) {
    Str problem = str_from(parser->yaml.problem);
    const char *hint = NULL;
    if (parser->reader->is_project_file && has_unquoted_expression(parser)) {
        hint = "YAML has meanings of its own for braces, commas and ': ', so put the value that "
               "holds ${...} in quotes: \"${...}\"";
    } else if (str_starts_with(problem, "mapping values are not allowed")) {
        hint = "check this line's indentation, and quote a value that holds ': '";
    } else if (str_contains(problem, "expected key") || str_contains(problem, "expected '-'")) {
        hint = "check that this line is indented like the others of its level";
    } else if (str_contains(problem, "cannot start any token") ||
               str_contains(problem, "alphabetic or numeric") ||
               str_contains(problem, "comment or line break")) {
        hint = "quote a value that starts with one of ! & * % @ ` | >";
    }
    if (hint) {
        diag_note(parser->reader->diags, diag, NO_LOC, "%s", hint);
    }
}

static void report_syntax_error(Parser *parser) {
    const yaml_parser_t *yaml = &parser->yaml;
    Diags *diags = parser->reader->diags;
    if (!yaml->problem) {
        diag_error(diags, FILE_LOC(parser->path), "out of memory while reading YAML");
        return;
    }
    if (yaml->error == YAML_READER_ERROR) {
        diag_error(diags, source_locate(parser->path, parser->text, yaml->problem_offset),
                   "invalid YAML: %s (U+%04X)", yaml->problem, (unsigned)yaml->problem_value);
        return;
    }
    parser->cursor = (Cursor){0};
    Loc context = locate(parser, yaml->context_mark);
    if (parser->cursor.offset == parser->text.len && parser->collection.path) {
        context = parser->collection;
    }
    Loc loc = locate(parser, yaml->problem_mark);
    // These are noticed only later, at the next token or the end of the file.
    bool noticed_late = yaml->context && (parser->cursor.offset == parser->text.len ||
                                          str_contains(str_from(yaml->context), "simple key"));
    size_t tab = str_find(indentation(parser), STR("\t"));
    if (tab != STR_NOT_FOUND && yaml->error == YAML_SCANNER_ERROR && !noticed_late) {
        loc.column = (uint32_t)tab + 1;
        diag_error(diags, loc, "a tab in the indentation; YAML must be indented with spaces");
        return;
    }
    Diag *diag =
        diag_error(diags, noticed_late ? context : loc, "invalid YAML: %s%s%s", yaml->problem,
                   yaml->context ? " " : "", yaml->context ? yaml->context : "");
    if (yaml->context && !noticed_late && context.line != loc.line) {
        diag_note(diags, diag, context, "which starts here");
    }
    add_syntax_hint(parser, diag);
}

static bool next_event(Parser *parser) {
    yaml_event_delete(&parser->event);
    if (!yaml_parser_parse(&parser->yaml, &parser->event)) {
        report_syntax_error(parser);
        return false;
    }
    return true;
}

// Nodes

static bool count_extent(Parser *parser, Loc loc, Extent extent, size_t level) {
    Extent *total = &parser->total;
    Diags *diags = parser->reader->diags;
    total->nodes += extent.nodes;
    total->bytes += extent.bytes;
    if (level + extent.depth > total->depth) {
        total->depth = level + extent.depth;
    }
    if (total->depth > YAML_MAX_DEPTH) {
        diag_error(diags, loc, "lists and mappings exceed the YAML nesting limit of %d levels",
                   YAML_MAX_DEPTH);
    } else if (total->nodes > YAML_MAX_NODES) {
        diag_error(diags, loc, "the file exceeds the limit of %d YAML values after alias expansion",
                   YAML_MAX_NODES);
    } else if (total->bytes > (size_t)YAML_MAX_TEXT_MIB << 20) {
        diag_error(diags, loc, "the file exceeds the limit of %d MiB of text after alias expansion",
                   YAML_MAX_TEXT_MIB);
    } else {
        return true;
    }
    return false;
}

static bool apply_tag(Parser *parser, const yaml_char_t *tag_bytes, YamlNode *node) {
    static const struct {
        const char *tag;
        YamlKind kind;
    } known[] = {
        {TAG_PREFIX "str", YAML_KIND_STRING},
        {TAG_PREFIX "int", YAML_KIND_INT},
        {TAG_PREFIX "float", YAML_KIND_FLOAT},
        {TAG_PREFIX "python/tuple", YAML_KIND_TUPLE},
    };
    if (!tag_bytes) {
        return true;
    }
    Str tag = str_from((const char *)tag_bytes);
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        bool fits =
            known[i].kind == YAML_KIND_TUPLE ? node->kind == YAML_KIND_LIST : node_is_scalar(node);
        if (fits && str_is(tag, known[i].tag)) {
            node->kind = known[i].kind;
            return true;
        }
    }
    Diags *diags = parser->reader->diags;
    bool standard = str_starts_with(tag, TAG_PREFIX);
    Diag *diag = diag_error(diags, node->loc, "unsupported YAML tag '%s%s'", standard ? "!!" : "",
                            tag.ptr + (standard ? sizeof TAG_PREFIX - 1 : 0));
    diag_note(diags, diag, NO_LOC, "%s",
              standard ? "a scalar may have !!str, !!int or !!float, and a list !!python/tuple"
                       : "quote a value that starts with '!'");
    return false;
}

static Loc text_start(const Parser *parser, Loc loc) {
    yaml_scalar_style_t style = parser->event.data.scalar.style;
    if (style == YAML_LITERAL_SCALAR_STYLE || style == YAML_FOLDED_SCALAR_STYLE) {
        Str rest = str_skip(parser->text, parser->cursor.offset);
        Str line;
        str_next_line(&rest, &line);
        size_t indent = 0;
        while (indent < rest.len && rest.ptr[indent] == ' ') {
            indent++;
        }
        return (Loc){loc.path, loc.line + 1, (uint32_t)indent + 1};
    }
    loc.column += style != YAML_PLAIN_SCALAR_STYLE;
    return loc;
}

static bool read_scalar(Parser *parser, size_t level, YamlNode *node) {
    const yaml_event_t *event = &parser->event;
    Str text = {(const char *)event->data.scalar.value, event->data.scalar.length};
    node->kind =
        event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE ? YAML_KIND_PLAIN : YAML_KIND_STRING;
    node->text = (Str){str_copy(parser->reader->arena, text), text.len};
    node->is_block = event->data.scalar.style == YAML_LITERAL_SCALAR_STYLE ||
                     event->data.scalar.style == YAML_FOLDED_SCALAR_STYLE;
    node->text_start = text_start(parser, node->loc);
    if (node->kind == YAML_KIND_PLAIN && !parser->warned_of_spaces &&
        str_contains(text, NO_BREAK_SPACE)) {
        parser->warned_of_spaces = true;
        diag_warning(parser->reader->diags, "no-break-space", node->loc,
                     "a no-break space (U+00A0), which YAML takes for text; replace each with a "
                     "plain space, or quote the value");
    }
    return count_extent(parser, node->loc, (Extent){1, text.len, 0}, level) &&
           apply_tag(parser, event->data.scalar.tag, node);
}

static bool read_alias(Parser *parser, size_t level, YamlNode *node) {
    const char *name = (const char *)parser->event.data.alias.anchor;
    const Anchor *anchor = map_get(&parser->anchors, str_from(name));
    Loc loc = node->loc;
    if (!anchor) {
        diag_error(parser->reader->diags, loc,
                   "the alias '*%s' names no anchor that is complete before it", name);
        return false;
    }
    *node = anchor->node;
    node->loc = loc;
    return count_extent(parser, loc, anchor->extent, level);
}

static bool read_node(Parser *parser, size_t level, YamlNode *node);

static bool read_collection(Parser *parser, size_t level, YamlNode *node) {
    const yaml_event_t *event = &parser->event;
    bool is_mapping = event->type == YAML_MAPPING_START_EVENT;
    node->kind = is_mapping ? YAML_KIND_MAPPING : YAML_KIND_LIST;
    const yaml_char_t *tag =
        is_mapping ? event->data.mapping_start.tag : event->data.sequence_start.tag;
    if (!count_extent(parser, node->loc, (Extent){1, 0, 1}, level) ||
        !apply_tag(parser, tag, node)) {
        return false;
    }
    size_t first = parser->open.count;
    for (parser->collection = node->loc; next_event(parser); parser->collection = node->loc) {
        node->count = parser->open.count - first;
        if (event->type == YAML_MAPPING_END_EVENT || event->type == YAML_SEQUENCE_END_EVENT) {
            if (node->count > 0) {
                node->children = arena_copy(parser->reader->scratch, parser->open.items + first,
                                            node->count * sizeof(YamlNode));
            }
            parser->open.count = first;
            return true;
        }
        YamlNode child;
        if (!read_node(parser, level + 1, &child)) {
            return false;
        }
        if (is_mapping && node->count % 2 == 0 && node_is_merge_key(&child) &&
            !parser->reader->is_project_file) {
            diag_error(parser->reader->diags, child.loc, "the merge key '<<' is not supported");
            return false;
        }
        VEC_PUSH(parser->reader->scratch, &parser->open, child);
    }
    return false;
}

static const char *copy_anchor_name(const Parser *parser) {
    const yaml_event_t *event = &parser->event;
    const yaml_char_t *name = event->data.scalar.anchor;
    if (event->type == YAML_SEQUENCE_START_EVENT) {
        name = event->data.sequence_start.anchor;
    } else if (event->type == YAML_MAPPING_START_EVENT) {
        name = event->data.mapping_start.anchor;
    }
    return name ? str_copy(parser->reader->scratch, str_from((const char *)name)) : NULL;
}

// Reads the node that the current event starts, inside `level` collections.
static bool read_node(Parser *parser, size_t level, YamlNode *node) {
    *node = (YamlNode){.loc = locate(parser, parser->event.start_mark), .text = STR("")};
    if (parser->event.type == YAML_ALIAS_EVENT) {
        return read_alias(parser, level, node);
    }
    const char *anchor_name = copy_anchor_name(parser);
    Extent before = parser->total;
    Extent *total = &parser->total;
    total->depth = level;
    if (!(parser->event.type == YAML_SCALAR_EVENT ? read_scalar(parser, level, node)
                                                  : read_collection(parser, level, node))) {
        return false;
    }
    if (anchor_name) {
        Anchor *anchor = ARENA_NEW(parser->reader->scratch, Anchor);
        anchor->node = *node;
        anchor->extent = (Extent){total->nodes - before.nodes, total->bytes - before.bytes,
                                  total->depth - level};
        map_put(parser->reader->scratch, &parser->anchors, str_from(anchor_name), anchor);
    }
    if (before.depth > total->depth) {
        total->depth = before.depth;
    }
    return true;
}

static bool read_stream(Parser *parser, YamlNode *root) {
    size_t documents = 0;
    while (next_event(parser)) {
        if (parser->event.type == YAML_STREAM_END_EVENT) {
            return true;
        }
        if (parser->event.type != YAML_DOCUMENT_START_EVENT) {
            continue;
        }
        if (++documents > 1) {
            diag_error(parser->reader->diags, locate(parser, parser->event.start_mark),
                       "a second YAML document starts here; the file must hold only one");
            return false;
        }
        if (!next_event(parser) || !read_node(parser, 0, root)) {
            return false;
        }
    }
    return false;
}

static bool check_directive_count(const YamlReader *reader, const char *path, Str text) {
    size_t offset = 0;
    for (int count = 0; count <= YAML_MAX_DIRECTIVES; count++) {
        size_t found = str_find(str_skip(text, offset), STR("%TAG"));
        if (found == STR_NOT_FOUND) {
            return true;
        }
        offset += found + 1;
    }
    diag_error(reader->diags, source_locate(path, text, offset - 1),
               "the file exceeds the limit of %d %%TAG directives", YAML_MAX_DIRECTIVES);
    return false;
}

bool document_parse(const YamlReader *reader, const char *path, Str text, YamlNode *root) {
    *root = (YamlNode){.kind = YAML_KIND_PLAIN, .loc = {path, 1, 1}, .text = STR("")};
    if (!str_ends_with(text, "\n")) { // or a block scalar at the end would lose its line end
        text = str_from(str_format(reader->scratch, "%.*s\n", STR_ARG(text)));
    }
    if (!check_directive_count(reader, path, text)) {
        return false;
    }
    Parser parser = {.reader = reader, .path = path, .text = text};
    if (!yaml_parser_initialize(&parser.yaml)) {
        report_syntax_error(&parser);
        return false;
    }
    yaml_parser_set_input_string(&parser.yaml, (const unsigned char *)text.ptr, text.len);
    bool ok = read_stream(&parser, root);
    yaml_event_delete(&parser.event);
    yaml_parser_delete(&parser.yaml);
    return ok;
}
