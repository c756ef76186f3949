#include "own_device.h"

#include <volk.c> // NOLINT(bugprone-suspicious-include): this program's own copy

static bool create_instance(OwnDevice *own, PFN_vkDebugUtilsMessengerCallbackEXT on_message) {
    const char *const layer = "VK_LAYER_KHRONOS_validation";
    const char *const extension = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
    own->handles.api_version = VK_API_VERSION_1_2;
    const VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                           .apiVersion = own->handles.api_version};
    const VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                       .pApplicationInfo = &application,
                                       .enabledLayerCount = on_message != NULL,
                                       .ppEnabledLayerNames = &layer,
                                       .enabledExtensionCount = on_message != NULL,
                                       .ppEnabledExtensionNames = &extension};
    if (volkInitialize() != VK_SUCCESS ||
        vkCreateInstance(&info, NULL, &own->handles.instance) != VK_SUCCESS) {
        return false;
    }
    volkLoadInstance(own->handles.instance);
    const VkDebugUtilsMessengerCreateInfoEXT messenger = {
        .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
        .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT |
                           VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
        .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
        .pfnUserCallback = on_message};
    return on_message == NULL ||
           vkCreateDebugUtilsMessengerEXT(own->handles.instance, &messenger, NULL,
                                          &own->messenger) == VK_SUCCESS;
}

bool own_device_create(OwnDevice *own, PFN_vkDebugUtilsMessengerCallbackEXT on_message) {
    VkPhysicalDevice all[16];
    uint32_t count = 16;
    if (!create_instance(own, on_message) ||
        vkEnumeratePhysicalDevices(own->handles.instance, &count, all) < 0 || count == 0) {
        return false;
    }
    own->handles.physical_device = all[0];
    while (count-- > 0) {
        VkPhysicalDeviceProperties properties;
        vkGetPhysicalDeviceProperties(all[count], &properties);
        if (properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU) {
            own->handles.physical_device = all[count];
        }
    }
    static const float priority = 1;
    own->queue = (VkDeviceQueueCreateInfo){.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                           .queueCount = 1,
                                           .pQueuePriorities = &priority};
    own->info.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO;
    own->info.queueCreateInfoCount = 1;
    own->info.pQueueCreateInfos = &own->queue;
    own->handles.create_info = &own->info;
    if (vkCreateDevice(own->handles.physical_device, &own->info, NULL, &own->handles.device) < 0) {
        return false;
    }
    volkLoadDevice(own->handles.device);
    return true;
}

void own_device_destroy(OwnDevice *own) {
    vkDestroyDevice(own->handles.device, NULL);
    if (own->messenger != VK_NULL_HANDLE) {
        vkDestroyDebugUtilsMessengerEXT(own->handles.instance, own->messenger, NULL);
    }
    vkDestroyInstance(own->handles.instance, NULL);
}

bool own_buffer_create(const OwnDevice *own, VkDeviceSize size, VkBufferUsageFlags usage,
                       OwnBuffer *buffer) {
    VkDevice handle = own->handles.device;
    const VkBufferCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = size, .usage = usage};
    if (vkCreateBuffer(handle, &info, NULL, &buffer->handle) != VK_SUCCESS) {
        return false;
    }
    VkMemoryRequirements needs;
    VkPhysicalDeviceMemoryProperties memory;
    vkGetBufferMemoryRequirements(handle, buffer->handle, &needs);
    vkGetPhysicalDeviceMemoryProperties(own->handles.physical_device, &memory);
    uint32_t type = 0; // Vulkan promises that there is one
    while ((needs.memoryTypeBits >> type & 1) == 0 ||
           (memory.memoryTypes[type].propertyFlags & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT) == 0) {
        type++;
    }
    const VkMemoryAllocateInfo allocation = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, NULL,
                                             needs.size, type};
    return vkAllocateMemory(handle, &allocation, NULL, &buffer->memory) == VK_SUCCESS &&
           vkBindBufferMemory(handle, buffer->handle, buffer->memory, 0) == VK_SUCCESS &&
           vkMapMemory(handle, buffer->memory, 0, size, 0, &buffer->mapped) == VK_SUCCESS;
}

spvgen_buffer *own_buffer_lend(const OwnBuffer *buffer, spvgen_device *to, VkDeviceSize size,
                               VkBufferUsageFlags usage, spvgen_error *failure) {
    return spvgen_buffer_adopt(to, (uint64_t)buffer->handle, size, usage, failure);
}

void own_buffer_destroy(const OwnDevice *own, const OwnBuffer *buffer) {
    vkDestroyBuffer(own->handles.device, buffer->handle, NULL);
    vkFreeMemory(own->handles.device, buffer->memory, NULL);
}
