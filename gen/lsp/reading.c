#include "lsp/reading.h"

#include "compile/settings.h"
#include "source/source.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_STEPS = 1 << 20, // directives in one reading
    MAX_NESTING = 64,    // of macros, and of operators
    MAX_SUBSTITUTED_BYTES = 4096,
};

// Scans

typedef struct KeptScan {
    Hash place;
    Hash hash; // of its text
    uint64_t query;
    Arena arena;
    const Scan *scan;
    struct KeptScan *next;
} KeptScan;

// Lines and characters keep their positions, so a BOM turns into as many spaces as it counts for.
static Str decoded_text(Arena *arena, Encoding encoding, Str text) {
    char *bytes = arena_alloc(arena, text.len + 1);
    size_t length = 0;
    if (str_starts_with(text, "\xEF\xBB\xBF")) {
        length = encoding == ENCODING_UTF8 ? 3 : 1;
        memset(bytes, ' ', length);
        text = str_skip(text, 3);
    }
    for (size_t i = 0; i < text.len; i++) {
        if (text.ptr[i] != '\n' || i == 0 || text.ptr[i - 1] != '\r') {
            bytes[length++] = (char)(text.ptr[i] == '\r' ? '\n' : text.ptr[i]);
        }
    }
    return (Str){bytes, length};
}

static Workspace *workspace_of(const Query *query) {
    return query->document->project->workspace;
}

const Scan *scan_of_file(const Query *query, const char *path) {
    Server *server = query->server;
    const StoredFile *stored = source_store_read(&workspace_of(query)->sources, path);
    Hash place = stored->is_absent ? source_place(path) : stored->place;
    KeptScan *kept = map_get(&server->scans, hash_as_key(&place));
    if (!kept) {
        kept = ARENA_NEW(&server->arena, KeptScan);
        *kept = (KeptScan){place, .next = server->kept_scans};
        server->kept_scans = kept;
        map_put(&server->arena, &server->scans, hash_as_key(&kept->place), kept);
    }
    if (kept->query != server->requests) {
        const Document *document = document_at(server, place);
        Str text = document ? buf_str(&document->text) : stored->text;
        text.len = text.len <= SOURCE_MAX_BYTES ? text.len : 0;
        Hash hash = document ? hash_str(text) : stored->hash;
        if (!kept->scan || !hash_equal(hash, kept->hash)) {
            arena_free(&kept->arena);
            text = decoded_text(&kept->arena, server->client.encoding, text);
            kept->scan = scan_make(&kept->arena, text, language_of(path));
        }
        kept->hash = hash;
        kept->query = server->requests;
    }
    return kept->scan;
}

void scans_free(Server *server) {
    for (KeptScan *kept = server->kept_scans; kept; kept = kept->next) {
        arena_free(&kept->arena);
    }
}

// Macros

const Macro *reading_macro(const Reading *reading, Str name) {
    const Macro *macro = map_get(&reading->macros_by_name, name);
    return macro && macro->is_defined ? macro : NULL;
}

static void set_macro(Reading *reading, Macro value) {
    Macro *macro = map_get(&reading->macros_by_name, value.name);
    if (!macro) {
        macro = ARENA_NEW(reading->arena, Macro);
        map_put(reading->arena, &reading->macros_by_name, value.name, macro);
        VEC_PUSH(reading->arena, &reading->macros, macro);
    }
    *macro = value;
}

typedef struct Substitution {
    const Reading *reading;
    bool is_condition;
    bool is_uncertain;
    Buf out;
    size_t steps;
    const Macro *open[MAX_NESTING];
    size_t depth;
} Substitution;

static const Macro *find_macro(Substitution *substitution, Str name) {
    const Macro *macro = map_get(&substitution->reading->macros_by_name, name);
    substitution->is_uncertain |= macro ? macro->is_uncertain
                                        : str_starts_with(name, "GL_") ||
                                              str_starts_with(name, "__") || str_is(name, "VULKAN");
    return macro && macro->is_defined ? macro : NULL;
}

static void substitute(Substitution *substitution, Str text) {
    GlslLexer lexer = {.text = text};
    const char *last_end = NULL;
    for (GlslToken token; glsl_next_code(&lexer, &token); last_end = text.ptr + lexer.at) {
        if (substitution->out.len + substitution->steps++ > 2 * (size_t)MAX_SUBSTITUTED_BYTES) {
            substitution->is_uncertain = true;
            return;
        }
        buf_add_text(&substitution->out, last_end && last_end != token.text.ptr ? " " : "");
        if (substitution->is_condition && str_is(token.text, "defined")) {
            bool has_bracket = glsl_accept(&lexer, "(");
            bool is_defined =
                glsl_next_code(&lexer, &token) && find_macro(substitution, token.text);
            buf_add_text(&substitution->out, is_defined ? "1" : "0");
            substitution->is_uncertain |= has_bracket && !glsl_accept(&lexer, ")");
            continue;
        }
        const Macro *macro = token.kind == GLSL_WORD ? find_macro(substitution, token.text) : NULL;
        for (size_t i = 0; i < substitution->depth; i++) {
            macro = macro == substitution->open[i] ? NULL : macro;
        }
        if (macro && !str_starts_with(macro->rest, "(") && substitution->depth < MAX_NESTING) {
            substitution->open[substitution->depth++] = macro;
            substitute(substitution, macro->rest);
            substitution->depth--;
        } else {
            substitution->is_uncertain |= macro != NULL;
            buf_add(&substitution->out, token.text);
        }
    }
}

Str reading_substitute(const Reading *reading, Str text) {
    Substitution substitution = {.reading = reading};
    substitute(&substitution, text);
    return buf_finish(&substitution.out, reading->arena);
}

// Conditions. Whatever is not understood is uncertain, and then no line is taken for left out.

typedef struct Condition {
    const char *at;
    unsigned depth;
    bool is_uncertain;
} Condition;

static bool accept(Condition *condition, const char *text) {
    condition->at += strspn(condition->at, " ");
    bool is_next = strncmp(condition->at, text, strlen(text)) == 0;
    condition->at += is_next ? strlen(text) : 0;
    return is_next;
}

static int32_t evaluate(Condition *condition, unsigned lowest);

static int32_t evaluate_operand(Condition *condition) {
    enum { UNARY = 11 };
    if (accept(condition, "(")) {
        int32_t value = evaluate(condition, 0);
        condition->is_uncertain |= !accept(condition, ")");
        return value;
    }
    char c = *condition->at;
    if (c && strchr("!~-+", c)) {
        condition->at++;
        uint32_t value = (uint32_t)evaluate(condition, UNARY);
        return (int32_t)(c == '!' ? !value : c == '~' ? ~value : c == '-' ? 0 - value : value);
    }
    int32_t value = (int32_t)strtoull(condition->at, NULL, 0); // a name that is no macro is 0
    condition->is_uncertain |= !is_word_character(c);
    while (is_word_character(*condition->at)) {
        condition->at++;
    }
    return value;
}

static int64_t apply(Condition *condition, const char *name, int64_t a, int64_t b) {
    bool is_double = name[1] == name[0];
    switch (name[0]) {
    case '|':
        return is_double ? a || b : a | b;
    case '&':
        return is_double ? a && b : a & b;
    case '^':
        return a ^ b;
    case '=':
    case '!':
        return (a == b) == is_double;
    case '<':
        return is_double ? (int64_t)((uint64_t)a << (b & 31)) : a < b + (name[1] == '=');
    case '>':
        return is_double ? a >> (b & 31) : a + (name[1] == '=') > b;
    case '+':
        return a + b;
    case '-':
        return a - b;
    case '*':
        return a * b;
    default:
        condition->is_uncertain |= b == 0;
        return b == 0 ? 0 : name[0] == '/' ? a / b : a % b;
    }
}

static int32_t evaluate(Condition *condition, unsigned lowest) {
    // Each comes before those that it starts with.
    static const struct {
        const char *name;
        unsigned precedence;
    } operators[] = {{"||", 1}, {"&&", 2}, {"==", 6}, {"!=", 6}, {"<=", 7}, {">=", 7},
                     {"<<", 8}, {">>", 8}, {"|", 3},  {"^", 4},  {"&", 5},  {"<", 7},
                     {">", 7},  {"+", 9},  {"-", 9},  {"*", 10}, {"/", 10}, {"%", 10}};
    if (condition->depth++ > MAX_NESTING) {
        condition->is_uncertain = true;
        return 0;
    }
    int32_t value = evaluate_operand(condition);
    while (!condition->is_uncertain) {
        const char *before = condition->at;
        size_t i = 0;
        while (i < COUNT_OF(operators) && !accept(condition, operators[i].name)) {
            i++;
        }
        if (i == COUNT_OF(operators) || operators[i].precedence <= lowest) {
            condition->at = before;
            break;
        }
        int32_t right = evaluate(condition, operators[i].precedence);
        value = (int32_t)apply(condition, operators[i].name, value, right);
    }
    condition->depth--;
    return value;
}

typedef enum Truth { NO, MAYBE, YES } Truth;

static Truth decide(const Reading *reading, const Directive *directive) {
    Substitution substitution = {reading, .is_condition = true};
    bool holds = true;
    if (directive->kind == DIRECTIVE_IFDEF || directive->kind == DIRECTIVE_IFNDEF) {
        holds = (find_macro(&substitution, directive->name) != NULL) ==
                (directive->kind == DIRECTIVE_IFDEF);
        substitution.is_uncertain |= directive->name.len == 0;
    } else if (directive->kind != DIRECTIVE_ELSE) {
        substitute(&substitution, directive->rest);
        buf_add_char(&substitution.out, '\0');
        Condition condition = {.at = substitution.out.data};
        holds = evaluate(&condition, 0) != 0;
        substitution.is_uncertain |=
            condition.is_uncertain || str_trim(str_from(condition.at)).len > 0;
        buf_free(&substitution.out);
    }
    return substitution.is_uncertain ? MAYBE : holds ? YES : NO;
}

// Files

const Variant *variant_of(const Query *query, const char *name) {
    const Unit *unit = name ? workspace_unit(workspace_of(query), name) : NULL;
    return unit ? unit->variant : NULL;
}

const Expansion *reading_expand(const Query *query, Arena *arena, const Variant *variant,
                                Str text) {
    const Workspace *workspace = workspace_of(query);
    SourceFile source = *variant->source;
    source.text = text;
    Diags ignored = {0};
    Arena scratch = {0};
    Expansion *expansion = ARENA_NEW(arena, Expansion);
    const Template *parsed =
        source.is_plain || !source_is_utf8(text)
            ? NULL
            : template_parse(&scratch, &source, workspace->options->templates.replace_u16vecn,
                             &ignored);
    bool expanded = parsed && template_expand(parsed, variant, &workspace->environment, arena,
                                              &scratch, expansion, &ignored);
    diags_free(&ignored);
    arena_free(&scratch);
    return expanded ? expansion : NULL;
}

static ReadFile *add_file(Reading *reading, const char *path, size_t inclusion) {
    const Query *query = reading->query;
    const StoredFile *stored = source_store_read(&workspace_of(query)->sources, path);
    Hash place = stored->is_absent ? source_place(path) : stored->place;
    ReadFile *file = map_get(&reading->files_by_place, hash_as_key(&place));
    if (!file) {
        file = ARENA_NEW(reading->arena, ReadFile);
        const Scan *scan = scan_of_file(query, path);
        *file = (ReadFile){stored->path, place, scan, .inclusion = inclusion,
                           .directives = scan->directives};
        map_put(reading->arena, &reading->files_by_place, hash_as_key(&file->place), file);
        VEC_PUSH(reading->arena, &reading->files, file);
    }
    return file;
}

static void set_expansion(Reading *reading, ReadFile *file, const Expansion *expansion) {
    if (expansion && expansion->line_count > 0 && !file->expansion) {
        file->expansion = expansion;
        file->directives = scan_directives(reading->arena, expansion->text);
    }
}

ReadFile *reading_include(Reading *reading, const ReadFile *includer, const Directive *directive) {
    IncludeLog *log = &reading->log;
    size_t index = include_log_resolve(
        log, includer->inclusion, str_copy(reading->arena, directive->name), directive->is_quoted);
    const GlslFile *found = log->list.items[index].file;
    ReadFile *file = found ? add_file(reading, found->path, index) : NULL;
    if (file && file->scan->python.count > 0) {
        set_expansion(reading, file, found->expansion);
    }
    return file;
}

const Scan *read_file_expanded(Reading *reading, ReadFile *file) {
    if (file->expansion && !file->expanded_scan) {
        file->expanded_scan = scan_make(reading->arena, file->expansion->text, LANGUAGE_GLSL);
    }
    return file->expanded_scan;
}

// Following a variant

// Keeps the lines of the text that the compiler gets from `first` up to `end`.
static void keep_lines(Reading *reading, ReadFile *file, size_t first, size_t end) {
    size_t count = file->scan->lines.starts.count;
    const Expansion *expansion = file->expansion;
    size_t limit = expansion ? expansion->line_count : count;
    end = end < limit ? end : limit;
    if (!expansion && first < end) {
        memset(file->is_kept + first, true, end - first);
    }
    for (size_t i = first; expansion && i < end; i++) {
        if (expansion->source_lines[i] - 1 < count) {
            file->is_kept[expansion->source_lines[i] - 1] = true;
        }
    }
    const Stop *stop = reading->stop;
    reading->has_stopped |= stop && hash_equal(stop->place, file->place) && stop->line < count &&
                            file->is_kept[stop->line];
}

typedef struct Group {
    Truth outer;
    Truth taken; // whether an earlier branch was
} Group;

static Truth both(Truth a, Truth b) {
    return a < b ? a : b;
}

static void follow(Reading *reading, ReadFile *file, Truth truth, unsigned depth);

static void carry_out(Reading *reading, ReadFile *file, const Directive *directive, Truth truth,
                      unsigned depth) {
    if (directive->kind != DIRECTIVE_INCLUDE) {
        set_macro(reading,
                  (Macro){directive->name, directive->rest, directive->kind == DIRECTIVE_DEFINE,
                          .is_uncertain = truth == MAYBE});
        return;
    }
    ReadFile *header = reading_include(reading, file, directive);
    if (header && depth < INCLUDE_DEPTH_LIMIT) {
        follow(reading, header, truth, depth + 1);
    }
}

static void follow(Reading *reading, ReadFile *file, Truth truth, unsigned depth) {
    if (!file->is_kept) {
        file->is_kept = ARENA_ARRAY(reading->arena, bool, file->scan->lines.starts.count);
    }
    VEC(Group) groups = {0};
    size_t line = 0;
    for (size_t i = 0; i < file->directives.count && reading->steps++ < MAX_STEPS; i++) {
        const Directive *directive = &file->directives.items[i];
        DirectiveKind kind = directive->kind;
        if (kind < DIRECTIVE_ELIF) {
            VEC_PUSH(reading->arena, &groups, (Group){truth, NO});
        }
        Group *group =
            kind <= DIRECTIVE_ENDIF && groups.count > 0 ? &groups.items[groups.count - 1] : NULL;
        if (truth != NO) {
            keep_lines(reading, file, line, directive->first_line);
        }
        if (reading->has_stopped) {
            return;
        }
        line = directive->last_line + 1;
        if ((group ? group->outer : truth) != NO) {
            keep_lines(reading, file, directive->first_line, line);
        }
        if (group && kind == DIRECTIVE_ENDIF) {
            truth = group->outer;
            groups.count--;
        } else if (group) {
            Truth is_open = both(group->outer, YES - group->taken);
            Truth holds = is_open == NO ? NO : decide(reading, directive);
            truth = both(is_open, holds);
            group->taken = holds > group->taken ? holds : group->taken;
        } else if (kind > DIRECTIVE_ENDIF && truth != NO) {
            carry_out(reading, file, directive, truth, depth);
        }
    }
    if (truth != NO && !reading->has_stopped) {
        keep_lines(reading, file, line, SIZE_MAX);
    }
}

// Those of the command line, the rule and its preamble.
static void define_given_macros(Reading *reading, const GlslFile *shader, ReadFile *root) {
    const Variant *variant = reading->variant;
    Arena *arena = reading->arena;
    CompileSettings settings = {0};
    Diags ignored = {0};
    (void)settings_choose(&settings, &workspace_of(reading->query)->options->compile, variant,
                          shader, arena, &ignored);
    diags_free(&ignored);
    for (size_t i = 0; i < settings.macros.count; i++) {
        Define given = settings.macros.items[i];
        Str name = macro_name(given.name);
        const Parameter *parameter = variant_parameter(variant, name);
        const char *rest = str_format(arena, "%.*s %.*s", STR_ARG(str_skip(given.name, name.len)),
                                      STR_ARG(given.value));
        bool is_parameter = parameter && !variant->source->stands_alone && parameter->origin.path;
        set_macro(reading, (Macro){name, str_from(rest), true,
                                   .origin = is_parameter ? parameter->origin : variant->origin});
    }
    if (variant->preamble.len > 0) {
        ReadFile preamble = {.scan = scan_make(arena, variant->preamble, LANGUAGE_GLSL),
                             .inclusion = root->inclusion};
        preamble.directives = preamble.scan->directives;
        follow(reading, &preamble, YES, 0);
        for (const Symbol *symbol = preamble.scan->symbols; symbol; symbol = symbol->next) {
            Macro *macro = map_get(&reading->macros_by_name, symbol->name);
            if (macro) {
                macro->origin = variant->preamble_origin;
            }
        }
    }
}

Reading *reading_make(const Query *query, Arena *arena, const Variant *variant, const char *path,
                      const Stop *stop) {
    Reading *reading = ARENA_NEW(arena, Reading);
    *reading = (Reading){query, arena, variant, .stop = stop};
    ReadFile *root = add_file(reading, variant ? variant->source->path : path, 0);
    GlslFile *shader = ARENA_NEW(arena, GlslFile);
    // The text is only for choosing settings, which must not fail on what is being typed.
    *shader = (GlslFile){.path = root->path, .text = STR("#version 450\n")};
    if (variant) {
        shader->generated_name = variant->source->is_plain ? NULL : variant->file_name;
        shader->stands_alone = variant->source->stands_alone;
    }
    reading->log = (IncludeLog){workspace_toolchain(workspace_of(query))->includes, arena,
                                .generated_prefix = ""};
    include_log_start(&reading->log, shader, "");
    if (variant) {
        if (root->scan->python.count > 0) {
            set_expansion(reading, root,
                          reading_expand(query, arena, variant, root->scan->lines.text));
        }
        define_given_macros(reading, shader, root);
    }
    // Both branches of a template's $if are there if it could not be expanded.
    reading->is_certain =
        variant && (root->expansion || root->scan->python.count == 0 || variant->source->is_plain);
    follow(reading, root, reading->is_certain ? YES : MAYBE, 0);
    return reading;
}

ReadFile *reading_complete(Reading *reading, const char *path) {
    ReadFile *wanted = NULL;
    for (size_t i = 0; i < reading->files.count; i++) {
        const ReadFile *file = reading->files.items[i];
        Directives written = file->scan->directives;
        for (size_t k = 0; k < written.count; k++) {
            if (written.items[k].kind == DIRECTIVE_INCLUDE) {
                (void)reading_include(reading, file, &written.items[k]);
            }
        }
        if (i + 1 == reading->files.count && !wanted) {
            wanted = add_file(reading, path, 0);
        }
    }
    return wanted;
}
