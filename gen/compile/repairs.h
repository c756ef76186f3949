// Mending what glslang and the optimiser get wrong. Each fault gives a module that computes
// something else, or is not valid; docs/reference/compiler.md lists them. Any other module is left
// as it is.
//
// repair_source.c compiles a shader again in other words, and repair_module.c edits SPIR-V. Each
// fault has a section of its own there, to delete once every supported compiler has mended it.
#ifndef SPVGEN_COMPILE_REPAIRS_H
#define SPVGEN_COMPILE_REPAIRS_H

#include "compile/compiler.h"

// The compiler that made a module, to ask again. Both functions read the files in `includes`.
typedef struct FrontEnd {
    void *context;
    bool (*preprocess)(void *context, const CompileSettings *settings, Str *text);
    StepResult (*compile)(void *context, const CompileSettings *settings); // without optimising
    IncludeLog *includes;
    const CompileSettings *settings;
    Arena *arena;
} FrontEnd;

typedef struct Repaired {
    Spirv module;          // empty if the shader is refused
    Str refusal;           // in the form of the compiler's messages
    const GlslFile *text;  // what the compiler was given in place of the shader, or NULL
    bool module_is_edited; // so no text would give it
} Repaired;

// `module` is what the front end made of the shader.
Repaired repair_front_end(const FrontEnd *front_end, Spirv module);
// The settings with which a Repaired's `text` is compiled.
CompileSettings repair_settings(const CompileSettings *settings, Arena *arena);

// Gives an empty module if it cannot optimise that one.
typedef Spirv Optimise(void *context, Spirv input);
// `output` is what the optimiser made of `input`. Gives an empty module if that is in doubt and
// `optimise` fails.
Spirv repair_optimised(Arena *arena, Spirv input, Spirv output, Optimise *optimise, void *context);

// What a module shows of the faults that only its source can settle.
typedef struct Symptoms {
    bool narrows_constant;   // to 8 or 16 bits, at run time
    bool narrows_wrong_type; // which is not valid
    bool has_other_integers; // an extension allows 8-, 16- or 64-bit constants
    bool has_long_integers;  // the last of those
    bool has_small_floats;   // likewise, bfloat16 or 8-bit floats
    bool has_intrinsics;     // GL_EXT_spirv_intrinsics
    bool passes_arguments;   // some call has two or more
    uint32_t execution_model;
} Symptoms;

Symptoms repair_find_symptoms(Arena *arena, Spirv module);
// These give the same words, not a copy, if nothing is wrong.
Spirv repair_argument_order(Arena *arena, Spirv module);
Spirv repair_nonuniform(Arena *arena, Spirv module);
Spirv repair_device_scope(Arena *arena, Spirv module);
Spirv repair_qualified_references(Arena *arena, Spirv module);

#endif
