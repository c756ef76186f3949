// Draws a triangle off screen: `spvgen_triangle picture.ppm`. Every binding number, descriptor
// type, stage flag, vertex format and offset in a block comes from the registry.
#include "canvas.h"
#include "drawing.h"

#include <stdio.h>

enum { STAGE_COUNT = 2, MAX_SETS = 4, MAX_BINDINGS = 16, MAX_ATTRIBUTES = 16 };

typedef struct Scene {
    Canvas canvas;
    const spvgen_shader *shaders[STAGE_COUNT];
    spvgen_layout layout;
    spvgen_layout_binding bindings[MAX_BINDINGS];
    VkDescriptorSetLayout set_layouts[MAX_SETS];
    VkDescriptorSet sets[MAX_SETS];
    VkDescriptorPool pool;
    VkPipelineLayout pipeline_layout;
    VkPipeline pipeline;
} Scene;

static void create_layouts(Scene *scene) {
    const spvgen_layout *layout = &scene->layout;
    for (uint32_t set = 0; set < layout->set_count; set++) {
        VkDescriptorSetLayoutBinding bindings[MAX_BINDINGS];
        VkDescriptorSetLayoutCreateInfo info = {
            .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, .pBindings = bindings};
        for (uint32_t i = 0; i < layout->binding_count; i++) {
            const spvgen_layout_binding *binding = &scene->bindings[i];
            if (binding->set == set) {
                bindings[info.bindingCount++] = (VkDescriptorSetLayoutBinding){
                    binding->binding, (VkDescriptorType)binding->type, binding->count,
                    binding->stage_flags, NULL};
            }
        }
        CHECK(vkCreateDescriptorSetLayout(scene->canvas.device, &info, NULL,
                                          &scene->set_layouts[set]));
    }
    const VkPushConstantRange range = {layout->push_constant_stage_flags,
                                       layout->push_constant_offset, layout->push_constant_size};
    const VkPipelineLayoutCreateInfo info = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                             .setLayoutCount = layout->set_count,
                                             .pSetLayouts = scene->set_layouts,
                                             .pushConstantRangeCount = range.size != 0,
                                             .pPushConstantRanges = &range};
    CHECK(vkCreatePipelineLayout(scene->canvas.device, &info, NULL, &scene->pipeline_layout));
}

static void allocate_sets(Scene *scene) {
    VkDescriptorPoolSize sizes[MAX_BINDINGS];
    for (uint32_t i = 0; i < scene->layout.binding_count; i++) {
        sizes[i] = (VkDescriptorPoolSize){(VkDescriptorType)scene->bindings[i].type,
                                          scene->bindings[i].count};
    }
    const VkDescriptorPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                             .maxSets = scene->layout.set_count,
                                             .poolSizeCount = scene->layout.binding_count,
                                             .pPoolSizes = sizes};
    CHECK(vkCreateDescriptorPool(scene->canvas.device, &pool, NULL, &scene->pool));
    const VkDescriptorSetAllocateInfo sets = {.sType =
                                                  VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                              .descriptorPool = scene->pool,
                                              .descriptorSetCount = scene->layout.set_count,
                                              .pSetLayouts = scene->set_layouts};
    CHECK(vkAllocateDescriptorSets(scene->canvas.device, &sets, scene->sets));
}

static VkPipelineShaderStageCreateInfo create_stage(VkDevice device, const spvgen_shader *shader) {
    const spvgen_code code = spvgen_shader_code(shader);
    const VkShaderModuleCreateInfo module = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                             .codeSize = code.size,
                                             .pCode = code.words};
    VkPipelineShaderStageCreateInfo stage = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
        .stage = (VkShaderStageFlagBits)spvgen_stage_flag(spvgen_shader_stage(shader)),
        .pName = spvgen_shader_entry_point(shader)};
    CHECK(vkCreateShaderModule(device, &module, NULL, &stage.module));
    return stage;
}

// A vertex holds the vertex shader's inputs, one after another.
static void create_pipeline(Scene *scene) {
    VkVertexInputBindingDescription vertex = {0};
    VkVertexInputAttributeDescription attributes[MAX_ATTRIBUTES];
    const uint32_t count = spvgen_shader_input_count(scene->shaders[0]);
    for (uint32_t i = 0; i < count; i++) {
        const spvgen_variable input = spvgen_shader_input(scene->shaders[0], i);
        attributes[i] = (VkVertexInputAttributeDescription){input.location, 0,
                                                            (VkFormat)input.format, vertex.stride};
        vertex.stride += input.components * spvgen_scalar_size(input.scalar);
    }
    const VkPipelineVertexInputStateCreateInfo inputs = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO,
        .vertexBindingDescriptionCount = 1,
        .pVertexBindingDescriptions = &vertex,
        .vertexAttributeDescriptionCount = count,
        .pVertexAttributeDescriptions = attributes};

    VkPipelineShaderStageCreateInfo stages[STAGE_COUNT];
    for (size_t i = 0; i < STAGE_COUNT; i++) {
        stages[i] = create_stage(scene->canvas.device, scene->shaders[i]);
    }
    const VkGraphicsPipelineCreateInfo info = {.stageCount = STAGE_COUNT,
                                               .pStages = stages,
                                               .pVertexInputState = &inputs,
                                               .layout = scene->pipeline_layout};
    scene->pipeline = canvas_pipeline(&scene->canvas, info);
    for (size_t i = 0; i < STAGE_COUNT; i++) {
        vkDestroyShaderModule(scene->canvas.device, stages[i].module, NULL);
    }
}

static void give_block(Scene *scene, uint32_t set, uint32_t binding, const void *data,
                       size_t size) {
    const VkDescriptorBufferInfo buffer = {canvas_buffer(&scene->canvas, data, size), 0, size};
    VkWriteDescriptorSet write = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                  .dstSet = scene->sets[set],
                                  .dstBinding = binding,
                                  .descriptorCount = 1,
                                  .pBufferInfo = &buffer};
    for (uint32_t i = 0; i < scene->layout.binding_count; i++) {
        if (scene->bindings[i].set == set && scene->bindings[i].binding == binding) {
            write.descriptorType = (VkDescriptorType)scene->bindings[i].type;
        }
    }
    vkUpdateDescriptorSets(scene->canvas.device, 1, &write, 0, NULL);
}

static void draw(Scene *scene) {
    const drawing_struct_View view = {.turn = {{0, 1}, {-1, 0}}, .exposure = 0.75F};
    const drawing_struct_Lighting lighting = {
        .lights = {{.strength = 0.5F, .tint = {1, 1, 1}}, {.strength = 0.25F, .tint = {2, 1, 0}}}};
    give_block(scene, SPVGEN_SET(drawing, triangle_vert, view),
               SPVGEN_BINDING(drawing, triangle_vert, view), &view, sizeof view);
    give_block(scene, SPVGEN_SET(drawing, triangle_frag, lighting),
               SPVGEN_BINDING(drawing, triangle_frag, lighting), &lighting, sizeof lighting);

    // Each stage's struct has padding where the other's members are.
    union {
        drawing_push_triangle_vert vertex;
        drawing_push_triangle_frag fragment;
    } push = {.fragment = {.glow = 0.125F}};
    push.vertex.shift[0] = 0.125F;

    const float corners[3][5] = {
        {0, -0.75F, 1, 0, 0}, {0.75F, 0.75F, 0, 1, 0}, {-0.75F, 0.75F, 0, 0, 1}};
    VkBuffer vertices = canvas_buffer(&scene->canvas, corners, sizeof corners);

    const spvgen_layout *layout = &scene->layout;
    VkCommandBuffer commands = scene->canvas.commands;
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, scene->pipeline);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, scene->pipeline_layout, 0,
                            layout->set_count, scene->sets, 0, NULL);
    vkCmdPushConstants(commands, scene->pipeline_layout, layout->push_constant_stage_flags,
                       layout->push_constant_offset, layout->push_constant_size,
                       (const char *)&push + layout->push_constant_offset);
    vkCmdBindVertexBuffers(commands, 0, 1, &vertices, &(VkDeviceSize){0});
    vkCmdDraw(commands, 3, 1, 0, 0);
}

static void destroy(Scene *scene) {
    VkDevice device = scene->canvas.device;
    vkDestroyPipeline(device, scene->pipeline, NULL);
    vkDestroyPipelineLayout(device, scene->pipeline_layout, NULL);
    vkDestroyDescriptorPool(device, scene->pool, NULL);
    for (uint32_t set = 0; set < scene->layout.set_count; set++) {
        vkDestroyDescriptorSetLayout(device, scene->set_layouts[set], NULL);
    }
    canvas_close(&scene->canvas);
}

int main(int argc, char **argv) {
    Scene scene = {
        .shaders = {SPVGEN_SHADER(drawing, triangle_vert), SPVGEN_SHADER(drawing, triangle_frag)}};
    if (spvgen_merge_layout(scene.shaders, STAGE_COUNT, scene.bindings, MAX_BINDINGS,
                            &scene.layout) != SPVGEN_LAYOUT_OK) {
        fprintf(stderr, "error: %s\n", scene.layout.message);
        return 1;
    }
    canvas_open(&scene.canvas);
    create_layouts(&scene);
    allocate_sets(&scene);
    create_pipeline(&scene);
    draw(&scene);
    canvas_save(&scene.canvas, argc > 1 ? argv[1] : "triangle.ppm");
    destroy(&scene);
    return 0;
}
