// What the files of this folder share.
#ifndef SPVGEN_REFLECT_INTERNAL_H
#define SPVGEN_REFLECT_INTERNAL_H

#include "reflect/reflect.h"

// members.c: appends a block's members, flattened. False if they nest too deeply or are too many.
bool type_list_members(Arena *arena, const SpirvType *block, Members *members);

// needs.c
bool reflect_needs(Arena *arena, Arena *scratch, Spirv shipped, Reflection *reflection);

#endif
