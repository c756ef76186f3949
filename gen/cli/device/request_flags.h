// What the commands that use a device share: the shaders, their data and the device.
#ifndef SPVGEN_CLI_DEVICE_REQUEST_FLAGS_H
#define SPVGEN_CLI_DEVICE_REQUEST_FLAGS_H

#include "cli/stages.h"
#include "device/kernel_set.h"
#include "device/simulate.h"

extern const FlagGroup problem_flags;  // --size, --groups, --workgroup, --seed
extern const FlagGroup checking_flags; // --expect and the tolerances
extern const FlagGroup device_flags;
extern const FlagGroup simulator_flags;
extern const Flag flag_subgroup_size; // for subgroup_size_parse()
extern const Flag flag_strict_races;

// Divides the operands into values and sources. False after a usage error. Later errors about the
// values go to `diags`.
bool request_from_arguments(Invocation *invocation, Request *request, Options *options,
                            Diags *diags);
// Where the flags say to run.
typedef struct DeviceChoice {
    DeviceRequest request;
    bool is_simulator;     // and no real device
    Simulation simulation; // its subgroup size is 0 unless a flag or the profile gave one
} DeviceChoice;

bool device_from_arguments(Invocation *invocation,
                           DeviceChoice *choice); // false after a usage error

// The device that the simulator is to be, but with subgroups of that size unless it is 0. NULL
// after an error.
const Profile *present_profile(Invocation *invocation, const char *name, uint32_t subgroup_size);

// Shaders that are compiled to be run. Start with all zeros, and end with compiled_close().
typedef struct Compiled {
    Workspace *workspace;
    Options traced_options;
    Workspace *traced;
    KernelSet set;
    Diags diags; // of running them
} Compiled;

bool compiled_open(Compiled *compiled, Invocation *invocation, Options *options);
bool compiled_list_kernels(Compiled *compiled, Invocation *invocation); // once that has succeeded
// Prints diagnostics about its shaders, and returns false if one is an error.
bool compiled_report(Compiled *compiled, const Invocation *invocation, const Diags *diags);
// Prints its own diagnostics, and forgets them. False if one was an error.
bool compiled_flush(Compiled *compiled, const Invocation *invocation);
// Flushes it too.
ExitStatus compiled_close(Compiled *compiled, Invocation *invocation, bool succeeded);
// Writes a file that `flag` names, unless it is one of the sources or of `files_read`.
bool save_result(Compiled *compiled, const StringList *files_read, const Flag *flag,
                 const char *path, const Str *parts, size_t part_count);

#endif
