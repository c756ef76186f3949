// The part of a command line that `run` and `bench` share: the shaders, their data and the device.
#ifndef SPVGEN_RUNNER_REQUEST_H
#define SPVGEN_RUNNER_REQUEST_H

#include "cli/stages.h"
#include "runner/compare.h"
#include "runner/values.h"

extern const FlagGroup problem_flags;  // --size, --groups, --workgroup, --seed
extern const FlagGroup checking_flags; // --expect and the tolerances
extern const FlagGroup device_flags;

typedef struct Workgroup {
    uint32_t size[3]; // 0 on an axis that was not given
} Workgroup;
typedef VEC(Workgroup) Workgroups;

typedef struct Request {
    Options options;
    Project project;
    VEC(const Shader *) shaders;  // compiled; those named by --variant first, in that order
    VEC(const Shader *) left_out; // optional ones that the compiler could not build

    Values values;
    Settings expectations;
    StringList expressions; // every text in which a name may stand
    const char *size;
    bool size_counts_groups;
    Workgroups workgroups;
    Tolerance tolerance;
    const char *device; // or NULL
    bool validate;
} Request;

// False after a usage error.
bool request_parse(Request *request, Invocation *invocation);
// Compiles the chosen variants and checks the names given. From here on errors go to the
// project's diagnostics: always pair it with stages_finish().
bool request_compile(Request *request, Invocation *invocation);

#endif
