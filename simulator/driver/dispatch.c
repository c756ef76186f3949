// Binding, and dispatching. A dispatch is recorded with a copy of all that is bound.
#include "driver.h"

#include <fenv.h>
#include <stdio.h>

static void bind_pipeline(VkCommandBuffer buffer, VkPipelineBindPoint point, VkPipeline pipeline) {
    buffer->pipeline = pipeline;
}

static bool is_dynamic(const Binding *binding) {
    return binding->type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC ||
           binding->type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC;
}

static void bind_sets(VkCommandBuffer buffer, VkPipelineBindPoint point, VkPipelineLayout layout,
                      uint32_t first, uint32_t count, const VkDescriptorSet *sets,
                      uint32_t offset_count, const uint32_t *offsets) {
    uint32_t taken = 0;
    for (uint32_t i = 0; i < count && first + i < MAX_SETS; i++) {
        BoundSet *bound = &buffer->sets[first + i];
        const Set *set = bound->set = &sets[i]->set;
        uint32_t wanted = 0;
        for (uint32_t k = 0; k < set->binding_count; k++) {
            wanted += is_dynamic(&set->bindings[k]) ? set->bindings[k].count : 0;
        }
        for (uint32_t k = 0; k < wanted && k < MAX_DYNAMIC_BUFFERS && taken < offset_count; k++) {
            bound->dynamic_offsets[k] = offsets[taken++];
        }
    }
}

// What was pushed before stays, as long as the layout does. NULL without memory.
static Set *pushed_set(VkCommandBuffer buffer, VkPipelineLayout layout, uint32_t index) {
    BoundSet *bound = &buffer->sets[index % MAX_SETS];
    const Set *wanted = &layout->sets[index % MAX_SETS];
    bool is_same =
        bound->set == &bound->pushed && bound->pushed.binding_count == wanted->binding_count;
    for (uint32_t i = 0; is_same && i < wanted->binding_count; i++) {
        const Binding *had = &bound->pushed.bindings[i];
        const Binding *binding = &wanted->bindings[i];
        is_same = had->number == binding->number && had->type == binding->type &&
                  had->count == binding->count &&
                  had->has_immutable_samplers == binding->has_immutable_samplers;
        for (uint32_t k = had->first;
             is_same && had->has_immutable_samplers && k < had->first + had->count; k++) {
            bound->pushed.descriptors[k].bound.sampler = wanted->descriptors[k].bound.sampler;
        }
    }
    if (!is_same) {
        set_free(&bound->pushed);
        bound->set = set_copy(&bound->pushed, wanted) ? &bound->pushed : NULL;
    }
    buffer->result = bound->set != NULL ? buffer->result : VK_ERROR_OUT_OF_HOST_MEMORY;
    return bound->set != NULL ? &bound->pushed : NULL;
}

static void push_set(VkCommandBuffer buffer, VkPipelineBindPoint point, VkPipelineLayout layout,
                     uint32_t index, uint32_t count, const VkWriteDescriptorSet *writes) {
    Set *set = pushed_set(buffer, layout, index);
    for (uint32_t i = 0; set != NULL && i < count; i++) {
        set_write(set, &writes[i]);
    }
}

static void push_by_template(VkCommandBuffer buffer, VkDescriptorUpdateTemplate recipe,
                             VkPipelineLayout layout, uint32_t index, const void *data) {
    Set *set = pushed_set(buffer, layout, index);
    if (set != NULL) {
        set_write_template(set, recipe, data);
    }
}

static void push_constants(VkCommandBuffer buffer, VkPipelineLayout layout,
                           VkShaderStageFlags stages, uint32_t offset, uint32_t size,
                           const void *data) {
    if ((uint64_t)offset + size > MAX_PUSH_CONSTANTS) {
        report_error(NULL, NULL, "the simulator has only %d bytes of push constants",
                     MAX_PUSH_CONSTANTS);
    } else if ((stages & VK_SHADER_STAGE_COMPUTE_BIT) != 0) {
        memcpy(buffer->push_constants + offset, data, size);
    }
}

// Running

typedef struct Dispatch {
    VkPipeline pipeline;
    uint32_t first_group[3], groups[3];
    bool is_indirect;
    Range counts;
    unsigned char push_constants[MAX_PUSH_CONSTANTS];
    size_t descriptor_count;
    Descriptor descriptors[];
} Dispatch;

// Every dispatch passes through here.
static bool interpret(VkDevice device, VkPipeline pipeline, const SimDispatch *dispatch) {
    const Capture capture = capture_begin(pipeline, dispatch);
    // The program may have chosen another rounding, or to flush small numbers to zero.
    fenv_t callers;
    (void)fegetenv(&callers);
    (void)fesetenv(FE_DFL_ENV);
    SimReport report = {0};
    const SimStatus status = sim_dispatch(pipeline->program, dispatch, &report);
    (void)fesetenv(&callers);

    device->clock += report.steps;
    report_dispatch();
    if (report.printed != NULL) {
        (void)fputs(report.printed, stdout);
    }
    bool is_new_fault = status != SIM_OK;
    for (size_t i = 0; i < report.finding_count; i++) {
        is_new_fault |= report_finding(pipeline, &report.findings[i]);
    }
    if (status != SIM_OK) {
        report_error(pipeline, &report.error.place, "%s", report.error.message);
    }
    capture_end(pipeline, dispatch, capture, status != SIM_OK || report.finding_count > 0,
                is_new_fault);
    sim_report_free(&report);
    return status == SIM_OK;
}

static bool read_counts(const Dispatch *recorded, uint32_t groups[3]) {
    const SimBuffer counts = reach(recorded->counts);
    if (counts.memory == NULL) {
        report_error(recorded->pipeline, NULL, "the buffer of an indirect dispatch has no memory");
        return false;
    }
    memcpy(groups, (const char *)sim_memory_data(counts.memory) + counts.offset, counts.size);
    return true;
}

static bool run_dispatch(VkDevice device, const void *arguments) {
    const Dispatch *recorded = arguments;
    const size_t addresses = recorded->pipeline->follows_addresses ? device->addressable_count : 0;
    SimDescriptor *descriptors = calloc(recorded->descriptor_count + 1, sizeof *descriptors);
    SimBuffer *addressable = calloc(addresses + 1, sizeof *addressable);
    SimDispatch dispatch = {.descriptors = descriptors,
                            .addressable = addressable,
                            .addressable_count = addresses,
                            .push_constants = recorded->push_constants,
                            .push_constant_size = MAX_PUSH_CONSTANTS,
                            .robust_buffers = recorded->pipeline->buffers == ROBUSTNESS_STRICT,
                            .loose_reads = recorded->pipeline->buffers == ROBUSTNESS_PLAIN,
                            .strict_races = getenv(SIM_STRICT_VARIABLE) != NULL,
                            .robust_images = recorded->pipeline->images >= ROBUSTNESS_PLAIN};
    memcpy(dispatch.first_group, recorded->first_group, sizeof dispatch.first_group);
    memcpy(dispatch.groups, recorded->groups, sizeof dispatch.groups);
    bool ready = descriptors != NULL && addressable != NULL;
    if (!ready) {
        report_error(recorded->pipeline, NULL, "the simulator is out of memory");
    }
    for (size_t i = 0; ready && i < recorded->descriptor_count; i++) {
        SimDescriptor *descriptor = &descriptors[dispatch.descriptor_count++];
        *descriptor = recorded->descriptors[i].bound;
        descriptor->buffer = reach(recorded->descriptors[i].range);
        descriptor->view.image.memory =
            descriptor->view.levels > 0 ? descriptor->buffer.memory : NULL;
    }
    for (size_t i = 0; ready && i < addresses; i++) {
        addressable[i] = reach(device->addressable[i]);
    }
    ready = ready && (!recorded->is_indirect || read_counts(recorded, dispatch.groups));
    const bool is_empty =
        dispatch.groups[0] == 0 || dispatch.groups[1] == 0 || dispatch.groups[2] == 0;
    // After an error the outputs hold anything, which is what a lost device means.
    device->is_lost |= !ready || (!is_empty && !interpret(device, recorded->pipeline, &dispatch));
    free(descriptors);
    free(addressable);
    return true;
}

// Recording

static void copy_descriptors(Dispatch *dispatch, const BoundSet *bound, uint32_t index) {
    const Set *set = bound->set;
    size_t dynamic = 0;
    for (const Binding *at = set->bindings; at < set->bindings + set->binding_count; at++) {
        for (uint32_t i = 0; i < at->count; i++) {
            Descriptor *copy = &dispatch->descriptors[dispatch->descriptor_count++];
            *copy = set->descriptors[at->first + i];
            copy->bound.set = index;
            if (is_dynamic(at) && dynamic < MAX_DYNAMIC_BUFFERS) {
                copy->range.offset += bound->dynamic_offsets[dynamic++];
            }
        }
    }
}

static Dispatch *record_dispatch(VkCommandBuffer buffer) {
    if (buffer->pipeline == NULL) {
        report_error(NULL, NULL, "the program dispatches with no pipeline bound");
        return NULL;
    }
    size_t count = 0;
    for (size_t i = 0; i < MAX_SETS; i++) {
        count += buffer->sets[i].set != NULL ? buffer->sets[i].set->descriptor_count : 0;
    }
    Dispatch *dispatch =
        record(buffer, run_dispatch, sizeof *dispatch + count * sizeof(Descriptor));
    if (dispatch == NULL) {
        return NULL;
    }
    dispatch->pipeline = buffer->pipeline;
    memcpy(dispatch->push_constants, buffer->push_constants, MAX_PUSH_CONSTANTS);
    for (uint32_t i = 0; i < MAX_SETS; i++) {
        if (buffer->sets[i].set != NULL) {
            copy_descriptors(dispatch, &buffer->sets[i], i);
        }
    }
    return dispatch;
}

static void dispatch_from(VkCommandBuffer buffer, uint32_t first_x, uint32_t first_y,
                          uint32_t first_z, uint32_t x, uint32_t y, uint32_t z) {
    Dispatch *dispatch = record_dispatch(buffer);
    if (dispatch != NULL) {
        memcpy(dispatch->first_group, (uint32_t[]){first_x, first_y, first_z},
               sizeof dispatch->first_group);
        memcpy(dispatch->groups, (uint32_t[]){x, y, z}, sizeof dispatch->groups);
    }
}

static void dispatch_groups(VkCommandBuffer buffer, uint32_t x, uint32_t y, uint32_t z) {
    dispatch_from(buffer, 0, 0, 0, x, y, z);
}

static void dispatch_indirect(VkCommandBuffer buffer, VkBuffer counts, VkDeviceSize offset) {
    Dispatch *dispatch = record_dispatch(buffer);
    if (dispatch != NULL) {
        dispatch->is_indirect = true;
        dispatch->counts = buffer_range(counts, offset, sizeof(VkDispatchIndirectCommand));
    }
}

const Entry dispatch_entries[] = {
    ENTRY(CmdBindDescriptorSets, bind_sets),
    ENTRY(CmdBindPipeline, bind_pipeline),
    ENTRY(CmdDispatch, dispatch_groups),
    ENTRY(CmdDispatchBase, dispatch_from),
    ENTRY(CmdDispatchIndirect, dispatch_indirect),
    ENTRY(CmdPushConstants, push_constants),
    ENTRY(CmdPushDescriptorSetKHR, push_set),
    ENTRY(CmdPushDescriptorSetWithTemplateKHR, push_by_template),
    {0},
};
