// VK_KHR_cooperative_matrix. Its structures are declared here because Vulkan's headers have them
// only from 1.3.255, and a build against older ones should still use a device that has it.
#ifndef SPVGEN_COMPUTE_COOPERATIVE_H
#define SPVGEN_COMPUTE_COOPERATIVE_H

#include "module.h"
#include "vulkan_api.h"

#define COOPERATIVE_FEATURES_TYPE ((VkStructureType)1000506000)
#define COOPERATIVE_SHAPE_TYPE ((VkStructureType)1000506001)

// VkPhysicalDeviceCooperativeMatrixFeaturesKHR
typedef struct CooperativeFeatures {
    VkStructureType sType;
    void *pNext;
    VkBool32 cooperativeMatrix;
    VkBool32 cooperativeMatrixRobustBufferAccess;
} CooperativeFeatures;

// VkCooperativeMatrixPropertiesKHR: one product, a[m, k] * b[k, n] + c[m, n], that a device offers.
typedef struct CooperativeShape {
    VkStructureType sType;
    void *pNext;
    uint32_t m, n, k;
    uint32_t a_type, b_type, c_type, result_type;
    VkBool32 saturates;
    uint32_t scope;
} CooperativeShape;

static inline bool spvk_is_cooperative(const spvgen_info *info) {
    return (info->features & SPVGEN_FEATURE_BIT(SPVGEN_FEATURE_COOPERATIVE_MATRIX)) != 0;
}

// The feature promises no particular shape or type, so this checks each one in the module.
bool spvk_check_cooperative_shapes(const spvgen_device *device, const spvgen_shader *shader,
                                   const SpirvModule *module, spvgen_error *error);

#endif
