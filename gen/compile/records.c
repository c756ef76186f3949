#include "compile/records.h"

#include "compile/messages.h"
#include "compile/settings.h"
#include "spirv/instruction.h"

#include <stdlib.h>
#include <string.h>

// Entries of the local cache

// Reached only when one shader's set of #includes has changed this often.
enum { LONGEST_CHAIN = 8 };

Hash entry_include_answer(const Inclusion *inclusion) {
    Hash answer = {0};
    hash_add_text(&answer, inclusion->name);
    if (inclusion->file) {
        hash_add(&answer, inclusion->file->hash);
        hash_add_int(&answer, inclusion->file->unusable != NULL);
    }
    return answer;
}

static void add_module(Buf *record, Spirv module) {
    record_add_str(record, (Str){(const char *)module.words, module.count * sizeof *module.words});
}

static Spirv read_module(RecordReader *reader) {
    Str bytes = record_read_str(reader);
    return bytes.len == 0 ? (Spirv){0}
                          : (Spirv){(const uint32_t *)(const void *)bytes.ptr, bytes.len / 4};
}

void entry_write_result(Buf *record, const StepResult *result) {
    buf_reserve(record, (result->unoptimised.count + result->shipped.count) * 4 + 2048);
    add_module(record, result->unoptimised);
    add_module(record, result->shipped);
    record_add_str(record, result->messages);
    record_add_str(record, result->optimiser_refusal);
    record_add_str(record, result->objection);
    record_add_int(record, result->cpu_ns);
}

StepResult entry_read_result(RecordReader *reader) {
    StepResult result = {0};
    result.unoptimised = read_module(reader);
    result.shipped = read_module(reader);
    result.messages = record_read_str(reader);
    result.optimiser_refusal = record_read_str(reader);
    result.objection = record_read_str(reader);
    result.cpu_ns = record_read_int(reader);
    return result;
}

void entry_write_includes(Buf *record, const IncludeLog *includes) {
    size_t count = includes ? includes->list.count : 1;
    record_add_int(record, count - 1);
    for (size_t i = 1; i < count; i++) {
        const Inclusion *inclusion = &includes->list.items[i];
        record_add_int(record, inclusion->includer);
        record_add_int(record, inclusion->quoted);
        record_add_str(record, str_from(inclusion->requested));
        record_add_hash(record, entry_include_answer(inclusion));
    }
}

void entry_store(Cache *cache, Hash key, const IncludeLog *includes, const StepResult *result) {
    if (!cache) {
        return;
    }
    Buf record = {0};
    entry_write_result(&record, result);
    entry_write_includes(&record, includes);
    cache_put(cache, key, buf_str(&record));
    buf_free(&record);
}

// Leaves `reader` at the list of includes.
static bool load(Cache *cache, Arena *arena, Hash key, RecordReader *reader, StepResult *result) {
    *reader = (RecordReader){0};
    if (!cache_get(cache, arena, key, &reader->rest)) {
        return false;
    }
    *result = entry_read_result(reader);
    return !reader->damaged;
}

bool entry_load(Cache *cache, Arena *arena, Hash key, StepResult *result) {
    RecordReader reader;
    return load(cache, arena, key, &reader, result);
}

bool entry_includes_match(RecordReader *reader, IncludeLog *log, Hash *answers) {
    bool match = true;
    size_t count = record_read_count(reader);
    for (size_t i = 1; i <= count && i <= INCLUDE_COUNT_LIMIT; i++) {
        uint64_t includer = record_read_int(reader);
        bool quoted = record_read_int(reader) != 0;
        const char *requested = record_read_str(reader).ptr;
        Hash expected = record_read_hash(reader);
        if (reader->damaged || includer >= log->list.count || !log->list.items[includer].file ||
            include_log_resolve(log, (size_t)includer, requested, quoted) != i) {
            return false;
        }
        Hash answer = entry_include_answer(&log->list.items[i]);
        hash_add(answers, answer);
        match = match && hash_equal(answer, expected);
    }
    return match && !reader->damaged && log->list.count == count + 1;
}

bool entry_load_checking_includes(Cache *cache, Arena *arena, Hash *key, IncludeLog *includes,
                                  StepResult *result) {
    const Inclusion shader = includes->list.items[0];
    RecordReader reader;
    for (unsigned link = 1; load(cache, arena, *key, &reader, result); link++) {
        Hash next_key = *key;
        if (entry_includes_match(&reader, includes, &next_key)) {
            return true;
        }
        include_log_start(includes, shader.file, shader.name);
        if (link == LONGEST_CHAIN) {
            break;
        }
        *key = next_key;
    }
    return false;
}

Spirv optimiser_input(const CompileSettings *settings, Spirv module, Arena *scratch) {
    if (!settings_strip_names(settings) || module.count < SPIRV_HEADER_WORDS) {
        return module;
    }
    uint32_t *kept = arena_alloc_uninitialised(scratch, module.count * sizeof *kept);
    size_t count = SPIRV_HEADER_WORDS;
    size_t at = SPIRV_HEADER_WORDS;
    memcpy(kept, module.words, count * sizeof *kept);
    Instruction next;
    for (size_t after = at; instruction_next(module, &after, &next); at = after) {
        if (next.opcode == SpvOpDecorate || next.opcode == SpvOpFunction) {
            break; // names come before either
        }
        if (next.opcode != SpvOpName && next.opcode != SpvOpMemberName &&
            next.opcode != SpvOpSourceExtension) {
            memcpy(kept + count, next.words, next.count * sizeof *kept);
            count += next.count;
        }
    }
    memcpy(kept + count, module.words + at, (module.count - at) * sizeof *kept);
    return (Spirv){kept, count + module.count - at};
}

Hash entry_optimiser_input(const CompileSettings *settings, Spirv module, Arena *scratch) {
    Hash hash = {0};
    hash_add_int(&hash, settings->vulkan_minor);
    hash_add_int(&hash, settings->optimization);
    hash_add_int(&hash, settings->debug_info);
    hash_add_int(&hash, settings->dialect == DIALECT_GLSLANG);
    hash_add_compiler_options(&hash, settings->options);
    Spirv input = optimiser_input(settings, module, scratch);
    hash_add(&hash, hash_bytes(input.words, input.count * sizeof *input.words));
    return hash;
}

// Results for other machines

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

// Sealed jobs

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

// The results of sealed jobs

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
