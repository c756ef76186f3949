// The built-in compiler: shaderc, then SPIRV-Tools. In a build without shaderc, every function
// that returns bool is false, and any `messages` name the option. All are thread-safe.
#ifndef SPVGEN_COMPILE_COMPILER_H
#define SPVGEN_COMPILE_COMPILER_H

#include "compile/includes.h"
#include "spirv/instruction.h"

// What, besides the text, decides the SPIR-V.
typedef struct CompileSettings {
    unsigned vulkan_minor; // the target is Vulkan 1.<minor>
    spvgen_stage stage;    // as in Variant
    bool stage_is_forced;
    Optimization optimization;
    bool debug_info;
    bool warnings_as_errors;
    Defines macros;
    Dialect dialect;
    CompilerOptions options; // those that have no field here
    // Debug information names a file that has an absolute path by its path from here, if it is set.
    const char *debug_root;
} CompileSettings;

// The outcome of a step. The front end fills `unoptimised`, the optimiser `shipped`, and an
// external glslc both. An empty module means that the step refused.
typedef struct StepResult {
    Spirv unoptimised;
    Spirv shipped;
    Str messages;
    Str optimiser_refusal;
    Str objection;    // the validator's reason, if the module that would ship is not valid
    Str last_words;   // of a child process that the step ended; never stored
    bool lacks_stage; // nothing told the front end the shader's stage; never stored
    uint64_t cpu_ns;
} StepResult;

bool compiler_is_built_in(void);
void compiler_describe(Buf *out); // a line for each part, for --version
void compiler_start(void);        // call it before any thread compiles
// Has glslang build its tables for a `#version` line, as the first shader with that line would.
void compiler_warm_up(const char *version_line, unsigned vulkan_minor);
bool compiler_knows_target(unsigned vulkan_minor);
// Why the built-in compiler cannot take the option, or NULL.
const char *compiler_refuse_option(Arena *arena, const CompilerOption *option, Dialect dialect);

// shaderc's releases, as numbers that rise: 202603 is 2026.3, and 0 is unknown.
unsigned compiler_release(void);
unsigned compiler_release_in(Str version); // as `glslc --version` prints it
const char *compiler_release_text(Arena *arena, unsigned release);

// Compiles the first file of `includes`, without optimising, and logs what it includes. Sets the
// outcome's `unoptimised` or `lacks_stage`.
bool compiler_front_end(const CompileSettings *settings, IncludeLog *includes, Arena *arena,
                        StepResult *outcome, Buf *messages);
// As -E of the dialect's tool. glslc takes every shader for a vertex shader.
bool compiler_preprocess(const CompileSettings *settings, IncludeLog *includes, Arena *arena,
                         Str *text, Buf *messages);
// The two steps together give the bytes of `glslc -O` or `-Os`. As there, invalid input is refused,
// since the optimiser could fold it into a module that is valid and wrong.
bool compiler_optimise(const CompileSettings *settings, Spirv input, Arena *arena, Spirv *output,
                       Buf *messages);
bool compiler_validate(const CompileSettings *settings, Spirv module, Buf *messages);
bool compiler_disassemble(Spirv module, Buf *text, Buf *messages);

#endif
