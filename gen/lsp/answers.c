// The answers to an editor's questions about a document.
#include "lsp/builtins.h"
#include "lsp/names.h"

#include "base/json.h"
#include "base/path.h"
#include "source/source.h"

#include <ctype.h>
#include <string.h>

enum { VALUES_SHOWN = 12, LINES_SHOWN = 24 };

static TextRange range_in(const Query *query, const Scan *scan, Str part) {
    return lines_range(&scan->lines, query->server->client.encoding, part);
}

static void write_location(Query *query, const char *key, Meaning meaning) {
    json_begin_object(query->out, key);
    json_text(query->out, "uri", uri_of(query->server, query->arena, meaning.path, meaning.place));
    range_write(query->out, "range", range_in(query, meaning.scan, meaning.name));
    json_end_object(query->out);
}

// With single spaces for its line ends, indents and comments.
static Str on_one_line(Arena *arena, Str text) {
    Buf line = {0};
    GlslLexer lexer = {.text = text};
    const char *last_end = NULL;
    for (GlslToken token; glsl_next_code(&lexer, &token); last_end = text.ptr + lexer.at) {
        bool is_apart = last_end && last_end != token.text.ptr && last_end[-1] != '(';
        buf_add_text(&line, is_apart ? " " : "");
        buf_add(&line, token.text);
    }
    return buf_finish(&line, arena);
}

// Definitions

// The file that an #include line asks for, if the cursor is on one.
static const ReadFile *included_at(Cursor cursor) {
    uint32_t line = scan_line_of(cursor.file->scan, cursor.at);
    const Expansion *expansion = cursor.file->expansion;
    Directives lists[] = {cursor.file->scan->directives, cursor.file->directives};
    for (size_t k = 0; k < 1U + (expansion != NULL); k++) {
        for (size_t i = 0; i < lists[k].count; i++) {
            const Directive *directive = &lists[k].items[i];
            uint32_t at = directive->first_line;
            at = k > 0 && at < expansion->line_count ? expansion->source_lines[at] - 1 : at;
            const ReadFile *file = directive->kind == DIRECTIVE_INCLUDE && at == line
                                       ? reading_include(cursor.reading, cursor.file, directive)
                                       : NULL;
            if (file) {
                return file;
            }
        }
    }
    return NULL;
}

void answer_definition(Query *query) {
    Cursor cursor = cursor_of_query(query);
    Meanings meanings = find_meanings(cursor);
    const ReadFile *header = meanings.count == 0 ? included_at(cursor) : NULL;
    if (header) {
        Str start = {header->scan->lines.text.ptr, 0};
        VEC_PUSH(query->arena, &meanings,
                 (Meaning){header->path, header->place, header->scan, .name = start});
    }
    json_begin_list(query->out, NULL);
    for (size_t i = 0; i < meanings.count; i++) {
        write_location(query, NULL, meanings.items[i]);
    }
    json_end_list(query->out);
}

// References

typedef struct Search {
    Query *query;
    Str name;
    bool is_python;
    Meanings meanings;
    Map searched; // by place
} Search;

// The branches of an #if may each declare a name, and then all of them are meant. A parameter is
// set in many places of its YAML file.
static bool is_sought(const Search *search, Meanings found) {
    for (size_t i = 0; i < found.count; i++) {
        for (size_t k = 0; k < search->meanings.count; k++) {
            const Symbol *a = found.items[i].symbol;
            const Symbol *b = search->meanings.items[k].symbol;
            bool are_twins = a && b ? a->is_global && b->is_global &&
                                          (a->kind != SYMBOL_FUNCTION || a->is_prototype)
                                    : a == b;
            if (found.items[i].name.ptr == search->meanings.items[k].name.ptr ||
                (are_twins && hash_equal(found.items[i].place, search->meanings.items[k].place))) {
                return true;
            }
        }
    }
    return found.count + search->meanings.count == 0; // a built-in
}

static void search_file(Search *search, Reading *reading, ReadFile *file) {
    Query *query = search->query;
    if (map_get(&search->searched, hash_as_key(&file->place))) {
        return;
    }
    Hash *place = arena_copy(query->arena, &file->place, sizeof *place);
    map_put(query->arena, &search->searched, hash_as_key(place), place);
    const Scan *scan = file->scan;
    bool wants_declarations = json_true_at(query->parameters, "context.includeDeclaration");
    Str rest = scan->lines.text;
    for (size_t at; (at = str_find(rest, search->name)) != STR_NOT_FOUND;) {
        Str word = scan_word_at(scan, rest.ptr + at);
        rest = str_skip(rest, at + search->name.len);
        size_t token = scan_token_before(scan, word.ptr);
        bool is_python = scan_python_at(scan, word.ptr).len > 0;
        bool is_code = token != SIZE_MAX && scan->tokens.items[token].ptr == word.ptr;
        if (word.len != search->name.len || (search->is_python ? !is_python : !is_code)) {
            continue;
        }
        Meanings found = find_meanings((Cursor){reading, file, word.ptr});
        bool declares = found.count > 0 && found.items[0].name.ptr == word.ptr;
        if (is_sought(search, found) && (wants_declarations || !declares)) {
            write_location(query, NULL, (Meaning){file->path, file->place, scan, .name = word});
        }
    }
}

// A header is searched as the first shader has it that also sees the declaration.
static void search_shader(Search *search, const Variant *variant, Arena *scratch) {
    const char *path = variant->source->path;
    Reading *reading = reading_make(search->query, scratch, variant, path, NULL);
    (void)reading_complete(reading, path);
    bool may_use = search->is_python || search->meanings.count == 0;
    for (size_t i = 0; i < search->meanings.count; i++) {
        const Meaning *meaning = &search->meanings.items[i];
        may_use |=
            !meaning->symbol || map_get(&reading->files_by_place, hash_as_key(&meaning->place));
    }
    for (size_t i = 0; may_use && i < reading->files.count; i++) {
        search_file(search, reading, reading->files.items[i]);
    }
}

void answer_references(Query *query) {
    Cursor cursor = cursor_of_query(query);
    Str word = scan_word_at(cursor.file->scan, cursor.at);
    Search search = {query, word, scan_python_at(cursor.file->scan, word.ptr).len > 0,
                     .meanings = find_meanings(cursor)};
    const Symbol *symbol = search.meanings.count > 0 ? search.meanings.items[0].symbol : NULL;
    bool is_local = symbol && symbol->scope.len > 0;
    json_begin_list(query->out, NULL);
    if (str_is_identifier(word)) {
        search_file(&search, cursor.reading, cursor.file);
    }
    if (str_is_identifier(word) && !is_local) {
        for (size_t i = 0; i < cursor.reading->files.count; i++) {
            search_file(&search, cursor.reading, cursor.reading->files.items[i]);
        }
        const Variants *variants = &query->document->project->workspace->variants;
        Map sources = {0};
        Arena scratch = {0};
        for (const Variant *v = variants->items; v && v < variants->items + variants->count; v++) {
            if (v->is_shader && !v->source->is_spirv &&
                !map_get(&sources, str_from(v->source->path))) {
                map_put(query->arena, &sources, str_from(v->source->path), v);
                search_shader(&search, v, &scratch);
                arena_reset(&scratch);
            }
        }
        arena_free(&scratch);
    }
    json_end_list(query->out);
}

// Hover

// All of the user's text goes in a fence that it cannot close, and so stays text.
static void add_block(const Query *query, Buf *out, const char *language, Str text) {
    size_t fence = 3;
    for (size_t i = 0, run = 0; i < text.len; i++) {
        run = text.ptr[i] == '`' ? run + 1 : 0;
        fence = run < fence ? fence : run + 1;
    }
    fence = query->server->client.takes_markdown ? fence : 0;
    for (int side = 0; side < 2; side++) {
        memset(buf_reserve(out, fence + 1), '`', fence);
        out->len += fence;
        buf_printf(out, "%s%s", side == 0 && fence ? language : "", side || fence ? "\n" : "");
        for (size_t count = 0; side == 0 && text.len > 0; count++) {
            Str line = STR("...");
            if (count < LINES_SHOWN) {
                (void)str_next_line(&text, &line);
            } else {
                text.len = 0;
            }
            buf_printf(out, "%.*s\n", STR_ARG(line));
        }
    }
}

// The comment that ends on the line above.
static Str comment_above(Meaning meaning) {
    const Lines *lines = &meaning.scan->lines;
    const char *start = meaning.symbol->head.ptr;
    uint32_t line =
        scan_line_of(meaning.scan, part_reaches(lines->text, start) ? start : meaning.name.ptr);
    const char *end = lines_get(lines, line).ptr;
    start = end;
    for (uint32_t first = line; first-- > 0 && line - first < LINES_SHOWN;) {
        Str text = str_trim(lines_get(lines, first));
        if (!str_starts_with(text, "//") && !str_starts_with(text, "/*") &&
            !str_starts_with(text, "*") && !str_starts_with(text, "# ")) {
            break;
        }
        start = text.ptr;
    }
    return (Str){start, (size_t)(end - start)};
}

static void describe_meaning(const Query *query, Meaning meaning, Buf *out) {
    const Symbol *symbol = meaning.symbol;
    Str text = symbol->kind == SYMBOL_STRUCT ? symbol->whole : symbol->head;
    Str comment = symbol->kind == SYMBOL_PARAMETER ? STR("") : comment_above(meaning);
    add_block(query, out, symbol->kind >= SYMBOL_PYTHON_FUNCTION ? "python" : "glsl",
              str_from(str_format(query->arena, "%.*s%.*s", STR_ARG(comment), STR_ARG(text))));
}

// What a variant makes of the thing under the cursor, or NULL if it leaves that out.
typedef const char *Valuer(Cursor cursor, Str subject, const Variant *variant, Arena *arena);

static const char *value_of_parameter(Cursor cursor, Str name, const Variant *variant,
                                      Arena *arena) {
    (void)cursor;
    const Parameter *parameter = variant_parameter(variant, name);
    return parameter ? datum_brief(arena, &parameter->value).ptr : NULL;
}

// The template is expanded with marks around the substitution, so that its loops, variables and
// counters are what they really are.
static const char *value_of_substitution(Cursor cursor, Str substitution, const Variant *variant,
                                         Arena *arena) {
    Str text = cursor.file->scan->lines.text;
    const char *marked =
        str_format(arena, "%.*s\1%.*s\2%s", (int)(substitution.ptr - text.ptr), text.ptr,
                   STR_ARG(substitution), substitution.ptr + substitution.len);
    const Expansion *expansion =
        reading_expand(cursor.reading->query, arena, variant, str_from(marked));
    Buf values = {0};
    size_t count = 0;
    for (const char *at = expansion ? expansion->text.ptr : "";
         count < VALUES_SHOWN && (at = strchr(at, '\1')) != NULL; at++) {
        Str value = str_trim((Str){at + 1, strcspn(at + 1, "\2")});
        buf_printf(&values, "%s%.*s", count++ > 0 ? ", then " : "", STR_ARG(value));
    }
    const char *value = buf_finish(&values, arena).ptr;
    return count > 0 ? value : NULL;
}

static const char *value_of_macro(Cursor cursor, Str name, const Variant *variant, Arena *arena) {
    Stop stop = {cursor.file->place, scan_line_of(cursor.file->scan, cursor.at)};
    const Reading *reading =
        reading_make(cursor.reading->query, arena, variant, cursor.file->path, &stop);
    const Macro *macro = reading_macro(reading, name);
    return !reading->has_stopped ? NULL
           : !macro              ? "(not defined)"
                                 : reading_substitute(reading, macro->rest).ptr;
}

typedef struct Tally {
    const char *value;
    const char *example;
    size_t count;
} Tally;

static void describe_values(Cursor cursor, Str subject, Valuer *value_of, Buf *out) {
    const Query *query = cursor.reading->query;
    StringList names = sample_variants(query);
    VEC(Tally *) tallies = {0};
    Map by_value = {0};
    Arena scratch = {0};
    for (size_t i = 0; i < names.count; i++) {
        const Variant *variant = variant_of(query, names.items[i]);
        const char *value = variant ? value_of(cursor, subject, variant, &scratch) : NULL;
        value = !value ? "(left out)" : value[0] ? value : "(empty)";
        Tally *tally = map_get(&by_value, str_from(value));
        if (!tally) {
            tally = ARENA_NEW(query->arena, Tally);
            *tally = (Tally){str_copy(query->arena, str_from(value)), names.items[i], 0};
            map_put(query->arena, &by_value, str_from(tally->value), tally);
            VEC_PUSH(query->arena, &tallies, tally);
        }
        tally->count++;
        arena_reset(&scratch);
    }
    arena_free(&scratch);
    Buf text = {0};
    size_t total = query->document->variants.count;
    buf_printf(&text, "// %.*s", STR_ARG(subject));
    if (names.count < total) {
        buf_printf(&text, " in %zu of the %zu variants", names.count, total);
    }
    for (size_t i = 0; i < tallies.count && i < VALUES_SHOWN; i++) {
        const Tally *tally = tallies.items[i];
        buf_printf(&text, "\n%s  // %s", tally->value, tally->example);
        buf_printf(&text, "%s", i == 0 ? " (chosen)" : "");
        if (tally->count > 1) {
            buf_printf(&text, " and %zu more", tally->count - 1);
        }
    }
    if (tallies.count > VALUES_SHOWN) {
        buf_printf(&text, "\n// and %zu more values", tallies.count - VALUES_SHOWN);
    }
    if (names.count > 0) {
        add_block(query, out, "glsl", buf_str(&text));
    }
    buf_free(&text);
}

// Whether it is a macro that may differ between variants, or stands for more than meets the eye.
static bool is_macro_of_interest(Cursor cursor, Str name) {
    const Reading *reading = cursor.reading;
    const Macro *macro = reading_macro(reading, name);
    size_t definitions = 0;
    bool is_plain = macro && !macro->origin.path;
    for (size_t i = 0; i < reading->files.count; i++) {
        for (const Symbol *symbol = map_get(&reading->files.items[i]->scan->by_name, name); symbol;
             symbol = symbol->namesake) {
            definitions += symbol->kind == SYMBOL_MACRO;
            is_plain &= symbol->kind != SYMBOL_MACRO || !str_contains(symbol->whole, "${");
        }
    }
    is_plain =
        is_plain && definitions == 1 &&
        (str_starts_with(macro->rest, "(") || str_equal(reading_substitute(reading, macro->rest),
                                                        on_one_line(reading->arena, macro->rest)));
    // In a condition, it may be one that only other variants are given.
    Str line =
        str_trim(lines_get(&cursor.file->scan->lines, scan_line_of(cursor.file->scan, cursor.at)));
    bool is_tested = (str_starts_with(line, "#if") || str_starts_with(line, "#elif")) &&
                     name.ptr > line.ptr + 1 && !str_is(name, "defined");
    return (macro || definitions > 0 || is_tested) && !is_plain;
}

void answer_hover(Query *query) {
    Cursor cursor = cursor_of_query(query);
    const Scan *scan = cursor.file->scan;
    const Variant *variant = cursor.reading->variant;
    Str word = scan_word_at(scan, cursor.at);
    Str python = scan_python_at(scan, cursor.at);
    Meanings meanings = find_meanings(cursor);
    Buf text = {0};
    for (size_t i = 0; i < meanings.count && i < VALUES_SHOWN; i++) {
        if (meanings.items[i].symbol) {
            describe_meaning(query, meanings.items[i], &text);
        }
    }
    size_t token = scan_token_before(scan, word.ptr);
    bool is_glsl_name = str_is_identifier(word) && python.len == 0 && token != SIZE_MAX &&
                        scan->tokens.items[token].ptr == word.ptr;
    BuiltIns built_ins =
        meanings.count == 0 && word.len > 0 && (is_glsl_name || python.len > 0)
            ? built_ins_find(query->arena, python.len ? LANGUAGE_PYTHON : LANGUAGE_GLSL, word)
            : (BuiltIns){0};
    for (size_t i = 0; i < built_ins.count; i++) {
        const BuiltIn *built_in = &built_ins.items[i];
        if (built_in->name.len == word.len && built_in->meaning) {
            add_block(query, &text, "glsl",
                      str_from(str_format(query->arena, "// %s\n%s", built_in->meaning,
                                          built_in->declaration.ptr)));
        }
    }
    bool is_own_template = variant && cursor.file == cursor.reading->files.items[0];
    if (python.len > 0 && variant && variant_parameter(variant, word) &&
        python.len != word.len + strlen("${}")) {
        describe_values(cursor, word, value_of_parameter, &text);
    }
    if (str_starts_with(python, "${") && is_own_template) {
        describe_values(cursor, python, value_of_substitution, &text);
    } else if (is_glsl_name && is_macro_of_interest(cursor, word)) {
        describe_values(cursor, word, value_of_macro, &text);
    }
    if (text.len == 0) {
        json_null(query->out, NULL);
        return;
    }
    json_begin_object(query->out, NULL);
    json_begin_object(query->out, "contents");
    json_text(query->out, "kind", query->server->client.takes_markdown ? "markdown" : "plaintext");
    json_string(query->out, "value", str_trim(buf_str(&text)));
    json_end_object(query->out);
    range_write(query->out, "range", range_in(query, scan, word.len > 0 ? word : python));
    json_end_object(query->out);
    buf_free(&text);
}

// Signature help

// Returns how many parameters it has.
static size_t write_signature(Query *query, Str declaration, Str name) {
    Buf *out = query->out;
    Str label = on_one_line(query->arena, declaration);
    const char *start = strstr(label.ptr, str_format(query->arena, "%.*s(", STR_ARG(name)));
    start = start ? start + name.len : strchr(label.ptr, '(');
    const char *at = start ? start + 1 : "";
    size_t count = 0;
    json_begin_object(out, NULL);
    json_begin_list(out, "parameters");
    for (size_t depth = 1; *at && depth > 0; at++) {
        depth += *at == '(' || *at == '[';
        depth -= *at == ')' || *at == ']';
        if ((depth == 0 && at > start + 1) || (depth == 1 && *at == ',')) {
            json_begin_object(out, NULL);
            json_string(out, "label", str_trim((Str){start + 1, (size_t)(at - start) - 1}));
            json_end_object(out);
            start = at;
            count++;
        }
    }
    json_end_list(out);
    json_string(out, "label", count > 0 ? (Str){label.ptr, (size_t)(at - label.ptr)} : label);
    json_end_object(out);
    return count;
}

void answer_signature(Query *query) {
    Cursor cursor = cursor_of_query(query);
    size_t argument;
    Str name = find_call(cursor, &argument);
    bool is_python = scan_python_at(cursor.file->scan, cursor.at).len > 0;
    Meanings meanings =
        is_python ? find_python_meanings(cursor, name) : find_globals(cursor.reading, name);
    VEC(Str) declarations = {0};
    for (size_t i = 0; i < meanings.count; i++) {
        const Symbol *symbol = meanings.items[i].symbol;
        if (symbol && (symbol->kind == SYMBOL_FUNCTION || symbol->kind == SYMBOL_PYTHON_FUNCTION ||
                       (symbol->kind == SYMBOL_MACRO && count_parameters(symbol) > 0))) {
            VEC_PUSH(query->arena, &declarations, symbol->head);
        }
    }
    BuiltIns built_ins =
        built_ins_find(query->arena, is_python ? LANGUAGE_PYTHON : LANGUAGE_GLSL, name);
    for (size_t i = 0; i < built_ins.count; i++) {
        if (built_ins.items[i].name.len == name.len && built_ins.items[i].meaning) {
            VEC_PUSH(query->arena, &declarations, built_ins.items[i].declaration);
        }
    }
    if (declarations.count == 0) {
        json_null(query->out, NULL);
        return;
    }
    size_t active = SIZE_MAX;
    json_begin_object(query->out, NULL);
    json_begin_list(query->out, "signatures");
    for (size_t i = 0; i < declarations.count; i++) {
        bool is_long_enough = write_signature(query, declarations.items[i], name) > argument;
        active = is_long_enough && i < active ? i : active;
    }
    json_end_list(query->out);
    json_count(query->out, "activeSignature", active == SIZE_MAX ? 0 : active);
    json_count(query->out, "activeParameter", argument);
    json_end_object(query->out);
}

// Completion

// The protocol's numbers.
typedef enum ItemKind {
    ITEM_FUNCTION = 3,
    ITEM_FIELD = 5,
    ITEM_VARIABLE = 6,
    ITEM_KEYWORD = 14,
    ITEM_FILE = 17,
    ITEM_FOLDER = 19,
    ITEM_CONSTANT = 21,
    ITEM_STRUCT = 22,
} ItemKind;

static const struct {
    ItemKind item;
    int in_outline;
} kind_numbers[] = {
    [SYMBOL_FUNCTION] = {ITEM_FUNCTION, 12},
    [SYMBOL_MACRO] = {ITEM_CONSTANT, 14},
    [SYMBOL_STRUCT] = {ITEM_STRUCT, 23},
    [SYMBOL_MEMBER] = {ITEM_FIELD, 8},
    [SYMBOL_VARIABLE] = {ITEM_VARIABLE, 13},
    [SYMBOL_PARAMETER] = {ITEM_VARIABLE, 13},
    [SYMBOL_PYTHON_FUNCTION] = {ITEM_FUNCTION, 12},
    [SYMBOL_PYTHON_VARIABLE] = {ITEM_VARIABLE, 13},
};

typedef struct Completer {
    Query *query;
    Cursor cursor;
    Str typed;
    bool replaces_typed; // the editor's idea of a word would be another
    Map offered;
} Completer;

// Editors match the typed letters in order, and in either case.
static bool may_match(Str typed, Str name) {
    size_t matched = 0;
    for (size_t i = 0; i < name.len && matched < typed.len; i++) {
        matched +=
            tolower((unsigned char)name.ptr[i]) == tolower((unsigned char)typed.ptr[matched]);
    }
    return matched == typed.len;
}

static void offer(Completer *completer, Str name, ItemKind kind, Str detail) {
    enum { LONGEST_DETAIL = 160 };
    Query *query = completer->query;
    Buf *out = query->out;
    if (!may_match(completer->typed, name) || map_get(&completer->offered, name) ||
        name.ptr == completer->typed.ptr || memchr(name.ptr, '$', name.len)) {
        return;
    }
    map_put(query->arena, &completer->offered, name, completer);
    json_begin_object(out, NULL);
    json_string(out, "label", name);
    json_int(out, "kind", kind);
    if (detail.len > 0) {
        detail.len = detail.len < LONGEST_DETAIL ? detail.len : LONGEST_DETAIL;
        json_string(out, "detail", on_one_line(query->arena, detail));
    }
    if (completer->replaces_typed) {
        json_begin_object(out, "textEdit");
        range_write(out, "range", range_in(query, completer->cursor.file->scan, completer->typed));
        json_string(out, "newText", name);
        json_end_object(out);
    }
    json_end_object(out);
}

static void offer_symbol(Completer *completer, const Symbol *symbol) {
    offer(completer, symbol->name, kind_numbers[symbol->kind].item, symbol->head);
}

static void offer_built_ins(Completer *completer, Language language) {
    BuiltIns built_ins = built_ins_find(completer->query->arena, language, STR(""));
    for (size_t i = 0; i < built_ins.count; i++) {
        Str declaration = built_ins.items[i].declaration;
        offer(completer, built_ins.items[i].name,
              declaration.len == 0              ? ITEM_KEYWORD
              : str_ends_with(declaration, ")") ? ITEM_FUNCTION
                                                : ITEM_VARIABLE,
              declaration);
    }
}

// `written` is the path so far.
static void offer_headers(Completer *completer, Str written) {
    Arena *arena = completer->query->arena;
    Workspace *workspace = completer->query->document->project->workspace;
    const char *path = str_copy(arena, written);
    completer->typed = str_skip(written, (size_t)(path_file_name(path) - path));
    completer->replaces_typed = true;
    StringList directories = workspace->inputs.include_directories;
    for (size_t i = 0; i <= directories.count; i++) {
        const char *start =
            i == 0 ? path_directory(arena, completer->cursor.file->path) : directories.items[i - 1];
        OsEntries entries = {0};
        (void)os_list_directory(arena, path_join(arena, start, path_directory(arena, path)),
                                &entries);
        for (size_t k = 0; k < entries.count; k++) {
            const OsEntry *entry = &entries.items[k];
            if (entry->name[0] != '.' && language_of(entry->name) == LANGUAGE_GLSL) {
                offer(completer, str_from(entry->name),
                      entry->kind == OS_DIRECTORY ? ITEM_FOLDER : ITEM_FILE, STR(""));
            }
        }
    }
    // A search directory's headers are also known by their bare names.
    for (size_t i = 0; completer->typed.len == written.len && i < workspace->variants.count; i++) {
        const Variant *variant = &workspace->variants.items[i];
        if (!variant->is_shader && !variant->source->stands_alone) {
            offer(completer, str_from(variant->file_name), ITEM_FILE, STR(""));
        }
    }
}

static void offer_python(Completer *completer) {
    const Query *query = completer->query;
    const Variant *variant = completer->cursor.reading->variant;
    for (size_t i = 0; variant && i < variant->parameter_count; i++) {
        const Parameter *parameter = &variant->parameters[i];
        offer(completer, parameter->name, ITEM_CONSTANT,
              datum_brief(query->arena, &parameter->value));
    }
    StringList paths = prelude_paths(query);
    VEC_PUSH(query->arena, &paths, completer->cursor.file->path);
    for (size_t i = 0; i < paths.count; i++) {
        for (const Symbol *symbol = scan_of_file(query, paths.items[i])->symbols;
             symbol && symbol->kind >= SYMBOL_PYTHON_FUNCTION; symbol = symbol->next) {
            offer_symbol(completer, symbol);
        }
    }
    offer_built_ins(completer, LANGUAGE_PYTHON);
}

static void offer_members(Completer *completer, size_t dot) {
    Meanings structs = find_structs(completer->cursor, dot - 1);
    for (size_t i = 0; i < structs.count; i++) {
        const Symbol *owner = structs.items[i].symbol;
        for (const Symbol *member = owner->next; member && member->owner == owner;
             member = member->next) {
            offer_symbol(completer, member);
        }
    }
}

static void offer_glsl(Completer *completer) {
    Reading *reading = completer->cursor.reading;
    for (const Symbol *symbol = completer->cursor.file->scan->symbols; symbol;
         symbol = symbol->next) {
        if (part_reaches(symbol->scope, completer->cursor.at)) {
            offer_symbol(completer, symbol);
        }
    }
    for (size_t i = 0; i < 2 * reading->files.count; i++) {
        ReadFile *file = reading->files.items[i / 2];
        const Scan *scan = i % 2 == 0 ? read_file_expanded(reading, file) : file->scan;
        for (const Symbol *symbol = scan ? scan->symbols : NULL; symbol; symbol = symbol->next) {
            if (symbol->is_global && symbol->kind < SYMBOL_PYTHON_FUNCTION) {
                offer_symbol(completer, symbol);
            }
        }
    }
    for (size_t i = 0; i < reading->macros.count; i++) {
        const Macro *macro = reading->macros.items[i];
        if (macro->origin.path) {
            offer(completer, macro->name, ITEM_CONSTANT, macro->rest);
        }
    }
    offer_built_ins(completer, LANGUAGE_GLSL);
}

void answer_completion(Query *query) {
    Cursor cursor = cursor_of_query(query);
    const Scan *scan = cursor.file->scan;
    Str word = scan_word_at(scan, cursor.at);
    Completer completer = {query, cursor, .typed = {word.ptr, (size_t)(cursor.at - word.ptr)}};
    Str line = lines_get(&scan->lines, scan_line_of(scan, cursor.at));
    line.len = (size_t)(cursor.at - line.ptr);
    GlslLexer lexer = {.text = line};
    GlslToken opening;
    size_t before =
        word.ptr > scan->lines.text.ptr ? scan_token_before(scan, word.ptr - 1) : SIZE_MAX;
    json_begin_list(query->out, NULL);
    if (scan_python_at(scan, cursor.at).len > 0) {
        offer_python(&completer);
    } else if (glsl_accept(&lexer, "#") && glsl_accept(&lexer, "include")) {
        if (glsl_next_code(&lexer, &opening)) {
            offer_headers(&completer, str_skip(line, (size_t)(opening.text.ptr - line.ptr) + 1));
        }
    } else if (before != SIZE_MAX && str_is(scan->tokens.items[before], ".")) {
        offer_members(&completer, before);
    } else if (query->document->language == LANGUAGE_GLSL && !str_contains(line, "//") &&
               json_text_at(query->parameters, "context.triggerCharacter").len == 0) {
        offer_glsl(&completer);
    }
    json_end_list(query->out);
}

// The outline

static void write_symbol(Query *query, const Scan *scan, const Symbol *symbol) {
    Buf *out = query->out;
    bool nests = query->server->client.takes_nested_symbols;
    json_begin_object(out, NULL);
    json_string(out, "name", symbol->name);
    json_int(out, "kind", kind_numbers[symbol->kind].in_outline);
    if (!nests) {
        const Document *document = query->document;
        write_location(query, "location",
                       (Meaning){document->path, document->place, scan, .name = symbol->whole});
        json_end_object(out);
        return;
    }
    json_string(out, "detail", symbol->type.ptr ? symbol->type : STR(""));
    range_write(out, "range", range_in(query, scan, symbol->whole));
    range_write(out, "selectionRange", range_in(query, scan, symbol->name));
    json_begin_list(out, "children");
    for (const Symbol *member = symbol->next;
         symbol->kind == SYMBOL_STRUCT && member && member->owner == symbol;
         member = member->next) {
        write_symbol(query, scan, member);
    }
    json_end_list(out);
    json_end_object(out);
}

void answer_outline(Query *query) {
    const Scan *scan = scan_of_file(query, query->document->path);
    json_begin_list(query->out, NULL);
    for (const Symbol *symbol = scan->symbols; symbol; symbol = symbol->next) {
        if (symbol->kind == SYMBOL_MEMBER ? !query->server->client.takes_nested_symbols
                                          : symbol->is_global) {
            write_symbol(query, scan, symbol);
        }
    }
    json_end_list(query->out);
}

// The lines that the chosen variant leaves out

typedef VEC(TextRange) TextRanges;

// One for each line. A template's statements and markers are printed by no variant.
static TextRanges lines_left_out(const Query *query) {
    const Document *document = query->document;
    const Variant *variant = variant_of(query, document->chosen);
    TextRanges ranges = {0};
    if (!variant || document->language != LANGUAGE_GLSL) {
        return ranges;
    }
    Reading *reading = reading_make(query, query->arena, variant, document->path, NULL);
    const ReadFile *file = reading_complete(reading, document->path);
    const Scan *scan = file->scan;
    for (size_t i = 0; reading->is_certain && i < scan->lines.starts.count; i++) {
        Str line = str_trim(lines_get(&scan->lines, i));
        bool is_never_printed = (str_starts_with(line, "$") && !str_starts_with(line, "${")) ||
                                (file->expansion && str_contains(line, "LINT"));
        if (line.len > 0 && !is_never_printed && !(file->is_kept && file->is_kept[i])) {
            VEC_PUSH(query->arena, &ranges, range_in(query, scan, line));
        }
    }
    return ranges;
}

// Editors dim a comment.
void answer_semantic_tokens(Query *query) {
    TextRanges ranges = lines_left_out(query);
    json_begin_object(query->out, NULL);
    json_begin_list(query->out, "data");
    for (size_t i = 0; i < ranges.count; i++) {
        TextRange range = ranges.items[i];
        const uint32_t numbers[] = {range.start.line - (i ? ranges.items[i - 1].start.line : 0),
                                    range.start.character,
                                    range.end.character - range.start.character, 0, 0};
        for (size_t k = 0; k < COUNT_OF(numbers); k++) {
            json_int(query->out, NULL, numbers[k]);
        }
    }
    json_end_list(query->out);
    json_end_object(query->out);
}

void answer_variants(Query *query) {
    TextRanges ranges = lines_left_out(query);
    json_begin_object(query->out, NULL);
    json_text(query->out, "chosen", query->document->chosen);
    json_texts(query->out, "variants", query->document->variants);
    json_begin_list(query->out, "leftOut");
    for (size_t i = 0; i < ranges.count; i++) {
        range_write(query->out, NULL, ranges.items[i]);
    }
    json_end_list(query->out);
    json_end_object(query->out);
}
