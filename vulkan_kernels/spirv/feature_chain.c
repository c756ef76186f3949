#include "feature_chain.h"

#include <string.h>

static FeatureLink *link_for(FeatureChain *chain, uint32_t structure) {
    for (size_t i = 0; i < chain->link_count; i++) {
        if (chain->links[i].structure == structure) {
            return &chain->links[i];
        }
    }
    FeatureLink *link = &chain->links[chain->link_count++];
    link->structure = structure;
    if (link != chain->links) {
        link[-1].next = link;
    }
    return link;
}

// Vulkan forbids a version's structure beside those that it replaces. It is used only when one of
// the features has no other, since it brings rules of its own about the extensions.
static FeaturePlace place_among(const FeatureSet *features, const Feature *feature) {
    for (size_t id = 0; id < FEATURE_COUNT; id++) {
        if (features->has[id] && spvk_features[id].own.structure == 0 &&
            spvk_features[id].by_version.structure == feature->by_version.structure) {
            return feature->by_version;
        }
    }
    return feature->own;
}

static void start_chain(FeatureChain *chain, bool properties) {
    memset(chain, 0, sizeof *chain);
    if (!properties) {
        // The features of Vulkan 1.0 are in the structure that heads the chain.
        (void)link_for(chain, spvk_features[FEATURE_shaderFloat64].own.structure);
    }
}

void spvk_chain_to_enable(FeatureChain *chain, const FeatureSet *features) {
    start_chain(chain, false);
    for (size_t id = 0; id < FEATURE_COUNT; id++) {
        if (features->has[id] && spvk_features[id].kind != KIND_PROPERTY) {
            FeaturePlace place = place_among(features, &spvk_features[id]);
            link_for(chain, place.structure)->members[place.index] = 1;
        }
    }
}

void spvk_chain_to_ask(FeatureChain *chain, const FeatureSet *features, bool properties) {
    start_chain(chain, properties);
    for (size_t id = 0; id < FEATURE_COUNT; id++) {
        if (features->has[id] && (spvk_features[id].kind == KIND_PROPERTY) == properties) {
            (void)link_for(chain, place_among(features, &spvk_features[id]).structure);
        }
    }
}

void spvk_read_chain(const void *first, FeatureSet *features) {
    // A caller's structure may be shorter than a FeatureLink, so only the members named are read.
    for (const char *link = first; link != NULL;) {
        uint32_t structure = 0;
        memcpy(&structure, link, sizeof structure);
        for (size_t id = 0; id < FEATURE_COUNT && structure != 0; id++) {
            const Feature *feature = &spvk_features[id];
            FeaturePlace place =
                feature->own.structure == structure ? feature->own : feature->by_version;
            uint32_t is_set = 0;
            if (place.structure == structure) {
                memcpy(&is_set, link + offsetof(FeatureLink, members) + place.index * sizeof is_set,
                       sizeof is_set);
            }
            features->has[id] |= is_set != 0;
        }
        memcpy(&link, link + offsetof(FeatureLink, next), sizeof link);
    }
}
