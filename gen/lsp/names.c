#include "lsp/names.h"

#include <string.h>

enum {
    MAX_SAMPLES = 64,
    MAX_CHAIN = 16,     // of members, and of macros that stand for types
    LONGEST_CALL = 512, // in tokens
};

// The cursor

StringList sample_variants(const Query *query) {
    const Document *document = query->document;
    StringList names = {0};
    size_t count = document->variants.count;
    size_t samples = count < MAX_SAMPLES ? count : MAX_SAMPLES;
    if (document->chosen) {
        VEC_PUSH(query->arena, &names, document->chosen);
    }
    for (size_t i = 0; i < samples; i++) {
        const char *name = document->variants.items[i * count / samples];
        if (name != document->chosen) {
            VEC_PUSH(query->arena, &names, name);
        }
    }
    return names;
}

// The chosen one unless another has the line, and that one does not.
static const Variant *variant_with_line(const Query *query, const Stop *stop) {
    StringList names = sample_variants(query);
    Arena scratch = {0};
    const Variant *found = NULL;
    for (size_t i = 1; !found && i < names.count; i++) {
        const Variant *variant = variant_of(query, names.items[i]);
        const Reading *reading =
            reading_make(query, &scratch, variant, query->document->path, stop);
        found = reading->has_stopped ? variant : NULL;
        arena_reset(&scratch);
    }
    arena_free(&scratch);
    return found;
}

Cursor cursor_of_query(const Query *query) {
    const Document *document = query->document;
    const Variant *variant = variant_of(query, document->chosen);
    Cursor cursor = {.reading = reading_make(query, query->arena, variant, document->path, NULL)};
    cursor.file = reading_complete(cursor.reading, document->path);
    const Scan *scan = cursor.file->scan;
    cursor.at = scan->lines.text.ptr +
                lines_offset(&scan->lines, query->server->client.encoding, query->position);
    Stop stop = {document->place, scan_line_of(scan, cursor.at)};
    Str line = str_trim(lines_get(&scan->lines, stop.line));
    bool is_code = line.len > 0 && (line.ptr[0] != '$' || str_starts_with(line, "${"));
    if (document->language == LANGUAGE_GLSL && is_code &&
        !(cursor.file->is_kept && cursor.file->is_kept[stop.line]) &&
        (variant = variant_with_line(query, &stop)) != NULL) {
        cursor.reading = reading_make(query, query->arena, variant, document->path, NULL);
        cursor.file = reading_complete(cursor.reading, document->path);
    }
    return cursor;
}

// Where names are declared

static void add_meaning(Arena *arena, Meanings *meanings, Meaning meaning) {
    for (size_t i = 0; i < meanings->count; i++) {
        if (meanings->items[i].name.ptr == meaning.name.ptr) {
            return;
        }
    }
    VEC_PUSH(arena, meanings, meaning);
}

// The name's first use from `from` on, or else an empty Str there.
static Str find_word(const Scan *scan, Str from, Str name) {
    for (Str rest = from; name.len > 0;) {
        size_t at = str_find(rest, name);
        if (at == STR_NOT_FOUND) {
            break;
        }
        if (scan_word_at(scan, rest.ptr + at).len == name.len) {
            return str_slice(rest, at, at + name.len);
        }
        rest = str_skip(rest, at + name.len);
    }
    return (Str){from.ptr, 0};
}

// `symbol` is of the file as it is written, or of its expansion.
static Meaning meaning_in(const ReadFile *file, const Symbol *symbol) {
    Meaning meaning = {file->path, file->place, file->scan, symbol->name, .symbol = symbol};
    if (!part_reaches(file->scan->lines.text, symbol->name.ptr)) {
        uint32_t line = scan_line_of(file->expanded_scan, symbol->name.ptr);
        line = line < file->expansion->line_count ? file->expansion->source_lines[line] - 1 : 0;
        meaning.name =
            find_word(file->scan, str_trim(lines_get(&file->scan->lines, line)), symbol->name);
    }
    meaning.is_kept = file->is_kept && file->is_kept[scan_line_of(file->scan, meaning.name.ptr)];
    return meaning;
}

static Meaning meaning_at(const Query *query, Loc loc, Str name) {
    const Scan *scan = scan_of_file(query, loc.path);
    Str line = lines_get(&scan->lines, loc.line > 0 ? loc.line - 1 : 0);
    Str at = str_skip(line, loc.column > 0 && loc.column <= line.len ? loc.column - 1 : 0);
    return (Meaning){loc.path, source_place(loc.path), scan,
                     name.len > 0 ? (Str){at.ptr, 0} : scan_word_at(scan, at.ptr), .is_kept = true};
}

// A rule's macros have only the rule's place. The name follows it, or is among the defaults.
static Meaning meaning_of_given_macro(const Query *query, const Macro *macro) {
    Meaning meaning = meaning_at(query, macro->origin, macro->name);
    Str text = meaning.scan->lines.text;
    Str line = lines_get(&meaning.scan->lines, scan_line_of(meaning.scan, meaning.name.ptr));
    Str name = find_word(meaning.scan, str_skip(text, (size_t)(line.ptr - text.ptr)), macro->name);
    name = name.len > 0 ? name : find_word(meaning.scan, text, macro->name);
    meaning.name = name.len > 0 ? name : meaning.name;
    return meaning;
}

static void keep_best(Meanings *meanings, const unsigned *scores) {
    unsigned best = 0;
    size_t kept = 0;
    for (size_t i = 0; i < meanings->count; i++) {
        best = scores[i] > best ? scores[i] : best;
    }
    for (size_t i = 0; i < meanings->count; i++) {
        if (scores[i] == best) {
            meanings->items[kept++] = meanings->items[i];
        }
    }
    meanings->count = kept;
}

static void prefer_kept(Arena *arena, Meanings *meanings) {
    unsigned *scores = ARENA_ARRAY(arena, unsigned, meanings->count);
    for (size_t i = 0; i < meanings->count; i++) {
        const Meaning *meaning = &meanings->items[i];
        scores[i] = 2U * meaning->is_kept + !(meaning->symbol && meaning->symbol->is_prototype);
    }
    keep_best(meanings, scores);
}

// An expansion's symbols come first, since they have real types.
static Meanings find_symbols(Reading *reading, Str name, bool wants_members) {
    Meanings meanings = {0};
    for (size_t i = 0; i < reading->files.count; i++) {
        ReadFile *file = reading->files.items[i];
        const Scan *scans[] = {read_file_expanded(reading, file), file->scan};
        for (size_t k = !scans[0]; k < COUNT_OF(scans); k++) {
            for (const Symbol *symbol = map_get(&scans[k]->by_name, name); symbol;
                 symbol = symbol->namesake) {
                if (wants_members ? symbol->kind == SYMBOL_MEMBER
                                  : symbol->is_global && symbol->kind < SYMBOL_PYTHON_FUNCTION) {
                    add_meaning(reading->arena, &meanings, meaning_in(file, symbol));
                }
            }
        }
    }
    return meanings;
}

Meanings find_globals(Reading *reading, Str name) {
    Meanings meanings = find_symbols(reading, name, false);
    const Macro *macro = reading_macro(reading, name);
    if (macro && macro->origin.path &&
        language_of(macro->origin.path) == LANGUAGE_YAML) { // or else it is the command line's
        add_meaning(reading->arena, &meanings, meaning_of_given_macro(reading->query, macro));
    }
    prefer_kept(reading->arena, &meanings);
    return meanings;
}

// Types and members

static Str token_at(Cursor cursor, size_t index) {
    const Scan *scan = cursor.file->scan;
    return index < scan->tokens.count ? scan->tokens.items[index] : STR("");
}

// The bracket that the token at `index` is in, or closes. SIZE_MAX if there is none.
static size_t find_opening(Cursor cursor, size_t index, size_t *commas) {
    size_t depth = 0;
    for (size_t at = index - 1; index - at < LONGEST_CALL && token_at(cursor, at).len > 0; at--) {
        char c = token_at(cursor, at).ptr[0];
        if (c == ';' || c == '{' || c == '}') {
            break;
        }
        if ((c == '(' || c == '[') && depth-- == 0) {
            return at;
        }
        depth += c == ')' || c == ']';
        *commas += c == ',' && depth == 0;
    }
    return SIZE_MAX;
}

static Meanings resolve(Cursor cursor, size_t token, unsigned depth);

// Through the types of variables and functions, and through macros that stand for a name.
static void add_structs(Reading *reading, Meanings named, Map *seen, Meanings *structs) {
    for (size_t i = 0; i < named.count && seen->count < (size_t)MAX_CHAIN * MAX_CHAIN; i++) {
        const Meaning *meaning = &named.items[i];
        const Macro *given = meaning->symbol ? NULL : reading_macro(reading, meaning->name);
        Str type = meaning->symbol ? meaning->symbol->type
                   : given         ? str_trim(given->rest)
                                   : STR("");
        if (meaning->symbol && meaning->symbol->kind == SYMBOL_STRUCT) {
            add_meaning(reading->arena, structs, *meaning);
        } else if (type.len > 0 && !map_get(seen, type)) {
            map_put(reading->arena, seen, type, meaning);
            add_structs(reading, find_globals(reading, type), seen, structs);
        }
    }
}

static Meanings structs_before(Cursor cursor, size_t last, unsigned depth) {
    Meanings structs = {0};
    for (size_t commas = 0; str_is(token_at(cursor, last), "]");) {
        last = find_opening(cursor, last, &commas) - 1;
    }
    if (str_is(token_at(cursor, last), ")")) {
        size_t before = find_opening(cursor, last, &(size_t){0}) - 1;
        Str name = token_at(cursor, before);
        if (!str_is_identifier(name) || str_is(name, "return")) {
            return depth < MAX_CHAIN ? structs_before(cursor, last - 1, depth + 1) : structs;
        }
        last = before;
    }
    if (depth < MAX_CHAIN && str_is_identifier(token_at(cursor, last))) {
        add_structs(cursor.reading, resolve(cursor, last, depth + 1), &(Map){0}, &structs);
    }
    return structs;
}

Meanings find_structs(Cursor cursor, size_t last_token) {
    return structs_before(cursor, last_token, 0);
}

static bool is_swizzle(Str name) {
    static const char *const sets[] = {"xyzw", "rgba", "stpq"};
    bool is_one = false;
    for (size_t i = 0; i < COUNT_OF(sets); i++) {
        is_one |= name.len <= 4 && strspn(name.ptr, sets[i]) >= name.len;
    }
    return is_one;
}

// If the struct cannot be told, any member of that name may be meant.
static Meanings resolve_member(Cursor cursor, size_t token, unsigned depth) {
    Str name = token_at(cursor, token);
    Meanings members = find_symbols(cursor.reading, name, true);
    Meanings structs = members.count > 0 ? structs_before(cursor, token - 2, depth) : (Meanings){0};
    Meanings found = {0};
    for (size_t i = 0; i < members.count; i++) {
        bool fits = structs.count == 0 && !is_swizzle(name);
        for (size_t k = 0; k < structs.count; k++) {
            fits |= hash_equal(structs.items[k].place, members.items[i].place) &&
                    str_equal(structs.items[k].symbol->name, members.items[i].symbol->owner->name);
        }
        if (fits) {
            add_meaning(cursor.reading->arena, &found, members.items[i]);
        }
    }
    prefer_kept(cursor.reading->arena, &found);
    return found;
}

// Overloads

size_t count_parameters(const Symbol *function) {
    size_t count = 0;
    for (const Symbol *next = function->next; next && next->owner == function; next = next->next) {
        count++;
    }
    return count;
}

// The type of an argument that is a name, a member or a call; or else an empty Str.
static Str argument_type(Cursor cursor, size_t first, size_t last, unsigned depth) {
    bool is_call = str_is(token_at(cursor, last), ")") &&
                   find_opening(cursor, last, &(size_t){0}) == first + 1;
    size_t name = is_call ? first : last;
    if ((name != first && !str_is(token_at(cursor, name - 1), ".")) ||
        !str_is_identifier(token_at(cursor, name))) {
        return STR("");
    }
    Meanings meanings = resolve(cursor, name, depth);
    const Symbol *symbol = meanings.count == 1 ? meanings.items[0].symbol : NULL;
    return symbol && symbol->type.len > 0 ? symbol->type
           : is_call                      ? token_at(cursor, name)
                                          : STR("");
}

static void choose_overload(Cursor cursor, size_t token, Meanings *meanings) {
    Arena *arena = cursor.reading->arena;
    VEC(Str) types = {0};
    size_t first = token + 2;
    for (size_t at = first, depth = 1; depth > 0; at++) {
        Str text = token_at(cursor, at);
        if (text.len == 0 || text.ptr[0] == ';' || at - token > LONGEST_CALL) {
            return;
        }
        depth += text.ptr[0] == '(' || text.ptr[0] == '[';
        depth -= text.ptr[0] == ')' || text.ptr[0] == ']';
        if ((depth == 0 && at > first) || (depth == 1 && text.ptr[0] == ',')) {
            Str type = argument_type(cursor, first, at - 1, MAX_CHAIN / 2);
            VEC_PUSH(arena, &types, reading_substitute(cursor.reading, type));
            first = at + 1;
        }
    }
    unsigned *scores = ARENA_ARRAY(arena, unsigned, meanings->count);
    for (size_t i = 0; i < meanings->count; i++) {
        const Symbol *parameter = meanings->items[i].symbol;
        scores[i] = parameter && count_parameters(parameter) == types.count;
        for (size_t k = 0; scores[i] > 0 && k < types.count; k++) {
            parameter = parameter->next;
            scores[i] +=
                types.items[k].len > 0 &&
                str_equal(types.items[k], reading_substitute(cursor.reading, parameter->type));
        }
    }
    keep_best(meanings, scores);
}

// Names

// As in #ifdef: the first rule that gives it to another variant of the shader.
static void add_macro_of_sibling(const Reading *reading, Str name, Meanings *meanings) {
    const Variants *variants = &reading->query->document->project->workspace->variants;
    for (size_t i = 0; reading->variant && meanings->count == 0 && i < variants->count; i++) {
        const Variant *other = &variants->items[i];
        for (size_t k = 0; k < other->macros.count; k++) {
            if (str_equal(macro_name(other->macros.items[k].name), name) &&
                strcmp(other->source->path, reading->variant->source->path) == 0 &&
                language_of(other->origin.path) == LANGUAGE_YAML) {
                Macro macro = {name, .origin = other->origin};
                add_meaning(reading->arena, meanings,
                            meaning_of_given_macro(reading->query, &macro));
            }
        }
    }
}

static Meanings resolve(Cursor cursor, size_t token, unsigned depth) {
    Arena *arena = cursor.reading->arena;
    Str name = token_at(cursor, token);
    Meanings meanings = {0};
    if (str_is(token_at(cursor, token - 1), ".")) {
        return resolve_member(cursor, token, depth);
    }
    // The nearest wins, but one that the variant leaves out does not hide one that it keeps.
    for (const Symbol *symbol = map_get(&cursor.file->scan->by_name, name); symbol;
         symbol = symbol->namesake) {
        bool is_itself = symbol->name.ptr == name.ptr;
        if (is_itself || part_reaches(symbol->scope, name.ptr)) {
            Meaning meaning = meaning_in(cursor.file, symbol);
            if (is_itself || meaning.is_kept || meanings.count == 0 || !meanings.items[0].is_kept) {
                meanings.count = 0;
                VEC_PUSH(arena, &meanings, meaning);
            }
        }
        if (is_itself) {
            return meanings;
        }
    }
    if (meanings.count == 0) {
        meanings = find_globals(cursor.reading, name);
    }
    Str line = lines_get(&cursor.file->scan->lines, scan_line_of(cursor.file->scan, name.ptr));
    if (str_starts_with(str_trim(line), "#")) {
        add_macro_of_sibling(cursor.reading, name, &meanings);
    }
    if (meanings.count > 1 && depth == 0 && str_is(token_at(cursor, token + 1), "(")) {
        choose_overload(cursor, token, &meanings);
    }
    return meanings;
}

StringList prelude_paths(const Query *query) {
    const Workspace *workspace = query->document->project->workspace;
    const ProjectFile *project = workspace->inputs.project;
    StringList lists[] = {project ? project->preludes : (StringList){0},
                          workspace->options->templates.preludes};
    StringList paths = {0};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        for (size_t k = 0; k < lists[i].count; k++) {
            VEC_PUSH(query->arena, &paths, lists[i].items[k]);
        }
    }
    return paths;
}

// In the order in which a template seeks them: its own variables, parameters, then the preludes.
Meanings find_python_meanings(Cursor cursor, Str name) {
    const Query *query = cursor.reading->query;
    const Variant *variant = cursor.reading->variant;
    Arena *arena = cursor.reading->arena;
    Meanings meanings = {0};
    for (const Symbol *symbol = map_get(&cursor.file->scan->by_name, name); symbol;
         symbol = symbol->namesake) {
        // A loop hides what came before it, and a name is set before it is used.
        bool is_later = symbol->name.ptr > cursor.at;
        if (symbol->kind >= SYMBOL_PYTHON_FUNCTION && !(is_later && meanings.count > 0)) {
            meanings.count = str_starts_with(symbol->head, "for ") ? 0 : meanings.count;
            add_meaning(arena, &meanings, meaning_in(cursor.file, symbol));
        }
    }
    const Parameter *parameter = variant ? variant_parameter(variant, name) : NULL;
    if (parameter && parameter->origin.path) {
        add_meaning(arena, &meanings, meaning_at(query, parameter->origin, STR("")));
    }
    StringList preludes = prelude_paths(query);
    for (size_t i = preludes.count; meanings.count == 0 && i-- > 0;) {
        const char *path = preludes.items[i];
        const Scan *scan = scan_of_file(query, path);
        for (const Symbol *symbol = map_get(&scan->by_name, name); symbol;
             symbol = symbol->namesake) {
            add_meaning(arena, &meanings,
                        (Meaning){path, source_place(path), scan, symbol->name, symbol, true});
        }
    }
    return meanings;
}

Meanings find_meanings(Cursor cursor) {
    const Scan *scan = cursor.file->scan;
    Str word = scan_word_at(scan, cursor.at);
    if (word.len > 0 && scan_python_at(scan, word.ptr).len > 0) {
        return find_python_meanings(cursor, word);
    }
    size_t token = scan_token_before(scan, word.ptr);
    bool is_name = str_is_identifier(word) && token_at(cursor, token).ptr == word.ptr;
    return is_name ? resolve(cursor, token, 0) : (Meanings){0};
}

static Str find_python_call(Cursor cursor, Str python, size_t *argument) {
    size_t depth = 0;
    for (const char *at = cursor.at; at > python.ptr && cursor.at - at < LONGEST_CALL;) {
        char c = *--at;
        if ((c == '(' || c == '[') && depth-- == 0) {
            return scan_word_at(cursor.file->scan, at);
        }
        depth += c == ')' || c == ']';
        *argument += c == ',' && depth == 0;
    }
    return STR("");
}

Str find_call(Cursor cursor, size_t *argument) {
    const Scan *scan = cursor.file->scan;
    Str python = scan_python_at(scan, cursor.at);
    *argument = 0;
    if (python.len > 0) {
        return find_python_call(cursor, python, argument);
    }
    size_t at = scan_token_before(scan, cursor.at);
    at += token_at(cursor, at).ptr != cursor.at; // the first token that is not before the cursor
    for (; (at = find_opening(cursor, at, argument)) != SIZE_MAX; *argument = 0) {
        if (str_is(token_at(cursor, at), "(") && str_is_identifier(token_at(cursor, at - 1))) {
            return token_at(cursor, at - 1);
        }
    }
    return STR("");
}
