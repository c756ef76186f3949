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

static bool find_top(Repository *repository, const char *directory, Str *said) {
    return run_git(repository, directory[0] ? directory : NULL,
                   ARGUMENTS("rev-parse", "--show-toplevel"), said);
}

bool repository_open(Repository *repository, const char *path, Arena *arena, Diags *diags) {
    *repository = (Repository){arena, diags, os_find_program(arena, "git"), NULL, {0}};
    Str said = STR("");
    if (!repository->git) {
        return fail(repository, "--git needs the program git, which is not on PATH", said);
    }
    repository->git = os_absolute_path(arena, repository->git);
    if (!find_top(repository, nearest_directory(arena, path_tidy(arena, path)), &said)) {
        return fail(repository, str_format(arena, "'%s' is not in a git repository", path), said);
    }
    repository->top = last_line(arena, said);
    return true;
}

const char *repository_path(Repository *repository, const char *path) {
    Arena *arena = repository->arena;
    path = path_tidy(arena, path);
    const char *directory = nearest_directory(arena, path);
    const char *prefix = map_get(&repository->prefixes, str_from(directory));
    Str said;
    if (!prefix) {
        if (!find_top(repository, directory, &said) ||
            strcmp(last_line(arena, said), repository->top) != 0 ||
            !run_git(repository, directory[0] ? directory : NULL,
                     ARGUMENTS("rev-parse", "--show-prefix"), &said)) {
            return NULL;
        }
        prefix = last_line(arena, said);
        map_put(arena, &repository->prefixes, str_from(directory), prefix);
    }
    const char *rest = path + strlen(directory);
    const char *inside = path_tidy(arena, str_format(arena, "./%s%s", prefix, rest));
    return inside[0] ? inside : ".";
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
    sides[1] = (Revision){0};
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

static bool run_git_on(Repository *repository, const char *const *arguments, StringList paths,
                       Str *said) {
    StringList all = {0};
    VEC_PUSH(repository->arena, &all, "--literal-pathspecs");
    for (; *arguments; arguments++) {
        VEC_PUSH(repository->arena, &all, *arguments);
    }
    for (size_t i = 0; i <= paths.count; i++) {
        VEC_PUSH(repository->arena, &all, i < paths.count ? paths.items[i] : NULL);
    }
    return run_git(repository, repository->top, all.items, said);
}

// `git archive` would leave out what is marked export-ignore.
bool repository_export(Repository *repository, const char *commit, StringList paths,
                       const char *directory) {
    Arena *arena = repository->arena;
    const char *failure = str_format(arena, "cannot get the files of commit %s", commit);
    Str said;
    // `restore` fails on a path that the commit lacks.
    if (!run_git_on(repository, ARGUMENTS("ls-tree", "-z", "--name-only", commit, "--"), paths,
                    &said)) {
        return fail(repository, failure, said);
    }
    StringList present = {0};
    for (size_t at = 0; at < said.len; at += strlen(said.ptr + at) + 1) {
        VEC_PUSH(arena, &present, said.ptr + at);
    }
    directory = os_absolute_path(arena, directory);
    const char *no_hooks = str_format(arena, "core.hooksPath=%s/.git/none", directory);
    return present.count == 0 ||
           run_git_on(repository,
                      ARGUMENTS("-c", no_hooks, "-c", "core.fsmonitor=false", "--work-tree",
                                directory, "restore", "--source", commit, "--worktree", "--overlay",
                                "--no-recurse-submodules", "--ignore-skip-worktree-bits", "--"),
                      present, &said) ||
           fail(repository, failure, said);
}
