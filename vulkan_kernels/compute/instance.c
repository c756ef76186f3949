// Finding Vulkan, and creating or adopting an instance.
#include "internal.h"
#include "os.h"

#include <stdio.h>

#define NEWEST_KNOWN_VERSION SPVGEN_VULKAN_VERSION(1, 4)
#define VALIDATION_LAYER "VK_LAYER_KHRONOS_validation"

// VK_KHR_portability_enumeration is newer than the oldest headers that we build with.
#define PORTABILITY_EXTENSION "VK_KHR_portability_enumeration"
enum { ENUMERATE_PORTABILITY_BIT = 1 };

#define LOAD(instance, name) ((PFN_##name)(instance)->load((instance)->handle, #name))

// volk keeps its state in globals, so we use it under the lock and keep only what it returns.
static PFN_vkGetInstanceProcAddr system_loader(void) {
    static PFN_vkGetInstanceProcAddr found;
    spvk_lock();
    if (found == NULL) {
        found = volkInitialize() == VK_SUCCESS
                    ? vkGetInstanceProcAddr
                    : (PFN_vkGetInstanceProcAddr)spvk_find_unlisted_loader();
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

// What the shader printed, without what layers of each age put before it.
static const char *printed_text(const char *message) {
    const char *id = strstr(message, "| MessageID = ");
    const char *bar = id != NULL ? strstr(id + 1, "| ") : NULL;
    message = bar != NULL ? bar + 2 : message;
    const char *const label = "DebugPrintf:\n";
    const char *labelled = strstr(message, label);
    return labelled != NULL ? labelled + strlen(label) : message;
}

static void print(const Instance *instance, const char *text) {
    if (instance->on_print != NULL) {
        instance->on_print(instance->message_context, text);
    } else {
        size_t length = strlen(text);
        (void)printf("%s%s", text, length > 0 && text[length - 1] == '\n' ? "" : "\n");
    }
}

// That the layer is older than one of the device's extensions is no fault of the program.
static bool is_about_its_age(const char *message) {
    return strstr(message, "structure with unknown VkStructureType") != NULL ||
           strstr(message, "is not supported by this layer") != NULL ||
           strstr(message, "is not a known extension string") != NULL;
}

static VKAPI_ATTR VkBool32 VKAPI_CALL receive(VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                                              VkDebugUtilsMessageTypeFlagsEXT types,
                                              const VkDebugUtilsMessengerCallbackDataEXT *data,
                                              void *context) {
    (void)types;
    const Instance *instance = context;
    if (severity == VK_DEBUG_UTILS_MESSAGE_SEVERITY_INFO_BIT_EXT) {
        if (data->pMessageIdName != NULL && strstr(data->pMessageIdName, "DEBUG-PRINTF") != NULL) {
            print(instance, printed_text(data->pMessage));
        }
    } else if (is_about_its_age(data->pMessage)) {
        return VK_FALSE;
    } else if (instance->on_message != NULL) {
        instance->on_message(instance->message_context, data->pMessage);
    } else {
        (void)fprintf(stderr, "%s\n", data->pMessage);
    }
    return VK_FALSE;
}

static VkDebugUtilsMessengerCreateInfoEXT messenger_info(Instance *instance, bool prints) {
    return (VkDebugUtilsMessengerCreateInfoEXT){
        .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
        .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT |
                           VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT |
                           (prints ? VK_DEBUG_UTILS_MESSAGE_SEVERITY_INFO_BIT_EXT : 0),
        // Its advice on speed concerns the backend's own copies, which the caller cannot change.
        .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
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
                    "validation and debug printing need " VALIDATION_LAYER
                    " (on Debian: vulkan-validationlayers)");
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

// A layer that has the extension reads these even if it is not enabled. We leave it off, because a
// loader that is older than the extension refuses its name.
static LayerSettings layer_settings(const void *next) {
    enum { SETTINGS_TYPE = 1000496000, TYPE_BOOL32 = 0, TYPE_UINT32 = 3 };
    static const VkBool32 on = VK_TRUE;
    static const uint32_t printed_bytes = 1 << 20;
    static const LayerSetting settings[] = {
        // Without this, recent layers leave what shaders read and write out of their checks.
        {VALIDATION_LAYER, "syncval_shader_accesses_heuristic", TYPE_BOOL32, 1, &on},
        {VALIDATION_LAYER, "printf_buffer_size", TYPE_UINT32, 1, &printed_bytes},
    };
    return (LayerSettings){(VkStructureType)SETTINGS_TYPE, next, COUNT_OF(settings), settings};
}

static bool create(Instance *instance, const spvgen_device_desc *desc, spvgen_error *error) {
    const char *extensions[3];
    const VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                           .pEngineName = "spvgen",
                                           .apiVersion = instance->version};
    VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                 .pApplicationInfo = &application,
                                 .ppEnabledExtensionNames = extensions};
    // Without this the loader hides drivers such as MoltenVK.
    if (offers_extension(instance, NULL, PORTABILITY_EXTENSION)) {
        extensions[info.enabledExtensionCount++] = PORTABILITY_EXTENSION;
        info.flags = ENUMERATE_PORTABILITY_BIT;
    }

    const char *const layer = VALIDATION_LAYER;
    VkValidationFeatureEnableEXT wanted[2];
    uint32_t wanted_count = 0;
    if (desc->validate) {
        wanted[wanted_count++] = VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT;
    }
    if (desc->debug_printf) {
        wanted[wanted_count++] = VK_VALIDATION_FEATURE_ENABLE_DEBUG_PRINTF_EXT;
    }
    const VkDebugUtilsMessengerCreateInfoEXT messenger =
        messenger_info(instance, desc->debug_printf);
    const VkValidationFeaturesEXT features = {.sType = VK_STRUCTURE_TYPE_VALIDATION_FEATURES_EXT,
                                              .pNext = &messenger,
                                              .enabledValidationFeatureCount = wanted_count,
                                              .pEnabledValidationFeatures = wanted};
    const LayerSettings settings = layer_settings(&features);
    const bool layered = wanted_count > 0;
    if (layered) {
        extensions[info.enabledExtensionCount++] = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
        extensions[info.enabledExtensionCount++] = VK_EXT_VALIDATION_FEATURES_EXTENSION_NAME;
        bool has_settings = offers_extension(instance, layer, "VK_EXT_layer_settings");
        info.pNext = has_settings ? (const void *)&settings : &features;
        info.enabledLayerCount = 1;
        info.ppEnabledLayerNames = &layer;
    }
    VkInstance created = VK_NULL_HANDLE;
    if (!explain_creation(LOAD(instance, vkCreateInstance)(&info, NULL, &created), error)) {
        return false;
    }
    instance->handle = created;
    instance->owned = true;
    return !layered || spvk_check(LOAD(instance, vkCreateDebugUtilsMessengerEXT)(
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
    instance->on_print = desc->on_print;
    instance->message_context = desc->message_context;
    instance->load = desc->get_instance_proc_addr != NULL
                         ? (PFN_vkGetInstanceProcAddr)desc->get_instance_proc_addr
                         : system_loader();
    if (instance->load == NULL || LOAD(instance, vkCreateInstance) == NULL) {
        return FAIL(
            error, NO_DEVICE,
            "no Vulkan loader was found (on Debian: libvulkan1; in Homebrew: vulkan-loader)");
    }
    instance->version = usable_version(instance, desc->adopt);
    if (instance->version < VK_API_VERSION_1_1) {
        return FAIL(error, NO_DEVICE, "Vulkan 1.1 is needed, but %s is 1.0",
                    desc->adopt != NULL ? "adopt->api_version" : "the loader");
    }
    if (desc->adopt != NULL) {
        instance->handle = desc->adopt->instance;
    } else if (!create(instance, desc, error)) {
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
