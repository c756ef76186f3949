#include "source/glob.h"

#include "base/path.h"

#include <string.h>

// Parsing

// Where the alternative that starts at `at` ends: at its ',' or '}', or at the end of the text.
static size_t end_of_alternative(const char *text, size_t at) {
    for (size_t depth = 0; text[at] && (depth > 0 || (text[at] != ',' && text[at] != '}')); at++) {
        depth += text[at] == '{';
        depth -= text[at] == '}';
    }
    return at;
}

static const char *multiply_braces(Arena *arena, const char *text, StringList *alternatives) {
    size_t open = strcspn(text, "{");
    if (!text[open]) {
        VEC_PUSH(arena, alternatives, text);
        return alternatives->count > GLOB_MAX_ALTERNATIVES
                   ? "its braces pass the limit of 256 alternatives"
                   : NULL;
    }
    size_t close = open;
    do {
        close = end_of_alternative(text, close + 1);
    } while (text[close] == ',');
    if (!text[close] || end_of_alternative(text, open + 1) == close) {
        return "a { needs a comma and a }, as in *.{vert,frag}";
    }
    const char *fault = NULL;
    for (size_t start = open + 1, end = open; !fault && end < close; start = end + 1) {
        end = end_of_alternative(text, start);
        fault = multiply_braces(arena,
                                str_format(arena, "%.*s%.*s%s", (int)open, text, (int)(end - start),
                                           text + start, text + close + 1),
                                alternatives);
    }
    return fault;
}

const char *glob_parse(Arena *arena, const char *pattern, Glob *glob) {
    if (strlen(pattern) > GLOB_MAX_BYTES) {
        return "it is longer than the limit of 4096 bytes";
    }
    const char *tidy = path_tidy(arena, pattern);
    size_t wildcard = strcspn(tidy, "*?[{");
    const char *start = str_copy(arena, (Str){tidy, wildcard});
    *glob = (Glob){.fixed = path_directory(arena, start),
                   .rest = tidy + (path_file_name(start) - start)};
    return tidy[wildcard] ? multiply_braces(arena, glob->rest, &glob->alternatives) : NULL;
}

// Matching

static uint32_t take_character(Str *text) {
    uint32_t c = (unsigned char)text->ptr[0];
    size_t length = c < 0x80 ? 1 : utf8_decode(*text, &c);
    *text = str_skip(*text, length > 0 ? length : 1);
    return c;
}

// Takes one character or [set] from the pattern. A [ that is never closed stands for itself.
static bool take_match(Str *pattern, uint32_t c) {
    bool negated = str_starts_with(*pattern, "[!") || str_starts_with(*pattern, "[^");
    size_t first = negated ? 2 : 1; // which may be a ]
    size_t close = pattern->ptr[0] == '[' && first < pattern->len
                       ? str_find(str_skip(*pattern, first + 1), STR("]"))
                       : STR_NOT_FOUND;
    if (close == STR_NOT_FOUND) {
        uint32_t wanted = take_character(pattern);
        return wanted == '?' || wanted == c;
    }
    Str set = str_slice(*pattern, first, first + 1 + close);
    *pattern = str_skip(*pattern, first + close + 2);
    bool found = false;
    while (set.len > 0) {
        uint32_t low = take_character(&set);
        uint32_t high = low;
        if (set.len > 1 && set.ptr[0] == '-') {
            set = str_skip(set, 1);
            high = take_character(&set);
        }
        found |= low <= c && c <= high;
    }
    return found != negated;
}

// After a mismatch only the last * takes more, which keeps the time quadratic at worst.
static bool name_matches(Str pattern, Str name) {
    Str after_star = {0};
    Str star_end = {0};
    while (name.len > 0 || pattern.len > 0) {
        if (str_starts_with(pattern, "*")) {
            after_star = pattern = str_skip(pattern, 1);
            star_end = name;
        } else if (pattern.len == 0 || name.len == 0 ||
                   !take_match(&pattern, take_character(&name))) {
            if (star_end.len == 0) {
                return false;
            }
            take_character(&star_end);
            pattern = after_star;
            name = star_end;
        }
    }
    return true;
}

static Str take_name(Str *path) {
    size_t slash = str_find(*path, STR("/"));
    Str name = slash == STR_NOT_FOUND ? *path : str_slice(*path, 0, slash);
    *path = str_skip(*path, slash == STR_NOT_FOUND ? path->len : slash + 1);
    return name;
}

// The same method as for a name, with ** as the star.
static bool path_matches(Str pattern, Str path) {
    Str after_star = {0};
    Str star_end = {0};
    while (path.len > 0 || pattern.len > 0) {
        Str wanted = take_name(&pattern);
        if (str_is(wanted, "**")) {
            after_star = pattern;
            star_end = path;
        } else if (wanted.len == 0 || path.len == 0 || !name_matches(wanted, take_name(&path))) {
            if (star_end.len == 0) {
                return false;
            }
            take_name(&star_end);
            pattern = after_star;
            path = star_end;
        }
    }
    return true;
}

static bool may_match_below(Str pattern, Str directory) {
    while (directory.len > 0) {
        Str wanted = take_name(&pattern);
        if (str_is(wanted, "**")) {
            return true;
        }
        if (pattern.len == 0 || !name_matches(wanted, take_name(&directory))) {
            return false;
        }
    }
    return true;
}

static bool any_alternative(const Glob *glob, bool (*test)(Str pattern, Str path), Str path) {
    for (size_t i = 0; i < glob->alternatives.count; i++) {
        if (test(str_from(glob->alternatives.items[i]), path)) {
            return true;
        }
    }
    return false;
}

bool glob_covers(const Glob *glob, const char *path) {
    Str below = str_from(path);
    for (Str fixed = str_from(glob->fixed); fixed.len > 0;) {
        if (!str_equal(take_name(&fixed), take_name(&below))) {
            return false;
        }
    }
    for (size_t end = 1; end <= below.len; end++) {
        Str start = str_slice(below, 0, end);
        if ((end == below.len || below.ptr[end] == '/') &&
            (str_is(start, glob->rest) || any_alternative(glob, path_matches, start))) {
            return true;
        }
    }
    return false;
}

// Finding

typedef struct Search {
    Arena *arena;
    const Glob *glob;
    StringList found;
} Search;

static bool wants_directory(void *context, const char *relative) {
    return any_alternative(((const Search *)context)->glob, may_match_below, str_from(relative));
}

static bool wants_file(void *context, const WalkedFile *file) {
    return any_alternative(((const Search *)context)->glob, path_matches, str_from(file->relative));
}

static void take(void *context, const WalkedFile *file) {
    Search *search = context;
    VEC_PUSH(search->arena, &search->found, file->relative);
}

StringList glob_find(Walker *walker, const char *directory, const Glob *glob) {
    Search search = {.arena = walker->arena, .glob = glob};
    const char *start =
        glob->fixed[0] ? path_join(walker->arena, directory, glob->fixed) : directory;
    if (!source_store_list(walker->store, start[0] ? start : ".")->fault) {
        walk_files(walker, start, &(WalkVisitor){&search, wants_directory, wants_file, take});
    }
    return search.found;
}
