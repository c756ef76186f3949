// A shader's layouts, and its reflection in the form that recording a dispatch wants.
#include "internal.h"

static void describe_slot(const spvgen_device *device, Slot *slot, VkWriteDescriptorSet *write,
                          uint32_t element) {
    const VkPhysicalDeviceLimits *limits = &device->adapter.properties.limits;
    const spvgen_binding *declared = &slot->declared;
    bool storage = declared->type == SPVGEN_BINDING_STORAGE_BUFFER;
    slot->is_buffer = storage || declared->type == SPVGEN_BINDING_UNIFORM_BUFFER;
    slot->writes = (storage || declared->type == SPVGEN_BINDING_STORAGE_IMAGE) &&
                   declared->access != SPVGEN_ACCESS_READ;
    slot->usage = storage ? VK_BUFFER_USAGE_STORAGE_BUFFER_BIT : VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT;
    slot->alignment =
        storage ? limits->minStorageBufferOffsetAlignment : limits->minUniformBufferOffsetAlignment;
    slot->max_range = storage ? limits->maxStorageBufferRange : limits->maxUniformBufferRange;
    slot->image.imageLayout = VK_IMAGE_LAYOUT_GENERAL;
    *write = (VkWriteDescriptorSet){.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                    .dstBinding = declared->binding,
                                    .dstArrayElement = element,
                                    .descriptorCount = 1,
                                    .descriptorType = (VkDescriptorType)declared->type,
                                    .pImageInfo = slot->is_buffer ? NULL : &slot->image,
                                    .pBufferInfo = slot->is_buffer ? &slot->buffer : NULL};
}

static bool describe_slots(const spvgen_device *device, Program *program, spvgen_error *error) {
    for (uint32_t i = 0; i < program->info.binding_count; i++) {
        program->slot_count += spvgen_shader_binding(program->shader, i).count;
    }
    program->slots = spvk_calloc(program->slot_count, sizeof *program->slots, error);
    program->writes = spvk_calloc(program->slot_count, sizeof *program->writes, error);
    if (program->slots == NULL || program->writes == NULL) {
        return false;
    }
    uint32_t at = 0;
    for (uint32_t i = 0; i < program->info.binding_count; i++) {
        const spvgen_binding binding = spvgen_shader_binding(program->shader, i);
        program->set_count = binding.set + 1;
        for (uint32_t element = 0; element < binding.count; element++, at++) {
            program->slots[at].declared = binding;
            describe_slot(device, &program->slots[at], &program->writes[at], element);
        }
    }
    program->pushes_descriptors =
        program->set_count == 1 && program->slot_count <= device->adapter.max_push_descriptors &&
        spvk_has_extension(&device->extensions, VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME);
    return true;
}

static void describe_push_constants(Program *program) {
    uint32_t alignment = 4;
    for (uint32_t i = 0; i < program->info.push_constant_count; i++) {
        uint32_t size = spvgen_scalar_size(spvgen_shader_push_constant(program->shader, i).scalar);
        alignment = size > alignment ? size : alignment;
    }
    program->push_range = (uint32_t)spvk_round_up(program->info.push_constant_size, 4);
    program->push_padded = (uint32_t)spvk_round_up(program->info.push_constant_size, alignment);
}

static bool create_set_layout(const spvgen_device *device, Program *program, uint32_t set,
                              spvgen_error *error) {
    VkDescriptorSetLayoutBinding *bindings =
        spvk_calloc(program->info.binding_count, sizeof *bindings, error);
    if (bindings == NULL) {
        return false;
    }
    VkDescriptorSetLayoutCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, .pBindings = bindings};
    if (program->pushes_descriptors) {
        info.flags = VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR;
    }
    for (uint32_t i = 0; i < program->slot_count; i += program->slots[i].declared.count) {
        const spvgen_binding *declared = &program->slots[i].declared;
        if (declared->set == set) {
            bindings[info.bindingCount++] =
                (VkDescriptorSetLayoutBinding){.binding = declared->binding,
                                               .descriptorType = (VkDescriptorType)declared->type,
                                               .descriptorCount = declared->count,
                                               .stageFlags = VK_SHADER_STAGE_COMPUTE_BIT};
        }
    }
    VkDescriptorSetLayout layout = VK_NULL_HANDLE;
    VkResult result = device->vk.vkCreateDescriptorSetLayout(device->handle, &info, NULL, &layout);
    free(bindings);
    program->set_layouts[set] = result == VK_SUCCESS ? layout : VK_NULL_HANDLE;
    return spvk_check(result, "create a descriptor set layout", error);
}

static bool create_layouts(const spvgen_device *device, Program *program, spvgen_error *error) {
    for (uint32_t set = 0; set < program->set_count; set++) {
        if (!create_set_layout(device, program, set, error)) {
            return false;
        }
    }
    const VkPushConstantRange range = {VK_SHADER_STAGE_COMPUTE_BIT, 0, program->push_range};
    const VkPipelineLayoutCreateInfo info = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                             .setLayoutCount = program->set_count,
                                             .pSetLayouts = program->set_layouts,
                                             .pushConstantRangeCount = range.size > 0 ? 1 : 0,
                                             .pPushConstantRanges = &range};
    VkPipelineLayout layout = VK_NULL_HANDLE;
    VkResult result = device->vk.vkCreatePipelineLayout(device->handle, &info, NULL, &layout);
    program->layout = result == VK_SUCCESS ? layout : VK_NULL_HANDLE;
    return spvk_check(result, "create a pipeline layout", error);
}

static void destroy(const spvgen_device *device, Program *program) {
    while (program->pipelines != NULL) {
        Pipeline *pipeline = program->pipelines;
        program->pipelines = pipeline->next;
        device->vk.vkDestroyPipeline(device->handle, pipeline->handle, NULL);
        free(pipeline);
    }
    device->vk.vkDestroyPipelineLayout(device->handle, program->layout, NULL);
    for (uint32_t set = 0; set < program->set_count; set++) {
        device->vk.vkDestroyDescriptorSetLayout(device->handle, program->set_layouts[set], NULL);
    }
    free(program->writes);
    free(program->slots);
    free(program->name);
    free(program);
}

Program *spvk_program_get(spvgen_device *device, const spvgen_shader *shader, spvgen_error *error) {
    for (Program *program = device->programs; program != NULL; program = program->next) {
        if (program->shader == shader) {
            return program;
        }
    }
    Program *program =
        spvk_check_shader(device, shader, error) ? spvk_calloc(1, sizeof *program, error) : NULL;
    if (program == NULL) {
        return NULL;
    }
    program->shader = shader;
    program->info = spvgen_shader_info(shader);
    program->name = spvk_copy_string(shader->name, error);
    describe_push_constants(program);
    if (program->name == NULL || !describe_slots(device, program, error) ||
        !create_layouts(device, program, error)) {
        destroy(device, program);
        return NULL;
    }
    program->next = device->programs;
    device->programs = program;
    return program;
}

void spvk_programs_destroy(spvgen_device *device) {
    while (device->programs != NULL) {
        Program *program = device->programs;
        device->programs = program->next;
        destroy(device, program);
    }
}

// The first used name that sorts after `last`, or NULL.
static const char *next_used_name(const spvgen_device *device, const char *last) {
    const char *next = NULL;
    for (const Program *program = device->programs; program != NULL; program = program->next) {
        if (program->pipelines != NULL && strcmp(program->name, last) > 0 &&
            (next == NULL || strcmp(program->name, next) < 0)) {
            next = program->name;
        }
    }
    return next;
}

bool spvgen_write_keep_list(spvgen_device *device, const char *path, spvgen_error *error) {
    if (!spvk_given(device, "device", error) || !spvk_given(path, "path", error)) {
        return false;
    }
    Text text = {0};
    spvk_append(&text, "# spvgen keep-list 1\n");
    for (const char *name = next_used_name(device, ""); name != NULL;
         name = next_used_name(device, name)) {
        spvk_append(&text, "%s\n", name);
    }
    return spvk_save_text(&text, path, error);
}
