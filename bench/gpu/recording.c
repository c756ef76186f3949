// The CPU time of recording a dispatch, beside the raw Vulkan calls that do the same on the same
// device: barrier, pipeline, three buffers, push constants, dispatch. Two shaders alternate, and
// each dispatch reads what the one before wrote. Both ways of binding descriptors are timed.
#include "kernels.h"
#include "measure.h"
#include "own_device.h"

#include <stdio.h>

enum { DISPATCHES = 2000, ROUNDS = 101, BUFFERS = 64, BINDINGS = 3, ELEMENTS = 4096 };
enum { BUFFER_SIZE = ELEMENTS * 4, GROUPS = 4 };

#define VK(call) ((call) == VK_SUCCESS ? (void)0 : give_up(#call " failed"))

typedef struct Bench {
    bool pushes; // descriptors, instead of allocating sets
    OwnDevice own;
    OwnBuffer own_buffers[BUFFERS];
    const spvgen_shader *shaders[2];

    VkDescriptorSetLayout set_layout;
    VkPipelineLayout layout;
    VkPipeline pipelines[2];
    VkDescriptorPool descriptor_pool;
    VkCommandPool command_pool;
    VkCommandBuffer commands;

    spvgen_device *device;
    spvgen_buffer *buffers[BUFFERS];
    spvgen_batch *batch;
} Bench;

static size_t buffer_for(size_t dispatch, size_t binding) {
    return (dispatch + BINDINGS - binding) % BUFFERS;
}

static void create_layouts(Bench *bench) {
    VkDevice device = bench->own.handles.device;
    VkDescriptorSetLayoutBinding bindings[BINDINGS];
    for (uint32_t i = 0; i < BINDINGS; i++) {
        bindings[i] = (VkDescriptorSetLayoutBinding){i, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1,
                                                     VK_SHADER_STAGE_COMPUTE_BIT, NULL};
    }
    const VkDescriptorSetLayoutCreateInfo set = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
        .flags = bench->pushes ? VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR : 0,
        .bindingCount = BINDINGS,
        .pBindings = bindings};
    VK(vkCreateDescriptorSetLayout(device, &set, NULL, &bench->set_layout));
    const VkPipelineLayoutCreateInfo layout = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
        .setLayoutCount = 1,
        .pSetLayouts = &bench->set_layout,
        .pushConstantRangeCount = 1,
        .pPushConstantRanges = &(VkPushConstantRange){VK_SHADER_STAGE_COMPUTE_BIT, 0, 4}};
    VK(vkCreatePipelineLayout(device, &layout, NULL, &bench->layout));
}

static void create_pipeline(Bench *bench, size_t index) {
    VkDevice device = bench->own.handles.device;
    const spvgen_code code = spvgen_shader_code(bench->shaders[index]);
    const VkShaderModuleCreateInfo module = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                             .codeSize = code.size,
                                             .pCode = code.words};
    VkComputePipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .pName = "main"},
        .layout = bench->layout};
    VK(vkCreateShaderModule(device, &module, NULL, &info.stage.module));
    VK(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, NULL, &bench->pipelines[index]));
    vkDestroyShaderModule(device, info.stage.module, NULL);
}

static void create_pools(Bench *bench) {
    VkDevice device = bench->own.handles.device;
    const VkDescriptorPoolSize size = {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, BINDINGS * DISPATCHES};
    const VkDescriptorPoolCreateInfo descriptors = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
        .maxSets = DISPATCHES,
        .poolSizeCount = 1,
        .pPoolSizes = &size};
    VK(vkCreateDescriptorPool(device, &descriptors, NULL, &bench->descriptor_pool));
    const VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
    VK(vkCreateCommandPool(device, &pool, NULL, &bench->command_pool));
    const VkCommandBufferAllocateInfo commands = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
        .commandPool = bench->command_pool,
        .commandBufferCount = 1};
    VK(vkAllocateCommandBuffers(device, &commands, &bench->commands));
}

static bool set_up(Bench *bench) {
    static const char *const extension = VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME;
    bench->own.info.enabledExtensionCount = bench->pushes ? 1 : 0;
    bench->own.info.ppEnabledExtensionNames = &extension;
    if (!own_device_create(&bench->own, NULL)) {
        return false;
    }
    bench->shaders[0] = SPVGEN_SHADER(kernels, add_float);
    bench->shaders[1] = SPVGEN_SHADER(kernels, mul_float);
    create_layouts(bench);
    create_pipeline(bench, 0);
    create_pipeline(bench, 1);
    create_pools(bench);
    const spvgen_device_desc desc = {.adopt = &bench->own.handles};
    MUST(bench->device = spvgen_device_create(&desc, &error));
    MUST(bench->batch = spvgen_batch_create(bench->device, &error));
    const VkBufferUsageFlags usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT;
    for (size_t i = 0; i < BUFFERS; i++) {
        if (!own_buffer_create(&bench->own, BUFFER_SIZE, usage, &bench->own_buffers[i])) {
            give_up("cannot create a buffer");
        }
        MUST(bench->buffers[i] = own_buffer_lend(&bench->own_buffers[i], bench->device, BUFFER_SIZE,
                                                 usage, &error));
    }
    return true;
}

static void tear_down(Bench *bench) {
    VkDevice device = bench->own.handles.device;
    spvgen_device_destroy(bench->device);
    vkDestroyCommandPool(device, bench->command_pool, NULL);
    vkDestroyDescriptorPool(device, bench->descriptor_pool, NULL);
    vkDestroyPipeline(device, bench->pipelines[0], NULL);
    vkDestroyPipeline(device, bench->pipelines[1], NULL);
    vkDestroyPipelineLayout(device, bench->layout, NULL);
    vkDestroyDescriptorSetLayout(device, bench->set_layout, NULL);
    for (size_t i = 0; i < BUFFERS; i++) {
        own_buffer_destroy(&bench->own, &bench->own_buffers[i]);
    }
    own_device_destroy(&bench->own);
}

static void bind_raw(const Bench *bench, VkWriteDescriptorSet writes[BINDINGS]) {
    if (bench->pushes) {
        vkCmdPushDescriptorSetKHR(bench->commands, VK_PIPELINE_BIND_POINT_COMPUTE, bench->layout, 0,
                                  BINDINGS, writes);
        return;
    }
    const VkDescriptorSetAllocateInfo info = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, NULL,
                                              bench->descriptor_pool, 1, &bench->set_layout};
    VkDescriptorSet set;
    VK(vkAllocateDescriptorSets(bench->own.handles.device, &info, &set));
    for (size_t i = 0; i < BINDINGS; i++) {
        writes[i].dstSet = set;
    }
    vkUpdateDescriptorSets(bench->own.handles.device, BINDINGS, writes, 0, NULL);
    vkCmdBindDescriptorSets(bench->commands, VK_PIPELINE_BIND_POINT_COMPUTE, bench->layout, 0, 1,
                            &set, 0, NULL);
}

static double time_raw(const Bench *bench) {
    VkDescriptorBufferInfo buffers[BINDINGS];
    VkWriteDescriptorSet writes[BINDINGS];
    for (uint32_t i = 0; i < BINDINGS; i++) {
        writes[i] = (VkWriteDescriptorSet){.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                           .dstBinding = i,
                                           .descriptorCount = 1,
                                           .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                           .pBufferInfo = &buffers[i]};
    }
    const VkMemoryBarrier barrier = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL,
                                     VK_ACCESS_SHADER_WRITE_BIT,
                                     VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT};
    const VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    const VkPipelineStageFlags stage = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT;
    const uint32_t count = ELEMENTS;
    VK(vkResetCommandPool(bench->own.handles.device, bench->command_pool, 0));
    VK(vkResetDescriptorPool(bench->own.handles.device, bench->descriptor_pool, 0));

    double start = thread_seconds();
    VK(vkBeginCommandBuffer(bench->commands, &begin));
    for (size_t i = 0; i < DISPATCHES; i++) {
        for (size_t binding = 0; binding < BINDINGS; binding++) {
            buffers[binding] = (VkDescriptorBufferInfo){
                bench->own_buffers[buffer_for(i, binding)].handle, 0, BUFFER_SIZE};
        }
        vkCmdPipelineBarrier(bench->commands, stage, stage, 0, 1, &barrier, 0, NULL, 0, NULL);
        vkCmdBindPipeline(bench->commands, VK_PIPELINE_BIND_POINT_COMPUTE, bench->pipelines[i % 2]);
        bind_raw(bench, writes);
        vkCmdPushConstants(bench->commands, bench->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                           sizeof count, &count);
        vkCmdDispatch(bench->commands, GROUPS, 1, 1);
    }
    return thread_seconds() - start;
}

static double time_backend(const Bench *bench) {
    const uint32_t count = ELEMENTS;
    MUST(spvgen_batch_reset(bench->batch, &error));
    double start = thread_seconds();
    for (size_t i = 0; i < DISPATCHES; i++) {
        const spvgen_dispatch dispatch = {
            .shader = bench->shaders[i % 2],
            SPVGEN_ARGUMENTS({.buffer = bench->buffers[buffer_for(i, 0)]},
                             {.buffer = bench->buffers[buffer_for(i, 1)]},
                             {.buffer = bench->buffers[buffer_for(i, 2)]}),
            SPVGEN_PUSH_CONSTANTS(count),
            .extent = {count}};
        MUST(spvgen_batch_dispatch(bench->batch, &dispatch, &error));
    }
    return thread_seconds() - start;
}

int main(void) {
    for (int pushes = 0; pushes < 2; pushes++) {
        Bench bench = {.pushes = pushes};
        const char *way = pushes ? "push descriptors" : "descriptor sets";
        if (!set_up(&bench)) {
            printf("%s: no device offers them\n", way);
            return !pushes;
        }
        double raw[ROUNDS];
        double ours[ROUNDS];
        for (size_t i = 0; i < ROUNDS; i++) {
            raw[i] = time_raw(&bench);
            ours[i] = time_backend(&bench);
        }
        double raw_ns = median(raw, ROUNDS) / DISPATCHES * 1e9;
        double our_ns = median(ours, ROUNDS) / DISPATCHES * 1e9;
        printf("%s, %s: raw Vulkan %.0f ns, spvgen %.0f ns, ratio %.2f\n",
               spvgen_device_get_info(bench.device)->name, way, raw_ns, our_ns, our_ns / raw_ns);
        tear_down(&bench);
    }
    return 0;
}
