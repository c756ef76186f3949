#include "cli/arguments.h"
#include "cli/flags.h"
#include "cli/stages.h"
#include "device/cost.h"
#include "lsp/lsp.h"

enum { EDITOR_TIME_LIMIT_SECONDS = 20 };

static size_t read_input(void *context, char *bytes, size_t size) {
    return fread(bytes, 1, size, context);
}

static void write_output(void *context, Str header, Str body) {
    (void)fwrite(header.ptr, 1, header.len, context);
    (void)fwrite(body.ptr, 1, body.len, context);
    (void)fflush(context);
}

static bool describe_cost(Workspace *workspace, const Unit *unit, StringList profiles,
                          const Observer *observer, Buf *text) {
    Arena *arena = &workspace->arena;
    Targets targets;
    if (!targets_load(workspace, profiles, (StringList){0}, &targets)) {
        return false;
    }
    for (size_t i = 0; i < targets.list.count; i++) {
        const Profile *profile = targets.list.items[i].profile;
        const char *gpu = gpu_of_profile(profile);
        if (!gpu) {
            continue;
        }
        GpuCompiler *compiler = gpu_compiler_open((GpuRequest){.gpu = gpu}, &workspace->diags);
        if (!compiler) {
            return false;
        }
        Costs costs = {0};
        costs_add_unit(arena, &costs, profile, &targets.constants, unit, &workspace->diags);
        costs_measure(arena, &costs, compiler, workspace, observer);
        buf_printf(text, "%s, by %s\n%s", profile->name, gpu_compiler_driver(compiler),
                   costs.count == 0 ? "  only compute shaders are measured\n" : "");
        for (size_t k = 0; k < costs.count; k++) {
            buf_printf(text, "  %s: %s\n", cost_label(arena, &costs.items[k]),
                       cost_summary(arena, &costs.items[k]));
        }
        gpu_compiler_close(compiler);
    }
    if (text->len == 0) {
        diag_error(&workspace->diags, NO_LOC,
                   "name a GPU, such as adreno-740, under 'profiles' in the project file or with "
                   "'spvgen lsp --profile'");
    }
    return text->len > 0;
}

static ExitStatus run_lsp(Invocation *invocation) {
    LspSetup setup = {.input = {read_input, stdin},
                      .write = write_output,
                      .write_context = os_take_standard_output(),
                      .options = options_from_arguments(invocation),
                      .profiles = argument_list(invocation, &flag_profile),
                      .check_cases = check_file_of_cases,
                      .describe_cost = describe_cost};
    if (!setup.write_context) {
        diag_error(&invocation->diags, NO_LOC, "cannot take the standard output: %s",
                   os_error_text());
        return EXIT_STATUS_FAILED;
    }
    Options *options = &setup.options;
    options->cache = (CacheOptions){0}; // it would fill with text that is never saved
    options->compile.check_only = options->compiles_apart = options->keep_going = true;
    if (options->compile.time_limit == 0) {
        options->compile.time_limit = EDITOR_TIME_LIMIT_SECONDS;
    }
    bool was_shut_down = lsp_serve(&setup);
    (void)fclose(setup.write_context);
    return was_shut_down ? EXIT_STATUS_OK : EXIT_STATUS_FAILED;
}

static const FlagGroup device_flags = {"Devices", FLAGS(&flag_profile)};

const Command lsp_command = {
    .name = "lsp",
    .summary = "serve an editor, as a language server that knows every variant",
    .usages = WORDS("[FLAGS]"),
    .description = "Speaks the Language Server Protocol on standard input and output. A file "
                   "belongs to the nearest spvgen.yaml above it, or else to its directory. The "
                   "flags apply to every project, as they would to 'check'.",
    .groups = GROUPS(&source_flags, &compiler_option_flags, &editor_flags, &device_flags,
                     &diagnostic_flags),
    .examples = EXAMPLES({"lsp", "what an editor runs"},
                         {"lsp -D PRECISION=mediump", "with the flags of the build"}),
    .run = run_lsp,
};
