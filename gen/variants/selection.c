// A keep-list has one name or glob on each line. '#' starts a comment at the start of a line or
// after a blank, unless it is part of a shader's name.
// The first line may be "# spvgen keep-list 1", which gives the format's version.
#include "variants/selection.h"

#include "base/map.h"
#include "source/source.h"
#include "variants/bounds.h"
#include "variants/name_pattern.h"

#include <string.h>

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
