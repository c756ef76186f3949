#include "output/explain.h"

#include "base/record.h"
#include "output/last_run.h"

#include <string.h>

static Hash record_key(const Options *options) {
    return last_run_key("ingredients 1", options->output_directory, registry_name(&options->emit));
}

typedef struct Header {
    const char *requested;
    const char *path; // NULL when it was not found
    Hash text;
} Header;

typedef struct Ingredients {
    Hash text;
    Hash settings;
    Hash compiler;
    VEC(Header) headers;
} Ingredients;

static Header header_of(const Inclusion *inclusion) {
    const GlslFile *file = inclusion->file;
    return (Header){inclusion->requested, file ? file->path : NULL, file ? file->hash : (Hash){0}};
}

void explain_remember(Workspace *workspace) {
    Buf record = {0};
    for (size_t i = 0; workspace_toolchain(workspace)->cache && i < workspace->variants.count;
         i++) {
        const CompileJob *job = &workspace->units[i].job;
        if (!job->is_prepared) {
            continue;
        }
        record_add_str(&record, str_from(job->variant->name));
        record_add_hash(&record, job->file->hash);
        record_add_hash(&record, job->settings_hash);
        record_add_hash(&record, job->compiler_hash);
        record_add_int(&record, job->includes.list.count - 1); // the first is the shader
        for (size_t k = 1; k < job->includes.list.count; k++) {
            Header header = header_of(&job->includes.list.items[k]);
            record_add_str(&record, str_from(header.requested));
            record_add_text(&record, header.path);
            record_add_hash(&record, header.text);
        }
    }
    cache_write_record(workspace_toolchain(workspace)->cache, record_key(workspace->options),
                       buf_str(&record));
    buf_free(&record);
}

// By variant name.
static Map recall(Workspace *workspace) {
    Arena *arena = &workspace->arena;
    Map earlier = {0};
    RecordReader reader = {0};
    if (!cache_read_record(workspace_toolchain(workspace)->cache, arena,
                           record_key(workspace->options), &reader.rest)) {
        return earlier;
    }
    while (reader.rest.len > 0) {
        Ingredients *ingredients = ARENA_NEW(arena, Ingredients);
        map_put(arena, &earlier, record_read_str(&reader), ingredients);
        ingredients->text = record_read_hash(&reader);
        ingredients->settings = record_read_hash(&reader);
        ingredients->compiler = record_read_hash(&reader);
        for (size_t left = record_read_count(&reader); left > 0; left--) {
            Header header = {.requested = record_read_str(&reader).ptr};
            header.path = record_read_text(&reader);
            header.text = record_read_hash(&reader);
            VEC_PUSH(arena, &ingredients->headers, header);
        }
    }
    return earlier;
}

static const char *header_change(Arena *arena, const CompileJob *job, const Ingredients *before) {
    for (size_t i = 0; i < before->headers.count && i + 1 < job->includes.list.count; i++) {
        const Header *then = &before->headers.items[i];
        Header now = header_of(&job->includes.list.items[i + 1]);
        if (now.path && !hash_equal(now.text, then->text)) {
            return then->path && strcmp(then->path, now.path) == 0
                       ? str_format(arena, "%s changed", now.path)
                       : str_format(arena, "\"%s\" is now found at %s", now.requested, now.path);
        }
    }
    return NULL;
}

static const char *find_reason(Workspace *workspace, const CompileJob *job,
                               const Ingredients *before) {
    if (workspace->options->cache.force_rebuild || !workspace_toolchain(workspace)->cache) {
        return "the cache is not being read";
    }
    if (!before) {
        return "it is new";
    }
    if (!hash_equal(before->text, job->file->hash)) {
        return str_format(&workspace->arena,
                          job->file->expansion ? "the text expanded from %s changed" : "%s changed",
                          job->file->path);
    }
    if (!hash_equal(before->settings, job->settings_hash)) {
        return "its options, macros or target changed";
    }
    if (!hash_equal(before->compiler, job->compiler_hash)) {
        return "the compiler changed";
    }
    const char *change = header_change(&workspace->arena, job, before);
    return change ? change : "its cache entry was missing or damaged";
}

void explain_rebuilds(Workspace *workspace, Buf *report) {
    Map earlier = recall(workspace);
    for (size_t i = 0; i < workspace->variants.count; i++) {
        const CompileJob *job = &workspace->units[i].job;
        if (job->ran_front_end || job->ran_optimiser) {
            const char *work = !job->ran_optimiser  ? "compiled"
                               : job->ran_front_end ? "compiled and optimised"
                                                    : "optimised";
            buf_printf(
                report, "%s: %s: %s", job->variant->name, work,
                find_reason(workspace, job, map_get(&earlier, str_from(job->variant->name))));
            const char *miss =
                job->lookup
                    ? remote_miss_reason(workspace_toolchain(workspace)->remote, job->lookup)
                    : NULL;
            buf_printf(report, "%s%s\n", miss ? "; remote cache: " : "", miss ? miss : "");
        }
    }
}
