// Images and samplers. Outside its own transfers an image is in the general layout, so one kind of
// barrier serves buffers and images alike.
#include "internal.h"

static const ImageFormat formats[] = {
    [SPVGEN_RGBA32F] = {"rgba32f", VK_FORMAT_R32G32B32A32_SFLOAT, 16, SPVGEN_SCALAR_FLOAT32},
    [SPVGEN_RGBA16F] = {"rgba16f", VK_FORMAT_R16G16B16A16_SFLOAT, 8, SPVGEN_SCALAR_FLOAT32},
    [SPVGEN_RGBA32I] = {"rgba32i", VK_FORMAT_R32G32B32A32_SINT, 16, SPVGEN_SCALAR_INT32},
    [SPVGEN_RGBA16I] = {"rgba16i", VK_FORMAT_R16G16B16A16_SINT, 8, SPVGEN_SCALAR_INT32},
    [SPVGEN_RGBA8I] = {"rgba8i", VK_FORMAT_R8G8B8A8_SINT, 4, SPVGEN_SCALAR_INT32},
    [SPVGEN_RGBA32UI] = {"rgba32ui", VK_FORMAT_R32G32B32A32_UINT, 16, SPVGEN_SCALAR_UINT32},
    [SPVGEN_RGBA16UI] = {"rgba16ui", VK_FORMAT_R16G16B16A16_UINT, 8, SPVGEN_SCALAR_UINT32},
    [SPVGEN_RGBA8UI] = {"rgba8ui", VK_FORMAT_R8G8B8A8_UINT, 4, SPVGEN_SCALAR_UINT32},
    [SPVGEN_RGBA8] = {"rgba8", VK_FORMAT_R8G8B8A8_UNORM, 4, SPVGEN_SCALAR_FLOAT32},
    [SPVGEN_R32F] = {"r32f", VK_FORMAT_R32_SFLOAT, 4, SPVGEN_SCALAR_FLOAT32},
    [SPVGEN_R32I] = {"r32i", VK_FORMAT_R32_SINT, 4, SPVGEN_SCALAR_INT32},
    [SPVGEN_R32UI] = {"r32ui", VK_FORMAT_R32_UINT, 4, SPVGEN_SCALAR_UINT32},
};

static const VkImageSubresourceRange whole_image = {
    .aspectMask = VK_IMAGE_ASPECT_COLOR_BIT, .levelCount = 1, .layerCount = 1};

const char *spvk_format_name(VkFormat format) {
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (formats[i].format == format) {
            return formats[i].name;
        }
    }
    return "a format that the backend lacks";
}

static void destroy_handles(Resource *resource) {
    const spvgen_device *device = resource->device;
    const spvgen_image *image = (spvgen_image *)resource;
    device->vk.vkDestroyImageView(device->handle, image->view, NULL);
    device->vk.vkDestroyImage(device->handle, image->handle, NULL);
}

static uint64_t byte_size(const spvgen_image *image) {
    VkExtent3D extent = image->extent;
    return (uint64_t)extent.width * extent.height * extent.depth * image->format->texel_size;
}

static bool check_image(spvgen_image *image, spvgen_error *error) {
    const spvgen_device *device = image->resource.device;
    const VkPhysicalDeviceLimits *limits = &device->adapter.properties.limits;
    VkExtent3D extent = image->extent;
    uint32_t most = image->dimension == SPVGEN_IMAGE_3D ? limits->maxImageDimension3D
                                                        : limits->maxImageDimension2D;
    if (extent.width == 0 || extent.height == 0) {
        return FAIL(error, INVALID, "an image's width and height cannot be 0");
    }
    if (extent.width > most || extent.height > most || extent.depth > most) {
        return FAIL(error, LIMIT,
                    "an image of %u x %u x %u is past the device's maxImageDimension%dD of %u",
                    extent.width, extent.height, extent.depth, (int)image->dimension, most);
    }
    if (byte_size(image) > device->adapter.max_allocation) {
        return FAIL(error, LIMIT,
                    "an image of %" PRIu64 " bytes is past the device's maxMemoryAllocationSize of "
                    "%" PRIu64,
                    byte_size(image), device->adapter.max_allocation);
    }
    // Vulkan requires storage, sampling and transfers of every format above, but not filtering.
    VkFormatProperties offered;
    device->instance.vkGetPhysicalDeviceFormatProperties(device->adapter.handle,
                                                         image->format->format, &offered);
    image->can_interpolate =
        (offered.optimalTilingFeatures & VK_FORMAT_FEATURE_SAMPLED_IMAGE_FILTER_LINEAR_BIT) != 0;
    return true;
}

static bool create_handle(spvgen_image *image, spvgen_error *error) {
    spvgen_device *device = image->resource.device;
    Allocation *allocation = &image->resource.allocation;
    const VkImageCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
        .imageType = image->dimension == SPVGEN_IMAGE_3D ? VK_IMAGE_TYPE_3D : VK_IMAGE_TYPE_2D,
        .format = image->format->format,
        .extent = image->extent,
        .mipLevels = 1,
        .arrayLayers = 1,
        .samples = VK_SAMPLE_COUNT_1_BIT,
        .usage = VK_IMAGE_USAGE_STORAGE_BIT | VK_IMAGE_USAGE_SAMPLED_BIT |
                 VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT};
    VkImage handle = VK_NULL_HANDLE;
    if (!spvk_check(device->vk.vkCreateImage(device->handle, &info, NULL, &handle),
                    "create an image", error)) {
        return false;
    }
    image->handle = handle;
    VkMemoryRequirements needs;
    device->vk.vkGetImageMemoryRequirements(device->handle, handle, &needs);
    return spvk_allocate(device, &needs, MEMORY_IMAGE, allocation, error) &&
           spvk_check(device->vk.vkBindImageMemory(device->handle, handle, allocation->memory,
                                                   allocation->offset),
                      "bind an image's memory", error);
}

static bool create_view(spvgen_image *image, spvgen_error *error) {
    const spvgen_device *device = image->resource.device;
    const VkImageViewCreateInfo info = {.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                        .image = image->handle,
                                        .viewType = image->dimension == SPVGEN_IMAGE_3D
                                                        ? VK_IMAGE_VIEW_TYPE_3D
                                                        : VK_IMAGE_VIEW_TYPE_2D,
                                        .format = image->format->format,
                                        .subresourceRange = whole_image};
    VkImageView view = VK_NULL_HANDLE;
    if (!spvk_check(device->vk.vkCreateImageView(device->handle, &info, NULL, &view),
                    "create an image view", error)) {
        return false;
    }
    image->view = view;
    return true;
}

static void change_layout(const spvgen_batch *batch, const spvgen_image *image, VkImageLayout from,
                          VkImageLayout to) {
    const VkImageMemoryBarrier barrier = {.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                          .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                                          .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT |
                                                           VK_ACCESS_MEMORY_WRITE_BIT,
                                          .oldLayout = from,
                                          .newLayout = to,
                                          .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                          .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                          .image = image->handle,
                                          .subresourceRange = whole_image};
    batch->device->vk.vkCmdPipelineBarrier(batch->commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                                           VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, NULL, 0, NULL,
                                           1, &barrier);
}

static bool enter_general_layout(const spvgen_image *image, spvgen_error *error) {
    const spvgen_batch *batch = spvk_scratch_open(image->resource.device, error);
    if (batch == NULL) {
        return false;
    }
    change_layout(batch, image, VK_IMAGE_LAYOUT_UNDEFINED, VK_IMAGE_LAYOUT_GENERAL);
    return spvk_scratch_run(batch->device, error);
}

spvgen_image *spvgen_image_create(spvgen_device *device, const spvgen_image_desc *desc,
                                  spvgen_error *error) {
    if (!spvk_given(device, "device", error) || !spvk_given(desc, "image's description", error)) {
        return NULL;
    }
    if ((size_t)desc->format >= COUNT_OF(formats)) {
        spvk_report(error, SPVGEN_ERROR_INVALID, "%d is no image format", (int)desc->format);
        return NULL;
    }
    spvgen_image *image = spvk_resource_create(device, sizeof *image, destroy_handles, error);
    if (image == NULL) {
        return NULL;
    }
    image->format = &formats[desc->format];
    image->dimension = desc->depth > 0 ? SPVGEN_IMAGE_3D : SPVGEN_IMAGE_2D;
    image->extent = (VkExtent3D){desc->width, desc->height, desc->depth > 0 ? desc->depth : 1};
    if (!check_image(image, error) || !create_handle(image, error) || !create_view(image, error) ||
        !enter_general_layout(image, error)) {
        spvgen_image_destroy(image);
        return NULL;
    }
    return image;
}

void spvgen_image_destroy(spvgen_image *image) {
    if (image != NULL) {
        spvk_resource_release(&image->resource);
    }
}

// As much as fits in the staging buffer from row number `row` on: whole slices, or rows of one.
static VkBufferImageCopy next_piece(const spvgen_image *image, size_t row) {
    VkExtent3D extent = image->extent;
    uint32_t y = (uint32_t)(row % extent.height);
    uint32_t z = (uint32_t)(row / extent.height);
    uint32_t rows = (uint32_t)(STAGING_PIECE / ((size_t)extent.width * image->format->texel_size));
    uint32_t slices = rows > extent.height ? rows / extent.height : 1;
    return (VkBufferImageCopy){
        .imageSubresource = {.aspectMask = VK_IMAGE_ASPECT_COLOR_BIT, .layerCount = 1},
        .imageOffset = {0, (int32_t)y, (int32_t)z},
        .imageExtent = {extent.width, rows < extent.height - y ? rows : extent.height - y,
                        slices < extent.depth - z ? slices : extent.depth - z}};
}

// Exactly one of `source` and `target` is set.
static bool transfer(spvgen_image *image, const unsigned char *source, unsigned char *target,
                     size_t size, spvgen_error *error) {
    spvgen_device *device = image->resource.device;
    size_t row_size = (size_t)image->extent.width * image->format->texel_size;
    for (size_t done = 0; done < size;) {
        const VkBufferImageCopy piece = next_piece(image, done / row_size);
        size_t bytes = row_size * piece.imageExtent.height * piece.imageExtent.depth;
        const spvgen_buffer *staging = spvk_staging_buffer(device, bytes, error);
        const spvgen_batch *batch = staging != NULL ? spvk_scratch_open(device, error) : NULL;
        if (batch == NULL) {
            return false;
        }
        const VkImageLayout layout = source != NULL ? VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL
                                                    : VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL;
        change_layout(batch, image, VK_IMAGE_LAYOUT_GENERAL, layout);
        if (source != NULL) {
            memcpy(staging->resource.allocation.mapped, source + done, bytes);
            device->vk.vkCmdCopyBufferToImage(batch->commands, staging->handle, image->handle,
                                              layout, 1, &piece);
        } else {
            device->vk.vkCmdCopyImageToBuffer(batch->commands, image->handle, layout,
                                              staging->handle, 1, &piece);
        }
        change_layout(batch, image, layout, VK_IMAGE_LAYOUT_GENERAL);
        if (!spvk_scratch_run(device, error)) {
            return false;
        }
        if (target != NULL) {
            memcpy(target + done, staging->resource.allocation.mapped, bytes);
        }
        device->stats.bytes_staged += bytes;
        done += bytes;
    }
    return true;
}

static bool check_transfer(const spvgen_image *image, const void *data, size_t size,
                           spvgen_error *error) {
    return spvk_given(image, "image", error) && spvk_given(data, "data", error) &&
           (size == byte_size(image) ||
            FAIL(error, INVALID, "the image holds %" PRIu64 " bytes, not %zu", byte_size(image),
                 size));
}

bool spvgen_image_write(spvgen_image *image, const void *data, size_t size, spvgen_error *error) {
    return check_transfer(image, data, size, error) && transfer(image, data, NULL, size, error);
}

bool spvgen_image_read(spvgen_image *image, void *data, size_t size, spvgen_error *error) {
    return check_transfer(image, data, size, error) && transfer(image, NULL, data, size, error);
}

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

spvgen_sampler *spvgen_sampler_get(spvgen_device *device, const spvgen_sampler_desc *desc,
                                   spvgen_error *error) {
    if (!spvk_given(device, "device", error) || !spvk_given(desc, "sampler's description", error)) {
        return NULL;
    }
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
