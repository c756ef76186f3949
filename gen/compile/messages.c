#include "compile/messages.h"

#include "base/diag.h"
#include "source/glsl.h"
#include "source/source.h"

#include <string.h>

// Undoing #line
//
// The compiler reports the file and line that the directive asked for, and that is no place to
// quote from.
//
// Conditions are not evaluated here, so a directive inside an #if may or may not have counted. Each
// numbering that may be in force is followed, and an answer is given only if one line fits best.

typedef struct WrittenLine {
    size_t file;   // an index in the log
    uint32_t line; // in the text that the compiler read; 0 if several fit, or none
    bool is_renumbered;
} WrittenLine;

enum { MAX_NUMBERINGS = 64 }; // in doubt at once; past it the oldest is forgotten

typedef struct Numbering {
    int64_t offset;  // from a line's place to its number
    bool has_name;   // it calls the file what the message does
    bool is_unknown; // a macro gives the number, so any line may fit
} Numbering;

typedef struct LineSearch {
    Str name;
    uint32_t number;
    Str token;
    int64_t extra_line; // before GLSL 3.30, a directive numbers itself and not the next line
    WrittenLine best;
    int best_score;
    bool saw_directive;
} LineSearch;

// The arguments are a number, and then perhaps a file's name in quotes or its number.
static Numbering read_numbering(const LineSearch *search, GlslLexer *arguments, uint32_t place,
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

static void consider(LineSearch *search, WrittenLine place, Str line) {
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

static void search_file(LineSearch *search, const Inclusion *inclusion, size_t index) {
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

// Finds the line that the compiler calls `name` and `number`. If several are called so, the one
// that holds `token` is taken.
static WrittenLine find_written_line(const IncludeLog *log, Str name, uint32_t number, Str token) {
    WrittenLine as_reported = {include_log_find(log, name), number, false};
    LineSearch search = {.name = name, .number = number, .token = token};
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

// Macros
//
// glslang reports a fault inside a macro at the line where the macro's use ends. This finds the
// lines that the author may have to change. It reads text and does not evaluate #if.

enum { MAX_MACRO_PLACES = 3 };

typedef struct MacroPlace {
    const GlslFile *file;
    uint32_t line; // in the file's `text`
    Str macro;     // whose definition this is; empty for an argument
} MacroPlace;

typedef struct MacroTrace {
    MacroPlace places[MAX_MACRO_PLACES];
    size_t count;
    bool found_token; // at each place; otherwise they are just the macros that the line uses
} MacroTrace;

enum { MAX_ARGUMENT_LINES = 64 }; // past this, the parentheses are taken to be unbalanced

// Lines of one file, with their comments blanked.
typedef struct CodeLines {
    const GlslFile *file;
    uint32_t first_line;
    Str code;
} CodeLines;

typedef struct Macro {
    Str name;
    CodeLines body;
    struct Macro *next; // another definition of the name
    bool reached;
} Macro;

typedef struct Tracer {
    Arena arena;
    Map macros;
    VEC(const Macro *) reached; // nearest first
} Tracer;

static bool has_token(Str code, Str wanted) {
    if (!str_is_identifier(wanted)) {
        return wanted.len > 0 && str_find(code, wanted) != STR_NOT_FOUND;
    }
    return glsl_find_word(code, wanted) != STR_NOT_FOUND;
}

static void collect_definitions(Tracer *tracer, const GlslFile *file) {
    GlslLexer lexer = {.text = file->text};
    for (GlslDirective define; glsl_find_directive(&lexer, "define", &define);) {
        GlslToken name;
        if (glsl_next_code(&define.arguments, &name)) {
            Str body = str_skip(define.arguments.text, define.arguments.at);
            Macro *macro = ARENA_NEW(&tracer->arena, Macro);
            *macro =
                (Macro){name.text,
                        {file, glsl_line(&lexer, body), glsl_blank_comments(&tracer->arena, body)},
                        map_get(&tracer->macros, name.text),
                        false};
            map_put(&tracer->arena, &tracer->macros, name.text, macro);
        }
    }
}

// The line, with those before it that hold the start of its parentheses.
static CodeLines find_use(Arena *arena, const GlslFile *file, uint32_t number, Str *last_line) {
    Str rest = glsl_blank_comments(arena, file->text);
    CodeLines use = {file, 1, STR("")};
    int64_t depth = 0;
    for (uint32_t at = 1; at <= number && str_next_line(&rest, last_line); at++) {
        if (depth <= 0 || at - use.first_line > MAX_ARGUMENT_LINES) {
            use = (CodeLines){file, at, *last_line};
            depth = 0;
        }
        use.code.len = (size_t)(last_line->ptr + last_line->len - use.code.ptr);
        for (size_t i = 0; i < last_line->len; i++) {
            depth += (last_line->ptr[i] == '(') - (last_line->ptr[i] == ')');
        }
    }
    return use;
}

static void reach_macros_in(Tracer *tracer, Str code) {
    GlslLexer lexer = {.text = code};
    for (GlslToken token; glsl_next_code(&lexer, &token);) {
        for (Macro *macro = map_get(&tracer->macros, token.text); macro && !macro->reached;
             macro = macro->next) {
            macro->reached = true;
            VEC_PUSH(&tracer->arena, &tracer->reached, macro);
        }
    }
}

static void add_place(MacroTrace *trace, MacroPlace place) {
    if (trace->count < MAX_MACRO_PLACES) {
        trace->places[trace->count++] = place;
    }
}

static void find_token(MacroTrace *trace, CodeLines part, Str macro, Str token) {
    uint32_t number = part.first_line;
    for (Str line; str_next_line(&part.code, &line); number++) {
        if (has_token(line, token)) {
            add_place(trace, (MacroPlace){part.file, number, macro});
        }
    }
}

static MacroTrace trace_use(Tracer *tracer, CodeLines use, Str token) {
    MacroTrace trace = {0};
    reach_macros_in(tracer, use.code);
    size_t used_directly = tracer->reached.count;
    if (used_directly > 0) {
        find_token(&trace, use, STR(""), token);
    }
    for (size_t i = 0; i < tracer->reached.count; i++) {
        const Macro *macro = tracer->reached.items[i];
        find_token(&trace, macro->body, macro->name, token);
        reach_macros_in(tracer, macro->body.code);
    }
    trace.found_token = trace.count > 0;
    for (size_t i = 0; !trace.found_token && i < used_directly; i++) {
        const Macro *macro = tracer->reached.items[i];
        add_place(&trace, (MacroPlace){macro->body.file, macro->body.first_line, macro->name});
    }
    return trace;
}

// `token` is what the message quotes, and may be empty. No places if it stands on the line itself.
static MacroTrace macros_trace(const IncludeLog *log, const GlslFile *file, uint32_t line,
                               Str token) {
    Tracer tracer = {0};
    MacroTrace trace = {0};
    Str last_line = STR("");
    CodeLines use = find_use(&tracer.arena, file, line, &last_line);
    if (!has_token(last_line, token)) {
        for (size_t i = 0; i < log->list.count; i++) {
            if (include_log_is_first_use(log, i)) {
                collect_definitions(&tracer, log->list.items[i].file);
            }
        }
        trace = trace_use(&tracer, use, token);
    }
    arena_free(&tracer.arena);
    return trace;
}

// Notes the words of the shader and its headers that are nearest to an undeclared one.
static void macros_suggest_name(const IncludeLog *log, Str undeclared, Diags *diags, Diag *diag) {
    Arena arena = {0};
    Map offered = {0};
    Suggestion suggestion = {.wanted = undeclared};
    map_put(&arena, &offered, undeclared, log);
    for (size_t i = 0; i < log->list.count; i++) {
        GlslLexer lexer = {.text = include_log_is_first_use(log, i) ? log->list.items[i].file->text
                                                                    : STR("")};
        for (GlslToken token; glsl_next_code(&lexer, &token);) {
            if (str_is_identifier(token.text) && !map_get(&offered, token.text)) {
                map_put(&arena, &offered, token.text, log);
                suggest_offer(&suggestion, token.text);
            }
        }
    }
    suggest_report(&suggestion, diags, diag);
    arena_free(&arena);
}

// The messages

static const char unsupported[] = "extension not supported: ";

// "name:line: error: text" or "name: error: text"
typedef struct Message {
    Str file;
    uint32_t line;
    bool is_error;
    Str text;
} Message;

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static bool parse_message(Str line, Message *message) {
    // glslangValidator's form is "ERROR: name:line: text".
    bool is_bare = str_starts_with(line, "ERROR: ");
    line = str_skip(line, is_bare ? strlen("ERROR: ") : 0);
    const char *error_mark = is_bare ? ": " : ": error: ";
    size_t error = str_find(line, str_from(error_mark));
    size_t warning = str_find(line, STR(": warning: "));
    if (error == warning) {
        return false;
    }
    *message = (Message){.is_error = error < warning};
    size_t end = message->is_error ? error : warning;
    message->text =
        str_trim(str_skip(line, end + strlen(message->is_error ? error_mark : ": warning: ")));
    size_t digits = end;
    while (digits > 0 && is_digit(line.ptr[digits - 1])) {
        digits--;
    }
    bool has_line = digits > 0 && digits < end && line.ptr[digits - 1] == ':';
    message->file = str_slice(line, 0, has_line ? digits - 1 : end);
    for (size_t i = digits; has_line && i < end; i++) {
        message->line = message->line * 10 + (uint32_t)(line.ptr[i] - '0');
    }
    return true;
}

static Str nth_line(Str text, uint32_t number) {
    Str line = STR("");
    for (uint32_t i = 0; i < number; i++) {
        if (!str_next_line(&text, &line)) {
            return STR("");
        }
    }
    return line;
}

static Loc authored_loc(const GlslFile *file, uint32_t line) {
    const Expansion *expansion = file->expansion;
    Loc in_preamble;
    if (preamble_locate(file->preamble, line, &in_preamble)) {
        return in_preamble;
    }
    if (expansion && expansion->line_count > 0 && line > 0) {
        // An error at the end of the input is numbered past the last line.
        line =
            expansion
                ->source_lines[(line < expansion->line_count ? line : expansion->line_count) - 1];
    }
    return (Loc){file->path, line, 0};
}

Loc messages_locate(const IncludeLog *includes, const char *name, uint32_t line) {
    // The log's maps went with the compilation's scratch memory.
    Arena arena = {0};
    IncludeLog log = {.list = {includes->list.items, includes->list.count, 0}};
    for (size_t i = includes->list.count; i-- > 0;) {
        if (includes->list.items[i].name) {
            map_put(&arena, &log.by_name, str_from(includes->list.items[i].name),
                    arena_copy(&arena, &i, sizeof i));
        }
    }
    const WrittenLine written = find_written_line(&log, str_from(name), line, STR(""));
    arena_free(&arena);
    return authored_loc(includes->list.items[written.file].file, written.line);
}

static bool is_word_at(Str line, size_t offset) {
    return offset < line.len &&
           (is_digit(line.ptr[offset]) || str_is_identifier(str_slice(line, offset, offset + 1)));
}

// glslang gives no column, but starts with the token: "'x' : undeclared identifier".
static Str quoted_token(Str text) {
    size_t end = str_find(text, STR("' : "));
    return str_starts_with(text, "'") && end != STR_NOT_FOUND && end > 0 ? str_slice(text, 1, end)
                                                                         : STR("");
}

static uint32_t find_column(Str text, Str line) {
    Str token = quoted_token(text);
    if (token.len == 0) {
        return 0;
    }
    size_t column = 0;
    for (size_t at = 0; at + token.len <= line.len; at++) {
        bool in_longer_word = is_word_at(token, 0) && ((at > 0 && is_word_at(line, at - 1)) ||
                                                       is_word_at(line, at + token.len));
        if (!in_longer_word && str_equal(str_slice(line, at, at + token.len), token)) {
            if (column > 0) {
                return 0;
            }
            column = at + 1;
        }
    }
    return (uint32_t)column;
}

static uint32_t line_of_include(const GlslFile *includer, const Inclusion *inclusion) {
    GlslLexer lexer = {.text = includer->text};
    for (GlslInclude include; glsl_next_include(&lexer, &include);) {
        if (str_is(include.name, inclusion->requested)) {
            return glsl_line(&lexer, include.name);
        }
    }
    return 0;
}

static void note_include_chain(const IncludeLog *log, size_t index, Diags *diags, Diag *diag) {
    while (index > 0) {
        const Inclusion *inclusion = &log->list.items[index];
        const GlslFile *includer = log->list.items[inclusion->includer].file;
        diag_note(diags, diag, authored_loc(includer, line_of_include(includer, inclusion)),
                  "included from here");
        index = inclusion->includer;
    }
}

// The lines that continue a message start with spaces.
static Str take_whole_text(Arena *arena, Str first, Str *rest, Str file) {
    Buf text = {0};
    buf_add(&text, str_skip(first, str_starts_with(first, "'' : ") ? strlen("'' :") : 0));
    const char *indented = str_format(arena, "%.*s:  ", STR_ARG(file));
    for (Str line; str_starts_with(*rest, indented) && str_next_line(rest, &line);) {
        buf_add_char(&text, ' ');
        buf_add(&text, str_trim(str_skip(line, strlen(indented))));
    }
    return str_trim(buf_finish(&text, arena));
}

static Loc token_loc(MacroPlace place, Str text) {
    Loc loc = authored_loc(place.file, place.line);
    loc.column = find_column(text, nth_line(place.file->authored, loc.line));
    return loc;
}

static void set_expanded_line(MacroPlace place, Diags *diags, Diag *diag) {
    Str expanded = nth_line(place.file->text, place.line);
    Str authored = nth_line(place.file->authored, diag->loc.line);
    bool differs = expanded.len > 0 && !str_equal(str_trim(expanded), str_trim(authored));
    diag->expanded_line = differs ? str_copy(&diags->arena, expanded) : NULL;
}

// A token that is wrong in itself moves the error to where it was written. Any other fault may as
// well lie in the macro's arguments, so the error stays at the use.
static void follow_macros(const IncludeLog *log, MacroPlace use, Str text, Diags *diags,
                          Diag *diag) {
    MacroTrace trace = macros_trace(log, use.file, use.line, quoted_token(text));
    bool is_bad_token =
        str_contains(text, "undeclared identifier") || str_contains(text, "unexpected token");
    for (size_t i = 0; i < trace.count; i++) {
        MacroPlace place = trace.places[i];
        Loc loc = token_loc(place, text);
        if (is_bad_token && trace.found_token && trace.count == 1) {
            if (place.macro.len > 0) {
                diag_note(diags, diag, diag->loc, "the macro '%.*s' is expanded here",
                          STR_ARG(place.macro));
            }
            diag->loc = loc;
            diag->loc.path = str_copy(&diags->arena, str_from(loc.path));
            set_expanded_line(place, diags, diag);
        } else if (place.macro.len > 0) {
            diag_note(diags, diag, loc, "%s the macro '%.*s'",
                      trace.found_token ? "expanded from" : "the line uses", STR_ARG(place.macro));
        } else {
            diag_note(diags, diag, loc, "it may come from this argument");
        }
    }
}

static void report_one(const Message *message, Str text, const IncludeLog *log, Diags *diags) {
    WrittenLine written = find_written_line(log, message->file, message->line, quoted_token(text));
    MacroPlace place = {.file = log->list.items[written.file].file, .line = written.line};
    Loc loc = token_loc(place, text);
    Diag *diag = message->is_error ? diag_error(diags, loc, "%.*s", STR_ARG(text))
                                   : diag_warning(diags, "glsl", loc, "%.*s", STR_ARG(text));
    set_expanded_line(place, diags, diag);
    if (written.is_renumbered) {
        bool is_own_name = str_is(message->file, log->list.items[written.file].name);
        Str name = is_own_name ? str_from(place.file->path) : message->file;
        diag_note(diags, diag, NO_LOC, "after #line, the compiler calls this %.*s:%u",
                  STR_ARG(name), (unsigned)message->line);
    }
    if (message->is_error) {
        follow_macros(log, place, text, diags, diag);
    }
    if (str_contains(text, "undeclared identifier")) {
        macros_suggest_name(log, quoted_token(text), diags, diag);
    }
    note_include_chain(log, written.file, diags, diag);
    if (message->is_error && (str_contains(text, "targeted SPIR-V version") ||
                              str_contains(text, "requires SPIR-V 1."))) {
        diag_note(diags, diag, NO_LOC,
                  "name a later Vulkan version with --target-env or a rule's 'vulkan', or only a "
                  "later SPIR-V with --target-spv; ray tracing and mesh shaders need vulkan1.2 or "
                  "spv1.4");
    }
    if (message->is_error && str_contains(text, unsupported)) {
        diag_note(diags, diag, NO_LOC,
                  "a newer compiler may have it: build spvgen against the Vulkan SDK's or "
                  "conda-forge's shaderc, or name a newer glslc with --glslc");
        diag_note(diags, diag, NO_LOC,
                  "to leave the variant out instead, mark it 'optional: true' or pass --optional");
    }
}

// Faults of the included files themselves, which may be why the compiler failed.
static void report_faulty_includes(const IncludeLog *log, Diags *diags) {
    for (size_t i = 1; i < log->list.count; i++) {
        const GlslFile *file = log->list.items[i].file;
        if (!include_log_is_first_use(log, i)) {
            continue;
        }
        if (file->unusable) {
            diags_append(diags, file->unusable);
        } else if (!file->generated_name) {
            source_check_continuations(file->path, file->text, diags);
        }
    }
}

void messages_report(Str messages, bool failed, const IncludeLog *includes, Diags *diags) {
    size_t errors_before = diags->error_count;
    if (failed) {
        report_faulty_includes(includes, diags);
    }
    Str rest = messages;
    Message message;
    for (Str line; str_next_line(&rest, &line);) {
        if (!parse_message(line, &message)) {
            continue;
        }
        Str text = take_whole_text(includes->arena, message.text, &rest, message.file);
        bool is_echo = str_contains(text, "compilation terminated") ||
                       (includes->refusal && diags->error_count > errors_before);
        if (!is_echo) {
            report_one(&message, text, includes, diags);
        }
    }
    if (failed && diags->error_count == errors_before) {
        Str text = str_trim(messages);
        diag_error(diags, FILE_LOC(includes->list.items[0].file->path), "%.*s",
                   STR_ARG(text.len > 0 ? text : STR("the compiler failed and gave no reason")));
    }
}

const char *messages_missing_extension(Arena *arena, Str messages) {
    if (str_contains(messages, "error: '#include'")) {
        return NULL;
    }
    const char *enabled = NULL; // `: enable` only warns, and the error comes at the first use
    Message message;
    for (Str line; str_next_line(&messages, &line);) {
        if (!parse_message(line, &message)) {
            continue;
        }
        size_t at = str_find(message.text, str_from(unsupported));
        if (at != STR_NOT_FOUND && (message.is_error || !enabled)) {
            enabled = str_copy(arena, str_skip(message.text, at + strlen(unsupported)));
        }
        if (message.is_error) {
            return enabled;
        }
    }
    return NULL;
}

bool messages_next_error(Str *messages, Str *file, uint32_t *line) {
    Message message;
    for (Str text; str_next_line(messages, &text);) {
        if (parse_message(text, &message) && message.is_error) {
            *file = message.file;
            *line = message.line;
            return true;
        }
    }
    return false;
}
