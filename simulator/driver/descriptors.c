// Descriptor sets, their layouts, pools and update templates. A descriptor is a copy of what it
// describes, so the program may destroy that, and any layout, whenever Vulkan lets it.
#include "driver.h"

#define INLINE_BLOCK VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK

// Sets

static bool add_inline_block(Set *set, uint32_t index) {
    if (set->inline_blocks == NULL) {
        set->inline_blocks = calloc(set->binding_count, sizeof *set->inline_blocks);
    }
    if (set->inline_blocks == NULL) {
        return false;
    }
    const Binding *binding = &set->bindings[index];
    VkDeviceMemory block = &set->inline_blocks[index];
    block->size = binding->inline_size;
    block->bytes = sim_memory_create(block->size);
    set->descriptors[binding->first].range = (Range){block, 0, block->size};
    return block->bytes != NULL;
}

bool set_copy(Set *to, const Set *from) {
    *to =
        (Set){duplicate(from->bindings, from->binding_count * sizeof(Binding)), from->binding_count,
              duplicate(from->descriptors, from->descriptor_count * sizeof(Descriptor)),
              from->descriptor_count, NULL};
    return to->bindings != NULL && to->descriptors != NULL;
}

void set_free(Set *set) {
    for (uint32_t i = 0; set->inline_blocks != NULL && i < set->binding_count; i++) {
        sim_memory_destroy(set->inline_blocks[i].bytes);
    }
    free(set->inline_blocks);
    free(set->bindings);
    free(set->descriptors);
    *set = (Set){0};
}

// An update runs on from one binding into the next. NULL, with an error, past the last.
static const Binding *find_binding(const Set *set, uint32_t number, uint32_t *element) {
    for (const Binding *at = set->bindings; at < set->bindings + set->binding_count; at++) {
        const uint32_t length = at->type == INLINE_BLOCK ? at->inline_size : at->count;
        if (at->number >= number && *element < length) {
            return at;
        }
        *element -= at->number >= number ? length : 0;
    }
    report_error(NULL, NULL, "the program updates a descriptor past binding %u of its set", number);
    return NULL;
}

// `source` is what a VkWriteDescriptorSet has for one descriptor, or a byte of an inline block.
static void write_one(Set *set, uint32_t number, uint32_t element, const void *source) {
    const Binding *binding = find_binding(set, number, &element);
    if (binding == NULL) {
        return;
    }
    const VkDescriptorType type = binding->type;
    if (type == INLINE_BLOCK) {
        sim_memory_fill(set->descriptors[binding->first].range.memory->bytes, element, 1, source,
                        1);
        return;
    }
    Descriptor *descriptor = &set->descriptors[binding->first + element];
    const View *view = NULL;
    if (type <= VK_DESCRIPTOR_TYPE_STORAGE_IMAGE) {
        VkDescriptorImageInfo info;
        memcpy(&info, source, sizeof info); // a template's data need not be aligned
        if (type <= VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER && !binding->has_immutable_samplers) {
            descriptor->bound.sampler = info.sampler->state;
        }
        view = type != VK_DESCRIPTOR_TYPE_SAMPLER ? &info.imageView->view : NULL;
    } else if (type <= VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER) {
        VkBufferView texels = NULL;
        memcpy(&texels, source, sizeof(VkBufferView));
        view = &texels->view;
    } else {
        VkDescriptorBufferInfo info;
        memcpy(&info, source, sizeof info);
        descriptor->range = buffer_range(info.buffer, info.offset, info.range);
    }
    if (view != NULL) {
        descriptor->range = view->range;
        descriptor->bound.view = view->texels;
    }
}

static void write_entry(Set *set, const VkDescriptorUpdateTemplateEntry *entry, const void *data) {
    const size_t stride = entry->descriptorType == INLINE_BLOCK ? 1 : entry->stride;
    for (uint32_t i = 0; i < entry->descriptorCount; i++) {
        write_one(set, entry->dstBinding, entry->dstArrayElement + i,
                  (const char *)data + entry->offset + i * stride);
    }
}

void set_write(Set *set, const VkWriteDescriptorSet *write) {
    const VkDescriptorType type = write->descriptorType;
    VkDescriptorUpdateTemplateEntry entry = {
        write->dstBinding,         write->dstArrayElement, write->descriptorCount, type, 0,
        sizeof *write->pBufferInfo};
    const void *data = write->pBufferInfo;
    if (type == INLINE_BLOCK) {
        const VkWriteDescriptorSetInlineUniformBlock *block = find_in_chain(
            write->pNext, VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET_INLINE_UNIFORM_BLOCK);
        data = block->pData;
    } else if (type <= VK_DESCRIPTOR_TYPE_STORAGE_IMAGE) {
        data = write->pImageInfo;
        entry.stride = sizeof *write->pImageInfo;
    } else if (type <= VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER) {
        data = write->pTexelBufferView;
        entry.stride = sizeof(VkBufferView);
    }
    write_entry(set, &entry, data);
}

static void copy_one(const VkCopyDescriptorSet *copy, uint32_t index) {
    uint32_t from_element = copy->srcArrayElement + index;
    uint32_t to_element = copy->dstArrayElement + index;
    const Binding *from = find_binding(&copy->srcSet->set, copy->srcBinding, &from_element);
    const Binding *to = find_binding(&copy->dstSet->set, copy->dstBinding, &to_element);
    if (from == NULL || to == NULL || from->type != to->type) {
        return;
    }
    const Descriptor *source = &copy->srcSet->set.descriptors[from->first];
    Descriptor *target = &copy->dstSet->set.descriptors[to->first];
    if (to->type == INLINE_BLOCK) {
        sim_memory_copy(target->range.memory->bytes, to_element, source->range.memory->bytes,
                        from_element, 1);
        return;
    }
    source += from_element;
    target += to_element;
    target->range = source->range;
    target->bound.view = source->bound.view;
    if (!to->has_immutable_samplers) {
        target->bound.sampler = source->bound.sampler;
    }
}

static void update_sets(VkDevice device, uint32_t write_count, const VkWriteDescriptorSet *writes,
                        uint32_t copy_count, const VkCopyDescriptorSet *copies) {
    for (uint32_t i = 0; i < write_count; i++) {
        set_write(&writes[i].dstSet->set, &writes[i]);
    }
    for (uint32_t i = 0; i < copy_count; i++) {
        for (uint32_t k = 0; k < copies[i].descriptorCount; k++) {
            copy_one(&copies[i], k);
        }
    }
}

// Layouts

static int by_number(const void *left, const void *right) {
    const uint32_t one = ((const VkDescriptorSetLayoutBinding *)left)->binding;
    const uint32_t other = ((const VkDescriptorSetLayoutBinding *)right)->binding;
    return (one > other) - (one < other);
}

static uint32_t descriptors_in(const VkDescriptorSetLayoutBinding *given) {
    return given->descriptorType == INLINE_BLOCK ? given->descriptorCount != 0
                                                 : given->descriptorCount;
}

static void add_binding(Set *set, const VkDescriptorSetLayoutBinding *given) {
    const VkDescriptorType type = given->descriptorType;
    const Binding binding = {
        .number = given->binding,
        .type = type,
        .first = set->descriptor_count,
        .count = descriptors_in(given),
        .inline_size = type == INLINE_BLOCK ? given->descriptorCount : 0,
        .has_immutable_samplers =
            type <= VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER && given->pImmutableSamplers != NULL,
    };
    set->bindings[set->binding_count++] = binding;
    for (uint32_t i = 0; i < binding.count; i++) {
        SimDescriptor *bound = &set->descriptors[set->descriptor_count++].bound;
        bound->binding = binding.number;
        bound->element = i;
        if (binding.has_immutable_samplers) {
            bound->sampler = given->pImmutableSamplers[i]->state;
        }
    }
}

static void destroy_layout(VkDevice device, VkDescriptorSetLayout layout,
                           const VkAllocationCallbacks *allocator) {
    if (layout != NULL) {
        set_free(&layout->set);
    }
    free(layout);
}

static VkResult create_layout(VkDevice device, const VkDescriptorSetLayoutCreateInfo *info,
                              const VkAllocationCallbacks *allocator,
                              VkDescriptorSetLayout *result) {
    const size_t count = info->bindingCount;
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        total += descriptors_in(&info->pBindings[i]);
    }
    VkDescriptorSetLayoutBinding *sorted = duplicate(info->pBindings, count * sizeof *sorted);
    Set set = {.bindings = calloc(count + 1, sizeof(Binding)),
               .descriptors = calloc(total + 1, sizeof(Descriptor))};
    *result = NULL;
    if (sorted != NULL && set.bindings != NULL && set.descriptors != NULL) {
        qsort(sorted, count, sizeof *sorted, by_number);
        for (size_t i = 0; i < count; i++) {
            add_binding(&set, &sorted[i]);
        }
        *result = duplicate(&set, sizeof set);
    }
    if (*result == NULL) {
        set_free(&set);
    }
    free(sorted);
    return created(*result);
}

static void get_layout_support(VkDevice device, const VkDescriptorSetLayoutCreateInfo *info,
                               VkDescriptorSetLayoutSupport *support) {
    support->supported = VK_TRUE;
}

static void destroy_pipeline_layout(VkDevice device, VkPipelineLayout layout,
                                    const VkAllocationCallbacks *allocator) {
    for (size_t i = 0; layout != NULL && i < MAX_SETS; i++) {
        set_free(&layout->sets[i]);
    }
    free(layout);
}

static VkResult create_pipeline_layout(VkDevice device, const VkPipelineLayoutCreateInfo *info,
                                       const VkAllocationCallbacks *allocator,
                                       VkPipelineLayout *result) {
    VkPipelineLayout layout = calloc(1, sizeof *layout);
    for (uint32_t i = 0; layout != NULL && i < info->setLayoutCount && i < MAX_SETS; i++) {
        if (!set_copy(&layout->sets[i], &info->pSetLayouts[i]->set)) {
            destroy_pipeline_layout(device, layout, allocator);
            layout = NULL;
        }
    }
    return created(*result = layout);
}

// Pools, which never run out

struct VkDescriptorPool_T {
    VkDescriptorSet sets;
};

static VkResult free_sets(VkDevice device, VkDescriptorPool pool, uint32_t count,
                          const VkDescriptorSet *sets) {
    for (uint32_t i = 0; i < count; i++) {
        VkDescriptorSet set = sets[i];
        if (set != NULL) {
            *set->link = set->next;
            if (set->next != NULL) {
                set->next->link = set->link;
            }
            set_free(&set->set);
            free(set);
        }
    }
    return VK_SUCCESS;
}

static bool allocate_set(VkDescriptorPool pool, const Set *layout, VkDescriptorSet *result) {
    VkDescriptorSet set = *result = calloc(1, sizeof *set);
    if (set == NULL) {
        return false;
    }
    set->next = pool->sets;
    set->link = &pool->sets;
    if (set->next != NULL) {
        set->next->link = &set->next;
    }
    pool->sets = set;
    bool whole = set_copy(&set->set, layout);
    for (uint32_t i = 0; whole && i < layout->binding_count; i++) {
        whole = layout->bindings[i].inline_size == 0 || add_inline_block(&set->set, i);
    }
    return whole;
}

static VkResult allocate_sets(VkDevice device, const VkDescriptorSetAllocateInfo *info,
                              VkDescriptorSet *sets) {
    for (uint32_t i = 0; i < info->descriptorSetCount; i++) {
        if (!allocate_set(info->descriptorPool, &info->pSetLayouts[i]->set, &sets[i])) {
            (void)free_sets(device, info->descriptorPool, i + 1, sets);
            memset(sets, 0, info->descriptorSetCount * sizeof(VkDescriptorSet));
            return VK_ERROR_OUT_OF_HOST_MEMORY;
        }
    }
    return VK_SUCCESS;
}

static VkResult create_pool(VkDevice device, const VkDescriptorPoolCreateInfo *info,
                            const VkAllocationCallbacks *allocator, VkDescriptorPool *pool) {
    return created(*pool = calloc(1, sizeof **pool));
}

static VkResult reset_pool(VkDevice device, VkDescriptorPool pool,
                           VkDescriptorPoolResetFlags flags) {
    for (VkDescriptorSet set = pool->sets, next = NULL; set != NULL; set = next) {
        next = set->next;
        set_free(&set->set);
        free(set);
    }
    pool->sets = NULL;
    return VK_SUCCESS;
}

static void destroy_pool(VkDevice device, VkDescriptorPool pool,
                         const VkAllocationCallbacks *allocator) {
    if (pool != NULL) {
        (void)reset_pool(device, pool, 0);
    }
    free(pool);
}

// Templates

struct VkDescriptorUpdateTemplate_T {
    uint32_t count;
    VkDescriptorUpdateTemplateEntry entries[];
};

static VkResult create_template(VkDevice device, const VkDescriptorUpdateTemplateCreateInfo *info,
                                const VkAllocationCallbacks *allocator,
                                VkDescriptorUpdateTemplate *recipe) {
    const size_t size = info->descriptorUpdateEntryCount * sizeof *info->pDescriptorUpdateEntries;
    *recipe = malloc(sizeof **recipe + size);
    if (*recipe != NULL) {
        (*recipe)->count = info->descriptorUpdateEntryCount;
        memcpy((*recipe)->entries, info->pDescriptorUpdateEntries, size);
    }
    return created(*recipe);
}

static void destroy_template(VkDevice device, VkDescriptorUpdateTemplate recipe,
                             const VkAllocationCallbacks *allocator) {
    free(recipe);
}

void set_write_template(Set *set, VkDescriptorUpdateTemplate recipe, const void *data) {
    for (uint32_t i = 0; i < recipe->count; i++) {
        write_entry(set, &recipe->entries[i], data);
    }
}

static void update_by_template(VkDevice device, VkDescriptorSet set,
                               VkDescriptorUpdateTemplate recipe, const void *data) {
    set_write_template(&set->set, recipe, data);
}

const Entry descriptor_entries[] = {
    ENTRY(AllocateDescriptorSets, allocate_sets),
    ENTRY(CreateDescriptorPool, create_pool),
    ENTRY(CreateDescriptorSetLayout, create_layout),
    ENTRY(CreateDescriptorUpdateTemplate, create_template),
    ENTRY(CreatePipelineLayout, create_pipeline_layout),
    ENTRY(DestroyDescriptorPool, destroy_pool),
    ENTRY(DestroyDescriptorSetLayout, destroy_layout),
    ENTRY(DestroyDescriptorUpdateTemplate, destroy_template),
    ENTRY(DestroyPipelineLayout, destroy_pipeline_layout),
    ENTRY(FreeDescriptorSets, free_sets),
    ENTRY(GetDescriptorSetLayoutSupport, get_layout_support),
    ENTRY(ResetDescriptorPool, reset_pool),
    ENTRY(UpdateDescriptorSetWithTemplate, update_by_template),
    ENTRY(UpdateDescriptorSets, update_sets),
    {0},
};
