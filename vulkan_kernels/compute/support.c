// Whether a device can run a shader, and choosing among shaders by that.
#include "internal.h"

#define LACKS(shader, error, form, ...) \
    FAIL(error, UNSUPPORTED, "%s: the device lacks " form, (shader)->name, __VA_ARGS__)

static bool check_features(const spvgen_device *device, const spvgen_shader *shader,
                           const spvgen_info *info, spvgen_error *error) {
    for (int i = 0; i < SPVGEN_FEATURE_COUNT; i++) {
        if ((info->features & ~device->features & SPVGEN_FEATURE_BIT(i)) != 0) {
            bool available = (device->available_features & SPVGEN_FEATURE_BIT(i)) != 0;
            return FAIL(error, UNSUPPORTED, "%s: the device %s %s", shader->name,
                        available ? "was created without" : "lacks",
                        spvgen_feature_name((spvgen_feature)i));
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
            return LACKS(shader, error, "%s", extension.name);
        }
    }
    return info->other_need_count == 0 ||
           FAIL(error, UNSUPPORTED, "%s: the backend cannot enable %s", shader->name,
                spvgen_shader_other_need(shader, 0));
}

bool spvk_must_request_subgroup_size(const spvgen_device *device, uint32_t size) {
    const VkPhysicalDeviceSubgroupSizeControlProperties *sizes = &device->adapter.subgroup_sizes;
    return size != 0 && (size != device->adapter.subgroups.subgroupSize ||
                         sizes->minSubgroupSize != sizes->maxSubgroupSize);
}

static bool check_subgroups(const spvgen_device *device, const spvgen_shader *shader,
                            const spvgen_info *info, spvgen_error *error) {
    static const char *const operations[] = {"basic",     "vote",    "arithmetic",
                                             "ballot",    "shuffle", "relative shuffle",
                                             "clustered", "quad"};
    uint32_t missing = info->subgroup_operations & ~device->adapter.subgroups.supportedOperations;
    for (uint32_t i = 0; i < 32; i++) {
        if ((missing >> i & 1) != 0) {
            return LACKS(shader, error, "%s subgroup operations",
                         i < COUNT_OF(operations) ? operations[i] : "some");
        }
    }
    uint32_t size = info->subgroup_size;
    if (!spvk_must_request_subgroup_size(device, size)) {
        return true;
    }
    const VkPhysicalDeviceSubgroupSizeControlProperties *sizes = &device->adapter.subgroup_sizes;
    if (size < sizes->minSubgroupSize || size > sizes->maxSubgroupSize ||
        (size & (size - 1)) != 0) {
        return LACKS(shader, error, "subgroups of size %u", size);
    }
    if ((device->features & SPVGEN_FEATURE_BIT(FEATURE_SUBGROUP_SIZE_CONTROL)) == 0 ||
        (sizes->requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT) == 0) {
        return LACKS(shader, error, "subgroupSizeControl, for subgroups of size %u", size);
    }
    return true;
}

static bool within(const spvgen_shader *shader, uint64_t needed, uint64_t limit, const char *what,
                   const char *limit_name, spvgen_error *error) {
    return needed <= limit ||
           FAIL(error, LIMIT, "%s: needs %" PRIu64 " %s, but the device's %s is %" PRIu64,
                shader->name, needed, what, limit_name, limit);
}

// What this backend has no object for, or NULL.
static const char *unbindable(const spvgen_binding *binding) {
    if (binding->type == SPVGEN_BINDING_ACCELERATION_STRUCTURE ||
        binding->image_dimension == SPVGEN_IMAGE_BUFFER) {
        return "texel buffers or acceleration structures";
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

static bool check_bindings(const spvgen_device *device, const spvgen_shader *shader,
                           const spvgen_info *info, spvgen_error *error) {
    uint64_t of[SPVGEN_BINDING_STORAGE_BUFFER + 1] = {0};
    uint64_t total = 0;
    for (uint32_t i = 0; i < info->binding_count; i++) {
        spvgen_binding binding = spvgen_shader_binding(shader, i);
        if (unbindable(&binding) != NULL) {
            return FAIL(error, UNSUPPORTED, "%s: binding %u (%s): the backend has no %s",
                        shader->name, binding.binding, binding.name, unbindable(&binding));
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
           WITHIN(of[SPVGEN_BINDING_STORAGE_IMAGE], "storage images",
                  maxPerStageDescriptorStorageImages) &&
           WITHIN(of[SPVGEN_BINDING_SAMPLED_IMAGE] + combined, "sampled images",
                  maxPerStageDescriptorSampledImages) &&
           WITHIN(of[SPVGEN_BINDING_SAMPLER] + combined, "samplers",
                  maxPerStageDescriptorSamplers) &&
           WITHIN(total, "descriptors", maxPerStageResources) &&
           WITHIN(info->push_constant_size, "bytes of push constants", maxPushConstantsSize) &&
           (total <= MAX_DESCRIPTORS ||
            FAIL(error, LIMIT, "%s: needs %" PRIu64 " descriptors, but the backend's limit is %d",
                 shader->name, total, MAX_DESCRIPTORS));
#undef WITHIN
}

bool spvk_check_shader(const spvgen_device *device, const spvgen_shader *shader,
                       spvgen_error *error) {
    const spvgen_info info = spvgen_shader_info(shader);
    if (info.missing_extension != NULL) {
        return FAIL(error, UNSUPPORTED, "%s: left out of the registry, whose compiler lacked %s",
                    shader->name, info.missing_extension);
    }
    return check_features(device, shader, &info, error) &&
           check_subgroups(device, shader, &info, error) &&
           check_bindings(device, shader, &info, error);
}

bool spvk_check_module(const spvgen_device *device, const spvgen_shader *shader,
                       const spvgen_unpacked *code, const uint64_t *values, spvgen_error *error) {
    const spvgen_info info = spvgen_shader_info(shader);
    SpirvModule module;
    bool fits =
        spvk_shader_module_read(&module, shader, code, values, error) &&
        within(shader, spvk_shared_memory(&module).least, device->adapter.info.max_shared_memory,
               "bytes of shared memory", "maxComputeSharedMemorySize", error) &&
        (!spvk_is_cooperative(&info) ||
         spvk_check_cooperative_shapes(device, shader, &module, error));
    spvk_shader_module_free(&module);
    return fits;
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
           (!spvk_must_request_subgroup_size(device, subgroup) ||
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

bool spvgen_supports(spvgen_device *device, const spvgen_shader *shader, spvgen_error *error) {
    if (!spvk_given(device, "device", error) || !spvk_given(shader, "shader", error) ||
        !spvk_check_shader(device, shader, error)) {
        return false;
    }
    const spvgen_info info = spvgen_shader_info(shader);
    // Most shaders need no unpacking for this.
    bool in_doubt = spvk_is_cooperative(&info) ||
                    info.shared_memory_size > device->adapter.info.max_shared_memory;
    spvgen_unpacked code = {0};
    bool supported = spvk_check_workgroup(device, shader, info.workgroup_size, error) &&
                     (!in_doubt || (spvk_unpack(shader, &code, error) &&
                                    spvk_check_module(device, shader, &code, NULL, error)));
    spvgen_unpack_release(&code);
    return supported;
}

// Adds to `reasons` why the shader will not do.
static bool try_shader(spvgen_device *device, const spvgen_shader *shader, Text *reasons) {
    spvgen_error reason;
    if (spvgen_supports(device, shader, &reason)) {
        return true;
    }
    spvk_append(reasons, "; %s", reason.message);
    return false;
}

const spvgen_shader *spvgen_select(spvgen_device *device, const spvgen_registry *registry,
                                   const char *const *names, size_t count, spvgen_error *error) {
    if (!spvk_given(device, "device", error) || !spvk_given(registry, "registry", error) ||
        !spvk_given(names, "list of names", error)) {
        return NULL;
    }
    Text reasons = {0};
    const spvgen_shader *chosen = NULL;
    for (size_t i = 0; chosen == NULL && i < count; i++) {
        const spvgen_shader *shader = spvgen_find_declared(registry, names[i]);
        if (shader == NULL) {
            spvk_append(&reasons, "; %s: not in the registry", names[i] ? names[i] : "NULL");
        } else if (try_shader(device, shader, &reasons)) {
            chosen = shader;
        }
    }
    if (chosen == NULL) {
        spvk_report(error, SPVGEN_ERROR_UNSUPPORTED, "none of the shaders can run%s",
                    reasons.data != NULL ? reasons.data : "");
    }
    free(reasons.data);
    return chosen;
}

static bool is_registered(const spvgen_shader *shader, const char *operation, const char *key) {
    const spvgen_info info = spvgen_shader_info(shader);
    if (info.operation == NULL || strcmp(info.operation, operation) != 0) {
        return false;
    }
    for (uint32_t i = 0; i < info.dispatch_key_count; i++) {
        if (spvk_equal_ignoring_case(spvgen_shader_dispatch_key(shader, i), key)) {
            return true;
        }
    }
    return false;
}

const spvgen_shader *spvgen_select_operator(spvgen_device *device, const spvgen_registry *registry,
                                            const char *name, spvgen_error *error) {
    if (!spvk_given(device, "device", error) || !spvk_given(registry, "registry", error) ||
        !spvk_given(name, "operator's name", error)) {
        return NULL;
    }
    const char *const keys[] = {"override", device->adapter.info.vendor_key, "catchall"};
    Text reasons = {0};
    const spvgen_shader *chosen = NULL;
    for (size_t key = 0; key < COUNT_OF(keys); key++) {
        for (size_t i = 0; chosen == NULL && i < registry->shader_count; i++) {
            const spvgen_shader *shader = &registry->shaders[i];
            if (is_registered(shader, name, keys[key]) && try_shader(device, shader, &reasons)) {
                chosen = shader;
            }
        }
    }
    if (chosen == NULL) {
        spvk_report(error, SPVGEN_ERROR_UNSUPPORTED, "no shader for operator '%s' can run%s", name,
                    reasons.data != NULL ? reasons.data : "; none is registered for this device");
    }
    free(reasons.data);
    return chosen;
}
