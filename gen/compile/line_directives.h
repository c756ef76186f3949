// Undoing #line. The compiler reports the file and line that the directive asked for, and that is
// no place to quote from.
#ifndef SPVGEN_COMPILE_LINE_DIRECTIVES_H
#define SPVGEN_COMPILE_LINE_DIRECTIVES_H

#include "compile/includes.h"

typedef struct WrittenLine {
    size_t file;   // an index in the log
    uint32_t line; // in the text that the compiler read; 0 if several fit, or none
    bool is_renumbered;
} WrittenLine;

// Finds the line that the compiler calls `name` and `number`. If several are called so, the one
// that holds `token` is taken.
WrittenLine find_written_line(const IncludeLog *log, Str name, uint32_t number, Str token);

#endif
