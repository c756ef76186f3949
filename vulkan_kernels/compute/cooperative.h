// VK_KHR_cooperative_matrix. Its structures are declared here because Vulkan's headers have them
// only from 1.3.255, and a build against older ones should still use a device that has it.
#ifndef SPVGEN_COMPUTE_COOPERATIVE_H
#define SPVGEN_COMPUTE_COOPERATIVE_H

#include "module.h"
#include "vulkan_api.h"

#include <string.h>

static inline bool spvk_is_cooperative(const spvgen_shader *shader) {
    uint32_t count = spvgen_shader_need_count(shader);
    while (count != 0 && strcmp(spvgen_shader_need(shader, count - 1), "cooperativeMatrix") != 0) {
        count--;
    }
    return count != 0;
}

// `workgroup_size` is NULL to leave out the checks that depend on it.
bool spvk_check_cooperative(const spvgen_device *device, const spvgen_shader *shader,
                            const SpirvModule *module, const uint32_t *workgroup_size,
                            spvgen_error *error);

#endif
