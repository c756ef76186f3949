#include "compile/glslc.h"

#include "base/path.h"

#include <stdlib.h>
#include <string.h>

enum { LARGEST_FILE = 1 << 30 };

static const char copy_prefix[] = "spvgen-";

const char *const compiler_library_names[3] = {"shaderc", "glslang", "SPIRV"};

static bool add_file(Hash *identity, const char *path) {
    Hash content;
    bool found = os_hash_file(path, &content);
    if (found) {
        hash_add(identity, content);
    }
    return found;
}

static bool is_compiler_library(Str file_name) {
    for (size_t i = 0; i < COUNT_OF(compiler_library_names); i++) {
        if (str_contains(file_name, compiler_library_names[i])) {
            return true;
        }
    }
    return false;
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

    const char *directory = path_directory(arena, glslc->path);
    OsEntries beside = {0};
    Hash dlls = {0}; // in whatever order they are listed
    (void)os_list_directory(arena, directory, &beside);
    for (size_t i = 0; i < beside.count; i++) {
        Str name = str_from(beside.items[i].name);
        Hash dll = {0};
        if (str_ends_with(name, ".dll") && is_compiler_library(name) &&
            add_file(&dll, path_join(arena, directory, name.ptr))) {
            dlls = (Hash){dlls.low + dll.low, dlls.high + dll.high};
        }
    }
    hash_add(&glslc->identity, dlls);
}

bool glslc_find(Arena *arena, const char *name, Glslc *glslc, Diags *diags) {
    *glslc = (Glslc){.path = os_find_program(arena, name)};
    Buf version = {0};
    int status;
    bool found = glslc->path && add_file(&glslc->identity, glslc->path) &&
                 os_run((const char *[]){glslc->path, "--version", NULL}, NULL, &version, &status);
    if (found) {
        hash_add_str(&glslc->identity, buf_str(&version)); // sees through a wrapper script
        add_libraries(arena, glslc);
    } else {
        Diag *diag = diag_error(diags, NO_LOC, "cannot run '%s': %s", name, os_error_text());
        if (!compiler_is_built_in()) {
            diag_note(diags, diag, NO_LOC,
                      "this spvgen was built with SPVGEN_WITH_SHADERC=OFF and needs a glslc; "
                      "name one with --glslc");
        }
    }
    buf_free(&version);
    return found;
}

void glslc_scan_includes(IncludeLog *includes) {
    for (size_t i = 0; i < includes->list.count && i < INCLUDE_COUNT_LIMIT; i++) {
        if (!include_log_is_first_use(includes, i)) {
            continue;
        }
        Str rest = includes->list.items[i].file->text;
        Str requested;
        bool quoted;
        for (Str line; str_next_line(&rest, &line);) {
            if (include_parse_line(line, &requested, &quoted)) {
                include_log_resolve(includes, i, str_copy(includes->arena, requested), quoted);
            }
        }
    }
}

// The copies lie in one directory, under names that are safe on any system and command line.
static const char *copy_name(Arena *arena, const IncludeLog *log, size_t index) {
    size_t first = include_log_find(log, str_from(log->list.items[index].name));
    return str_format(arena, "%s%zu.glsl", copy_prefix, first);
}

// Points each #include at the copy that we resolved it to.
static void add_copy_text(Buf *out, IncludeLog *log, size_t index) {
    Str rest = log->list.items[index].file->text;
    Str requested;
    bool quoted;
    for (Str line; str_next_line(&rest, &line);) {
        if (include_parse_line(line, &requested, &quoted)) {
            size_t answer =
                include_log_resolve(log, index, str_copy(log->arena, requested), quoted);
            const GlslFile *file = log->list.items[answer].file;
            if (file && !file->unusable) {
                size_t start = (size_t)(requested.ptr - line.ptr);
                buf_add(out, str_slice(line, 0, start));
                buf_add_text(out, copy_name(log->arena, log, answer));
                line = str_skip(line, start + requested.len);
            }
        }
        buf_add(out, line);
        buf_add_char(out, '\n');
    }
}

static bool write_copies(const char *directory, IncludeLog *log) {
    bool written = true;
    for (size_t i = 0; written && i < log->list.count; i++) {
        if (include_log_is_first_use(log, i)) {
            Buf copy = {0};
            add_copy_text(&copy, log, i);
            Str text = buf_str(&copy);
            written = os_write_file(path_join(log->arena, directory, copy_name(log->arena, log, i)),
                                    &text, 1);
            buf_free(&copy);
        }
    }
    return written;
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
    const IncludeLog *log;
    Arena *arena;
    const char *directory;
} Invocation;

static StringList make_arguments(const Invocation *call, Optimization optimization) {
    const CompileSettings *settings = call->settings;
    const char *const always[] = {
        call->glslc->path,
        "-fshader-stage=compute",
        copy_name(call->arena, call->log, 0),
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
    VEC_PUSH(call->arena, &arguments, NULL);
    return arguments;
}

static Str system_failure(Arena *arena, const char *what) {
    return str_from(str_format(arena, "%s: %s\n", what, os_error_text()));
}

static bool invoke(const Invocation *call, Optimization optimization, Spirv *module,
                   Str *messages) {
    Arena *arena = call->arena;
    Buf output = {0};
    int status = 0;
    if (!os_run(make_arguments(call, optimization).items, call->directory, &output, &status)) {
        *messages = system_failure(arena, "cannot run glslc");
        buf_free(&output);
        return false;
    }
    Str bytes = {0};
    const char *path = path_join(arena, call->directory, "shader.spv");
    bool compiled = status == 0 && os_read_file(arena, path, LARGEST_FILE, &bytes, NULL) &&
                    bytes.len % 4 == 0 && bytes.len / 4 >= SPIRV_HEADER_WORDS;
    (void)os_remove_file(path);
    if (status <= 0 && !compiled) {
        buf_add_text(&output, status < 0 ? "\nglslc crashed\n" : "\nglslc wrote no SPIR-V\n");
    }
    *module =
        compiled ? (Spirv){(const uint32_t *)(const void *)bytes.ptr, bytes.len / 4} : (Spirv){0};
    *messages = restore_names(arena, call->log, buf_str(&output));
    buf_free(&output);
    return compiled;
}

static bool compile_copies(const Invocation *call, bool want_unoptimised, StepResult *result) {
    static const char refusal[] = "compilation succeeded but failed to optimize";
    Optimization optimization = call->settings->optimization;
    if (optimization != OPTIMIZE_NONE &&
        !invoke(call, optimization, &result->shipped, &result->messages)) {
        size_t at = str_find(result->messages, str_from(refusal));
        if (at == STR_NOT_FOUND) {
            return false;
        }
        result->optimiser_refusal = str_skip(result->messages, at);
    }
    if (result->shipped.count > 0 && !want_unoptimised) {
        return true;
    }
    bool compiled = invoke(call, OPTIMIZE_NONE, &result->unoptimised, &result->messages);
    if (result->shipped.count == 0) {
        result->shipped = result->unoptimised;
    }
    return compiled;
}

bool glslc_compile(const Glslc *glslc, const CompileSettings *settings, bool want_unoptimised,
                   IncludeLog *includes, Arena *arena, StepResult *result) {
    *result = (StepResult){0};
    Invocation call = {glslc, settings, includes, arena, os_make_temporary_directory(arena)};
    bool compiled = call.directory && write_copies(call.directory, includes);
    if (compiled) {
        compiled = compile_copies(&call, want_unoptimised, result);
    } else {
        result->messages = system_failure(arena, "cannot write glslc's temporary files");
    }
    if (call.directory) {
        (void)os_remove_flat_directory(call.directory);
    }
    return compiled;
}
