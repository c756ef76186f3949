#include "internal.h"

// From the SPIR-V specification.
enum {
    HEADER_WORDS = 5,
    OP_TYPE_INT = 21,
    OP_TYPE_FLOAT = 22,
    OP_CONSTANT = 43,
    OP_SPEC_CONSTANT = 50,
    OP_DECORATE = 71,
    OP_TYPE_COOPERATIVE_MATRIX = 4456,
    DECORATION_SPEC_ID = 1,
    USE_A = 0,
    USE_B = 1,
};

typedef VkResult(VKAPI_PTR *ListShapes)(VkPhysicalDevice, uint32_t *, CooperativeShape *);

typedef struct Module {
    const spvgen_shader *shader;
    const uint32_t *begin, *end;
    const uint64_t *values;
} Module;

typedef struct Matrix {
    bool is_float;
    uint32_t bits, scope, rows, columns, use;
} Matrix;

// The first instruction from `at` on with this opcode and at least this many words, or NULL.
static const uint32_t *find(const Module *module, const uint32_t *at, uint32_t opcode,
                            uint32_t words) {
    for (; at < module->end; at += *at >> 16) {
        uint32_t length = *at >> 16;
        if (length == 0 || length > (size_t)(module->end - at)) {
            break;
        }
        if ((*at & 0xFFFF) == opcode && length >= words) {
            return at;
        }
    }
    return NULL;
}

// The same, where word number `index` is `id`.
static const uint32_t *find_id(const Module *module, uint32_t opcode, uint32_t words,
                               uint32_t index, uint32_t id) {
    const uint32_t *at = find(module, module->begin, opcode, words);
    while (at != NULL && at[index] != id) {
        at = find(module, at + (*at >> 16), opcode, words);
    }
    return at;
}

// False for a value that is computed from other constants.
static bool constant_value(const Module *module, uint32_t id, uint32_t *value) {
    const uint32_t *constant = find_id(module, OP_CONSTANT, 4, 2, id);
    constant = constant != NULL ? constant : find_id(module, OP_SPEC_CONSTANT, 4, 2, id);
    if (constant == NULL) {
        return false;
    }
    *value = constant[3];
    const uint32_t *decoration = find_id(module, OP_DECORATE, 4, 1, id);
    if (module->values != NULL && decoration != NULL && decoration[2] == DECORATION_SPEC_ID) {
        uint32_t count = spvgen_shader_info(module->shader).spec_constant_count;
        for (uint32_t i = 0; i < count; i++) {
            if (spvgen_shader_spec_constant(module->shader, i).id == decoration[3]) {
                *value = (uint32_t)module->values[i];
            }
        }
    }
    return true;
}

static bool read_matrix(const Module *module, const uint32_t *type, Matrix *matrix) {
    const uint32_t *component = find_id(module, OP_TYPE_FLOAT, 3, 1, type[2]);
    matrix->is_float = component != NULL;
    component = component != NULL ? component : find_id(module, OP_TYPE_INT, 3, 1, type[2]);
    matrix->bits = component != NULL ? component[2] : 0;
    return constant_value(module, type[3], &matrix->scope) &&
           constant_value(module, type[4], &matrix->rows) &&
           constant_value(module, type[5], &matrix->columns) &&
           constant_value(module, type[6], &matrix->use);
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
                                   const spvgen_unpacked *code, const uint64_t *values,
                                   spvgen_error *error) {
    uint32_t count = 0;
    CooperativeShape *shapes = list_shapes(device, &count, error);
    bool offered = shapes != NULL;
    const Module module = {shader, code->words + HEADER_WORDS, code->words + code->size / 4,
                           values};
    const uint32_t *type = find(&module, module.begin, OP_TYPE_COOPERATIVE_MATRIX, 7);
    for (; offered && type != NULL;
         type = find(&module, type + (*type >> 16), OP_TYPE_COOPERATIVE_MATRIX, 7)) {
        Matrix matrix;
        if (!read_matrix(&module, type, &matrix)) {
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
