// `spvgen glslang`: the command line of glslangValidator.
#include "base/path.h"
#include "cli/flags.h"
#include "cli/help.h"
#include "cli/tools/tool.h"
#include "compile/glslang.h"
#include "source/source.h"

#include <stdlib.h>
#include <string.h>

enum { STATUS_USAGE = 1, STATUS_NOT_COMPILED = 2, STATUS_NOT_LINKED = 3 };
enum { FIRST_TO_LOG_ON_STANDARD_ERROR = 1605 }; // as glslang_version()

typedef enum Switch {
    SWITCH_VULKAN,
    SWITCH_LINK,
    SWITCH_PREPROCESS,
    SWITCH_HEXADECIMAL,
    SWITCH_LISTING,
    SWITCH_DISASSEMBLY,
    SWITCH_QUIET,
    SWITCH_SILENT,
    SWITCH_STANDARD_INPUT,
    SWITCH_ABSOLUTE_PATHS,
    SWITCH_VERSION,
    SWITCH_BARE_VERSION,
    SWITCH_LIMITS,
    SWITCH_HELP,
    SWITCH_ALWAYS_SO,
    SWITCH_COUNT,
} Switch;

typedef struct Request {
    Tool *tool;
    bool is_on[SWITCH_COUNT];
    StringList inputs;
    const char *stage;
    const char *output;
    const char *variable;
    const char *depfile;
    VEC(ToolJob) jobs; // one for each input
} Request;

static bool refuse(const Request *request, const char *subject, const char *reason) {
    tool_print(request->tool, true, "spvgen-glslang: Error: %s%s%s (use -h for usage)\n", subject,
               subject[0] ? ": " : "", reason);
    return false;
}

static void add_option(Tool *tool, CompilerOptionId id, int64_t number, const char *text) {
    VEC_PUSH(tool->arena, &tool->reader.options, compiler_option(id, number, text));
}

// The command line

static bool read_switch(Request *request, const char *word) {
    const char *const *const spellings[SWITCH_COUNT] = {
        [SWITCH_VULKAN] = WORDS("-V", "-V100"),
        [SWITCH_LINK] = WORDS("-l"),
        [SWITCH_PREPROCESS] = WORDS("-E"),
        [SWITCH_HEXADECIMAL] = WORDS("-x"),
        [SWITCH_LISTING] = WORDS("-H"),
        [SWITCH_DISASSEMBLY] = WORDS("--spirv-dis"),
        [SWITCH_QUIET] = WORDS("--quiet"),
        [SWITCH_SILENT] = WORDS("-s"),
        [SWITCH_STANDARD_INPUT] = WORDS("--stdin"),
        [SWITCH_ABSOLUTE_PATHS] = WORDS("--absolute-path"),
        [SWITCH_VERSION] = WORDS("-v", "--version"),
        [SWITCH_BARE_VERSION] = WORDS("-dumpversion", "-dumpfullversion"),
        [SWITCH_LIMITS] = WORDS("-c"),
        [SWITCH_HELP] = WORDS("-h", "--help"),
        // Every module is validated, and glslangValidator uses no threads when it links.
        [SWITCH_ALWAYS_SO] = WORDS("--spirv-val", "-t"),
    };
    for (size_t i = 0; i < SWITCH_COUNT; i++) {
        if (tool_word_is_among(word, spellings[i])) {
            request->is_on[i] = true;
            return true;
        }
    }
    return false;
}

static bool read_target(Request *request, const char *flag, const char *name) {
    Str text = str_from(name);
    bool is_client = strcmp(flag, "--client") == 0;
    bool is_vulkan = str_starts_with(text, "vulkan");
    unsigned minor = text.len > 0 ? (unsigned)(name[text.len - 1] - '0') : 0;
    const char *expected = is_client ? "vulkan100"
                                     : str_format(request->tool->arena, "%s1.%u",
                                                  is_vulkan ? "vulkan" : "spirv", minor);
    if (str_starts_with(text, "opengl")) {
        return refuse(request, name, "not offered: spvgen compiles only for Vulkan");
    }
    if (strcmp(name, expected) != 0 || minor > (is_vulkan ? 4U : 6U)) {
        return refuse(request, flag,
                      is_client ? "expects vulkan100"
                                : "expects vulkan1.0 to vulkan1.4, or spirv1.0 to spirv1.6");
    }
    request->is_on[SWITCH_VULKAN] |= is_vulkan;
    if (!is_client) {
        add_option(request->tool, is_vulkan ? CO_TARGET_VULKAN : CO_TARGET_SPIRV, minor, "");
    }
    return true;
}

static bool read_file_name(Request *request, const char *path) {
    Tool *tool = request->tool;
    if (!str_ends_with(str_from(path), ".conf")) {
        VEC_PUSH(tool->arena, &request->inputs, path);
        return true;
    }
    const StoredFile *file = source_store_read(&tool->sources, path);
    add_option(tool, CO_CONFIGURATION, 0, str_copy(tool->arena, file->text));
    return !file->fault || refuse(request, path, "unable to open input file");
}

// NULL for a word that is not known to be left out.
static const char *why_not_offered(const char *word) {
    Str text = str_from(word);
    if (str_starts_with(text, "-G")) {
        return "not offered: spvgen compiles only for Vulkan";
    }
    if (str_is(text, "-D") || str_starts_with(text, "-fhlsl") || str_is(text, "--fua") ||
        str_starts_with(text, "--flatten-uniform-array") ||
        (str_starts_with(text, "--hlsl-") && !str_is(text, "--hlsl-offsets"))) {
        return "not offered: it is for HLSL, and spvgen compiles only GLSL";
    }
    if (str_is(text, "-q") || str_starts_with(text, "--reflect-")) {
        return "not offered; 'spvgen inspect' describes a shader";
    }
    return tool_word_is_among(word, WORDS("-i", "-m", "--no-link", "--dump-builtin-symbols"))
               ? "not offered by spvgen"
               : NULL;
}

static bool read_word(Request *request, const char *given) {
    Tool *tool = request->tool;
    if (given[0] != '-') {
        return read_file_name(request, given);
    }
    const char *word = given[1] == '-' ? source_fold_case(tool->arena, str_from(given)).ptr : given;
    if (why_not_offered(word)) {
        return refuse(request, given, why_not_offered(word));
    }
    if (read_switch(request, word) || tool_read_own_flag(tool)) {
        return true;
    }
    if (compiler_option_read(&tool->reader)) {
        return !tool->reader.fault || refuse(request, "", tool->reader.fault);
    }
    if (word[1] == 'I') {
        VEC_PUSH(tool->arena, &tool->include_directories, word + 2);
        return word[2] || refuse(request, "-I", "the directory must follow with no space");
    }
    const char *target = NULL;
    const char **value = strcmp(word, "-o") == 0          ? &request->output
                         : strcmp(word, "-S") == 0        ? &request->stage
                         : strcmp(word, "--depfile") == 0 ? &request->depfile
                         : tool_word_is_among(word, WORDS("--vn", "--variable-name"))
                             ? &request->variable
                         : tool_word_is_among(word, WORDS("--target-env", "--client")) ? &target
                                                                                       : NULL;
    if (!value) {
        return refuse(request, given, "unrecognized command-line option");
    }
    *value = tool_next_word(tool);
    return *value ? !target || read_target(request, word, target)
                  : refuse(request, given, "its value is missing");
}

static const char *find_contradiction(const Request *request) {
    const bool *is_on = request->is_on;
    bool generates = is_on[SWITCH_VULKAN] || is_on[SWITCH_LISTING];
    if (is_on[SWITCH_STANDARD_INPUT] && !request->stage) {
        return "must provide -S when --stdin is given";
    }
    if (is_on[SWITCH_PREPROCESS] && (generates || is_on[SWITCH_LINK])) {
        return "can't use -E when linking is selected";
    }
    if (!generates &&
        (request->output || compiler_option_last(request->tool->reader.options, CO_TARGET_SPIRV))) {
        return "no binary generation requested (e.g., -V)";
    }
    if (!generates && !is_on[SWITCH_PREPROCESS]) {
        return "checking a shader for OpenGL is not offered; add -V to compile it for Vulkan";
    }
    return NULL;
}

// With 16.6, -gV puts these into the module.
static void add_circumstances(Tool *tool) {
    CompilerOptions options = tool->reader.options;
    if (!glslang_supports(CO_COMMAND_LINE) || !(compiler_option_last(options, CO_DEBUG_VARIABLES) ||
                                                compiler_option_last(options, CO_DEBUG_SOURCE))) {
        return;
    }
    Buf line = {0};
    for (size_t i = 0; i < tool->reader.count; i++) {
        buf_printf(&line, "%s%s", i > 0 ? " " : "", tool->reader.words[i]);
    }
    const char *directory = tool->transcript.directory = os_current_directory(tool->arena);
    add_option(tool, CO_COMMAND_LINE, 0, buf_finish(&line, tool->arena).ptr);
    add_option(tool, CO_DIRECTORY, 0, directory ? directory : "");
}

// Outputs

static void append(void *buf, const char *bytes, size_t size) {
    buf_add_bytes(buf, bytes, size);
}

static void print_topic(Tool *tool, GlslangTopic topic, Spirv module) {
    Buf text = {0};
    glslang_describe(topic, module.words, module.count, append, &text);
    transcript_print(&tool->transcript, false, buf_finish(&text, tool->arena));
}

static void add_as_text(Buf *out, const char *variable, Str module) {
    // The comment is the bare version without its colon.
    buf_add_text(out, "\t// ");
    glslang_describe(GLSLANG_BARE_VERSION, NULL, 0, append, out);
    size_t colon = str_find(buf_str(out), STR(":"));
    memmove(out->data + colon, out->data + colon + 1, --out->len - colon);
    if (variable) {
        buf_printf(out, "\t #pragma once\nconst uint32_t %s[] = {\n", variable);
    }
    buf_add_char(out, '\t');
    tool_add_words(out, module, 8, "\n\t");
    buf_add_text(out, variable ? "\n};\n" : "\n");
}

static int compare_paths(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

// Every output depends on all sources, and then on all their headers in the order of their paths.
static void add_dependencies(Buf *rule, const Request *request, const char *output) {
    static const char special[] = " :#[]\\";
    StringList headers = {0};
    tool_add_escaped(rule, output, special);
    buf_add_char(rule, ':');
    for (size_t i = 0; i < request->jobs.count; i++) {
        const ToolJob *job = &request->jobs.items[i];
        buf_add_char(rule, ' ');
        tool_add_escaped(rule, job->path, special);
        for (size_t k = 0; k < job->headers.count; k++) {
            VEC_PUSH(request->tool->arena, &headers, job->headers.items[k]);
        }
    }
    if (headers.count > 0) {
        qsort(headers.items, headers.count, sizeof *headers.items, compare_paths);
    }
    for (size_t i = 0; i < headers.count; i++) {
        if (i == 0 || strcmp(headers.items[i - 1], headers.items[i]) != 0) {
            buf_add_char(rule, ' ');
            tool_add_escaped(rule, headers.items[i], special);
        }
    }
    buf_add_char(rule, '\n');
}

static bool write_output(Tool *tool, const char *path, Str bytes) {
    bool is_written = transcript_write(&tool->transcript, path, bytes);
    if (!is_written) {
        tool_print(tool, false, "ERROR: Failed to open file: %s\n", path);
    }
    return is_written;
}

static bool write_module(const Request *request, const ToolJob *job, Buf *rules) {
    Tool *tool = request->tool;
    const char *path = request->output ? request->output
                                       : str_format(tool->arena, "%s.spv",
                                                    spvgen_stage_suffix(job->settings.stage));
    Buf text = {0};
    if (request->is_on[SWITCH_DISASSEMBLY]) {
        (void)compiler_disassemble(tool_module(job), &text, &text);
        transcript_print(&tool->transcript, false, buf_finish(&text, tool->arena));
    } else if (request->is_on[SWITCH_LISTING]) {
        print_topic(tool, GLSLANG_LISTING, tool_module(job));
    }
    bool is_text = request->is_on[SWITCH_HEXADECIMAL] || request->variable;
    if (is_text) {
        add_as_text(&text, request->variable, job->output);
    }
    add_dependencies(rules, request, path);
    return write_output(tool, path, is_text ? buf_finish(&text, tool->arena) : job->output);
}

static bool write_products(const Request *request) {
    static const char *const order[] = {"vert", "tesc",  "tese",  "geom",  "frag",  "comp", "rgen",
                                        "rint", "rahit", "rchit", "rmiss", "rcall", "task", "mesh"};
    Buf rules = {0};
    bool is_written = true;
    for (size_t at = 0; at < COUNT_OF(order); at++) {
        for (size_t i = 0; is_written && i < request->jobs.count; i++) {
            const ToolJob *job = &request->jobs.items[i];
            if (strcmp(spvgen_stage_suffix(job->settings.stage), order[at]) == 0) {
                is_written = write_module(request, job, &rules);
            }
        }
    }
    Str text = buf_finish(&rules, request->tool->arena);
    return is_written && (!request->depfile || write_output(request->tool, request->depfile, text));
}

// What spvgen adds comes as "PLACE: error: TEXT", and is turned into "ERROR: PLACE: TEXT".
static void report(const Request *request, Str messages) {
    Tool *tool = request->tool;
    bool is_error =
        request->is_on[SWITCH_PREPROCESS] || glslang_version() >= FIRST_TO_LOG_ON_STANDARD_ERROR;
    for (Str line; str_next_line(&messages, &line);) {
        size_t at = str_find(line, STR(": error: "));
        const char *kind = str_starts_with(line, "ERROR: ")     ? "ERROR: "
                           : str_starts_with(line, "WARNING: ") ? "WARNING: "
                                                                : "";
        Str text = str_skip(line, strlen(kind));
        if (!kind[0] && at != STR_NOT_FOUND) {
            kind = "ERROR: ";
            text = str_from(str_format(tool->arena, "%.*s%.*s", STR_ARG(str_slice(line, 0, at)),
                                       STR_ARG(str_skip(line, at + strlen(": error")))));
        }
        const char *path = str_copy(tool->arena, str_slice(text, 0, strcspn(text.ptr, ":\n")));
        if (request->is_on[SWITCH_ABSOLUTE_PATHS] && source_store_find(&tool->sources, path)) {
            const char *here = tool->transcript.directory = os_current_directory(tool->arena);
            text = str_from(path_join(tool->arena, here ? here : "", str_copy(tool->arena, text)));
        }
        tool_print(tool, is_error, "%s%.*s\n", kind, STR_ARG(text));
    }
}

// Each stage is compiled, cached and repaired by itself, and knows the others by their text.
static void link_stages(const Request *request) {
    const size_t count = request->jobs.count;
    ToolJob *texts = arena_copy(request->tool->arena, request->jobs.items, count * sizeof *texts);
    for (size_t i = 0; i < count; i++) {
        texts[i].only_preprocess = true;
        tool_compile(request->tool, &texts[i]);
    }
    for (size_t i = 0; i < count; i++) {
        CompilerOptions *options = &request->jobs.items[i].settings.options;
        options->capacity = options->count; // the jobs share a list until it grows
        for (size_t k = 0; k < count; k++) {
            if (k != i && texts[k].succeeded) {
                CompilerOption other =
                    compiler_option(CO_LINKED_STAGE, texts[k].settings.stage, texts[k].output.ptr);
                other.set = k > i;
                VEC_PUSH(request->tool->arena, options, other);
            }
        }
    }
}

// False if it cannot be read.
static bool compile_input(const Request *request, ToolJob *job) {
    Tool *tool = request->tool;
    tool_compile(tool, job);
    if (job->unreadable) {
        return refuse(request, job->path,
                      str_format(tool->arena, "unable to open input file: %s", job->unreadable));
    }
    if (compiler_option_last(job->settings.options, CO_SOURCE_ENTRY_POINT) &&
        !compiler_option_last(job->settings.options, CO_ENTRY_POINT)) {
        tool_print(tool, false,
                   "Warning: Changing source entry point name without setting an entry-point "
                   "name.\nUse '-e <name>'.\n");
    }
    if (job->only_preprocess) {
        report(request, job->messages);
        tool_print(tool, false, "%.*s%s", STR_ARG(job->output), job->output.len > 0 ? "\n" : "");
    } else if (!request->is_on[SWITCH_SILENT]) {
        if (!request->is_on[SWITCH_QUIET]) {
            tool_print(tool, glslang_version() >= FIRST_TO_LOG_ON_STANDARD_ERROR, "%s\n",
                       job->path);
        }
        report(request, job->messages);
    }
    return true;
}

static int compile_inputs(const Request *request) {
    const bool generates = !request->is_on[SWITCH_PREPROCESS];
    if (generates && request->jobs.count > 1) {
        link_stages(request);
    }
    int status = 0;
    for (size_t i = 0; i < request->jobs.count; i++) {
        ToolJob *job = &request->jobs.items[i];
        if (!compile_input(request, job)) {
            return STATUS_USAGE;
        }
        if (!job->succeeded && status != STATUS_NOT_COMPILED) {
            bool is_own_fault = !generates || str_contains(job->messages, "compilation errors.") ||
                                str_contains(job->messages, ": error: ");
            status = is_own_fault ? STATUS_NOT_COMPILED : STATUS_NOT_LINKED;
        }
    }
    if (generates && status != 0) {
        tool_print(request->tool, false, "SPIR-V is not generated for failed compile or link\n");
    }
    return generates && status == 0 && !write_products(request) ? STATUS_USAGE : status;
}

static bool choose_stage(const Request *request, ToolJob *job) {
    Str path = str_from(job->path);
    job->settings.stage = request->stage ? compiler_stage_named(request->stage, DIALECT_GLSLANG)
                                         : source_stage_of_name(job->path);
    job->settings.stage_is_forced = true;
    if (!request->stage && str_ends_with(path, ".hlsl")) {
        return refuse(request, job->path, "HLSL is not offered: spvgen compiles only GLSL");
    }
    return job->settings.stage < SPVGEN_STAGE_COUNT ||
           refuse(
               request, request->stage ? request->stage : job->path,
               "no stage has this name; name the file like x.frag or x.frag.glsl, or use -S frag");
}

static bool add_job(Request *request, ToolJob job, const char *path) {
    job.path = path;
    if (!choose_stage(request, &job)) {
        return false;
    }
    for (size_t i = 0; !job.only_preprocess && i < request->jobs.count; i++) {
        if (request->jobs.items[i].settings.stage == job.settings.stage) {
            return refuse(request, path,
                          "linking several files of one stage is not offered; #include them");
        }
    }
    VEC_PUSH(request->tool->arena, &request->jobs, job);
    return true;
}

static int run_glslang(Tool *tool) {
    Request request = {.tool = tool};
    const bool *is_on = request.is_on;
    for (OptionReader *reader = &tool->reader; reader->at < reader->count; reader->at++) {
        if (!read_word(&request, reader->words[reader->at])) {
            return STATUS_USAGE;
        }
    }
    if (is_on[SWITCH_HELP]) {
        help_print_command(tool->invocation, &glslang_command);
        return 0;
    }
    if (glslang_version() == 0) {
        return !refuse(&request, "", "this spvgen was built without glslang's own headers");
    }
    if (is_on[SWITCH_LIMITS] || is_on[SWITCH_BARE_VERSION] || is_on[SWITCH_VERSION]) {
        print_topic(tool,
                    is_on[SWITCH_LIMITS]         ? GLSLANG_LIMITS
                    : is_on[SWITCH_BARE_VERSION] ? GLSLANG_BARE_VERSION
                                                 : GLSLANG_VERSIONS,
                    (Spirv){0});
        if (request.inputs.count == 0) {
            return 0;
        }
    }
    if (is_on[SWITCH_STANDARD_INPUT]) {
        request.inputs.count = 0;
        VEC_PUSH(tool->arena, &request.inputs, "stdin");
    }
    // Builds try an option with no file, and take any word on standard error to mean that it is
    // unknown.
    if (request.inputs.count == 0) {
        help_print_command(tool->invocation, &glslang_command);
        return STATUS_USAGE;
    }
    if (is_on[SWITCH_PREPROCESS]) {
        add_option(tool, CO_NO_TARGET, 0, "");
    }
    add_circumstances(tool);
    ToolJob job = {.is_standard_input = is_on[SWITCH_STANDARD_INPUT],
                   .only_preprocess = is_on[SWITCH_PREPROCESS]};
    const char *fault = find_contradiction(&request);
    fault = fault ? fault : tool_choose_settings(tool, &job.settings);
    if (fault) {
        return !refuse(&request, "", fault);
    }
    for (size_t i = 0; i < request.inputs.count; i++) {
        if (!add_job(&request, job, request.inputs.items[i])) {
            return STATUS_USAGE;
        }
    }
    return compile_inputs(&request);
}

static ExitStatus run(Invocation *invocation) {
    return tool_main(invocation, DIALECT_GLSLANG, run_glslang);
}

const Command glslang_command = {
    .name = "glslang",
    .summary = "stand in for glslangValidator, likewise",
    .usages = WORDS("-V [OPTIONS OF GLSLANGVALIDATOR] FILE..."),
    .description =
        "Takes the command line of glslangValidator for Vulkan GLSL, and writes the "
        "same files. It is also installed as spvgen-glslang. Among its options are -o, -x, --vn, "
        "--depfile, --quiet, -S, --stdin, -E, -H, -D, -U, -P, -I, -Os, -g, -g0, -gV, -gVS, -R, -e, "
        "--target-env, --glsl-version, --version, and those for bindings and locations. HLSL, "
        "OpenGL, several files of one stage, and the dumps of -i and -q are refused.",
    .groups = GROUPS(&help_flags),
    .examples = EXAMPLES(
        {"glslang -V --vn sky_data --depfile sky.d sky.frag -o sky.h", "one shader, as a C array"}),
    .reads_own_words = true,
    .run = run,
};
