#include "compile/portable.h"

#include "compile/messages.h"
#include "compile/settings.h"

// A log of the job's shader that has nothing in it yet.
static IncludeLog fresh_log(const CompileJob *job, Arena *arena, Arena *scratch) {
    IncludeLog log = {.search = job->includes.search,
                      .arena = arena,
                      .scratch = scratch,
                      .generated_prefix = job->includes.generated_prefix,
                      .path_root = job->includes.path_root};
    include_log_start(&log, job->file, job->includes.list.items[0].name);
    return log;
}

static void add_inclusion(Buf *record, IncludeSearch *search, const Inclusion *inclusion) {
    const GlslFile *file = inclusion->file;
    Digest text = file ? include_search_digest(search, file) : (Digest){0};
    record_add_int(record, inclusion->includer);
    record_add_int(record, inclusion->quoted);
    record_add_text(record, inclusion->requested);
    record_add_text(record, inclusion->name);
    record_add_int(record, file && file->unusable);
    record_add_str(record, digest_as_str(&text));
}

bool portable_key(Toolchain *toolchain, const CompileJob *job, Arena *scratch, Digest *key) {
    IncludeLog scan = fresh_log(job, scratch, scratch);
    if (!include_log_walk(&scan)) {
        return false;
    }
    Buf record = {0};
    record_add_text(&record, "spvgen shader 1");
    record_add_str(&record, digest_as_str(&toolchain->identity.digest));
    record_add_int(&record, job->by_glslc);
    if (job->by_glslc) {
        record_add_str(&record, digest_as_str(&toolchain->glslc.identity.digest));
    }
    record_add_int(&record, job->settings.optimization);
    settings_write_for_front_end(&record, &job->settings);
    for (size_t i = 0; i < scan.list.count; i++) {
        add_inclusion(&record, scan.search, &scan.list.items[i]);
    }
    *key = digest_of(buf_str(&record));
    buf_free(&record);
    return true;
}

// glslc is given the scanned files and no others, so only the built-in compiler's log travels.
bool portable_encode(Toolchain *toolchain, const CompileJob *job, const StepResult *second_step,
                     Buf *bytes) {
    const Inclusion *items = job->includes.list.items;
    size_t count = job->by_glslc ? 1 : job->includes.list.count;
    entry_write_result(bytes, &job->result);
    entry_write_result(bytes, job->by_glslc ? &(StepResult){0} : second_step);
    record_add_int(bytes, count - 1);
    for (size_t i = 1; i < count; i++) {
        if (!include_search_sees(toolchain->includes, items[items[i].includer].file,
                                 items[i].requested, items[i].quoted)) {
            return false;
        }
        record_add_int(bytes, items[i].includer);
        record_add_int(bytes, items[i].quoted);
        record_add_str(bytes, str_from(items[i].requested));
    }
    return true;
}

// Only lines of our own sources are followed, so the sender cannot make us read other files.
static bool replay_includes(IncludeSearch *search, RecordReader *reader, IncludeLog *log) {
    size_t count = record_read_count(reader);
    for (size_t i = 1; i <= count; i++) {
        uint64_t includer = record_read_int(reader);
        bool quoted = record_read_int(reader) != 0;
        const char *requested = record_read_str(reader).ptr;
        if (includer >= log->list.count || !include_log_is_first_use(log, (size_t)includer) ||
            !include_search_sees(search, log->list.items[includer].file, requested, quoted) ||
            include_log_resolve(log, (size_t)includer, requested, quoted) != i) {
            return false;
        }
    }
    return true;
}

static bool is_absent_or_whole(Spirv module) {
    size_t at = SPIRV_HEADER_WORDS;
    for (Instruction next; instruction_next(module, &at, &next);) {
    }
    return module.count == 0 || (spirv_has_header(module) && at == module.count);
}

// Whether compiling this job could have ended so.
static bool is_plausible(const CompileJob *job, const StepResult *first, const StepResult *second,
                         Arena *scratch) {
    const StepResult *last = job->by_glslc ? first : second;
    if ((job->by_glslc ? first->shipped : first->unoptimised).count == 0) {
        return messages_missing_extension(scratch, first->messages) != NULL;
    }
    bool must_be_optimised =
        job->settings.optimization != OPTIMIZE_NONE && last->optimiser_refusal.len == 0;
    return (last->shipped.count > 0 || !must_be_optimised) && first->unoptimised.count > 0 &&
           (last->objection.len > 0 ||
            (is_absent_or_whole(first->unoptimised) && is_absent_or_whole(last->shipped)));
}

bool portable_decode(Toolchain *toolchain, CompileJob *job, Str bytes, Arena *scratch,
                     StepResult *second_step) {
    RecordReader reader = {.rest = bytes};
    StepResult first = entry_read_result(&reader);
    StepResult second = entry_read_result(&reader);
    IncludeLog log = fresh_log(job, job->includes.arena, scratch);
    if (!replay_includes(toolchain->includes, &reader, &log) || reader.damaged ||
        reader.rest.len > 0 || !is_plausible(job, &first, &second, scratch)) {
        return false;
    }
    job->result = first;
    job->includes = job->by_glslc ? job->includes : log;
    *second_step = second;
    return true;
}
