#include "cli/tools/tool.h"

#include "base/parallel.h"
#include "cli/flags.h"
#include "compile/settings.h"
#include "source/source.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

// The command line

const char *tool_next_word(Tool *tool) {
    OptionReader *reader = &tool->reader;
    return reader->at + 1 < reader->count ? reader->words[++reader->at] : NULL;
}

bool tool_word_is_among(const char *word, const char *const *list) {
    while (*list && strcmp(*list, word) != 0) {
        list++;
    }
    return *list != NULL;
}

bool tool_read_own_flag(Tool *tool) {
    bool is_ours = strcmp(tool->reader.words[tool->reader.at], "-Wno-error=invalid-spirv") == 0;
    tool->toolchain.options.ships_invalid |= is_ours;
    return is_ours;
}

const char *tool_choose_settings(Tool *tool, CompileSettings *settings) {
    *settings = (CompileSettings){.optimization = OPTIMIZE_NONE, .dialect = tool->reader.dialect};
    for (size_t i = 0; i < tool->reader.options.count; i++) {
        const CompilerOption *option = &tool->reader.options.items[i];
        const char *fault = compiler_refuse_option(tool->arena, option, settings->dialect);
        if (fault) {
            return fault;
        }
        settings_add_option(settings, option, tool->arena);
    }
    settings_finish(settings);
    return !compiler_is_built_in()
               ? "this spvgen was built without shaderc "
                 "(SPVGEN_WITH_SHADERC=OFF), so it cannot stand in for a compiler"
           : !compiler_knows_target(settings->vulkan_minor)
               ? str_format(tool->arena,
                            "the built-in compiler is too old for vulkan1.%u; build spvgen against "
                            "the Vulkan SDK's or conda-forge's shaderc",
                            settings->vulkan_minor)
               : NULL;
}

// Compiling

static void start(Tool *tool) {
    include_search_init(&tool->includes, &tool->sources, tool->include_directories);
    tool->includes.dialect = tool->reader.dialect;
    tool->toolchain.workers = 1;
    tool->toolchain.includes = &tool->includes;
    tool->toolchain.remote = remote_open(&tool->cache, 1, &tool->invocation->diags);
    toolchain_open(&tool->toolchain);
    tool->is_started = true;
}

static Str read_standard_input(Tool *tool, const char *name, Diags *diags) {
    enum { CHUNK = 1 << 16 };
    Buf bytes = {0};
    for (size_t count = 1; count > 0 && bytes.len <= SOURCE_MAX_BYTES; bytes.len += count) {
        count = fread(buf_reserve(&bytes, CHUNK), 1, CHUNK, stdin);
    }
    Str text = buf_finish(&bytes, tool->arena);
    tool->transcript.is_unrepeatable = true;
    if (text.len > SOURCE_MAX_BYTES) {
        source_refuse_size(name, diags);
    } else {
        source_decode_plain(tool->arena, name, text, &text, diags);
    }
    return text;
}

static const GlslFile *read_source(Tool *tool, ToolJob *job, Diags *diags) {
    Str text;
    if (job->is_standard_input) {
        text = read_standard_input(tool, job->path, diags);
    } else {
        const StoredFile *stored = source_store_read(&tool->sources, job->path);
        text = stored->text;
        if (stored->is_absent) {
            job->unreadable = strerror(ENOENT);
        } else if (stored->fault) {
            diags_append(diags, stored->fault);
        }
    }
    if (diags->error_count > 0) {
        job->unreadable = str_copy(tool->arena, str_from(diags->list.items[0]->message));
    }
    GlslFile file = glsl_file_make(job->path, text, NULL);
    file.stands_alone = true;
    return job->unreadable ? NULL : arena_copy(tool->arena, &file, sizeof file);
}

// The text shows the names of files, so here they are their paths.
static bool preprocess(Tool *tool, ToolJob *job, CompileJob *work) {
    Buf messages = {0};
    work->includes = (IncludeLog){
        .search = &tool->includes, .arena = tool->arena, .generated_prefix = "", .path_root = ""};
    include_log_start(&work->includes, work->file, job->path);
    Guard guard = {.watchdog = tool->toolchain.watchdog,
                   .path = job->path,
                   .variant = job->path,
                   .step = "the preprocessor"};
    guard_begin(&guard, JOB_HEAP_NO_FILL, tool->arena);
    bool succeeded =
        compiler_preprocess(&job->settings, &work->includes, tool->arena, &job->output, &messages);
    guard_end(&guard);
    work->result.messages = buf_finish(&messages, tool->arena);
    return succeeded;
}

static bool compile(Tool *tool, ToolJob *job, CompileJob *work) {
    CompileWorker worker = {0, tool->arena, tool->arena};
    CompileState state;
    do {
        state = compile_start(&tool->toolchain, work, worker);
    } while (state == COMPILE_ASKED_REMOTE);
    if (state == COMPILE_NEEDS_OPTIMISER) {
        StepResult optimised = compile_optimise(&tool->toolchain, work, worker);
        state = compile_finish(&tool->toolchain, work, &optimised);
    }
    Spirv module = work->result.shipped;
    job->output = (Str){(const char *)module.words, module.count * sizeof *module.words};
    job->lacks_stage = work->result.lacks_stage;
    job->is_invalid = state != COMPILE_DONE && work->result.unoptimised.count > 0;
    return state == COMPILE_DONE;
}

// Moves the name that `text` starts with, if it is a file's, to `out` as that file's path.
static void take_name(Buf *out, const IncludeLog *log, Str *text) {
    for (size_t i = 0; i < log->list.count; i++) {
        const Inclusion *item = &log->list.items[i];
        size_t length = strlen(item->name);
        if (item->file && text->len > length && text->ptr[length] == ':' &&
            str_starts_with(*text, item->name)) {
            buf_add_text(out, item->file->path);
            *text = str_skip(*text, length);
            return;
        }
    }
}

// The compiler knows files by names that are equal in every checkout, so that the cache serves all.
static void add_with_paths(Buf *out, const IncludeLog *log, Str messages) {
    static const char *const before_names[] = {"ERROR: ", "WARNING: ", "' at "};
    for (Str line; str_next_line(&messages, &line);) {
        take_name(out, log, &line);
        for (size_t i = 0; i < COUNT_OF(before_names); i++) {
            size_t at = str_find(line, str_from(before_names[i]));
            if (at != STR_NOT_FOUND) {
                buf_add(out, str_slice(line, 0, at + strlen(before_names[i])));
                line = str_skip(line, at + strlen(before_names[i]));
                take_name(out, log, &line);
            }
        }
        buf_add(out, line);
        buf_add_char(out, '\n');
    }
}

// The warning "glsl" only repeats the compiler.
static void add_diags(Buf *out, const Diags *diags) {
    for (size_t i = 0; i < diags->list.count; i++) {
        const Diag *diag = diags->list.items[i];
        if (diag->warning_name && strcmp(diag->warning_name, "glsl") == 0) {
            continue;
        }
        buf_printf(out, "%s: %s: %s\n", diag->loc.path ? diag->loc.path : "spvgen",
                   diag->severity == SEVERITY_ERROR ? "error" : "warning", diag->message);
        for (size_t k = 0; k < diag->notes.count; k++) {
            buf_printf(out, "  note: %s\n", diag->notes.items[k].message);
        }
    }
}

void tool_compile(Tool *tool, ToolJob *job) {
    if (!tool->is_started) {
        start(tool);
    }
    Diags diags = {0};
    SourceFile source = {.path = job->path, .is_plain = true, .stands_alone = true};
    Variant variant = {.name = job->path, .source = &source, .is_shader = true};
    CompileJob work = {.variant = &variant,
                       .file = read_source(tool, job, &diags),
                       .diags = &diags,
                       .may_ask_remote = true,
                       .settings = job->settings,
                       .has_settings = true};
    job->succeeded = work.file && (job->only_preprocess ? preprocess : compile)(tool, job, &work);
    Buf messages = {0};
    Map seen = {0};
    for (size_t i = 1; i < work.includes.list.count; i++) {
        const GlslFile *file = work.includes.list.items[i].file;
        if (file && !map_get(&seen, str_from(file->path))) {
            map_put(tool->arena, &seen, str_from(file->path), file);
            VEC_PUSH(tool->arena, &job->headers, file->path);
            add_diags(&messages, file->unusable ? file->unusable : &(Diags){0});
        }
    }
    add_with_paths(&messages, &work.includes, work.result.messages);
    if (job->succeeded || job->is_invalid) {
        add_diags(&messages, &diags);
    }
    job->messages = buf_finish(&messages, tool->arena);
    diags_free(&diags);
}

// Output

void tool_print(Tool *tool, bool is_error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = str_vformat(tool->arena, format, arguments);
    va_end(arguments);
    transcript_print(&tool->transcript, is_error, str_from(text));
}

Spirv tool_module(const ToolJob *job) {
    return (Spirv){(const uint32_t *)(const void *)job->output.ptr, job->output.len / 4};
}

void tool_add_words(Buf *out, Str module, size_t per_line, const char *line_break) {
    for (size_t i = 0; i < module.len / 4; i++) {
        uint32_t word;
        memcpy(&word, module.ptr + 4 * i, sizeof word);
        buf_printf(out, "%s%s0x%08lx", i > 0 ? "," : "",
                   i > 0 && i % per_line == 0 ? line_break : "", (unsigned long)word);
    }
}

void tool_add_escaped(Buf *out, const char *path, const char *special) {
    for (; *path; path++) {
        buf_add_text(out, *path == '$' ? "$" : strchr(special, *path) ? "\\" : "");
        buf_add_char(out, *path);
    }
}

// The whole run

typedef struct Run {
    Tool *tool;
    int (*run)(Tool *tool);
    int status;
} Run;

static void run_on_worker(void *context, size_t index, unsigned worker, Arena *scratch) {
    (void)index, (void)worker, (void)scratch;
    Run *run = context;
    run->status = run->run(run->tool);
}

ExitStatus tool_main(Invocation *invocation, Dialect dialect, int (*run)(Tool *tool)) {
    Arena *arena = &invocation->arena;
    StringList words = invocation->operands;
    invocation->operands = (StringList){0};
    Tool tool = {.invocation = invocation,
                 .arena = arena,
                 .reader = {.arena = arena,
                            .dialect = dialect,
                            .words = words.items,
                            .count = words.count,
                            .store = &tool.sources},
                 .cache = options_from_arguments(invocation).cache};
    Cache *cache = tool.toolchain.cache = cache_open(tool.cache.directory, 0, false);
    StringList program = {0};
    bool is_known =
        os_program_files(arena, compiler_library_names, COUNT_OF(compiler_library_names), &program);
    Hash key = transcript_key(arena, is_known ? program.items[0] : "", invocation->command->name,
                              words.items, words.count);
    Run work = {&tool, run, 0};
    source_store_open(&tool.sources);
    if (!is_known || !transcript_replay(cache, key)) {
        parallel_for(1, 1, run_on_worker, &work);
    }
    if (tool.is_started) {
        if (is_known && work.status == 0 && invocation->diags.error_count == 0) {
            transcript_keep(&tool.transcript, cache, key, program, &tool.sources);
        }
        remote_close(tool.toolchain.remote, &invocation->diags);
        toolchain_close(&tool.toolchain);
        include_search_free(&tool.includes);
    }
    cache_close(cache, &invocation->diags);
    source_store_close(&tool.sources);
    transcript_free(&tool.transcript);
    return (ExitStatus)work.status;
}
