// Sets of features as the pNext chains that Vulkan reads and fills in.
#ifndef SPVGEN_SPIRV_FEATURE_CHAIN_H
#define SPVGEN_SPIRV_FEATURE_CHAIN_H

#include "feature.h"

// Stands in for any structure that a FeaturePlace names.
typedef struct FeatureLink {
    uint32_t structure;
    void *next;
    uint32_t members[MAX_FEATURE_MEMBERS];
} FeatureLink;

// It starts at links[0], and points into itself, so it cannot be moved.
typedef struct FeatureChain {
    FeatureLink links[FEATURE_STRUCTURE_COUNT + 1];
    size_t link_count;
} FeatureChain;

// Makes a VkPhysicalDeviceFeatures2 in which just these are set. Properties are passed over.
void spvk_chain_to_enable(FeatureChain *chain, const FeatureSet *features);
// Makes one with a place for each and nothing set; or with `properties`, the pNext of a
// VkPhysicalDeviceProperties2.
void spvk_chain_to_ask(FeatureChain *chain, const FeatureSet *features, bool properties);

// Adds what is set in any chain of Vulkan structures.
void spvk_read_chain(const void *first, FeatureSet *features);

#endif
