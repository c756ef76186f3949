// glslang reports a fault inside a macro at the line where the macro's use ends. This finds the
// lines that the author may have to change. It reads text and does not evaluate #if.
#ifndef SPVGEN_COMPILE_MACROS_H
#define SPVGEN_COMPILE_MACROS_H

#include "compile/includes.h"

enum { MAX_MACRO_PLACES = 3 };

typedef struct MacroPlace {
    const GlslFile *file;
    uint32_t line; // in the file's `text`
    Str macro;     // whose definition this is; empty for an argument
} MacroPlace;

typedef struct MacroTrace {
    MacroPlace places[MAX_MACRO_PLACES];
    size_t count;
    bool found_token; // at each place; otherwise they are just the macros that the line uses
} MacroTrace;

// `token` is what the message quotes, and may be empty. No places if it stands on the line itself.
MacroTrace macros_trace(const IncludeLog *log, const GlslFile *file, uint32_t line, Str token);

// Notes the words of the shader and its headers that are nearest to an undeclared one.
void macros_suggest_name(const IncludeLog *log, Str undeclared, Diags *diags, Diag *diag);

#endif
