// A pipeline's layouts, and its shader's reflection in the form that recording a dispatch wants.
#include "pipeline.h"

uint32_t spvk_first_slot(const Pipeline *pipeline, const SpirvModule *module, uint32_t variable) {
    uint32_t slot = 0;
    while (slot < pipeline->slot_count &&
           !spvk_is_bound_at(module, variable, &pipeline->slots[slot].declared)) {
        slot += pipeline->slots[slot].declared.count;
    }
    return slot;
}

static void describe_slot(const spvgen_device *device, Slot *slot, VkWriteDescriptorSet *write,
                          uint32_t element) {
    const VkPhysicalDeviceLimits *limits = &device->adapter.properties.limits;
    const spvgen_binding_type type = slot->declared.type;
    if (type == SPVGEN_BINDING_STORAGE_BUFFER) {
        slot->usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT;
        slot->alignment = limits->minStorageBufferOffsetAlignment;
        slot->max_range = limits->maxStorageBufferRange;
    } else if (type == SPVGEN_BINDING_UNIFORM_BUFFER) {
        slot->usage = VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT;
        slot->alignment = limits->minUniformBufferOffsetAlignment;
        slot->max_range = limits->maxUniformBufferRange;
    } else if (slot->declared.image_dimension == SPVGEN_IMAGE_BUFFER) {
        slot->usage = type == SPVGEN_BINDING_STORAGE_TEXEL_BUFFER
                          ? VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT
                          : VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT;
        slot->alignment = limits->minTexelBufferOffsetAlignment;
        slot->max_range = UINT64_MAX; // its limit is in texels
        slot->is_texel_buffer = true;
    }
    slot->is_buffer = slot->usage != 0;
    slot->writes = (type == SPVGEN_BINDING_STORAGE_BUFFER || type == SPVGEN_BINDING_STORAGE_IMAGE ||
                    type == SPVGEN_BINDING_STORAGE_TEXEL_BUFFER) &&
                   slot->declared.access != SPVGEN_ACCESS_READ;
    slot->image.imageLayout = VK_IMAGE_LAYOUT_GENERAL;
    *write = (VkWriteDescriptorSet){
        .sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
        .dstBinding = slot->declared.binding,
        .dstArrayElement = element,
        .descriptorCount = 1,
        .descriptorType = (VkDescriptorType)type,
        .pImageInfo = slot->is_buffer ? NULL : &slot->image,
        .pBufferInfo = slot->is_buffer && !slot->is_texel_buffer ? &slot->buffer : NULL,
        .pTexelBufferView = slot->is_texel_buffer ? &slot->texel_view : NULL};
}

static bool describe_slots(Pipeline *pipeline, const spvgen_binding *bindings, uint32_t count,
                           spvgen_error *error) {
    const spvgen_device *device = pipeline->resource.device;
    size_t slot_count = 0;
    size_t names_size = 0;
    for (uint32_t i = 0; i < count; i++) {
        slot_count += bindings[i].count;
        // NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): every binding has a name
        names_size += strlen(bindings[i].name) + 1;
    }
    pipeline->slots = spvk_calloc(slot_count, sizeof *pipeline->slots, error);
    pipeline->writes = spvk_calloc(slot_count, sizeof *pipeline->writes, error);
    pipeline->binding_names = spvk_calloc(names_size, 1, error);
    if (pipeline->slots == NULL || pipeline->writes == NULL || pipeline->binding_names == NULL) {
        return false;
    }
    char *name = pipeline->binding_names;
    for (uint32_t i = 0; i < count; i++) {
        spvgen_binding binding = bindings[i];
        size_t size = strlen(binding.name) + 1;
        binding.name = memcpy(name, binding.name, size);
        name += size;
        pipeline->set_count = (uint32_t)spvk_max(pipeline->set_count, binding.set + 1);
        for (uint32_t element = 0; element < binding.count; element++) {
            Slot *slot = &pipeline->slots[pipeline->slot_count];
            slot->declared = binding;
            describe_slot(device, slot, &pipeline->writes[pipeline->slot_count++], element);
            pipeline->has_texel_buffers |= slot->is_texel_buffer;
        }
    }
    // Mesa 22's lavapipe pushes every element of an array into the first.
    pipeline->pushes_descriptors =
        pipeline->set_count == 1 && slot_count == count &&
        slot_count <= device->adapter.max_push_descriptors &&
        spvk_has_extension(&device->extensions, VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME);
    return true;
}

static bool describe_push_constants(Pipeline *pipeline, const spvgen_shader *shader,
                                    spvgen_error *error) {
    const spvgen_info info = spvgen_shader_info(shader);
    uint64_t alignment = 4;
    uint64_t end = 0;
    for (uint32_t i = 0; i < info.push_constant_count; i++) {
        const spvgen_member member = spvgen_shader_push_constant(shader, i);
        alignment = spvk_max(alignment, spvgen_scalar_size(member.scalar));
        end = spvk_max(end, (uint64_t)member.offset + member.size);
    }
    uint32_t size = info.push_constant_size;
    pipeline->push_least = end > 0 && end < size ? (uint32_t)end : size;
    pipeline->push_range = (uint32_t)spvk_round_up(size, 4);
    pipeline->push_most = (uint32_t)spvk_round_up(size, alignment);
    pipeline->push_words = spvk_calloc(pipeline->push_range, 1, error);
    return pipeline->push_words != NULL;
}

static bool create_set_layout(Pipeline *pipeline, uint32_t set, spvgen_error *error) {
    const spvgen_device *device = pipeline->resource.device;
    VkDescriptorSetLayoutBinding *bindings =
        spvk_calloc(pipeline->slot_count, sizeof *bindings, error);
    if (bindings == NULL) {
        return false;
    }
    VkDescriptorSetLayoutCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, .pBindings = bindings};
    if (pipeline->pushes_descriptors) {
        info.flags = VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR;
    }
    for (uint32_t i = 0; i < pipeline->slot_count; i += pipeline->slots[i].declared.count) {
        const spvgen_binding *declared = &pipeline->slots[i].declared;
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
    pipeline->set_layouts[set] = result == VK_SUCCESS ? layout : VK_NULL_HANDLE;
    return spvk_check(result, "create a descriptor set layout", error);
}

static bool create_layouts(Pipeline *pipeline, spvgen_error *error) {
    const spvgen_device *device = pipeline->resource.device;
    for (uint32_t set = 0; set < pipeline->set_count; set++) {
        if (!create_set_layout(pipeline, set, error)) {
            return false;
        }
    }
    const VkPushConstantRange range = {VK_SHADER_STAGE_COMPUTE_BIT, 0, pipeline->push_range};
    const VkPipelineLayoutCreateInfo info = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                             .setLayoutCount = pipeline->set_count,
                                             .pSetLayouts = pipeline->set_layouts,
                                             .pushConstantRangeCount = range.size > 0 ? 1 : 0,
                                             .pPushConstantRanges = &range};
    VkPipelineLayout layout = VK_NULL_HANDLE;
    VkResult result = device->vk.vkCreatePipelineLayout(device->handle, &info, NULL, &layout);
    pipeline->layout = result == VK_SUCCESS ? layout : VK_NULL_HANDLE;
    return spvk_check(result, "create a pipeline layout", error);
}

bool spvk_layout_create(Pipeline *pipeline, const spvgen_shader *shader, const SpirvModule *module,
                        spvgen_error *error) {
    uint32_t count = spvgen_shader_info(shader).binding_count;
    spvgen_binding *bindings = spvk_calloc(count, sizeof *bindings, error);
    for (uint32_t i = 0; bindings != NULL && i < count; i++) {
        bindings[i] = spvk_specialised_binding(shader, module, i);
    }
    bool created = bindings != NULL && describe_slots(pipeline, bindings, count, error) &&
                   describe_push_constants(pipeline, shader, error) &&
                   create_layouts(pipeline, error);
    free(bindings);
    return created;
}

void spvk_layout_destroy(Pipeline *pipeline) {
    const spvgen_device *device = pipeline->resource.device;
    device->vk.vkDestroyPipelineLayout(device->handle, pipeline->layout, NULL);
    for (uint32_t set = 0; set < pipeline->set_count; set++) {
        device->vk.vkDestroyDescriptorSetLayout(device->handle, pipeline->set_layouts[set], NULL);
    }
    free(pipeline->push_words);
    free(pipeline->binding_names);
    free(pipeline->writes);
    free(pipeline->slots);
}
