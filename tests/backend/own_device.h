// A Vulkan device made without spvgen, as a program with its own Vulkan code and its own volk has.
#ifndef SPVGEN_TESTS_BACKEND_OWN_DEVICE_H
#define SPVGEN_TESTS_BACKEND_OWN_DEVICE_H

#include <spvgen/compute.h>

#include <volk.h>

typedef struct OwnDevice {
    spvgen_vulkan_device handles; // ready to adopt
    VkDeviceCreateInfo info;      // the caller may set its features and extensions beforehand
    VkDeviceQueueCreateInfo queue;
    VkDebugUtilsMessengerEXT messenger;
} OwnDevice;

typedef struct OwnBuffer {
    VkBuffer handle;
    VkDeviceMemory memory;
    void *mapped;
} OwnBuffer;

// Takes the first discrete GPU, or else the first device. With `on_message`, it is validated.
bool own_device_create(OwnDevice *own, PFN_vkDebugUtilsMessengerCallbackEXT on_message);
void own_device_destroy(OwnDevice *own);
bool own_buffer_create(const OwnDevice *own, VkDeviceSize size, VkBufferUsageFlags usage,
                       OwnBuffer *buffer);
spvgen_buffer *own_buffer_lend(const OwnBuffer *buffer, spvgen_device *to, VkDeviceSize size,
                               VkBufferUsageFlags usage, spvgen_error *failure);
void own_buffer_destroy(const OwnDevice *own, const OwnBuffer *buffer);

#endif
