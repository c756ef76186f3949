// For the check of aliased bindings, which still takes strings as Str.
#ifndef SPVGEN_BASE_INSTRUCTION_H
#define SPVGEN_BASE_INSTRUCTION_H

#include "base/str.h"
#include "spirv/module.h"

#define string_operand(instruction, index) str_from(string_operand(instruction, index))

#endif
