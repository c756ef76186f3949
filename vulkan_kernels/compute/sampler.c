#include "internal.h"

static bool create_sampler(const spvgen_device *device, const spvgen_sampler_desc *desc,
                           VkBorderColor border, VkSampler *sampler, spvgen_error *error) {
    static const VkSamplerAddressMode modes[] = {
        [SPVGEN_CLAMP_TO_EDGE] = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE,
        [SPVGEN_CLAMP_TO_ZERO] = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER,
        [SPVGEN_REPEAT] = VK_SAMPLER_ADDRESS_MODE_REPEAT,
        [SPVGEN_MIRRORED_REPEAT] = VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT};
    const VkFilter filter = desc->linear ? VK_FILTER_LINEAR : VK_FILTER_NEAREST;
    const VkSamplerCreateInfo info = {.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
                                      .magFilter = filter,
                                      .minFilter = filter,
                                      .addressModeU = modes[desc->address_mode],
                                      .addressModeV = modes[desc->address_mode],
                                      .addressModeW = modes[desc->address_mode],
                                      .borderColor = border};
    return spvk_check(device->vk.vkCreateSampler(device->handle, &info, NULL, sampler),
                      "create a sampler", error);
}

static spvgen_sampler *get(spvgen_device *device, const spvgen_sampler_desc *desc,
                           spvgen_error *error) {
    if ((size_t)desc->address_mode >= COUNT_OF(device->samplers[0])) {
        spvk_report(error, SPVGEN_ERROR_INVALID, "%d is no address mode", (int)desc->address_mode);
        return NULL;
    }
    spvgen_sampler *sampler = &device->samplers[desc->linear ? 1 : 0][desc->address_mode];
    if (sampler->device != NULL) {
        return sampler;
    }
    if (!create_sampler(device, desc, VK_BORDER_COLOR_FLOAT_TRANSPARENT_BLACK, &sampler->for_floats,
                        error)) {
        return NULL;
    }
    if (!create_sampler(device, desc, VK_BORDER_COLOR_INT_TRANSPARENT_BLACK, &sampler->for_integers,
                        error)) {
        device->vk.vkDestroySampler(device->handle, sampler->for_floats, NULL);
        return NULL;
    }
    sampler->device = device;
    sampler->linear = desc->linear;
    return sampler;
}

spvgen_sampler *spvgen_sampler_get_sized(spvgen_device *device, const spvgen_sampler_desc *given,
                                         size_t desc_size, spvgen_error *error) {
    spvgen_sampler_desc desc;
    return spvk_given(device, "device", error) &&
                   spvk_given(given, "sampler's description", error) &&
                   READ_SIZED(spvgen_sampler_desc, &desc, given, desc_size, error)
               ? get(device, &desc, error)
               : NULL;
}

void spvk_samplers_destroy(spvgen_device *device) {
    for (size_t filter = 0; filter < COUNT_OF(device->samplers); filter++) {
        for (size_t mode = 0; mode < COUNT_OF(device->samplers[0]); mode++) {
            const spvgen_sampler *sampler = &device->samplers[filter][mode];
            if (sampler->device != NULL) {
                device->vk.vkDestroySampler(device->handle, sampler->for_floats, NULL);
                device->vk.vkDestroySampler(device->handle, sampler->for_integers, NULL);
            }
        }
    }
}
