// From a variant and the command line to what the compiler is told.
#ifndef SPVGEN_COMPILE_SETTINGS_H
#define SPVGEN_COMPILE_SETTINGS_H

#include "base/record.h"
#include "compile/compiler.h"
#include "compile/options.h"

// `file` is the variant's text. Fails on what the compiler must not be given.
bool settings_choose(CompileSettings *settings, const CompileOptions *options,
                     const Variant *variant, const GlslFile *file, Arena *arena, Diags *diags);
// Fills the field that the option stands for, or else lists it. Then call settings_finish().
void settings_add_option(CompileSettings *settings, const CompilerOption *option, Arena *arena);
void settings_finish(CompileSettings *settings);
bool settings_have(const CompileSettings *settings, CompilerOptionId id);
// Whether the optimiser, if it runs, starts by removing names.
bool settings_strip_names(const CompileSettings *settings);
// For text that is preprocessed already, and whose columns mean nothing.
CompileSettings settings_without_macros(const CompileSettings *settings, Arena *arena);
// The oldest target that has the SPIR-V version too, as spirv-val spells it.
const char *settings_environment(const CompileSettings *settings);
// For a ready module: raises the target to the first that has its version of SPIR-V.
void settings_fit_module(CompileSettings *settings, Spirv module);
// Whether the shader or a header seen so far may hold a #pragma shader_stage.
bool settings_may_have_stage_pragma(const IncludeLog *includes);
// All that the front end depends on, which is everything but the optimisation level.
void settings_write_for_front_end(Buf *record, const CompileSettings *settings);
void settings_read_for_front_end(Arena *arena, RecordReader *reader, CompileSettings *settings);
Hash settings_front_end_hash(const CompileSettings *settings);

#endif
