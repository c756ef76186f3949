#include "source/walk.h"

#include "base/path.h"

#include <stdlib.h>
#include <string.h>

// One directory, however it was reached. Its real path tells it apart, since some file systems give
// many directories one ID.
typedef struct Directory {
    const char *real_path;
    Map outputs; // by name; see note_outputs()
    bool has_read_lists;
    bool was_warned_of;
} Directory;

// One way to a directory.
typedef struct Route {
    const char *path;
    const char *relative;
    WalkInterest interest;
} Route;

typedef struct Walk {
    Walker *walker;
    const WalkVisitor *visitor;
    const Directory *output;
    const Directory *cache;
    Arena *arena; // for `files`
    WalkedFiles files;
    Arena scratch;
    Buf relative; // of the entry that is being looked at
    Map seen;     // each directory with what was wanted of it, and with the name of each file taken
    VEC(Route) links; // which wait until the real directories have been seen
} Walk;

static Directory *directory_at(Walker *walker, const char *real_path) {
    Directory *directory = map_get(&walker->directories, str_from(real_path));
    if (!directory) {
        directory = ARENA_NEW(walker->arena, Directory);
        directory->real_path = str_copy(walker->arena, str_from(real_path));
        map_put(walker->arena, &walker->directories, str_from(directory->real_path), directory);
    }
    return directory;
}

// NULL if there is no such directory.
static Directory *find_directory(Walker *walker, const char *path) {
    Directory *directory = path ? map_get(&walker->directories, str_from(path)) : NULL;
    OsFileInfo info;
    if (directory || !path || !os_file_info(path, &info) || info.kind != OS_DIRECTORY) {
        return directory;
    }
    const char *real_path = os_real_path(walker->arena, path);
    directory = directory_at(walker, real_path ? real_path : path);
    map_put(walker->arena, &walker->directories, str_from(str_copy(walker->arena, str_from(path))),
            directory);
    return directory;
}

// What spvgen wrote

// Reads the directory's .NAME.outputs files, where builds list what they wrote in it and below it.
// Those are no sources, so they do not go through the store.
static void note_outputs(Walker *walker, Directory *directory, OsEntries entries) {
    Arena *arena = walker->arena;
    for (size_t i = 0; !directory->has_read_lists && i < entries.count; i++) {
        const char *name = entries.items[i].name;
        Str list;
        if (name[0] != '.' || !str_ends_with(str_from(name), ".outputs") ||
            !os_read_file(arena, path_join(arena, directory->real_path, name), SIZE_MAX / 4, &list,
                          NULL)) {
            continue;
        }
        for (Str line; str_next_line(&list, &line);) {
            // A tab and a hash may follow the name; output/ownership.c has the format.
            size_t tab = str_find(line, STR("\t"));
            line.len = tab == STR_NOT_FOUND ? line.len : tab;
            Directory *holder = directory;
            if (str_contains(line, "/")) {
                const char *path = path_join(arena, directory->real_path, str_copy(arena, line));
                holder = directory_at(walker, path_directory(arena, path));
                line = str_from(path_file_name(path));
            }
            map_put(arena, &holder->outputs, line, directory);
        }
    }
    directory->has_read_lists = true;
}

// Looks in a written directory for a file that the walk would have taken, and that is no output.
static const char *find_hidden_source(Walk *walk, const char *directory, const char *relative,
                                      bool may_hold_unlisted_outputs, int levels_left) {
    Arena *arena = &walk->scratch;
    OsEntries entries = {0};
    Directory *known = levels_left > 0 ? find_directory(walk->walker, directory) : NULL;
    if (!known || !os_list_directory(arena, directory, &entries)) {
        return NULL;
    }
    note_outputs(walk->walker, known, entries);
    const char *found = NULL;
    for (size_t i = 0; i < entries.count; i++) {
        Str name = str_from(entries.items[i].name);
        if (name.ptr[0] == '.' || map_get(&known->outputs, name)) {
            continue;
        }
        const char *path = path_join(arena, directory, name.ptr);
        const char *inner = path_join(arena, relative, name.ptr);
        const char *source = NULL;
        if (entries.items[i].kind != OS_DIRECTORY) {
            bool may_be_output = may_hold_unlisted_outputs && !str_ends_with(name, ".yaml");
            source = !may_be_output && walk->visitor->wants_file(walk->visitor->context, inner)
                         ? path
                         : NULL;
        } else if (!str_starts_with(name, "spvgen-")) { // the cache's own, with many files
            source = find_hidden_source(walk, path, inner, false, levels_left - 1);
        }
        if (source && (!found || strcmp(source, found) < 0)) {
            found = source;
        }
    }
    return found;
}

static void warn_of_hidden_sources(Walk *walk, const Route *route, Directory *directory) {
    enum { LEVELS = 4 }; // also ends a circle of links
    bool is_output = directory == walk->output;
    const char *source =
        directory->was_warned_of
            ? NULL
            : find_hidden_source(walk, route->path, route->relative,
                                 is_output && !walk->walker->written.output_has_list, LEVELS);
    if (source) {
        directory->was_warned_of = true;
        diag_warning(walk->walker->diags, "ignored-file", FILE_LOC(source),
                     "this file is ignored, like everything in the %s directory '%s'",
                     is_output ? "output" : "cache", route->path);
    }
}

// Walking

static bool is_first_time(Walk *walk, const Directory *directory, Hash what) {
    hash_add_int(&what, (uintptr_t)directory);
    if (map_get(&walk->seen, hash_as_key(&what))) {
        return false;
    }
    const Hash *key = arena_copy(&walk->scratch, &what, sizeof what);
    map_put(&walk->scratch, &walk->seen, hash_as_key(key), key);
    return true;
}

// The entries are sorted, so those that start with `start` lie together from here on.
static size_t first_entry_from(OsEntries entries, Str start) {
    size_t low = 0;
    for (size_t high = entries.count; start.len > 0 && low < high;) {
        size_t middle = low + (high - low) / 2;
        const OsEntry *entry = &entries.items[middle];
        size_t length = strlen(entry->name);
        int order = strncmp(entry->name, start.ptr, length < start.len ? length : start.len);
        if (order == 0 && length < start.len) { // a directory sorts as its name and a /
            order = (entry->kind == OS_DIRECTORY ? '/' : 0) - (unsigned char)start.ptr[length];
        }
        low = order < 0 ? middle + 1 : low;
        high = order < 0 ? high : middle;
    }
    return low;
}

static void walk_directory(Walk *walk, const Route *route, Directory *directory);

static void visit_entry(Walk *walk, const Route *route, const Directory *directory,
                        const OsEntry *entry) {
    const WalkVisitor *visitor = walk->visitor;
    walk->relative.len = 0;
    buf_add_text(&walk->relative, route->relative);
    buf_add_text(&walk->relative, route->relative[0] ? "/" : "");
    buf_add_bytes(&walk->relative, entry->name, strlen(entry->name) + 1);
    const char *relative = walk->relative.data;
    Route inner = {0};
    if (entry->kind != OS_DIRECTORY) {
        if (visitor->wants_file(visitor->context, relative) &&
            is_first_time(walk, directory, hash_str(str_from(entry->name)))) {
            VEC_PUSH(walk->arena, &walk->files,
                     (WalkedFile){path_join(walk->arena, route->path, entry->name),
                                  str_copy(walk->arena, str_from(relative)), entry->name,
                                  directory->real_path});
        }
    } else if (!visitor->wants_directory ||
               visitor->wants_directory(visitor->context, relative, &inner.interest)) {
        inner.path = path_join(&walk->scratch, route->path, entry->name);
        inner.relative = str_copy(&walk->scratch, str_from(relative));
        if (entry->is_link) {
            VEC_PUSH(&walk->scratch, &walk->links, inner);
        } else {
            walk_directory(
                walk, &inner,
                directory_at(walk->walker,
                             path_join(&walk->scratch, directory->real_path, entry->name)));
        }
    }
}

static void walk_directory(Walk *walk, const Route *route, Directory *directory) {
    Walker *walker = walk->walker;
    bool is_start = route->relative[0] == '\0';
    if (directory && !is_start && (directory == walk->output || directory == walk->cache)) {
        warn_of_hidden_sources(walk, route, directory);
        return;
    }
    if (directory && !is_first_time(walk, directory, route->interest.below)) {
        return;
    }
    const StoredDirectory *listing =
        source_store_list(walker->store, route->path[0] ? route->path : ".");
    if (listing->fault || !directory) {
        diag_error(walker->diags, FILE_LOC(listing->path), "cannot list the directory: %s",
                   listing->fault ? listing->fault : "it is gone");
        return;
    }
    // To start at the directory of another build is to ask for its outputs.
    bool skips_outputs = !is_start || directory == walk->output;
    if (skips_outputs) {
        note_outputs(walker, directory, listing->entries);
    }
    Str start = route->interest.name_start;
    for (size_t i = first_entry_from(listing->entries, start); i < listing->entries.count; i++) {
        const OsEntry *entry = &listing->entries.items[i];
        if (start.len > 0 && strncmp(entry->name, start.ptr, start.len) != 0) {
            break;
        }
        if (entry->name[0] != '.' &&
            !(skips_outputs && map_get(&directory->outputs, str_from(entry->name)))) {
            visit_entry(walk, route, directory, entry);
        }
    }
}

static int compare_files(const void *left, const void *right) {
    return strcmp(((const WalkedFile *)left)->relative, ((const WalkedFile *)right)->relative);
}

WalkedFiles walk_files(Walker *walker, Arena *arena, const char *directory,
                       const WalkVisitor *visitor) {
    Walk walk = {walker, visitor, find_directory(walker, walker->written.output),
                 find_directory(walker, walker->written.cache), .arena = arena};
    Route start = {.path = directory, .relative = ""};
    if (!visitor->wants_directory ||
        visitor->wants_directory(visitor->context, "", &start.interest)) {
        walk_directory(&walk, &start, find_directory(walker, directory[0] ? directory : "."));
    }
    for (size_t i = 0; i < walk.links.count; i++) {
        Route link = walk.links.items[i];
        walk_directory(&walk, &link, find_directory(walker, link.path));
    }
    if (walk.links.count > 0 && walk.files.count > 1) {
        qsort(walk.files.items, walk.files.count, sizeof *walk.files.items, compare_files);
    }
    buf_free(&walk.relative);
    arena_free(&walk.scratch);
    return walk.files;
}

// Checks

bool walk_check_search_directory(Walker *walker, const char *directory) {
    const Directory *found = find_directory(walker, directory);
    OsFileInfo info;
    if (!found && os_file_info(directory, &info) && info.kind != OS_MISSING) {
        diag_error(walker->diags, FILE_LOC(directory),
                   "not a directory; name the directory that holds the shaders");
        return false;
    }
    if (!found) {
        diag_error(walker->diags, FILE_LOC(directory), "cannot open the search directory: %s",
                   os_error_text());
        return false;
    }
    bool is_output = found == find_directory(walker, walker->written.output);
    if (is_output || found == find_directory(walker, walker->written.cache)) {
        diag_error(walker->diags, FILE_LOC(directory),
                   "a search directory cannot also be the %s directory",
                   is_output ? "output" : "cache");
        return false;
    }
    return true;
}

static Str comparable_path(Arena *arena, const char *path) {
    const char *absolute = os_absolute_path(arena, path);
    Str tidy = str_from(path_tidy(arena, absolute ? absolute : path));
    return str_ends_with(tidy, "/") ? str_slice(tidy, 0, tidy.len - 1) : tidy;
}

void walk_check_written_directories(Walker *walker) {
    WrittenDirectories written = walker->written;
    const Directory *output = find_directory(walker, written.output);
    if (written.output && written.cache &&
        (output ? output == find_directory(walker, written.cache)
                : str_equal(comparable_path(walker->arena, written.output),
                            comparable_path(walker->arena, written.cache)))) {
        diag_error(walker->diags, FILE_LOC(written.output),
                   "the output directory cannot also be the cache directory");
    }
}
