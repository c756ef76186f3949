// The kinds of output, as one table. --emit, its help, the choice of stages to run and the
// depfile's target all come from it.
#ifndef SPVGEN_EMIT_OUTPUTS_H
#define SPVGEN_EMIT_OUTPUTS_H

#include "emit/emit.h"

// The most that an output needs of the stages before it. Each includes those above it.
typedef enum OutputNeeds {
    NEEDS_TEXT,       // the expanded files, and so no compiler
    NEEDS_MODULES,    // the SPIR-V
    NEEDS_REFLECTION, // bindings and device needs, which cost an external glslc a second run
} OutputNeeds;

// Each row has: the name of its bit, its name after --emit, what it needs, the file that stands for
// it as a depfile's target (or NULL; a leading '*' is the registry's name), and the function that
// writes it. A row with no name, which some other flag turns on, must follow those that have one.
#define OUTPUT_KINDS(ROW)                                                              \
    ROW(OUTPUT_C, "c", NEEDS_REFLECTION, "*.h", emit_c_registry)                       \
    ROW(OUTPUT_EXECUTORCH, "executorch", NEEDS_REFLECTION, "spv.cpp", emit_executorch) \
    ROW(OUTPUT_DATA, "data", NEEDS_REFLECTION, "*.spvreg", emit_data_file)             \
    ROW(OUTPUT_SPV, "spv", NEEDS_MODULES, NULL, emit_spv_files)                        \
    ROW(OUTPUT_GLSL, "glsl", NEEDS_TEXT, NULL, emit_glsl_files)                        \
    ROW(OUTPUT_SYMBOLS, "symbols", NEEDS_MODULES, "*_symbols.h", emit_symbols)         \
    ROW(OUTPUT_RENDERS, NULL, NEEDS_REFLECTION, NULL, emit_renders)

#define OUTPUT_AS_INDEX(bit, name, needs, main_file, write) bit##_INDEX,
#define OUTPUT_AS_BIT(bit, name, needs, main_file, write) bit = 1U << bit##_INDEX,
#define OUTPUT_AS_NAME(bit, name, needs, main_file, write) name,
#define OUTPUT_AS_DECLARATION(bit, name, needs, main_file, write) \
    bool write(const EmitRequest *request, Diags *diags);

enum { OUTPUT_KINDS(OUTPUT_AS_INDEX) OUTPUT_KIND_COUNT };
enum { OUTPUT_KINDS(OUTPUT_AS_BIT) };
OUTPUT_KINDS(OUTPUT_AS_DECLARATION)

// An edit leaves most files as they are, and it is far quicker to see that than to make them again.
// `recipe` is the hash of all that a file is made from, but for its name and the options. If the
// first returns false, make the file and call the second.
bool emit_keep(const EmitRequest *request, const char *file_name, Hash recipe);
void emit_write(const EmitRequest *request, const char *file_name, Hash recipe, Str content);

// Of its reflection and metadata, or of why it was left out.
Hash shader_description_hash(const Shader *shader);

OutputNeeds outputs_needs(unsigned outputs);
// The name of the file that stands for all that is written, or NULL if none does.
const char *outputs_main_file(Arena *arena, const EmitOptions *options);
// Writes each kind that the request's options name.
bool outputs_write(const EmitRequest *request, Diags *diags);

#endif
