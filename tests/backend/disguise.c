#include "disguise.h"

#include <volk.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

Disguise disguise;

// From vk.xml, not from the backend, which declares its own.
#define COOPERATIVE_EXTENSION "VK_KHR_cooperative_matrix"
#define COOPERATIVE_FEATURES ((VkStructureType)1000506000)
typedef struct Link {
    VkStructureType type;
    struct Link *next;
    uint32_t members[9];
} Link;

// Returns the structure of this type, taken out of the chain, or NULL.
static void *take_out(void *chain, VkStructureType type) {
    for (VkBaseOutStructure *at = chain; at->pNext != NULL; at = at->pNext) {
        VkBaseOutStructure *found = at->pNext;
        if (found->sType == type) {
            at->pNext = found->pNext;
            return found;
        }
    }
    return NULL;
}

static void *find(const void *chain, VkStructureType type) {
    const VkBaseInStructure *at = chain;
    while (at != NULL && at->sType != type) {
        at = at->pNext;
    }
    return (void *)at;
}

static void put_back(void *chain, void *structure) {
    ((VkBaseOutStructure *)structure)->pNext = ((VkBaseOutStructure *)chain)->pNext;
    ((VkBaseOutStructure *)chain)->pNext = structure;
}

static bool fails(void) {
    return ++disguise.calls == disguise.failing_call;
}

static bool is_invented(const char *extension) {
    return (disguise.cooperative_side != 0 && strcmp(extension, COOPERATIVE_EXTENSION) == 0) ||
           (disguise.has_memory_budget &&
            strcmp(extension, VK_EXT_MEMORY_BUDGET_EXTENSION_NAME) == 0);
}

static VKAPI_ATTR VkResult VKAPI_CALL list_extensions(VkPhysicalDevice physical, const char *layer,
                                                      uint32_t *count, VkExtensionProperties *out) {
    static VkExtensionProperties all[1024];
    uint32_t real = 1022;
    VkResult result = vkEnumerateDeviceExtensionProperties(physical, layer, &real, all);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < real; i++) {
        const char *hidden = disguise.hidden_extension;
        bool builds_on_invented = disguise.cooperative_side != 0 &&
                                  strstr(all[i].extensionName, "cooperative_matrix") != NULL;
        if ((hidden == NULL || strcmp(all[i].extensionName, hidden) != 0) && !builds_on_invented &&
            !is_invented(all[i].extensionName)) {
            all[kept++] = all[i];
        }
    }
    const char *const invented[] = {COOPERATIVE_EXTENSION, VK_EXT_MEMORY_BUDGET_EXTENSION_NAME};
    for (size_t i = 0; i < 2; i++) {
        if (is_invented(invented[i])) {
            (void)snprintf(all[kept++].extensionName, VK_MAX_EXTENSION_NAME_SIZE, "%s",
                           invented[i]);
        }
    }
    if (out != NULL) {
        memcpy(out, all, kept * sizeof *all);
    }
    *count = kept;
    return result;
}

static VKAPI_ATTR void VKAPI_CALL get_properties(VkPhysicalDevice physical,
                                                 VkPhysicalDeviceProperties *out) {
    vkGetPhysicalDeviceProperties(physical, out);
    out->vendorID = disguise.vendor_id != 0 ? disguise.vendor_id : out->vendorID;
    out->driverVersion += disguise.driver_version;
    if (disguise.minor_version != 0) {
        out->apiVersion = SPVGEN_VULKAN_VERSION(1, disguise.minor_version % 10);
    }
}

static VKAPI_ATTR void VKAPI_CALL get_properties2(VkPhysicalDevice physical,
                                                  VkPhysicalDeviceProperties2 *out) {
    vkGetPhysicalDeviceProperties2(physical, out);
    VkPhysicalDeviceSubgroupProperties *subgroups =
        find(out, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES);
    if (subgroups != NULL && disguise.has_only_basic_operations) {
        subgroups->supportedOperations = VK_SUBGROUP_FEATURE_BASIC_BIT;
    }
    if (subgroups != NULL && disguise.lacks_clustered_operations) {
        subgroups->supportedOperations &= ~(uint32_t)VK_SUBGROUP_FEATURE_CLUSTERED_BIT;
    }
    VkPhysicalDeviceSubgroupSizeControlProperties *sizes =
        find(out, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES);
    if (sizes != NULL && disguise.varies_subgroup_size) {
        sizes->minSubgroupSize = 8;
        sizes->maxSubgroupSize = 32;
        sizes->maxComputeWorkgroupSubgroups = 32;
        sizes->requiredSubgroupSizeStages = VK_SHADER_STAGE_COMPUTE_BIT;
    }
    if (sizes != NULL && disguise.fixes_subgroup_size) {
        sizes->minSubgroupSize = 4;
        sizes->maxSubgroupSize = 64;
        sizes->requiredSubgroupSizeStages = 0;
    }
    if (subgroups != NULL && disguise.fixes_subgroup_size) {
        subgroups->subgroupSize = 8;
    }
    VkPhysicalDeviceDriverProperties *driver =
        find(out, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES);
    if (driver != NULL && disguise.driver_id != 0) {
        driver->driverID = (VkDriverId)disguise.driver_id;
    }
    VkPhysicalDeviceMaintenance4Properties *buffers =
        find(out, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_4_PROPERTIES);
    if (buffers != NULL && disguise.max_buffer_size != 0) {
        buffers->maxBufferSize = disguise.max_buffer_size;
    }
}

static VKAPI_ATTR void VKAPI_CALL get_features(VkPhysicalDevice physical,
                                               VkPhysicalDeviceFeatures2 *out) {
    Link *cooperative = disguise.cooperative_side != 0 ? take_out(out, COOPERATIVE_FEATURES) : NULL;
    vkGetPhysicalDeviceFeatures2(physical, out);
    out->features.shaderFloat64 &= !disguise.lacks_doubles;
    VkPhysicalDeviceSubgroupSizeControlFeatures *control =
        find(out, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES);
    if (control != NULL && disguise.lacks_full_subgroups) {
        control->computeFullSubgroups = VK_FALSE;
    }
    if (cooperative != NULL) {
        cooperative->members[0] = VK_TRUE;
        put_back(out, cooperative);
    }
}

static VKAPI_ATTR void VKAPI_CALL get_memory(VkPhysicalDevice physical,
                                             VkPhysicalDeviceMemoryProperties2 *out) {
    VkPhysicalDeviceMemoryBudgetPropertiesEXT *budget =
        take_out(out, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT);
    vkGetPhysicalDeviceMemoryProperties2(physical, out);
    for (uint32_t i = 0; budget != NULL && i < VK_MAX_MEMORY_HEAPS; i++) {
        budget->heapBudget[i] = 1000;
        budget->heapUsage[i] = 100;
    }
    for (uint32_t i = 0; disguise.memory_types[i] != 0; i++) {
        out->memoryProperties.memoryTypes[i] = (VkMemoryType){disguise.memory_types[i], 0};
        out->memoryProperties.memoryTypeCount = i + 1;
    }
}

static VKAPI_ATTR void VKAPI_CALL get_queues(VkPhysicalDevice physical, uint32_t *count,
                                             VkQueueFamilyProperties *out) {
    vkGetPhysicalDeviceQueueFamilyProperties(physical, count, out);
    for (uint32_t i = 0; out != NULL && disguise.lacks_timestamps && i < *count; i++) {
        out[i].timestampValidBits = 0;
    }
}

static VKAPI_ATTR VkResult VKAPI_CALL list_shapes(VkPhysicalDevice physical, uint32_t *count,
                                                  Link *out) {
    (void)physical;
    *count = 2;
    for (uint32_t accumulator = 0; out != NULL && accumulator < 2; accumulator++) {
        const uint32_t side = disguise.cooperative_side;
        const uint32_t subgroup_scope = 3;
        const uint32_t factor = disguise.multiplies_only_like_types ? accumulator : 0;
        const uint32_t shape[] = {side,        side,        side, factor,        factor,
                                  accumulator, accumulator, 0,    subgroup_scope};
        memcpy(out[accumulator].members, shape, sizeof shape);
    }
    return VK_SUCCESS;
}

static VKAPI_ATTR VkResult VKAPI_CALL create_instance(const VkInstanceCreateInfo *info,
                                                      const VkAllocationCallbacks *allocator,
                                                      VkInstance *out) {
    VkResult result =
        fails() ? VK_ERROR_OUT_OF_HOST_MEMORY : vkCreateInstance(info, allocator, out);
    if (result == VK_SUCCESS) {
        volkLoadInstance(*out);
    }
    return result;
}

static VKAPI_ATTR VkResult VKAPI_CALL create_device(VkPhysicalDevice physical,
                                                    const VkDeviceCreateInfo *info,
                                                    const VkAllocationCallbacks *allocator,
                                                    VkDevice *out) {
    const char *names[64];
    VkDeviceCreateInfo real = *info;
    real.ppEnabledExtensionNames = names;
    real.enabledExtensionCount = 0;
    for (uint32_t i = 0; i < info->enabledExtensionCount; i++) {
        const char *name = info->ppEnabledExtensionNames[i];
        disguise.enabled_cooperative_extension |= strcmp(name, COOPERATIVE_EXTENSION) == 0;
        if (!is_invented(name)) {
            names[real.enabledExtensionCount++] = name;
        }
    }
    const Link *cooperative =
        disguise.cooperative_side != 0 ? take_out(&real, COOPERATIVE_FEATURES) : NULL;
    disguise.enabled_cooperative_feature = cooperative != NULL && cooperative->members[0];
    const VkPhysicalDeviceFeatures2 *core =
        find(&real, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2);
    disguise.enabled_doubles = core != NULL && core->features.shaderFloat64;
    return fails() ? VK_ERROR_OUT_OF_HOST_MEMORY : vkCreateDevice(physical, &real, allocator, out);
}

static VKAPI_ATTR VkResult VKAPI_CALL create_pipelines(VkDevice handle, VkPipelineCache cache,
                                                       uint32_t count,
                                                       const VkComputePipelineCreateInfo *info,
                                                       const VkAllocationCallbacks *allocator,
                                                       VkPipeline *out) {
    VkComputePipelineCreateInfo real = *info;
    const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo *size = take_out(
        &real.stage, VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO);
    disguise.requested_subgroup_size = size != NULL ? size->requiredSubgroupSize : 0;
    if (fails()) {
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    }
    disguise.live_pipelines++;
    return vkCreateComputePipelines(handle, cache, count, &real, allocator, out);
}

static VKAPI_ATTR void VKAPI_CALL destroy_pipeline(VkDevice handle, VkPipeline pipeline,
                                                   const VkAllocationCallbacks *allocator) {
    disguise.live_pipelines -= pipeline != VK_NULL_HANDLE ? 1 : 0;
    vkDestroyPipeline(handle, pipeline, allocator);
}

static VKAPI_ATTR VkResult VKAPI_CALL submit(VkQueue queue, uint32_t count,
                                             const VkSubmitInfo *info, VkFence fence) {
    return disguise.loses_device_in_submit ? VK_ERROR_DEVICE_LOST
           : fails()                       ? VK_ERROR_OUT_OF_HOST_MEMORY
                                           : vkQueueSubmit(queue, count, info, fence);
}

static VKAPI_ATTR VkResult VKAPI_CALL wait_for_fences(VkDevice handle, uint32_t count,
                                                      const VkFence *fences, VkBool32 all,
                                                      uint64_t time_limit) {
    if (time_limit != UINT64_MAX) {
        disguise.time_limit = time_limit;
        if (disguise.is_busy) {
            return VK_TIMEOUT;
        }
    }
    VkResult result = vkWaitForFences(handle, count, fences, all, time_limit);
    return disguise.loses_device_in_wait ? VK_ERROR_DEVICE_LOST : result;
}

static VKAPI_ATTR VkResult VKAPI_CALL read_queries(VkDevice handle, VkQueryPool pool,
                                                   uint32_t first, uint32_t count, size_t size,
                                                   void *data, VkDeviceSize stride,
                                                   VkQueryResultFlags flags) {
    VkResult result = vkGetQueryPoolResults(handle, pool, first, count, size, data, stride, flags);
    for (uint32_t i = 0; disguise.restarts_timestamps && i < count; i++) {
        ((uint64_t *)data)[i] = 1000 + 100 * (uint64_t)i;
    }
    return result;
}

static VKAPI_ATTR VkResult VKAPI_CALL create_cache(VkDevice handle,
                                                   const VkPipelineCacheCreateInfo *info,
                                                   const VkAllocationCallbacks *allocator,
                                                   VkPipelineCache *out) {
    disguise.pipeline_cache_size = info->initialDataSize;
    if (disguise.rejects_cache_data && info->initialDataSize > 0) {
        return VK_ERROR_INITIALIZATION_FAILED;
    }
    return fails() ? VK_ERROR_OUT_OF_HOST_MEMORY
                   : vkCreatePipelineCache(handle, info, allocator, out);
}

static VKAPI_ATTR void VKAPI_CALL outer_barriers_only(
    VkCommandBuffer commands, VkFlags earlier, VkFlags later, VkFlags flags, uint32_t memory_count,
    const VkMemoryBarrier *memory, uint32_t buffer_count, const VkBufferMemoryBarrier *buffers,
    uint32_t image_count, const VkImageMemoryBarrier *images) {
    if (earlier == VK_PIPELINE_STAGE_ALL_COMMANDS_BIT ||
        (later & VK_PIPELINE_STAGE_HOST_BIT) != 0) {
        vkCmdPipelineBarrier(commands, earlier, later, flags, memory_count, memory, buffer_count,
                             buffers, image_count, images);
    }
}

static VKAPI_ATTR void VKAPI_CALL get_format(VkPhysicalDevice adapter, VkFormat format,
                                             VkFormatProperties *properties) {
    vkGetPhysicalDeviceFormatProperties(adapter, format, properties);
    if (disguise.stores_only_r32ui_texels && format != VK_FORMAT_R32_UINT) {
        properties->bufferFeatures &= ~(VkFlags)VK_FORMAT_FEATURE_STORAGE_TEXEL_BUFFER_BIT;
    }
}

static VkBuffer last_buffer;
static VkBufferUsageFlags last_usage;

static VKAPI_ATTR VkResult VKAPI_CALL create_buffer(VkDevice handle, const VkBufferCreateInfo *info,
                                                    const VkAllocationCallbacks *allocator,
                                                    VkBuffer *buffer) {
    VkResult result = vkCreateBuffer(handle, info, allocator, buffer);
    last_buffer = *buffer;
    last_usage = info->usage;
    return result;
}

static VKAPI_ATTR VkResult VKAPI_CALL create_view(VkDevice handle,
                                                  const VkBufferViewCreateInfo *info,
                                                  const VkAllocationCallbacks *allocator,
                                                  VkBufferView *view) {
    disguise.viewed_usage = info->buffer == last_buffer ? last_usage : 0;
    return vkCreateBufferView(handle, info, allocator, view);
}

// clang-format off
#define FALLIBLE_CALLS(X) \
    X(vkAllocateCommandBuffers, (VkDevice a, const VkCommandBufferAllocateInfo *b, VkCommandBuffer *c), (a, b, c)) \
    X(vkAllocateDescriptorSets, (VkDevice a, const VkDescriptorSetAllocateInfo *b, VkDescriptorSet *c), (a, b, c)) \
    X(vkBeginCommandBuffer, (VkCommandBuffer a, const VkCommandBufferBeginInfo *b), (a, b)) \
    X(vkBindBufferMemory, (VkDevice a, VkBuffer b, VkDeviceMemory c, VkDeviceSize d), (a, b, c, d)) \
    X(vkBindImageMemory, (VkDevice a, VkImage b, VkDeviceMemory c, VkDeviceSize d), (a, b, c, d)) \
    X(vkEndCommandBuffer, (VkCommandBuffer a), (a)) \
    X(vkMapMemory, (VkDevice a, VkDeviceMemory b, VkDeviceSize c, VkDeviceSize d, VkFlags e, void **f), (a, b, c, d, e, f)) \
    X(vkResetCommandPool, (VkDevice a, VkCommandPool b, VkFlags c), (a, b, c)) \
    X(vkAllocateMemory, (VkDevice a, const VkMemoryAllocateInfo *b, const VkAllocationCallbacks *c, VkDeviceMemory *d), (a, b, c, d))
#define CREATED_OBJECTS(X) \
    X(Buffer) X(BufferView) X(CommandPool) X(DescriptorPool) X(DescriptorSetLayout) X(Fence) X(Image) \
    X(ImageView) X(PipelineLayout) X(QueryPool) X(Sampler) X(ShaderModule)

#define DEFINE_CALL(name, parameters, arguments) \
    static VKAPI_ATTR VkResult VKAPI_CALL fallible_##name parameters { \
        return fails() ? VK_ERROR_OUT_OF_HOST_MEMORY : name arguments; \
    }
#define DEFINE_CREATION(type) \
    DEFINE_CALL(vkCreate##type, (VkDevice a, const Vk##type##CreateInfo *b, const VkAllocationCallbacks *c, Vk##type *d), (a, b, c, d))
FALLIBLE_CALLS(DEFINE_CALL)
CREATED_OBJECTS(DEFINE_CREATION)

static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL get_device_function(VkDevice handle, const char *name);

#define ROW(name, function) {name, (PFN_vkVoidFunction)(function)},
#define CALL_ROW(name, parameters, arguments) ROW(#name, fallible_##name)
#define CREATION_ROW(type) ROW("vkCreate" #type, fallible_vkCreate##type)
static const struct {
    const char *name;
    PFN_vkVoidFunction function;
} replacements[] = {
    ROW("vkCreateComputePipelines", create_pipelines)
    ROW("vkCreateDevice", create_device)
    ROW("vkCreateInstance", create_instance)
    ROW("vkCreatePipelineCache", create_cache)
    ROW("vkDestroyPipeline", destroy_pipeline)
    ROW("vkGetQueryPoolResults", read_queries)
    ROW("vkQueueSubmit", submit)
    ROW("vkWaitForFences", wait_for_fences)
    ROW("vkEnumerateDeviceExtensionProperties", list_extensions)
    ROW("vkGetDeviceProcAddr", get_device_function)
    ROW("vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR", list_shapes)
    ROW("vkGetPhysicalDeviceFeatures2", get_features)
    ROW("vkGetPhysicalDeviceFormatProperties", get_format)
    ROW("vkGetPhysicalDeviceMemoryProperties2", get_memory)
    ROW("vkGetPhysicalDeviceProperties", get_properties)
    ROW("vkGetPhysicalDeviceProperties2", get_properties2)
    ROW("vkGetPhysicalDeviceQueueFamilyProperties", get_queues)
    FALLIBLE_CALLS(CALL_ROW)
    CREATED_OBJECTS(CREATION_ROW)
};
// clang-format on

static PFN_vkVoidFunction replace(const char *name, PFN_vkVoidFunction real) {
    if (disguise.cooperative_side == 0 && strstr(name, "CooperativeMatrix") != NULL) {
        return real;
    }
    for (size_t i = 0; i < sizeof replacements / sizeof *replacements; i++) {
        if (strcmp(replacements[i].name, name) == 0) {
            return replacements[i].function;
        }
    }
    return real;
}

static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL get_device_function(VkDevice handle,
                                                                    const char *name) {
    if (disguise.drops_barriers && strcmp(name, "vkCmdPipelineBarrier") == 0) {
        return (PFN_vkVoidFunction)outer_barriers_only;
    }
    if (disguise.stores_only_r32ui_texels && strcmp(name, "vkCreateBuffer") == 0) {
        return (PFN_vkVoidFunction)create_buffer;
    }
    if (disguise.stores_only_r32ui_texels && strcmp(name, "vkCreateBufferView") == 0) {
        return (PFN_vkVoidFunction)create_view;
    }
    if (disguise.memory_types[0] != 0 && disguised_memory_function(name) != NULL) {
        return (PFN_vkVoidFunction)disguised_memory_function(name);
    }
    return replace(name, vkGetDeviceProcAddr(handle, name));
}

static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL get_function(VkInstance instance,
                                                             const char *name) {
    return replace(name, vkGetInstanceProcAddr(instance, name));
}

spvgen_vulkan_function wear(Disguise chosen) {
    if (volkInitialize() != VK_SUCCESS) {
        abort();
    }
    disguise = chosen;
    return (spvgen_vulkan_function)get_function;
}
