#include "base/warnings.h"

#include "base/diag.h"

#include <string.h>

const Warning all_warnings[] = {
    {"unused-parameter", "no shader reads a parameter of a variant file, or a macro of a rule"},
    {"binding-clash", "two resources of a shader have the same set and binding"},
    {"spec-id-clash", "two specialisation constants have one id and different defaults"},
    {"push-constant-size", "the push constants pass the 128 bytes that Vulkan guarantees"},
    {"shared-memory-size", "the shared variables pass the 16 KiB that Vulkan guarantees"},
    {"unsupported", "a shader cannot run on a device of a profile"},
    {"unused-constants", "an entry of a --constants file names no shader"},
    {"driver-fault", "a shader has a pattern that a profile's driver is known to get wrong"},
    {"unread-tile-size", "a TILE_SIZE comment is not spelt in the one way that is read"},
    {"ignored-file", "a file that looks like a source is not used, such as a .yml or .GLSL"},
    {"backslash-space", "whitespace follows a backslash that would continue the line"},
    {"no-break-space", "a variant file has a U+00A0 outside quotes, where it looks like a space"},
    {"empty-range", "a RANGE ends before it starts, beside other choices"},
    {"unportable-name", "a variant's file would clash with another on Windows or macOS"},
    {"glsl", "the compiler warns of something in a plain GLSL shader"},
    {"invalid-spirv", "the validator refuses a module; an error unless a flag names it"},
    {"glslc-not-used",
     "a named glslc is missing, or of another release than the built-in compiler"},
    {"unoptimised", "the optimiser refused a shader, which ships unoptimised"},
    {"remote-cache", "the remote cache failed or was too slow, and the work was done here"},
    {"shard-missed", "'merge' had to compile a shader, since no shard had it"},
    {"cache", "the cache cannot be written"},
    {"out-of-bounds", "a simulated shader reaches outside a buffer, array or vector; an error"},
    {"race", "two simulated invocations touch one place in no order, and one writes; an error"},
    {"uninitialised", "a simulated shader uses a value that nobody wrote; an error"},
    {"divergent-barrier", "only some of a simulated workgroup reach a barrier; an error"},
    {"undefined", "a simulated shader uses an undefined result, as of 1 / 0; an error"},
    {"overflow", "finite numbers give a simulated shader an infinity or NaN that it outputs"},
    {NULL, NULL},
};

_Static_assert(COUNT_OF(all_warnings) <= WARNING_MAX_COUNT, "a policy has a place for each");

// That of the last row, which is no warning, if there is none of that name.
static size_t index_of(const char *name) {
    size_t index = 0;
    while (all_warnings[index].name && strcmp(all_warnings[index].name, name) != 0) {
        index++;
    }
    return index;
}

bool warning_check_name(const char *name, Loc loc, Diags *diags) {
    // Released command lines name these. What they warned of is now done right.
    static const char *const retired[] = {"entry-points", "executorch-flags", "other-stages",
                                          "unstable-output"};
    for (size_t i = 0; i < COUNT_OF(retired); i++) {
        if (strcmp(name, retired[i]) == 0) {
            return true;
        }
    }
    Suggestion suggestion = {.wanted = str_from(name)};
    for (const Warning *warning = all_warnings; warning->name; warning++) {
        if (strcmp(warning->name, name) == 0) {
            return true;
        }
        suggest_offer(&suggestion, str_from(warning->name));
    }
    Diag *diag = diag_error(diags, loc, "there is no warning named '%s'", name);
    suggest_report(&suggestion, diags, diag);
    diag_note(diags, diag, NO_LOC, "'spvgen help warnings' lists them");
    return false;
}

void warnings_set_project_rules(WarningPolicy *policy, WarningRules rules) {
    memset(policy->of_project, 0, sizeof policy->of_project);
    for (size_t i = 0; i < rules.count; i++) {
        size_t index = index_of(rules.items[i].name);
        policy->of_project[index] =
            all_warnings[index].name ? (unsigned char)(1 + rules.items[i].level) : 0;
    }
}

WarningLevel warning_level(const WarningPolicy *policy, const char *name) {
    for (size_t i = policy->rules.count; name && i-- > 0;) {
        if (strcmp(policy->rules.items[i].name, name) == 0) {
            return policy->rules.items[i].level;
        }
    }
    unsigned of_project = name ? policy->of_project[index_of(name)] : 0;
    if (of_project > 0) {
        return (WarningLevel)(of_project - 1);
    }
    static const char *const errors[] = {"invalid-spirv", "out-of-bounds",     "race",
                                         "uninitialised", "divergent-barrier", "undefined"};
    // An outage of a server is no fault of the shaders, and must not fail a build with -Werror.
    bool is_error = policy->all_are_errors && !(name && strcmp(name, "remote-cache") == 0);
    for (size_t i = 0; name && i < COUNT_OF(errors); i++) {
        is_error |= strcmp(name, errors[i]) == 0;
    }
    return is_error ? WARNING_IS_ERROR : WARNING_SHOWN;
}

bool warnings_are_accepted(const WarningPolicy *policy, const Diags *diags) {
    for (size_t i = 0; i < diags->list.count; i++) {
        const Diag *diag = diags->list.items[i];
        if (diag->severity == SEVERITY_WARNING &&
            warning_level(policy, diag->warning_name) == WARNING_IS_ERROR) {
            return false;
        }
    }
    return true;
}
