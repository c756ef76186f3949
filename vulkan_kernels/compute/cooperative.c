#include "internal.h"

enum { USE_A, USE_B }; // as in SPIR-V; the third use is the accumulator

typedef VkResult(VKAPI_PTR *ListShapes)(VkPhysicalDevice, uint32_t *, CooperativeShape *);

typedef struct Matrix {
    bool is_float;
    uint32_t bits, scope, rows, columns, use;
} Matrix;

// False for any other instruction, and for a shape that we cannot work out.
static bool read_matrix(const SpirvModule *module, Instruction type, Matrix *matrix) {
    if (type.opcode != SpvOpTypeCooperativeMatrixKHR) {
        return false;
    }
    Instruction component = module_definition(module, operand(type, 2));
    matrix->is_float = component.opcode == SpvOpTypeFloat;
    matrix->bits = operand(component, 2);
    uint32_t *const fields[] = {&matrix->scope, &matrix->rows, &matrix->columns, &matrix->use};
    bool known = true;
    for (uint32_t i = 0; i < COUNT_OF(fields); i++) {
        SpirvConstant constant = module_constant(module, operand(type, 3 + i));
        *fields[i] = (uint32_t)constant.bits;
        known = known && constant.known;
    }
    return known;
}

// VkComponentTypeKHR counts three floats, four signed and four unsigned integers. Signedness
// belongs to the multiplication, not to the matrix.
static bool has_component(const Matrix *matrix, uint32_t component_type) {
    static const unsigned char bits[] = {16, 32, 64, 8, 16, 32, 64, 8, 16, 32, 64};
    return component_type < COUNT_OF(bits) && bits[component_type] == matrix->bits &&
           (component_type < 3) == matrix->is_float;
}

static bool fits(const Matrix *matrix, const CooperativeShape *shape) {
    if (matrix->scope != shape->scope ||
        matrix->rows != (matrix->use == USE_B ? shape->k : shape->m) ||
        matrix->columns != (matrix->use == USE_A ? shape->k : shape->n)) {
        return false;
    }
    if (matrix->use == USE_A || matrix->use == USE_B) {
        return has_component(matrix, matrix->use == USE_A ? shape->a_type : shape->b_type);
    }
    return has_component(matrix, shape->c_type) || has_component(matrix, shape->result_type);
}

static CooperativeShape *list_shapes(const spvgen_device *device, uint32_t *count,
                                     spvgen_error *error) {
    const char *action = "list the cooperative matrix shapes";
    ListShapes list = (ListShapes)device->instance.load(
        device->instance.handle, "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR");
    if (!spvk_check(list != NULL ? list(device->adapter.handle, count, NULL)
                                 : VK_ERROR_EXTENSION_NOT_PRESENT,
                    action, error)) {
        return NULL;
    }
    CooperativeShape *shapes = spvk_calloc(*count, sizeof *shapes, error);
    for (uint32_t i = 0; shapes != NULL && i < *count; i++) {
        shapes[i].sType = COOPERATIVE_SHAPE_TYPE;
    }
    if (shapes != NULL && !spvk_check(list(device->adapter.handle, count, shapes), action, error)) {
        free(shapes);
        return NULL;
    }
    return shapes;
}

bool spvk_check_cooperative_shapes(const spvgen_device *device, const spvgen_shader *shader,
                                   const SpirvModule *module, spvgen_error *error) {
    uint32_t count = 0;
    CooperativeShape *shapes = list_shapes(device, &count, error);
    bool offered = shapes != NULL;
    for (uint32_t id = 0; offered && id < module->bound; id++) {
        Matrix matrix;
        if (!read_matrix(module, module_definition(module, id), &matrix)) {
            continue;
        }
        uint32_t i = 0;
        while (i < count && !fits(&matrix, &shapes[i])) {
            i++;
        }
        static const char *const uses[] = {"A", "B", "accumulator"};
        offered = i < count || FAIL(error, UNSUPPORTED,
                                    "%s: the device lacks a cooperative %s matrix of %u x %u %s%u",
                                    shader->name, uses[matrix.use % 3], matrix.rows, matrix.columns,
                                    matrix.is_float ? "float" : "int", matrix.bits);
    }
    free(shapes);
    return offered;
}
