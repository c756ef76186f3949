// Reading a shader's SPIR-V for the facts that depend on specialisation constants, and that the
// registry therefore cannot hold.
#ifndef SPVGEN_COMPUTE_MODULE_H
#define SPVGEN_COMPUTE_MODULE_H

#include "spirv/module.h"

#include <spvgen/compute.h>
#include <spvgen/unpack.h>

// `values` has one for each of the shader's specialisation constants, or is NULL for the defaults.
// The module points into `code`, and must be freed after a failure too.
bool spvk_shader_module_read(SpirvModule *module, const spvgen_shader *shader,
                             const spvgen_unpacked *code, const uint64_t *values,
                             spvgen_error *error);
void spvk_shader_module_free(SpirvModule *module);

#endif
