#include "variants/selection.h"
#include "base/diag.h"
#include "base/map.h"
#include "base/path.h"
#include "source/glob.h"
#include "source/source.h"
#include "variants/bounds.h"

#include <pcre2.h>
#include <string.h>

enum { MATCH_STEP_LIMIT = 1000000 }; // for one name, which is short

// Neighbours

// The fewest edits that make `wanted` a part of `name`.
static size_t distance_to_part(Str wanted, const char *name) {
    size_t column[VARIANT_MAX_NAME_BYTES + 1];
    for (size_t i = 0; i <= wanted.len; i++) {
        column[i] = i;
    }
    size_t best = wanted.len;
    for (; *name; name++) {
        size_t diagonal = 0;
        for (size_t i = 1; i <= wanted.len; i++) {
            size_t replaced = diagonal + ((wanted.ptr[i - 1] | 0x20) != (*name | 0x20));
            size_t skipped = (column[i] < column[i - 1] ? column[i] : column[i - 1]) + 1;
            diagonal = column[i];
            column[i] = replaced < skipped ? replaced : skipped;
        }
        best = column[wanted.len] < best ? column[wanted.len] : best;
    }
    return best;
}

// Compares the literal characters of a pattern, or a partial name, with parts of the names.
static void offer_partial_matches(Str pattern, const Variants *variants, Suggestion *suggestion) {
    char letters[VARIANT_MAX_NAME_BYTES];
    Str wanted = {letters, 0};
    for (size_t i = 0; i < pattern.len && wanted.len < sizeof letters; i++) {
        if (!strchr("^$.*+?()[]{}|\\", pattern.ptr[i])) {
            letters[wanted.len++] = pattern.ptr[i];
        }
    }
    size_t nearest = wanted.len / 2;
    for (size_t i = 0; i < variants->count && wanted.len > 0; i++) {
        const Variant *variant = &variants->items[i];
        size_t distance = variant->is_shader ? distance_to_part(wanted, variant->name) : SIZE_MAX;
        if (distance < nearest) {
            nearest = distance;
            suggestion->count = 0;
        }
        if (distance == nearest && suggestion->count < SUGGEST_MAX) {
            suggestion->nearest[suggestion->count++] = str_from(variant->name);
        }
    }
}

void name_suggest_neighbours(Str wanted, const Variants *variants, Diags *diags, Diag *diag) {
    Suggestion suggestion = {.wanted = wanted};
    for (size_t i = 0; i < variants->count; i++) {
        if (variants->items[i].is_shader) {
            suggest_offer(&suggestion, str_from(variants->items[i].name));
        }
    }
    if (suggestion.count == 0) {
        offer_partial_matches(wanted, variants, &suggestion);
    }
    suggest_report(&suggestion, diags, diag);
}

// Matching

static void refuse_pattern(const NamePattern *pattern, const char *verdict, int error,
                           Diags *diags) {
    PCRE2_UCHAR cause[256] = "";
    (void)pcre2_get_error_message(error, cause, sizeof cause);
    Diag *diag = diag_error(diags, pattern->loc, "%s '%.*s' %s: %s", pattern->origin,
                            STR_ARG(pattern->text), verdict, (const char *)cause);
    if (str_starts_with(pattern->text, "*")) {
        diag_note(diags, diag, NO_LOC, "this is no glob: write '.*' for any text");
    }
}

static int mark_glob_matches(Str glob, const Variants *variants, bool *marks) {
    int count = 0;
    for (size_t i = 0; i < variants->count; i++) {
        if (variants->items[i].is_shader &&
            glob_matches_name(glob, str_from(variants->items[i].name))) {
            marks[i] = true;
            count++;
        }
    }
    return count;
}

// Returns how many shaders match, or PCRE2's negative error code.
static int mark_matches(const pcre2_code *code, const Variants *variants, bool *marks) {
    pcre2_match_data *match = pcre2_match_data_create(1, NULL);
    pcre2_match_context *context = pcre2_match_context_create(NULL);
    int count =
        match && context ? pcre2_set_match_limit(context, MATCH_STEP_LIMIT) : PCRE2_ERROR_NOMEMORY;
    for (size_t i = 0; i < variants->count && count >= 0; i++) {
        const Variant *variant = &variants->items[i];
        int result = variant->is_shader ? pcre2_match(code, (PCRE2_SPTR)variant->name,
                                                      PCRE2_ZERO_TERMINATED, 0, 0, match, context)
                                        : PCRE2_ERROR_NOMATCH;
        if (result >= 0) {
            marks[i] = true;
            count++;
        } else if (result != PCRE2_ERROR_NOMATCH) {
            count = result;
        }
    }
    pcre2_match_context_free(context);
    pcre2_match_data_free(match);
    return count;
}

static void note_source_of_that_name(Str wanted, const Variants *variants, Diags *diags,
                                     Diag *diag) {
    for (size_t i = 0; i < variants->count; i++) {
        const SourceFile *source = variants->items[i].source;
        const char *file = path_file_name(source->path);
        if (str_is(wanted, file) || (source->stem && str_is(wanted, source->stem))) {
            diag_note(diags, diag, NO_LOC, "to choose by file, write --source %s", file);
            return;
        }
    }
}

bool name_pattern_mark(const NamePattern *pattern, const Variants *variants, bool *marks,
                       Diags *diags) {
    int count = 0;
    if (pattern->syntax == PATTERN_GLOB) {
        count = mark_glob_matches(pattern->text, variants, marks);
    } else {
        int error = 0;
        PCRE2_SIZE offset = 0;
        pcre2_code *code = pcre2_compile((PCRE2_SPTR)pattern->text.ptr, pattern->text.len,
                                         PCRE2_UTF, &error, &offset, NULL);
        if (!code) {
            refuse_pattern(pattern, "is not a valid regular expression", error, diags);
            return false;
        }
        count = mark_matches(code, variants, marks);
        pcre2_code_free(code);
    }
    if (count < 0) {
        refuse_pattern(pattern, "cannot be matched", count, diags);
    } else if (count == 0) {
        Diag *diag = diag_error(diags, pattern->loc, "%s '%.*s' matches no shader", pattern->origin,
                                STR_ARG(pattern->text));
        name_suggest_neighbours(pattern->text, variants, diags, diag);
        note_source_of_that_name(pattern->text, variants, diags, diag);
    }
    return count > 0;
}

// Selecting.
//
// A keep-list has one name or glob on each line. '#' starts a comment at the start of a line or
// after a blank, unless it is part of a shader's name.
// The first line may be "# spvgen keep-list 1", which gives the format's version.

#define VERSION_PREFIX "# spvgen keep-list "
#define VERSION "1"

typedef struct Selector {
    Variants *variants;
    Diags *diags;
    size_t error_ceiling;
    Arena arena;
    Map by_name;
    bool *picked;
    size_t globs;
} Selector;

static bool should_go_on(const Selector *selector) {
    return selector->diags->error_count < selector->error_ceiling &&
           selector->globs <= SELECTION_MAX_GLOBS;
}

static void index_names(Selector *selector) {
    for (size_t i = 0; i < selector->variants->count; i++) {
        const Variant *variant = &selector->variants->items[i];
        Str name = str_from(variant->name);
        if (variant->is_shader || !map_get(&selector->by_name, name)) {
            map_put(&selector->arena, &selector->by_name, name, variant);
        }
    }
}

static void pick_name(Selector *selector, Str name, Loc loc, bool may_be_header) {
    const Variant *variant = map_get(&selector->by_name, name);
    if (variant && (variant->is_shader || may_be_header)) {
        selector->picked[variant - selector->variants->items] = true;
    } else if (variant) {
        diag_error(selector->diags, loc, "'%s' is a header, not a shader; headers are always kept",
                   variant->name);
    } else {
        Diag *diag = diag_error(selector->diags, loc, "no variant is named '%.*s'", STR_ARG(name));
        name_suggest_neighbours(name, selector->variants, selector->diags, diag);
    }
}

static void pick_by_regexes(Selector *selector, const StringList *regexes, const char *flag,
                            bool *marks) {
    for (size_t i = 0; i < regexes->count && should_go_on(selector); i++) {
        NamePattern pattern = {str_from(regexes->items[i]), PATTERN_REGEX, NO_LOC, flag};
        name_pattern_mark(&pattern, selector->variants, marks, selector->diags);
    }
}

// Keep-lists

// Keeps the length, and so the columns.
static Str with_plain_spaces(Arena *arena, Str text) {
    char *copy = str_copy(arena, text);
    for (char *at = strstr(copy, NO_BREAK_SPACE); at; at = strstr(at, NO_BREAK_SPACE)) {
        memset(at, ' ', sizeof NO_BREAK_SPACE - 1);
    }
    return (Str){copy, text.len};
}

static bool starts_comment(Str line, size_t at) {
    return line.ptr[at] == '#' && (at == 0 || line.ptr[at - 1] == ' ' || line.ptr[at - 1] == '\t');
}

static bool names_a_shader(const Selector *selector, Str word) {
    const Variant *variant = map_get(&selector->by_name, word);
    return variant && variant->is_shader;
}

// What `list` prints must read back as it is, so a name wins over a comment or a blank within it.
static Str word_of_line(const Selector *selector, Str line) {
    Str word = str_trim(line);
    for (size_t end = line.len; end-- > 0 && !names_a_shader(selector, word);) {
        word = starts_comment(line, end) ? str_trim(str_slice(line, 0, end)) : word;
    }
    return word;
}

static void pick_by_line(Selector *selector, Str word, Loc loc) {
    bool has_wildcard =
        str_contains(word, "*") || str_contains(word, "?") || str_contains(word, "[");
    if (!has_wildcard || map_get(&selector->by_name, word)) {
        pick_name(selector, word, loc, false);
    } else if (++selector->globs > SELECTION_MAX_GLOBS) {
        diag_error(selector->diags, loc, "the keep-lists exceed the limit of %d globs",
                   SELECTION_MAX_GLOBS);
    } else {
        NamePattern pattern = {word, PATTERN_GLOB, loc, "the glob"};
        name_pattern_mark(&pattern, selector->variants, selector->picked, selector->diags);
    }
}

static bool check_version(Selector *selector, Str first_line, Loc loc) {
    if (!str_starts_with(first_line, VERSION_PREFIX)) {
        return true;
    }
    Str version = str_trim(str_skip(first_line, sizeof VERSION_PREFIX - 1));
    if (version.len == 0 || version.ptr[0] < '0' || version.ptr[0] > '9' ||
        str_is(version, VERSION)) {
        return true;
    }
    diag_error(selector->diags, loc,
               "this keep-list has format version %.*s, but this spvgen reads version " VERSION,
               STR_ARG(version));
    return false;
}

// Returns how many lines are more than a comment.
static size_t pick_by_keep_list(Selector *selector, const char *path, Str text) {
    size_t words = 0;
    Str line;
    for (uint32_t number = 1; should_go_on(selector) && str_next_line(&text, &line); number++) {
        if (number == 1 && !check_version(selector, str_trim(line), (Loc){path, number, 0})) {
            break;
        }
        Str word = line;
        if (!names_a_shader(selector, word)) {
            line = with_plain_spaces(&selector->arena, line);
            word = word_of_line(selector, line);
        }
        if (word.len > 0) {
            pick_by_line(selector, word, (Loc){path, number, (uint32_t)(word.ptr - line.ptr) + 1});
            words++;
        }
    }
    return words;
}

bool variants_select(Variants *variants, const Selection *selection, const Str *keep_lists,
                     Diags *diags) {
    diags = selection->misses ? selection->misses : diags;
    size_t earlier_errors = diags->error_count;
    Selector selector = {variants, diags, .error_ceiling = earlier_errors + SELECTION_MAX_ERRORS};
    selector.error_ceiling = selection->misses ? SIZE_MAX : selector.error_ceiling;
    selector.picked = ARENA_ARRAY(&selector.arena, bool, variants->count);
    bool *optional = ARENA_ARRAY(&selector.arena, bool, variants->count);
    if (selection->names.count + selection->keep.count > 0) {
        index_names(&selector);
    }
    pick_by_regexes(&selector, &selection->optional, "--optional", optional);
    pick_by_regexes(&selector, &selection->only, "--only", selector.picked);
    for (size_t i = 0; i < selection->names.count && should_go_on(&selector); i++) {
        pick_name(&selector, str_from(selection->names.items[i]), NO_LOC, true);
    }
    size_t criteria = selection->only.count + selection->names.count;
    for (size_t i = 0; i < selection->keep.count; i++) {
        criteria += pick_by_keep_list(&selector, selection->keep.items[i], keep_lists[i]);
    }
    if (criteria == 0 && selection->keep.count > 0 && diags->error_count == earlier_errors) {
        diag_error(diags, FILE_LOC(selection->keep.items[0]), "the keep-list names no shader");
    }
    bool ok = selection->misses || diags->error_count == earlier_errors;
    if (ok) {
        size_t kept = 0;
        for (size_t i = 0; i < variants->count; i++) {
            variants->items[i].optional |= optional[i];
            if (criteria == 0 || selector.picked[i] || !variants->items[i].is_shader) {
                variants->items[kept++] = variants->items[i];
            }
        }
        variants->count = kept;
    }
    arena_free(&selector.arena);
    return ok;
}
