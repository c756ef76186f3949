// What a module needs from a device: Vulkan's version, features and extensions.
#include "reflect/needs.h"

// The manifest's `other_needs` lists every SPIR-V extension but these.
static const char *const extensions_of_feature_bits[] = {
    "SPV_KHR_storage_buffer_storage_class",
    "SPV_KHR_16bit_storage",
    "SPV_KHR_8bit_storage",
    "SPV_KHR_vulkan_memory_model",
    "SPV_KHR_integer_dot_product",
    "SPV_KHR_non_semantic_info",
    "SPV_KHR_cooperative_matrix",
};

typedef struct Listing {
    Arena *arena;
    Needs needs;
    Reflection *reflection;
    StringList unknown; // capabilities and extensions that the table gives no way to offer
} Listing;

static uint32_t vulkan_version_for(uint32_t spirv_version) {
    uint32_t minor = spirv_version >> 8 & 0xFF;
    return SPVGEN_VULKAN_VERSION(1, minor == 0 ? 0 : minor <= 3 ? 1 : minor <= 5 ? 2 : 3);
}

static spvgen_extension *listed_extension(const Reflection *reflection, ExtensionId id) {
    for (size_t i = 0; i < reflection->extensions.count; i++) {
        if (reflection->extensions.items[i].name == spvk_extensions[id].name) {
            return &reflection->extensions.items[i];
        }
    }
    return NULL;
}

static void need_extension(Listing *listing, ExtensionId id, unsigned core_minor) {
    Reflection *reflection = listing->reflection;
    uint32_t core = core_minor != NEVER_CORE ? SPVGEN_VULKAN_VERSION(1, core_minor) : 0;
    if (id == NO_EXTENSION || (core != 0 && core <= reflection->vulkan_version)) {
        return;
    }
    spvgen_extension *listed = listed_extension(reflection, id);
    if (listed == NULL) {
        spvgen_extension extension = {spvk_extensions[id].name, core};
        VEC_PUSH(listing->arena, &reflection->extensions, extension);
    } else if (core == 0) {
        listed->core_version = 0; // a version may take in only a part of an extension
    }
}

// Whether the module has already asked for the extension that brings the feature.
static bool is_brought(const Listing *listing, FeatureId feature) {
    const ExtensionId *extensions = spvk_features[feature].extensions;
    return listed_extension(listing->reflection, extensions[0]) != NULL ||
           listed_extension(listing->reflection, extensions[1]) != NULL;
}

static void need_feature(Listing *listing, FeatureId id) {
    const Feature *feature = &spvk_features[id];
    listing->needs.features.has[id] = true;
    if (!is_brought(listing, id)) {
        need_extension(listing, feature->extensions[0], feature->core_minor);
    }
}

static const char *capability_name(Arena *arena, uint32_t capability) {
    for (const CapabilityName *row = spvk_capability_names; row->name != NULL; row++) {
        if (row->capability == capability) {
            return row->name;
        }
    }
    return str_format(arena, "Capability%lu", (unsigned long)capability);
}

static bool has_feature_bit(FeatureId feature) {
    return (int)feature < LISTED_FEATURE_COUNT;
}

// Among the ways to offer a capability, the one that adds least to what is needed anyway: a feature
// that the code uses, then one from an extension that the module names, then the first.
static const CapabilityOffer *choose_offer(const Listing *listing, const CapabilityOffer *first) {
    const CapabilityOffer *chosen = NULL;
    for (const CapabilityOffer *offer = first; offer->capability == first->capability; offer++) {
        bool is_feature = offer->feature != NO_FEATURE;
        if (is_feature &&
            (has_feature_bit(offer->feature) || listing->needs.features.has[offer->feature])) {
            return offer;
        }
        if (chosen == NULL &&
            (is_feature ? is_brought(listing, offer->feature)
                        : listed_extension(listing->reflection, offer->extension) != NULL)) {
            chosen = offer;
        }
    }
    return chosen != NULL ? chosen : first;
}

static const CapabilityOffer *first_offer(uint32_t capability) {
    const CapabilityOffer *offer = spvk_capability_offers;
    while (offer->capability != capability && offer->capability != UINT32_MAX) {
        offer++;
    }
    return offer->capability != UINT32_MAX ? offer : NULL;
}

// A feature bit or a core subgroup operation says all there is to say of a capability.
static void name_capability(Listing *listing, uint32_t capability) {
    const CapabilityOffer *offer = first_offer(capability);
    if (offer != NULL && has_feature_bit(offer->feature)) {
        need_feature(listing, offer->feature);
    } else if (offer == NULL || offer->feature != NO_FEATURE || offer->extension != NO_EXTENSION) {
        const char *name = capability_name(listing->arena, capability);
        VEC_PUSH(listing->arena, &listing->reflection->other_needs, name);
        if (offer == NULL) {
            VEC_PUSH(listing->arena, &listing->unknown, name);
        }
    }
}

static void need_capability(Listing *listing, uint32_t capability) {
    enum { BASIC_SUBGROUP_OPERATIONS = 1 };
    const CapabilityOffer *offer = first_offer(capability);
    if (offer == NULL) {
        return;
    }
    offer = choose_offer(listing, offer);
    if (offer->feature != NO_FEATURE) {
        need_feature(listing, offer->feature);
    }
    if (offer->subgroup_operations != 0) {
        listing->reflection->subgroup_operations |=
            offer->subgroup_operations | BASIC_SUBGROUP_OPERATIONS;
    }
    need_extension(listing, offer->extension, offer->core_minor);
}

static void need_spirv_extension(Listing *listing, const char *name) {
    const SpirvExtension *row = spvk_spirv_extensions;
    while (row->name != NULL && strcmp(row->name, name) != 0) {
        row++;
    }
    need_extension(listing, row->extension, row->core_minor);
    for (size_t i = 0; i < COUNT_OF(extensions_of_feature_bits); i++) {
        if (strcmp(extensions_of_feature_bits[i], name) == 0) {
            return;
        }
    }
    name = str_copy(listing->arena, str_from(name));
    VEC_PUSH(listing->arena, &listing->reflection->other_needs, name);
    if (row->name == NULL) {
        VEC_PUSH(listing->arena, &listing->unknown, name);
    }
}

// Capabilities come first in a module, and then its extensions.
static void read_preamble(Listing *listing, Spirv code) {
    Instruction next;
    size_t at = SPIRV_HEADER_WORDS;
    while (instruction_next(code, &at, &next) &&
           (next.opcode == SpvOpCapability || next.opcode == SpvOpExtension)) {
        if (next.opcode == SpvOpCapability) {
            name_capability(listing, operand(next, 1));
        } else {
            need_spirv_extension(listing, string_operand(next, 1));
        }
    }
    at = SPIRV_HEADER_WORDS;
    while (instruction_next(code, &at, &next) && next.opcode == SpvOpCapability) {
        need_capability(listing, operand(next, 1));
    }
}

static void list_features(Listing *listing) {
    Reflection *reflection = listing->reflection;
    bool *has = listing->needs.features.has;
    // Vulkan does not let a device enable the second without the first.
    has[FEATURE_variablePointersStorageBuffer] |= has[FEATURE_variablePointers];
    for (int id = 0; id < FEATURE_COUNT; id++) {
        if (has[id]) {
            need_feature(listing, (FeatureId)id);
            VEC_PUSH(listing->arena, &reflection->needs, spvk_features[id].name);
            reflection->features |= has_feature_bit((FeatureId)id) ? UINT64_C(1) << id : 0;
        }
    }
    for (size_t i = 0; i < listing->unknown.count; i++) {
        VEC_PUSH(listing->arena, &reflection->needs, listing->unknown.items[i]);
    }
}

void reflect_needs(Reflector *reflector) {
    Reflection *reflection = reflector->result;
    const SpirvModule *module = &reflector->shipped->module;
    Spirv shipped = module->code;
    reflection->vulkan_version = vulkan_version_for(shipped.words[SPIRV_VERSION_WORD]);
    Listing listing = {reflector->arena,
                       {module, reflector->scratch, .usage = &reflector->shipped->usage},
                       .reflection = reflection};
    for (size_t i = 0; i < reflection->bindings.count; i++) {
        listing.needs.features.has[FEATURE_mutableDescriptorType] |=
            reflection->bindings.items[i].info.type == SPVGEN_BINDING_MUTABLE;
    }
    find_needs_of_code(&listing.needs);
    find_needs_of_layout(&listing.needs);
    read_preamble(&listing, shipped);
    list_features(&listing);
    if (listing.needs.relaxed_layout) {
        ExtensionId relaxed = EXTENSION_KHR_relaxed_block_layout;
        need_extension(&listing, relaxed, spvk_extensions[relaxed].core_minor);
    }
}
