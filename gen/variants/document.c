// From libyaml's events to a tree of nodes.
#include "source/source.h"
#include "variants/bounds.h"
#include "variants/node.h"

#include <string.h>
#include <yaml.h>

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
