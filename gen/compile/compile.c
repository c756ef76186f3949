#include "compile/compile.h"

#include "base/path.h"
#include "compile/children.h"
#include "compile/messages.h"
#include "compile/records.h"
#include "compile/repairs.h"
#include "compile/settings.h"

// Modules that differ only in their images' formats, such as rgba16f and rgba32f.
//
// The passes of -O and -Os ask only whether two formats are equal. Exchanging formats one for one
// before optimising or after it therefore gives the same words, and one run serves them all.

enum { FORMAT_WORD = 8 }; // of OpTypeImage

typedef VEC(uint32_t) Formats;

// Steps `at` past the next image type with a known format, and gives that format's word.
static const uint32_t *next_format(Spirv module, size_t *at) {
    Instruction next;
    while (instruction_next(module, at, &next) && next.opcode != SpvOpFunction) {
        if (next.opcode == SpvOpTypeImage && operand(next, FORMAT_WORD) != SpvImageFormatUnknown) {
            return &next.words[FORMAT_WORD];
        }
    }
    return NULL;
}

static size_t position_of(Formats formats, uint32_t format) {
    size_t position = 0;
    while (position < formats.count && formats.items[position] != format) {
        position++;
    }
    return position;
}

static Formats distinct_formats(Arena *arena, Spirv module) {
    Formats formats = {0};
    size_t at = SPIRV_HEADER_WORDS;
    for (const uint32_t *format; (format = next_format(module, &at)) != NULL;) {
        if (position_of(formats, *format) == formats.count) {
            VEC_PUSH(arena, &formats, *format);
        }
    }
    return formats;
}

static Spirv replace_formats(Arena *arena, Spirv module, Formats from, Formats to) {
    if (from.count == 0) {
        return module;
    }
    uint32_t *words = arena_copy(arena, module.words, module.count * sizeof *words);
    size_t at = SPIRV_HEADER_WORDS;
    for (const uint32_t *format; (format = next_format(module, &at)) != NULL;) {
        size_t position = position_of(from, *format);
        if (position < to.count) {
            words[format - module.words] = to.items[position];
        }
    }
    return (Spirv){words, module.count};
}

// The module with its formats numbered in order of appearance. "Unknown" stays as it is.
static Spirv image_formats_numbered(Arena *arena, Spirv module) {
    Formats formats = distinct_formats(arena, module);
    Formats numbers = {0};
    for (uint32_t number = 1; number <= formats.count; number++) {
        VEC_PUSH(arena, &numbers, number);
    }
    return replace_formats(arena, module, formats, numbers);
}

// Turns what the optimiser made of `from` into what it would make of `to`. The two must be equal
// once their formats are numbered.
static Spirv image_formats_exchanged(Arena *arena, Spirv optimised, Spirv from, Spirv to) {
    return replace_formats(arena, optimised, distinct_formats(arena, from),
                           distinct_formats(arena, to));
}

// Keys, and the local cache

// Only -g puts names into the SPIR-V. Without it, equal sources share a cache entry.
static void start_log(const Toolchain *toolchain, CompileJob *job, CompileWorker worker) {
    const char *directory =
        job->settings.debug_info && toolchain->debug_directory ? toolchain->debug_directory : "";
    const char *root = job->settings.debug_root ? job->settings.debug_root : "";
    job->includes = (IncludeLog){.search = toolchain->includes,
                                 .arena = worker.lasting,
                                 .scratch = worker.scratch,
                                 .generated_prefix = directory,
                                 .path_root = job->settings.debug_info ? root : NULL};
    const char *name = include_log_name(&job->includes, job->file, "");
    include_log_start(&job->includes, job->file, job->settings.debug_info ? name : "spvgen-shader");
}

static Hash source_key(const CompileJob *job, const char *step) {
    Hash key = job->compiler_hash;
    hash_add_text(&key, step);
    hash_add(&key, settings_front_end_hash(&job->settings));
    hash_add_text(&key, job->includes.list.items[0].name);
    hash_add(&key, job->file->hash);
    return key;
}

// Other failures are not kept: they may be the machine's, and the author is about to edit anyway.
static bool is_worth_keeping(const StepResult *result, Arena *scratch) {
    return result->unoptimised.count > 0 || result->shipped.count > 0 ||
           messages_missing_extension(scratch, result->messages);
}

// What a server sent is kept under other keys, where only runs that name that server look.
static Hash key_for_server(const Toolchain *toolchain, Hash key) {
    hash_add(&key, remote_identity(toolchain->remote));
    return key;
}

static bool load(Step step, Hash key, StepResult *result) {
    const Toolchain *toolchain = step.toolchain;
    Span span = span_begin(toolchain->trace);
    bool found = entry_load(toolchain->cache, step.worker.scratch, key, result) ||
                 (toolchain->remote && entry_load(toolchain->cache, step.worker.scratch,
                                                  key_for_server(toolchain, key), result));
    span_end(span, STAGE_CACHE, step.worker.number, NULL);
    return found;
}

static void store(Step step, Hash key, const IncludeLog *includes, const StepResult *result) {
    if (result->last_words.len > 0) {
        return;
    }
    Span span = span_begin(step.toolchain->trace);
    entry_store(step.toolchain->cache, key, includes, result);
    span_end(span, STAGE_CACHE, step.worker.number, NULL);
}

// The remote cache

typedef enum Fetch { FETCH_ASKED, FETCH_MISSED, FETCH_FOUND } Fetch;

// For work that the local cache lacks. The first call asks, and the second takes the answer.
static Fetch fetch(Step step, CompileJob *job, StepResult *second_step) {
    Toolchain *toolchain = step.toolchain;
    Remote *remote = toolchain->remote;
    Arena *scratch = step.worker.scratch;
    if (toolchain->results_given &&
        sealed_results_take(toolchain->results_given, toolchain, job, scratch, second_step)) {
        return FETCH_FOUND;
    }
    if (!remote || !job->may_ask_remote) {
        return FETCH_MISSED;
    }
    Span span = span_begin(toolchain->trace);
    Fetch outcome = FETCH_MISSED;
    Digest key;
    Str payload;
    if (!job->lookup) {
        job->lookup = portable_key(toolchain, job, scratch, &key) ? remote_ask(remote, key) : NULL;
        outcome = job->lookup ? FETCH_ASKED : FETCH_MISSED;
    } else if (remote_take(remote, job->lookup, scratch, &payload)) {
        if (portable_decode(toolchain, job, payload, scratch, second_step)) {
            remote_accept(remote, job->result.cpu_ns + second_step->cpu_ns);
            job->came_from_remote = true;
            outcome = FETCH_FOUND;
        } else {
            remote_reject(remote, job->lookup);
        }
    }
    span_end(span, STAGE_REMOTE_CACHE, step.worker.number, NULL);
    return outcome;
}

static void share(Toolchain *toolchain, const CompileJob *job, const StepResult *second_step) {
    if (toolchain->results_to_give) {
        sealed_results_add(toolchain->results_to_give, toolchain, job, second_step);
    }
    Buf payload = {0};
    if (job->lookup && remote_wants(toolchain->remote, job->lookup) &&
        portable_encode(toolchain, job, second_step, &payload)) {
        remote_offer(toolchain->remote, job->lookup, buf_str(&payload));
    }
    buf_free(&payload);
}

// The verdict

static void report_objection(const Toolchain *toolchain, const CompileJob *job, Str objection) {
    Loc loc = FILE_LOC(job->file->path);
    Str reason = STR("");
    (void)str_next_line(&objection, &reason);
    Diag *diag =
        toolchain->options.ships_invalid
            ? diag_warning(job->diags, "invalid-spirv", loc, "the SPIR-V is not valid: %.*s",
                           STR_ARG(reason))
            : diag_error(job->diags, loc, "the SPIR-V is not valid: %.*s", STR_ARG(reason));
    diag->warning_name = "invalid-spirv";
    for (Str line; str_next_line(&objection, &line);) {
        if (str_trim(line).len > 0) {
            diag_note(job->diags, diag, NO_LOC, "%.*s", STR_ARG(str_trim(line)));
        }
    }
    if (!toolchain->options.ships_invalid) {
        diag_note(job->diags, diag, NO_LOC,
                  "if the validator is wrong or too old, -Wno-error=invalid-spirv ships the "
                  "module anyway");
    }
}

CompileState compile_finish(Toolchain *toolchain, CompileJob *job, const StepResult *second_step) {
    if (second_step->last_words.len > 0) {
        children_report(second_step->last_words, job);
        return COMPILE_FAILED;
    }
    share(toolchain, job, second_step);
    job->result.cpu_ns += second_step->cpu_ns;
    job->result.shipped =
        second_step->shipped.count > 0 ? second_step->shipped : job->result.unoptimised;
    if (second_step->objection.len > 0) {
        report_objection(toolchain, job, second_step->objection);
        if (!toolchain->options.ships_invalid) {
            return COMPILE_FAILED;
        }
    }
    Str refusal = second_step->optimiser_refusal;
    Str reason;
    if (str_next_line(&refusal, &reason)) {
        if (settings_have(&job->settings, CO_PASS)) { // which may be meant to change the result
            diag_error(job->diags, FILE_LOC(job->file->path),
                       "the optimiser refused this shader, so --pass cannot be done: %.*s",
                       STR_ARG(reason));
            return COMPILE_FAILED;
        }
        diag_warning(job->diags, "unoptimised", FILE_LOC(job->file->path),
                     "the optimiser refused this shader, so it ships unoptimised: %.*s",
                     STR_ARG(reason));
    }
    return COMPILE_DONE;
}

static CompileState report_failure(CompileJob *job, CompileWorker worker) {
    job->lacking = messages_missing_extension(worker.lasting, job->result.messages);
    if (job->lacking && job->variant->optional) {
        return COMPILE_LEFT_OUT;
    }
    messages_report(job->result.messages, true, &job->includes, job->diags);
    return COMPILE_FAILED;
}

// An external glslc

static Hash glslc_key(const CompileJob *job) {
    Hash key = source_key(job, "glslc");
    hash_add_int(&key, job->settings.optimization);
    for (size_t i = 1; i < job->includes.list.count; i++) {
        hash_add(&key, entry_include_answer(&job->includes.list.items[i]));
    }
    return key;
}

static CompileState start_with_glslc(Step step, CompileJob *job) {
    Toolchain *toolchain = step.toolchain;
    const Glslc *glslc = toolchain_glslc(toolchain);
    if (!glslc) {
        diags_append(job->diags, &toolchain->glslc_failure);
        return COMPILE_FAILED;
    }
    if (!job->by_glslc) {
        job->by_glslc = true;
        job->lookup = NULL;
        job->came_from_remote = false;
    }
    job->compiler_hash = toolchain->identity.hash;
    hash_add(&job->compiler_hash, glslc->identity.hash);
    start_log(toolchain, job, step.worker);
    include_log_walk(&job->includes);
    Hash key = glslc_key(job);
    bool is_local = load(step, key, &job->result);
    Fetch fetched = is_local && !job->lookup ? FETCH_MISSED : fetch(step, job, &(StepResult){0});
    if (fetched == FETCH_ASKED) {
        return COMPILE_ASKED_REMOTE;
    }
    if (!is_local && fetched == FETCH_MISSED) {
        job->ran_front_end = true;
        job->result = step_glslc(step, glslc, &job->includes);
    }
    bool is_kept = is_worth_keeping(&job->result, step.worker.scratch);
    if (is_kept && !is_local) {
        store(step, job->came_from_remote ? key_for_server(toolchain, key) : key, NULL,
              &job->result);
    }
    if (job->result.shipped.count == 0) {
        if (is_kept) {
            share(toolchain, job, &(StepResult){0});
        }
        return report_failure(job, step.worker);
    }
    messages_report(job->result.messages, false, &job->includes, job->diags);
    StepResult second_step = job->result;
    second_step.cpu_ns = 0; // counted already
    return compile_finish(toolchain, job, &second_step);
}

// The built-in compiler

static CompileState refuse_target(const CompileJob *job) {
    if (job->variant->optional) {
        return COMPILE_LEFT_OUT;
    }
    diag_error(job->diags, job->variant->origin,
               "the built-in compiler is too old for %s; build spvgen against a newer shaderc, or "
               "name a newer glslc with --glslc",
               job->lacking);
    return COMPILE_FAILED;
}

// On a miss, `keys` are where a result belongs: one made here, and one that a server sent.
static bool load_front_end(Step step, CompileJob *job, Hash keys[2]) {
    const Toolchain *toolchain = step.toolchain;
    Span span = span_begin(toolchain->trace);
    keys[0] = source_key(job, "front end");
    keys[1] = toolchain->remote ? key_for_server(toolchain, keys[0]) : keys[0];
    bool found = false;
    for (size_t i = 0; !found && i < (toolchain->remote ? 2 : 1); i++) {
        found = entry_load_checking_includes(toolchain->cache, step.worker.scratch, &keys[i],
                                             &job->includes, &job->result);
    }
    span_end(span, STAGE_CACHE, step.worker.number, NULL);
    return found;
}

static Hash second_key(Step step, const CompileSettings *settings) {
    Hash key = step.toolchain->identity.hash;
    hash_add(&key,
             entry_optimiser_input(settings, step.job->result.unoptimised, step.worker.scratch));
    return key;
}

// A run that only checks need not validate a module that a build has optimised and validated.
static bool was_built(Step step) {
    CompileSettings settings = step.job->settings;
    settings.optimization = step.job->level_of_build;
    StepResult built;
    return settings.optimization != step.job->settings.optimization &&
           load(step, second_key(step, &settings), &built) && built.shipped.count > 0;
}

// Also sets the job's key for it.
static bool load_second_step(Step step, CompileJob *job, StepResult *second_step) {
    job->optimiser_key = second_key(step, &job->settings);
    return load(step, job->optimiser_key, second_step) ||
           (step.toolchain->options.check_only && was_built(step));
}

static CompileState await_optimiser(CompileJob *job, CompileWorker worker) {
    Spirv numbered = image_formats_numbered(worker.scratch, job->result.unoptimised);
    job->family_key = settings_have(&job->settings, CO_PASS) // any pass may read the formats
                          ? job->optimiser_key
                          : entry_optimiser_input(&job->settings, numbered, worker.scratch);
    // They may be shared with the optimiser's result, long after `scratch` is reset.
    job->result.messages.ptr = str_copy(worker.lasting, job->result.messages);
    return COMPILE_NEEDS_OPTIMISER;
}

static CompileState after_failed_front_end(Step step, CompileJob *job) {
    job->lacking = messages_missing_extension(step.worker.lasting, job->result.messages);
    if (job->lacking) {
        share(step.toolchain, job, &(StepResult){0});
    }
    return job->lacking && step.toolchain->options.glslc ? start_with_glslc(step, job)
                                                         : report_failure(job, step.worker);
}

// Each step comes from the local cache, or else the remote one, or else is run.
static CompileState start_with_built_in(Step step, CompileJob *job) {
    start_log(step.toolchain, job, step.worker);
    if (!compiler_knows_target(job->settings.vulkan_minor)) {
        job->lacking = str_format(step.worker.lasting, "Vulkan 1.%u", job->settings.vulkan_minor);
        return step.toolchain->options.glslc ? start_with_glslc(step, job) : refuse_target(job);
    }
    Hash keys[2];
    StepResult second_step = {0};
    StepResult fetched_step = {0};
    bool has_first = load_front_end(step, job, keys);
    bool has_second = has_first && (job->result.unoptimised.count == 0 ||
                                    load_second_step(step, job, &second_step));
    Fetch fetched = has_second && !job->lookup ? FETCH_MISSED : fetch(step, job, &fetched_step);
    if (fetched == FETCH_ASKED) {
        return COMPILE_ASKED_REMOTE;
    }
    if (!has_first && fetched == FETCH_MISSED) {
        job->ran_front_end = true;
        job->result = children_run(step, STEP_FRONT_END, &job->includes);
        if (job->result.last_words.len > 0) {
            return compile_finish(step.toolchain, job, &job->result);
        }
    }
    if (!has_first && is_worth_keeping(&job->result, step.worker.scratch)) {
        store(step, keys[job->came_from_remote], &job->includes, &job->result);
    }
    if (job->result.unoptimised.count == 0) {
        return after_failed_front_end(step, job);
    }
    messages_report(job->result.messages, false, &job->includes, job->diags);
    if (!has_second && (has_first || !load_second_step(step, job, &second_step))) {
        if (fetched == FETCH_MISSED && job->settings.optimization != OPTIMIZE_NONE) {
            return await_optimiser(job, step.worker);
        }
        second_step =
            fetched == FETCH_FOUND ? fetched_step : children_run(step, STEP_VALIDATE, NULL);
        Hash key = job->optimiser_key;
        store(step, job->came_from_remote ? key_for_server(step.toolchain, key) : key, NULL,
              &second_step);
    }
    return compile_finish(step.toolchain, job, &second_step);
}

static bool is_valid(Step step, Spirv module) {
    CompileJob job = *step.job;
    job.result.unoptimised = module;
    step.job = &job;
    StepResult verdict = children_run(step, STEP_VALIDATE, NULL);
    return verdict.objection.len + verdict.last_words.len == 0;
}

bool compile_input_is_valid(Toolchain *toolchain, const CompileJob *job, CompileWorker worker) {
    return is_valid((Step){toolchain, job, worker}, job->result.unoptimised);
}

StepResult compile_optimise(Toolchain *toolchain, const CompileJob *job, CompileWorker worker) {
    Step step = {toolchain, job, worker};
    StepResult optimised = children_run(step, STEP_OPTIMISE, NULL);
    store(step, job->optimiser_key, NULL, &optimised);
    return optimised;
}

StepResult compile_optimise_like(Toolchain *toolchain, const CompileJob *job,
                                 const CompileJob *relative, const StepResult *its_outcome,
                                 CompileWorker worker) {
    Step step = {toolchain, job, worker};
    if (hash_equal(job->optimiser_key, relative->optimiser_key)) {
        return *its_outcome;
    }
    StepResult optimised = *its_outcome;
    optimised.shipped =
        image_formats_exchanged(worker.scratch, its_outcome->shipped, relative->result.unoptimised,
                                job->result.unoptimised);
    // The validator does read the formats, so each module must pass it for itself. A format that
    // was written by hand can be invalid in an image that the optimiser has dropped.
    if (optimised.shipped.count == 0 ||
        repair_find_symptoms(worker.scratch, job->result.unoptimised).has_intrinsics ||
        !is_valid(step, optimised.shipped)) {
        return compile_optimise(toolchain, job, worker);
    }
    store(step, job->optimiser_key, NULL, &optimised);
    return optimised;
}

// A ready module

static CompileState start_with_ready_module(Step step, CompileJob *job) {
    Toolchain *toolchain = step.toolchain;
    Str bytes = job->file->text;
    Spirv module = {arena_copy(step.worker.scratch, bytes.ptr, bytes.len), bytes.len / 4};
    start_log(toolchain, job, step.worker);
    if (bytes.len % 4 != 0 || !spirv_has_header(module)) {
        diag_error(
            job->diags, FILE_LOC(job->file->path), "this is not a SPIR-V module: %s",
            module.count > 0 && module.words[0] == SPIRV_MAGIC
                ? "it is cut short or damaged, perhaps by a change of line ends"
                : "it does not start with SPIR-V's magic number, in this machine's byte order");
        return COMPILE_FAILED;
    }
    job->result.unoptimised = module;
    settings_fit_module(&job->settings, module);
    const Glslc *glslc = toolchain_glslc(toolchain);
    Hash key = source_key(job, "ready module");
    hash_add(&key, glslc ? glslc->identity.hash : (Hash){0});
    StepResult verdict = {0};
    if (!load(step, key, &verdict)) {
        verdict = (StepResult){.objection = step_validate_ready_module(step, glslc)};
        store(step, key, NULL, &verdict);
    }
    return compile_finish(toolchain, job, &verdict);
}

bool compile_prepare(const Toolchain *toolchain, CompileJob *job, CompileWorker worker) {
    if (!job->has_settings && !settings_choose(&job->settings, &toolchain->options, job->variant,
                                               job->file, worker.lasting, job->diags)) {
        return false;
    }
    job->level_of_build = job->settings.optimization;
    if (toolchain->options.check_only && !job->variant->is_in_pipeline) {
        job->settings.optimization = OPTIMIZE_NONE;
    }
    job->settings_hash = settings_front_end_hash(&job->settings);
    hash_add_int(&job->settings_hash, job->settings.optimization);
    job->compiler_hash = toolchain->identity.hash;
    job->is_prepared = true;
    start_log(toolchain, job, worker);
    return true;
}

Hash compile_key(const Toolchain *toolchain, const CompileJob *job) {
    Hash key = job->compiler_hash;
    CompileOptions options = toolchain->options;
    options.debug_root = NULL; // differs in each checkout, and is `path_root` where it matters
    hash_add_compile_options(&key, options);
    hash_add(&key, job->settings_hash); // so it must have what the second step reads too
    hash_add_text(&key, job->includes.list.items[0].name);
    hash_add(&key, job->file->hash);
    hash_add_text(&key, job->includes.path_root);
    hash_add_int(&key, job->variant->optional);
    hash_add_int(&key, job->variant->source->is_spirv);
    return key;
}

bool compile_parse(Toolchain *toolchain, CompileJob *job, CompileWorker worker) {
    if (job->variant->source->is_spirv || toolchain->options.glslc ||
        !compiler_knows_target(job->settings.vulkan_minor)) {
        return true;
    }
    start_log(toolchain, job, worker);
    job->result = children_run((Step){toolchain, job, worker}, STEP_PARSE, &job->includes);
    if (job->result.last_words.len > 0) {
        children_report(job->result.last_words, job);
        return false;
    }
    if (job->result.unoptimised.count == 0) {
        return report_failure(job, worker) != COMPILE_FAILED;
    }
    messages_report(job->result.messages, false, &job->includes, job->diags);
    return true;
}

CompileState compile_start(Toolchain *toolchain, CompileJob *job, CompileWorker worker) {
    Step step = {toolchain, job, worker};
    if (!job->is_prepared && !compile_prepare(toolchain, job, worker)) {
        return COMPILE_FAILED;
    }
    return job->variant->source->is_spirv                     ? start_with_ready_module(step, job)
           : toolchain->options.prefer_glslc || job->by_glslc ? start_with_glslc(step, job)
                                                              : start_with_built_in(step, job);
}
