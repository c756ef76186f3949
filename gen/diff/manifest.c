// JSON is read with libyaml, which we link anyway: a manifest is also a YAML document.
#include "diff/manifest.h"

#include "base/json.h"
#include "emit/manifest.h"
#include "os/os.h"
#include "source/source.h"

#include <stdlib.h>
#include <string.h>
#include <yaml.h>

enum { READABLE_FORMAT = 1, MAX_BYTES = 1 << 30, MAX_DEPTH = 256, ESCAPE_LENGTH = 6 };

typedef struct Reader {
    Arena *arena;
    const char *path;
    Diags *diags;
    yaml_parser_t parser;
    yaml_event_t event; // YAML_NO_EVENT after a failure
    uint32_t last_line; // libyaml places the end of the text after it
    bool failed;
} Reader;

static void fail_at(Reader *reader, yaml_mark_t mark, const char *cause) {
    if (!reader->failed) {
        uint32_t line = mark.line < reader->last_line ? (uint32_t)mark.line + 1 : reader->last_line;
        diag_error(reader->diags, (Loc){reader->path, line, 0}, "this is not a manifest: %s",
                   cause);
    }
    reader->failed = true;
    yaml_event_delete(&reader->event);
}

static void fail(Reader *reader, const char *cause) {
    fail_at(reader, reader->event.start_mark, cause);
}

static void advance(Reader *reader) {
    yaml_event_delete(&reader->event);
    if (!reader->failed && !yaml_parser_parse(&reader->parser, &reader->event)) {
        fail_at(reader, reader->parser.problem_mark,
                reader->parser.problem ? reader->parser.problem : "out of memory");
    }
}

static bool accept(Reader *reader, yaml_event_type_t type) {
    bool found = reader->event.type == type;
    if (found) {
        advance(reader);
    }
    return found;
}

static void expect(Reader *reader, yaml_event_type_t type, const char *cause) {
    if (!accept(reader, type)) {
        fail(reader, cause);
    }
}

static bool more_before(Reader *reader, yaml_event_type_t end) {
    return !accept(reader, end) && !reader->failed;
}

static Str scalar(const Reader *reader) {
    return (Str){(const char *)reader->event.data.scalar.value, reader->event.data.scalar.length};
}

static const char *read_scalar(Reader *reader, const char *cause) {
    bool found = reader->event.type == YAML_SCALAR_EVENT;
    const char *text = found ? str_copy(reader->arena, scalar(reader)) : "";
    expect(reader, YAML_SCALAR_EVENT, cause);
    return text;
}

static const char *read_value(Reader *reader, int depth);

static int compare_texts(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

// An object's members are sorted, since their order means nothing. A scalar is a list of itself.
static StringList read_items(Reader *reader, int depth) {
    StringList items = {0};
    if (accept(reader, YAML_MAPPING_START_EVENT)) {
        while (more_before(reader, YAML_MAPPING_END_EVENT)) {
            const char *key = read_scalar(reader, "a key is not a string");
            const char *value = read_value(reader, depth + 1);
            VEC_PUSH(reader->arena, &items, str_format(reader->arena, "%s: %s", key, value));
        }
        if (items.count > 0) {
            qsort(items.items, items.count, sizeof *items.items, compare_texts);
        }
        return items;
    }
    bool is_list = accept(reader, YAML_SEQUENCE_START_EVENT);
    while (is_list ? more_before(reader, YAML_SEQUENCE_END_EVENT) : items.count == 0) {
        const char *value = read_value(reader, depth + 1);
        VEC_PUSH(reader->arena, &items, value);
    }
    return items;
}

static const char *read_value(Reader *reader, int depth) {
    Buf text = {0};
    yaml_event_type_t type = reader->event.type;
    if (depth > MAX_DEPTH) {
        fail(reader, "it is nested too deeply");
    } else if (type == YAML_MAPPING_START_EVENT || type == YAML_SEQUENCE_START_EVENT) {
        StringList items = read_items(reader, depth);
        buf_add_char(&text, type == YAML_MAPPING_START_EVENT ? '{' : '[');
        for (size_t i = 0; i < items.count; i++) {
            buf_printf(&text, "%s%s", i ? ", " : "", items.items[i]);
        }
        buf_add_char(&text, type == YAML_MAPPING_START_EVENT ? '}' : ']');
    } else if (type != YAML_SCALAR_EVENT) {
        fail(reader, "it is not JSON");
    } else {
        if (reader->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE) {
            buf_add(&text, scalar(reader));
        } else {
            json_string(&text, NULL, scalar(reader));
        }
        advance(reader);
    }
    return buf_finish(&text, reader->arena).ptr;
}

static void read_shader(Reader *reader, Manifest *manifest) {
    ManifestShader *shader = ARENA_NEW(reader->arena, ManifestShader);
    shader->template_name = "";
    yaml_mark_t start = reader->event.start_mark;
    expect(reader, YAML_MAPPING_START_EVENT, "a shader is not an object");
    while (more_before(reader, YAML_MAPPING_END_EVENT)) {
        const char *key = read_scalar(reader, "a key is not a string");
        if (strcmp(key, "name") == 0) {
            shader->name = read_scalar(reader, "a shader's name is not a string");
        } else {
            if (strcmp(key, "template") == 0 && reader->event.type == YAML_SCALAR_EVENT) {
                shader->template_name = str_copy(reader->arena, scalar(reader));
            }
            ManifestField field = {key, read_items(reader, 0)};
            VEC_PUSH(reader->arena, &shader->fields, field);
        }
    }
    if (!shader->name) {
        fail_at(reader, start, "a shader has no name");
    } else if (map_get(&manifest->by_name, str_from(shader->name))) {
        fail_at(reader, start, "two shaders have one name");
    } else if (manifest_items(shader, "hash").count == 0 &&
               manifest_items(shader, "missing_extension").count == 0) {
        fail_at(reader, start, "a shader has no hash");
    } else {
        map_put(reader->arena, &manifest->by_name, str_from(shader->name), shader);
        VEC_PUSH(reader->arena, &manifest->shaders, shader);
    }
}

static void read_format(Reader *reader) {
    Loc loc = {reader->path, (uint32_t)reader->event.start_mark.line + 1, 0};
    const char *format = read_scalar(reader, "its format is not a number");
    if (!reader->failed && strcmp(format, str_format(reader->arena, "%d", READABLE_FORMAT)) != 0) {
        diag_error(reader->diags, loc,
                   "this manifest has format %s, and this spvgen reads format %d", format,
                   READABLE_FORMAT);
        reader->failed = true;
    }
}

static void read_document(Reader *reader, Manifest *manifest) {
    bool has_format = false;
    bool has_shaders = false;
    advance(reader);
    expect(reader, YAML_STREAM_START_EVENT, "it is empty");
    expect(reader, YAML_DOCUMENT_START_EVENT, "it is empty");
    expect(reader, YAML_MAPPING_START_EVENT, "it is not a JSON object");
    while (more_before(reader, YAML_MAPPING_END_EVENT)) {
        const char *key = read_scalar(reader, "a key is not a string");
        if (strcmp(key, "format") == 0) {
            has_format = true;
            read_format(reader);
        } else if (strcmp(key, "shaders") == 0 || strcmp(key, "left_out") == 0) {
            has_shaders |= strcmp(key, "shaders") == 0;
            expect(reader, YAML_SEQUENCE_START_EVENT, "its shaders are not a list");
            while (more_before(reader, YAML_SEQUENCE_END_EVENT)) {
                read_shader(reader, manifest);
            }
        } else {
            read_items(reader, 0);
        }
    }
    expect(reader, YAML_DOCUMENT_END_EVENT, "text follows its end");
    expect(reader, YAML_STREAM_END_EVENT, "text follows its end");
    if (!has_format || !has_shaders) {
        fail_at(reader, (yaml_mark_t){0}, "it lacks \"format\" or \"shaders\"");
    }
}

// The value of the \uXXXX that `text` starts with, or 0.
static uint32_t escaped_unit(Str text) {
    char digits[5] = {0};
    if (text.len < ESCAPE_LENGTH || !str_starts_with(text, "\\u")) {
        return 0;
    }
    memcpy(digits, text.ptr + 2, 4);
    return (uint32_t)strtoul(digits, NULL, 16);
}

// YAML refuses these where JSON allows them raw, or takes them for line ends.
static bool must_be_escaped(uint32_t code) {
    return (code >= 0x7F && code <= 0x9F) || code == 0x2028 || code == 0x2029 || code == 0xFEFF ||
           code == 0xFFFE || code == 0xFFFF;
}

// Besides those characters, YAML differs in having no surrogate pairs.
static Buf json_as_yaml(Str json) {
    Buf yaml = {0};
    while (json.len > 0) {
        size_t length = 0;
        while (length < json.len && json.ptr[length] != '\\' &&
               (unsigned char)json.ptr[length] < 0x7F) {
            length++;
        }
        uint32_t code = 0;
        uint32_t high = escaped_unit(json) - 0xD800;
        uint32_t low = high < 0x400 ? escaped_unit(str_skip(json, ESCAPE_LENGTH)) - 0xDC00 : high;
        if (low < 0x400) {
            buf_add_code_point(&yaml, 0x10000 + (high << 10) + low);
            length = (size_t)2 * ESCAPE_LENGTH;
        } else if (length == 0 && utf8_decode(json, &code) > 0 && must_be_escaped(code)) {
            buf_printf(&yaml, "\\u%04x", (unsigned)code);
            length = utf8_decode(json, &code);
        } else {
            length += length > 0 ? 0 : code == '\\' && json.len > 1 ? 2 : 1;
            buf_add_bytes(&yaml, json.ptr, length);
        }
        json = str_skip(json, length);
    }
    buf_add_char(&yaml, '\n');
    return yaml;
}

bool manifest_parse(Arena *arena, const char *path, Str json, Manifest *manifest, Diags *diags) {
    *manifest = (Manifest){0};
    Reader reader = {.arena = arena, .path = path, .diags = diags};
    reader.last_line = source_locate(path, json, json.len > 0 ? json.len - 1 : 0).line;
    if (!yaml_parser_initialize(&reader.parser)) {
        diag_error(diags, FILE_LOC(path), "out of memory");
        return false;
    }
    Buf text = json_as_yaml(json);
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)text.data, text.len);
    read_document(&reader, manifest);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    buf_free(&text);
    return !reader.failed;
}

bool manifest_read(Arena *arena, const char *path, Manifest *manifest, Diags *diags) {
    Arena scratch = {0};
    Str json;
    bool read = os_read_file(&scratch, path, MAX_BYTES, &json, NULL);
    if (!read) {
        diag_error(diags, FILE_LOC(path), "cannot read it: %s", os_error_text());
    }
    read = read && source_decode(&scratch, path, json, &json, diags) &&
           manifest_parse(arena, path, json, manifest, diags);
    arena_free(&scratch);
    return read;
}

bool manifest_of_workspace(Arena *arena, Workspace *workspace, Manifest *manifest) {
    EmitRequest request = workspace_emit_request(workspace);
    Buf json = {0};
    manifest_render(&json, "shaders", &request);
    bool parsed =
        manifest_parse(arena, "the manifest", buf_str(&json), manifest, &workspace->diags);
    buf_free(&json);
    return parsed;
}

const ManifestField *manifest_field(const ManifestShader *shader, const char *key) {
    for (size_t i = 0; i < shader->fields.count; i++) {
        if (strcmp(shader->fields.items[i].key, key) == 0) {
            return &shader->fields.items[i];
        }
    }
    return NULL;
}

StringList manifest_items(const ManifestShader *shader, const char *key) {
    const ManifestField *field = manifest_field(shader, key);
    return field ? field->items : (StringList){0};
}
