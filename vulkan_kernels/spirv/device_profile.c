#include "device_profile.h"

#include <stdlib.h>
#include <string.h>

uint32_t *spvk_profile_number(DeviceProfile *profile, const char *name) {
#define ROW(field) {#field, &profile->field},
#define AXES(field)                                                   \
    {#field ".x", profile->field}, {#field ".y", profile->field + 1}, \
        {#field ".z", profile->field + 2},
    const struct {
        const char *name;
        uint32_t *number;
    } rows[] = {CORE_LIMITS(ROW) OTHER_PROPERTIES(ROW) AXES(maxComputeWorkGroupSize)
                    AXES(maxComputeWorkGroupCount)};
#undef AXES
#undef ROW
    for (size_t i = 0; i < sizeof rows / sizeof rows[0]; i++) {
        if (strcmp(rows[i].name, name) == 0) {
            return rows[i].number;
        }
    }
    return NULL;
}

static bool is_word(const char *word, const char *prefix, const char *name) {
    return strncmp(word, prefix, strlen(prefix)) == 0 && strcmp(word + strlen(prefix), name) == 0;
}

static void read_member_of_set(DeviceProfile *profile, const char *word) {
    for (unsigned bit = 0; spvk_subgroup_operation_name(bit) != NULL; bit++) {
        if (is_word(word, "subgroup:", spvk_subgroup_operation_name(bit))) {
            profile->subgroup_operations |= 1U << bit;
        }
    }
    for (spvgen_stage stage = SPVGEN_STAGE_COMPUTE; stage < SPVGEN_STAGE_COUNT; stage++) {
        if (is_word(word, "subgroups-in:", spvgen_stage_name(stage))) {
            profile->subgroup_stages |= spvgen_stage_flag(stage);
        } else if (is_word(word, "sized-subgroups-in:", spvgen_stage_name(stage))) {
            profile->sized_subgroup_stages |= spvgen_stage_flag(stage);
        }
    }
    for (size_t i = 0; i < IMAGE_FORMAT_COUNT; i++) {
        profile->stores_images[i] |= is_word(word, "image:", spvk_image_formats[i].name);
        profile->stores_texels[i] |= is_word(word, "texels:", spvk_image_formats[i].name);
    }
}

static void read_word(DeviceProfile *profile, char *word) {
    char *equals = strchr(word, '=');
    uint32_t value = 1;
    if (equals != NULL) {
        *equals = '\0';
        value = (uint32_t)strtoul(equals + 1, NULL, 10);
    }
    uint32_t *number = spvk_profile_number(profile, word);
    if (number != NULL) {
        *number = value;
    } else if (strcmp(word, "vulkan") == 0) {
        profile->vulkan_version = SPVGEN_VULKAN_VERSION(1, value);
    } else if (strchr(word, ':') != NULL) {
        read_member_of_set(profile, word);
    } else if (spvk_find_feature(word) != NO_FEATURE) {
        profile->features.has[spvk_find_feature(word)] = true;
    }
}

void spvk_profile_read(DeviceProfile *profile, const char *words) {
    *profile = (DeviceProfile){.vulkan_version = SPVGEN_VULKAN_VERSION(1, 0), .extensions = words};
    for (const char *at = words; *at != '\0'; at += strspn(at, " ")) {
        char word[128] = "";
        const size_t length = strcspn(at, " ");
        if (length < sizeof word) {
            read_word(profile, memcpy(word, at, length));
        }
        at += length;
    }
}

static const struct {
    uint32_t type; // VkComponentTypeKHR
    spvgen_scalar scalar;
} components[] = {
    {0, SPVGEN_SCALAR_FLOAT16},
    {1, SPVGEN_SCALAR_FLOAT32},
    {2, SPVGEN_SCALAR_FLOAT64},
    {3, SPVGEN_SCALAR_INT8},
    {4, SPVGEN_SCALAR_INT16},
    {5, SPVGEN_SCALAR_INT32},
    {6, SPVGEN_SCALAR_INT64},
    {7, SPVGEN_SCALAR_UINT8},
    {8, SPVGEN_SCALAR_UINT16},
    {9, SPVGEN_SCALAR_UINT32},
    {10, SPVGEN_SCALAR_UINT64},
    {1000141000, SPVGEN_SCALAR_BFLOAT16},
    {1000491002, SPVGEN_SCALAR_FLOAT8_E4M3},
    {1000491003, SPVGEN_SCALAR_FLOAT8_E5M2},
};

spvgen_scalar spvk_component_scalar(uint32_t component_type) {
    for (size_t i = 0; i < sizeof components / sizeof components[0]; i++) {
        if (components[i].type == component_type) {
            return components[i].scalar;
        }
    }
    return SPVGEN_SCALAR_NONE;
}

// `at` is at the separator before the first number.
static MatrixProduct read_product(const char *at) {
    MatrixProduct product = {.scope = SpvScopeSubgroup};
    uint32_t *const sides[] = {&product.m, &product.n, &product.k};
    for (size_t i = 0; i < 3 && *at != '\0'; i++) {
        *sides[i] = (uint32_t)strtoul(++at, NULL, 10);
        at += strspn(at, "0123456789");
    }
    for (size_t role = 0; role < 4 && *at == ','; role++) {
        const size_t length = strcspn(++at, ", ");
        product.types[role] = UINT32_MAX;
        for (size_t i = 0; i < sizeof components / sizeof components[0]; i++) {
            const char *name = spvgen_scalar_name(components[i].scalar);
            if (strlen(name) == length && strncmp(at, name, length) == 0) {
                product.types[role] = components[i].type;
            }
        }
        at += length;
    }
    product.saturates = *at == ',';
    return product;
}

size_t spvk_profile_products(const char *words, MatrixProduct *products, size_t room) {
    size_t count = 0;
    for (const char *at = words; (at = strstr(at, " product:")) != NULL; count++) {
        at = strchr(at, ':');
        if (count < room) {
            products[count] = read_product(at);
        }
    }
    return count;
}

bool spvk_profile_has_extension(const DeviceProfile *profile, const char *name) {
    const char *all = profile->extensions;
    const size_t length = strlen(name);
    for (const char *at = all; length > 0 && (at = strstr(at, name)) != NULL; at += length) {
        if ((at == all || at[-1] == ' ') && (at[length] == ' ' || at[length] == '\0')) {
            return true;
        }
    }
    return false;
}
