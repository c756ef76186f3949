#include "compile/toolchain.h"

#include "compile/compiler.h"
#include "compile/job_heap.h"

#include <string.h>

static void add_to_identity(void *identity, Str part) {
    identity_add(identity, part);
}

// Taken once for the process. Its files may be upgraded while `watch` runs, but the code that
// compiles is still what was loaded at the start.
static Identity program_identity(bool wants_digest) {
    static Identity identity;
    static bool is_known;
    if (is_known && (identity.has_digest || !wants_digest)) {
        return identity;
    }
    Identity now = {.has_digest = wants_digest};
    if (!os_identify_program(compiler_library_names, COUNT_OF(compiler_library_names),
                             add_to_identity, &now) ||
        (is_known && !hash_equal(now.hash, identity.hash))) {
        // A compiler that cannot be told from another must share nothing with any.
        Hash unique = {os_process_id(), os_clock_ns()};
        identity_add(&now, hash_as_key(&unique));
    }
    is_known = true;
    identity = now;
    return identity;
}

Hash toolchain_program_hash(void) {
    return program_identity(false).hash;
}

static void warn_of_unused_glslc(Arena *arena, const char *name, Diags *diags) {
    Str version;
    const char *path = glslc_ask_version(arena, name, &version);
    unsigned theirs = path ? compiler_release_in(version) : 0;
    unsigned ours = compiler_release();
    if (theirs != 0 && theirs == ours) {
        return;
    }
    Diag *diag =
        !path ? diag_warning(diags, "glslc-not-used", NO_LOC,
                             "cannot run '%s' (%s); the built-in compiler is used", name,
                             os_error_text())
              : diag_warning(diags, "glslc-not-used", NO_LOC,
                             "'%s' is %s, but the built-in compiler is used, which is %s, so the "
                             "SPIR-V may differ from that glslc's",
                             name, compiler_release_text(arena, theirs),
                             compiler_release_text(arena, ours));
    diag_note(diags, diag, NO_LOC,
              "a named glslc compiles only what the built-in compiler cannot; --use-glslc makes "
              "it compile every shader, which is slower");
}

void toolchain_open(Toolchain *toolchain) {
    CompileOptions *options = &toolchain->options;
    job_heap_start(toolchain->workers);
    compiler_start();
    toolchain->mutex = os_mutex_create();
    toolchain->watchdog = watchdog_create((OsLimits){options->memory_limit, options->time_limit});
    options->prefer_glslc |= !compiler_is_built_in();
    if (options->prefer_glslc && !options->glslc) {
        options->glslc = "glslc";
    }
    toolchain->wants_digests |= toolchain->remote != NULL;
    if (toolchain->cache || toolchain->wants_digests) {
        toolchain->identity = program_identity(toolchain->wants_digests);
    }
    if (options->glslc && !options->prefer_glslc) {
        warn_of_unused_glslc(&toolchain->arena, options->glslc, &toolchain->warnings);
    }
}

void toolchain_close(Toolchain *toolchain) {
    watchdog_destroy(toolchain->watchdog);
    os_mutex_destroy(toolchain->mutex);
    arena_free(&toolchain->arena);
    diags_free(&toolchain->warnings);
    diags_free(&toolchain->glslc_failure);
}

const Glslc *toolchain_glslc(Toolchain *toolchain) {
    os_mutex_lock(toolchain->mutex);
    if (!toolchain->glslc_sought && toolchain->options.glslc &&
        !glslc_find(&toolchain->arena, toolchain->options.glslc, toolchain->wants_digests,
                    &toolchain->glslc, &toolchain->glslc_failure)) {
        toolchain->glslc.path = NULL;
    }
    toolchain->glslc_sought = true;
    os_mutex_unlock(toolchain->mutex);
    return toolchain->glslc.path ? &toolchain->glslc : NULL;
}

Hash toolchain_glslc_hash(Toolchain *toolchain) {
    const Glslc *glslc = toolchain_glslc(toolchain);
    Hash hash = glslc ? glslc->identity.hash : (Hash){0};
    hash_add_text(&hash, glslc ? glslc->path : NULL);
    return hash;
}

bool toolchain_has_sought_glslc(Toolchain *toolchain) {
    os_mutex_lock(toolchain->mutex);
    bool sought = toolchain->glslc_sought;
    os_mutex_unlock(toolchain->mutex);
    return sought;
}

void toolchain_forget_glslc(Toolchain *toolchain) {
    toolchain->glslc_sought = false;
    toolchain->glslc = (Glslc){0};
    diags_free(&toolchain->glslc_failure);
}

// Warming up

enum { WARM_UP_STACK_SIZE = 8 << 20 };

// It uses nothing of the toolchain, since nobody waits for a warm-up that was not needed.
static struct {
    char version_line[64];
    unsigned vulkan_minor;
    OsThread *thread;
    OsMutex *mutex;
    bool is_done;
} warm_up;

static void run_warm_up(void *unused) {
    (void)unused;
    job_heap_begin(NULL, 0);
    compiler_warm_up(warm_up.version_line, warm_up.vulkan_minor);
    job_heap_end();
    os_mutex_lock(warm_up.mutex);
    warm_up.is_done = true;
    os_mutex_unlock(warm_up.mutex);
}

void toolchain_begin_warm_up(const Toolchain *toolchain, Str version_line, unsigned vulkan_minor) {
    if (warm_up.mutex || toolchain->workers < 2 || toolchain->children ||
        toolchain->options.prefer_glslc || version_line.len >= sizeof warm_up.version_line) {
        return;
    }
    memcpy(warm_up.version_line, version_line.ptr, version_line.len);
    warm_up.vulkan_minor = vulkan_minor;
    warm_up.mutex = os_mutex_create();
    warm_up.thread = os_thread_start(run_warm_up, NULL, WARM_UP_STACK_SIZE);
}

bool toolchain_end_warm_up(void) {
    if (!warm_up.thread) {
        return true;
    }
    os_mutex_lock(warm_up.mutex);
    bool is_done = warm_up.is_done;
    os_mutex_unlock(warm_up.mutex);
    if (is_done) {
        os_thread_join(warm_up.thread);
        warm_up.thread = NULL;
    }
    return is_done;
}
