// Reading JSON, with json-c.
#include "language/datum.h"

#include "base/diag.h"
#include "source/source.h"

#include <json-c/json.h>
#include <limits.h>

enum { MAX_DEPTH = 256 };

static Datum datum_of(Arena *arena, json_object *json);

static Datum list_of(Arena *arena, json_object *json) {
    size_t count = json_object_array_length(json);
    Datum *items = ARENA_ARRAY(arena, Datum, count);
    for (size_t i = 0; i < count; i++) {
        items[i] = datum_of(arena, json_object_array_get_idx(json, i));
    }
    return (Datum){.kind = DATUM_LIST, .list = {items, count}};
}

static Datum string_of(Arena *arena, Str text) {
    return (Datum){.kind = DATUM_STRING, .string = {str_copy(arena, text), text.len}};
}

static Datum dict_of(Arena *arena, json_object *json) {
    size_t count = 2 * (size_t)json_object_object_length(json);
    Datum *items = ARENA_ARRAY(arena, Datum, count);
    struct json_object_iterator member = json_object_iter_begin(json);
    for (size_t i = 0; i < count; i += 2) {
        items[i] = string_of(arena, str_from(json_object_iter_peek_name(&member)));
        items[i + 1] = datum_of(arena, json_object_iter_peek_value(&member));
        json_object_iter_next(&member);
    }
    return (Datum){.kind = DATUM_DICT, .list = {items, count}};
}

static Datum datum_of(Arena *arena, json_object *json) {
    switch (json_object_get_type(json)) {
    case json_type_boolean:
        return (Datum){.kind = DATUM_BOOL, .boolean = json_object_get_boolean(json) != 0};
    case json_type_double:
        return (Datum){.kind = DATUM_FLOAT, .real = json_object_get_double(json)};
    case json_type_int:
        return json_object_get_int64(json) == INT64_MAX
                   ? datum_unsigned(json_object_get_uint64(json))
                   : (Datum){.kind = DATUM_INT, .integer = json_object_get_int64(json)};
    case json_type_string:
        return string_of(
            arena, (Str){json_object_get_string(json), (size_t)json_object_get_string_len(json)});
    case json_type_array:
        return list_of(arena, json);
    case json_type_object:
        return dict_of(arena, json);
    default:
        return (Datum){.kind = DATUM_NULL};
    }
}

// Gives the fault, if any, and its offset. Either way, the caller releases `json`.
static const char *parse(Str text, int flags, json_object **json, size_t *offset) {
    json_tokener *tokener = json_tokener_new_ex(MAX_DEPTH);
    if (!tokener) {
        fatal("spvgen: error: out of memory\n");
    }
    json_tokener_set_flags(tokener, flags);
    *json = json_tokener_parse_ex(tokener, text.len > 0 ? text.ptr : "", (int)text.len);
    size_t end = json_tokener_get_parse_end(tokener);
    if (json_tokener_get_error(tokener) == json_tokener_continue) {
        *json = json_tokener_parse_ex(tokener, "", 1); // a NUL says that no more will come
    }
    enum json_tokener_error error = json_tokener_get_error(tokener);
    if (error == json_tokener_success && end < text.len) {
        error = json_tokener_error_parse_unexpected;
    }
    *offset = end < text.len || end == 0 ? end : text.len - 1;
    json_tokener_free(tokener);
    return error == json_tokener_success ? NULL : json_tokener_error_desc(error);
}

const char *datum_parse_json(Arena *arena, const char *path, Str text, Datum *datum, Loc *fault) {
    *fault = FILE_LOC(path);
    if (text.len >= INT_MAX) {
        return "it is too large";
    }
    // In strict mode, json-c 0.18 takes any byte past ASCII for a control character. So the syntax
    // is checked with those bytes masked, and if there were any, the text itself is read after.
    Buf ascii = {0};
    buf_add(&ascii, text);
    for (size_t i = 0; i < text.len; i++) {
        if ((unsigned char)text.ptr[i] >= 0x80) {
            ascii.data[i] = '?';
        }
    }
    json_object *json = NULL;
    size_t offset = 0;
    const char *error = parse(buf_str(&ascii), JSON_TOKENER_STRICT, &json, &offset);
    if (!error && !str_equal(buf_str(&ascii), text)) {
        json_object_put(json);
        error = parse(text, JSON_TOKENER_VALIDATE_UTF8, &json, &offset);
    }
    if (error) {
        *fault = source_locate(path, text, offset);
    } else {
        *datum = datum_of(arena, json);
    }
    json_object_put(json);
    buf_free(&ascii);
    return error;
}
