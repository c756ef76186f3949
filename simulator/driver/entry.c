// What the Vulkan loader calls: the exported functions, and finding all others by name.
#include "driver.h"

const void *find_in_chain(const void *first, VkStructureType type) {
    const VkBaseInStructure *link = first;
    while (link != NULL && link->sType != type) {
        link = link->pNext;
    }
    return link;
}

void *duplicate(const void *bytes, size_t size) {
    void *copy = malloc(size > 0 ? size : 1);
    return copy != NULL && size > 0 ? memcpy(copy, bytes, size) : copy;
}

VkResult enumerate(const void *items, uint32_t total, size_t size, uint32_t *count, void *to) {
    *count = to == NULL || *count > total ? total : *count;
    if (to != NULL && *count > 0) {
        memcpy(to, items, *count * size);
    }
    return *count < total ? VK_INCOMPLETE : VK_SUCCESS;
}

// A driver must have every function of its version, even those that no queue of it may run. One
// function serves for them all, since it reads no argument.
static VkResult refuse_graphics(void) {
    report_error(NULL, NULL, "the program uses graphics, and the simulator runs only compute");
    return VK_ERROR_UNKNOWN;
}

static void destroy_nothing(void) {
}

static PFN_vkVoidFunction find_graphics(const char *name) {
    static const char *const refused[] = {
        "CreateFramebuffer", "CreateGraphicsPipelines",  "CreateRenderPass",
        "CreateRenderPass2", "GetRenderAreaGranularity", "CreateSamplerYcbcrConversion",
        "QueueBindSparse"};
    static const char *const destructors[] = {"DestroyFramebuffer", "DestroyRenderPass",
                                              "DestroySamplerYcbcrConversion"};
    const char last = name[strlen(name) - 1];
    bool is_refused = strncmp(name, "Cmd", 3) == 0 && (last < 'A' || last > 'Z');
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        is_refused |= strcmp(name, refused[i]) == 0;
    }
    for (size_t i = 0; i < COUNT_OF(destructors); i++) {
        if (strcmp(name, destructors[i]) == 0) {
            return destroy_nothing;
        }
    }
    return is_refused ? (PFN_vkVoidFunction)refuse_graphics : NULL;
}

// Each extension that the driver has was taken into Vulkan under the same names, less the suffix.
static PFN_vkVoidFunction find_in(const Entry *entries, const char *name) {
    for (; entries->name != NULL; entries++) {
        const size_t length = strlen(entries->name);
        if (strncmp(name, entries->name, length) == 0 &&
            (name[length] == '\0' || strcmp(name + length, "KHR") == 0 ||
             strcmp(name + length, "EXT") == 0)) {
            return entries->function;
        }
    }
    return NULL;
}

static bool is_vulkan_name(const char *name) {
    return name != NULL && strncmp(name, "vk", 2) == 0 && name[2] != '\0';
}

static PFN_vkVoidFunction get_device_function(VkDevice device, const char *name) {
    static const Entry own_entries[] = {ENTRY(GetDeviceProcAddr, get_device_function), {0}};
    static const Entry *const tables[] = {own_entries,     device_entries,     memory_entries,
                                          image_entries,   descriptor_entries, pipeline_entries,
                                          command_entries, transfer_entries,   dispatch_entries,
                                          queue_entries,   query_entries};
    if (!is_vulkan_name(name)) {
        return NULL;
    }
    PFN_vkVoidFunction found = NULL;
    for (size_t i = 0; found == NULL && i < COUNT_OF(tables); i++) {
        found = find_in(tables[i], name + 2);
    }
    return found != NULL ? found : find_graphics(name + 2);
}

#define EXPORT __attribute__((visibility("default")))
EXPORT PFN_vkVoidFunction vk_icdGetPhysicalDeviceProcAddr(VkInstance instance, const char *name);
EXPORT PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance instance, const char *name);
EXPORT VkResult vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t *version);

// The loader needs this for functions that are newer than itself.
PFN_vkVoidFunction vk_icdGetPhysicalDeviceProcAddr(VkInstance instance, const char *name) {
    return is_vulkan_name(name) ? find_in(adapter_entries, name + 2) : NULL;
}

PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance instance, const char *name) {
    static const Entry own_entries[] = {ENTRY(GetInstanceProcAddr, vk_icdGetInstanceProcAddr), {0}};
    static const Entry *const tables[] = {own_entries, instance_entries, adapter_entries};
    PFN_vkVoidFunction found = NULL;
    for (size_t i = 0; found == NULL && is_vulkan_name(name) && i < COUNT_OF(tables); i++) {
        found = find_in(tables[i], name + 2);
    }
    return found != NULL || instance == NULL ? found : get_device_function(NULL, name);
}

VkResult vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t *version) {
    enum { NEWEST = 5 };
    *version = *version < NEWEST ? *version : NEWEST;
    return VK_SUCCESS;
}
