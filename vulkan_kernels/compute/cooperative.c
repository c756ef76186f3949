// A device that has cooperative matrices promises no particular shape or type. It lists the
// products that it can do, and each matrix and each product of a shader must be one of those.
#include "internal.h"

#include <stdio.h>

#define SHAPE_TYPE ((VkStructureType)1000506001)
#define FLEXIBLE_SHAPE_TYPE ((VkStructureType)1000593001)
#define LIMITS_TYPE ((VkStructureType)1000593002)

// One product, a[m, k] * b[k, n] + c[m, n]. This is
// VkCooperativeMatrixFlexibleDimensionsPropertiesNV, which allows any multiples of m, n and k;
// without its last field it is VkCooperativeMatrixPropertiesKHR. Older Vulkan headers have neither.
#define SHAPE_FIELDS                                                      \
    VkStructureType sType;                                                \
    void *pNext;                                                          \
    uint32_t m, n, k;                                                     \
    uint32_t types[4]; /* VkComponentTypeKHR of a, b, c and the result */ \
    VkBool32 saturates;                                                   \
    uint32_t scope;

typedef struct FixedShape {
    SHAPE_FIELDS
} FixedShape;

typedef struct Shape {
    SHAPE_FIELDS
    uint32_t workgroup_invocations;
} Shape;

// VkPhysicalDeviceCooperativeMatrix2PropertiesNV
typedef struct Limits {
    VkStructureType sType;
    void *pNext;
    uint32_t max_workgroup_size, max_dimension, reserved_shared_memory;
} Limits;

typedef enum Role { ROLE_A, ROLE_B, ROLE_C, ROLE_RESULT, ROLE_COUNT } Role;

typedef struct Matrix {
    spvgen_scalar scalar;
    uint32_t scope, rows, columns, use;
} Matrix;

typedef struct Check {
    const spvgen_device *device;
    const spvgen_shader *shader;
    const SpirvModule *module;
    const uint32_t *workgroup_size; // NULL if it is not chosen yet
    Shape *shapes;
    uint32_t shape_count;
    Limits limits;
    spvgen_error *error;
} Check;

// What the device offers

static bool list_shapes(Check *check, const char *function, VkStructureType type, size_t size) {
    typedef VkResult(VKAPI_PTR * List)(VkPhysicalDevice, uint32_t *, void *);
    const spvgen_device *device = check->device;
    const char *action = "list the cooperative matrix shapes";
    List list = (List)device->instance.load(device->instance.handle, function);
    uint32_t count = 0;
    if (!spvk_check(list != NULL ? list(device->adapter.handle, &count, NULL)
                                 : VK_ERROR_EXTENSION_NOT_PRESENT,
                    action, check->error)) {
        return false;
    }
    size_t capacity = check->shape_count;
    Shape *shapes = spvk_reserve(check->shapes, &capacity, (size_t)check->shape_count + count,
                                 sizeof *shapes, check->error);
    check->shapes = shapes != NULL ? shapes : check->shapes;
    char *listed = shapes != NULL ? spvk_calloc(count, size, check->error) : NULL;
    for (uint32_t i = 0; listed != NULL && i < count; i++) {
        memcpy(listed + i * size, &type, sizeof type);
    }
    bool done = listed != NULL &&
                spvk_check(list(device->adapter.handle, &count, listed), action, check->error);
    for (uint32_t i = 0; done && i < count; i++) {
        spvk_write_sized(&shapes[check->shape_count++], sizeof *shapes, listed + i * size, size);
    }
    free(listed);
    return done;
}

static bool read_offer(Check *check) {
    const spvgen_device *device = check->device;
    if (spvk_has_extension(&device->extensions, "VK_NV_cooperative_matrix2")) {
        check->limits.sType = LIMITS_TYPE;
        VkPhysicalDeviceProperties2 all = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                           .pNext = &check->limits};
        device->instance.vkGetPhysicalDeviceProperties2(device->adapter.handle, &all);
    }
    return list_shapes(check, "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR", SHAPE_TYPE,
                       sizeof(FixedShape)) &&
           (!spvk_has_feature(device, "cooperativeMatrixFlexibleDimensions") ||
            list_shapes(check, "vkGetPhysicalDeviceCooperativeMatrixFlexibleDimensionsPropertiesNV",
                        FLEXIBLE_SHAPE_TYPE, sizeof(Shape)));
}

// Comparing

static spvgen_scalar scalar_of_component_type(uint32_t type) {
    static const spvgen_scalar first[] = {
        SPVGEN_SCALAR_FLOAT16, SPVGEN_SCALAR_FLOAT32, SPVGEN_SCALAR_FLOAT64, SPVGEN_SCALAR_INT8,
        SPVGEN_SCALAR_INT16,   SPVGEN_SCALAR_INT32,   SPVGEN_SCALAR_INT64,   SPVGEN_SCALAR_UINT8,
        SPVGEN_SCALAR_UINT16,  SPVGEN_SCALAR_UINT32,  SPVGEN_SCALAR_UINT64};
    enum { BFLOAT16 = 1000141000, FLOAT8_E4M3 = 1000491002, FLOAT8_E5M2 = 1000491003 };
    return type < COUNT_OF(first) ? first[type]
           : type == BFLOAT16     ? SPVGEN_SCALAR_BFLOAT16
           : type == FLOAT8_E4M3  ? SPVGEN_SCALAR_FLOAT8_E4M3
           : type == FLOAT8_E5M2  ? SPVGEN_SCALAR_FLOAT8_E5M2
                                  : SPVGEN_SCALAR_NONE;
}

// In spvgen_scalar, each signed integer comes just before the unsigned one of its size.
static spvgen_scalar with_sign(spvgen_scalar scalar, bool is_signed) {
    if (scalar < SPVGEN_SCALAR_INT8 || scalar > SPVGEN_SCALAR_UINT64) {
        return scalar;
    }
    unsigned pair = (unsigned)(scalar - SPVGEN_SCALAR_INT8) / 2;
    return (spvgen_scalar)(SPVGEN_SCALAR_INT8 + 2 * pair + (is_signed ? 0 : 1));
}

static uint64_t invocations(const Check *check) {
    const uint32_t *size = check->workgroup_size;
    return (uint64_t)size[0] * size[1] * size[2];
}

static bool has_side(const Check *check, const Shape *shape, uint32_t side, uint32_t offered) {
    return shape->sType == FLEXIBLE_SHAPE_TYPE
               ? offered != 0 && side % offered == 0 && side <= check->limits.max_dimension
               : side == offered;
}

// Signedness belongs to the multiplication, not to the matrix, so it is not compared here.
static bool fits(const Check *check, const Matrix *matrix, const Shape *shape, Role role) {
    bool for_other_workgroups =
        shape->sType == FLEXIBLE_SHAPE_TYPE && shape->scope == SpvScopeWorkgroup &&
        check->workgroup_size != NULL && shape->workgroup_invocations != invocations(check);
    return matrix->scope == shape->scope && !for_other_workgroups &&
           has_side(check, shape, matrix->rows, role == ROLE_B ? shape->k : shape->m) &&
           has_side(check, shape, matrix->columns, role == ROLE_A ? shape->k : shape->n) &&
           with_sign(matrix->scalar, true) ==
               with_sign(scalar_of_component_type(shape->types[role]), true);
}

// False for any other type, and for a shape that we cannot work out.
static bool read_matrix(const SpirvModule *module, uint32_t type_id, Matrix *matrix) {
    Instruction type = module_definition(module, type_id);
    matrix->scalar = module_type(module, operand(type, 2))->scalar;
    uint32_t *const fields[] = {&matrix->scope, &matrix->rows, &matrix->columns, &matrix->use};
    bool known = type.opcode == SpvOpTypeCooperativeMatrixKHR;
    for (uint32_t i = 0; i < COUNT_OF(fields); i++) {
        SpirvConstant constant = module_constant(module, operand(type, 3 + i));
        *fields[i] = (uint32_t)constant.bits;
        known = known && constant.known;
    }
    return known;
}

static bool lacks(const Check *check, const char *what, uint32_t scope) {
    char where[64] = "";
    if (scope == SpvScopeWorkgroup && check->workgroup_size != NULL) {
        (void)snprintf(where, sizeof where, " for a workgroup of %" PRIu64, invocations(check));
    }
    return FAIL(check->error, UNSUPPORTED, "%s: the device lacks a cooperative %s%s",
                check->shader->name, what, where);
}

static bool check_matrix(const Check *check, const Matrix *matrix) {
    Role role = matrix->use < ROLE_C ? (Role)matrix->use : ROLE_C;
    for (const Shape *shape = check->shapes; shape < check->shapes + check->shape_count; shape++) {
        if (fits(check, matrix, shape, role) ||
            (role == ROLE_C && fits(check, matrix, shape, ROLE_RESULT))) {
            return true;
        }
    }
    static const char *const roles[] = {"A", "B", "accumulator"};
    char what[128];
    (void)snprintf(what, sizeof what, "%s matrix of %u x %u %s", roles[role], matrix->rows,
                   matrix->columns, spvgen_scalar_name(matrix->scalar));
    return lacks(check, what, matrix->scope);
}

// `type_ids` are those of a, b, c and the result, and `flags` the SpvCooperativeMatrixOperands.
static bool check_product(const Check *check, const uint32_t type_ids[ROLE_COUNT], uint32_t flags) {
    Matrix matrices[ROLE_COUNT];
    for (Role role = ROLE_A; role < ROLE_COUNT; role++) {
        if (!read_matrix(check->module, type_ids[role], &matrices[role])) {
            return true;
        }
        matrices[role].scalar = with_sign(matrices[role].scalar, (flags >> role & 1) != 0);
    }
    bool saturates = (flags & SpvCooperativeMatrixOperandsSaturatingAccumulationKHRMask) != 0;
    for (const Shape *shape = check->shapes; shape < check->shapes + check->shape_count; shape++) {
        bool offered = (shape->saturates != VK_FALSE) == saturates;
        for (Role role = ROLE_A; offered && role < ROLE_COUNT; role++) {
            offered = fits(check, &matrices[role], shape, role) &&
                      matrices[role].scalar == scalar_of_component_type(shape->types[role]);
        }
        if (offered) {
            return true;
        }
    }
    char what[192];
    (void)snprintf(what, sizeof what, "%sproduct %s * %s + %s to %s with m, n, k of %u, %u, %u",
                   saturates ? "saturating " : "", spvgen_scalar_name(matrices[ROLE_A].scalar),
                   spvgen_scalar_name(matrices[ROLE_B].scalar),
                   spvgen_scalar_name(matrices[ROLE_C].scalar),
                   spvgen_scalar_name(matrices[ROLE_RESULT].scalar), matrices[ROLE_A].rows,
                   matrices[ROLE_B].columns, matrices[ROLE_A].columns);
    return lacks(check, what, matrices[ROLE_A].scope);
}

static bool check_products(const Check *check) {
    const SpirvModule *module = check->module;
    uint32_t *type_of = spvk_calloc(module->bound, sizeof *type_of, check->error);
    bool offered = type_of != NULL;
    size_t at = SPIRV_HEADER_WORDS;
    for (Instruction instruction; offered && instruction_next(module->code, &at, &instruction);) {
        if (spvk_result_form(instruction.opcode) == RESULT_VALUE &&
            operand(instruction, 2) < module->bound) {
            type_of[operand(instruction, 2)] = operand(instruction, 1);
        }
        if (instruction.opcode == SpvOpCooperativeMatrixMulAddKHR) {
            uint32_t type_ids[ROLE_COUNT] = {[ROLE_RESULT] = operand(instruction, 1)};
            for (Role role = ROLE_A; role <= ROLE_C; role++) {
                uint32_t id = operand(instruction, 3 + role);
                type_ids[role] = id < module->bound ? type_of[id] : 0;
            }
            offered = check_product(check, type_ids, operand(instruction, 6));
        }
    }
    free(type_of);
    return offered;
}

// Workgroups

static bool check_workgroup_scope(const Check *check, uint32_t subgroup_size) {
    const char *name = check->shader->name;
    if (!spvk_has_feature(check->device, "cooperativeMatrixWorkgroupScope")) {
        return FAIL(check->error, UNSUPPORTED,
                    "%s: the device lacks cooperativeMatrixWorkgroupScope", name);
    }
    uint64_t shared =
        (uint64_t)spvk_shared_memory(check->module).least + check->limits.reserved_shared_memory;
    if (shared > check->device->adapter.info.max_shared_memory) {
        return FAIL(check->error, LIMIT,
                    "%s: needs %" PRIu64 " bytes of shared memory with what its matrices reserve, "
                    "but the device's maxComputeSharedMemorySize is %u",
                    name, shared, check->device->adapter.info.max_shared_memory);
    }
    if (check->workgroup_size == NULL) {
        return true;
    }
    uint64_t subgroups = invocations(check) / subgroup_size;
    return ((subgroups & (subgroups - 1)) == 0 &&
            invocations(check) <= check->limits.max_workgroup_size) ||
           FAIL(check->error, LIMIT,
                "%s: the workgroup has %" PRIu64
                " invocations, but its cooperative matrices need a "
                "power of two, of at most %u",
                name, invocations(check), check->limits.max_workgroup_size);
}

// Every subgroup must be full. SPIR-V 1.6 promises that, and before it the pipeline has to ask.
static bool check_full_subgroups(const Check *check, uint32_t subgroup_size) {
    const uint32_t spirv_1_6 = 0x10600;
    if (check->module->code.words[SPIRV_VERSION_WORD] < spirv_1_6 &&
        !spvk_has_feature(check->device, "computeFullSubgroups")) {
        return FAIL(check->error, UNSUPPORTED,
                    "%s: the device lacks computeFullSubgroups, which cooperative matrices need in "
                    "a shader compiled for less than Vulkan 1.3",
                    check->shader->name);
    }
    return check->workgroup_size == NULL || check->workgroup_size[0] % subgroup_size == 0 ||
           FAIL(check->error, INVALID,
                "%s: the workgroup's x is %u, but cooperative matrices need a multiple of the "
                "subgroup size, %u",
                check->shader->name, check->workgroup_size[0], subgroup_size);
}

bool spvk_check_cooperative(const spvgen_device *device, const spvgen_shader *shader,
                            const SpirvModule *module, const uint32_t *workgroup_size,
                            spvgen_error *error) {
    Check check = {device, shader, module, workgroup_size, .error = error};
    uint32_t required = spvgen_shader_info(shader).subgroup_size;
    uint32_t subgroup_size = required != 0 ? required : device->adapter.subgroups.subgroupSize;
    bool offered = check_full_subgroups(&check, subgroup_size) && read_offer(&check);
    for (uint32_t id = 0; offered && id < module->bound; id++) {
        Matrix matrix;
        if (read_matrix(module, id, &matrix)) {
            offered = (matrix.scope != SpvScopeWorkgroup ||
                       check_workgroup_scope(&check, subgroup_size)) &&
                      check_matrix(&check, &matrix);
        }
    }
    offered = offered && check_products(&check);
    free(check.shapes);
    return offered;
}
