// Conditions are not evaluated here, so a directive inside an #if may or may not have counted. Each
// numbering that may be in force is followed, and an answer is given only if one line fits best.
#include "compile/line_directives.h"

#include "source/source.h"

enum { MAX_NUMBERINGS = 64 }; // in doubt at once; past it the oldest is forgotten

typedef struct Numbering {
    int64_t offset;  // from a line's place to its number
    bool has_name;   // it calls the file what the message does
    bool is_unknown; // a macro gives the number, so any line may fit
} Numbering;

typedef struct Search {
    Str name;
    uint32_t number;
    Str token;
    int64_t extra_line; // before GLSL 3.30, a directive numbers itself and not the next line
    WrittenLine best;
    int best_score;
    bool saw_directive;
} Search;

// What follows the name of the directive, if the line is that one.
static bool is_directive(Str line, const char *name, Str *rest) {
    line = str_trim(line);
    Str words = str_trim(str_skip(line, line.len > 0));
    bool found = str_starts_with(line, "#") && str_starts_with(words, name);
    *rest = found ? str_trim(str_skip(words, str_from(name).len)) : STR("");
    return found;
}

static bool take_number(Str *text, int64_t *number) {
    size_t length = 0;
    for (*number = 0;
         length < text->len && length < 10 && text->ptr[length] >= '0' && text->ptr[length] <= '9';
         length++) {
        *number = *number * 10 + (text->ptr[length] - '0');
    }
    *text = str_trim(str_skip(*text, length));
    return length > 0;
}

static bool ends_in_comment(Str line, bool in_comment) {
    for (size_t i = 0; i + 1 < line.len; i++) {
        Str pair = str_slice(line, i, i + 2);
        if (!in_comment && str_is(pair, "//")) {
            break;
        }
        if (str_is(pair, in_comment ? "*/" : "/*")) {
            in_comment = !in_comment;
            i++;
        }
    }
    return in_comment;
}

// `rest` is a number, and then perhaps a file's name in quotes or its number.
static Numbering read_numbering(const Search *search, Str rest, uint32_t place, bool had_name) {
    int64_t number = 0;
    if (!take_number(&rest, &number)) {
        return (Numbering){.has_name = true, .is_unknown = true};
    }
    Numbering numbering = {number + search->extra_line - (place + 1), had_name, false};
    Str source = rest;
    if (str_starts_with(rest, "\"")) {
        source = str_skip(rest, 1);
        size_t end = str_find(source, STR("\""));
        numbering.has_name =
            end != STR_NOT_FOUND && str_equal(str_slice(source, 0, end), search->name);
    } else if (take_number(&rest, &number)) {
        numbering.has_name = str_equal(
            str_trim(str_slice(source, 0, (size_t)(rest.ptr - source.ptr))), search->name);
    }
    return numbering;
}

static void consider(Search *search, WrittenLine place, Str line) {
    int score = search->token.len > 0 && str_find(line, search->token) != STR_NOT_FOUND ? 3
                : str_trim(line).len > 0                                                ? 2
                                                                                        : 1;
    if (score > search->best_score) {
        search->best = place;
        search->best_score = score;
    } else if (score == search->best_score) {
        search->best.line = 0;
        search->best.is_renumbered = true;
    }
}

static void search_file(Search *search, const Inclusion *inclusion, size_t index) {
    Numbering numberings[MAX_NUMBERINGS] = {{.has_name = str_is(search->name, inclusion->name)}};
    size_t count = 1;
    size_t conditions = 0;
    bool in_comment = false;
    Str text = inclusion->file->text;
    Str line;
    for (uint32_t place = 1; str_next_line(&text, &line); place++) {
        bool has_name = false;
        bool fits = false;
        for (size_t i = 0; i < count && i < MAX_NUMBERINGS; i++) {
            has_name |= numberings[i].has_name;
            fits |= numberings[i].has_name &&
                    (numberings[i].is_unknown || place + numberings[i].offset == search->number);
        }
        if (fits) {
            bool is_moved = place != search->number || !str_is(search->name, inclusion->name);
            consider(search, (WrittenLine){index, place, is_moved}, line);
        }
        Str rest;
        Str code = in_comment ? STR("") : line;
        if (is_directive(code, "line", &rest)) {
            search->saw_directive = true;
            count = conditions > 0 ? count : 0;
            numberings[count++ % MAX_NUMBERINGS] = read_numbering(search, rest, place, has_name);
        }
        conditions += is_directive(code, "if", &rest);
        conditions -= conditions > 0 && is_directive(code, "endif", &rest);
        in_comment = ends_in_comment(line, in_comment);
    }
}

WrittenLine find_written_line(const IncludeLog *log, Str name, uint32_t number, Str token) {
    WrittenLine as_reported = {include_log_find(log, name), number, false};
    Search search = {.name = name, .number = number, .token = token};
    Str shader = log->list.items[0].file->text;
    size_t version_at = source_find_version(shader);
    Str rest;
    int64_t version = 0;
    if (version_at != STR_NOT_FOUND &&
        is_directive(str_skip(shader, version_at), "version", &rest) &&
        take_number(&rest, &version)) {
        search.extra_line = version < 300;
    }
    bool named_file_has_directive = false;
    bool name_is_a_file = str_is(name, log->list.items[as_reported.file].name);
    for (size_t i = 0; number > 0 && i < log->list.count; i++) {
        const Inclusion *inclusion = &log->list.items[i];
        if ((i == 0 || inclusion->is_first_use) &&
            (i == as_reported.file || str_contains(inclusion->file->text, "line"))) {
            search.saw_directive = false;
            search_file(&search, inclusion, i);
            named_file_has_directive |=
                search.saw_directive && (i == as_reported.file || !name_is_a_file);
        }
    }
    if (search.best_score > 0) {
        return search.best;
    }
    // With no directive, this is the end of the input, which is numbered past the last line.
    return named_file_has_directive ? (WrittenLine){as_reported.file, 0, true} : as_reported;
}
