#include "cli/flags.h"
#include "cli/stages.h"

static ExitStatus run_build(Invocation *invocation) {
    Options options;
    if (!registry_options(invocation, &options)) {
        return EXIT_STATUS_USAGE;
    }
    return stages_build_and_print(invocation, &options);
}

const Command build_command = {
    .name = "build",
    .summary = "compile shaders into a registry that a C program links",
    .usages = WORDS("DIR... -o OUT [FLAGS]", "FILE... -o OUT [FLAGS]"),
    .description =
        "Compiles shaders and writes the result to OUT. A directory gives its shaders, "
        "with each template expanded for each of its variants, or else what the rules of its "
        "spvgen.yaml say. A file is a shader as glslc takes it, ready SPIR-V or a project file, "
        "and @FILE is a list of arguments. Every command takes all these. Only what changed is "
        "compiled, a file whose bytes are unchanged is not touched, and a failed run leaves OUT "
        "as it was.",
    .operand_kind = ARGUMENT_DIRECTORY,
    .groups = GROUPS(BUILD_GROUPS),
    .examples =
        EXAMPLES({"build shaders -o out", "write out/shaders.h, its C files and a manifest"},
                 {"build sky.vert sky.frag -o out -DFOG", "in place of a loop over glslc"},
                 {"build shaders -o out --emit spv -O0 -g", "one .spv each, for a debugger"},
                 {"build shaders -o out --keep used.txt --compress",
                  "ship only what the application uses, packed"}),
    .run = run_build,
};
