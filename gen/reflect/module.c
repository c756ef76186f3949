#include "reflect/module.h"

static const Type unknown_type = {.leaf = &unknown_type, .leaf_count = 1, .std430_alignment = 1};

const Node *module_node(const Module *module, uint32_t id) {
    static const Node none;
    return id < module->bound ? &module->nodes[id] : &none;
}

const Type *module_type(const Module *module, uint32_t id) {
    const Type *type = module_node(module, id)->type;
    return type != NULL ? type : &unknown_type;
}

Instruction module_constant(const Module *module, uint32_t id) {
    const uint32_t *words = module_node(module, id)->constant;
    if (words == NULL) {
        return (Instruction){0};
    }
    return (Instruction){words, words[0] >> SpvWordCountShift, words[0] & SpvOpCodeMask};
}

Str module_name(const Module *module, uint32_t id) {
    for (const Annotation *at = module_node(module, id)->annotations; at != NULL; at = at->next) {
        if (at->instruction.opcode == SpvOpName) {
            return string_operand(at->instruction, 2);
        }
    }
    return STR("");
}

bool module_decoration(const Module *module, uint32_t id, SpvDecoration decoration,
                       uint32_t *value) {
    for (const Annotation *at = module_node(module, id)->annotations; at != NULL; at = at->next) {
        if (at->instruction.opcode == SpvOpDecorate &&
            operand(at->instruction, 2) == (uint32_t)decoration) {
            if (value != NULL) {
                *value = operand(at->instruction, 3);
            }
            return true;
        }
    }
    return false;
}

unsigned access_denied_by(uint32_t decoration) {
    if (decoration == SpvDecorationNonWritable) {
        return SPVGEN_ACCESS_WRITE;
    }
    return decoration == SpvDecorationNonReadable ? SPVGEN_ACCESS_READ : 0;
}

static bool annotate(Module *module, Instruction instruction) {
    uint32_t id = operand(instruction, 1);
    if (id >= module->bound) {
        return false;
    }
    Annotation *annotation = arena_alloc_uninitialised(module->arena, sizeof *annotation);
    *annotation = (Annotation){instruction, module->nodes[id].annotations};
    module->nodes[id].annotations = annotation;
    if (instruction.opcode == SpvOpDecorate && operand(instruction, 2) == SpvDecorationBuiltIn &&
        operand(instruction, 3) == SpvBuiltInWorkgroupSize) {
        module->workgroup_size_builtin = id;
    }
    return true;
}

// NULL if the id is out of range or taken.
static Node *define(Module *module, uint32_t id, const Type *type) {
    if (id == 0 || id >= module->bound || module->nodes[id].type != NULL) {
        return NULL;
    }
    module->nodes[id].type = type;
    return &module->nodes[id];
}

static Node *define_value(Module *module, Instruction instruction) {
    return define(module, operand(instruction, 2), module_type(module, operand(instruction, 1)));
}

static bool define_constant(Module *module, Instruction instruction) {
    uint64_t value = constant_evaluate(module, instruction);
    Node *node = define_value(module, instruction);
    if (node != NULL) {
        node->constant = instruction.words;
        node->value = value;
    }
    return node != NULL;
}

static bool read_declaration(Module *module, Instruction instruction) {
    switch (instruction.opcode) {
    case SpvOpName:
    case SpvOpMemberName:
    case SpvOpDecorate:
    case SpvOpMemberDecorate:
        return annotate(module, instruction);
    case SpvOpExecutionMode:
    case SpvOpExecutionModeId:
        if (operand(instruction, 2) == SpvExecutionModeLocalSize ||
            operand(instruction, 2) == SpvExecutionModeLocalSizeId) {
            module->local_size = instruction;
        }
        return true;
    case SpvOpSpecConstantTrue:
    case SpvOpSpecConstantFalse:
    case SpvOpSpecConstant:
        VEC_PUSH(module->arena, &module->spec_constants, operand(instruction, 2));
        return define_constant(module, instruction);
    case SpvOpConstantTrue:
    case SpvOpConstantFalse:
    case SpvOpConstant:
    case SpvOpConstantComposite:
    case SpvOpSpecConstantComposite:
    case SpvOpSpecConstantOp:
        return define_constant(module, instruction);
    case SpvOpVariable:
        VEC_PUSH(module->arena, &module->variables, instruction);
        return define_value(module, instruction) != NULL;
    case SpvOpTypePointer:
        // A buffer reference was defined by its forward declaration.
        if (module_type(module, operand(instruction, 1))->declaration.opcode ==
            SpvOpTypeForwardPointer) {
            return true;
        }
        break;
    default:
        break;
    }
    const Type *type = type_declare(module, instruction);
    return type == NULL || define(module, operand(instruction, 1), type) != NULL;
}

bool module_read(Module *module, Arena *arena, Spirv spirv) {
    if (!spirv_has_header(spirv)) {
        return false;
    }
    // Most ids belong to function bodies, yet one zeroed table is faster than a sparse one.
    *module = (Module){.arena = arena, .bound = spirv.words[SPIRV_BOUND_WORD]};
    module->nodes = ARENA_ARRAY(arena, Node, module->bound);
    size_t at = SPIRV_HEADER_WORDS;
    Instruction instruction;
    while (instruction_next(spirv, &at, &instruction)) {
        if (instruction.opcode == SpvOpFunction) {
            return true;
        }
        if (!read_declaration(module, instruction)) {
            return false;
        }
    }
    return at == spirv.count;
}
