// Finding Vulkan, and creating or adopting an instance.
#include "internal.h"
#include "os.h"

#include <stdio.h>

#define NEWEST_KNOWN_VERSION SPVGEN_VULKAN_VERSION(1, 4)
#define VALIDATION_LAYER "VK_LAYER_KHRONOS_validation"

#define LOAD(instance, name) ((PFN_##name)(instance)->load((instance)->handle, #name))

// volk keeps its state in globals, so we use it under the lock and keep only what it returns.
static PFN_vkGetInstanceProcAddr system_loader(void) {
    static PFN_vkGetInstanceProcAddr found;
    spvk_lock();
    if (found == NULL && volkInitialize() == VK_SUCCESS) {
        found = vkGetInstanceProcAddr;
    }
    PFN_vkGetInstanceProcAddr loader = found;
    spvk_unlock();
    return loader;
}

void spvk_load_device_functions(const Instance *instance, VkDevice device,
                                struct VolkDeviceTable *table) {
    spvk_lock();
    vkGetDeviceProcAddr = LOAD(instance, vkGetDeviceProcAddr);
    volkLoadDeviceTable(table, device);
    spvk_unlock();
}

static VKAPI_ATTR VkBool32 VKAPI_CALL receive(VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                                              VkDebugUtilsMessageTypeFlagsEXT types,
                                              const VkDebugUtilsMessengerCallbackDataEXT *data,
                                              void *context) {
    (void)severity;
    (void)types;
    const Instance *instance = context;
    if (instance->on_message != NULL) {
        instance->on_message(instance->message_context, data->pMessage);
    } else {
        (void)fprintf(stderr, "%s\n", data->pMessage);
    }
    return VK_FALSE;
}

static VkDebugUtilsMessengerCreateInfoEXT messenger_info(Instance *instance) {
    return (VkDebugUtilsMessengerCreateInfoEXT){
        .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
        .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT |
                           VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
        .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT |
                       VK_DEBUG_UTILS_MESSAGE_TYPE_PERFORMANCE_BIT_EXT,
        .pfnUserCallback = receive,
        .pUserData = instance,
    };
}

// With a NULL `layer`, asks the loader and the drivers.
static bool offers_extension(const Instance *instance, const char *layer, const char *name) {
    PFN_vkEnumerateInstanceExtensionProperties list =
        LOAD(instance, vkEnumerateInstanceExtensionProperties);
    Extensions all = {0};
    bool found = list(layer, &all.count, NULL) == VK_SUCCESS &&
                 (all.items = spvk_calloc(all.count, sizeof *all.items, NULL)) != NULL &&
                 list(layer, &all.count, all.items) >= 0 && spvk_has_extension(&all, name);
    free(all.items);
    return found;
}

static uint32_t without_patch(uint32_t version) {
    return SPVGEN_VULKAN_VERSION(VK_API_VERSION_MAJOR(version), VK_API_VERSION_MINOR(version));
}

static bool explain_creation(VkResult result, spvgen_error *error) {
    if (result == VK_ERROR_INCOMPATIBLE_DRIVER) {
        return FAIL(error, NO_DEVICE,
                    "no Vulkan driver was found (on Debian, mesa-vulkan-drivers has one that runs "
                    "on the CPU)");
    }
    if (result == VK_ERROR_LAYER_NOT_PRESENT) {
        return FAIL(error, UNSUPPORTED,
                    "validation needs " VALIDATION_LAYER " (on Debian: vulkan-validationlayers)");
    }
    return spvk_check(result, "create a Vulkan instance", error);
}

// From VK_EXT_layer_settings, which is newer than the oldest headers that we build with.
typedef struct LayerSetting {
    const char *layer, *name;
    uint32_t type, count;
    const void *values;
} LayerSetting;

typedef struct LayerSettings {
    VkStructureType sType;
    const void *pNext;
    uint32_t count;
    const LayerSetting *settings;
} LayerSettings;

// Recent layers leave what shaders read and write out of their synchronisation checks unless asked.
static LayerSettings watch_shader_accesses(const void *next) {
    enum { SETTINGS_TYPE = 1000496000, TYPE_BOOL32 = 0 };
    static const VkBool32 on = VK_TRUE;
    static const LayerSetting setting = {VALIDATION_LAYER, "syncval_shader_accesses_heuristic",
                                         TYPE_BOOL32, 1, &on};
    return (LayerSettings){(VkStructureType)SETTINGS_TYPE, next, 1, &setting};
}

static bool create(Instance *instance, bool validate, spvgen_error *error) {
    const char *extensions[4];
    const VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                           .pEngineName = "spvgen",
                                           .apiVersion = instance->version};
    VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                 .pApplicationInfo = &application,
                                 .ppEnabledExtensionNames = extensions};
    // Without this the loader hides drivers such as MoltenVK.
    if (offers_extension(instance, NULL, VK_KHR_PORTABILITY_ENUMERATION_EXTENSION_NAME)) {
        extensions[info.enabledExtensionCount++] = VK_KHR_PORTABILITY_ENUMERATION_EXTENSION_NAME;
        info.flags = VK_INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR;
    }

    const char *const layer = VALIDATION_LAYER;
    const VkValidationFeatureEnableEXT synchronisation =
        VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT;
    const VkDebugUtilsMessengerCreateInfoEXT messenger = messenger_info(instance);
    const VkValidationFeaturesEXT checks = {.sType = VK_STRUCTURE_TYPE_VALIDATION_FEATURES_EXT,
                                            .pNext = &messenger,
                                            .enabledValidationFeatureCount = 1,
                                            .pEnabledValidationFeatures = &synchronisation};
    const LayerSettings settings = watch_shader_accesses(&checks);
    if (validate) {
        extensions[info.enabledExtensionCount++] = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
        extensions[info.enabledExtensionCount++] = VK_EXT_VALIDATION_FEATURES_EXTENSION_NAME;
        info.pNext = &checks;
        info.enabledLayerCount = 1;
        info.ppEnabledLayerNames = &layer;
    }
    if (validate && offers_extension(instance, layer, "VK_EXT_layer_settings")) {
        extensions[info.enabledExtensionCount++] = "VK_EXT_layer_settings";
        info.pNext = &settings;
    }
    VkInstance created = VK_NULL_HANDLE;
    if (!explain_creation(LOAD(instance, vkCreateInstance)(&info, NULL, &created), error)) {
        return false;
    }
    instance->handle = created;
    instance->owned = true;
    return !validate || spvk_check(LOAD(instance, vkCreateDebugUtilsMessengerEXT)(
                                       created, &messenger, NULL, &instance->messenger),
                                   "listen to the validation layer", error);
}

static uint32_t usable_version(const Instance *instance, const spvgen_vulkan_device *adopt) {
    uint32_t version = VK_API_VERSION_1_0;
    PFN_vkEnumerateInstanceVersion ask = LOAD(instance, vkEnumerateInstanceVersion);
    if (adopt != NULL) {
        version = adopt->api_version;
    } else if (ask != NULL && ask(&version) != VK_SUCCESS) {
        version = VK_API_VERSION_1_0;
    }
    version = without_patch(version);
    return version < NEWEST_KNOWN_VERSION ? version : NEWEST_KNOWN_VERSION;
}

bool spvk_instance_open(Instance *instance, const spvgen_device_desc *desc, spvgen_error *error) {
    instance->on_message = desc->on_message;
    instance->message_context = desc->message_context;
    instance->load = desc->get_instance_proc_addr != NULL
                         ? (PFN_vkGetInstanceProcAddr)desc->get_instance_proc_addr
                         : system_loader();
    if (instance->load == NULL || LOAD(instance, vkCreateInstance) == NULL) {
        return FAIL(error, NO_DEVICE, "no Vulkan loader was found (on Debian: libvulkan1)");
    }
    instance->version = usable_version(instance, desc->adopt);
    if (instance->version < VK_API_VERSION_1_1) {
        return FAIL(error, NO_DEVICE, "Vulkan 1.1 is needed, but %s is 1.0",
                    desc->adopt != NULL ? "adopt->api_version" : "the loader");
    }
    if (desc->adopt != NULL) {
        instance->handle = desc->adopt->instance;
    } else if (!create(instance, desc->validate, error)) {
        return false;
    }
#define LOAD_MEMBER(name) instance->name = (PFN_##name)instance->load(instance->handle, #name);
    INSTANCE_FUNCTIONS(LOAD_MEMBER)
#undef LOAD_MEMBER
    return true;
}

void spvk_instance_close(Instance *instance) {
    if (!instance->owned) {
        return;
    }
    if (instance->messenger != VK_NULL_HANDLE) {
        LOAD(instance, vkDestroyDebugUtilsMessengerEXT)
        (instance->handle, instance->messenger, NULL);
    }
    LOAD(instance, vkDestroyInstance)(instance->handle, NULL);
}
