#include "canvas.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <volk.c> // NOLINT(bugprone-suspicious-include): volk is meant to be compiled in

#define CANVAS_FORMAT VK_FORMAT_R8G8B8A8_UNORM

static const VkRect2D whole = {.extent = {CANVAS_SIZE, CANVAS_SIZE}};

void canvas_check(VkResult result, const char *call) {
    if (result < 0) {
        fprintf(stderr, "error: %s gave %d\n", call, (int)result);
        exit(EXIT_FAILURE);
    }
}

// Takes the first device that can draw, and returns the family of its queue.
static uint32_t choose_adapter(Canvas *canvas) {
    VkPhysicalDevice adapters[16];
    uint32_t adapter_count = 16;
    CHECK(vkEnumeratePhysicalDevices(canvas->instance, &adapter_count, adapters));
    for (uint32_t i = 0; i < adapter_count; i++) {
        VkQueueFamilyProperties families[16];
        uint32_t family_count = 16;
        vkGetPhysicalDeviceQueueFamilyProperties(adapters[i], &family_count, families);
        for (uint32_t family = 0; family < family_count; family++) {
            if (families[family].queueFlags & VK_QUEUE_GRAPHICS_BIT) {
                canvas->adapter = adapters[i];
                return family;
            }
        }
    }
    fprintf(stderr, "error: no Vulkan device can draw\n");
    exit(EXIT_FAILURE);
}

static void open_device(Canvas *canvas) {
    CHECK(volkInitialize());
    const VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                           .apiVersion = VK_API_VERSION_1_1};
    const VkInstanceCreateInfo instance = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                           .pApplicationInfo = &application};
    CHECK(vkCreateInstance(&instance, NULL, &canvas->instance));
    volkLoadInstance(canvas->instance);

    const uint32_t family = choose_adapter(canvas);
    const float priority = 1;
    const VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                           .queueFamilyIndex = family,
                                           .queueCount = 1,
                                           .pQueuePriorities = &priority};
    const VkDeviceCreateInfo device = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                       .queueCreateInfoCount = 1,
                                       .pQueueCreateInfos = &queue};
    CHECK(vkCreateDevice(canvas->adapter, &device, NULL, &canvas->device));
    vkGetDeviceQueue(canvas->device, family, 0, &canvas->queue);

    const VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                          .queueFamilyIndex = family};
    CHECK(vkCreateCommandPool(canvas->device, &pool, NULL, &canvas->pool));
    const VkCommandBufferAllocateInfo commands = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
        .commandPool = canvas->pool,
        .commandBufferCount = 1};
    CHECK(vkAllocateCommandBuffers(canvas->device, &commands, &canvas->commands));
}

static VkDeviceMemory allocate(const Canvas *canvas, VkMemoryRequirements needs,
                               VkMemoryPropertyFlags flags) {
    VkPhysicalDeviceMemoryProperties types;
    vkGetPhysicalDeviceMemoryProperties(canvas->adapter, &types);
    VkMemoryAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                 .allocationSize = needs.size};
    // Vulkan promises a type for both of the requests that are made here.
    while (!(needs.memoryTypeBits >> info.memoryTypeIndex & 1) ||
           (types.memoryTypes[info.memoryTypeIndex].propertyFlags & flags) != flags) {
        info.memoryTypeIndex++;
    }
    VkDeviceMemory memory;
    CHECK(vkAllocateMemory(canvas->device, &info, NULL, &memory));
    return memory;
}

static void create_image(Canvas *canvas) {
    const VkImageCreateInfo image = {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                                     .imageType = VK_IMAGE_TYPE_2D,
                                     .format = CANVAS_FORMAT,
                                     .extent = {CANVAS_SIZE, CANVAS_SIZE, 1},
                                     .mipLevels = 1,
                                     .arrayLayers = 1,
                                     .samples = VK_SAMPLE_COUNT_1_BIT,
                                     .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT |
                                              VK_IMAGE_USAGE_TRANSFER_SRC_BIT};
    CHECK(vkCreateImage(canvas->device, &image, NULL, &canvas->image));
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(canvas->device, canvas->image, &needs);
    canvas->image_memory = allocate(canvas, needs, 0);
    CHECK(vkBindImageMemory(canvas->device, canvas->image, canvas->image_memory, 0));
    const VkImageViewCreateInfo view = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
        .image = canvas->image,
        .viewType = VK_IMAGE_VIEW_TYPE_2D,
        .format = CANVAS_FORMAT,
        .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
    CHECK(vkCreateImageView(canvas->device, &view, NULL, &canvas->view));
}

static void create_pass(Canvas *canvas) {
    const VkAttachmentDescription attachment = {.format = CANVAS_FORMAT,
                                                .samples = VK_SAMPLE_COUNT_1_BIT,
                                                .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
                                                .stencilLoadOp = VK_ATTACHMENT_LOAD_OP_DONT_CARE,
                                                .finalLayout =
                                                    VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL};
    const VkAttachmentReference colour = {0, VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL};
    const VkSubpassDescription subpass = {.colorAttachmentCount = 1, .pColorAttachments = &colour};
    const VkSubpassDependency then_copy = {.dstSubpass = VK_SUBPASS_EXTERNAL,
                                           .srcStageMask =
                                               VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT,
                                           .dstStageMask = VK_PIPELINE_STAGE_TRANSFER_BIT,
                                           .srcAccessMask = VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT,
                                           .dstAccessMask = VK_ACCESS_TRANSFER_READ_BIT};
    const VkRenderPassCreateInfo pass = {.sType = VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO,
                                         .attachmentCount = 1,
                                         .pAttachments = &attachment,
                                         .subpassCount = 1,
                                         .pSubpasses = &subpass,
                                         .dependencyCount = 1,
                                         .pDependencies = &then_copy};
    CHECK(vkCreateRenderPass(canvas->device, &pass, NULL, &canvas->pass));
    const VkFramebufferCreateInfo framebuffer = {.sType = VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO,
                                                 .renderPass = canvas->pass,
                                                 .attachmentCount = 1,
                                                 .pAttachments = &canvas->view,
                                                 .width = CANVAS_SIZE,
                                                 .height = CANVAS_SIZE,
                                                 .layers = 1};
    CHECK(vkCreateFramebuffer(canvas->device, &framebuffer, NULL, &canvas->framebuffer));
}

void canvas_open(Canvas *canvas) {
    *canvas = (Canvas){0};
    open_device(canvas);
    create_image(canvas);
    create_pass(canvas);
    const VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    CHECK(vkBeginCommandBuffer(canvas->commands, &begin));
    const VkClearValue black = {.color.float32 = {0, 0, 0, 1}};
    const VkRenderPassBeginInfo pass = {.sType = VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO,
                                        .renderPass = canvas->pass,
                                        .framebuffer = canvas->framebuffer,
                                        .renderArea = whole,
                                        .clearValueCount = 1,
                                        .pClearValues = &black};
    vkCmdBeginRenderPass(canvas->commands, &pass, VK_SUBPASS_CONTENTS_INLINE);
}

static void *create_mapped_buffer(Canvas *canvas, size_t size, VkBuffer *buffer) {
    const VkBufferCreateInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                     .size = size,
                                     .usage = VK_BUFFER_USAGE_VERTEX_BUFFER_BIT |
                                              VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
                                              VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    CHECK(canvas->buffer_count < CANVAS_MAX_BUFFERS ? VK_SUCCESS : VK_ERROR_TOO_MANY_OBJECTS);
    CHECK(vkCreateBuffer(canvas->device, &info, NULL, buffer));
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(canvas->device, *buffer, &needs);
    VkDeviceMemory memory = allocate(
        canvas, needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
    canvas->buffers[canvas->buffer_count] = *buffer;
    canvas->memories[canvas->buffer_count++] = memory;
    void *mapped;
    CHECK(vkBindBufferMemory(canvas->device, *buffer, memory, 0));
    CHECK(vkMapMemory(canvas->device, memory, 0, size, 0, &mapped));
    return mapped;
}

VkBuffer canvas_buffer(Canvas *canvas, const void *data, size_t size) {
    VkBuffer buffer;
    memcpy(create_mapped_buffer(canvas, size, &buffer), data, size);
    return buffer;
}

VkPipeline canvas_pipeline(const Canvas *canvas, VkGraphicsPipelineCreateInfo info) {
    const VkViewport viewport = {0, 0, CANVAS_SIZE, CANVAS_SIZE, 0, 1};
    const VkPipelineColorBlendAttachmentState all_channels = {.colorWriteMask = 0xF};
    info.sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO;
    info.renderPass = canvas->pass;
    info.pInputAssemblyState = &(VkPipelineInputAssemblyStateCreateInfo){
        .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
        .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
    info.pViewportState = &(VkPipelineViewportStateCreateInfo){
        .sType = VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO,
        .viewportCount = 1,
        .pViewports = &viewport,
        .scissorCount = 1,
        .pScissors = &whole};
    info.pRasterizationState = &(VkPipelineRasterizationStateCreateInfo){
        .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1};
    info.pMultisampleState = &(VkPipelineMultisampleStateCreateInfo){
        .sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
        .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT};
    info.pColorBlendState = &(VkPipelineColorBlendStateCreateInfo){
        .sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
        .attachmentCount = 1,
        .pAttachments = &all_channels};
    VkPipeline pipeline;
    CHECK(vkCreateGraphicsPipelines(canvas->device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
    return pipeline;
}

void canvas_save(Canvas *canvas, const char *path) {
    const size_t pixel_count = (size_t)CANVAS_SIZE * CANVAS_SIZE;
    VkBuffer buffer;
    const unsigned char *pixels = create_mapped_buffer(canvas, pixel_count * 4, &buffer);
    vkCmdEndRenderPass(canvas->commands);
    const VkBufferImageCopy copy = {.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                                    .imageExtent = {CANVAS_SIZE, CANVAS_SIZE, 1}};
    vkCmdCopyImageToBuffer(canvas->commands, canvas->image, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL,
                           buffer, 1, &copy);
    const VkMemoryBarrier to_host = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                                     .srcAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
                                     .dstAccessMask = VK_ACCESS_HOST_READ_BIT};
    vkCmdPipelineBarrier(canvas->commands, VK_PIPELINE_STAGE_TRANSFER_BIT,
                         VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &to_host, 0, NULL, 0, NULL);
    CHECK(vkEndCommandBuffer(canvas->commands));
    const VkSubmitInfo submit = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                                 .commandBufferCount = 1,
                                 .pCommandBuffers = &canvas->commands};
    CHECK(vkQueueSubmit(canvas->queue, 1, &submit, VK_NULL_HANDLE));
    CHECK(vkQueueWaitIdle(canvas->queue));

    FILE *file = fopen(path, "wb");
    if (file != NULL) {
        fprintf(file, "P6\n%d %d\n255\n", CANVAS_SIZE, CANVAS_SIZE);
        for (size_t i = 0; i < pixel_count; i++) {
            fwrite(&pixels[4 * i], 1, 3, file);
        }
    }
    if (file == NULL || ferror(file) || fclose(file) != 0) {
        perror(path);
        exit(EXIT_FAILURE);
    }
}

void canvas_close(Canvas *canvas) {
    for (uint32_t i = 0; i < canvas->buffer_count; i++) {
        vkDestroyBuffer(canvas->device, canvas->buffers[i], NULL);
        vkFreeMemory(canvas->device, canvas->memories[i], NULL);
    }
    vkDestroyCommandPool(canvas->device, canvas->pool, NULL);
    vkDestroyFramebuffer(canvas->device, canvas->framebuffer, NULL);
    vkDestroyRenderPass(canvas->device, canvas->pass, NULL);
    vkDestroyImageView(canvas->device, canvas->view, NULL);
    vkDestroyImage(canvas->device, canvas->image, NULL);
    vkFreeMemory(canvas->device, canvas->image_memory, NULL);
    vkDestroyDevice(canvas->device, NULL);
    vkDestroyInstance(canvas->instance, NULL);
}
