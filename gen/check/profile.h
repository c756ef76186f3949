// Profiles of devices: the built-in ones, and Vulkan Profiles JSON files.
#ifndef SPVGEN_CHECK_PROFILE_H
#define SPVGEN_CHECK_PROFILE_H

#include "source/store.h"
#include "spirv/device_profile.h"

// A way of writing a shader that some driver gets wrong. check/faults.c finds each.
typedef enum FaultPattern { FAULT_SPECIALISED_UNIFORM_INDEX, FAULT_PATTERN_COUNT } FaultPattern;
extern const char *const fault_pattern_names[FAULT_PATTERN_COUNT];

typedef struct DriverFault {
    FaultPattern pattern;
    const char *effect; // "crashes Qualcomm's compiler"
    const char *source; // where that is reported
} DriverFault;
typedef VEC(DriverFault) DriverFaults;

typedef struct Profile {
    const char *name;        // as it was asked for
    const char *device_name; // Vulkan's deviceName, or NULL for a class of devices
    const char *words;       // all that it has: see spvk_profile_read()
    DeviceProfile device;
    DriverFaults faults;
} Profile;

// `name` is a built-in one, or a file's path from `directory`, with #NAME after it to choose among
// the file's profiles. NULL after an error. One about the name itself is reported at `loc`.
const Profile *profile_load(Arena *arena, SourceStore *store, const char *name,
                            const char *directory, Loc loc, Diags *diags);

typedef struct BuiltInProfile {
    const char *name;
    const char *published_name; // by which other files inherit it, or NULL
    const char *device_name;
    const char *description;
    const char *source;
    const char *like;         // the built-in profile that its words change, or NULL
    const char *const *words; // lines of them, ending with NULL; "name=0" takes one away
} BuiltInProfile;

extern const BuiltInProfile built_in_profiles[];               // ends with a NULL name
const BuiltInProfile *profile_find_built_in(const char *name); // by either name, or NULL

#endif
