// Images and samplers. Outside its own transfers an image is in the general layout, so one kind of
// barrier serves buffers and images alike.
#include "internal.h"

static const VkImageSubresourceRange whole_image = {
    .aspectMask = VK_IMAGE_ASPECT_COLOR_BIT, .levelCount = 1, .layerCount = 1};

const ImageFormat *spvk_image_format(spvgen_image_format format, spvgen_error *error) {
    if ((size_t)format >= IMAGE_FORMAT_COUNT) {
        spvk_report(error, SPVGEN_ERROR_INVALID, "%d is no image format", (int)format);
        return NULL;
    }
    return &spvk_image_formats[format];
}

VkFormatProperties spvk_format_properties(const spvgen_device *device, const ImageFormat *format) {
    VkFormatProperties offered;
    device->instance.vkGetPhysicalDeviceFormatProperties(device->adapter.handle,
                                                         (VkFormat)format->vulkan, &offered);
    return offered;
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
    VkFormatFeatureFlags offered =
        spvk_format_properties(device, image->format).optimalTilingFeatures;
    const VkFormatFeatureFlags transfers =
        VK_FORMAT_FEATURE_TRANSFER_SRC_BIT | VK_FORMAT_FEATURE_TRANSFER_DST_BIT;
    image->can_store = (offered & VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT) != 0;
    image->can_sample = (offered & VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT) != 0;
    image->can_interpolate = (offered & VK_FORMAT_FEATURE_SAMPLED_IMAGE_FILTER_LINEAR_BIT) != 0;
    return ((image->can_store || image->can_sample) && (offered & transfers) == transfers) ||
           FAIL(error, UNSUPPORTED, "the device lacks images of %s", image->format->name);
}

static bool create_handle(spvgen_image *image, spvgen_error *error) {
    spvgen_device *device = image->resource.device;
    Allocation *allocation = &image->resource.allocation;
    const VkImageCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
        .imageType = image->dimension == SPVGEN_IMAGE_3D ? VK_IMAGE_TYPE_3D : VK_IMAGE_TYPE_2D,
        .format = (VkFormat)image->format->vulkan,
        .extent = image->extent,
        .mipLevels = 1,
        .arrayLayers = 1,
        .samples = VK_SAMPLE_COUNT_1_BIT,
        .usage = (image->can_store ? VK_IMAGE_USAGE_STORAGE_BIT : 0) |
                 (image->can_sample ? VK_IMAGE_USAGE_SAMPLED_BIT : 0) |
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
                                        .format = (VkFormat)image->format->vulkan,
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

spvgen_image *spvgen_image_create_sized(spvgen_device *device, const spvgen_image_desc *given,
                                        size_t desc_size, spvgen_error *error) {
    spvgen_image_desc desc;
    if (!spvk_given(device, "device", error) || !spvk_given(given, "image's description", error) ||
        !READ_SIZED(spvgen_image_desc, &desc, given, desc_size, error)) {
        return NULL;
    }
    const ImageFormat *format = spvk_image_format(desc.format, error);
    spvgen_image *image =
        format != NULL ? spvk_resource_create(device, sizeof *image, destroy_handles, error) : NULL;
    if (image == NULL) {
        return NULL;
    }
    image->format = format;
    image->dimension = desc.depth > 0 ? SPVGEN_IMAGE_3D : SPVGEN_IMAGE_2D;
    image->extent = (VkExtent3D){desc.width, desc.height, desc.depth > 0 ? desc.depth : 1};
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

uint64_t spvgen_image_get_handle(const spvgen_image *image) {
    return image != NULL ? (uint64_t)image->handle : 0;
}

uint64_t spvgen_image_get_view(const spvgen_image *image) {
    return image != NULL ? (uint64_t)image->view : 0;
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
        if (batch == NULL ||
            (source != NULL &&
             !spvk_copy_to_memory(&staging->resource, 0, source + done, bytes, error))) {
            return false;
        }
        const VkImageLayout layout = source != NULL ? VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL
                                                    : VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL;
        change_layout(batch, image, VK_IMAGE_LAYOUT_GENERAL, layout);
        if (source != NULL) {
            device->vk.vkCmdCopyBufferToImage(batch->commands, staging->handle, image->handle,
                                              layout, 1, &piece);
        } else {
            device->vk.vkCmdCopyImageToBuffer(batch->commands, image->handle, layout,
                                              staging->handle, 1, &piece);
        }
        change_layout(batch, image, layout, VK_IMAGE_LAYOUT_GENERAL);
        if (!spvk_scratch_run(device, error) ||
            (target != NULL &&
             !spvk_copy_from_memory(&staging->resource, 0, target + done, bytes, error))) {
            return false;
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
