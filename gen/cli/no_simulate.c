// `simulate` in a build without the simulator's driver.
#include "cli/flags.h"

static ExitStatus refuse(Invocation *invocation) {
    diag_error(&invocation->diags, NO_LOC,
               "'simulate' needs a spvgen for 64-bit Linux, built with SPVGEN_WITH_SIMULATOR=ON");
    return EXIT_STATUS_FAILED;
}

const Command simulate_command = {
    .name = "simulate",
    .summary = "run a Vulkan program on the simulator (not in this build)",
    .usages = WORDS("..."),
    .description = "This command needs a spvgen for 64-bit Linux, built with "
                   "-DSPVGEN_WITH_SIMULATOR=ON.",
    .groups = GROUPS(&help_flags),
    .is_left_out = true,
    .run = refuse,
};
