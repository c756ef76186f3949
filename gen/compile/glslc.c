#include "compile/glslc.h"

#include "base/map.h"
#include "base/path.h"
#include "compile/settings.h"
#include "compile/toolchain.h"
#include "source/source.h"

#include <stdlib.h>
#include <string.h>

enum { LARGEST_FILE = 1 << 30 };

static const char copy_prefix[] = "spvgen-";

const char *const compiler_library_names[3] = {"shaderc", "glslang", "SPIRV"};

static bool add_file(Identity *identity, const char *path) {
    Arena arena = {0};
    Str bytes;
    bool found = os_read_file(&arena, path, LARGEST_FILE, &bytes, NULL);
    if (found) {
        identity_add(identity, bytes);
    }
    arena_free(&arena);
    return found;
}

static int compare_names(const void *left, const void *right) {
    return strcmp(((const OsEntry *)left)->name, ((const OsEntry *)right)->name);
}

static bool is_compiler_library(Str file_name) {
    for (size_t i = 0; i < COUNT_OF(compiler_library_names); i++) {
        if (str_contains(file_name, compiler_library_names[i])) {
            return true;
        }
    }
    return false;
}

// Adds the compiler's libraries in `directory` that are not yet among the real paths in `seen`.
static void add_directory(Arena *arena, Glslc *glslc, const char *directory, const char *ending,
                          Map *seen) {
    OsEntries entries = {0};
    if (os_list_directory(arena, directory, &entries) && entries.count > 0) {
        qsort(entries.items, entries.count, sizeof *entries.items, compare_names);
    }
    for (size_t i = 0; i < entries.count; i++) {
        Str name = str_from(entries.items[i].name);
        char *path = str_ends_with(name, ending) && is_compiler_library(name)
                         ? os_real_path(arena, path_join(arena, directory, name.ptr))
                         : NULL;
        if (path && !map_get(seen, str_from(path))) {
            map_put(arena, seen, str_from(path), path);
            add_file(&glslc->identity, path);
        }
    }
}

// A glslc's shared libraries can be upgraded under it, and --version does not notice.
static void add_libraries(Arena *arena, Glslc *glslc) {
    const char *ldd = os_find_program(arena, "ldd");
    Buf listing = {0};
    int status;
    if (ldd && os_run((const char *[]){ldd, glslc->path, NULL}, NULL, &listing, &status)) {
        Str rest = buf_str(&listing);
        for (Str line; str_next_line(&rest, &line);) { // "name => path (address)"
            size_t arrow = str_find(line, STR(" => "));
            size_t end = str_find(line, STR(" (0x"));
            if (arrow < end && end != STR_NOT_FOUND && arrow + 4 <= end &&
                is_compiler_library(str_slice(line, 0, arrow))) {
                add_file(&glslc->identity, str_copy(arena, str_slice(line, arrow + 4, end)));
            }
        }
    }
    buf_free(&listing);

    // Windows and macOS have no ldd, so every library that it is likely to load counts. Homebrew
    // links a program into one prefix from another, and either may hold its libraries.
    Map seen = {0};
    const char *const programs[] = {glslc->path, os_real_path(arena, glslc->path)};
    for (size_t i = 0; i < COUNT_OF(programs) && programs[i]; i++) {
        const char *directory = path_directory(arena, programs[i]);
        add_directory(arena, glslc, directory, ".dll", &seen);
        add_directory(arena, glslc, directory, ".dylib", &seen);
        add_directory(arena, glslc, str_format(arena, "%s/../lib", directory), ".dylib", &seen);
    }
    for (const char *rest = os_environment("DYLD_LIBRARY_PATH"); rest && *rest;) {
        size_t length = strcspn(rest, ":");
        add_directory(arena, glslc, str_copy(arena, (Str){rest, length}), ".dylib", &seen);
        rest += length + (rest[length] == ':');
    }
}

const char *glslc_ask_version(Arena *arena, const char *name, Str *version) {
    const char *path = os_find_program(arena, name);
    Buf output = {0};
    int status;
    if (!path || !os_run((const char *[]){path, "--version", NULL}, NULL, &output, &status)) {
        return NULL;
    }
    *version = buf_finish(&output, arena);
    return path;
}

bool glslc_find(Arena *arena, const char *name, bool wants_digest, Glslc *glslc, Diags *diags) {
    Str version = {0};
    *glslc = (Glslc){.path = glslc_ask_version(arena, name, &version),
                     .identity.has_digest = wants_digest};
    bool found = glslc->path && add_file(&glslc->identity, glslc->path);
    if (found) {
        glslc->release = compiler_release_in(version);
        identity_add(&glslc->identity, version); // sees through a wrapper script
        add_libraries(arena, glslc);
        glslc->validator = os_find_program(
            arena, path_join(arena, path_directory(arena, glslc->path), "spirv-val"));
        if (glslc->validator) {
            add_file(&glslc->identity, glslc->validator);
        }
    } else {
        Diag *diag = diag_error(diags, NO_LOC, "cannot run '%s': %s", name, os_error_text());
        if (!compiler_is_built_in()) {
            diag_note(diags, diag, NO_LOC,
                      "this spvgen was built with SPVGEN_WITH_SHADERC=OFF and needs a glslc; "
                      "name one with --glslc");
        }
    }
    return found;
}

// The copies lie in one directory, under names that are safe on any system and command line.
static const char *copy_name(Arena *arena, const IncludeLog *log, size_t index) {
    size_t first = include_log_find(log, str_from(log->list.items[index].name));
    return str_format(arena, "%s%zu.glsl", copy_prefix, first);
}

// Points each #include at the copy that we resolved it to.
static void add_copy_text(Buf *out, IncludeLog *log, size_t index) {
    Str text = log->list.items[index].file->text;
    size_t copied = 0;
    GlslLexer lexer = {.text = text};
    for (GlslInclude include; glsl_next_include(&lexer, &include);) {
        size_t answer =
            include_log_resolve(log, index, str_copy(log->arena, include.name), include.quoted);
        const GlslFile *file = log->list.items[answer].file;
        if (file && !file->unusable) {
            size_t start = (size_t)(include.name.ptr - text.ptr);
            buf_add(out, str_slice(text, copied, start));
            buf_add_text(out, copy_name(log->arena, log, answer));
            copied = start + include.name.len;
        }
    }
    buf_add(out, str_skip(text, copied));
    buf_add_text(out, text.len > 0 && !str_ends_with(text, "\n") ? "\n" : "");
}

// Gives the files their names back, and drops the CRs of a Windows glslc.
static Str restore_names(Arena *arena, const IncludeLog *log, Str output) {
    Buf messages = {0};
    for (Str line; str_next_line(&output, &line);) {
        line = str_skip(line, str_starts_with(line, "./") ? 2 : 0);
        if (str_starts_with(line, copy_prefix)) {
            size_t index = strtoul(str_copy(arena, line) + strlen(copy_prefix), NULL, 10);
            size_t end = str_find(line, STR(":"));
            if (index < log->list.count && log->list.items[index].file && end != STR_NOT_FOUND) {
                buf_add_text(&messages, log->list.items[index].name);
                line = str_skip(line, end);
            }
        }
        buf_add(&messages, str_slice(line, 0, line.len - str_ends_with(line, "\r")));
        buf_add_char(&messages, '\n');
    }
    return buf_finish(&messages, arena);
}

typedef struct Invocation {
    const Glslc *glslc;
    const CompileSettings *settings;
    OsLimits limits;
    const IncludeLog *log;
    Arena *arena;
    const char *directory;
} Invocation;

// A #pragma shader_stage overrules a file's extension, but not -fshader-stage.
static bool stage_goes_by_extension(const CompileSettings *settings, const IncludeLog *log) {
    return settings->stage == SPVGEN_STAGE_COUNT ||
           (!settings->stage_is_forced && settings_may_have_stage_pragma(log));
}

static const char *shader_copy_name(const Invocation *call) {
    spvgen_stage stage = call->settings->stage;
    return stage < SPVGEN_STAGE_COUNT && stage_goes_by_extension(call->settings, call->log)
               ? str_format(call->arena, "%s0.%s", copy_prefix, spvgen_stage_suffix(stage))
               : copy_name(call->arena, call->log, 0);
}

static const char *stage_flag(const Invocation *call) {
    spvgen_stage stage = call->settings->stage;
    return stage_goes_by_extension(call->settings, call->log)
               ? NULL
               : str_format(call->arena, "-fshader-stage=%s",
                            stage == SPVGEN_STAGE_COMPUTE ? "compute" : spvgen_stage_suffix(stage));
}

static bool write_copies(const Invocation *call, IncludeLog *log) {
    bool written = true;
    for (size_t i = 0; written && i < log->list.count; i++) {
        if (include_log_is_first_use(log, i)) {
            Buf copy = {0};
            add_copy_text(&copy, log, i);
            Str text = buf_str(&copy);
            const char *name = i == 0 ? shader_copy_name(call) : copy_name(call->arena, log, i);
            written = os_write_file(path_join(call->arena, call->directory, name), &text, 1);
            buf_free(&copy);
        }
    }
    return written;
}

static StringList make_arguments(const Invocation *call, Optimization optimization) {
    const CompileSettings *settings = call->settings;
    const char *const always[] = {
        call->glslc->path,
        stage_flag(call),
        shader_copy_name(call),
        "-o",
        "shader.spv",
        str_format(call->arena, "--target-env=vulkan1.%u", settings->vulkan_minor),
        settings->warnings_as_errors ? "-Werror" : NULL,
        "-I",
        ".",
        optimization == OPTIMIZE_SPEED  ? "-O"
        : optimization == OPTIMIZE_SIZE ? "-Os"
                                        : NULL,
        settings->debug_info ? "-g" : NULL,
    };
    StringList arguments = {0};
    for (size_t i = 0; i < COUNT_OF(always); i++) {
        if (always[i]) {
            VEC_PUSH(call->arena, &arguments, always[i]);
        }
    }
    for (size_t i = 0; i < settings->macros.count; i++) {
        const Define *macro = &settings->macros.items[i];
        VEC_PUSH(
            call->arena, &arguments,
            str_format(call->arena, "-D%.*s=%.*s", STR_ARG(macro->name), STR_ARG(macro->value)));
    }
    for (size_t i = 0; i < settings->options.count; i++) {
        (void)compiler_option_spell(call->arena, &settings->options.items[i], &arguments);
    }
    VEC_PUSH(call->arena, &arguments, NULL);
    return arguments;
}

// Gives the files their names back in debug information too.
static Spirv restore_debug_names(Arena *arena, const IncludeLog *log, Spirv module) {
    Buf words = {0};
    buf_add_bytes(&words, module.words, SPIRV_HEADER_WORDS * sizeof *module.words);
    size_t at = SPIRV_HEADER_WORDS;
    for (Instruction next; instruction_next(module, &at, &next);) {
        const char *text = next.opcode == SpvOpString ? string_operand(next, 2) : "";
        text += str_starts_with(str_from(text), "./") ? 2 : 0;
        size_t index = str_starts_with(str_from(text), copy_prefix)
                           ? strtoul(text + strlen(copy_prefix), NULL, 10)
                           : SIZE_MAX;
        if (index < log->list.count && log->list.items[index].file) {
            Str name = str_from(log->list.items[index].name);
            uint32_t head[] = {(uint32_t)(name.len / 4 + 3) << 16 | SpvOpString, operand(next, 1)};
            buf_add_bytes(&words, head, sizeof head);
            buf_add(&words, name);
            buf_add_bytes(&words, "\0\0\0", 4 - name.len % 4);
        } else {
            buf_add_bytes(&words, next.words, next.count * sizeof *next.words);
        }
    }
    Spirv renamed = {arena_copy(arena, words.data, words.len), words.len / 4};
    buf_free(&words);
    return at == module.count ? renamed : module;
}

static Str system_failure(Arena *arena, const char *what) {
    return str_from(str_format(arena, "%s: %s\n", what, os_error_text()));
}

// Says why a program that wrote no result stopped, where its own words will not.
static void explain_status(const Invocation *call, const char *program, int status, Buf *output) {
    if (status == OS_STATUS_OUT_OF_TIME) {
        buf_printf(output, "\n%s passed %s\n", program, time_limit_text(call->arena, call->limits));
    } else if (status == OS_STATUS_OUT_OF_MEMORY) {
        buf_printf(output, "\n%s passed %s\n", program,
                   memory_limit_text(call->arena, call->limits));
    } else if (str_contains(buf_str(output), "bad_alloc") || (status > 0 && output->len == 0)) {
        output->len = 0;
        buf_printf(output, "%s failed and gave no reason, as it does past %s\n", program,
                   memory_limit_text(call->arena, call->limits));
    } else if (status < 0) {
        buf_printf(output, "\n%s crashed\n", program);
    } else if (status == 0) {
        buf_printf(output, "\n%s wrote no SPIR-V\n", program);
    }
}

static bool invoke(const Invocation *call, Optimization optimization, Spirv *module,
                   Str *messages) {
    Arena *arena = call->arena;
    Buf output = {0};
    int status = 0;
    if (!os_run_limited(make_arguments(call, optimization).items, call->directory, call->limits,
                        &output, &status)) {
        *messages = system_failure(arena, "cannot run glslc");
        buf_free(&output);
        return false;
    }
    Str bytes = {0};
    const char *path = path_join(arena, call->directory, "shader.spv");
    bool compiled = status == 0 && os_read_file(arena, path, LARGEST_FILE, &bytes, NULL) &&
                    bytes.len % 4 == 0 && bytes.len / 4 >= SPIRV_HEADER_WORDS;
    (void)os_remove_file(path);
    if (!compiled) {
        explain_status(call, "glslc", status, &output);
    }
    *module =
        compiled ? (Spirv){(const uint32_t *)(const void *)bytes.ptr, bytes.len / 4} : (Spirv){0};
    if (compiled && call->settings->debug_info) {
        *module = restore_debug_names(arena, call->log, *module);
    }
    *messages = restore_names(arena, call->log, buf_str(&output));
    buf_free(&output);
    return compiled;
}

static bool compile_copies(const Invocation *call, StepResult *result) {
    bool compiled = invoke(call, call->settings->optimization, &result->shipped, &result->messages);
    size_t at = str_find(result->messages, STR("compilation succeeded but failed to optimize"));
    if (!compiled && at != STR_NOT_FOUND) {
        result->optimiser_refusal = str_skip(result->messages, at);
    }
    return compiled;
}

static Invocation begin_invocation(const GlslcCall *call, const IncludeLog *log) {
    return (Invocation){call->glslc, &call->settings, call->limits,
                        log,         call->arena,     os_make_temporary_directory(call->arena)};
}

static void end_invocation(const Invocation *invocation) {
    if (invocation->directory) {
        (void)os_remove_flat_directory(invocation->directory);
    }
}

bool glslc_compile(const GlslcCall *call, IncludeLog *includes, StepResult *result) {
    *result = (StepResult){0};
    for (size_t i = 0; i < call->settings.options.count; i++) {
        StringList words = {0};
        if (!compiler_option_spell(call->arena, &call->settings.options.items[i], &words)) {
            result->messages = str_from(
                str_format(call->arena, "glslc has no %s; only the built-in compiler takes it",
                           words.items[0]));
            return false;
        }
    }
    Invocation invocation = begin_invocation(call, includes);
    bool compiled = invocation.directory && write_copies(&invocation, includes);
    if (compiled) {
        compiled = compile_copies(&invocation, result);
    } else {
        result->messages = system_failure(call->arena, "cannot write glslc's temporary files");
    }
    end_invocation(&invocation);
    return compiled;
}

bool glslc_preprocess(const GlslcCall *call, IncludeLog *includes, Str *text) {
    Invocation invocation = begin_invocation(call, includes);
    StringList arguments = make_arguments(&invocation, OPTIMIZE_NONE);
    arguments.items[arguments.count - 1] = "-E";
    VEC_PUSH(call->arena, &arguments, NULL);
    Buf output = {0};
    int status = 1;
    bool done =
        invocation.directory && write_copies(&invocation, includes) &&
        os_run_limited(arguments.items, invocation.directory, call->limits, &output, &status) &&
        status == 0 &&
        os_read_file(call->arena, path_join(call->arena, invocation.directory, "shader.spv"),
                     LARGEST_FILE, text, NULL);
    buf_free(&output);
    end_invocation(&invocation);
    return done;
}

// The flags are those of compiler_validate().
Str glslc_validate(const GlslcCall *call, Spirv module) {
    Arena *arena = call->arena;
    Invocation invocation = begin_invocation(call, NULL);
    const char *const arguments[] = {call->glslc->validator,
                                     "--target-env",
                                     settings_environment(&call->settings),
                                     "--scalar-block-layout",
                                     "--workgroup-scalar-block-layout",
                                     "--allow-localsizeid",
                                     "shader.spv",
                                     NULL};
    Str bytes = {(const char *)module.words, module.count * sizeof *module.words};
    Buf output = {0};
    int status = 1;
    if (!invocation.directory ||
        !os_write_file(path_join(arena, invocation.directory, "shader.spv"), &bytes, 1) ||
        !os_run_limited(arguments, invocation.directory, call->limits, &output, &status)) {
        buf_add(&output, system_failure(arena, "cannot run spirv-val"));
    } else if (status != 0) {
        explain_status(&invocation, "spirv-val", status, &output);
    }
    end_invocation(&invocation);
    Str objection = str_trim(buf_finish(&output, arena));
    return status == 0 ? STR("") : objection.len > 0 ? objection : STR("spirv-val gave no reason");
}
