// Conditions are not evaluated here, so a directive inside an #if may or may not have counted. Each
// numbering that may be in force is followed, and an answer is given only if one line fits best.
#include "compile/line_directives.h"

#include "source/glsl.h"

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

// The arguments are a number, and then perhaps a file's name in quotes or its number.
static Numbering read_numbering(const Search *search, GlslLexer *arguments, uint32_t place,
                                bool had_name) {
    uint32_t number = 0;
    if (!glsl_accept_number(arguments, &number)) {
        return (Numbering){.has_name = true, .is_unknown = true};
    }
    Numbering numbering = {number + search->extra_line - (place + 1), had_name, false};
    GlslToken source;
    if (!glsl_next_code(arguments, &source) || str_is_identifier(source.text)) {
        return numbering;
    }
    bool is_quoted = source.kind == GLSL_STRING && source.text.len > 1;
    numbering.has_name = str_equal(
        is_quoted ? str_slice(source.text, 1, source.text.len - 1) : source.text, search->name);
    return numbering;
}

// The line on which the next directive ends, or 0 if there is none.
static uint32_t next_directive(GlslLexer *lexer, GlslDirective *directive) {
    return glsl_next_directive(lexer, directive)
               ? glsl_line(lexer, str_skip(directive->whole, directive->whole.len))
               : 0;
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
    Str text = inclusion->file->text;
    GlslLexer lexer = {.text = text};
    GlslDirective directive = {0};
    uint32_t directive_place = next_directive(&lexer, &directive);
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
        if (place != directive_place) {
            continue;
        }
        if (str_is(directive.name, "line")) {
            search->saw_directive = true;
            count = conditions > 0 ? count : 0;
            numberings[count++ % MAX_NUMBERINGS] =
                read_numbering(search, &directive.arguments, place, has_name);
        }
        conditions += str_starts_with(directive.name, "if");
        conditions -= conditions > 0 && str_is(directive.name, "endif");
        directive_place = next_directive(&lexer, &directive);
    }
}

WrittenLine find_written_line(const IncludeLog *log, Str name, uint32_t number, Str token) {
    WrittenLine as_reported = {include_log_find(log, name), number, false};
    Search search = {.name = name, .number = number, .token = token};
    GlslLexer shader = {.text = log->list.items[0].file->text};
    GlslDirective directive;
    uint32_t version = 0;
    if (glsl_find_directive(&shader, "version", &directive) &&
        glsl_accept_number(&directive.arguments, &version)) {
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
