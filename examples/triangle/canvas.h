// The part of drawing off screen that has nothing to do with shaders: a device, an image to draw
// into, and buffers. Any failure prints a message and ends the program.
#ifndef CANVAS_H
#define CANVAS_H

#include <volk.h>

enum { CANVAS_SIZE = 64, CANVAS_MAX_BUFFERS = 8 };

typedef struct Canvas {
    VkInstance instance;
    VkPhysicalDevice adapter;
    VkDevice device;
    VkQueue queue;
    VkCommandPool pool;
    VkCommandBuffer commands;
    VkRenderPass pass;
    VkImage image;
    VkDeviceMemory image_memory;
    VkImageView view;
    VkFramebuffer framebuffer;
    VkBuffer buffers[CANVAS_MAX_BUFFERS];
    VkDeviceMemory memories[CANVAS_MAX_BUFFERS];
    uint32_t buffer_count;
} Canvas;

#define CHECK(call) canvas_check((call), #call)
void canvas_check(VkResult result, const char *call);

// Leaves `commands` recording, inside a render pass that has cleared the image to black.
void canvas_open(Canvas *canvas);
// For vertices and uniforms. It lasts until canvas_close().
VkBuffer canvas_buffer(Canvas *canvas, const void *data, size_t size);
// A pipeline that draws triangles. The caller has filled in what depends on the shaders.
VkPipeline canvas_pipeline(const Canvas *canvas, VkGraphicsPipelineCreateInfo info);
// Runs the commands, and writes the image as a PPM file.
void canvas_save(Canvas *canvas, const char *path);
void canvas_close(Canvas *canvas);

#endif
