// Copies, fills and clears. A copy carries along which of its bytes were ever written.
#include "driver.h"

static SimBuffer reach_or_report(Range range) {
    const SimBuffer buffer = reach(range);
    if (buffer.memory == NULL && range.size > 0) {
        report_error(NULL, NULL, "a transfer uses memory that is freed, too small or not bound");
    }
    return buffer;
}

// Filling

typedef struct Fill {
    Range range;
    size_t pattern_size; // 0 makes the range unwritten
    unsigned char pattern[];
} Fill;

static bool run_fill(VkDevice device, const void *arguments) {
    const Fill *fill = arguments;
    const SimBuffer to = reach_or_report(fill->range);
    if (to.memory != NULL && fill->pattern_size == 0) {
        sim_memory_mark(to.memory, to.offset, to.size, false);
    } else if (to.memory != NULL) {
        sim_memory_fill(to.memory, to.offset, to.size, fill->pattern, fill->pattern_size);
    }
    return true;
}

static void record_fill(VkCommandBuffer buffer, Range range, const void *pattern, size_t size) {
    Fill *fill = record(buffer, run_fill, sizeof *fill + size);
    if (fill != NULL) {
        *fill = (Fill){range, size};
        memcpy(fill->pattern, pattern, size);
    }
}

static void fill_buffer(VkCommandBuffer buffer, VkBuffer to, VkDeviceSize offset, VkDeviceSize size,
                        uint32_t word) {
    Range range = buffer_range(to, offset, size);
    range.size -= range.size % sizeof word;
    record_fill(buffer, range, &word, sizeof word);
}

static void update_buffer(VkCommandBuffer buffer, VkBuffer to, VkDeviceSize offset,
                          VkDeviceSize size, const void *data) {
    record_fill(buffer, buffer_range(to, offset, size), data, size);
}

static void fill_image(VkCommandBuffer buffer, VkImage image, VkImageSubresourceRange part,
                       const void *texel, size_t size) {
    part = bounded_subresources(image, part);
    for (uint32_t i = 0; i < part.levelCount; i++) {
        record_fill(buffer,
                    image_range(image, part.baseMipLevel + i, part.baseArrayLayer, part.layerCount),
                    texel, size);
    }
}

void record_discard(VkCommandBuffer buffer, VkImage image, VkImageSubresourceRange subresources) {
    fill_image(buffer, image, subresources, "", 0);
}

static void clear_image(VkCommandBuffer buffer, VkImage image, VkImageLayout layout,
                        const VkClearColorValue *colour, uint32_t count,
                        const VkImageSubresourceRange *parts) {
    uint32_t texel[4];
    sim_texel_encode(image->layout.format, colour->uint32, texel);
    for (uint32_t i = 0; i < count; i++) {
        fill_image(buffer, image, parts[i], texel, sim_texel_size(image->layout.format));
    }
}

// Copying. Every copy is of a box: some slices of some rows of some bytes. The slices of an image
// are its depth or its layers, since it never has both.

typedef struct Side {
    Range range; // from the box's first byte to its last
    VkDeviceSize row_pitch, slice_pitch;
} Side;

typedef struct Box {
    VkDeviceSize bytes, rows, slices;
} Box;

typedef struct Copy {
    Side to, from;
    Box box;
} Copy;

static bool run_copy(VkDevice device, const void *arguments) {
    const Copy *copy = arguments;
    const SimBuffer to = reach_or_report(copy->to.range);
    const SimBuffer from = reach_or_report(copy->from.range);
    for (VkDeviceSize z = 0; to.memory != NULL && from.memory != NULL && z < copy->box.slices;
         z++) {
        for (VkDeviceSize y = 0; y < copy->box.rows; y++) {
            sim_memory_copy(
                to.memory, to.offset + z * copy->to.slice_pitch + y * copy->to.row_pitch,
                from.memory, from.offset + z * copy->from.slice_pitch + y * copy->from.row_pitch,
                copy->box.bytes);
        }
    }
    return true;
}

static VkDeviceSize span(Side side, Box box) {
    return box.bytes == 0 || box.rows == 0 || box.slices == 0
               ? 0
               : (box.slices - 1) * side.slice_pitch + (box.rows - 1) * side.row_pitch + box.bytes;
}

static Box box_of(VkImage image, VkImageSubresourceLayers part, VkExtent3D extent) {
    return (Box){(VkDeviceSize)extent.width * sim_texel_size(image->layout.format), extent.height,
                 extent.depth > part.layerCount ? extent.depth : part.layerCount};
}

static Side image_side(VkImage image, VkImageSubresourceLayers part, VkOffset3D at, Box box) {
    const SimImage *layout = &image->layout;
    const uint32_t level = part.mipLevel;
    const VkDeviceSize x = (VkDeviceSize)(uint32_t)at.x * sim_texel_size(layout->format);
    const VkDeviceSize y = (uint32_t)at.y;
    const VkDeviceSize z = (VkDeviceSize)(uint32_t)at.z + part.baseArrayLayer;
    const VkDeviceSize height = sim_image_side(layout, level, 1);
    Side side = {.row_pitch = (VkDeviceSize)sim_image_side(layout, level, 0) *
                              sim_texel_size(layout->format)};
    side.slice_pitch = side.row_pitch * height;
    if (level >= layout->levels || x + box.bytes > side.row_pitch || y + box.rows > height ||
        z + box.slices > (VkDeviceSize)sim_image_side(layout, level, 2) * layout->layers) {
        report_error(NULL, NULL, "the program copies a region that lies outside its image");
        return side;
    }
    side.range = image_range(image, level, 0, 0);
    side.range.offset += z * side.slice_pitch + y * side.row_pitch + x;
    side.range.size = span(side, box);
    return side;
}

static void copy_texels(VkCommandBuffer buffer, VkBuffer linear, VkImage image,
                        const VkBufferImageCopy *region, bool to_image) {
    const Box box = box_of(image, region->imageSubresource, region->imageExtent);
    Side rows = {.row_pitch = region->bufferRowLength != 0
                                  ? (VkDeviceSize)region->bufferRowLength *
                                        sim_texel_size(image->layout.format)
                                  : box.bytes};
    rows.slice_pitch =
        rows.row_pitch * (region->bufferImageHeight != 0 ? region->bufferImageHeight : box.rows);
    rows.range = buffer_range(linear, region->bufferOffset, span(rows, box));
    const Side texels = image_side(image, region->imageSubresource, region->imageOffset, box);
    RECORD(buffer, run_copy, Copy, to_image ? texels : rows, to_image ? rows : texels, box);
}

static void copy_buffer(VkCommandBuffer buffer, VkBuffer from, VkBuffer to, uint32_t count,
                        const VkBufferCopy *regions) {
    for (const VkBufferCopy *at = regions; at < regions + count; at++) {
        RECORD(buffer, run_copy, Copy, {.range = buffer_range(to, at->dstOffset, at->size)},
               {.range = buffer_range(from, at->srcOffset, at->size)}, {at->size, 1, 1});
    }
}

static void copy_image(VkCommandBuffer buffer, VkImage from, VkImageLayout from_layout, VkImage to,
                       VkImageLayout to_layout, uint32_t count, const VkImageCopy *regions) {
    for (const VkImageCopy *at = regions; at < regions + count; at++) {
        const Box box = box_of(from, at->srcSubresource, at->extent);
        RECORD(buffer, run_copy, Copy, image_side(to, at->dstSubresource, at->dstOffset, box),
               image_side(from, at->srcSubresource, at->srcOffset, box), box);
    }
}

static void copy_to_image(VkCommandBuffer buffer, VkBuffer from, VkImage to, VkImageLayout layout,
                          uint32_t count, const VkBufferImageCopy *regions) {
    for (uint32_t i = 0; i < count; i++) {
        copy_texels(buffer, from, to, &regions[i], true);
    }
}

static void copy_from_image(VkCommandBuffer buffer, VkImage from, VkImageLayout layout, VkBuffer to,
                            uint32_t count, const VkBufferImageCopy *regions) {
    for (uint32_t i = 0; i < count; i++) {
        copy_texels(buffer, to, from, &regions[i], false);
    }
}

// Each region of Vulkan 1.3 is the older one after an sType and a pNext.
#define FIRST_FORM(region) ((const void *)((const VkBaseInStructure *)&(region) + 1))

static void copy_buffer2(VkCommandBuffer buffer, const VkCopyBufferInfo2 *info) {
    for (uint32_t i = 0; i < info->regionCount; i++) {
        copy_buffer(buffer, info->srcBuffer, info->dstBuffer, 1, FIRST_FORM(info->pRegions[i]));
    }
}

static void copy_image2(VkCommandBuffer buffer, const VkCopyImageInfo2 *info) {
    for (uint32_t i = 0; i < info->regionCount; i++) {
        copy_image(buffer, info->srcImage, info->srcImageLayout, info->dstImage,
                   info->dstImageLayout, 1, FIRST_FORM(info->pRegions[i]));
    }
}

static void copy_to_image2(VkCommandBuffer buffer, const VkCopyBufferToImageInfo2 *info) {
    for (uint32_t i = 0; i < info->regionCount; i++) {
        copy_texels(buffer, info->srcBuffer, info->dstImage, FIRST_FORM(info->pRegions[i]), true);
    }
}

static void copy_from_image2(VkCommandBuffer buffer, const VkCopyImageToBufferInfo2 *info) {
    for (uint32_t i = 0; i < info->regionCount; i++) {
        copy_texels(buffer, info->dstBuffer, info->srcImage, FIRST_FORM(info->pRegions[i]), false);
    }
}

const Entry transfer_entries[] = {
    ENTRY(CmdClearColorImage, clear_image),
    ENTRY(CmdCopyBuffer, copy_buffer),
    ENTRY(CmdCopyBuffer2, copy_buffer2),
    ENTRY(CmdCopyBufferToImage, copy_to_image),
    ENTRY(CmdCopyBufferToImage2, copy_to_image2),
    ENTRY(CmdCopyImage, copy_image),
    ENTRY(CmdCopyImage2, copy_image2),
    ENTRY(CmdCopyImageToBuffer, copy_from_image),
    ENTRY(CmdCopyImageToBuffer2, copy_from_image2),
    ENTRY(CmdFillBuffer, fill_buffer),
    ENTRY(CmdUpdateBuffer, update_buffer),
    {0},
};
