// Each registry lists its files in OUT/.NAME.outputs, and the commands that write loose files share
// OUT/.spvgen-files. A list is text:
//
//     spvgen outputs 2
//                           an empty line starts what one run left
//     <tab>PATH             each of that run's sources
//     NAME<tab>HASH         each file that it wrote, and no later run has written again
//
// Version 1 is one run with no sources, whose lines are bare names. It vouches for whatever those
// files hold, as does a HASH of "-".
#include "output/ownership.h"

#include "base/path.h"
#include "emit/c_text.h"
#include "source/source.h"

#include <string.h>

enum { MAX_REFUSALS = 5 };

static const char loose_list_name[] = ".spvgen-files";
static const char list_suffix[] = ".outputs";
static const char any_hash[] = "-";

// Inputs

// Empty unless the path leads to a file of that kind. Some file systems repeat inodes, but a real
// path would miss hard links.
static Str identity_of(Arena *arena, const char *path, OsFileKind kind) {
    OsFileInfo info;
    if (!os_file_info(path, &info) || info.kind != kind) {
        return STR("");
    }
    const uint64_t identity[] = {info.device, info.inode, kind == OS_FILE ? info.size : 0,
                                 kind == OS_FILE ? (uint64_t)info.modified : 0};
    return (Str){arena_copy(arena, identity, sizeof identity), sizeof identity};
}

static bool is_same(Arena *arena, const char *a, const char *b, OsFileKind kind) {
    Str identity = identity_of(arena, a, kind);
    return identity.len > 0 && str_equal(identity, identity_of(arena, b, kind));
}

// The path by which the file at `path` was read, or NULL if it is no input.
static const char *find_input(ReadFiles *inputs, const char *path) {
    Arena *arena = &inputs->arena;
    Str identity = identity_of(arena, path, OS_FILE);
    if (identity.len == 0) {
        return NULL;
    }
    while (inputs->paths_seen < inputs->paths.count) {
        const char *input = inputs->paths.items[inputs->paths_seen++];
        map_put(arena, &inputs->by_identity, identity_of(arena, input, OS_FILE), input);
    }
    return map_get(&inputs->by_identity, identity);
}

static bool spares_inputs(ReadFiles *inputs, const char *path, const char *writer, Diags *diags) {
    const char *input = find_input(inputs, path);
    if (input) {
        Diag *diag = diag_error(diags, FILE_LOC(path),
                                "%s would replace this file, which is an input", writer);
        if (strcmp(input, path) != 0) {
            diag_note(diags, diag, NO_LOC, "it was read as %s", input);
        }
    }
    return !input;
}

bool sources_are_declared(const SourceStore *sources, const char *list_path, Diags *diags) {
    SourceStore store;
    source_store_open(&store);
    Arena *arena = &store.arena;
    size_t earlier_errors = diags->error_count;
    Str rest;
    bool is_read = source_store_text(&store, list_path, &rest, diags);
    Map declared = {0};
    for (Str line; str_next_line(&rest, &line);) {
        map_put(arena, &declared, identity_of(arena, str_copy(arena, line), OS_FILE), list_path);
    }
    for (size_t i = 0; is_read && i < sources->files.count; i++) {
        const char *path = sources->files.items[i]->path;
        Str identity = identity_of(arena, path, OS_FILE);
        if (identity.len > 0 && !map_get(&declared, identity)) {
            Diag *diag = diag_error(diags, FILE_LOC(path),
                                    "the build reads this file, which is not a declared input");
            diag_note(diags, diag, NO_LOC, "add it to %s, or in Bazel to 'srcs'", list_path);
        }
    }
    source_store_close(&store);
    return diags->error_count == earlier_errors;
}

void read_files_free(ReadFiles *inputs) {
    arena_free(&inputs->arena);
}

// Lists

typedef struct Listed {
    const char *name;
    const char *hash; // in hex, or `any_hash`
    const char *list_name;
    const struct Listed *next; // with the same name, but for its case
} Listed;

typedef struct Run {
    StringList sources;
    VEC(const Listed *) files;
} Run;

typedef struct Lists {
    Arena *arena;
    const char *directory;
    Map by_folded_name;
    VEC(Run *) own_runs;
} Lists;

bool output_name_is_valid(Str name) {
    for (size_t start = 0, end = 0; end <= name.len; end++) {
        if (end == name.len || path_is_separator(name.ptr[end])) {
            Str part = str_slice(name, start, end);
            if (part.len == 0 || str_is(part, "..") || str_is(part, ".")) {
                return false;
            }
            start = end + 1;
        } else if (name.ptr[end] == '\n') {
            return false;
        }
    }
    return name.ptr[0] != '\t' && !path_is_absolute(name.ptr);
}

static const char *path_of(const Lists *lists, const char *name) {
    return path_join(lists->arena, lists->directory, name);
}

// Empty if the file cannot be read.
static Str contents_of(const Lists *lists, const char *name) {
    Str text;
    bool read = os_read_file(lists->arena, path_of(lists, name), SIZE_MAX / 4, &text, NULL);
    return read ? text : STR("");
}

static void add_listed(Lists *lists, Run *run, const char *list_name, char *line, bool has_hash) {
    char *tab = has_hash ? strrchr(line, '\t') : NULL;
    if (tab) {
        *tab = '\0';
    }
    if ((tab || !has_hash) && output_name_is_valid(str_from(line))) {
        Str key = source_fold_case(lists->arena, str_from(line));
        Listed *listed = ARENA_NEW(lists->arena, Listed);
        *listed = (Listed){line, tab ? tab + 1 : any_hash, list_name,
                           map_get(&lists->by_folded_name, key)};
        map_put(lists->arena, &lists->by_folded_name, key, listed);
        VEC_PUSH(lists->arena, &run->files, listed);
    }
}

static void read_list(Lists *lists, const char *list_name, bool is_own) {
    Str rest = contents_of(lists, list_name);
    Str line = STR("");
    (void)str_next_line(&rest, &line);
    bool has_hashes = str_is(str_trim(line), "spvgen outputs 2");
    if (!has_hashes && !str_is(str_trim(line), "spvgen outputs 1")) {
        return;
    }
    for (Run *run = NULL; str_next_line(&rest, &line);) {
        line.len -= str_ends_with(line, "\r"); // Git may have changed a committed list's line ends
        if (line.len == 0) {
            run = NULL;
            continue;
        }
        if (!run) {
            run = ARENA_NEW(lists->arena, Run);
            if (is_own) {
                VEC_PUSH(lists->arena, &lists->own_runs, run);
            }
        }
        char *text = str_copy(lists->arena, line);
        if (text[0] == '\t') {
            VEC_PUSH(lists->arena, &run->sources, text + 1);
        } else {
            add_listed(lists, run, list_name, text, has_hashes);
        }
    }
}

static bool is_list_name(const char *name) {
    return strcmp(name, loose_list_name) == 0 ||
           (name[0] == '.' && str_ends_with(str_from(name), list_suffix));
}

static Lists read_lists(Arena *arena, const char *directory, const char *own_list_name) {
    Lists lists = {.arena = arena, .directory = directory};
    OsEntries entries = {0};
    (void)os_list_directory(arena, directory, &entries);
    for (size_t i = 0; i < entries.count; i++) {
        const char *name = entries.items[i].name;
        if (is_list_name(name)) {
            read_list(&lists, name, strcmp(name, own_list_name) == 0);
        }
    }
    return lists;
}

// The next entry about that file, or the first if `after` is NULL. Where names ignore case, a
// variant renamed from Blur to blur still has the same file.
static const Listed *next_entry(const Lists *lists, const char *name, const Listed *after) {
    const Listed *listed =
        after ? after->next
              : map_get(&lists->by_folded_name, source_fold_case(lists->arena, str_from(name)));
    while (listed && strcmp(listed->name, name) != 0 &&
           !is_same(lists->arena, path_of(lists, name), path_of(lists, listed->name), OS_FILE)) {
        listed = listed->next;
    }
    return listed;
}

static bool lists_vouch_for(const Lists *lists, const char *name, Hash hash) {
    char hex[HASH_HEX_SIZE];
    hash_to_hex(hash, hex);
    for (const Listed *listed = NULL; (listed = next_entry(lists, name, listed));) {
        if (strcmp(listed->hash, hex) == 0 || strcmp(listed->hash, any_hash) == 0) {
            return true;
        }
    }
    return false;
}

// Whether a listed file holds nothing but what spvgen wrote. Git may have changed its line ends,
// and a power cut may have left it empty.
static bool is_as_written(const Lists *lists, const char *name, Hash found) {
    if (!next_entry(lists, name, NULL)) {
        return false;
    }
    if (lists_vouch_for(lists, name, found) || hash_equal(found, hash_str(STR("")))) {
        return true;
    }
    Str text = contents_of(lists, name);
    Buf plain = {0};
    for (size_t i = 0; i < text.len; i++) {
        if (text.ptr[i] != '\r' || text.ptr[i + 1] != '\n') {
            buf_add_char(&plain, text.ptr[i]);
        }
    }
    bool is_vouched = lists_vouch_for(lists, name, hash_str(buf_str(&plain)));
    buf_free(&plain);
    return is_vouched;
}

// Side files

bool ownership_allows_side_file(const char *path, const char *flag, ReadFiles *inputs,
                                const Output *output, Diags *diags) {
    if (!spares_inputs(inputs, path, flag, diags)) {
        return false;
    }
    Arena *arena = &inputs->arena;
    const char *absolute = os_absolute_path(arena, path);
    Hash found;
    bool exists = identity_of(arena, path, OS_FILE).len > 0 && os_hash_file(path, &found);
    bool is_output = is_list_name(path_file_name(path));
    // An output's name may have folders, so each directory above the file may be the one.
    for (const char *below = absolute; below && !is_output && path_file_name(below)[0];) {
        const char *directory = path_directory(arena, below);
        const char *name = absolute + (path_file_name(below) - below);
        is_output = output && map_get(&output->names, str_from(name)) &&
                    is_same(arena, directory, output->directory, OS_DIRECTORY);
        if (exists && !is_output) {
            Lists lists = read_lists(arena, directory, "");
            is_output = lists_vouch_for(&lists, name, found);
        }
        below = directory;
    }
    if (is_output) {
        diag_error(diags, FILE_LOC(path), "%s would replace this file, which is an output", flag);
    }
    return !is_output;
}

// Replacing

typedef struct Planner {
    Output *output;
    const OutputOwner *owner;
    ReadFiles *inputs;
    Diags *diags;
    Lists lists;
} Planner;

static bool starts_with(const Lists *lists, const char *name, Str text) {
    return str_find(contents_of(lists, name), text) == 0;
}

// Files that were copied or committed without their hidden list are still known if they say who
// wrote them. A registry's header speaks for the files beside it that cannot, such as the manifest.
static bool says_it_is_generated(const Planner *planner, const char *name) {
    const Lists *lists = &planner->lists;
    Str notice = str_trim(STR(GENERATED_NOTICE));
    Str text = str_from(name);
    if (planner->owner->rule == OUTPUT_LOOSE_FILES) {
        return str_ends_with(text, ".jobs") && starts_with(lists, name, STR("spvgen jobs "));
    }
    if (str_ends_with(text, ".c") || str_ends_with(text, ".h") || str_ends_with(text, ".cpp")) {
        return starts_with(lists, name, notice);
    }
    const char *registry = planner->owner->registry;
    return lists->own_runs.count == 0 &&
           (str_is(text, str_format(lists->arena, "%s.json", registry)) ||
            str_is(text, str_format(lists->arena, "%s.spvreg", registry))) &&
           starts_with(lists, str_format(lists->arena, "%s.h", registry), notice);
}

// The list of another registry that has the file, or NULL.
static const char *other_registry(const Planner *planner, const char *name) {
    for (const Listed *listed = NULL; (listed = next_entry(&planner->lists, name, listed));) {
        if (strcmp(listed->list_name, planner->output->list_name) != 0 &&
            strcmp(listed->list_name, loose_list_name) != 0) {
            return listed->list_name;
        }
    }
    return NULL;
}

static bool may_replace(Planner *planner, OutputFile *file) {
    const Lists *lists = &planner->lists;
    Diags *diags = planner->diags;
    const char *path = path_of(lists, file->name);
    bool is_listed = next_entry(lists, file->name, NULL) != NULL;
    bool keeps_list = planner->owner->rule != OUTPUT_REPLACES_ANY;
    if (!file->staged && (is_listed || planner->owner->rule != OUTPUT_REGISTRY)) {
        return true;
    }
    // A file that has the right bytes already is taken over, and so might be removed one day.
    if (!spares_inputs(planner->inputs, path, "an output", diags)) {
        return false;
    }
    if (!file->staged || !keeps_list) {
        return true;
    }
    const char *other =
        planner->owner->rule == OUTPUT_REGISTRY ? other_registry(planner, file->name) : NULL;
    if (other) {
        Diag *diag = diag_error(diags, FILE_LOC(path),
                                "an output would replace this file of the registry '%.*s'",
                                (int)(strlen(other) - sizeof list_suffix), other + 1);
        diag_note(diags, diag, NO_LOC,
                  "give each its own directory; if that registry is gone, delete %s and its files",
                  path_of(lists, other));
        return false;
    }
    if (is_listed ? is_as_written(lists, file->name, file->found)
                  : says_it_is_generated(planner, file->name)) {
        return true;
    }
    file->is_damaged = lists_vouch_for(lists, file->name, file->hash);
    if (!file->is_damaged) {
        Diag *diag =
            diag_error(diags, FILE_LOC(path), "an output would replace this file, which %s",
                       is_listed ? "was changed after spvgen wrote it" : "no build has written");
        diag_note(diags, diag, NO_LOC, "delete it, or choose another output directory or name");
    }
    return file->is_damaged;
}

// Removing, and the new list

// Both paths are absolute and tidy.
static const char *relative_path(Arena *arena, const char *path, const char *directory) {
    const char *up = "";
    for (; path_file_name(directory)[0]; directory = path_directory(arena, directory)) {
        size_t length = strlen(directory);
        if (strncmp(path, directory, length) == 0 && (path[length] == '/' || !path[length])) {
            return path_tidy(arena, str_format(arena, "%s.%s", up, path + length));
        }
        up = str_format(arena, "%s../", up);
    }
    return path;
}

static void add_source(Arena *arena, Run *run, Map *known, const char *path) {
    if (!map_get(known, str_from(path)) && !strchr(path, '\n')) {
        map_put(arena, known, str_from(path), path);
        VEC_PUSH(arena, &run->sources, path);
    }
}

// A source is known by its place as seen from the output directory, which lasts when a checkout
// moves. A relative path is known as it was typed too, which lasts when only one of the two moves.
static Run describe_this_run(const Planner *planner, Map *known_sources) {
    Output *output = planner->output;
    Arena *arena = &output->arena;
    Run run = {0};
    const char *here = os_current_directory(arena);
    const char *out = path_tidy(arena, path_join(arena, here ? here : "", output->directory));
    Map seen = {0};
    const StringList *sources = &planner->owner->sources;
    for (size_t i = 0; planner->owner->rule == OUTPUT_REGISTRY && i < sources->count; i++) {
        if (map_get(&seen, str_from(sources->items[i]))) {
            continue;
        }
        map_put(arena, &seen, str_from(sources->items[i]), sources->items[i]);
        const char *typed = path_tidy(arena, sources->items[i]);
        const char *absolute = path_tidy(arena, path_join(arena, here ? here : "", typed));
        add_source(arena, &run, known_sources,
                   str_format(arena, "OUT/%s", relative_path(arena, absolute, out)));
        // "." and a bare name say too little: a loop may run in one folder after another.
        if (!path_is_absolute(typed) && strchr(typed, '/')) {
            add_source(arena, &run, known_sources, typed);
        }
    }
    for (size_t i = 0; i < output->files.count; i++) {
        char *hex = arena_alloc(arena, HASH_HEX_SIZE);
        hash_to_hex(output->files.items[i].hash, hex);
        Listed *listed = ARENA_NEW(arena, Listed);
        *listed = (Listed){.name = output->files.items[i].name, .hash = hex};
        VEC_PUSH(arena, &run.files, listed);
    }
    return run;
}

// Whether this run takes the place of an earlier one. If that named no sources, its files tell.
static bool is_rebuilt(const Planner *planner, const Run *run, const Map *sources) {
    bool shares = false;
    for (size_t i = 0; i < run->sources.count; i++) {
        shares |= map_get(sources, str_from(run->sources.items[i])) != NULL;
    }
    for (size_t i = 0; run->sources.count == 0 && i < run->files.count; i++) {
        shares |= map_get(&planner->output->names, str_from(run->files.items[i]->name)) != NULL;
    }
    return shares && planner->owner->rule == OUTPUT_REGISTRY;
}

static void plan_removal(Planner *planner, const char *name) {
    Output *output = planner->output;
    const char *path = path_of(&planner->lists, name);
    Hash found;
    if (other_registry(planner, name) || !os_hash_file(path, &found)) {
        return;
    }
    if (!is_as_written(&planner->lists, name, found)) {
        diag_remark(&output->remarks, FILE_LOC(path),
                    "this is no longer an output, and stays because it was changed");
    } else if (find_input(planner->inputs, path)) {
        Diag *diag = diag_error(planner->diags, FILE_LOC(path),
                                "this run reads a file that it would remove as an old output");
        diag_note(planner->diags, diag, NO_LOC, "move it out of the output directory");
    } else {
        VEC_PUSH(&output->arena, &output->obsolete, name);
    }
}

static void print_run(Buf *list, const Run *run) {
    if (run->files.count == 0) {
        return;
    }
    buf_add_char(list, '\n');
    for (size_t i = 0; i < run->sources.count; i++) {
        buf_printf(list, "\t%s\n", run->sources.items[i]);
    }
    for (size_t i = 0; i < run->files.count; i++) {
        buf_printf(list, "%s\t%s\n", run->files.items[i]->name, run->files.items[i]->hash);
    }
}

static void plan_list(Planner *planner) {
    Output *output = planner->output;
    const Lists *lists = &planner->lists;
    Arena *arena = &output->arena;
    Map sources = {0};
    Run this_run = describe_this_run(planner, &sources);
    Map written_again = {0}; // by the name that the list has
    for (size_t i = 0; i < output->files.count; i++) {
        const char *name = output->files.items[i].name;
        for (const Listed *listed = NULL; (listed = next_entry(lists, name, listed));) {
            map_put(arena, &written_again, str_from(listed->name), listed);
        }
    }
    Buf list = {0};
    Buf interim = {0};
    buf_add_text(&list, "spvgen outputs 2\n");
    buf_add(&interim, buf_str(&list));
    for (size_t i = 0; i < lists->own_runs.count; i++) {
        const Run *run = lists->own_runs.items[i];
        bool rebuilt = is_rebuilt(planner, run, &sources);
        Run left = {.sources = run->sources};
        for (size_t k = 0; k < run->files.count; k++) {
            const Listed *listed = run->files.items[k];
            if (map_get(&written_again, str_from(listed->name))) {
                continue;
            }
            if (rebuilt) {
                plan_removal(planner, listed->name);
            } else if (identity_of(arena, path_of(lists, listed->name), OS_FILE).len > 0) {
                VEC_PUSH(arena, &left.files, listed);
            }
        }
        print_run(&interim, run);
        print_run(&list, &left);
    }
    print_run(&interim, &this_run);
    print_run(&list, &this_run);
    output->interim_list = buf_finish(&interim, arena);
    output->list = buf_finish(&list, arena);
}

bool ownership_plan(Output *output, const OutputOwner *owner, ReadFiles *inputs, Diags *diags) {
    Arena *arena = &output->arena;
    Planner planner = {
        output, owner, inputs, diags, {.arena = arena, .directory = output->directory}};
    if (owner->rule != OUTPUT_REPLACES_ANY) {
        output->list_name = owner->rule == OUTPUT_LOOSE_FILES
                                ? loose_list_name
                                : str_format(arena, ".%s%s", owner->registry, list_suffix);
        planner.lists = read_lists(arena, output->directory, output->list_name);
    }
    size_t earlier_errors = diags->error_count;
    size_t refused = 0;
    for (size_t i = 0; i < output->files.count && refused < MAX_REFUSALS; i++) {
        OutputFile *file = &output->files.items[i];
        refused += file->existed && !may_replace(&planner, file);
    }
    if (refused == 0 && output->list_name) {
        plan_list(&planner);
    }
    return diags->error_count == earlier_errors;
}
