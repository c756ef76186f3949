// Asks the validation layer whether a compute shader's reported needs are all that it needs, and
// whether it needs them all. Usage: needs_oracle MODULE.spv VULKAN_MINOR PUSH_SIZE ITEM...
//
// An item is a feature, an extension, or a binding of set 0 as NUMBER:TYPE:COUNT. The output is
// "all: VERDICT", and then "FEATURE: VERDICT" for a device without each feature. A verdict is
// "silent", "unsupported" or the VUID of a complaint.
#include "spirv/feature_chain.h"

#include <volk.c> // NOLINT(bugprone-suspicious-include): this program's own copy

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_ITEMS = 64, MAX_WORDS = 1 << 20 };

static struct {
    uint32_t words[MAX_WORDS];
    size_t size;
    uint32_t minor, push_size;
    FeatureSet features;
    const char *extensions[MAX_ITEMS];
    uint32_t extension_count;
    VkDescriptorSetLayoutBinding bindings[MAX_ITEMS];
    uint32_t binding_count;
} shader;

static char complaint[256];

static VKAPI_ATTR VkBool32 VKAPI_CALL on_message(VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                                                 VkDebugUtilsMessageTypeFlagsEXT type,
                                                 const VkDebugUtilsMessengerCallbackDataEXT *data,
                                                 void *user) {
    (void)severity, (void)type, (void)user;
    (void)snprintf(complaint, sizeof complaint, "%s", data->pMessageIdName);
    (void)fprintf(stderr, "%s\n", data->pMessage);
    return VK_TRUE; // keeps the call from the driver
}

static void require(bool condition, const char *what) {
    if (!condition) {
        (void)fprintf(stderr, "cannot %s\n", what);
        exit(1);
    }
}

static void add_extension(ExtensionId id) {
    const Extension *extension = &spvk_extensions[id];
    for (uint32_t i = 0; i < shader.extension_count; i++) {
        if (shader.extensions[i] == extension->name) {
            return;
        }
    }
    shader.extensions[shader.extension_count++] = extension->name;
    for (size_t i = 0; i < MAX_EXTENSION_DEPENDENCIES; i++) {
        if (spvk_extensions[extension->dependencies[i]].core_minor > shader.minor) {
            add_extension(extension->dependencies[i]);
        }
    }
}

static void read_arguments(int count, char **arguments) {
    FILE *file = count >= 4 && count < MAX_ITEMS ? fopen(arguments[1], "rb") : NULL;
    require(file != NULL, "read the module");
    shader.size = fread(shader.words, 1, sizeof shader.words, file);
    (void)fclose(file);
    shader.minor = (uint32_t)strtoul(arguments[2], NULL, 10);
    shader.push_size = (uint32_t)strtoul(arguments[3], NULL, 10);
    for (int i = 4; i < count; i++) {
        char *at = arguments[i];
        if (spvk_find_feature(at) != NO_FEATURE) {
            shader.features.has[spvk_find_feature(at)] = true;
        } else if (spvk_find_extension(at) != NO_EXTENSION) {
            add_extension(spvk_find_extension(at));
        } else {
            require(strchr(at, ':') != NULL, "find an item in the tables");
            VkDescriptorSetLayoutBinding *binding = &shader.bindings[shader.binding_count++];
            binding->binding = (uint32_t)strtoul(at, &at, 10);
            binding->descriptorType = (VkDescriptorType)strtoul(at + 1, &at, 10);
            binding->descriptorCount = (uint32_t)strtoul(at + 1, &at, 10);
            binding->stageFlags = VK_SHADER_STAGE_COMPUTE_BIT;
        }
    }
}

static void make_pipeline(VkDevice device) {
    const VkDescriptorSetLayoutCreateInfo set_info = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
        .bindingCount = shader.binding_count,
        .pBindings = shader.bindings};
    VkDescriptorSetLayout set = VK_NULL_HANDLE;
    require(vkCreateDescriptorSetLayout(device, &set_info, NULL, &set) == 0, "describe the set");
    const VkPushConstantRange range = {VK_SHADER_STAGE_COMPUTE_BIT, 0, shader.push_size};
    const VkPipelineLayoutCreateInfo layout_info = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
        .setLayoutCount = 1,
        .pSetLayouts = &set,
        .pushConstantRangeCount = shader.push_size != 0,
        .pPushConstantRanges = &range};
    VkComputePipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .flags = shader.features.has[FEATURE_computeFullSubgroups]
                               ? VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT
                               : 0,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .pName = "main"}};
    require(vkCreatePipelineLayout(device, &layout_info, NULL, &info.layout) == 0, "make a layout");
    const VkShaderModuleCreateInfo module = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                             .codeSize = shader.size,
                                             .pCode = shader.words};
    VkPipeline pipeline = VK_NULL_HANDLE;
    if (vkCreateShaderModule(device, &module, NULL, &info.stage.module) == VK_SUCCESS &&
        complaint[0] == 0) {
        (void)vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline);
    }
    vkDestroyPipeline(device, pipeline, NULL);
    vkDestroyShaderModule(device, info.stage.module, NULL);
    vkDestroyPipelineLayout(device, info.layout, NULL);
    vkDestroyDescriptorSetLayout(device, set, NULL);
}

// NULL if the device lacks a feature or an extension.
static const char *verdict(VkPhysicalDevice physical, const FeatureSet *features) {
    static FeatureChain chain;
    spvk_chain_to_enable(&chain, features);
    const float priority = 1;
    const VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                           .queueCount = 1,
                                           .pQueuePriorities = &priority};
    const VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                     .pNext = chain.links,
                                     .queueCreateInfoCount = 1,
                                     .pQueueCreateInfos = &queue,
                                     .enabledExtensionCount = shader.extension_count,
                                     .ppEnabledExtensionNames = shader.extensions};
    VkDevice device = VK_NULL_HANDLE;
    complaint[0] = 0;
    VkResult result = vkCreateDevice(physical, &info, NULL, &device);
    if (result == VK_ERROR_FEATURE_NOT_PRESENT || result == VK_ERROR_EXTENSION_NOT_PRESENT) {
        return NULL;
    }
    if (result == VK_SUCCESS) {
        make_pipeline(device);
        vkDestroyDevice(device, NULL);
    }
    return complaint[0] != 0 ? complaint : "silent";
}

int main(int count, char **arguments) {
    read_arguments(count, arguments);
    const char *const layer = "VK_LAYER_KHRONOS_validation";
    const char *const extension = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
    const VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                           .apiVersion =
                                               VK_MAKE_API_VERSION(0, 1, shader.minor, 0)};
    // Or the layer would remember the module as valid, and not look again with fewer features.
    const VkValidationFeatureDisableEXT cache =
        VK_VALIDATION_FEATURE_DISABLE_SHADER_VALIDATION_CACHE_EXT;
    const VkValidationFeaturesEXT settings = {.sType = VK_STRUCTURE_TYPE_VALIDATION_FEATURES_EXT,
                                              .disabledValidationFeatureCount = 1,
                                              .pDisabledValidationFeatures = &cache};
    const VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                       .pNext = &settings,
                                       .pApplicationInfo = &application,
                                       .enabledLayerCount = 1,
                                       .ppEnabledLayerNames = &layer,
                                       .enabledExtensionCount = 1,
                                       .ppEnabledExtensionNames = &extension};
    VkInstance instance = VK_NULL_HANDLE;
    require(volkInitialize() == 0 && vkCreateInstance(&info, NULL, &instance) == 0, "load Vulkan");
    volkLoadInstance(instance);
    const VkDebugUtilsMessengerCreateInfoEXT listening = {
        .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
        .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
        .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
        .pfnUserCallback = on_message};
    VkDebugUtilsMessengerEXT messenger = VK_NULL_HANDLE;
    require(vkCreateDebugUtilsMessengerEXT(instance, &listening, NULL, &messenger) == 0, "listen");
    VkPhysicalDevice physical = VK_NULL_HANDLE;
    uint32_t one = 1;
    require(vkEnumeratePhysicalDevices(instance, &one, &physical) >= 0 && one == 1,
            "find a device");

    const char *with_all = verdict(physical, &shader.features);
    printf("all: %s\n", with_all != NULL ? with_all : "unsupported");
    for (size_t id = 0; with_all != NULL && id < FEATURE_COUNT; id++) {
        if (shader.features.has[id] && spvk_features[id].kind != KIND_PROPERTY) {
            FeatureSet fewer = shader.features;
            fewer.has[id] = false;
            printf("%s: %s\n", spvk_features[id].name, verdict(physical, &fewer));
        }
    }
    vkDestroyDebugUtilsMessengerEXT(instance, messenger, NULL);
    vkDestroyInstance(instance, NULL);
    return 0;
}
