// What ExecuTorch's ShaderInfo says of a shader, for spv.cpp and for glsl_metadata().
#ifndef SPVGEN_EMIT_EXECUTORCH_H
#define SPVGEN_EMIT_EXECUTORCH_H

#include "emit/emit.h"

enum { EXECUTORCH_FLAG_COUNT = 6 };

const char *executorch_flag_name(unsigned flag);         // "requires_16bit_storage"
unsigned executorch_flags(const Reflection *reflection); // bit n is ShaderInfo's flag n
// ExecuTorch gives its nth descriptor to binding n of set 0. Reports a shader that needs otherwise.
bool executorch_can_bind(const Shader *shader, Diags *diags);

#endif
