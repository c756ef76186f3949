// Runs a job on a Vulkan device, with nothing of ours between the module and the driver.
#include "job.h"

#include "spirv/feature_chain.h"

#define VOLK_IMPLEMENTATION
#include <volk.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(call) job_check((call) == VK_SUCCESS, #call)
#define INFO(type) .sType = VK_STRUCTURE_TYPE_##type

static VkInstance instance;
static VkPhysicalDevice adapter;
static VkDevice device;
static VkQueue queue;
static VkCommandPool command_pool;
static FeatureSet features;

static void choose_adapter(void) {
    CHECK(volkInitialize());
    VkApplicationInfo application = {INFO(APPLICATION_INFO), .apiVersion = VK_API_VERSION_1_3};
    CHECK(vkCreateInstance(
        &(VkInstanceCreateInfo){INFO(INSTANCE_CREATE_INFO), .pApplicationInfo = &application}, NULL,
        &instance));
    volkLoadInstance(instance);
    VkPhysicalDevice adapters[16];
    uint32_t count = 16;
    CHECK(vkEnumeratePhysicalDevices(instance, &count, adapters));
    const char *wanted = getenv("SPVGEN_DEVICE");
    while (count-- > 0) {
        VkPhysicalDeviceProperties properties;
        vkGetPhysicalDeviceProperties(adapters[count], &properties);
        adapter = strstr(properties.deviceName, wanted != NULL ? wanted : "llvmpipe") != NULL
                      ? adapters[count]
                      : adapter;
    }
    job_check(adapter != VK_NULL_HANDLE, "finding the device");
}

// With all that both it and the interpreter have.
static void open_device(void) {
    enum { MAX_EXTENSIONS = 1024 };
    static VkExtensionProperties offered[MAX_EXTENSIONS];
    static const char *enabled[MAX_EXTENSIONS];
    if (device != VK_NULL_HANDLE) {
        return;
    }
    choose_adapter();
    uint32_t offered_count = MAX_EXTENSIONS;
    uint32_t enabled_count = 0;
    bool has_extension[EXTENSION_COUNT] = {false};
    CHECK(vkEnumerateDeviceExtensionProperties(adapter, NULL, &offered_count, offered));
    for (const char *const *name = sim_extensions; *name != NULL; name++) {
        for (uint32_t i = 0; i < offered_count; i++) {
            if (strcmp(offered[i].extensionName, *name) == 0) {
                enabled[enabled_count++] = *name;
                has_extension[spvk_find_extension(*name)] = true;
            }
        }
    }
    FeatureSet wanted = {{false}};
    for (const char *const *name = sim_features; *name != NULL; name++) {
        FeatureId id = spvk_find_feature(*name);
        job_check(id != NO_FEATURE, *name);
        ExtensionId extension = spvk_features[id].extensions[0];
        wanted.has[id] = spvk_features[id].core_minor <= 3 ||
                         (extension != NO_EXTENSION && has_extension[extension]);
    }
    static FeatureChain chain;
    spvk_chain_to_ask(&chain, &wanted, false);
    vkGetPhysicalDeviceFeatures2(adapter, (VkPhysicalDeviceFeatures2 *)chain.links);
    spvk_read_chain(chain.links, &features);
    spvk_chain_to_enable(&chain, &features);
    VkDeviceQueueCreateInfo queues = {INFO(DEVICE_QUEUE_CREATE_INFO), .queueCount = 1,
                                      .pQueuePriorities = &(float){1}};
    VkDeviceCreateInfo info = {INFO(DEVICE_CREATE_INFO),
                               .pNext = chain.links,
                               .queueCreateInfoCount = 1,
                               .pQueueCreateInfos = &queues,
                               .enabledExtensionCount = enabled_count,
                               .ppEnabledExtensionNames = enabled};
    CHECK(vkCreateDevice(adapter, &info, NULL, &device));
    vkGetDeviceQueue(device, 0, 0, &queue);
    CHECK(vkCreateCommandPool(device, &(VkCommandPoolCreateInfo){INFO(COMMAND_POOL_CREATE_INFO)},
                              NULL, &command_pool));
}

void describe_vulkan_device(void) {
    open_device();
    VkPhysicalDeviceSubgroupProperties subgroup = {INFO(PHYSICAL_DEVICE_SUBGROUP_PROPERTIES)};
    VkPhysicalDeviceProperties2 properties = {INFO(PHYSICAL_DEVICE_PROPERTIES_2),
                                              .pNext = &subgroup};
    vkGetPhysicalDeviceProperties2(adapter, &properties);
    printf("\"name\": \"%s\", \"subgroup\": %u, \"features\": [\"%s\"",
           properties.properties.deviceName, subgroup.subgroupSize,
           subgroup.supportedOperations & VK_SUBGROUP_FEATURE_CLUSTERED_BIT ? "clustered" : "");
    for (int id = 0; id < FEATURE_COUNT; id++) {
        if (features.has[id]) {
            printf(", \"%s\"", spvk_features[id].name);
        }
    }
    printf("]");
}

// An item on the device. An image goes in and out through the buffer.
typedef struct Copy {
    VkBuffer buffer;
    VkDeviceMemory memory, image_memory;
    void *mapped;
    VkBufferView texels;
    VkImage image;
    VkImageView view;
    VkSampler sampler;
} Copy;

static VkDeviceMemory allocate(VkMemoryRequirements needs, VkMemoryPropertyFlags flags) {
    VkPhysicalDeviceMemoryProperties properties;
    vkGetPhysicalDeviceMemoryProperties(adapter, &properties);
    VkMemoryAllocateFlagsInfo addressable = {INFO(MEMORY_ALLOCATE_FLAGS_INFO),
                                             .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    VkMemoryAllocateInfo info = {INFO(MEMORY_ALLOCATE_INFO), .pNext = &addressable,
                                 .allocationSize = needs.size};
    while (!(needs.memoryTypeBits >> info.memoryTypeIndex & 1) ||
           (properties.memoryTypes[info.memoryTypeIndex].propertyFlags & flags) != flags) {
        job_check(++info.memoryTypeIndex < properties.memoryTypeCount, "finding a type of memory");
    }
    VkDeviceMemory memory;
    CHECK(vkAllocateMemory(device, &info, NULL, &memory));
    return memory;
}

static void create_buffer(Copy *copy, SimBuffer source) {
    VkBufferCreateInfo info = {
        INFO(BUFFER_CREATE_INFO), .size = source.size,
        .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                 VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT |
                 VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT};
    CHECK(vkCreateBuffer(device, &info, NULL, &copy->buffer));
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(device, copy->buffer, &needs);
    copy->memory =
        allocate(needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
    CHECK(vkBindBufferMemory(device, copy->buffer, copy->memory, 0));
    CHECK(vkMapMemory(device, copy->memory, 0, VK_WHOLE_SIZE, 0, &copy->mapped));
    memcpy(copy->mapped, sim_memory_data(source.memory), (size_t)source.size);
}

static VkImageSubresourceRange all_of(const SimImage *image) {
    return (VkImageSubresourceRange){VK_IMAGE_ASPECT_COLOR_BIT, 0, image->levels, 0, image->layers};
}

static void create_image(Copy *copy, const Item *item) {
    const SimImage *image = &item->descriptor.view.image;
    VkImageCreateInfo info = {INFO(IMAGE_CREATE_INFO),
                              .imageType = (VkImageType)(item->view_type % 4),
                              .format = (VkFormat)image->format,
                              .extent = {image->extent[0], image->extent[1], image->extent[2]},
                              .mipLevels = image->levels,
                              .arrayLayers = image->layers,
                              .samples = VK_SAMPLE_COUNT_1_BIT,
                              .usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT |
                                       VK_IMAGE_USAGE_TRANSFER_DST_BIT |
                                       (item->kind == ITEM_IMAGE ? VK_IMAGE_USAGE_STORAGE_BIT
                                                                 : VK_IMAGE_USAGE_SAMPLED_BIT)};
    CHECK(vkCreateImage(device, &info, NULL, &copy->image));
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(device, copy->image, &needs);
    copy->image_memory = allocate(needs, 0);
    CHECK(vkBindImageMemory(device, copy->image, copy->image_memory, 0));
    VkImageViewCreateInfo view = {INFO(IMAGE_VIEW_CREATE_INFO), .image = copy->image,
                                  .viewType = (VkImageViewType)item->view_type,
                                  .format = info.format, .subresourceRange = all_of(image)};
    memcpy(&view.components, item->descriptor.view.swizzle, sizeof view.components);
    CHECK(vkCreateImageView(device, &view, NULL, &copy->view));
    const SimSampler *from = &item->descriptor.sampler;
    VkSamplerCreateInfo sampler = {INFO(SAMPLER_CREATE_INFO),
                                   .magFilter = (VkFilter)from->mag_filter,
                                   .minFilter = (VkFilter)from->min_filter,
                                   .mipmapMode = (VkSamplerMipmapMode)from->mipmap_mode,
                                   .addressModeU = (VkSamplerAddressMode)from->address_modes[0],
                                   .addressModeV = (VkSamplerAddressMode)from->address_modes[1],
                                   .addressModeW = (VkSamplerAddressMode)from->address_modes[2],
                                   .maxLod = from->max_lod,
                                   .borderColor = (VkBorderColor)from->border_color};
    CHECK(vkCreateSampler(device, &sampler, NULL, &copy->sampler));
}

static void create_copy(Job *job, const Item *item, Copy *copy, VkDescriptorSet set) {
    create_buffer(copy, item->descriptor.buffer);
    if (item->kind == ITEM_TEXELS) {
        VkBufferViewCreateInfo info = {INFO(BUFFER_VIEW_CREATE_INFO), .buffer = copy->buffer,
                                       .format = (VkFormat)item->descriptor.view.image.format,
                                       .range = VK_WHOLE_SIZE};
        CHECK(vkCreateBufferView(device, &info, NULL, &copy->texels));
    } else if (item->kind != ITEM_BUFFER) {
        create_image(copy, item);
    }
    if (item->is_addressed) {
        VkDeviceAddress address = vkGetBufferDeviceAddress(
            device,
            &(VkBufferDeviceAddressInfo){INFO(BUFFER_DEVICE_ADDRESS_INFO), .buffer = copy->buffer});
        memcpy(job->pushed + job->dispatch.push_constant_size, &address, sizeof address);
        job->dispatch.push_constant_size += sizeof address;
    }
    VkWriteDescriptorSet write = {
        INFO(WRITE_DESCRIPTOR_SET),
        .dstSet = set,
        .dstBinding = item->descriptor.binding,
        .dstArrayElement = item->descriptor.element,
        .descriptorCount = 1,
        .descriptorType = (VkDescriptorType)item->kind,
        .pImageInfo = &(VkDescriptorImageInfo){copy->sampler, copy->view, VK_IMAGE_LAYOUT_GENERAL},
        .pBufferInfo = &(VkDescriptorBufferInfo){copy->buffer, 0, VK_WHOLE_SIZE},
        .pTexelBufferView = &copy->texels};
    vkUpdateDescriptorSets(device, 1, &write, 0, NULL);
}

static void destroy_copy(const Copy *copy) {
    vkDestroySampler(device, copy->sampler, NULL);
    vkDestroyImageView(device, copy->view, NULL);
    vkDestroyImage(device, copy->image, NULL);
    vkDestroyBufferView(device, copy->texels, NULL);
    vkDestroyBuffer(device, copy->buffer, NULL);
    vkFreeMemory(device, copy->image_memory, NULL);
    vkFreeMemory(device, copy->memory, NULL);
}

static VkCommandBuffer begin_commands(void) {
    VkCommandBuffer commands;
    VkCommandBufferAllocateInfo info = {INFO(COMMAND_BUFFER_ALLOCATE_INFO),
                                        .commandPool = command_pool, .commandBufferCount = 1};
    CHECK(vkAllocateCommandBuffers(device, &info, &commands));
    CHECK(vkBeginCommandBuffer(commands,
                               &(VkCommandBufferBeginInfo){INFO(COMMAND_BUFFER_BEGIN_INFO)}));
    return commands;
}

static void finish_commands(VkCommandBuffer commands) {
    VkMemoryBarrier barrier = {INFO(MEMORY_BARRIER), .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                               .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT |
                                                VK_ACCESS_MEMORY_WRITE_BIT |
                                                VK_ACCESS_HOST_READ_BIT};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                         VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
                         &barrier, 0, NULL, 0, NULL);
    CHECK(vkEndCommandBuffer(commands));
    CHECK(vkQueueSubmit(
        queue, 1,
        &(VkSubmitInfo){INFO(SUBMIT_INFO), .commandBufferCount = 1, .pCommandBuffers = &commands},
        VK_NULL_HANDLE));
    CHECK(vkQueueWaitIdle(queue));
    vkFreeCommandBuffers(device, command_pool, 1, &commands);
}

static void transfer_image(const Copy *copy, const SimImage *image, bool uploads) {
    VkCommandBuffer commands = begin_commands();
    VkImageMemoryBarrier barrier = {INFO(IMAGE_MEMORY_BARRIER),
                                    .dstAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
                                    .newLayout = VK_IMAGE_LAYOUT_GENERAL, .image = copy->image,
                                    .subresourceRange = all_of(image)};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT,
                         VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 0, NULL, 0, NULL, uploads, &barrier);
    for (uint32_t level = 0; level < image->levels; level++) {
        VkBufferImageCopy region = {
            .bufferOffset = sim_image_offset(image, level, 0),
            .imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, level, 0, image->layers},
            .imageExtent = {sim_image_side(image, level, 0), sim_image_side(image, level, 1),
                            sim_image_side(image, level, 2)}};
        if (uploads) {
            vkCmdCopyBufferToImage(commands, copy->buffer, copy->image, VK_IMAGE_LAYOUT_GENERAL, 1,
                                   &region);
        } else {
            vkCmdCopyImageToBuffer(commands, copy->image, VK_IMAGE_LAYOUT_GENERAL, copy->buffer, 1,
                                   &region);
        }
    }
    finish_commands(commands);
}

static VkPipeline create_pipeline(const Job *job, VkPipelineLayout layout) {
    VkShaderModule module;
    VkShaderModuleCreateInfo code = {INFO(SHADER_MODULE_CREATE_INFO),
                                     .codeSize = job->program.word_count * 4,
                                     .pCode = job->program.words};
    CHECK(vkCreateShaderModule(device, &code, NULL, &module));
    VkSpecializationMapEntry entries[MAX_ITEMS];
    for (uint32_t i = 0; i < job->program.constant_count; i++) {
        entries[i] = (VkSpecializationMapEntry){
            job->constants[i].id, (uint32_t)(i * sizeof(SimConstant) + offsetof(SimConstant, bits)),
            4};
    }
    VkSpecializationInfo constants = {(uint32_t)job->program.constant_count, entries,
                                      sizeof job->constants, job->constants};
    VkComputePipelineCreateInfo info = {
        INFO(COMPUTE_PIPELINE_CREATE_INFO), .layout = layout,
        .stage = {INFO(PIPELINE_SHADER_STAGE_CREATE_INFO), .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .module = module, .pName = "main", .pSpecializationInfo = &constants}};
    VkPipeline pipeline;
    CHECK(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
    vkDestroyShaderModule(device, module, NULL);
    return pipeline;
}

static void dispatch(Job *job, VkDescriptorSetLayout set_layout, VkDescriptorSet set) {
    VkPipelineLayoutCreateInfo info = {
        INFO(PIPELINE_LAYOUT_CREATE_INFO), .setLayoutCount = 1, .pSetLayouts = &set_layout,
        .pushConstantRangeCount = 1,
        .pPushConstantRanges = &(VkPushConstantRange){VK_SHADER_STAGE_COMPUTE_BIT, 0, MAX_PUSHED}};
    VkPipelineLayout layout;
    CHECK(vkCreatePipelineLayout(device, &info, NULL, &layout));
    VkPipeline pipeline = create_pipeline(job, layout);
    for (uint32_t i = 0; i < job->repeats; i++) {
        job_start_clock();
        VkCommandBuffer commands = begin_commands();
        vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
        vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set, 0,
                                NULL);
        vkCmdPushConstants(commands, layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, MAX_PUSHED,
                           job->pushed);
        vkCmdDispatch(commands, job->dispatch.groups[0], job->dispatch.groups[1],
                      job->dispatch.groups[2]);
        finish_commands(commands);
        job_stop_clock(job);
    }
    vkDestroyPipeline(device, pipeline, NULL);
    vkDestroyPipelineLayout(device, layout, NULL);
}

void run_on_vulkan(Job *job) {
    open_device();
    VkDescriptorSetLayoutBinding bindings[MAX_ITEMS];
    VkDescriptorPoolSize sizes[MAX_ITEMS];
    uint32_t count = 0;
    for (uint32_t i = 0; i < job->item_count; i++) { // the elements of an array come in order
        const Item *item = &job->items[i];
        count += item->descriptor.element == 0 || count == 0;
        bindings[count - 1] = (VkDescriptorSetLayoutBinding){
            item->descriptor.binding, (VkDescriptorType)item->kind, item->descriptor.element + 1,
            VK_SHADER_STAGE_COMPUTE_BIT, NULL};
        sizes[i] = (VkDescriptorPoolSize){(VkDescriptorType)item->kind, 1};
    }
    VkDescriptorSetLayout layout;
    CHECK(vkCreateDescriptorSetLayout(
        device,
        &(VkDescriptorSetLayoutCreateInfo){INFO(DESCRIPTOR_SET_LAYOUT_CREATE_INFO),
                                           .bindingCount = count, .pBindings = bindings},
        NULL, &layout));
    VkDescriptorPool pool;
    CHECK(vkCreateDescriptorPool(
        device,
        &(VkDescriptorPoolCreateInfo){INFO(DESCRIPTOR_POOL_CREATE_INFO), .maxSets = 1,
                                      .poolSizeCount = job->item_count, .pPoolSizes = sizes},
        NULL, &pool));
    VkDescriptorSet set;
    CHECK(vkAllocateDescriptorSets(
        device,
        &(VkDescriptorSetAllocateInfo){INFO(DESCRIPTOR_SET_ALLOCATE_INFO), .descriptorPool = pool,
                                       .descriptorSetCount = 1, .pSetLayouts = &layout},
        &set));
    Copy copies[MAX_ITEMS] = {{0}};
    for (uint32_t i = 0; i < job->item_count; i++) {
        create_copy(job, &job->items[i], &copies[i], set);
        if (copies[i].image != VK_NULL_HANDLE) {
            transfer_image(&copies[i], &job->items[i].descriptor.view.image, true);
        }
    }
    dispatch(job, layout, set);
    for (uint32_t i = 0; i < job->item_count; i++) {
        const SimDescriptor *descriptor = &job->items[i].descriptor;
        if (copies[i].image != VK_NULL_HANDLE) {
            transfer_image(&copies[i], &descriptor->view.image, false);
        }
        sim_memory_fill(descriptor->buffer.memory, 0, descriptor->buffer.size, copies[i].mapped,
                        (size_t)descriptor->buffer.size);
        destroy_copy(&copies[i]);
    }
    vkDestroyDescriptorPool(device, pool, NULL);
    vkDestroyDescriptorSetLayout(device, layout, NULL);
}
