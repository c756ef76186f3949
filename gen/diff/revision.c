#include "diff/revision.h"

#include "base/path.h"
#include "os/os.h"

#include <string.h>

#define ARGUMENTS(...) ((const char *const[]){__VA_ARGS__, NULL})

// Gives what git printed on both its streams, or why it did not start.
static bool run_git(Repository *repository, const char *directory, const char *const *arguments,
                    Str *said) {
    StringList command = {0};
    VEC_PUSH(repository->arena, &command, repository->git);
    do {
        VEC_PUSH(repository->arena, &command, *arguments);
    } while (*arguments++);
    Buf output = {0};
    int status = 0;
    bool started = os_run(command.items, directory, &output, &status);
    if (!started) {
        buf_add_text(&output, os_error_text());
    }
    *said = buf_finish(&output, repository->arena);
    return started && status == 0;
}

// Warnings come before an answer.
static const char *last_line(Arena *arena, Str text) {
    Str last = STR("");
    for (Str line; str_next_line(&text, &line);) {
        last = line;
    }
    return str_copy(arena, last);
}

static bool fail(Repository *repository, const char *what, Str said) {
    Diag *diag = diag_error(repository->diags, NO_LOC, "%s", what);
    if (str_trim(said).len > 0) {
        diag_note(repository->diags, diag, NO_LOC, "git: %.*s", STR_ARG(str_trim(said)));
    }
    return false;
}

// The path may name a file, or something that only an earlier revision has.
static const char *nearest_directory(Arena *arena, const char *path) {
    OsFileInfo info;
    while (path[0] && !(os_file_info(path, &info) && info.kind == OS_DIRECTORY)) {
        const char *parent = path_directory(arena, path);
        path = strlen(parent) < strlen(path) ? parent : "";
    }
    return path;
}

bool repository_open(Repository *repository, const char *path, Arena *arena, Diags *diags) {
    *repository = (Repository){arena, diags, os_find_program(arena, "git"), NULL, {0}};
    Str said = STR("");
    if (!repository->git) {
        return fail(repository, "--git needs the program git, which is not on PATH", said);
    }
    repository->git = os_absolute_path(arena, repository->git);
    const char *directory = nearest_directory(arena, path_tidy(arena, path));
    if (!run_git(repository, directory[0] ? directory : NULL,
                 ARGUMENTS("rev-parse", "--show-toplevel"), &said)) {
        return fail(repository, str_format(arena, "'%s' is not in a git repository", path), said);
    }
    const char *top = os_real_path(arena, last_line(arena, said));
    repository->top = top ? top : last_line(arena, said);
    return true;
}

bool path_is_within(const char *path, const char *directory) {
    size_t length = strlen(directory);
    return strcmp(directory, ".") == 0 ||
           (strncmp(path, directory, length) == 0 &&
            (path[length] == 0 || path[length] == '/' || directory[length - 1] == '/'));
}

const char *repository_path(Repository *repository, const char *path) {
    Arena *arena = repository->arena;
    const char *absolute = os_absolute_path(arena, path);
    // The shortest start of the path that is in the repository, and that no ".." follows.
    for (size_t end = 1; absolute && end <= strlen(absolute); end++) {
        const char *rest = absolute + end;
        if ((rest[0] != '/' && rest[0] != 0) || strstr(rest, "/../") ||
            str_ends_with(str_from(rest), "/..")) {
            continue;
        }
        const char *real = os_real_path(arena, str_copy(arena, (Str){absolute, end}));
        if (real && path_is_within(real, repository->top)) {
            return path_tidy(arena,
                             str_format(arena, "./%s%s", real + strlen(repository->top), rest));
        }
    }
    return NULL;
}

// Splits what git prints with -z.
static StringList records_of(Arena *arena, Str said) {
    StringList records = {0};
    for (size_t at = 0; at < said.len; at += strlen(said.ptr + at) + 1) {
        VEC_PUSH(arena, &records, said.ptr + at);
    }
    return records;
}

static void add_with_directories(Arena *arena, Map *paths, const char *path) {
    for (; path[0] && !map_get(paths, str_from(path)); path = path_directory(arena, path)) {
        map_put(arena, paths, str_from(path), path);
    }
    map_put(arena, paths, STR("."), ".");
}

bool repository_tracks(Repository *repository, const char *path) {
    Str said;
    if (repository->tracked.count == 0 &&
        run_git(repository, repository->top, ARGUMENTS("ls-files", "-z", "--recurse-submodules"),
                &said)) {
        StringList files = records_of(repository->arena, said);
        for (size_t i = 0; i < files.count; i++) {
            add_with_directories(repository->arena, &repository->tracked, files.items[i]);
        }
    }
    return map_get(&repository->tracked, str_from(path)) != NULL;
}

static bool resolve(Repository *repository, Str name, Revision *revision) {
    Arena *arena = repository->arena;
    Str said = STR("");
    revision->name = str_copy(arena, name);
    // git would take a name that starts with a dash for a flag.
    bool found = !str_starts_with(name, "-") &&
                 run_git(repository, repository->top,
                         ARGUMENTS("rev-parse", "--verify", "--quiet",
                                   str_format(arena, "%s^{commit}", revision->name)),
                         &said);
    revision->commit = last_line(arena, said);
    return found || fail(repository,
                         str_format(arena, "the repository %s has no revision '%s'",
                                    repository->top, revision->name),
                         said);
}

bool repository_resolve(Repository *repository, const char *range, Revision sides[2]) {
    Str text = str_from(range);
    size_t dots = str_find(text, STR(".."));
    bool from_fork = dots != STR_NOT_FOUND && range[dots + 2] == '.';
    Str old = dots != STR_NOT_FOUND ? str_slice(text, 0, dots) : text;
    Str new = dots != STR_NOT_FOUND ? str_skip(text, dots + (from_fork ? 3 : 2)) : STR("");
    sides[0] = sides[1] = (Revision){0};
    if (!resolve(repository, old.len > 0 ? old : STR("HEAD"), &sides[0]) ||
        (new.len > 0 && !resolve(repository, new, &sides[1]))) {
        return false;
    }
    if (from_fork) {
        Str said;
        const char *tip = sides[1].commit ? sides[1].commit : "HEAD";
        if (!run_git(repository, repository->top, ARGUMENTS("merge-base", sides[0].commit, tip),
                     &said)) {
            return fail(repository,
                        str_format(repository->arena,
                                   "the two sides of '%s' have no commit in common; a shallow "
                                   "clone may lack it",
                                   range),
                        said);
        }
        sides[0].commit = last_line(repository->arena, said);
    }
    return true;
}

// Exporting

static bool fail_to_export(Repository *repository, const Revision *revision, Str said) {
    return fail(repository,
                str_format(repository->arena, "cannot get the files of commit %s in %s",
                           revision->commit, repository->top),
                said);
}

static bool list_revision(Repository *repository, Revision *revision) {
    Arena *arena = repository->arena;
    Str said = STR("");
    if (revision->paths.count == 0 &&
        !run_git(repository, repository->top, ARGUMENTS("ls-tree", "-r", "-z", revision->commit),
                 &said)) {
        return fail_to_export(repository, revision, said);
    }
    static const char submodule[] = "160000 commit ";
    StringList entries = records_of(arena, said);
    for (size_t i = 0; i < entries.count; i++) {
        const char *entry = entries.items[i]; // "MODE TYPE ID<tab>PATH"
        const char *tab = strchr(entry, '\t');
        if (!tab) {
            continue;
        }
        add_with_directories(arena, &revision->paths, tab + 1);
        if (str_starts_with(str_from(entry), "120000 ")) {
            VEC_PUSH(arena, &revision->links, tab + 1);
        } else if (str_starts_with(str_from(entry), submodule)) {
            Str id = str_slice(str_from(entry), strlen(submodule), (size_t)(tab - entry));
            VEC_PUSH(arena, &revision->submodules,
                     (Submodule){tab + 1, str_copy(arena, id), false});
        }
    }
    return true;
}

// `git archive` would leave out what is marked export-ignore. With an index of its own, git needs
// no lock on the user's, and follows the revision's .gitattributes.
static bool restore(Repository *repository, const Revision *revision, StringList paths) {
    Arena *arena = repository->arena;
    const char *commit = revision->commit;
    const char *const *start =
        ARGUMENTS("--literal-pathspecs", "-c",
                  str_format(arena, "core.hooksPath=%s/.git/none", revision->copy), "-c",
                  "core.fsmonitor=false", "-c", "core.splitIndex=false", "-c",
                  "core.sparseCheckout=false", "--work-tree", revision->copy);
    const char *const *steps[] = {ARGUMENTS("read-tree", "--no-recurse-submodules", commit),
                                  ARGUMENTS("restore", "--source", commit, "--worktree",
                                            "--overlay", "--no-recurse-submodules", "--")};
    static const char variable[] = "GIT_INDEX_FILE";
    const char *users_index = os_environment(variable);
    users_index = users_index ? str_copy(arena, str_from(users_index)) : NULL;
    const char *index = path_join(arena, revision->copy, ".spvgen-index");
    Str said = STR("");
    bool restored = os_set_environment(variable, index);
    for (size_t step = 0; restored && step < COUNT_OF(steps); step++) {
        StringList all = {0};
        for (const char *const *word = start; *word; word++) {
            VEC_PUSH(arena, &all, *word);
        }
        for (const char *const *word = steps[step]; *word; word++) {
            VEC_PUSH(arena, &all, *word);
        }
        for (size_t i = 0; step == 1 && i < paths.count; i++) {
            VEC_PUSH(arena, &all, paths.items[i]);
        }
        VEC_PUSH(arena, &all, NULL);
        restored = run_git(repository, repository->top, all.items, &said);
    }
    (void)os_set_environment(variable, users_index);
    (void)os_remove_file(index);
    return restored || fail_to_export(repository, revision, said);
}

static bool export_submodule(Repository *repository, const Revision *outer, Submodule *submodule) {
    Arena *arena = repository->arena;
    if (submodule->is_exported) {
        return true;
    }
    submodule->is_exported = true;
    Repository inner = {arena,
                        repository->diags,
                        repository->git,
                        path_join(arena, repository->top, submodule->path),
                        {0}};
    Revision revision = {.commit = submodule->commit,
                         .copy = path_join(arena, outer->copy, submodule->path)};
    OsFileInfo info;
    if (!os_file_info(path_join(arena, inner.top, ".git"), &info)) {
        diag_remark(repository->diags, FILE_LOC(inner.top),
                    "going on without this submodule, which is not checked out");
        return true;
    }
    (void)os_make_directories(revision.copy);
    return repository_export_all(&inner, &revision, true);
}

bool repository_export_all(Repository *repository, Revision *revision, bool with_submodules) {
    const char *all = ".";
    bool exported =
        list_revision(repository, revision) &&
        (revision->paths.count == 0 || restore(repository, revision, (StringList){&all, 1, 1}));
    for (size_t i = 0; with_submodules && i < revision->submodules.count; i++) {
        exported &= export_submodule(repository, revision, &revision->submodules.items[i]);
    }
    return exported;
}

static bool touches(StringList paths, const char *path) {
    for (size_t i = 0; i < paths.count; i++) {
        if (path_is_within(path, paths.items[i]) || path_is_within(paths.items[i], path)) {
            return true;
        }
    }
    return false;
}

bool repository_export(Repository *repository, Revision *revision, StringList paths) {
    if (!list_revision(repository, revision)) {
        return false;
    }
    for (size_t i = 0; i < revision->links.count; i++) {
        if (touches(paths, revision->links.items[i])) {
            return repository_export_all(repository, revision, true);
        }
    }
    StringList present = {0}; // git fails on a path that the commit lacks
    for (size_t i = 0; i < paths.count; i++) {
        if (map_get(&revision->paths, str_from(paths.items[i]))) {
            VEC_PUSH(repository->arena, &present, paths.items[i]);
        }
    }
    bool exported = present.count == 0 || restore(repository, revision, present);
    for (size_t i = 0; exported && i < revision->submodules.count; i++) {
        Submodule *submodule = &revision->submodules.items[i];
        exported =
            !touches(paths, submodule->path) || export_submodule(repository, revision, submodule);
    }
    return exported;
}
