// What a shader can need from a Vulkan device, under Vulkan's own names. The rows are generated
// from the SPIR-V grammar and vk.xml by scripts/make_spirv_tables.py. They hold Vulkan's numbers,
// so that they serve with Vulkan headers of any age, or none.
//
// A registry names its needs, so regenerating the table may renumber every FeatureId but the first
// LISTED_FEATURE_COUNT, which the manifest's key `features` lists.
#ifndef SPVGEN_SPIRV_FEATURE_H
#define SPVGEN_SPIRV_FEATURE_H

#include "feature_ids.h"
#include "grammar.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { LISTED_FEATURE_COUNT = FEATURE_maintenance4 + 1 };

// A `core_minor` is the x of the Vulkan 1.x from which no extension is needed, or this.
enum { NEVER_CORE = 255 };

typedef enum FeatureKind {
    KIND_BY_DEFAULT, // enabled on a device that is to run any compute shader
    KIND_ON_REQUEST, // enabled only for a shader that needs it
    KIND_PROPERTY,   // a device has it or not, and there is nothing to enable
} FeatureKind;

// A VkBool32 in a structure of a pNext chain, all of whose members take four bytes.
typedef struct FeaturePlace {
    uint32_t structure; // a VkStructureType, or 0 for no place
    uint32_t index;     // counting from the member after pNext
} FeaturePlace;

typedef struct Feature {
    const char *name; // where vendors share a name, the lesser has a suffix: "cooperativeMatrixNV"
    FeatureKind kind;
    uint8_t core_minor;
    FeaturePlace own;
    FeaturePlace by_version;   // in VkPhysicalDeviceVulkan12Features or its like
    ExtensionId extensions[2]; // either brings it
} Feature;

typedef struct Extension {
    const char *name;
    FeatureKind kind; // one that has features is enabled with them, and is KIND_ON_REQUEST
    uint8_t core_minor;
    ExtensionId dependencies[MAX_EXTENSION_DEPENDENCIES]; // device extensions that it builds on
} Extension;

extern const Feature spvk_features[FEATURE_COUNT];
extern const Extension spvk_extensions[EXTENSION_COUNT];

FeatureId spvk_find_feature(const char *name);     // or NO_FEATURE
ExtensionId spvk_find_extension(const char *name); // or NO_EXTENSION
// For a bit number of VkSubgroupFeatureFlags: "ballot". NULL past the last that a shader can need.
const char *spvk_subgroup_operation_name(unsigned bit);

typedef struct FeatureSet {
    bool has[FEATURE_COUNT];
} FeatureSet;

// One way in which a device may offer a SPIR-V capability. A capability's rows are adjacent, and
// one with no row is not allowed in Vulkan.
typedef struct CapabilityOffer {
    uint32_t capability;
    FeatureId feature;
    uint32_t subgroup_operations;
    ExtensionId extension;
    uint8_t core_minor; // of that extension
} CapabilityOffer;

typedef struct SpirvExtension {
    const char *name;
    ExtensionId extension;
    uint8_t core_minor;
} SpirvExtension;

typedef struct CapabilityName {
    uint32_t capability;
    const char *name;
} CapabilityName;

extern const CapabilityOffer spvk_capability_offers[]; // ends with a capability of UINT32_MAX
extern const SpirvExtension spvk_spirv_extensions[];   // ends with no name, as does the next
extern const CapabilityName spvk_capability_names[];

#endif
