// `run`, `test`, `bench` and `cost` in a build without the Vulkan backend.
#include "cli/flags.h"
#include "cli/stages.h"
#include "device/cost.h"

static const char missing[] = "This spvgen was built without the Vulkan backend. Configure it with "
                              "-DSPVGEN_WITH_BACKEND=ON to get this command.";

static ExitStatus refuse(Invocation *invocation) {
    diag_error(&invocation->diags, NO_LOC,
               "'%s' needs the Vulkan backend, and this spvgen was built with "
               "SPVGEN_WITH_BACKEND=OFF",
               invocation->command->name);
    return EXIT_STATUS_FAILED;
}

void check_file_of_cases(Workspace *workspace, const char *path, Diags *diags) {
    (void)workspace, (void)path, (void)diags;
}

const Command run_command = {
    .name = "run",
    .summary = "dispatch one variant on a Vulkan device (not in this build)",
    .usages = WORDS("..."),
    .description = missing,
    .groups = GROUPS(&help_flags),
    .is_left_out = true,
    .run = refuse,
};

const Command test_command = {
    .name = "test",
    .summary = "run the cases beside the shaders on a Vulkan device (not in this build)",
    .usages = WORDS("..."),
    .description = missing,
    .groups = GROUPS(&help_flags),
    .is_left_out = true,
    .run = refuse,
};

const Command bench_command = {
    .name = "bench",
    .summary = "time variants on a Vulkan device (not in this build)",
    .usages = WORDS("..."),
    .description = missing,
    .groups = GROUPS(&help_flags),
    .is_left_out = true,
    .run = refuse,
};

const Command cost_command = {
    .name = "cost",
    .summary = "show what a GPU's compiler makes of each pipeline (not in this build)",
    .usages = WORDS("..."),
    .description = missing,
    .groups = GROUPS(&help_flags),
    .is_left_out = true,
    .run = refuse,
};

void cost_serve(void) {
    fatal(missing);
}
