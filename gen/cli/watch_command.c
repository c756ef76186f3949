// Events only wake us. What decides is a fingerprint of the watched files, taken before each build,
// so a save during a build is not missed and our own output starts nothing.
#include "base/map.h"
#include "base/path.h"
#include "cli/arguments.h"
#include "cli/flags.h"
#include "cli/stages.h"
#include "os/os.h"
#include "source/source.h"

enum {
    // An editor saves in several steps, and a checkout in hundreds.
    QUIET_MS = 10,
    MAX_QUIET_WAITS = 20,
    // No event comes from a link's target, a network drive or a directory that was missing.
    LOOK_ANYWAY_MS = 1000,
};

typedef struct Watcher {
    Invocation *invocation;
    Options options;
    OsWatch *events;
    Arena arena; // of `directories`
    StringList directories;
    Hash last_failure; // of its diagnostics; zero after a success
    bool has_built;
} Watcher;

static bool is_editors_file(Str name) {
    bool is_swap = str_starts_with(name, ".") && str_contains(name, ".sw");
    return is_swap || str_ends_with(name, "~") || str_starts_with(name, ".#") ||
           (str_starts_with(name, "#") && str_ends_with(name, "#"));
}

static bool is_same_directory(const OsFileInfo *info, const char *path) {
    OsFileInfo other;
    return path && os_file_info(path, &other) && other.device == info->device &&
           other.inode == info->inode;
}

// File times are too coarse to tell two quick saves apart, so the contents count too.
static Hash fingerprint_entry(const Watcher *watcher, Arena *scratch, const char *path) {
    Hash hash = hash_str(str_from(path));
    OsFileInfo info;
    Str contents;
    if (!os_file_info(path, &info)) {
        return hash;
    }
    if (info.kind == OS_DIRECTORY) {
        bool is_ours = is_same_directory(&info, watcher->options.output_directory) ||
                       is_same_directory(&info, watcher->options.cache.directory);
        return is_ours ? (Hash){0} : hash;
    }
    hash_add_int(&hash, info.size);
    hash_add_int(&hash, (uint64_t)info.modified);
    if (info.kind == OS_FILE && os_read_file(scratch, path, SOURCE_MAX_BYTES, &contents, NULL)) {
        hash_add_str(&hash, contents);
    }
    return hash;
}

static Hash fingerprint(const Watcher *watcher) {
    Hash sum = {0}; // a sum, since directories are listed in no order
    Arena listing = {0};
    Arena scratch = {0};
    for (size_t i = 0; i < watcher->directories.count; i++) {
        const char *directory = watcher->directories.items[i];
        os_watch_add(watcher->events, directory); // again, as it may have been replaced
        OsEntries entries = {0};
        sum.low += os_list_directory(&listing, directory, &entries);
        for (size_t k = 0; k < entries.count; k++) {
            if (!is_editors_file(str_from(entries.items[k].name))) {
                const char *path = path_join(&scratch, directory, entries.items[k].name);
                Hash hash = fingerprint_entry(watcher, &scratch, path);
                sum = (Hash){sum.low + hash.low, sum.high + hash.high};
                arena_reset(&scratch);
            }
        }
        arena_reset(&listing);
    }
    arena_free(&scratch);
    arena_free(&listing);
    return sum;
}

static bool output_was_removed(const Watcher *watcher) {
    OsFileInfo info;
    return hash_equal(watcher->last_failure, (Hash){0}) &&
           !os_file_info(watcher->options.output_directory, &info);
}

static void wait_for_change(const Watcher *watcher, Hash before) {
    do {
        bool busy = os_watch_wait(watcher->events, LOOK_ANYWAY_MS);
        for (int waits = 0; busy && waits < MAX_QUIET_WAITS; waits++) {
            busy = os_watch_wait(watcher->events, QUIET_MS);
        }
    } while (hash_equal(fingerprint(watcher), before) && !output_was_removed(watcher));
}

// A build is reported only if it has news. Otherwise a log kept in a watched directory would feed
// the loop.
static void report(Watcher *watcher, BuildOutcome *outcome) {
    Hash failure = outcome->succeeded ? (Hash){0} : hash_str(buf_str(&outcome->diagnostics.text));
    bool has_news = !watcher->has_built || outcome->changed_output ||
                    (outcome->succeeded && outcome->sources_changed) ||
                    !hash_equal(failure, watcher->last_failure);
    if (!has_news) {
        outcome->diagnostics.text.len = 0;
        outcome->results.text.len = 0;
    } else if (!argument_given(watcher->invocation, &flag_quiet)) {
        if (!outcome->succeeded) {
            page_printf(&outcome->results, "spvgen: failed; %s is as it was\n",
                        watcher->options.output_directory);
        }
        if (!watcher->has_built) {
            page_printf(&outcome->results, "spvgen: watching for changes; Ctrl-C stops\n");
        }
    }
    page_print(&outcome->diagnostics);
    page_print(&outcome->results);
    watcher->last_failure = failure;
    watcher->has_built = true;
}

// Adds those that are new, and says whether there were any. None is dropped: a failed build may
// stop before it reaches a directory that matters.
static bool add_directories(Watcher *watcher, const StringList *directories) {
    Arena scratch = {0};
    Map known = {0};
    size_t old_count = watcher->directories.count;
    for (size_t i = 0; i < old_count; i++) {
        map_put(&scratch, &known, str_from(watcher->directories.items[i]), watcher);
    }
    for (size_t i = 0; i < directories->count; i++) {
        Str path = directories->items[i][0] ? str_from(directories->items[i]) : STR(".");
        if (!map_get(&known, path)) {
            map_put(&scratch, &known, path, watcher);
            VEC_PUSH(&watcher->arena, &watcher->directories, str_copy(&watcher->arena, path));
        }
    }
    arena_free(&scratch);
    return watcher->directories.count > old_count;
}

// True if the build may have read something that the fingerprint before it does not vouch for.
static bool build_once(Watcher *watcher) {
    Arena scratch = {0};
    StringList reached = {0};
    BuildOutcome outcome = stages_build(watcher->invocation, &watcher->options, &scratch, &reached);
    bool found_directories = add_directories(watcher, &reached);
    // A file may have been changed, read and changed back.
    bool disturbed = outcome.changed_output && os_watch_wait(watcher->events, 0);
    report(watcher, &outcome);
    arena_free(&scratch);
    return found_directories || disturbed;
}

static ExitStatus run_watch(Invocation *invocation) {
    Watcher watcher = {.invocation = invocation};
    if (!registry_options(invocation, &watcher.options)) {
        return EXIT_STATUS_USAGE;
    }
    StringList directories = {0};
    for (size_t i = 0; i < invocation->operands.count; i++) {
        const char *path = invocation->operands.items[i];
        OsFileInfo info;
        if (!os_file_info(path, &info)) {
            diag_error(&invocation->diags, FILE_LOC(path),
                       "there is no such directory or file to watch");
            return EXIT_STATUS_FAILED;
        }
        VEC_PUSH(&invocation->arena, &directories,
                 info.kind == OS_DIRECTORY ? path : path_directory(&invocation->arena, path));
    }
    watcher.events = os_watch_create();
    add_directories(&watcher, &directories);
    for (;;) {
        Hash before = fingerprint(&watcher);
        if (!build_once(&watcher)) {
            wait_for_change(&watcher, before);
        }
    }
}

const Command watch_command = {
    .name = "watch",
    .summary = "build, and build again on every save",
    .usages = WORDS("DIR... -o OUT [FLAGS]"),
    .description = "Like 'build', but stays running with the compiler warm, and builds again when "
                   "a template, header, variant file or keep-list changes. An error is reported "
                   "and the last good output stays. Ctrl-C stops it.",
    .operand_kind = ARGUMENT_DIRECTORY,
    .groups = GROUPS(&registry_flags, &source_flags, &selection_flags, &optimization_flags,
                     &compiler_option_flags, &compiler_flags, &report_flags, &diagnostic_flags),
    .examples = EXAMPLES({"watch shaders -o out", "keep the registry current while you edit"},
                         {"watch shaders -o out --only '^add_' --explain",
                          "just the shaders at hand, and why each is rebuilt"}),
    .run = run_watch,
};
