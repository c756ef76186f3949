// What the backend never asks of a driver. It runs on the simulator and on lavapipe alike.
#include "harness.h"
#include "own_device.h"
#include "simulated.h"

#include <string.h>

#define TYPE(name) .sType = VK_STRUCTURE_TYPE_##name
#define DONE(call) assert_int_equal(call, VK_SUCCESS)

enum { WORDS = 256, SLOT = 64 }; // a slot's words suit any device's alignment

static OwnDevice own;
static VkDevice gpu;
static VkQueue queue;
static VkCommandPool pool;
static OwnBuffer data;
static uint32_t *words;

static VkCommandBuffer begin(VkCommandBufferLevel level) {
    const VkCommandBufferAllocateInfo info = {TYPE(COMMAND_BUFFER_ALLOCATE_INFO), NULL, pool, level,
                                              1};
    const VkCommandBufferInheritanceInfo inherited = {TYPE(COMMAND_BUFFER_INHERITANCE_INFO)};
    VkCommandBuffer commands = NULL;
    DONE(vkAllocateCommandBuffers(gpu, &info, &commands));
    DONE(vkBeginCommandBuffer(commands,
                              &(VkCommandBufferBeginInfo){TYPE(COMMAND_BUFFER_BEGIN_INFO),
                                                          .pInheritanceInfo = &inherited}));
    return commands;
}

static void run(VkCommandBuffer commands) {
    const VkSubmitInfo info = {TYPE(SUBMIT_INFO), .commandBufferCount = 1,
                               .pCommandBuffers = &commands};
    DONE(vkEndCommandBuffer(commands));
    DONE(vkQueueSubmit(queue, 1, &info, VK_NULL_HANDLE));
    DONE(vkQueueWaitIdle(queue));
}

static void barrier(VkCommandBuffer commands, const VkImageMemoryBarrier *image) {
    const VkAccessFlags any = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT;
    vkCmdPipelineBarrier(
        commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 1,
        &(VkMemoryBarrier){TYPE(MEMORY_BARRIER), NULL, any, any}, 0, NULL, image != NULL, image);
}

static void a_queue_waits_for_a_later_signal(void **state) {
    (void)state;
    const VkSemaphoreTypeCreateInfo type = {TYPE(SEMAPHORE_TYPE_CREATE_INFO), NULL,
                                            VK_SEMAPHORE_TYPE_TIMELINE, 1};
    VkSemaphore timeline = VK_NULL_HANDLE;
    VkFence fence = VK_NULL_HANDLE;
    VkEvent event = VK_NULL_HANDLE;
    DONE(vkCreateSemaphore(gpu,
                           &(VkSemaphoreCreateInfo){TYPE(SEMAPHORE_CREATE_INFO), .pNext = &type},
                           NULL, &timeline));
    DONE(vkCreateFence(gpu, &(VkFenceCreateInfo){TYPE(FENCE_CREATE_INFO)}, NULL, &fence));
    DONE(vkCreateEvent(gpu, &(VkEventCreateInfo){TYPE(EVENT_CREATE_INFO)}, NULL, &event));

    VkCommandBuffer inner = begin(VK_COMMAND_BUFFER_LEVEL_SECONDARY);
    vkCmdFillBuffer(inner, data.handle, 0, 4, 7);
    DONE(vkEndCommandBuffer(inner));
    VkCommandBuffer commands = begin(VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    vkCmdExecuteCommands(commands, 1, &inner);
    const VkPipelineStageFlags stage = VK_PIPELINE_STAGE_TRANSFER_BIT;
    vkCmdSetEvent(commands, event, stage);
    vkCmdWaitEvents(commands, 1, &event, stage, stage, 1,
                    &(VkMemoryBarrier){TYPE(MEMORY_BARRIER), NULL, VK_ACCESS_TRANSFER_WRITE_BIT,
                                       VK_ACCESS_TRANSFER_READ_BIT},
                    0, NULL, 0, NULL);
    vkCmdCopyBuffer(commands, data.handle, data.handle, 1, &(VkBufferCopy){0, 4, 4});
    DONE(vkEndCommandBuffer(commands));

    words[1] = 0;
    const uint64_t values[] = {2, 5};
    const VkTimelineSemaphoreSubmitInfo timed = {
        TYPE(TIMELINE_SEMAPHORE_SUBMIT_INFO), NULL, 1, &values[0], 1, &values[1]};
    const VkSubmitInfo info = {TYPE(SUBMIT_INFO), &timed, 1,        &timeline, &stage, 1,
                               &commands,         1,      &timeline};
    DONE(vkQueueSubmit(queue, 1, &info, fence));
    assert_int_equal(vkWaitForFences(gpu, 1, &fence, VK_TRUE, 1000000), VK_TIMEOUT);
    assert_int_equal(vkGetFenceStatus(gpu, fence), VK_NOT_READY);
    assert_int_equal(words[1], 0);

    DONE(vkSignalSemaphore(
        gpu, &(VkSemaphoreSignalInfo){TYPE(SEMAPHORE_SIGNAL_INFO), NULL, timeline, 2}));
    DONE(vkWaitSemaphores(
        gpu, &(VkSemaphoreWaitInfo){TYPE(SEMAPHORE_WAIT_INFO), NULL, 0, 1, &timeline, &values[1]},
        UINT64_MAX));
    DONE(vkWaitForFences(gpu, 1, &fence, VK_TRUE, UINT64_MAX));
    assert_int_equal(words[1], 7);
    assert_int_equal(vkGetEventStatus(gpu, event), VK_EVENT_SET);
    DONE(vkQueueWaitIdle(queue));
    vkDestroyEvent(gpu, event, NULL);
    vkDestroyFence(gpu, fence, NULL);
    vkDestroySemaphore(gpu, timeline, NULL);
}

static void timestamps_are_in_order(void **state) {
    (void)state;
    const VkQueryPoolCreateInfo info = {TYPE(QUERY_POOL_CREATE_INFO),
                                        .queryType = VK_QUERY_TYPE_TIMESTAMP, .queryCount = 2};
    VkQueryPool queries = VK_NULL_HANDLE;
    DONE(vkCreateQueryPool(gpu, &info, NULL, &queries));
    VkCommandBuffer commands = begin(VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    vkCmdResetQueryPool(commands, queries, 0, 2);
    for (uint32_t i = 0; i < 2; i++) {
        vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, queries, i);
    }
    const VkQueryResultFlags flags =
        VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT | VK_QUERY_RESULT_WITH_AVAILABILITY_BIT;
    uint64_t read[2][2] = {{0}};
    vkCmdCopyQueryPoolResults(commands, queries, 0, 2, data.handle, 0, sizeof *read, flags);
    run(commands);
    DONE(vkGetQueryPoolResults(gpu, queries, 0, 2, sizeof read, read, sizeof *read, flags));
    assert_true(read[0][1] != 0 && read[1][1] != 0 && read[0][0] <= read[1][0]);
    assert_memory_equal(read, words, sizeof read);
    vkDestroyQueryPool(gpu, queries, NULL);
}

static void regions_are_copied_between_levels_and_layers(void **state) {
    (void)state;
    const VkImageCreateInfo info = {TYPE(IMAGE_CREATE_INFO),
                                    .imageType = VK_IMAGE_TYPE_2D,
                                    .format = VK_FORMAT_R32_UINT,
                                    .extent = {6, 4, 1},
                                    .mipLevels = 2,
                                    .arrayLayers = 2,
                                    .samples = VK_SAMPLE_COUNT_1_BIT,
                                    .usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT |
                                             VK_IMAGE_USAGE_TRANSFER_DST_BIT};
    VkImage image = VK_NULL_HANDLE;
    VkDeviceMemory memory = VK_NULL_HANDLE;
    VkMemoryRequirements needs;
    DONE(vkCreateImage(gpu, &info, NULL, &image));
    vkGetImageMemoryRequirements(gpu, image, &needs);
    DONE(vkAllocateMemory(gpu,
                          &(VkMemoryAllocateInfo){TYPE(MEMORY_ALLOCATE_INFO), NULL, needs.size, 0},
                          NULL, &memory));
    DONE(vkBindImageMemory(gpu, image, memory, 0));

    const VkImageAspectFlags colour = VK_IMAGE_ASPECT_COLOR_BIT;
    const VkImageSubresourceRange all = {colour, 0, VK_REMAINING_MIP_LEVELS, 0,
                                         VK_REMAINING_ARRAY_LAYERS};
    const VkImageLayout general = VK_IMAGE_LAYOUT_GENERAL;
    memcpy(words, (const uint32_t[]){1, 2, 0, 3, 4}, sizeof(uint32_t[5])); // rows of three
    VkCommandBuffer commands = begin(VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    barrier(commands, &(VkImageMemoryBarrier){
                          TYPE(IMAGE_MEMORY_BARRIER), .dstAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                          .newLayout = general, .image = image, .subresourceRange = all});
    vkCmdClearColorImage(commands, image, general, &(VkClearColorValue){.uint32 = {9}}, 1, &all);
    barrier(commands, NULL);
    vkCmdCopyBufferToImage(commands, data.handle, image, general, 1,
                           &(VkBufferImageCopy){0, 3, 0, {colour, 0, 0, 1}, {3, 1, 0}, {2, 2, 1}});
    barrier(commands, NULL);
    vkCmdCopyImage(
        commands, image, general, image, general, 1,
        &(VkImageCopy){{colour, 0, 0, 1}, {3, 1, 0}, {colour, 1, 1, 1}, {1, 0, 0}, {2, 2, 1}});
    barrier(commands, NULL);
    vkCmdCopyImageToBuffer(commands, image, general, data.handle, 1,
                           &(VkBufferImageCopy){0, 0, 0, {colour, 1, 0, 2}, {0, 0, 0}, {3, 2, 1}});
    run(commands);
    const uint32_t expected[] = {9, 9, 9, 9, 9, 9, 9, 1, 2, 9, 3, 4};
    assert_memory_equal(words, expected, sizeof expected);
    vkDestroyImage(gpu, image, NULL);
    vkFreeMemory(gpu, memory, NULL);
}

// Descriptors

static VkDescriptorSetLayout new_layout(VkDescriptorSetLayoutBinding first,
                                        VkDescriptorSetLayoutBinding second) {
    const VkDescriptorSetLayoutBinding bindings[] = {second, first};
    const VkDescriptorSetLayoutCreateInfo info = {TYPE(DESCRIPTOR_SET_LAYOUT_CREATE_INFO),
                                                  .bindingCount = 2, .pBindings = bindings};
    VkDescriptorSetLayout layout = VK_NULL_HANDLE;
    DONE(vkCreateDescriptorSetLayout(gpu, &info, NULL, &layout));
    return layout;
}

static VkPipeline new_pipeline(VkPipelineLayout layout) {
    const spvgen_code code = spvgen_shader_code(SPVGEN_SHADER(simulated, digits));
    VkComputePipelineCreateInfo info = {TYPE(COMPUTE_PIPELINE_CREATE_INFO), .layout = layout,
                                        .stage = {TYPE(PIPELINE_SHADER_STAGE_CREATE_INFO),
                                                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                                  .pName = "main"}};
    DONE(vkCreateShaderModule(gpu,
                              &(VkShaderModuleCreateInfo){TYPE(SHADER_MODULE_CREATE_INFO), NULL, 0,
                                                          code.size, code.words},
                              NULL, &info.stage.module));
    VkPipeline pipeline = VK_NULL_HANDLE;
    DONE(vkCreateComputePipelines(gpu, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
    vkDestroyShaderModule(gpu, info.stage.module, NULL);
    return pipeline;
}

#define STORAGE VK_DESCRIPTOR_TYPE_STORAGE_BUFFER
#define DYNAMIC_STORAGE VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC
#define DYNAMIC_UNIFORM VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC
#define INLINE_BLOCK VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK
#define BINDING(number, type, count)                           \
    (VkDescriptorSetLayoutBinding) {                           \
        number, type, count, VK_SHADER_STAGE_COMPUTE_BIT, NULL \
    }

// Set 0 is written, and set 2 by a template. Set 1 is a copy of set 2.
static void fill_sets(const VkDescriptorSet sets[3], VkDescriptorSetLayout second_layout) {
    const VkDeviceSize slot = SLOT * sizeof *words;
    const VkDescriptorBufferInfo start = {data.handle, 0, 16};
    const VkWriteDescriptorSet writes[] = {
        {TYPE(WRITE_DESCRIPTOR_SET), NULL, sets[0], 0, 0, 1, DYNAMIC_STORAGE, NULL, &start, NULL},
        {TYPE(WRITE_DESCRIPTOR_SET), NULL, sets[0], 3, 0, 1, DYNAMIC_UNIFORM, NULL, &start, NULL}};
    const struct {
        VkDescriptorBufferInfo parts[2];
        uint32_t ones[4];
    } given = {{{data.handle, slot, 4}, {data.handle, 2 * slot, 4}}, {4}};
    const VkDescriptorUpdateTemplateEntry entries[] = {
        {0, 0, 2, STORAGE, 0, sizeof *given.parts},
        {1, 0, sizeof given.ones, INLINE_BLOCK, sizeof given.parts, 0}};
    const VkDescriptorUpdateTemplateCreateInfo info = {
        TYPE(DESCRIPTOR_UPDATE_TEMPLATE_CREATE_INFO), .descriptorUpdateEntryCount = 2,
        .pDescriptorUpdateEntries = entries, .descriptorSetLayout = second_layout};
    VkDescriptorUpdateTemplate recipe = VK_NULL_HANDLE;
    DONE(vkCreateDescriptorUpdateTemplate(gpu, &info, NULL, &recipe));
    vkUpdateDescriptorSetWithTemplate(gpu, sets[2], recipe, &given);
    vkUpdateDescriptorSetWithTemplate(gpu, sets[1], recipe, &given);
    vkDestroyDescriptorUpdateTemplate(gpu, recipe, NULL);
    const VkCopyDescriptorSet swaps[] = {
        {TYPE(COPY_DESCRIPTOR_SET), NULL, sets[2], 0, 0, sets[1], 0, 1, 1},
        {TYPE(COPY_DESCRIPTOR_SET), NULL, sets[2], 0, 1, sets[1], 0, 0, 1}};
    vkUpdateDescriptorSets(gpu, 2, writes, 2, swaps);
}

static void descriptors_come_by_every_road(void **state) {
    (void)state;
    VkDescriptorSetLayout layouts[3] = {
        new_layout(BINDING(0, DYNAMIC_STORAGE, 1), BINDING(3, DYNAMIC_UNIFORM, 1)),
        new_layout(BINDING(0, STORAGE, 2), BINDING(1, INLINE_BLOCK, 16))};
    layouts[2] = layouts[1];
    VkPipelineLayout layout = VK_NULL_HANDLE;
    DONE(vkCreatePipelineLayout(gpu,
                                &(VkPipelineLayoutCreateInfo){TYPE(PIPELINE_LAYOUT_CREATE_INFO),
                                                              NULL, 0, 2, layouts, 0, NULL},
                                NULL, &layout));
    VkPipeline pipeline = new_pipeline(layout);
    const VkDescriptorPoolSize sizes[] = {
        {DYNAMIC_STORAGE, 1}, {DYNAMIC_UNIFORM, 1}, {STORAGE, 4}, {INLINE_BLOCK, 32}};
    const VkDescriptorPoolInlineUniformBlockCreateInfo blocks = {
        TYPE(DESCRIPTOR_POOL_INLINE_UNIFORM_BLOCK_CREATE_INFO), NULL, 2};
    VkDescriptorPool set_pool = VK_NULL_HANDLE;
    DONE(vkCreateDescriptorPool(
        gpu,
        &(VkDescriptorPoolCreateInfo){TYPE(DESCRIPTOR_POOL_CREATE_INFO), &blocks, 0, 3, 4, sizes},
        NULL, &set_pool));
    VkDescriptorSet sets[3];
    DONE(vkAllocateDescriptorSets(gpu,
                                  &(VkDescriptorSetAllocateInfo){TYPE(DESCRIPTOR_SET_ALLOCATE_INFO),
                                                                 NULL, set_pool, 3, layouts},
                                  sets));
    fill_sets(sets, layouts[1]);

    for (size_t i = 0; i < 4; i++) {
        words[i * SLOT] = (uint32_t)i;
    }
    VkCommandBuffer commands = begin(VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    const uint32_t offsets[] = {0, sizeof *words * 3 * SLOT};
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 2, sets, 2,
                            offsets);
    vkCmdDispatch(commands, 1, 1, 1);
    run(commands);
    assert_int_equal(words[0], 2134);

    vkDestroyDescriptorPool(gpu, set_pool, NULL);
    vkDestroyPipeline(gpu, pipeline, NULL);
    vkDestroyPipelineLayout(gpu, layout, NULL);
    vkDestroyDescriptorSetLayout(gpu, layouts[0], NULL);
    vkDestroyDescriptorSetLayout(gpu, layouts[1], NULL);
}

static VKAPI_ATTR VkBool32 VKAPI_CALL count(VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                                            VkDebugUtilsMessageTypeFlagsEXT types,
                                            const VkDebugUtilsMessengerCallbackDataEXT *message,
                                            void *context) {
    (void)severity;
    (void)types;
    count_message(context, message->pMessage);
    return VK_FALSE;
}

int main(void) {
    VkPhysicalDeviceInlineUniformBlockFeatures blocks = {
        TYPE(PHYSICAL_DEVICE_INLINE_UNIFORM_BLOCK_FEATURES), .inlineUniformBlock = VK_TRUE};
    const VkPhysicalDeviceTimelineSemaphoreFeatures timelines = {
        TYPE(PHYSICAL_DEVICE_TIMELINE_SEMAPHORE_FEATURES), &blocks, VK_TRUE};
    own.info = (VkDeviceCreateInfo){.pNext = &timelines,
                                    .enabledExtensionCount = 1,
                                    .ppEnabledExtensionNames =
                                        (const char *[]){"VK_EXT_inline_uniform_block"}};
    const VkBufferUsageFlags usage =
        VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
        VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT;
    if (!own_device_create(&own, count) ||
        !own_buffer_create(&own, WORDS * sizeof *words, usage, &data)) {
        return 1;
    }
    gpu = own.handles.device;
    words = data.mapped;
    vkGetDeviceQueue(gpu, 0, 0, &queue);
    (void)vkCreateCommandPool(gpu, &(VkCommandPoolCreateInfo){TYPE(COMMAND_POOL_CREATE_INFO)}, NULL,
                              &pool);
    const struct CMUnitTest tests[] = {
        TEST(a_queue_waits_for_a_later_signal),
        TEST(timestamps_are_in_order),
        TEST(regions_are_copied_between_levels_and_layers),
        TEST(descriptors_come_by_every_road),
    };
    const int failed = cmocka_run_group_tests_name("driver", tests, NULL, NULL);
    vkDestroyCommandPool(gpu, pool, NULL);
    own_buffer_destroy(&own, &data);
    own_device_destroy(&own);
    return failed != 0 || validation_messages != 0;
}
