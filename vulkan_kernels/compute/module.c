// SPIR-V defines each type and constant before its use, so one pass evaluates them all.
#include "module.h"

#include "util.h"

enum {
    HEADER_WORDS = 5,
    DECORATION_SPEC_ID = 1,
    STORAGE_WORKGROUP = 4,

    OP_TYPE_BOOL = 20,
    OP_TYPE_INT = 21,
    OP_TYPE_VECTOR = 23,
    OP_TYPE_MATRIX = 24,
    OP_TYPE_ARRAY = 28,
    OP_TYPE_STRUCT = 30,
    OP_TYPE_POINTER = 32,
    OP_CONSTANT = 43,
    OP_CONSTANT_COMPOSITE = 44,
    OP_SPEC_CONSTANT = 50,
    OP_SPEC_CONSTANT_COMPOSITE = 51,
    OP_SPEC_CONSTANT_OP = 52,
    OP_FUNCTION = 54,
    OP_VARIABLE = 59,
    OP_DECORATE = 71,
    OP_COMPOSITE_EXTRACT = 81,
    OP_ADD = 128,
    OP_SUBTRACT = 130,
    OP_MULTIPLY = 132,
    OP_DIVIDE = 134,
    OP_DIVIDE_SIGNED = 135,
    OP_SHIFT_RIGHT = 194,
    OP_SHIFT_LEFT = 196,
};

#define FAR_TOO_LARGE (UINT64_C(1) << 48)

static Definition computed(const Module *module, const uint32_t *at) {
    const Definition *left = spvk_operand(module, at, 4);
    if (spvk_word(at, 3) == OP_COMPOSITE_EXTRACT) { // as in gl_WorkGroupSize.x
        return *spvk_operand(module, left->instruction, 3 + spvk_word(at, 5));
    }
    const Definition *right = spvk_operand(module, at, 5);
    const uint32_t a = left->value;
    const uint32_t b = right->value;
    const bool known = left->has_value && right->has_value;
    switch (spvk_word(at, 3)) {
    case OP_ADD:
        return (Definition){.has_value = known, .value = a + b};
    case OP_SUBTRACT:
        return (Definition){.has_value = known, .value = a - b};
    case OP_MULTIPLY:
        return (Definition){.has_value = known, .value = a * b};
    case OP_DIVIDE:
    case OP_DIVIDE_SIGNED:
        return (Definition){.has_value = known && b != 0 && (a | b) <= INT32_MAX,
                            .value = b != 0 ? a / b : 0};
    case OP_SHIFT_RIGHT:
        return (Definition){.has_value = known && b < 32, .value = a >> b % 32};
    case OP_SHIFT_LEFT:
        return (Definition){.has_value = known && b < 32, .value = a << b % 32};
    default:
        return (Definition){0};
    }
}

static uint64_t times(uint64_t size, uint32_t count) {
    return count != 0 && size > FAR_TOO_LARGE / count ? FAR_TOO_LARGE : size * count;
}

static uint64_t type_size(const Module *module, const uint32_t *at) {
    const Definition *third = spvk_operand(module, at, 3);
    uint64_t total = 0;
    switch (spvk_opcode(at)) {
    case OP_TYPE_BOOL:
        return 4;
    case OP_TYPE_INT:
    case OP_TYPE_FLOAT:
        return spvk_word(at, 2) / 8;
    case OP_TYPE_VECTOR:
    case OP_TYPE_MATRIX:
        return times(spvk_operand(module, at, 2)->size, spvk_word(at, 3));
    case OP_TYPE_ARRAY:
        return times(spvk_operand(module, at, 2)->size, third->has_value ? third->value : 0);
    case OP_TYPE_STRUCT:
        for (uint32_t i = 2; i < at[0] >> 16; i++) {
            total += spvk_operand(module, at, i)->size;
        }
        return times(total, 1);
    case OP_TYPE_POINTER:
        return third->size;
    default:
        return 0;
    }
}

static void define(Module *module, uint32_t id, const uint32_t *at, Definition definition) {
    if (id != 0 && id < module->bound) {
        module->definitions[id] = definition;
        module->definitions[id].instruction = at;
    }
}

// Decorations come first, so a specialised constant has its value before its own instruction.
static void specialise(Module *module, const uint32_t *at, const spvgen_shader *shader,
                       const uint64_t *values) {
    uint32_t count = spvgen_shader_info(shader).spec_constant_count;
    for (uint32_t i = 0; i < count; i++) {
        const spvgen_spec_constant constant = spvgen_shader_spec_constant(shader, i);
        if (constant.id == spvk_word(at, 3)) {
            uint64_t bits = values != NULL ? values[i] : constant.default_bits;
            define(module, spvk_word(at, 1), NULL,
                   (Definition){.has_value = true, .value = (uint32_t)bits});
        }
    }
}

static void read_declaration(Module *module, const uint32_t *at) {
    const uint32_t opcode = spvk_opcode(at);
    if ((opcode >= OP_TYPE_BOOL && opcode <= OP_TYPE_POINTER) ||
        opcode == OP_TYPE_COOPERATIVE_MATRIX) {
        define(module, spvk_word(at, 1), at, (Definition){.size = type_size(module, at)});
    } else if ((opcode == OP_CONSTANT || opcode == OP_SPEC_CONSTANT) &&
               !spvk_operand(module, at, 2)->has_value) {
        define(module, spvk_word(at, 2), at,
               (Definition){.has_value = true, .value = spvk_word(at, 3)});
    } else if (opcode == OP_CONSTANT_COMPOSITE || opcode == OP_SPEC_CONSTANT_COMPOSITE) {
        define(module, spvk_word(at, 2), at, (Definition){0});
    } else if (opcode == OP_SPEC_CONSTANT_OP) {
        define(module, spvk_word(at, 2), at, computed(module, at));
    } else if (opcode == OP_VARIABLE && spvk_word(at, 3) == STORAGE_WORKGROUP) {
        module->shared_memory += spvk_operand(module, at, 1)->size;
    }
}

bool spvk_module_read(Module *module, const spvgen_shader *shader, const spvgen_unpacked *code,
                      const uint64_t *values, spvgen_error *error) {
    const size_t count = code->size / sizeof *code->words;
    *module = (Module){.bound = count > HEADER_WORDS ? code->words[3] : 0};
    module->definitions = spvk_calloc(module->bound, sizeof *module->definitions, error);
    if (module->definitions == NULL) {
        return false;
    }
    for (size_t i = HEADER_WORDS, length = 0; i < count; i += length) {
        const uint32_t *at = code->words + i;
        length = at[0] >> 16;
        if (length == 0 || length > count - i || spvk_opcode(at) == OP_FUNCTION) {
            break;
        }
        if (spvk_opcode(at) == OP_DECORATE && spvk_word(at, 2) == DECORATION_SPEC_ID) {
            specialise(module, at, shader, values);
        } else {
            read_declaration(module, at);
        }
    }
    return true;
}
