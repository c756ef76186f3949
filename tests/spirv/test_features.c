// The generated table of features, against the public header and against Vulkan's own.
#include "spirv/feature_chain.h"

#include <spvgen/registry.h>
#include <vulkan/vulkan_core.h>

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void the_first_rows_are_the_public_bits(void **state) {
    (void)state;
    for (int bit = 0; bit < SPVGEN_FEATURE_COUNT; bit++) {
        const Feature *row = &spvk_features[bit];
        spvgen_extension extension = spvgen_feature_extension((spvgen_feature)bit);
        assert_string_equal(row->name, spvgen_feature_name((spvgen_feature)bit));
        assert_int_equal(row->extensions[0], extension.name != NULL
                                                 ? spvk_find_extension(extension.name)
                                                 : NO_EXTENSION);
        if (extension.name != NULL) {
            assert_int_equal(extension.core_version, row->core_minor != NEVER_CORE
                                                         ? SPVGEN_VULKAN_VERSION(1, row->core_minor)
                                                         : 0);
        }
    }
}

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
        cmocka_unit_test(the_first_rows_are_the_public_bits),
        cmocka_unit_test(a_callers_structures_are_read),
        cmocka_unit_test(a_versions_structure_replaces_the_others_when_it_is_needed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
