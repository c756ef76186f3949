#ifndef SPVGEN_UNPACK_CHECK_RECORDS_H
#define SPVGEN_UNPACK_CHECK_RECORDS_H

#include <spvgen/load.h>

// Whether the functions of registry.h stay within the tables for each of the registry's shaders.
// The strings must end with a zero byte.
spvgen_load_result spvk_check_records(const spvgen_registry *registry, size_t records_size,
                                      size_t strings_size);

#endif
