// `spvgen glslc`: the command line of shaderc's glslc.
#include "base/path.h"
#include "cli/flags.h"
#include "cli/help.h"
#include "cli/tools/tool.h"
#include "compile/glslang.h"
#include "source/source.h"

#include <string.h>

typedef enum Product { PRODUCT_MODULE, PRODUCT_LISTING, PRODUCT_TEXT } Product;
typedef enum Format { FORMAT_UNNAMED, FORMAT_BINARY, FORMAT_NUMBERS, FORMAT_C } Format;
typedef enum Dependencies { DEPENDENCIES_NONE, DEPENDENCIES_ONLY, DEPENDENCIES_TOO } Dependencies;

// These options hold for the files after them.
typedef struct Input {
    const char *path;
    spvgen_stage forced_stage;
    const char *entry_point; // or NULL
    bool is_glsl;            // whatever its name says
} Input;

typedef struct Request {
    Tool *tool;
    Input next;
    VEC(Input) inputs;
    const char *output; // or NULL
    Product product;
    Format format;
    bool is_separate; // each input has an output named after it
    Dependencies dependencies;
    const char *depfile;
    const char *target;
    bool is_answered; // by --help or the like
    size_t warnings;
    size_t errors;
} Request;

static bool refuse(const Request *request, const char *format, ...) PRINTF_LIKE(2, 3);
static bool refuse(const Request *request, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = str_vformat(request->tool->arena, format, arguments);
    va_end(arguments);
    tool_print(request->tool, true, "glslc: error: %s\n", text);
    return false;
}

// The command line

// What follows `prefix`, or NULL if the word has another start.
static const char *after(const char *word, const char *prefix) {
    return str_starts_with(str_from(word), prefix) ? word + strlen(prefix) : NULL;
}

// The value is joined to the flag, or is the next word.
static bool take_value(Request *request, const char *word, const char *flag, const char **value) {
    *value = after(word, flag)[0] ? after(word, flag) : tool_next_word(request->tool);
    return *value || refuse(request, "argument to '%s' is missing (expected 1 value)", flag);
}

static bool answer(Request *request, const char *word) {
    Tool *tool = request->tool;
    if (strcmp(word, "--version") == 0) {
        // Builds read the release from the first line.
        Buf parts = {0};
        compiler_describe(&parts);
        Str rest = buf_finish(&parts, tool->arena);
        (void)str_next_line(&rest, &(Str){0});
        rest = source_fold_case(tool->arena, rest);
        tool_print(tool, false, "shaderc v%u.%u (spvgen %s)\n%.*s\nTarget: SPIR-V 1.0\n",
                   compiler_release() / 100, compiler_release() % 100, SPVGEN_VERSION,
                   STR_ARG(rest));
    } else if (strcmp(word, "--show-limits") == 0) {
        Str rest = str_from(glslc_limits);
        CompilerOption limit = compiler_option(CO_LIMIT, 0, "");
        Str line;
        for (limit.set = 0; str_next_line(&rest, &line) &&
                            !compiler_refuse_option(tool->arena, &limit, DIALECT_GLSLC);
             limit.set++) {
            tool_print(tool, false, "%.*s\n", STR_ARG(line));
        }
    } else {
        help_print_command(tool->invocation, &glslc_command);
    }
    request->is_answered = true;
    return true;
}

static bool check_macro(const Request *request, const char *word) {
    Str name = {word + 2, strcspn(word + 2, "=")};
    if (str_contains(name, "__")) {
        tool_print(request->tool, true,
                   "glslc: warning: names containing consecutive underscores are reserved: %s\n",
                   word);
    }
    return !str_starts_with(name, "GL_") ||
           refuse(request, "names beginning with 'GL_' cannot be defined: %s", word);
}

static bool read_format(Request *request, const char *name) {
    request->format = strcmp(name, "bin") == 0   ? FORMAT_BINARY
                      : strcmp(name, "num") == 0 ? FORMAT_NUMBERS
                      : strcmp(name, "c") == 0   ? FORMAT_C
                                                 : FORMAT_UNNAMED;
    return request->format != FORMAT_UNNAMED ||
           refuse(request, "invalid value '%s' in '-mfmt=%s'", name, name);
}

static bool read_language(Request *request, const char *word) {
    const char *name;
    if (!take_value(request, word, "-x", &name)) {
        return false;
    }
    request->next.is_glsl = strcmp(name, "glsl") == 0;
    return request->next.is_glsl ||
           (strcmp(name, "hlsl") == 0
                ? refuse(request, "'-x hlsl' is not offered: spvgen compiles only GLSL")
                : refuse(request, "language not recognized: '%s'", name));
}

static bool read_dependency_mode(Request *request, const char *word) {
    if (request->dependencies != DEPENDENCIES_NONE) {
        return refuse(request, "both -M (or -MM) and -MD are specified. Only one should be used at "
                               "one time.");
    }
    request->dependencies = strcmp(word, "-MD") == 0 ? DEPENDENCIES_TOO : DEPENDENCIES_ONLY;
    if (request->dependencies == DEPENDENCIES_ONLY) {
        request->product = PRODUCT_TEXT;
        VEC_PUSH(request->tool->arena, &request->tool->reader.options,
                 compiler_option(CO_NO_WARNINGS, 0, ""));
    }
    return true;
}

static const char *extension_of(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot ? dot + 1 : "";
}

static bool read_input(Request *request, const char *path) {
    for (size_t i = 0; strcmp(path, "-") == 0 && i < request->inputs.count; i++) {
        if (strcmp(request->inputs.items[i].path, "-") == 0) {
            return refuse(request, "specifying standard input \"-\" as input more than once is not "
                                   "allowed.");
        }
    }
    if (!request->next.is_glsl && strcmp(extension_of(path), "hlsl") == 0) {
        return refuse(request, "'%s': HLSL is not offered: spvgen compiles only GLSL", path);
    }
    if (request->next.forced_stage == SPVGEN_STAGE_COUNT &&
        strcmp(extension_of(path), "spvasm") == 0) {
        return refuse(request, "'%s': SPIR-V assembly is not offered; use spirv-as", path);
    }
    request->next.path = path;
    VEC_PUSH(request->tool->arena, &request->inputs, request->next);
    return true;
}

static bool refuse_unknown(const Request *request, const char *word) {
    if (after(word, "-fhlsl") || strcmp(word, "-fresource-set-binding") == 0) {
        return refuse(request, "'%s' is not offered: it is for HLSL, and spvgen compiles only GLSL",
                      word);
    }
    if (after(word, "-O")) {
        return refuse(request, "invalid value '%s' in '%s'", word + 2, word);
    }
    return refuse(request, "%s: '%s'", word[1] == '-' ? "unsupported option" : "unknown argument",
                  word);
}

static bool read_word(Request *request, const char *word) {
    Tool *tool = request->tool;
    const char *value;
    if (word[0] != '-' || !word[1]) {
        return read_input(request, word);
    }
    if (strcmp(word, "-D") == 0) { // as from an empty variable of a build; glslc goes on
        (void)refuse(request, "argument to '-D' is missing");
        return true;
    }
    if (compiler_option_read(&tool->reader)) {
        return tool->reader.fault ? refuse(request, "%s", tool->reader.fault)
                                  : !after(word, "-D") || check_macro(request, word);
    }
    if (tool_word_is_among(word, WORDS("--help", "-h", "--version", "--show-limits"))) {
        return answer(request, word);
    }
    if (tool_word_is_among(word, WORDS("-M", "-MM", "-MD"))) {
        return read_dependency_mode(request, word);
    }
    if (tool_word_is_among(word, WORDS("-c", "-S", "-E"))) {
        Product product = word[1] == 'E'   ? PRODUCT_TEXT
                          : word[1] == 'S' ? PRODUCT_LISTING
                                           : PRODUCT_MODULE;
        request->product = product > request->product ? product : request->product;
        request->is_separate = true;
        return true;
    }
    if (after(word, "-fshader-stage=")) {
        value = after(word, "-fshader-stage=");
        request->next.forced_stage = compiler_stage_named(value, DIALECT_GLSLC);
        return request->next.forced_stage < SPVGEN_STAGE_COUNT ||
               refuse(request, "stage not recognized: '%s'", value);
    }
    if (after(word, "-fentry-point=")) {
        request->next.entry_point = after(word, "-fentry-point=");
        return true;
    }
    if (after(word, "-I")) {
        bool has_value = take_value(request, word, "-I", &value);
        VEC_PUSH(tool->arena, &tool->include_directories, value);
        return has_value;
    }
    return after(word, "-o")       ? take_value(request, word, "-o", &request->output)
           : after(word, "-MF")    ? take_value(request, word, "-MF", &request->depfile)
           : after(word, "-MT")    ? take_value(request, word, "-MT", &request->target)
           : after(word, "-x")     ? read_language(request, word)
           : after(word, "-mfmt=") ? read_format(request, after(word, "-mfmt="))
                                   : tool_read_own_flag(tool) || refuse_unknown(request, word);
}

static const char *find_contradiction(const Request *request) {
    bool has_several = request->inputs.count > 1;
    bool is_text = request->product == PRODUCT_TEXT;
    bool names_dependencies = request->depfile || request->target;
    if (request->inputs.count == 0) {
        return "no input files";
    }
    if (has_several && !request->is_separate && !is_text) {
        return "linking multiple files is not supported yet. Use -c to compile files individually.";
    }
    if (has_several && request->output && !(is_text && strcmp(request->output, "-") == 0)) {
        return "cannot specify -o when generating multiple output files";
    }
    if (names_dependencies && request->dependencies == DEPENDENCIES_NONE) {
        return "to generate dependencies you must specify either -M (-MM) or -MD";
    }
    if (names_dependencies && has_several) {
        return "to specify dependency info file name or dependency info target, only one input "
               "file is allowed.";
    }
    return request->format != FORMAT_UNNAMED && request->product != PRODUCT_MODULE
               ? "cannot emit output as -mfmt says when the output is no SPIR-V binary"
               : NULL;
}

// Outputs

// What -c would write, which is also the target of the dependencies.
static const char *own_output(const Request *request, const char *input) {
    if (request->output && request->product != PRODUCT_TEXT) {
        return request->output;
    }
    const char *name = path_file_name(input);
    const char *dot = strrchr(name, '.');
    bool keeps_extension =
        !dot || tool_word_is_among(dot + 1, WORDS("vert", "frag", "tesc", "tese", "geom", "comp"));
    return str_format(request->tool->arena, "%.*s.%s",
                      (int)(keeps_extension ? strlen(name) : (size_t)(dot - name)), name,
                      request->product == PRODUCT_LISTING ? "spvasm" : "spv");
}

static bool write_output(const Request *request, const char *path, Str bytes) {
    if (strcmp(path, "-") == 0) {
        transcript_print(&request->tool->transcript, false, bytes);
        return true;
    }
    return transcript_write(&request->tool->transcript, path, bytes) ||
           refuse(request, "cannot open output file: '%s': %s", path, os_error_text());
}

// glslc escapes nothing, so that a path with a space breaks its depfile.
static Str describe_dependencies(const Request *request, const char *input, ToolJob *job) {
    Buf rule = {0};
    if (request->target) {
        buf_add_text(&rule, request->target);
    } else {
        tool_add_escaped(&rule, own_output(request, input), " #");
    }
    buf_add_text(&rule, ": ");
    tool_add_escaped(&rule, job->path, " #");
    order_as_glslc(job->headers.items, job->headers.count);
    for (size_t i = 0; i < job->headers.count; i++) {
        buf_add_char(&rule, ' ');
        tool_add_escaped(&rule, job->headers.items[i], " #");
    }
    buf_add_char(&rule, '\n');
    return buf_finish(&rule, request->tool->arena);
}

static bool write_product(const Request *request, const char *input, ToolJob *job) {
    Buf out = {0};
    Buf messages = {0};
    bool succeeded = true;
    if (request->dependencies == DEPENDENCIES_ONLY) {
        buf_add(&out, describe_dependencies(request, input, job));
    } else if (request->product == PRODUCT_LISTING) {
        succeeded = compiler_disassemble(tool_module(job), &out, &messages) ||
                    refuse(request, "cannot disassemble: %.*s", STR_ARG(buf_str(&messages)));
    } else if (request->format >= FORMAT_NUMBERS) {
        buf_add_text(&out, request->format == FORMAT_C ? "{" : "");
        tool_add_words(&out, job->output, 4, "\n");
        buf_add_text(&out, request->format == FORMAT_C ? "}\n" : "\n");
    } else {
        buf_add(&out, job->output);
    }
    const char *path = request->output                    ? request->output
                       : request->product == PRODUCT_TEXT ? "-"
                       : request->is_separate             ? own_output(request, input)
                                                          : "a.spv";
    succeeded = succeeded && write_output(request, path, buf_str(&out));
    buf_free(&out);
    buf_free(&messages);
    return succeeded;
}

static void report(Request *request, Str messages) {
    transcript_print(&request->tool->transcript, true, messages);
    for (Str line; str_next_line(&messages, &line);) {
        size_t error = str_find(line, STR(": error: "));
        size_t warning = str_find(line, STR(": warning: "));
        // Errors in #pragma shader_stage are shaderc's own, and it does not count them.
        request->errors += error < warning && !str_contains(line, "error: '#pragma': ");
        request->warnings += warning < error;
    }
}

static bool refuse_stage(const Request *request, const ToolJob *job) {
    return job->is_standard_input
               ? refuse(request,
                        "'-': -fshader-stage required when input is from standard input \"-\"")
               : refuse(request, "'%s': %s", job->path,
                        strcmp(extension_of(job->path), "glsl") == 0
                            ? ".glsl file encountered but no -fshader-stage specified ahead"
                            : "file not recognized: File format not recognized");
}

static bool compile_input(Request *request, const Input *input, CompileSettings settings) {
    Tool *tool = request->tool;
    settings.stage_is_forced = input->forced_stage < SPVGEN_STAGE_COUNT;
    settings.stage = settings.stage_is_forced
                         ? input->forced_stage
                         : compiler_stage_named(extension_of(input->path), DIALECT_GLSLANG);
    if (input->entry_point) {
        VEC_PUSH(tool->arena, &settings.options,
                 compiler_option(CO_ENTRY_POINT, 0, input->entry_point));
    }
    bool is_standard_input = strcmp(input->path, "-") == 0;
    ToolJob job = {.path = is_standard_input ? "<stdin>" : input->path,
                   .is_standard_input = is_standard_input,
                   .settings = settings,
                   .only_preprocess = request->product == PRODUCT_TEXT};
    tool_compile(tool, &job);
    if (job.unreadable) {
        return refuse(request, "cannot open input file: '%s': %s", input->path, job.unreadable);
    }
    if (job.lacks_stage) {
        return refuse_stage(request, &job);
    }
    report(request, job.messages);
    const char *depfile = request->depfile
                              ? request->depfile
                              : str_format(tool->arena, "%s.d", own_output(request, input->path));
    return (request->dependencies != DEPENDENCIES_TOO ||
            write_output(request, depfile, describe_dependencies(request, input->path, &job))) &&
           job.succeeded && write_product(request, input->path, &job);
}

static void print_totals(const Request *request) {
    if (request->warnings > 0) {
        tool_print(request->tool, true, "%zu warning%s %s", request->warnings,
                   request->warnings > 1 ? "s" : "", request->errors > 0 ? "and " : "generated.\n");
    }
    if (request->errors > 0) {
        tool_print(request->tool, true, "%zu error%s generated.\n", request->errors,
                   request->errors > 1 ? "s" : "");
    }
}

static int run_glslc(Tool *tool) {
    Request request = {.tool = tool, .next.forced_stage = SPVGEN_STAGE_COUNT};
    for (OptionReader *reader = &tool->reader; reader->at < reader->count; reader->at++) {
        if (!read_word(&request, reader->words[reader->at]) || request.is_answered) {
            return !request.is_answered;
        }
    }
    CompileSettings settings;
    const char *fault = find_contradiction(&request);
    fault = fault ? fault : tool_choose_settings(tool, &settings);
    if (fault) {
        return !refuse(&request, "%s", fault);
    }
    bool succeeded = true;
    for (size_t i = 0; i < request.inputs.count; i++) {
        succeeded &= compile_input(&request, &request.inputs.items[i], settings);
    }
    print_totals(&request);
    return !succeeded;
}

static ExitStatus run(Invocation *invocation) {
    return tool_main(invocation, DIALECT_GLSLC, run_glslc);
}

const Command glslc_command = {
    .name = "glslc",
    .summary = "stand in for glslc, with the cache, the validator and the repairs",
    .usages = WORDS("[OPTIONS OF GLSLC] FILE..."),
    .description =
        "Takes the command line of glslc for Vulkan GLSL, and writes the same files. It is also "
        "installed as spvgen-glslc. It has -o, -c, -S, -E, -M, -MM, -MD, -MF, -MT, -mfmt, -D, -I, "
        "-O, -Os, -O0, -g, -w, -Werror, -std, -x glsl, --target-env, --target-spv, --show-limits, "
        "--version and the -f options. HLSL, OpenGL and SPIR-V assembly are refused.",
    .groups = GROUPS(&help_flags),
    .examples =
        EXAMPLES({"glslc -O -MD -MF sky.d sky.frag -o sky.spv", "one shader, and a depfile"}),
    .reads_own_words = true,
    .run = run,
};
