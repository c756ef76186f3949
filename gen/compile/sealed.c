#include "compile/sealed.h"

#include "compile/portable.h"
#include "compile/settings.h"

#include <stdlib.h>

// Jobs

// Files count from 1, and 0 is the answer "not found".
static size_t file_number(JobSealer *sealer, const GlslFile *file) {
    if (!file) {
        return 0;
    }
    Str address = {(const char *)&file, sizeof(const GlslFile *)};
    size_t *number = map_get(&sealer->file_numbers, address);
    if (!number) {
        number = ARENA_NEW(&sealer->arena, size_t);
        *number = sealer->file_numbers.count + 1;
        address.ptr = str_copy(&sealer->arena, address);
        map_put(&sealer->arena, &sealer->file_numbers, address, number);
        record_add_str(&sealer->files, str_from(file->path));
        record_add_text(&sealer->files, file->generated_name);
        record_add_str(&sealer->files, file->text);
        record_add_int(&sealer->files, file->unusable != NULL);
    }
    return *number;
}

bool job_sealer_add(JobSealer *sealer, Toolchain *toolchain, const Variant *variant,
                    const GlslFile *file, Diags *diags) {
    Arena scratch = {0};
    CompileSettings settings;
    bool chosen = settings_choose(&settings, &toolchain->options, variant, file, &scratch, diags);
    IncludeLog log = {.search = toolchain->includes, .arena = &scratch, .generated_prefix = ""};
    include_log_start(&log, file, "");
    // One with too many includes is left to the merge, which says what is wrong with it.
    if (chosen && include_log_walk(&log)) {
        Buf *record = &sealer->jobs;
        sealer->job_count++;
        record_add_str(record, str_from(variant->name));
        record_add_int(record, file_number(sealer, file));
        record_add_int(record, settings.optimization);
        record_add_text(record, settings.debug_info ? settings.debug_root : NULL);
        settings_write_for_front_end(record, &settings);
        record_add_int(record, log.list.count - 1);
        for (size_t i = 1; i < log.list.count; i++) {
            const Inclusion *inclusion = &log.list.items[i];
            record_add_int(record, file_number(sealer, log.list.items[inclusion->includer].file));
            record_add_int(record, file_number(sealer, inclusion->file));
            record_add_int(record, inclusion->quoted);
            record_add_str(record, str_from(inclusion->requested));
        }
    }
    arena_free(&scratch);
    return chosen;
}

void job_sealer_finish(JobSealer *sealer, Buf *record) {
    record_add_int(record, sealer->file_numbers.count);
    buf_add(record, buf_str(&sealer->files));
    record_add_int(record, sealer->job_count);
    buf_add(record, buf_str(&sealer->jobs));
    buf_free(&sealer->files);
    buf_free(&sealer->jobs);
    arena_free(&sealer->arena);
}

typedef struct Files {
    GlslFile *items;
    size_t count;
} Files;

static Files read_files(Arena *arena, RecordReader *reader) {
    Files files = {.count = record_read_count(reader)};
    files.items = ARENA_ARRAY(arena, GlslFile, files.count);
    for (GlslFile *file = files.items; file < files.items + files.count; file++) {
        const char *path = record_read_str(reader).ptr;
        const char *generated_name = record_read_text(reader);
        *file = glsl_file_make(path, record_read_str(reader), NULL);
        file->generated_name = generated_name;
        file->unusable = record_read_int(reader) ? ARENA_NEW(arena, Diags) : NULL;
    }
    return files;
}

static const GlslFile *read_file_number(RecordReader *reader, Files files) {
    uint64_t number = record_read_int(reader);
    reader->damaged |= number > files.count;
    return number > 0 && number <= files.count ? &files.items[number - 1] : NULL;
}

CompileJob *sealed_jobs_read(Arena *arena, RecordReader *reader, IncludeSearch *search,
                             size_t *count) {
    static const SourceFile no_source = {.path = ""};
    Files files = read_files(arena, reader);
    *count = record_read_count(reader);
    CompileJob *jobs = ARENA_ARRAY(arena, CompileJob, *count);
    search->is_sealed = true;
    for (CompileJob *job = jobs; job < jobs + *count && !reader->damaged; job++) {
        // Whether it may really be left out is for the merge to judge.
        Variant variant = {.source = &no_source, .is_shader = true, .optional = true};
        variant.name = record_read_str(reader).ptr;
        job->variant = arena_copy(arena, &variant, sizeof variant);
        job->file = read_file_number(reader, files);
        job->settings.optimization = (Optimization)record_read_int(reader);
        job->settings.debug_root = record_read_text(reader);
        settings_read_for_front_end(arena, reader, &job->settings);
        job->has_settings = true;
        reader->damaged |= !job->file || job->settings.optimization > OPTIMIZE_PASSES;
        for (size_t left = record_read_count(reader); left > 0; left--) {
            const GlslFile *includer = read_file_number(reader, files);
            const GlslFile *answer = read_file_number(reader, files);
            bool quoted = record_read_int(reader) != 0;
            include_search_seal(search, job->file, includer, record_read_str(reader).ptr, quoted,
                                answer);
        }
    }
    return jobs;
}

// Results

static Str key_of(Str entry) {
    return str_slice(entry, 0, DIGEST_SIZE);
}

static void add_entry(SealedResults *results, Str bytes) {
    if (!map_get(&results->by_key, key_of(bytes))) {
        Str *entry = arena_copy(&results->arena, &bytes, sizeof bytes);
        map_put(&results->arena, &results->by_key, key_of(bytes), entry);
        VEC_PUSH(&results->arena, &results->entries, entry);
    }
}

void sealed_results_add(SealedResults *results, Toolchain *toolchain, const CompileJob *job,
                        const StepResult *second_step) {
    // Without the times, equal jobs give equal bytes, which a build system's cache likes.
    CompileJob timeless = *job;
    StepResult second = *second_step;
    timeless.result.cpu_ns = second.cpu_ns = 0;
    Arena scratch = {0};
    Buf entry = {0};
    Digest key;
    if (portable_key(toolchain, job, &scratch, &key)) {
        buf_add(&entry, digest_as_str(&key));
        if (portable_encode(toolchain, &timeless, &second, &entry)) {
            os_mutex_lock(toolchain->mutex);
            add_entry(results, buf_finish(&entry, &results->arena));
            os_mutex_unlock(toolchain->mutex);
        }
    }
    buf_free(&entry);
    arena_free(&scratch);
}

bool sealed_results_take(const SealedResults *results, Toolchain *toolchain, CompileJob *job,
                         Arena *scratch, StepResult *second_step) {
    Digest key;
    const Str *entry = portable_key(toolchain, job, scratch, &key)
                           ? map_get(&results->by_key, digest_as_str(&key))
                           : NULL;
    return entry &&
           portable_decode(toolchain, job, str_skip(*entry, DIGEST_SIZE), scratch, second_step);
}

static int compare_keys(const void *left, const void *right) {
    return str_compare(key_of(**(Str *const *)left), key_of(**(Str *const *)right));
}

void sealed_results_write(SealedResults *results, Buf *record) {
    size_t count = results->entries.count;
    if (count > 0) {
        qsort(results->entries.items, count, sizeof(Str *), compare_keys);
    }
    record_add_int(record, count);
    for (size_t i = 0; i < count; i++) {
        record_add_str(record, *results->entries.items[i]);
    }
}

void sealed_results_read(SealedResults *results, RecordReader *reader) {
    for (size_t left = record_read_count(reader); left > 0 && !reader->damaged; left--) {
        Str entry = record_read_str(reader);
        reader->damaged |= entry.len < DIGEST_SIZE;
        if (!reader->damaged) {
            add_entry(results, entry);
        }
    }
}
