// The built-in compiler: shaderc, then SPIRV-Tools. In a build without shaderc, every function
// that returns bool is false, and its `messages` name the option. All are thread-safe.
#ifndef SPVGEN_COMPILE_COMPILER_H
#define SPVGEN_COMPILE_COMPILER_H

#include "base/buf.h"
#include "base/spirv.h"

bool compiler_is_built_in(void);
void compiler_describe(Buf *out); // a line for each part, for --version
bool compiler_disassemble(Spirv module, Buf *text, Buf *messages);

#endif
