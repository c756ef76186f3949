// What the commands that use a device share: the shaders, their data and the device.
#ifndef SPVGEN_CLI_DEVICE_REQUEST_FLAGS_H
#define SPVGEN_CLI_DEVICE_REQUEST_FLAGS_H

#include "cli/stages.h"
#include "device/device.h"

extern const FlagGroup problem_flags;  // --size, --groups, --workgroup, --seed
extern const FlagGroup checking_flags; // --expect and the tolerances
extern const FlagGroup device_flags;

// Divides the operands into values and sources. False after a usage error. Later errors about the
// values go to `diags`.
bool request_from_arguments(Invocation *invocation, Request *request, Options *options,
                            Diags *diags);
DeviceRequest device_from_arguments(const Invocation *invocation);
// Writes a file that `flag` names, unless it is one of the project's sources or holds a value.
bool save_result(Workspace *workspace, const Values *values, const Flag *flag, const char *path,
                 const Str *parts, size_t part_count);

#endif
