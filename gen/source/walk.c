#include "source/walk.h"

#include "base/path.h"

#include <string.h>

// One directory, however it was reached.
typedef struct Visit {
    uint64_t identity[2];
    size_t last_walk; // counted from 1
    bool was_warned_of;
} Visit;

typedef struct Walk {
    Walker *walker;
    const WalkVisitor *visitor;
    const Visit *output;
    const Visit *cache;
} Walk;

// NULL if there is no such directory.
static Visit *find_visit(Walker *walker, const char *directory) {
    OsFileInfo info;
    if (!directory || !os_file_info(directory, &info) || info.kind != OS_DIRECTORY) {
        return NULL;
    }
    Visit *visit = ARENA_NEW(walker->arena, Visit);
    visit->identity[0] = info.device;
    visit->identity[1] = info.inode;
    Str key = {(const char *)visit->identity, sizeof visit->identity};
    Visit *known = map_get(&walker->visits, key);
    if (known) {
        return known;
    }
    map_put(walker->arena, &walker->visits, key, visit);
    return visit;
}

static WalkedFile walked_file(Arena *arena, const char *directory, const char *relative,
                              const OsEntry *entry) {
    return (WalkedFile){.path = path_join(arena, directory, entry->name),
                        .relative = path_join(arena, relative, entry->name),
                        .name = entry->name,
                        .kind = entry->kind};
}

// The names in the directory's .NAME.outputs files, where builds list what they wrote. Those are
// no sources, so they do not go through the store.
static Map listed_outputs(Arena *arena, const char *directory, OsEntries entries) {
    Map names = {0};
    for (size_t i = 0; i < entries.count; i++) {
        const char *name = entries.items[i].name;
        Str list;
        if (name[0] == '.' && str_ends_with(str_from(name), ".outputs") &&
            os_read_file(arena, path_join(arena, directory, name), SIZE_MAX / 4, &list, NULL)) {
            for (Str line; str_next_line(&list, &line);) {
                // A tab and a hash may follow the name; output/ownership.c has the format.
                size_t tab = str_find(line, STR("\t"));
                map_put(arena, &names, tab == STR_NOT_FOUND ? line : str_slice(line, 0, tab), name);
            }
        }
    }
    return names;
}

// Looks in a written directory for a file that the walk would have taken, and that is no output.
static const char *find_hidden_source(const Walk *walk, const char *directory, const char *relative,
                                      bool may_hold_unlisted_outputs, int levels_left) {
    Arena *arena = walk->walker->arena;
    OsEntries entries = {0};
    if (levels_left == 0 || !os_list_directory(arena, directory, &entries)) {
        return NULL;
    }
    Map outputs = listed_outputs(arena, directory, entries);
    const char *found = NULL;
    for (size_t i = 0; i < entries.count; i++) {
        WalkedFile file = walked_file(arena, directory, relative, &entries.items[i]);
        Str name = str_from(file.name);
        const char *source = NULL;
        if (file.name[0] == '.' || map_get(&outputs, name)) {
            continue;
        }
        if (file.kind != OS_DIRECTORY) {
            bool may_be_output = may_hold_unlisted_outputs && !str_ends_with(name, ".yaml");
            bool is_wanted = walk->visitor->wants_file(walk->visitor->context, &file);
            source = is_wanted && !may_be_output ? file.path : NULL;
        } else if (!str_starts_with(name, "spvgen-")) { // the cache's own, with many files
            source = find_hidden_source(walk, file.path, file.relative, false, levels_left - 1);
        }
        if (source && (!found || strcmp(source, found) < 0)) {
            found = source;
        }
    }
    return found;
}

static void warn_of_hidden_sources(const Walk *walk, const WalkedFile *directory, Visit *visit) {
    enum { LEVELS = 4 }; // also ends a circle of links
    bool is_output = visit == walk->output;
    const char *source =
        visit->was_warned_of
            ? NULL
            : find_hidden_source(walk, directory->path, directory->relative,
                                 is_output && !walk->walker->written.output_has_list, LEVELS);
    if (source) {
        visit->was_warned_of = true;
        diag_warning(walk->walker->diags, "ignored-file", FILE_LOC(source),
                     "this file is ignored, like everything in the %s directory '%s'",
                     is_output ? "output" : "cache", directory->path);
    }
}

static void walk_directory(const Walk *walk, const char *directory, const char *relative,
                           Visit *visit) {
    Walker *walker = walk->walker;
    const WalkVisitor *visitor = walk->visitor;
    const StoredDirectory *listing =
        source_store_list(walker->store, directory[0] ? directory : ".");
    if (listing->fault || !visit) {
        diag_error(walker->diags, FILE_LOC(listing->path), "cannot list the directory: %s",
                   listing->fault ? listing->fault : "it is gone");
        return;
    }
    bool was_walked_before = visit->last_walk != 0;
    visit->last_walk = walker->walk_count;
    // To start at the directory of another build is to ask for its outputs.
    Map outputs = relative[0] || visit == walk->output
                      ? listed_outputs(walker->arena, directory, listing->entries)
                      : (Map){0};
    for (size_t i = 0; i < listing->entries.count; i++) {
        WalkedFile file =
            walked_file(walker->arena, directory, relative, &listing->entries.items[i]);
        file.was_walked_before = was_walked_before;
        if (file.name[0] == '.' || map_get(&outputs, str_from(file.name))) {
            continue;
        }
        if (file.kind != OS_DIRECTORY) {
            if (visitor->wants_file(visitor->context, &file)) {
                visitor->take(visitor->context, &file);
            }
        } else if (!visitor->wants_directory ||
                   visitor->wants_directory(visitor->context, file.relative)) {
            Visit *inner = find_visit(walker, file.path);
            if (inner && (inner == walk->output || inner == walk->cache)) {
                warn_of_hidden_sources(walk, &file, inner);
            } else if (!inner || inner->last_walk != walker->walk_count) {
                walk_directory(walk, file.path, file.relative, inner);
            }
        }
    }
}

void walk_files(Walker *walker, const char *directory, const WalkVisitor *visitor) {
    Walk walk = {walker, visitor, find_visit(walker, walker->written.output),
                 find_visit(walker, walker->written.cache)};
    walker->walk_count++;
    walk_directory(&walk, directory, "", find_visit(walker, directory[0] ? directory : "."));
}

bool walk_check_search_directory(Walker *walker, const char *directory) {
    const Visit *visit = find_visit(walker, directory);
    OsFileInfo info;
    if (!visit && os_file_info(directory, &info) && info.kind != OS_MISSING) {
        diag_error(walker->diags, FILE_LOC(directory),
                   "not a directory; name the directory that holds the shaders");
        return false;
    }
    if (!visit) {
        diag_error(walker->diags, FILE_LOC(directory), "cannot open the search directory: %s",
                   os_error_text());
        return false;
    }
    bool is_output = visit == find_visit(walker, walker->written.output);
    if (is_output || visit == find_visit(walker, walker->written.cache)) {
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
    const Visit *output = find_visit(walker, written.output);
    if (written.output && written.cache &&
        (output ? output == find_visit(walker, written.cache)
                : str_equal(comparable_path(walker->arena, written.output),
                            comparable_path(walker->arena, written.cache)))) {
        diag_error(walker->diags, FILE_LOC(written.output),
                   "the output directory cannot also be the cache directory");
    }
}
