#include "source/tree.h"

#include "base/map.h"
#include "base/path.h"
#include "os/os.h"
#include "source/source.h"

#include <stdlib.h>
#include <string.h>

typedef enum FileRole { ROLE_NONE, ROLE_TEMPLATE, ROLE_PLAIN, ROLE_VARIANTS } FileRole;

typedef struct Found {
    SourceFile file;
    FileRole role;
    size_t root; // which search directory, from 1
    bool replaced;
} Found;
typedef VEC(Found *) FoundList;

// One directory, however it was reached.
typedef struct Visit {
    uint64_t identity[2];
    size_t root; // the last search that listed it, or 0
    bool excluded;
} Visit;

typedef struct Walk {
    Arena *arena;
    Diags *diags;
    const SourceSearch *search;
    SourceTree *tree;
    size_t root;
    Map visits;
    FoundList found;
    Map templates_by_stem; // .comp files are kept apart, since a header may share their stem
    Map plain_by_stem;
} Walk;

// File names

static bool is_template_extension(const char *extension) {
    if (strncmp(extension, "glsl", 4) != 0 && strncmp(extension, "hlsl", 4) != 0) {
        return strcmp(extension, "h") == 0;
    }
    const char *rest = extension + 4;
    return rest[strspn(rest, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ")] == '\0';
}

static FileRole role_of(const Walk *walk, const char *name) {
    const char *dot = strrchr(name, '.');
    if (!dot) {
        return ROLE_NONE;
    }
    if (strcmp(dot, ".yaml") == 0) {
        return ROLE_VARIANTS;
    }
    if (strcmp(dot, ".comp") == 0) {
        return walk->search->plain_glsl ? ROLE_PLAIN : ROLE_NONE;
    }
    return is_template_extension(dot + 1) ? ROLE_TEMPLATE : ROLE_NONE;
}

static void warn_if_near_miss(Walk *walk, const char *directory, const char *name) {
    Str lower = source_fold_case(walk->arena, str_from(name));
    const char *cause = NULL;
    if (str_ends_with(lower, ".yml")) {
        cause = "variant files end in .yaml, not .yml";
    } else if (role_of(walk, lower.ptr) != ROLE_NONE) {
        cause = "its extension must be in lower case";
    } else if (str_ends_with(lower, ".yaml.txt") || str_ends_with(lower, ".glsl.txt")) {
        cause = "its name ends in .txt";
    }
    if (cause) {
        diag_warning(walk->diags, "ignored-file", FILE_LOC(path_join(walk->arena, directory, name)),
                     "this file is ignored: %s", cause);
    }
}

Str source_fold_case(Arena *arena, Str name) {
    char *lower = str_copy(arena, name);
    for (size_t i = 0; i < name.len; i++) {
        if (lower[i] >= 'A' && lower[i] <= 'Z') {
            lower[i] = (char)(lower[i] - 'A' + 'a');
        }
    }
    return (Str){lower, name.len};
}

// Walking

// NULL if there is no such directory.
static Visit *find_visit(Walk *walk, const char *directory) {
    OsFileInfo info;
    if (!directory || !os_file_info(directory, &info) || info.kind != OS_DIRECTORY) {
        return NULL;
    }
    Visit *visit = ARENA_NEW(walk->arena, Visit);
    visit->identity[0] = info.device;
    visit->identity[1] = info.inode;
    Str key = {(const char *)visit->identity, sizeof visit->identity};
    Visit *known = map_get(&walk->visits, key);
    if (known) {
        return known;
    }
    map_put(walk->arena, &walk->visits, key, visit);
    return visit;
}

static void add_file(Walk *walk, const char *directory, const OsEntry *entry, FileRole role) {
    const char *path = path_join(walk->arena, directory, entry->name);
    if (entry->kind != OS_FILE) {
        diag_error(walk->diags, FILE_LOC(path), "cannot read the file: %s",
                   entry->kind == OS_MISSING ? "it is a broken link" : "it is no regular file");
        return;
    }
    Found *found = ARENA_NEW(walk->arena, Found);
    found->role = role;
    found->root = walk->root;
    found->file = (SourceFile){
        .path = path,
        .stem = str_copy(walk->arena, (Str){entry->name, strcspn(entry->name, ".")}),
        .extension = strrchr(entry->name, '.') + 1,
        .is_plain = role == ROLE_PLAIN,
    };
    VEC_PUSH(walk->arena, &walk->found, found);
}

// Orders a directory as its name plus '/', so that the walk meets whole paths in bytewise order.
static int compare_entries(const void *left, const void *right) {
    const OsEntry *a = left;
    const OsEntry *b = right;
    size_t at = 0;
    while (a->name[at] != '\0' && a->name[at] == b->name[at]) {
        at++;
    }
    int next_a = !a->name[at] && a->kind == OS_DIRECTORY ? '/' : (unsigned char)a->name[at];
    int next_b = !b->name[at] && b->kind == OS_DIRECTORY ? '/' : (unsigned char)b->name[at];
    return next_a - next_b;
}

static void walk_directory(Walk *walk, const char *directory, Visit *visit) {
    if (visit && (visit->excluded || visit->root == walk->root)) {
        return; // links can lead to a directory twice, or in a circle
    }
    OsEntries entries = {0};
    if (!visit || !os_list_directory(walk->arena, directory, &entries)) {
        diag_error(walk->diags, FILE_LOC(directory), "cannot list the directory: %s",
                   os_error_text());
        return;
    }
    bool overlaps_earlier_search = visit->root != 0;
    visit->root = walk->root;
    VEC_PUSH(walk->arena, &walk->tree->directories, directory);
    if (entries.count > 1) {
        qsort(entries.items, entries.count, sizeof *entries.items, compare_entries);
    }
    for (size_t i = 0; i < entries.count; i++) {
        const OsEntry *entry = &entries.items[i];
        if (entry->name[0] == '.') {
            continue;
        }
        FileRole role = role_of(walk, entry->name);
        if (entry->kind == OS_DIRECTORY) {
            const char *path = path_join(walk->arena, directory, entry->name);
            walk_directory(walk, path, find_visit(walk, path));
        } else if (role == ROLE_NONE) {
            warn_if_near_miss(walk, directory, entry->name);
        } else if (role != ROLE_VARIANTS || !overlaps_earlier_search) {
            add_file(walk, directory, entry, role);
        }
    }
}

static Str comparable_path(Arena *arena, const char *path) {
    const char *absolute = os_absolute_path(arena, path);
    Str tidy = str_from(path_tidy(arena, absolute ? absolute : path));
    return str_ends_with(tidy, "/") ? str_slice(tidy, 0, tidy.len - 1) : tidy;
}

static void walk_search_directories(Walk *walk) {
    const SourceSearch *search = walk->search;
    Visit *output = find_visit(walk, search->output_directory);
    Visit *cache = find_visit(walk, search->cache_directory);
    if (output) {
        output->excluded = true;
    }
    if (cache) {
        cache->excluded = true;
    }
    if (search->output_directory && search->cache_directory &&
        (output ? output == cache
                : str_equal(comparable_path(walk->arena, search->output_directory),
                            comparable_path(walk->arena, search->cache_directory)))) {
        diag_error(walk->diags, FILE_LOC(search->output_directory),
                   "the output directory cannot also be the cache directory");
    }
    for (size_t i = 0; i < search->directories.count; i++) {
        const char *directory = search->directories.items[i];
        Visit *visit = find_visit(walk, directory);
        OsFileInfo info;
        if (!visit && os_file_info(directory, &info) && info.kind != OS_MISSING) {
            diag_error(walk->diags, FILE_LOC(directory),
                       "not a directory; name the directory that holds the shaders");
        } else if (!visit) {
            diag_error(walk->diags, FILE_LOC(directory), "cannot open the search directory: %s",
                       os_error_text());
        } else if (visit->excluded) {
            diag_error(walk->diags, FILE_LOC(directory),
                       "a search directory cannot also be the %s directory",
                       visit == output ? "output" : "cache");
        } else {
            walk->root = i + 1;
            walk_directory(walk, directory, visit);
        }
    }
}

// Choosing one template for each stem

static void refuse_same_stem(Walk *walk, const Found *first, const Found *second) {
    diag_error(walk->diags, FILE_LOC(second->file.path),
               "two templates in one search directory have the stem '%s': this one and %s",
               second->file.stem, first->file.path);
}

// A file from a later search directory takes the place of the one that it replaces.
static void claim_stem(Walk *walk, Found *found) {
    Map *stems = found->role == ROLE_PLAIN ? &walk->plain_by_stem : &walk->templates_by_stem;
    Str stem = str_from(found->file.stem);
    Found *earlier = map_get(stems, stem);
    if (!earlier) {
        map_put(walk->arena, stems, stem, found);
        return;
    }
    if (earlier->root == found->root) {
        refuse_same_stem(walk, earlier, found);
    } else {
        *earlier = *found;
    }
    found->replaced = true;
}

// Only its text tells whether x.glsl is a header of x.comp or a rival.
static void settle_shared_stem(Walk *walk, Found *plain) {
    Found *other = map_get(&walk->templates_by_stem, str_from(plain->file.stem));
    if (!other || strcmp(other->file.extension, "glsl") != 0 ||
        !source_has_version(other->file.text)) {
        return;
    }
    if (other->root == plain->root) {
        refuse_same_stem(walk, plain, other);
    }
    (other->root > plain->root ? plain : other)->replaced = true;
}

static void read_files(Walk *walk) {
    for (size_t i = 0; i < walk->found.count; i++) {
        Found *found = walk->found.items[i];
        SourceFile *file = &found->file;
        if (!found->replaced && source_read(walk->arena, file->path, &file->text, walk->diags) &&
            found->role != ROLE_VARIANTS) {
            source_check_continuations(file->path, file->text, walk->diags);
        }
    }
}

bool source_tree_load(Arena *arena, const SourceSearch *search, SourceTree *tree, Diags *diags) {
    *tree = (SourceTree){0};
    size_t earlier_errors = diags->error_count;
    Walk walk = {.arena = arena, .diags = diags, .search = search, .tree = tree};
    walk_search_directories(&walk);
    Found **files = walk.found.items;
    for (size_t i = 0; i < walk.found.count; i++) {
        if (files[i]->role != ROLE_VARIANTS) {
            claim_stem(&walk, files[i]);
        }
    }
    read_files(&walk);
    for (size_t i = 0; i < walk.found.count; i++) {
        if (files[i]->role == ROLE_PLAIN && !files[i]->replaced) {
            settle_shared_stem(&walk, files[i]);
        }
    }
    for (size_t i = 0; i < walk.found.count; i++) {
        if (files[i]->role == ROLE_VARIANTS) {
            VEC_PUSH(arena, &tree->variant_files, files[i]->file);
        } else if (!files[i]->replaced) {
            VEC_PUSH(arena, &tree->templates, files[i]->file);
        }
    }
    return diags->error_count == earlier_errors;
}
