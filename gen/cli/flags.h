// The flags that several commands share, and what they mean to the pipeline.
#ifndef SPVGEN_CLI_FLAGS_H
#define SPVGEN_CLI_FLAGS_H

#include "check/constants.h"
#include "check/profile.h"
#include "cli/command.h"
#include "workspace/options.h"

// For a flag's `option`: the field of Options that it fills, such as emit.compress.
// NOLINTBEGIN(bugprone-macro-parentheses): a member's name cannot be in parentheses
// clang-format off
#define OPTION(field)                        \
    {_Generic(((Options *)0)->field,         \
              bool: OPTION_SWITCH,           \
              const char *: OPTION_TEXT,     \
              StringList: OPTION_LIST,       \
              Defines: OPTION_DEFINES,       \
              unsigned: OPTION_UNSIGNED,     \
              int: OPTION_UNSIGNED, /* an enum, under MSVC */ \
              uint64_t: OPTION_UINT64),      \
     offsetof(Options, field)}
// clang-format on
// NOLINTEND(bugprone-macro-parentheses)

extern const FlagGroup source_flags;          // -D, --replace-u16vecn, --auto-use-mediump
extern const FlagGroup selection_flags;       // --only, --keep, --optional
extern const FlagGroup optimization_flags;    // -O0, -O, -Os, -g
extern const FlagGroup compiler_option_flags; // --target-spv, -std, -f...
extern const FlagGroup compiler_flags;        // -I, -j, glslc and the cache
extern const FlagGroup worker_flags;          // those of them that say only how the work is done
extern const FlagGroup editor_flags;          // those that start no program and keep nothing
extern const FlagGroup registry_flags;        // -o and the shape of what is written there
extern const FlagGroup build_system_flags;    // --depfile, --stamp, --force, --trace
extern const FlagGroup report_flags;          // --explain, --stats, --quiet
extern const FlagGroup diagnostic_flags;      // every command that reads shaders has these
extern const FlagGroup help_flags;            // for the commands that do not
extern const FlagGroup python_extra_flags;    // ours, beside the Python generator's

// All that `build` takes.
#define BUILD_GROUPS                                                                               \
    &registry_flags, &source_flags, &selection_flags, &optimization_flags, &compiler_option_flags, \
        &compiler_flags, &build_system_flags, &report_flags, &diagnostic_flags

extern const Flag flag_emit;
extern const Flag flag_cache;
extern const Flag flag_color;
extern const Flag flag_constants;
extern const Flag flag_diagnostics;
extern const Flag flag_emit_also;
extern const Flag flag_expand_only;
extern const Flag flag_help;
extern const Flag flag_jobs;
extern const Flag flag_json;
extern const Flag flag_keep_going;
extern const Flag flag_max_errors;
extern const Flag flag_no_cache;
extern const Flag flag_optional;
extern const Flag flag_output;
extern const Flag flag_profile;
extern const Flag flag_quiet;
extern const Flag flag_source;
extern const Flag flag_shader_stage;
extern const Flag flag_variant;
extern const Flag flag_warning_error;
extern const Flag flag_warning_no_error;
extern const Flag flag_warning_off;
extern const Flag flag_warnings_are_errors;

enum { MAX_JOBS = 4096 };

// The operands are the search directories. A flag that the command lacks keeps its default.
Options options_from_arguments(Invocation *invocation);
// --cache, or else the default one, or NULL if there is none.
const char *cache_directory_from_arguments(Invocation *invocation);
// For a command that has no workspace. NULL after an error, which the invocation gets.
const Profile *profile_from_argument(Invocation *invocation, const char *name);
bool constants_from_arguments(Invocation *invocation, ConstantsFiles *files); // of --constants

#endif
