// Events only wake us. What decides is the workspace, which reads its sources again and compares
// them, so a save during a build is not missed and our own output starts nothing.
#include "base/path.h"
#include "cli/arguments.h"
#include "cli/flags.h"
#include "cli/stages.h"
#include "os/os.h"
#include "output/depfile.h"

enum {
    // An editor saves in several steps, and a checkout in hundreds. Building starts at the first,
    // but nothing is published or reported until the sources have been still for this long.
    QUIET_MS = 10,
    MAX_QUIET_WAITS = 20,
    // Or a directory in which files never stop appearing would never be built.
    MAX_CANCELLED_IN_A_ROW = 3,
    // No event comes from a link's target, a network drive or a directory that was missing.
    LOOK_ANYWAY_MS = 1000,
};

typedef struct Watcher {
    Session session; // first, so that the session's calls can find the watcher
    Workspace *workspace;
    OsWatch *events;
    uint64_t woken_at;
    unsigned cancelled_in_a_row;
    bool has_built;
    Hash last_sources;
    Hash last_failure; // of its diagnostics; zero after a success
} Watcher;

// Cancelling

static bool changes_within(Watcher *watcher, unsigned timeout_ms) {
    return watcher->cancelled_in_a_row < MAX_CANCELLED_IN_A_ROW &&
           os_watch_wait(watcher->events, timeout_ms) &&
           source_store_is_outdated(&watcher->workspace->sources);
}

static bool is_stale(Session *session, bool is_last_chance) {
    Watcher *watcher = (Watcher *)session;
    uint64_t quiet_ms;
    do {
        quiet_ms = is_last_chance ? (os_clock_ns() - watcher->woken_at) / 1000000 : QUIET_MS;
        if (changes_within(watcher, quiet_ms < QUIET_MS ? (unsigned)(QUIET_MS - quiet_ms) : 0)) {
            return true;
        }
    } while (quiet_ms < QUIET_MS && watcher->cancelled_in_a_row < MAX_CANCELLED_IN_A_ROW);
    return false;
}

// Building

static Hash hash_sources(const SourceStore *sources) {
    Hash sum = {0}; // a sum, since threads read them in no order
    for (size_t i = 0; i < sources->files.count; i++) {
        const StoredFile *file = sources->files.items[i];
        Hash hash = file->hash;
        hash_add_text(&hash, file->path);
        sum = file->is_absent ? sum : (Hash){sum.low + hash.low, sum.high + hash.high};
    }
    return sum;
}

// A build is reported only if it has news, which a new file that is no source does not bring.
static void report(Watcher *watcher, BuildOutcome *outcome) {
    Hash sources = hash_sources(&watcher->workspace->sources);
    Hash failure = outcome->succeeded ? (Hash){0} : hash_str(buf_str(&outcome->diagnostics.text));
    bool has_news = !watcher->has_built || outcome->changed_output ||
                    !hash_equal(sources, watcher->last_sources) ||
                    !hash_equal(failure, watcher->last_failure);
    if (!has_news) {
        outcome->diagnostics.text.len = 0;
        outcome->results.text.len = 0;
    } else if (!argument_given(watcher->session.invocation, &flag_quiet)) {
        if (!outcome->succeeded && !outcome->published) {
            printer_printf(&outcome->results, "spvgen: failed; %s is as it was\n",
                           watcher->workspace->options->output_directory);
        }
        if (!watcher->has_built) {
            printer_printf(&outcome->results, "spvgen: watching for changes; Ctrl-C stops\n");
        }
    }
    watcher->last_sources = sources;
    watcher->last_failure = failure;
    watcher->has_built = true;
}

static void build_once(Watcher *watcher) {
    Workspace *workspace = watcher->workspace;
    BuildOutcome outcome = stages_build(&watcher->session, workspace);
    if (workspace->cancelled) {
        outcome.diagnostics.text.len = outcome.results.text.len = 0;
    } else {
        report(watcher, &outcome);
    }
    printer_flush(&outcome.diagnostics);
    printer_flush(&outcome.results);
    watcher->cancelled_in_a_row = workspace->cancelled ? watcher->cancelled_in_a_row + 1 : 0;
    // Each time, since a directory may have been replaced.
    StringList directories = dependency_directories(&workspace->arena, &workspace->sources);
    for (size_t i = 0; i < directories.count; i++) {
        os_watch_add(watcher->events, directories.items[i]);
    }
}

// Waiting

static void wait_for_quiet(const Watcher *watcher) {
    for (int waits = 0; waits < MAX_QUIET_WAITS && os_watch_wait(watcher->events, QUIET_MS);) {
        waits++;
    }
}

static bool output_was_removed(const Watcher *watcher) {
    OsFileInfo info;
    return hash_equal(watcher->last_failure, (Hash){0}) &&
           !os_file_info(watcher->workspace->options->output_directory, &info);
}

// Leaves the workspace with a new snapshot.
static void wait_for_change(Watcher *watcher) {
    if (watcher->workspace->cancelled) {
        wait_for_quiet(watcher);
    }
    for (bool first = true;; first = false) {
        if (!watcher->workspace->cancelled && os_watch_wait(watcher->events, LOOK_ANYWAY_MS) &&
            !first) {
            wait_for_quiet(watcher); // the last event was for some other file, and so may these be
        }
        watcher->woken_at = os_clock_ns();
        if (workspace_refresh(watcher->workspace, output_was_removed(watcher))) {
            return;
        }
    }
}

static Hash hash_response_files(const Invocation *invocation) {
    SourceStore store;
    source_store_open(&store);
    for (size_t i = 0; i < invocation->response_files.count; i++) {
        source_store_read(&store, invocation->response_files.items[i]);
    }
    Hash hash = hash_sources(&store);
    source_store_close(&store);
    return hash;
}

// Returns EXIT_STATUS_OK only when the arguments have changed.
static ExitStatus watch(Invocation *invocation) {
    Options options;
    if (!registry_options(invocation, &options)) {
        return EXIT_STATUS_USAGE;
    }
    options.compiles_apart = true;
    Hash arguments = hash_response_files(invocation);
    Watcher watcher = {.session = {.invocation = invocation, .is_stale = is_stale},
                       .events = os_watch_create()};
    for (size_t i = 0; i < invocation->operands.count; i++) {
        const char *path = invocation->operands.items[i];
        OsFileInfo info;
        if (!os_file_info(path, &info)) {
            diag_error(&invocation->diags, FILE_LOC(path),
                       "there is no such directory or file to watch");
            os_watch_destroy(watcher.events);
            return EXIT_STATUS_FAILED;
        }
        path = info.kind == OS_DIRECTORY ? path : path_directory(&invocation->arena, path);
        os_watch_add(watcher.events, path[0] ? path : ".");
    }
    watcher.workspace = workspace_open(&options);
    while (hash_equal(arguments, hash_response_files(invocation))) {
        build_once(&watcher);
        wait_for_change(&watcher);
    }
    wait_for_quiet(&watcher);
    workspace_close(watcher.workspace);
    os_watch_destroy(watcher.events);
    return EXIT_STATUS_OK;
}

static ExitStatus run_watch(Invocation *invocation) {
    ExitStatus status;
    while ((status = watch(invocation)) == EXIT_STATUS_OK) {
        Invocation earlier = *invocation;
        *invocation = (Invocation){.command = earlier.command};
        bool parsed = arguments_parse(invocation, earlier.words.items, earlier.words.count);
        diags_free(&earlier.diags);
        arena_free(&earlier.arena);
        if (!parsed) {
            return EXIT_STATUS_USAGE;
        }
    }
    return status;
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
