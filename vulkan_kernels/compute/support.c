// Whether a device can run a shader. spirv/fit.c judges that, from what this file learns of the
// device. The backend's own limits are here.
#include "pipeline.h"

// Describing the device

// Vulkan's headers have these structures only from 1.3.255, and a build against older ones should
// still use a device that has them.
#define FIXED_PRODUCT_TYPE ((VkStructureType)1000506001)
#define FLEXIBLE_PRODUCT_TYPE ((VkStructureType)1000593001)
#define MATRIX_LIMITS_TYPE ((VkStructureType)1000593002)

// VkCooperativeMatrixPropertiesKHR, and VkCooperativeMatrixFlexibleDimensionsPropertiesNV, which
// has one more member, hold the first members of a MatrixProduct after their sType and pNext.
static bool list_products(spvgen_device *device, bool are_flexible, spvgen_error *error) {
    typedef VkResult(VKAPI_PTR * List)(VkPhysicalDevice, uint32_t *, void *);
    const VkStructureType type = are_flexible ? FLEXIBLE_PRODUCT_TYPE : FIXED_PRODUCT_TYPE;
    const size_t members = are_flexible ? offsetof(MatrixProduct, is_flexible)
                                        : offsetof(MatrixProduct, workgroup_invocations);
    const size_t size = (size_t)spvk_round_up(sizeof(VkBaseOutStructure) + members, sizeof(void *));
    const char *action = "list the cooperative matrix shapes";
    List list = (List)device->instance.load(
        device->instance.handle,
        are_flexible ? "vkGetPhysicalDeviceCooperativeMatrixFlexibleDimensionsPropertiesNV"
                     : "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR");
    uint32_t count = 0;
    if (list == NULL) {
        return true; // a loader that is older than the driver: no shape can be vouched for
    }
    if (!spvk_check(list(device->adapter.handle, &count, NULL), action, error)) {
        return false;
    }
    size_t *total = &device->offer.product_count;
    size_t capacity = *total;
    MatrixProduct *products =
        spvk_reserve(device->products, &capacity, *total + count + 1, sizeof *products, error);
    device->products = products != NULL ? products : device->products;
    char *listed = products != NULL ? spvk_calloc(count, size, error) : NULL;
    for (uint32_t i = 0; listed != NULL && i < count; i++) {
        memcpy(listed + i * size, &type, sizeof type);
    }
    bool done =
        listed != NULL && spvk_check(list(device->adapter.handle, &count, listed), action, error);
    for (uint32_t i = 0; done && i < count; i++) {
        products[*total] = (MatrixProduct){.is_flexible = are_flexible};
        memcpy(&products[(*total)++], listed + i * size + sizeof(VkBaseOutStructure), members);
    }
    free(listed);
    return done;
}

static bool describe_matrices(spvgen_device *device, spvgen_error *error) {
    DeviceProfile *offer = &device->offer;
    if (spvk_has_extension(&device->extensions, "VK_NV_cooperative_matrix2")) {
        // VkPhysicalDeviceCooperativeMatrix2PropertiesNV
        struct {
            VkStructureType sType;
            void *pNext;
            uint32_t max_workgroup_size, max_dimension, reserved_shared_memory;
        } limits = {.sType = MATRIX_LIMITS_TYPE};
        VkPhysicalDeviceProperties2 all = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                           .pNext = &limits};
        device->instance.vkGetPhysicalDeviceProperties2(device->adapter.handle, &all);
        offer->cooperativeMatrixWorkgroupScopeMaxWorkgroupSize = limits.max_workgroup_size;
        offer->cooperativeMatrixFlexibleDimensionsMaxDimension = limits.max_dimension;
        offer->cooperativeMatrixWorkgroupScopeReservedSharedMemory = limits.reserved_shared_memory;
    }
    const bool *has = offer->features.has;
    bool listed =
        (!has[FEATURE_cooperativeMatrix] || list_products(device, false, error)) &&
        (!has[FEATURE_cooperativeMatrixFlexibleDimensions] || list_products(device, true, error));
    static const MatrixProduct none[1] = {{0}};
    offer->products = device->products != NULL ? device->products : none;
    return listed;
}

bool spvk_describe_offer(spvgen_device *device, spvgen_error *error) {
    const Adapter *adapter = &device->adapter;
    const VkPhysicalDeviceLimits *limits = &adapter->properties.limits;
    DeviceProfile *offer = &device->offer;
    offer->vulkan_version = adapter->version;
#define COPY(name) offer->name = limits->name;
    CORE_LIMITS(COPY)
#undef COPY
    memcpy(offer->maxComputeWorkGroupSize, limits->maxComputeWorkGroupSize,
           sizeof offer->maxComputeWorkGroupSize);
    offer->subgroupSize = adapter->subgroups.subgroupSize;
    offer->subgroup_operations = adapter->subgroups.supportedOperations;
    offer->subgroup_stages = adapter->subgroups.supportedStages;
    offer->minSubgroupSize = adapter->subgroup_sizes.minSubgroupSize;
    offer->maxSubgroupSize = adapter->subgroup_sizes.maxSubgroupSize;
    offer->maxComputeWorkgroupSubgroups = adapter->subgroup_sizes.maxComputeWorkgroupSubgroups;
    offer->sized_subgroup_stages = adapter->subgroup_sizes.requiredSubgroupSizeStages;
    for (size_t i = 0; i < IMAGE_FORMAT_COUNT; i++) {
        const VkFormatProperties has = spvk_format_properties(device, &spvk_image_formats[i]);
        offer->stores_images[i] =
            (has.optimalTilingFeatures & VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT) != 0;
        offer->stores_texels[i] =
            (has.bufferFeatures & VK_FORMAT_FEATURE_STORAGE_TEXEL_BUFFER_BIT) != 0;
    }
    Text *names = &device->extension_names;
    spvk_append(names, " ");
    for (uint32_t i = 0; i < device->extensions.count; i++) {
        spvk_append(names, "%s ", device->extensions.items[i].extensionName);
    }
    offer->extensions = names->data;
    return (!names->failed || FAIL(error, OUT_OF_MEMORY, "out of memory")) &&
           describe_matrices(device, error);
}

// Judging

typedef struct Refusal {
    const spvgen_device *device;
    const spvgen_shader *shader;
    spvgen_error *error;
    bool is_reported; // only the first misfit is
} Refusal;

static void refuse(void *context, const Misfit *misfit) {
    static const spvgen_error_code codes[] = {[MISFIT_LACK] = SPVGEN_ERROR_UNSUPPORTED,
                                              [MISFIT_LIMIT] = SPVGEN_ERROR_LIMIT,
                                              [MISFIT_INVALID] = SPVGEN_ERROR_INVALID,
                                              [MISFIT_NO_MEMORY] = SPVGEN_ERROR_OUT_OF_MEMORY};
    Refusal *refusal = context;
    if (refusal->is_reported) {
        return;
    }
    refusal->is_reported = true;
    const spvgen_device *device = refusal->device;
    const FeatureId feature = spvk_find_feature(misfit->cause);
    const bool is_off = feature != NO_FEATURE
                            ? device->available_features.has[feature]
                            : spvk_has_extension(&device->adapter.extensions, misfit->cause);
    spvk_report(refusal->error, codes[misfit->kind], "%s: %s%s", refusal->shader->name,
                is_off ? "the device was created without " : "",
                is_off ? misfit->cause : misfit->text);
}

static Fit question(Refusal *refusal, const SpirvModule *module, bool may_be_specialised) {
    return (Fit){&refusal->device->offer, "the device", refusal->shader, module,
                 may_be_specialised,      refuse,       refusal};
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

static bool check_bindings(const spvgen_shader *shader, const SpirvModule *module,
                           spvgen_error *error) {
    const uint32_t count = spvgen_shader_info(shader).binding_count;
    uint64_t total = 0;
    for (uint32_t i = 0; i < count; i++) {
        const spvgen_binding binding = spvk_specialised_binding(shader, module, i);
        const char *lack = unbindable(shader, i, &binding);
        if (lack != NULL) {
            return FAIL(error, UNSUPPORTED, "%s: binding %u (%s): the backend has no %s",
                        shader->name, binding.binding, binding.name, lack);
        }
        total += binding.count;
    }
    return total <= MAX_DESCRIPTORS ||
           FAIL(error, LIMIT, "%s: needs %" PRIu64 " descriptors, but the backend's limit is %d",
                shader->name, total, MAX_DESCRIPTORS);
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
    Refusal refusal = {device, shader, error, false};
    const Fit fit = question(&refusal, NULL, true);
    return spvk_fit_needs(&fit);
}

bool spvk_check_sizes(const spvgen_device *device, const spvgen_shader *shader,
                      const SpirvModule *module, bool may_be_specialised, spvgen_error *error) {
    Refusal refusal = {device, shader, error, false};
    const Fit fit = question(&refusal, module, may_be_specialised);
    return spvk_fit_sizes(&fit) && check_bindings(shader, module, error);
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
                spvk_check_sizes(device, shader, &module, true, error);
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
    return in_doubt ? check_default_module(device, shader, error)
                    : spvk_check_sizes(device, shader, NULL, true, error);
}
