// Specialising a shader, and compiling it into a pipeline.
#include "pipeline.h"

#include <stdio.h>

// Specialising

// All of a shader's specialisation constants, in its order.
typedef struct Values {
    const spvgen_shader *shader;
    uint32_t count;
    uint64_t *bits;
} Values;

// The position of a constant among the shader's, or their count if it has no such id.
static uint32_t position_of(const Values *values, uint32_t id) {
    uint32_t i = 0;
    while (i < values->count && spvgen_shader_spec_constant(values->shader, i).id != id) {
        i++;
    }
    return i;
}

static bool set_constant(Values *values, spvgen_constant_value given, spvgen_error *error) {
    const char *name = values->shader->name;
    uint32_t position = position_of(values, given.id);
    if (position == values->count) {
        return FAIL(error, INVALID, "%s: has no specialisation constant with id %u", name,
                    given.id);
    }
    const spvgen_spec_constant declared = spvgen_shader_spec_constant(values->shader, position);
    uint32_t size = spvgen_scalar_size(declared.scalar);
    uint64_t mask = size < 8 ? (UINT64_C(1) << 8 * size) - 1 : UINT64_MAX;
    bool is_negative = (given.bits | mask >> 1) == UINT64_MAX;
    if (declared.scalar == SPVGEN_SCALAR_BOOL ? given.bits > 1
                                              : given.bits > mask && !is_negative) {
        return FAIL(error, INVALID, "%s: constant %u (%s): 0x%" PRIx64 " does not fit its type, %s",
                    name, given.id, declared.name, given.bits, spvgen_scalar_name(declared.scalar));
    }
    values->bits[position] = given.bits & mask;
    return true;
}

static bool set_workgroup_size(Pipeline *pipeline, Values *values, const spvgen_dispatch *dispatch,
                               spvgen_error *error) {
    const uint32_t *wanted = dispatch->workgroup_size;
    const spvgen_info info = spvgen_shader_info(values->shader);
    uint32_t positions[3];
    for (int axis = 0; axis < 3; axis++) {
        positions[axis] = position_of(values, info.workgroup_spec_ids[axis]);
        if (positions[axis] == values->count || wanted[axis] == 0) {
            continue;
        }
        const spvgen_spec_constant declared =
            spvgen_shader_spec_constant(values->shader, positions[axis]);
        for (size_t i = 0; i < dispatch->constant_count; i++) {
            const spvgen_constant_value given = dispatch->constants[i];
            if (given.id == declared.id && given.bits != wanted[axis]) {
                return FAIL(
                    error, INVALID,
                    "%s: constant %u (%s) is the workgroup's %c, and cannot be both %" PRIu64
                    " and %u",
                    pipeline->name, given.id, declared.name, "xyz"[axis], given.bits, wanted[axis]);
            }
        }
        values->bits[positions[axis]] = wanted[axis];
    }
    for (int axis = 0; axis < 3; axis++) {
        uint32_t size = positions[axis] < values->count ? (uint32_t)values->bits[positions[axis]]
                                                        : info.workgroup_size[axis];
        if (wanted[axis] != 0 && wanted[axis] != size) {
            return FAIL(error, INVALID,
                        "%s: the workgroup's %c is fixed at %u and cannot be %u; declare it with "
                        "local_size_%c_id",
                        pipeline->name, "xyz"[axis], size, wanted[axis], "xyz"[axis]);
        }
        pipeline->workgroup_size[axis] = size;
        pipeline->items_per_group[axis] = saturate(size * spvk_max(info.tile_size[axis], 1));
    }
    return true;
}

// The defaults, changed by the given constants. Free `bits` after a failure too.
static bool read_values(Values *values, const spvgen_shader *shader,
                        const spvgen_constant_value *constants, size_t count, spvgen_error *error) {
    *values = (Values){shader, spvgen_shader_info(shader).spec_constant_count, NULL};
    values->bits = spvk_calloc(values->count, sizeof *values->bits, error);
    bool valid = values->bits != NULL;
    for (uint32_t i = 0; valid && i < values->count; i++) {
        values->bits[i] = spvgen_shader_spec_constant(shader, i).default_bits;
    }
    for (size_t i = 0; valid && i < count; i++) {
        valid = set_constant(values, constants[i], error);
    }
    return valid;
}

static bool keep_changed_values(Pipeline *pipeline, const Values *values, spvgen_error *error) {
    pipeline->constants = spvk_calloc(values->count, sizeof *pipeline->constants, error);
    for (uint32_t i = 0; pipeline->constants != NULL && i < values->count; i++) {
        const spvgen_spec_constant declared = spvgen_shader_spec_constant(values->shader, i);
        if (values->bits[i] != declared.default_bits) {
            pipeline->constants[pipeline->constant_count++] =
                (spvgen_constant_value){declared.id, values->bits[i]};
        }
    }
    return pipeline->constants != NULL;
}

static void destroy_handles(Resource *resource) {
    const spvgen_device *device = resource->device;
    Pipeline *pipeline = (Pipeline *)resource;
    device->vk.vkDestroyPipeline(device->handle, pipeline->handle, NULL);
    spvk_layout_destroy(pipeline);
    free(pipeline->samplings);
    free(pipeline->constants);
}

Pipeline *spvk_pipeline_plan(spvgen_device *device, const spvgen_dispatch *dispatch,
                             spvgen_error *error) {
    const spvgen_shader *shader = dispatch->shader;
    const ShaderName *name = spvk_check_shader(device, shader, error)
                                 ? spvk_shader_name(device, shader->name, error)
                                 : NULL;
    Pipeline *pipeline =
        name != NULL ? spvk_resource_create(device, sizeof *pipeline, destroy_handles, error)
                     : NULL;
    if (pipeline == NULL) {
        return NULL;
    }
    pipeline->name = name->text;
    Values values;
    bool valid =
        read_values(&values, shader, dispatch->constants, dispatch->constant_count, error) &&
        spvk_check_interface(name, shader, error) &&
        set_workgroup_size(pipeline, &values, dispatch, error) &&
        keep_changed_values(pipeline, &values, error);
    free(values.bits);
    if (!valid) {
        spvk_resource_release(&pipeline->resource);
        return NULL;
    }
    return pipeline;
}

// Compiling

static VkSpecializationMapEntry *map_values(const Values *values, spvgen_error *error) {
    const uint16_t one = 1;
    bool little_endian = *(const unsigned char *)&one == 1;
    VkSpecializationMapEntry *entries = spvk_calloc(values->count, sizeof *entries, error);
    for (uint32_t i = 0; entries != NULL && i < values->count; i++) {
        const spvgen_spec_constant declared = spvgen_shader_spec_constant(values->shader, i);
        uint32_t size = spvgen_scalar_size(declared.scalar);
        entries[i] =
            (VkSpecializationMapEntry){declared.id, 8 * i + (little_endian ? 0 : 8 - size), size};
    }
    return entries;
}

static bool link_module(Pipeline *pipeline, const Values *values, VkShaderModule module,
                        spvgen_error *error) {
    const spvgen_device *device = pipeline->resource.device;
    const spvgen_info declared = spvgen_shader_info(values->shader);
    const VkPipelineShaderStageRequiredSubgroupSizeCreateInfoEXT subgroups = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO_EXT,
        .requiredSubgroupSize = declared.subgroup_size};
    VkSpecializationMapEntry *entries = map_values(values, error);
    const VkSpecializationInfo constants = {values->count, entries,
                                            values->count * sizeof *values->bits, values->bits};
    VkComputePipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .flags = device->capture_flags,
        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .module = module,
                  .pName = spvgen_shader_entry_point(values->shader),
                  .pSpecializationInfo = values->count > 0 ? &constants : NULL},
        .layout = pipeline->layout};
    if (spvk_requests_subgroup_size(&device->offer, values->shader)) {
        info.stage.pNext = &subgroups;
    }
    if (spvk_is_cooperative(values->shader) && spvk_has_feature(device, "computeFullSubgroups")) {
        info.stage.flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT_EXT;
    }
    char action[256];
    (void)snprintf(action, sizeof action, "create a pipeline for %s", pipeline->name);
    VkPipeline handle = VK_NULL_HANDLE;
    bool linked = entries != NULL &&
                  spvk_check(device->vk.vkCreateComputePipelines(
                                 device->handle, device->pipeline_cache, 1, &info, NULL, &handle),
                             action, error);
    pipeline->handle = linked ? handle : VK_NULL_HANDLE;
    free(entries);
    return linked;
}

static bool compile(Pipeline *pipeline, const Values *values, const spvgen_unpacked *code,
                    spvgen_error *error) {
    const spvgen_device *device = pipeline->resource.device;
    const VkShaderModuleCreateInfo info = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                           .codeSize = code->size,
                                           .pCode = code->words};
    VkShaderModule module = VK_NULL_HANDLE;
    if (!spvk_check(device->vk.vkCreateShaderModule(device->handle, &info, NULL, &module),
                    "create a shader module", error)) {
        return false;
    }
    bool linked = link_module(pipeline, values, module, error);
    device->vk.vkDestroyShaderModule(device->handle, module, NULL);
    return linked;
}

static bool follows_addresses(const SpirvModule *module) {
    size_t at = SPIRV_HEADER_WORDS;
    for (Instruction instruction; instruction_next(module->code, &at, &instruction);) {
        if (instruction.opcode == SpvOpMemoryModel) {
            return operand(instruction, 1) == SpvAddressingModelPhysicalStorageBuffer64;
        }
    }
    return false;
}

static bool describe(Pipeline *pipeline, const Values *values, const spvgen_unpacked *code,
                     spvgen_error *error) {
    const spvgen_shader *shader = values->shader;
    SpirvModule module;
    bool fits = spvk_shader_module_read(&module, shader, code, values->bits, error) &&
                spvk_check_sizes(pipeline->resource.device, shader, &module, false, error) &&
                spvk_layout_create(pipeline, shader, &module, error) &&
                spvk_find_samplings(pipeline, &module, error);
    pipeline->follows_addresses = fits && follows_addresses(&module);
    spvk_shader_module_free(&module);
    return fits;
}

bool spvk_pipeline_build(Pipeline *pipeline, const spvgen_shader *shader, spvgen_error *error) {
    Values values;
    spvgen_unpacked code = {0};
    bool built =
        read_values(&values, shader, pipeline->constants, pipeline->constant_count, error) &&
        spvk_unpack(shader, &code, error) && describe(pipeline, &values, &code, error) &&
        compile(pipeline, &values, &code, error);
    spvgen_unpack_release(&code);
    free(values.bits);
    return built;
}
