#include "pipeline/ownership.h"

#include "base/path.h"
#include "emit/c_text.h"
#include "source/source.h"
#include "source/tree.h"

#include <string.h>

enum { MAX_REFUSALS = 5 };

static const char *path_of(Output *output, const char *name) {
    return path_join(&output->arena, output->directory, name);
}

// Empty if the file cannot be read.
static Str contents_of(Output *output, const char *name) {
    Str text;
    bool read = os_read_file(&output->arena, path_of(output, name), SIZE_MAX / 4, &text, NULL);
    return read ? text : STR("");
}

static StringList read_list(Output *output, const char *list_name) {
    StringList names = {0};
    Str rest = contents_of(output, list_name);
    Str line;
    // Git may have given a list that was committed other line ends.
    if (!str_next_line(&rest, &line) ||
        !str_equal(str_trim(line), str_trim(STR(OUTPUT_LIST_HEADER)))) {
        return names;
    }
    while (str_next_line(&rest, &line)) {
        line.len -= str_ends_with(line, "\r");
        const char *name = str_copy(&output->arena, line);
        if (name[0] && path_file_name(name) == name) {
            VEC_PUSH(&output->arena, &names, name);
        }
    }
    return names;
}

Ownership ownership_read(Output *output, const char *registry) {
    Arena *arena = &output->arena;
    Ownership ownership = {registry, .list_name = str_format(arena, ".%s.outputs", registry)};
    OsEntries entries = {0};
    (void)os_list_directory(arena, output->directory, &entries);
    for (size_t i = 0; i < entries.count; i++) {
        const char *list_name = entries.items[i].name;
        if (list_name[0] != '.' || !str_ends_with(str_from(list_name), ".outputs")) {
            continue;
        }
        bool is_own = strcmp(list_name, ownership.list_name) == 0;
        StringList names = read_list(output, list_name);
        for (size_t k = 0; k < names.count; k++) {
            map_put(arena, is_own ? &ownership.own : &ownership.others, str_from(names.items[k]),
                    list_name);
        }
        ownership.listed = is_own ? names : ownership.listed;
    }
    return ownership;
}

// Where names ignore case, a variant renamed from Blur to blur still has the same file. Returns its
// name in `by_folded_name`, or NULL.
static const char *same_file_by_another_case(Output *output, const Map *by_folded_name,
                                             const char *name) {
    const char *other = map_get(by_folded_name, source_fold_case(&output->arena, str_from(name)));
    OsFileInfo a;
    OsFileInfo b;
    bool same = other && os_file_info(path_of(output, name), &a) &&
                os_file_info(path_of(output, other), &b) && a.device == b.device &&
                a.inode == b.inode;
    return same ? other : NULL;
}

static void add_folded(Output *output, Map *by_folded_name, const char *name) {
    map_put(&output->arena, by_folded_name, source_fold_case(&output->arena, str_from(name)), name);
}

static bool says_it_is_generated(Output *output, const char *name) {
    return str_find(contents_of(output, name), str_trim(STR(GENERATED_NOTICE))) == 0;
}

// A registry that was copied or committed without its hidden list is still known: C files say who
// wrote them, and the header speaks for the files beside it that cannot, such as the manifest.
static bool is_unlisted_registry_file(const Ownership *ownership, Output *output,
                                      const char *name) {
    Str text = str_from(name);
    if (str_ends_with(text, ".c") || str_ends_with(text, ".h") || str_ends_with(text, ".cpp")) {
        return says_it_is_generated(output, name);
    }
    const char *stem = str_format(&output->arena, "%s.", ownership->registry);
    return ownership->listed.count == 0 && str_starts_with(text, stem) &&
           says_it_is_generated(output, str_format(&output->arena, "%sh", stem));
}

// Release 0.1 kept no list for --emit glsl. Its directory has a cache and most of today's files.
static bool is_unlisted_glsl_directory(const Ownership *ownership, const Output *output) {
    size_t present = 0;
    for (size_t i = 0; i < output->files.count; i++) {
        present += output->files.items[i].existed;
    }
    return output->holds_only_glsl && output->had_cache &&
           ownership->own.count + ownership->others.count == 0 && 2 * present > output->files.count;
}

static void refuse(Output *output, const char *name, const char *others_list, Diags *diags) {
    Loc loc = FILE_LOC(path_of(output, name));
    if (others_list) {
        Str registry = str_from(others_list);
        registry = str_slice(registry, 1, registry.len - strlen(".outputs"));
        Diag *diag =
            diag_error(diags, loc, "an output would replace this file of the registry '%.*s'",
                       STR_ARG(registry));
        diag_note(diags, diag, NO_LOC,
                  "give each its own directory; if that registry is gone, delete %s and its files",
                  path_of(output, others_list));
    } else {
        Diag *diag =
            diag_error(diags, loc, "an output would replace this file, which no build has written");
        diag_note(diags, diag, NO_LOC, "delete it, or choose another output directory or name");
    }
}

bool ownership_allows_outputs(const Ownership *ownership, Output *output, ReadFiles *inputs,
                              Diags *diags) {
    bool owns_all = is_unlisted_glsl_directory(ownership, output);
    Map listed_by_folded_name = {0};
    size_t refused = 0;
    for (size_t i = 0; i < output->files.count && refused < MAX_REFUSALS; i++) {
        const OutputFile *file = &output->files.items[i];
        bool is_listed = map_get(&ownership->own, str_from(file->name));
        if (!file->existed || (is_listed && !file->staged)) {
            continue;
        }
        // A file that has the right bytes already is taken over, and so might be removed one day.
        if (!read_files_allow_writing(inputs, path_of(output, file->name), "an output", diags)) {
            refused++;
            continue;
        }
        const char *others_list = map_get(&ownership->others, str_from(file->name));
        if (!file->staged || (!others_list && (is_listed || owns_all))) {
            continue;
        }
        for (size_t k = listed_by_folded_name.count; k < ownership->listed.count; k++) {
            add_folded(output, &listed_by_folded_name, ownership->listed.items[k]);
        }
        if (others_list ||
            !(same_file_by_another_case(output, &listed_by_folded_name, file->name) ||
              is_unlisted_registry_file(ownership, output, file->name))) {
            refuse(output, file->name, others_list, diags);
            refused++;
        }
    }
    return refused == 0;
}

StringList ownership_obsolete(const Ownership *ownership, Output *output, ReadFiles *inputs,
                              Diags *diags) {
    Map by_folded_name = {0};
    StringList obsolete = {0};
    for (size_t i = 0; i < ownership->listed.count; i++) {
        const char *name = ownership->listed.items[i];
        if (map_get(&output->names, str_from(name)) ||
            map_get(&ownership->others, str_from(name))) {
            continue;
        }
        for (size_t k = by_folded_name.count; k < output->files.count; k++) {
            add_folded(output, &by_folded_name, output->files.items[k].name);
        }
        if (same_file_by_another_case(output, &by_folded_name, name)) {
            continue;
        }
        const char *path = path_of(output, name);
        if (read_files_find(inputs, path)) {
            Diag *diag = diag_error(diags, FILE_LOC(path),
                                    "this run reads a file that it would remove as an old output");
            diag_note(diags, diag, NO_LOC, "move it out of the output directory");
        }
        VEC_PUSH(&output->arena, &obsolete, name);
    }
    return obsolete;
}
