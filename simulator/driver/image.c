// Images, views and samplers. Every tiling and layout is the interpreter's: packed with no gaps.
#include "driver.h"

static SimImage layout_of(const VkImageCreateInfo *info) {
    return (SimImage){.format = info->format,
                      .extent = {info->extent.width, info->extent.height, info->extent.depth},
                      .levels = info->mipLevels,
                      .layers = info->arrayLayers};
}

static VkDeviceSize size_of(const SimImage *layout) {
    return sim_image_offset(layout, layout->levels, 0);
}

static VkResult create_image(VkDevice device, const VkImageCreateInfo *info,
                             const VkAllocationCallbacks *allocator, VkImage *image) {
    const SimImage layout = layout_of(info);
    if (sim_texel_size(info->format) == 0 || info->samples != VK_SAMPLE_COUNT_1_BIT) {
        report_error(NULL, NULL, "the simulator has no images of VkFormat %d with %d sample(s)",
                     (int)info->format, (int)info->samples);
        return VK_ERROR_UNKNOWN;
    }
    if (size_of(&layout) > SIM_MAX_BUFFER_SIZE) {
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    }
    return created(*image = duplicate(&(struct VkImage_T){NULL, layout}, sizeof **image));
}

static void destroy_image(VkDevice device, VkImage image, const VkAllocationCallbacks *allocator) {
    free(image);
}

static void get_needs(VkDevice device, VkImage image, VkMemoryRequirements *needs) {
    *needs = memory_needs(size_of(&image->layout));
}

static void get_needs2(VkDevice device, const VkImageMemoryRequirementsInfo2 *info,
                       VkMemoryRequirements2 *answer) {
    answer_needs(answer, size_of(&info->image->layout));
}

static void get_needs_early(VkDevice device, const VkDeviceImageMemoryRequirements *info,
                            VkMemoryRequirements2 *answer) {
    const SimImage layout = layout_of(info->pCreateInfo);
    answer_needs(answer, size_of(&layout));
}

static void list_sparse_needs(VkDevice device, VkImage image, uint32_t *count,
                              VkSparseImageMemoryRequirements *list) {
    *count = 0;
}

static void list_sparse_needs2(VkDevice device, const VkImageSparseMemoryRequirementsInfo2 *info,
                               uint32_t *count, VkSparseImageMemoryRequirements2 *list) {
    *count = 0;
}

static void list_sparse_needs_early(VkDevice device, const VkDeviceImageMemoryRequirements *info,
                                    uint32_t *count, VkSparseImageMemoryRequirements2 *list) {
    *count = 0;
}

static VkResult bind_image(VkDevice device, VkImage image, VkDeviceMemory memory,
                           VkDeviceSize offset) {
    image->memory = memory;
    image->layout.offset = offset;
    return VK_SUCCESS;
}

static VkResult bind_images(VkDevice device, uint32_t count, const VkBindImageMemoryInfo *infos) {
    for (uint32_t i = 0; i < count; i++) {
        (void)bind_image(device, infos[i].image, infos[i].memory, infos[i].memoryOffset);
    }
    return VK_SUCCESS;
}

VkImageSubresourceRange bounded_subresources(VkImage image, VkImageSubresourceRange range) {
    const SimImage *layout = &image->layout;
    const uint32_t levels =
        range.baseMipLevel < layout->levels ? layout->levels - range.baseMipLevel : 0;
    const uint32_t layers =
        range.baseArrayLayer < layout->layers ? layout->layers - range.baseArrayLayer : 0;
    range.levelCount = range.levelCount < levels ? range.levelCount : levels;
    range.layerCount = range.layerCount < layers ? range.layerCount : layers;
    return range;
}

Range image_range(VkImage image, uint32_t level, uint32_t first_layer, uint32_t layers) {
    const uint64_t start = sim_image_offset(&image->layout, level, first_layer);
    return (Range){image->memory, image->layout.offset + start,
                   sim_image_offset(&image->layout, level, first_layer + layers) - start};
}

static void get_layout(VkDevice device, VkImage image, const VkImageSubresource *part,
                       VkSubresourceLayout *layout) {
    const Range range = image_range(image, part->mipLevel, part->arrayLayer, 1);
    const VkDeviceSize row = (VkDeviceSize)sim_image_side(&image->layout, part->mipLevel, 0) *
                             sim_texel_size(image->layout.format);
    *layout = (VkSubresourceLayout){.offset = range.offset - image->layout.offset,
                                    .size = range.size,
                                    .rowPitch = row,
                                    .arrayPitch = range.size,
                                    .depthPitch =
                                        row * sim_image_side(&image->layout, part->mipLevel, 1)};
}

static VkResult create_view(VkDevice device, const VkImageViewCreateInfo *info,
                            const VkAllocationCallbacks *allocator, VkImageView *result) {
    VkImage image = info->image;
    const VkImageSubresourceRange part = bounded_subresources(image, info->subresourceRange);
    if (sim_texel_size(info->format) != sim_texel_size(image->layout.format) ||
        part.levelCount == 0 || part.layerCount == 0) {
        report_error(NULL, NULL, "the program makes a view that does not fit its image");
        return VK_ERROR_UNKNOWN;
    }
    const VkComponentMapping *order = &info->components;
    View view = {{image->memory, image->layout.offset, size_of(&image->layout)},
                 {image->layout,
                  part.baseMipLevel,
                  part.levelCount,
                  part.baseArrayLayer,
                  part.layerCount,
                  {order->r, order->g, order->b, order->a}}};
    view.texels.image.format = info->format;
    return created(*result = duplicate(&view, sizeof view));
}

static void destroy_view(VkDevice device, VkImageView view,
                         const VkAllocationCallbacks *allocator) {
    free(view);
}

static VkResult create_texel_view(VkDevice device, const VkBufferViewCreateInfo *info,
                                  const VkAllocationCallbacks *allocator, VkBufferView *result) {
    const Range range = buffer_range(info->buffer, info->offset, info->range);
    const uint32_t texel_size = sim_texel_size(info->format);
    if (texel_size == 0 || range.size < texel_size) {
        report_error(NULL, NULL, "the simulator cannot view that buffer as VkFormat %d",
                     (int)info->format);
        return VK_ERROR_UNKNOWN;
    }
    const SimImage row = {
        NULL, range.offset, info->format, {(uint32_t)(range.size / texel_size), 1, 1}, 1, 1};
    const View view = {range, {.image = row, .levels = 1, .layers = 1}};
    return created(*result = duplicate(&view, sizeof view));
}

static void destroy_texel_view(VkDevice device, VkBufferView view,
                               const VkAllocationCallbacks *allocator) {
    free(view);
}

static VkResult create_sampler(VkDevice device, const VkSamplerCreateInfo *info,
                               const VkAllocationCallbacks *allocator, VkSampler *sampler) {
    const SimSampler state = {
        .mag_filter = info->magFilter,
        .min_filter = info->minFilter,
        .mipmap_mode = info->mipmapMode,
        .address_modes = {info->addressModeU, info->addressModeV, info->addressModeW},
        .border_color = info->borderColor,
        .lod_bias = info->mipLodBias,
        .min_lod = info->minLod,
        .max_lod = info->maxLod,
        .unnormalised = info->unnormalizedCoordinates != VK_FALSE,
    };
    return created(*sampler = duplicate(&state, sizeof state));
}

static void destroy_sampler(VkDevice device, VkSampler sampler,
                            const VkAllocationCallbacks *allocator) {
    free(sampler);
}

const Entry image_entries[] = {
    ENTRY(BindImageMemory, bind_image),
    ENTRY(BindImageMemory2, bind_images),
    ENTRY(CreateBufferView, create_texel_view),
    ENTRY(CreateImage, create_image),
    ENTRY(CreateImageView, create_view),
    ENTRY(CreateSampler, create_sampler),
    ENTRY(DestroyBufferView, destroy_texel_view),
    ENTRY(DestroyImage, destroy_image),
    ENTRY(DestroyImageView, destroy_view),
    ENTRY(DestroySampler, destroy_sampler),
    ENTRY(GetDeviceImageMemoryRequirements, get_needs_early),
    ENTRY(GetDeviceImageSparseMemoryRequirements, list_sparse_needs_early),
    ENTRY(GetImageMemoryRequirements, get_needs),
    ENTRY(GetImageMemoryRequirements2, get_needs2),
    ENTRY(GetImageSparseMemoryRequirements, list_sparse_needs),
    ENTRY(GetImageSparseMemoryRequirements2, list_sparse_needs2),
    ENTRY(GetImageSubresourceLayout, get_layout),
    {0},
};
