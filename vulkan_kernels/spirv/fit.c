#include "fit.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct Judge {
    const Fit *fit;
    const DeviceProfile *device;
    spvgen_info info;
    spvgen_stage stage;
    uint32_t workgroup[3];
    uint64_t invocations;
    Misfit misfit; // the last
    bool fits;
} Judge;

static Judge start_judging(const Fit *fit) {
    return (Judge){.fit = fit,
                   .device = fit->device,
                   .info = spvgen_shader_info(fit->shader),
                   .stage = spvgen_shader_stage(fit->shader),
                   .fits = true};
}

static void report(Judge *judge, MisfitKind kind, const char *cause) {
    judge->fits = false;
    judge->misfit.kind = kind;
    (void)snprintf(judge->misfit.cause, sizeof judge->misfit.cause, "%s", cause);
    judge->fit->report(judge->fit->context, &judge->misfit);
}

#define REFUSE(judge, kind, cause, ...)                                             \
    ((void)snprintf((judge)->misfit.text, sizeof(judge)->misfit.text, __VA_ARGS__), \
     report(judge, MISFIT_##kind, cause))

static void lacks(Judge *judge, const char *what) {
    REFUSE(judge, LACK, what, "%s lacks %s", judge->fit->device_name, what);
}

#define LACKS(judge, ...)                               \
    do {                                                \
        char what[sizeof(judge)->misfit.cause];         \
        (void)snprintf(what, sizeof what, __VA_ARGS__); \
        lacks(judge, what);                             \
    } while (false)

static void within(Judge *judge, uint64_t needed, const char *what, uint32_t limit,
                   const char *name) {
    if (needed > limit) {
        REFUSE(judge, LIMIT, name, "needs %" PRIu64 " %s, but %s's %s is %" PRIu32, needed, what,
               judge->fit->device_name, name, limit);
    }
}

#define WITHIN(judge, needed, what, limit) \
    within(judge, needed, what, (judge)->device->limit, #limit)

bool spvk_is_cooperative(const spvgen_shader *shader) {
    uint32_t count = spvgen_shader_need_count(shader);
    while (count != 0 && strcmp(spvgen_shader_need(shader, count - 1), "cooperativeMatrix") != 0) {
        count--;
    }
    return count != 0;
}

// Needs

static void judge_features(Judge *judge) {
    const spvgen_shader *shader = judge->fit->shader;
    const DeviceProfile *device = judge->device;
    // The extension of a missing feature is no second cause.
    bool is_named[EXTENSION_COUNT] = {false};
    for (uint32_t i = 0; i < spvgen_shader_need_count(shader); i++) {
        const char *name = spvgen_shader_need(shader, i);
        const FeatureId id = spvk_find_feature(name);
        if (id == NO_FEATURE) {
            REFUSE(judge, LACK, name, "spvgen knows no way for Vulkan to offer %s", name);
        } else if (!device->features.has[id]) {
            lacks(judge, name);
            is_named[spvk_features[id].extensions[0]] = true;
            is_named[spvk_features[id].extensions[1]] = true;
        }
    }
    is_named[NO_EXTENSION] = false;
    if (judge->info.vulkan_version > device->vulkan_version) {
        LACKS(judge, "Vulkan 1.%" PRIu32, judge->info.vulkan_version >> 12 & 0x3FF);
    }
    for (uint32_t i = 0; i < judge->info.extension_count; i++) {
        const spvgen_extension extension = spvgen_shader_extension(shader, i);
        if ((extension.core_version == 0 || extension.core_version > device->vulkan_version) &&
            !spvk_profile_has_extension(device, extension.name) &&
            !is_named[spvk_find_extension(extension.name)]) {
            lacks(judge, extension.name);
        }
    }
}

static bool can_choose_subgroup_size(const DeviceProfile *device, const spvgen_shader *shader) {
    return (device->sized_subgroup_stages & spvgen_stage_flag(spvgen_shader_stage(shader))) != 0 &&
           device->features.has[FEATURE_subgroupSizeControl];
}

static bool subgroup_size_varies(const DeviceProfile *device) {
    return device->minSubgroupSize != device->maxSubgroupSize;
}

bool spvk_requests_subgroup_size(const DeviceProfile *device, const spvgen_shader *shader) {
    return spvgen_shader_info(shader).subgroup_size != 0 && subgroup_size_varies(device) &&
           can_choose_subgroup_size(device, shader);
}

static void judge_subgroups(Judge *judge) {
    const DeviceProfile *device = judge->device;
    const uint32_t missing = judge->info.subgroup_operations & ~device->subgroup_operations;
    for (uint32_t bit = 0; bit < 32; bit++) {
        if ((missing >> bit & 1) != 0) {
            const char *name = spvk_subgroup_operation_name(bit);
            LACKS(judge, "%s subgroup operations", name != NULL ? name : "some");
        }
    }
    if (judge->info.subgroup_operations != 0 && device->subgroup_operations != 0 &&
        (device->subgroup_stages & spvgen_stage_flag(judge->stage)) == 0) {
        LACKS(judge, "subgroup operations in %s shaders", spvgen_stage_name(judge->stage));
    }
    const uint32_t size = judge->info.subgroup_size;
    // Unasked, a shader gets the device's own size, except that from Vulkan 1.3's SPIR-V on the
    // driver may choose any that it has.
    if (size == 0 || (size == device->subgroupSize &&
                      (judge->info.vulkan_version < SPVGEN_VULKAN_VERSION(1, 3) ||
                       !subgroup_size_varies(device)))) {
        return;
    }
    if (size < device->minSubgroupSize || size > device->maxSubgroupSize ||
        (size & (size - 1)) != 0) {
        LACKS(judge, "subgroups of size %" PRIu32, size);
    } else if (!can_choose_subgroup_size(device, judge->fit->shader)) {
        LACKS(judge, "subgroupSizeControl, for subgroups of size %" PRIu32, size);
    }
}

static void judge_formats(Judge *judge) {
    const spvgen_shader *shader = judge->fit->shader;
    for (uint32_t i = 0; i < judge->info.binding_count; i++) {
        const spvgen_binding binding = spvgen_shader_binding(shader, i);
        const ImageFormat *format = spvk_format_from_vulkan(binding.image_format);
        const bool *stores =
            binding.type == SPVGEN_BINDING_STORAGE_IMAGE          ? judge->device->stores_images
            : binding.type == SPVGEN_BINDING_STORAGE_TEXEL_BUFFER ? judge->device->stores_texels
                                                                  : NULL;
        if (format != NULL && stores != NULL && !stores[format - spvk_image_formats] &&
            spvgen_binding_property(shader, i, SPVGEN_BINDING_UNUSED) == 0) {
            LACKS(judge, "a %s of %s", spvgen_binding_type_name(binding.type), format->name);
        }
    }
}

bool spvk_fit_needs(const Fit *fit) {
    Judge judge = start_judging(fit);
    judge_features(&judge);
    judge_subgroups(&judge);
    judge_formats(&judge);
    return judge.fits;
}

// Descriptors

bool spvk_is_bound_at(const SpirvModule *module, uint32_t variable, const spvgen_binding *binding) {
    uint32_t set = 0;
    uint32_t number = 0;
    (void)module_decoration(module, variable, SpvDecorationDescriptorSet, &set);
    return module_decoration(module, variable, SpvDecorationBinding, &number) &&
           set == binding->set && number == binding->binding;
}

spvgen_binding spvk_specialised_binding(const spvgen_shader *shader, const SpirvModule *module,
                                        uint32_t index) {
    spvgen_binding binding = spvgen_shader_binding(shader, index);
    if (module == NULL) {
        return binding;
    }
    uint32_t count = 0;
    uint32_t size = 0;
    bool count_varies = false;
    bool size_varies = false;
    for (size_t i = 0; i < module->variable_count; i++) {
        if (spvk_is_bound_at(module, operand(module->variables[i], 2), &binding)) {
            const SpirvType *type = module_variable_type(module, module->variables[i]);
            count = type->leaf_count > count ? type->leaf_count : count;
            size = type->leaf->block_size > size ? type->leaf->block_size : size;
            size_varies |= type->leaf->size_specialisable;
            for (; type_is_array(type); type = type->element) {
                count_varies |= module_is_specialisable(module, operand(type->declaration, 3));
            }
        }
    }
    // The optimiser drops an array that is never used, but it still takes its arguments.
    bool by_one_constant = spvgen_binding_property(shader, index, SPVGEN_BINDING_SPECIALISED_COUNT);
    for (size_t i = 0; by_one_constant && i < module->specialisation_count; i++) {
        if (module->specialisations[i].id ==
            spvgen_binding_property(shader, index, SPVGEN_BINDING_COUNT_SPEC_ID)) {
            binding.count = saturate(module->specialisations[i].bits);
        }
    }
    binding.count = count_varies ? count : binding.count;
    binding.min_size = size_varies && size < binding.min_size ? size : binding.min_size;
    return binding;
}

static void judge_descriptors(Judge *judge) {
    uint64_t of[SPVGEN_BINDING_INPUT_ATTACHMENT + 1] = {0};
    uint64_t total = 0;
    uint64_t sets = 0;
    for (uint32_t i = 0; i < judge->info.binding_count; i++) {
        const spvgen_binding binding =
            spvk_specialised_binding(judge->fit->shader, judge->fit->module, i);
        if (binding.type <= SPVGEN_BINDING_INPUT_ATTACHMENT &&
            binding.count != SPVGEN_UNKNOWN_SIZE) {
            of[binding.type] += binding.count;
            total += binding.count;
        }
        sets = binding.set < sets ? sets : binding.set + UINT64_C(1);
    }
    const uint64_t combined = of[SPVGEN_BINDING_COMBINED_IMAGE_SAMPLER];
    WITHIN(judge, of[SPVGEN_BINDING_STORAGE_BUFFER], "storage buffers",
           maxPerStageDescriptorStorageBuffers);
    WITHIN(judge, of[SPVGEN_BINDING_UNIFORM_BUFFER], "uniform buffers",
           maxPerStageDescriptorUniformBuffers);
    WITHIN(judge, of[SPVGEN_BINDING_STORAGE_IMAGE] + of[SPVGEN_BINDING_STORAGE_TEXEL_BUFFER],
           "storage images", maxPerStageDescriptorStorageImages);
    WITHIN(judge,
           of[SPVGEN_BINDING_SAMPLED_IMAGE] + combined + of[SPVGEN_BINDING_UNIFORM_TEXEL_BUFFER],
           "sampled images", maxPerStageDescriptorSampledImages);
    WITHIN(judge, of[SPVGEN_BINDING_SAMPLER] + combined, "samplers", maxPerStageDescriptorSamplers);
    WITHIN(judge, of[SPVGEN_BINDING_INPUT_ATTACHMENT], "input attachments",
           maxPerStageDescriptorInputAttachments);
    WITHIN(judge, total - of[SPVGEN_BINDING_SAMPLER], "descriptors", maxPerStageResources);
    WITHIN(judge, sets, "descriptor sets", maxBoundDescriptorSets);
}

// Arrays and workgroups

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

static void judge_array_lengths(Judge *judge) {
    const SpirvModule *module = judge->fit->module;
    for (uint32_t id = 0; judge->fits && id < module->bound; id++) {
        const Instruction type = module_definition(module, id);
        const SpirvConstant length = module_constant(module, operand(type, 3));
        const SpirvType *declared = module_type(module, id);
        const bool outgrows_push_constants =
            type.opcode == SpvOpVariable && operand(type, 3) == SpvStorageClassPushConstant &&
            module_variable_type(module, type)->size_specialisable &&
            module_variable_type(module, type)->block_size > judge->info.push_constant_size;
        if (type.opcode == SpvOpTypeArray && length.known &&
            (length.bits == 0 || length.bits > INT32_MAX)) {
            REFUSE(judge, INVALID, "array lengths",
                   "its specialisation constants give an array the length %" PRId32,
                   (int32_t)length.bits);
        } else if (outgrows_push_constants ||
                   (declared->size_specialisable && overlaps_itself(declared))) {
            REFUSE(judge, INVALID, "array lengths",
                   "its specialisation constants make an array in a block overlap what follows "
                   "it; give the constant its largest value as the default");
        }
    }
}

static void judge_workgroup(Judge *judge) {
    const DeviceProfile *device = judge->device;
    memcpy(judge->workgroup, judge->info.workgroup_size, sizeof judge->workgroup);
    if (judge->fit->module != NULL) {
        spvk_workgroup_size(judge->fit->module, judge->workgroup, (uint32_t[3]){0});
    }
    judge->invocations = 1;
    for (int axis = 0; axis < 3; axis++) {
        const uint32_t size = judge->workgroup[axis];
        const uint32_t most = device->maxComputeWorkGroupSize[axis];
        if (size == 0 || size > most) {
            REFUSE(judge, LIMIT, "maxComputeWorkGroupSize",
                   "the workgroup's %c is %" PRIu32
                   ", but %s's maxComputeWorkGroupSize allows 1 to %" PRIu32,
                   (char)('x' + axis), size, judge->fit->device_name, most);
        }
        judge->invocations = saturate(judge->invocations * size);
    }
    WITHIN(judge, judge->invocations, "invocations in a workgroup", maxComputeWorkGroupInvocations);
    if (spvk_requests_subgroup_size(device, judge->fit->shader)) {
        const uint32_t size = judge->info.subgroup_size;
        WITHIN(judge, (judge->invocations + size - 1) / size, "subgroups in a workgroup",
               maxComputeWorkgroupSubgroups);
    }
}

// Cooperative matrices. A device that has them promises no particular shape or type. It lists the
// products that it can do, and each matrix and each product of a shader must be one of those.

typedef enum Role { ROLE_A, ROLE_B, ROLE_C, ROLE_RESULT, ROLE_COUNT } Role;

typedef struct Matrix {
    spvgen_scalar scalar;
    uint32_t scope, rows, columns, use;
} Matrix;

// In spvgen_scalar, each signed integer comes just before the unsigned one of its size.
static spvgen_scalar with_sign(spvgen_scalar scalar, bool is_signed) {
    if (scalar < SPVGEN_SCALAR_INT8 || scalar > SPVGEN_SCALAR_UINT64) {
        return scalar;
    }
    unsigned pair = (unsigned)(scalar - SPVGEN_SCALAR_INT8) / 2;
    return (spvgen_scalar)(SPVGEN_SCALAR_INT8 + 2 * pair + (is_signed ? 0 : 1));
}

static bool has_side(const Judge *judge, const MatrixProduct *product, uint32_t side,
                     uint32_t offered) {
    return product->is_flexible
               ? offered != 0 && side % offered == 0 &&
                     side <= judge->device->cooperativeMatrixFlexibleDimensionsMaxDimension
               : side == offered;
}

// Signedness belongs to the multiplication, not to the matrix, so it is not compared here.
static bool can_play(const Judge *judge, const Matrix *matrix, const MatrixProduct *product,
                     Role role) {
    const bool for_other_workgroups = product->is_flexible && product->scope == SpvScopeWorkgroup &&
                                      !judge->fit->may_be_specialised &&
                                      product->workgroup_invocations != judge->invocations;
    return matrix->scope == product->scope && !for_other_workgroups &&
           has_side(judge, product, matrix->rows, role == ROLE_B ? product->k : product->m) &&
           has_side(judge, product, matrix->columns, role == ROLE_A ? product->k : product->n) &&
           with_sign(matrix->scalar, true) ==
               with_sign(spvk_component_scalar(product->types[role]), true);
}

// False for any other type, and for a shape that we cannot work out.
static bool read_matrix(const SpirvModule *module, uint32_t type_id, Matrix *matrix) {
    Instruction type = module_definition(module, type_id);
    matrix->scalar = module_type(module, operand(type, 2))->scalar;
    uint32_t *const fields[] = {&matrix->scope, &matrix->rows, &matrix->columns, &matrix->use};
    bool known = type.opcode == SpvOpTypeCooperativeMatrixKHR;
    for (uint32_t i = 0; i < sizeof fields / sizeof fields[0]; i++) {
        SpirvConstant constant = module_constant(module, operand(type, 3 + i));
        *fields[i] = (uint32_t)constant.bits;
        known = known && constant.known;
    }
    return known;
}

static void lacks_shape(Judge *judge, const char *what, uint32_t scope) {
    char where[64] = "";
    if (scope == SpvScopeWorkgroup && !judge->fit->may_be_specialised) {
        (void)snprintf(where, sizeof where, " for a workgroup of %" PRIu64, judge->invocations);
    }
    REFUSE(judge, LACK, "shapes of cooperative matrices", "%s lacks a cooperative %s%s",
           judge->fit->device_name, what, where);
}

static void judge_matrix(Judge *judge, const Matrix *matrix) {
    const Role role = matrix->use < ROLE_C ? (Role)matrix->use : ROLE_C;
    for (size_t i = 0; i < judge->device->product_count; i++) {
        const MatrixProduct *product = &judge->device->products[i];
        if (can_play(judge, matrix, product, role) ||
            (role == ROLE_C && can_play(judge, matrix, product, ROLE_RESULT))) {
            return;
        }
    }
    static const char *const roles[] = {"A", "B", "accumulator"};
    char what[128];
    (void)snprintf(what, sizeof what, "%s matrix of %" PRIu32 " x %" PRIu32 " %s", roles[role],
                   matrix->rows, matrix->columns, spvgen_scalar_name(matrix->scalar));
    lacks_shape(judge, what, matrix->scope);
}

// `type_ids` are those of a, b, c and the result, and `flags` the SpvCooperativeMatrixOperands.
static void judge_product(Judge *judge, const uint32_t type_ids[ROLE_COUNT], uint32_t flags) {
    Matrix matrices[ROLE_COUNT];
    for (Role role = ROLE_A; role < ROLE_COUNT; role++) {
        if (!read_matrix(judge->fit->module, type_ids[role], &matrices[role])) {
            return;
        }
        matrices[role].scalar = with_sign(matrices[role].scalar, (flags >> role & 1) != 0);
    }
    const bool saturates = (flags & SpvCooperativeMatrixOperandsSaturatingAccumulationKHRMask) != 0;
    for (size_t i = 0; i < judge->device->product_count; i++) {
        const MatrixProduct *product = &judge->device->products[i];
        bool offered = (product->saturates != 0) == saturates;
        for (Role role = ROLE_A; offered && role < ROLE_COUNT; role++) {
            offered = can_play(judge, &matrices[role], product, role) &&
                      matrices[role].scalar == spvk_component_scalar(product->types[role]);
        }
        if (offered) {
            return;
        }
    }
    char what[192];
    (void)snprintf(
        what, sizeof what,
        "%sproduct %s * %s + %s to %s with m, n, k of %" PRIu32 ", %" PRIu32 ", %" PRIu32,
        saturates ? "saturating " : "", spvgen_scalar_name(matrices[ROLE_A].scalar),
        spvgen_scalar_name(matrices[ROLE_B].scalar), spvgen_scalar_name(matrices[ROLE_C].scalar),
        spvgen_scalar_name(matrices[ROLE_RESULT].scalar), matrices[ROLE_A].rows,
        matrices[ROLE_B].columns, matrices[ROLE_A].columns);
    lacks_shape(judge, what, matrices[ROLE_A].scope);
}

static void judge_products(Judge *judge) {
    const SpirvModule *module = judge->fit->module;
    uint32_t *type_of = module->allocate(module->allocator, module->bound * sizeof *type_of);
    if (type_of == NULL) {
        REFUSE(judge, NO_MEMORY, "", "out of memory");
        return;
    }
    size_t at = SPIRV_HEADER_WORDS;
    for (Instruction next; judge->fits && instruction_next(module->code, &at, &next);) {
        if (spvk_result_form(next.opcode) == RESULT_VALUE && operand(next, 2) < module->bound) {
            type_of[operand(next, 2)] = operand(next, 1);
        }
        if (next.opcode == SpvOpCooperativeMatrixMulAddKHR) {
            uint32_t type_ids[ROLE_COUNT] = {[ROLE_RESULT] = operand(next, 1)};
            for (Role role = ROLE_A; role <= ROLE_C; role++) {
                const uint32_t id = operand(next, 3 + role);
                type_ids[role] = id < module->bound ? type_of[id] : 0;
            }
            judge_product(judge, type_ids, operand(next, 6));
        }
    }
}

static void judge_workgroup_scope(Judge *judge, uint32_t subgroup_size) {
    const DeviceProfile *device = judge->device;
    if (!device->features.has[FEATURE_cooperativeMatrixWorkgroupScope]) {
        lacks(judge, "cooperativeMatrixWorkgroupScope");
        return;
    }
    WITHIN(judge,
           (uint64_t)spvk_shared_memory(judge->fit->module).least +
               device->cooperativeMatrixWorkgroupScopeReservedSharedMemory,
           "bytes of shared memory with what its matrices reserve", maxComputeSharedMemorySize);
    const uint64_t subgroups = judge->invocations / subgroup_size;
    const uint32_t most = device->cooperativeMatrixWorkgroupScopeMaxWorkgroupSize;
    if (!judge->fit->may_be_specialised &&
        ((subgroups & (subgroups - 1)) != 0 || judge->invocations > most)) {
        REFUSE(judge, LIMIT, "cooperativeMatrixWorkgroupScopeMaxWorkgroupSize",
               "the workgroup has %" PRIu64 " invocations, but its cooperative matrices need a "
               "power of two, of at most %" PRIu32,
               judge->invocations, most);
    }
}

// Every subgroup must be full. SPIR-V 1.6 promises that, and before it the pipeline has to ask.
static void judge_full_subgroups(Judge *judge, uint32_t subgroup_size) {
    const uint32_t spirv_1_6 = 0x10600;
    if (judge->fit->module->code.words[SPIRV_VERSION_WORD] < spirv_1_6 &&
        !judge->device->features.has[FEATURE_computeFullSubgroups]) {
        REFUSE(judge, LACK, "computeFullSubgroups",
               "%s lacks computeFullSubgroups, which cooperative matrices need in a shader "
               "compiled for less than Vulkan 1.3",
               judge->fit->device_name);
    } else if (!judge->fit->may_be_specialised && judge->workgroup[0] % subgroup_size != 0) {
        REFUSE(judge, INVALID, "full subgroups",
               "the workgroup's x is %" PRIu32
               ", but cooperative matrices need a multiple of the subgroup size, %" PRIu32,
               judge->workgroup[0], subgroup_size);
    }
}

// One misfit here leads to many, so only the first is reported.
static void judge_matrices(Judge *judge) {
    const SpirvModule *module = judge->fit->module;
    const bool has_list = judge->device->products != NULL;
    const uint32_t subgroup_size = judge->info.subgroup_size != 0     ? judge->info.subgroup_size
                                   : judge->device->subgroupSize != 0 ? judge->device->subgroupSize
                                                                      : 1;
    judge_full_subgroups(judge, subgroup_size);
    for (uint32_t id = 0; judge->fits && id < module->bound; id++) {
        Matrix matrix;
        if (!read_matrix(module, id, &matrix)) {
            continue;
        }
        if (matrix.scope == SpvScopeWorkgroup) {
            judge_workgroup_scope(judge, subgroup_size);
        }
        if (judge->fits && has_list) {
            judge_matrix(judge, &matrix);
        }
    }
    if (judge->fits && has_list) {
        judge_products(judge);
    }
}

bool spvk_fit_sizes(const Fit *fit) {
    Judge judge = start_judging(fit);
    // No size means anything beside an array of a length such as -1.
    if (fit->module != NULL && !fit->may_be_specialised) {
        judge_array_lengths(&judge);
        if (!judge.fits) {
            return false;
        }
    }
    // Task and mesh shaders have limits of their own, which profiles do not hold.
    if (judge.stage == SPVGEN_STAGE_COMPUTE) {
        judge_workgroup(&judge);
    }
    if (judge.stage == SPVGEN_STAGE_COMPUTE && fit->module != NULL) {
        const SharedMemory shared = spvk_shared_memory(fit->module);
        const bool is_padded = fit->device->may_pad_shared_memory && shared.most > shared.least;
        WITHIN(&judge, is_padded ? shared.most : shared.least,
               is_padded ? "bytes of shared memory with padding" : "bytes of shared memory",
               maxComputeSharedMemorySize);
        if (judge.fits && fit->device->features.has[FEATURE_cooperativeMatrix] &&
            spvk_is_cooperative(fit->shader)) {
            judge_matrices(&judge);
        }
    }
    judge_descriptors(&judge);
    WITHIN(&judge, judge.info.push_constant_size, "bytes of push constants", maxPushConstantsSize);
    return judge.fits;
}
