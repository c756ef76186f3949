// The generated table of features, against Vulkan's own.
#include "spirv/feature_chain.h"

#include <string.h>
#include <vulkan/vulkan_core.h>

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void a_callers_structures_are_read(void **state) {
    (void)state;
    VkPhysicalDeviceShaderAtomicFloatFeaturesEXT atomics = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT,
        .shaderSharedFloat64AtomicAdd = VK_TRUE};
    VkPhysicalDeviceVulkan12Features version = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
        .pNext = &atomics,
        .scalarBlockLayout = VK_TRUE};
    VkPhysicalDeviceFeatures2 head = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
                                      .pNext = &version,
                                      .features.shaderInt16 = VK_TRUE};
    FeatureSet found = {0};
    spvk_read_chain(&head, &found);
    const FeatureSet expected = {.has = {[FEATURE_shaderInt16] = true,
                                         [FEATURE_scalarBlockLayout] = true,
                                         [FEATURE_shaderSharedFloat64AtomicAdd] = true}};
    assert_memory_equal(&found, &expected, sizeof found);
}

static void a_versions_structure_replaces_the_others_when_it_is_needed(void **state) {
    (void)state;
    static FeatureChain chain;
    FeatureSet features = {.has[FEATURE_shaderInt8] = true};
    spvk_chain_to_enable(&chain, &features);
    assert_int_equal(chain.links[1].structure,
                     VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_FLOAT16_INT8_FEATURES);

    features.has[FEATURE_subgroupBroadcastDynamicId] = true;
    spvk_chain_to_enable(&chain, &features);
    VkPhysicalDeviceVulkan12Features version;
    memcpy(&version, chain.links[0].next, sizeof version);
    assert_int_equal(version.sType, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES);
    assert_true(version.shaderInt8 && version.subgroupBroadcastDynamicId && !version.shaderFloat16);
    assert_null(version.pNext);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_callers_structures_are_read),
        cmocka_unit_test(a_versions_structure_replaces_the_others_when_it_is_needed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
