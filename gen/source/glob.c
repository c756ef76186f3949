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
    if (pattern->len > 1 && pattern->ptr[0] == '\\' && strchr("[]*?", pattern->ptr[1])) {
        *pattern = str_skip(*pattern, 1);
        return take_character(pattern) == c;
    }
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
bool glob_matches_name(Str pattern, Str name) {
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
        } else if (wanted.len == 0 || path.len == 0 ||
                   !glob_matches_name(wanted, take_name(&path))) {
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

static bool any_alternative_matches(const Glob *glob, Str path) {
    for (size_t i = 0; i < glob->alternatives.count; i++) {
        if (path_matches(str_from(glob->alternatives.items[i]), path)) {
            return true;
        }
    }
    return false;
}

// Takes the directories that both start with. False if they then part ways.
static bool take_common_start(Str *fixed, Str *path) {
    while (fixed->len > 0 && path->len > 0) {
        if (!str_equal(take_name(fixed), take_name(path))) {
            return false;
        }
    }
    return true;
}

static bool glob_covers(const Glob *glob, Str below) {
    Str fixed = str_from(glob->fixed);
    if (!take_common_start(&fixed, &below)) {
        return false;
    }
    for (size_t end = 1; end <= below.len; end++) {
        Str start = str_slice(below, 0, end);
        if ((end == below.len || below.ptr[end] == '/') &&
            (str_is(start, glob->rest) || any_alternative_matches(glob, start))) {
            return true;
        }
    }
    return false;
}

bool globs_cover(Globs globs, const char *path) {
    for (size_t i = 0; i < globs.count; i++) {
        if (glob_covers(&globs.items[i], str_from(path))) {
            return true;
        }
    }
    return false;
}

bool glob_wants_hidden(const Glob *glob) {
    for (size_t i = 0; i < glob->alternatives.count; i++) {
        const char *pattern = glob->alternatives.items[i];
        if (pattern[0] == '.' || strstr(pattern, "/.")) {
            return true;
        }
    }
    return false;
}

// Finding

// Adds to `interest` each way in which the pattern can go on below a directory. A link may lead to
// a directory that was seen before, and this says whether it is worth seeing again. False if there
// is no way.
static bool add_ways_on(Str pattern, Str directory, WalkInterest *interest) {
    bool any = false;
    for (Str rest = pattern; rest.len > 0;) {
        Str passed = str_slice(pattern, 0, pattern.len - rest.len);
        Str next = take_name(&rest);
        bool is_star = str_is(next, "**"); // which may have taken some directories already
        if (!path_matches(is_star ? str_slice(pattern, 0, passed.len + 2) : passed, directory)) {
            continue;
        }
        any = true;
        hash_add_int(&interest->below, (uintptr_t)next.ptr);
        size_t length = 0;
        Str known = interest->name_start.ptr ? interest->name_start : next;
        while (length < known.len && length < next.len && known.ptr[length] == next.ptr[length] &&
               !strchr("*?[\\", next.ptr[length])) {
            length++;
        }
        interest->name_start = (Str){next.ptr, length};
    }
    return any;
}

static bool add_all_ways_on(const Glob *glob, Str directory, WalkInterest *interest) {
    bool any = false;
    for (size_t i = 0; i < glob->alternatives.count; i++) {
        any |= add_ways_on(str_from(glob->alternatives.items[i]), directory, interest);
    }
    return any;
}

typedef struct Finder {
    GlobSearch *search;
    const Glob *glob;
    Buf path; // from the search's directory
} Finder;

static bool is_excluded(Finder *finder, const char *relative) {
    Str fixed = str_from(finder->glob->fixed);
    bool needs_slash = fixed.len > 0 && relative[0] && !str_ends_with(fixed, "/");
    finder->path.len = 0;
    buf_add(&finder->path, fixed);
    buf_add_text(&finder->path, needs_slash ? "/" : "");
    buf_add_bytes(&finder->path, relative, strlen(relative) + 1);
    bool is_covered = globs_cover(finder->search->excluded, finder->path.data);
    finder->search->has_excluded |= is_covered;
    return is_covered;
}

static bool wants_directory(void *context, const char *relative, WalkInterest *interest) {
    Finder *finder = context;
    if (!add_all_ways_on(finder->glob, str_from(relative), interest) ||
        is_excluded(finder, relative)) {
        return false;
    }
    // What the exclusions may still take away is part of what is wanted.
    WalkInterest unwanted = {0};
    for (size_t i = 0; i < finder->search->excluded.count; i++) {
        const Glob *excluded = &finder->search->excluded.items[i];
        Str fixed = str_from(excluded->fixed);
        Str path = str_from(finder->path.data);
        if (!take_common_start(&fixed, &path)) {
            continue;
        }
        if (path.len == 0) {
            hash_add_int(&unwanted.below, (uintptr_t)fixed.ptr);
        } else {
            add_all_ways_on(excluded, path, &unwanted);
        }
    }
    hash_add(&interest->below, unwanted.below);
    return true;
}

static bool wants_file(void *context, const char *relative) {
    Finder *finder = context;
    return any_alternative_matches(finder->glob, str_from(relative)) &&
           !is_excluded(finder, relative);
}

WalkedFiles glob_find(GlobSearch *search, const Glob *glob) {
    const char *start = glob->fixed[0] ? path_join(search->arena, search->directory, glob->fixed)
                                       : search->directory;
    // One that is there and cannot be listed may hold shaders, and the walk reports it.
    OsFileInfo info;
    if (source_store_list(search->walker->store, start[0] ? start : ".")->fault &&
        !(os_file_info(start, &info) && info.kind == OS_DIRECTORY)) {
        return (WalkedFiles){0};
    }
    Finder finder = {search, glob, .path = {0}};
    WalkedFiles files = walk_files(search->walker, search->arena, start,
                                   &(WalkVisitor){&finder, wants_directory, wants_file});
    buf_free(&finder.path);
    return files;
}
