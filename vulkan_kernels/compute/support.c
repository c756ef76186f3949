// Whether a device can run a shader.
#include "pipeline.h"

#define LACKS(shader, error, form, ...) \
    FAIL(error, UNSUPPORTED, "%s: the device lacks " form, (shader)->name, __VA_ARGS__)

static bool check_features(const spvgen_device *device, const spvgen_shader *shader,
                           const spvgen_info *info, spvgen_error *error) {
    for (uint32_t i = 0; i < spvgen_shader_need_count(shader); i++) {
        const char *name = spvgen_shader_need(shader, i);
        FeatureId id = spvk_find_feature(name);
        if (id == NO_FEATURE) {
            return FAIL(error, UNSUPPORTED, "%s: the backend cannot enable %s", shader->name, name);
        }
        if (!device->features.has[id]) {
            return FAIL(error, UNSUPPORTED, "%s: the device %s %s", shader->name,
                        device->available_features.has[id] ? "was created without" : "lacks", name);
        }
    }
    if (info->vulkan_version > device->adapter.version) {
        return LACKS(shader, error, "Vulkan %u.%u", VK_API_VERSION_MAJOR(info->vulkan_version),
                     VK_API_VERSION_MINOR(info->vulkan_version));
    }
    for (uint32_t i = 0; i < info->extension_count; i++) {
        spvgen_extension extension = spvgen_shader_extension(shader, i);
        if ((extension.core_version == 0 || extension.core_version > device->adapter.version) &&
            !spvk_has_extension(&device->extensions, extension.name)) {
            bool available = spvk_has_extension(&device->adapter.extensions, extension.name);
            return FAIL(error, UNSUPPORTED, "%s: the device %s %s", shader->name,
                        available ? "was created without" : "lacks", extension.name);
        }
    }
    return true;
}

static bool can_request_subgroup_size(const spvgen_device *device) {
    return (device->adapter.subgroup_sizes.requiredSubgroupSizeStages &
            VK_SHADER_STAGE_COMPUTE_BIT) != 0 &&
           spvk_has_feature(device, "subgroupSizeControl");
}

static bool subgroup_size_varies(const spvgen_device *device) {
    const VkPhysicalDeviceSubgroupSizeControlPropertiesEXT *sizes = &device->adapter.subgroup_sizes;
    return sizes->minSubgroupSize != sizes->maxSubgroupSize;
}

bool spvk_requests_subgroup_size(const spvgen_device *device, uint32_t size) {
    return size != 0 && subgroup_size_varies(device) && can_request_subgroup_size(device);
}

static bool check_subgroups(const spvgen_device *device, const spvgen_shader *shader,
                            const spvgen_info *info, spvgen_error *error) {
    uint32_t missing = info->subgroup_operations & ~device->adapter.subgroups.supportedOperations;
    for (uint32_t i = 0; i < 32; i++) {
        if ((missing >> i & 1) != 0) {
            const char *name = spvk_subgroup_operation_name(i);
            return LACKS(shader, error, "%s subgroup operations", name != NULL ? name : "some");
        }
    }
    uint32_t size = info->subgroup_size;
    // Unasked, a shader gets the device's own size, except that from Vulkan 1.3's SPIR-V on the
    // driver may choose any that it has.
    if (size == 0 ||
        (size == device->adapter.subgroups.subgroupSize &&
         (info->vulkan_version < SPVGEN_VULKAN_VERSION(1, 3) || !subgroup_size_varies(device)))) {
        return true;
    }
    const VkPhysicalDeviceSubgroupSizeControlPropertiesEXT *sizes = &device->adapter.subgroup_sizes;
    if (size < sizes->minSubgroupSize || size > sizes->maxSubgroupSize ||
        (size & (size - 1)) != 0) {
        return LACKS(shader, error, "subgroups of size %u", size);
    }
    return can_request_subgroup_size(device) ||
           LACKS(shader, error, "subgroupSizeControl, for subgroups of size %u", size);
}

static bool within(const spvgen_shader *shader, uint64_t needed, uint64_t limit, const char *what,
                   const char *limit_name, spvgen_error *error) {
    return needed <= limit ||
           FAIL(error, LIMIT, "%s: needs %" PRIu64 " %s, but the device's %s is %" PRIu64,
                shader->name, needed, what, limit_name, limit);
}

// What this backend has no object for, or NULL.
static const char *unbindable(const spvgen_shader *shader, uint32_t index,
                              const spvgen_binding *binding) {
    if (binding->type > SPVGEN_BINDING_STORAGE_BUFFER) {
        return spvgen_binding_type_name(binding->type);
    }
    if (spvgen_binding_property(shader, index, SPVGEN_BINDING_MULTISAMPLED)) {
        return "multisampled images";
    }
    if (spvgen_binding_property(shader, index, SPVGEN_BINDING_SHADOW)) {
        return NO_SHADOW_SAMPLERS;
    }
    if (binding->image_arrayed || binding->image_dimension == SPVGEN_IMAGE_1D ||
        binding->image_dimension == SPVGEN_IMAGE_CUBE) {
        return "1D, cube or array images";
    }
    if (binding->count == 0) {
        return "descriptor arrays without a size";
    }
    return binding->set >= MAX_SETS ? "descriptor sets past the fourth" : NULL;
}

bool spvk_check_bindings(const spvgen_device *device, const spvgen_shader *shader,
                         const spvgen_binding *bindings, spvgen_error *error) {
    const spvgen_info info = spvgen_shader_info(shader);
    uint64_t of[SPVGEN_BINDING_STORAGE_BUFFER + 1] = {0};
    uint64_t total = 0;
    for (uint32_t i = 0; i < info.binding_count; i++) {
        spvgen_binding binding = bindings != NULL ? bindings[i] : spvgen_shader_binding(shader, i);
        const char *lack = unbindable(shader, i, &binding);
        if (lack != NULL) {
            return FAIL(error, UNSUPPORTED, "%s: binding %u (%s): the backend has no %s",
                        shader->name, binding.binding, binding.name, lack);
        }
        of[binding.type] += binding.count;
        total += binding.count;
    }
    const VkPhysicalDeviceLimits *limits = &device->adapter.properties.limits;
    uint64_t combined = of[SPVGEN_BINDING_COMBINED_IMAGE_SAMPLER];
#define WITHIN(needed, what, limit) within(shader, needed, limits->limit, what, #limit, error)
    return WITHIN(of[SPVGEN_BINDING_STORAGE_BUFFER], "storage buffers",
                  maxPerStageDescriptorStorageBuffers) &&
           WITHIN(of[SPVGEN_BINDING_UNIFORM_BUFFER], "uniform buffers",
                  maxPerStageDescriptorUniformBuffers) &&
           WITHIN(of[SPVGEN_BINDING_STORAGE_IMAGE] + of[SPVGEN_BINDING_STORAGE_TEXEL_BUFFER],
                  "storage images", maxPerStageDescriptorStorageImages) &&
           WITHIN(of[SPVGEN_BINDING_SAMPLED_IMAGE] + combined +
                      of[SPVGEN_BINDING_UNIFORM_TEXEL_BUFFER],
                  "sampled images", maxPerStageDescriptorSampledImages) &&
           WITHIN(of[SPVGEN_BINDING_SAMPLER] + combined, "samplers",
                  maxPerStageDescriptorSamplers) &&
           WITHIN(total, "descriptors", maxPerStageResources) &&
           WITHIN(info.push_constant_size, "bytes of push constants", maxPushConstantsSize) &&
           (total <= MAX_DESCRIPTORS ||
            FAIL(error, LIMIT, "%s: needs %" PRIu64 " descriptors, but the backend's limit is %d",
                 shader->name, total, MAX_DESCRIPTORS));
#undef WITHIN
}

bool spvk_check_format(const spvgen_shader *shader, spvgen_error *error) {
    return spvgen_shader_format(shader) == SPVGEN_NEWEST_FORMAT ||
           FAIL(error, UNSUPPORTED,
                "%s: its registry has format %u, from another version of spvgen, and this library "
                "reads format %d: generate it again",
                shader->name, spvgen_shader_format(shader), SPVGEN_NEWEST_FORMAT);
}

bool spvk_check_shader(const spvgen_device *device, const spvgen_shader *shader,
                       spvgen_error *error) {
    if (!spvk_check_format(shader, error)) {
        return false;
    }
    const spvgen_info info = spvgen_shader_info(shader);
    if (info.missing_extension != NULL) {
        return FAIL(error, UNSUPPORTED, "%s: left out of the registry, whose compiler lacked %s",
                    shader->name, info.missing_extension);
    }
    if (spvgen_shader_stage(shader) != SPVGEN_STAGE_COMPUTE) {
        return FAIL(error, UNSUPPORTED,
                    "%s: is a %s shader, and the backend runs only compute shaders", shader->name,
                    spvgen_stage_name(spvgen_shader_stage(shader)));
    }
    return check_features(device, shader, &info, error) &&
           check_subgroups(device, shader, &info, error);
}

// Offsets and strides are fixed when a shader is compiled, so a longer array can run into what
// follows.
static bool overlaps_itself(const SpirvType *type) {
    if (type->stride != 0) {
        return spvk_field_size(&(SpirvField){.type = type->element}) > type->stride;
    }
    for (uint32_t i = 0; i < type->field_count; i++) {
        const SpirvField *field = &type->fields[i];
        for (uint32_t j = 0; field->type->size_specialisable && j < type->field_count; j++) {
            if (type->fields[j].offset > field->offset &&
                type->fields[j].offset - field->offset < spvk_field_size(field)) {
                return true;
            }
        }
    }
    return false;
}

static bool check_array_lengths(const spvgen_shader *shader, const SpirvModule *module,
                                spvgen_error *error) {
    for (uint32_t id = 0; id < module->bound; id++) {
        Instruction type = module_definition(module, id);
        SpirvConstant length = module_constant(module, operand(type, 3));
        if (type.opcode == SpvOpTypeArray && length.known &&
            (length.bits == 0 || length.bits > INT32_MAX)) {
            return FAIL(error, INVALID,
                        "%s: its specialisation constants give an array the length %" PRId32,
                        shader->name, (int32_t)length.bits);
        }
        const SpirvType *declared = module_type(module, id);
        bool outgrows_push_constants = type.opcode == SpvOpVariable &&
                                       operand(type, 3) == SpvStorageClassPushConstant &&
                                       module_variable_type(module, type)->size_specialisable &&
                                       module_variable_type(module, type)->block_size >
                                           spvgen_shader_info(shader).push_constant_size;
        if (outgrows_push_constants ||
            (declared->size_specialisable && overlaps_itself(declared))) {
            return FAIL(error, INVALID,
                        "%s: its specialisation constants make an array in a block overlap what "
                        "follows it; give the constant its largest value as the default",
                        shader->name);
        }
    }
    return true;
}

bool spvk_check_module(const spvgen_device *device, const spvgen_shader *shader,
                       const SpirvModule *module, const uint32_t *workgroup_size,
                       spvgen_error *error) {
    return (workgroup_size == NULL || check_array_lengths(shader, module, error)) &&
           within(shader, spvk_shared_memory(module).least, device->adapter.info.max_shared_memory,
                  "bytes of shared memory", "maxComputeSharedMemorySize", error) &&
           (!spvk_is_cooperative(shader) ||
            spvk_check_cooperative(device, shader, module, workgroup_size, error));
}

bool spvk_check_workgroup(const spvgen_device *device, const spvgen_shader *shader,
                          const uint32_t size[3], spvgen_error *error) {
    const spvgen_device_info *limits = &device->adapter.info;
    uint64_t invocations = 1;
    for (int axis = 0; axis < 3; axis++) {
        if (size[axis] == 0 || size[axis] > limits->max_workgroup_size[axis]) {
            return FAIL(error, LIMIT,
                        "%s: the workgroup's %c is %u, but the device's maxComputeWorkGroupSize "
                        "allows 1 to %u",
                        shader->name, "xyz"[axis], size[axis], limits -> max_workgroup_size[axis]);
        }
        invocations *= size[axis];
    }
    uint32_t subgroup = spvgen_shader_info(shader).subgroup_size;
    return within(shader, invocations, limits->max_workgroup_invocations,
                  "invocations in a workgroup", "maxComputeWorkGroupInvocations", error) &&
           (!spvk_requests_subgroup_size(device, subgroup) ||
            within(shader, (invocations + subgroup - 1) / subgroup,
                   device->adapter.subgroup_sizes.maxComputeWorkgroupSubgroups,
                   "subgroups in a workgroup", "maxComputeWorkgroupSubgroups", error));
}

bool spvk_unpack(const spvgen_shader *shader, spvgen_unpacked *code, spvgen_error *error) {
    spvgen_unpack_result result = spvgen_unpack(shader, code);
    if (result == SPVGEN_UNPACK_OK) {
        return true;
    }
    spvk_report(error,
                result == SPVGEN_UNPACK_OUT_OF_MEMORY ? SPVGEN_ERROR_OUT_OF_MEMORY
                : result == SPVGEN_UNPACK_DISABLED    ? SPVGEN_ERROR_UNSUPPORTED
                                                      : SPVGEN_ERROR_DAMAGED,
                "%s: %s", shader->name, spvgen_unpack_message(result));
    return false;
}

static bool check_default_module(const spvgen_device *device, const spvgen_shader *shader,
                                 spvgen_error *error) {
    spvgen_unpacked code = {0};
    if (!spvk_unpack(shader, &code, error)) {
        return false;
    }
    SpirvModule module;
    bool fits = spvk_shader_module_read(&module, shader, &code, NULL, error) &&
                spvk_check_module(device, shader, &module, NULL, error);
    spvk_shader_module_free(&module);
    spvgen_unpack_release(&code);
    return fits;
}

bool spvgen_supports(spvgen_device *device, const spvgen_shader *shader, spvgen_error *error) {
    if (!spvk_given(device, "device", error) || !spvk_given(shader, "shader", error) ||
        !spvk_check_shader(device, shader, error)) {
        return false;
    }
    const spvgen_info info = spvgen_shader_info(shader);
    // Most shaders need no unpacking for this.
    bool in_doubt = spvk_is_cooperative(shader) ||
                    info.shared_memory_size > device->adapter.info.max_shared_memory;
    return spvk_check_bindings(device, shader, NULL, error) &&
           spvk_check_workgroup(device, shader, info.workgroup_size, error) &&
           (!in_doubt || check_default_module(device, shader, error));
}
