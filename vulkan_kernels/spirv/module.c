// SPIR-V defines each type and constant before its use, so one pass evaluates them all.
#include "module.h"

static bool annotate(SpirvModule *module, Instruction instruction) {
    uint32_t id = operand(instruction, 1);
    SpirvAnnotation *annotation = module->allocate(module->allocator, sizeof *annotation);
    if (annotation == NULL || id >= module->bound) {
        return false;
    }
    *annotation = (SpirvAnnotation){instruction, module->nodes[id].annotations};
    module->nodes[id].annotations = annotation;
    if (instruction.opcode == SpvOpDecorate && operand(instruction, 2) == SpvDecorationBuiltIn &&
        operand(instruction, 3) == SpvBuiltInWorkgroupSize) {
        module->workgroup_size_builtin = id;
    }
    return true;
}

// NULL if the id is out of range or taken.
static SpirvNode *define(SpirvModule *module, uint32_t id, Instruction definition,
                         const SpirvType *type) {
    if (type == NULL || id == 0 || id >= module->bound || module->nodes[id].type != NULL) {
        return NULL;
    }
    module->nodes[id].type = type;
    module->nodes[id].definition = definition.words;
    return &module->nodes[id];
}

static SpirvNode *define_value(SpirvModule *module, Instruction instruction) {
    return define(module, operand(instruction, 2), instruction,
                  module_type(module, operand(instruction, 1)));
}

static bool define_constant(SpirvModule *module, Instruction instruction) {
    const SpirvConstant *constant = spvk_fold_constant(module, instruction);
    SpirvNode *node = constant != NULL ? define_value(module, instruction) : NULL;
    if (node != NULL) {
        node->constant = constant;
    }
    return node != NULL;
}

static bool define_type(SpirvModule *module, Instruction instruction) {
    uint32_t id = operand(instruction, 1);
    // A buffer reference keeps its forward declaration, or a struct could reach itself.
    if (instruction.opcode == SpvOpTypePointer &&
        module_definition(module, id).opcode == SpvOpTypeForwardPointer) {
        return true;
    }
    return define(module, id, instruction, spvk_declare_type(module, instruction)) != NULL;
}

static bool is_scalar_spec_constant(uint32_t opcode) {
    return opcode >= SpvOpSpecConstantTrue && opcode <= SpvOpSpecConstant;
}

static bool read_declaration(SpirvModule *module, Instruction instruction) {
    switch (instruction.opcode) {
    case SpvOpName:
    case SpvOpMemberName:
    case SpvOpDecorate:
    case SpvOpMemberDecorate:
        return annotate(module, instruction);
    case SpvOpEntryPoint:
        if (module->kernel != NULL ? operand(instruction, 1) == SpvExecutionModelGLCompute &&
                                         strcmp(string_operand(instruction, 3), module->kernel) == 0
                                   : module->entry_point.count == 0) {
            module->entry_point = instruction;
        }
        return true;
    case SpvOpExecutionMode:
    case SpvOpExecutionModeId:
        if (operand(instruction, 1) == operand(module->entry_point, 2) &&
            (operand(instruction, 2) == SpvExecutionModeLocalSize ||
             operand(instruction, 2) == SpvExecutionModeLocalSizeId)) {
            module->local_size = instruction;
        }
        return true;
    case SpvOpSpecConstantTrue:
    case SpvOpSpecConstantFalse:
    case SpvOpSpecConstant:
        module->spec_constants[module->spec_constant_count++] = operand(instruction, 2);
        return define_constant(module, instruction);
    case SpvOpConstantTrue:
    case SpvOpConstantFalse:
    case SpvOpConstant:
    case SpvOpConstantNull:
    case SpvOpConstantComposite:
    case SpvOpSpecConstantComposite:
    case SpvOpConstantCompositeReplicateEXT:
    case SpvOpSpecConstantCompositeReplicateEXT:
    case SpvOpSpecConstantOp:
        return define_constant(module, instruction);
    case SpvOpVariable:
        module->variables[module->variable_count++] = instruction;
        return define_value(module, instruction) != NULL;
    case SpvOpTypeForwardPointer:
        return define_type(module, instruction);
    default:
        return spvk_result_form(instruction.opcode) != RESULT_TYPE ||
               define_type(module, instruction);
    }
}

// Finds where the declarations end, and makes room for them.
static bool make_room(SpirvModule *module) {
    size_t variables = 1;
    size_t spec_constants = 1;
    size_t at = module->functions = SPIRV_HEADER_WORDS;
    Instruction next = {0};
    while (instruction_next(module->code, &at, &next) && next.opcode != SpvOpFunction) {
        variables += next.opcode == SpvOpVariable;
        spec_constants += is_scalar_spec_constant(next.opcode);
        module->functions = at;
    }
    if (next.opcode != SpvOpFunction && at != module->code.count) {
        return false;
    }
    // Most ids belong to function bodies, yet one zeroed table is faster than a sparse one.
    uint32_t bound = module->code.words[SPIRV_BOUND_WORD];
    module->nodes = module->allocate(module->allocator, (bound + 1) * sizeof(SpirvNode));
    module->bound = module->nodes != NULL ? bound : 0;
    module->variables = module->allocate(module->allocator, variables * sizeof(Instruction));
    module->spec_constants = module->allocate(module->allocator, spec_constants * sizeof(uint32_t));
    return module->nodes != NULL && module->variables != NULL && module->spec_constants != NULL;
}

bool spvk_module_read(SpirvModule *module) {
    if (!spirv_has_header(module->code) || !make_room(module)) {
        return false;
    }
    const Spirv declarations = {module->code.words, module->functions};
    Instruction instruction;
    for (size_t at = SPIRV_HEADER_WORDS; instruction_next(declarations, &at, &instruction);) {
        if (!read_declaration(module, instruction)) {
            return false;
        }
    }
    return true;
}

static uint32_t larger(uint32_t a, uint32_t b) {
    return a > b ? a : b;
}

SharedMemory spvk_shared_memory(const SpirvModule *module) {
    SharedMemory size = {0};
    for (size_t i = 0; i < module->variable_count; i++) {
        if (operand(module->variables[i], 3) != SpvStorageClassWorkgroup) {
            continue;
        }
        const SpirvType *type = module_variable_type(module, module->variables[i]);
        if (module_decoration(module, operand(type->declaration, 1), SpvDecorationBlock, NULL)) {
            // Shared blocks all start at the same address.
            size.least = larger(size.least, type->block_size);
            size.most = larger(size.most, type->block_size);
        } else {
            size.least = saturate((uint64_t)size.least + type->unpadded_size);
            size.most = saturate(align_up(size.most, type->std430_alignment) + type->std430_size);
        }
    }
    return size;
}

size_t spvk_find_entry_point(Spirv code, size_t index, Instruction *entry_point) {
    size_t count = 0;
    Instruction next;
    for (size_t at = SPIRV_HEADER_WORDS; instruction_next(code, &at, &next) &&
                                         next.opcode != SpvOpDecorate &&
                                         next.opcode != SpvOpFunction;) {
        if (next.opcode == SpvOpEntryPoint && count++ == index) {
            *entry_point = next;
        }
    }
    return count;
}

spvgen_stage spvk_entry_point_stage(Instruction entry_point) {
    static const struct {
        uint32_t model;
        spvgen_stage stage;
    } stages[] = {
        {SpvExecutionModelGLCompute, SPVGEN_STAGE_COMPUTE},
        {SpvExecutionModelVertex, SPVGEN_STAGE_VERTEX},
        {SpvExecutionModelTessellationControl, SPVGEN_STAGE_TESSELLATION_CONTROL},
        {SpvExecutionModelTessellationEvaluation, SPVGEN_STAGE_TESSELLATION_EVALUATION},
        {SpvExecutionModelGeometry, SPVGEN_STAGE_GEOMETRY},
        {SpvExecutionModelFragment, SPVGEN_STAGE_FRAGMENT},
        {SpvExecutionModelTaskEXT, SPVGEN_STAGE_TASK},
        {SpvExecutionModelTaskNV, SPVGEN_STAGE_TASK},
        {SpvExecutionModelMeshEXT, SPVGEN_STAGE_MESH},
        {SpvExecutionModelMeshNV, SPVGEN_STAGE_MESH},
        {SpvExecutionModelRayGenerationKHR, SPVGEN_STAGE_RAY_GENERATION},
        {SpvExecutionModelIntersectionKHR, SPVGEN_STAGE_INTERSECTION},
        {SpvExecutionModelAnyHitKHR, SPVGEN_STAGE_ANY_HIT},
        {SpvExecutionModelClosestHitKHR, SPVGEN_STAGE_CLOSEST_HIT},
        {SpvExecutionModelMissKHR, SPVGEN_STAGE_MISS},
        {SpvExecutionModelCallableKHR, SPVGEN_STAGE_CALLABLE},
    };
    for (size_t i = 0; i < sizeof stages / sizeof stages[0]; i++) {
        if (entry_point.count != 0 && stages[i].model == operand(entry_point, 1)) {
            return stages[i].stage;
        }
    }
    return SPVGEN_STAGE_COUNT;
}

void spvk_workgroup_size(const SpirvModule *module, uint32_t size[3], uint32_t spec_ids[3]) {
    Instruction builtin = module_definition(module, module->workgroup_size_builtin);
    Instruction source = builtin.count != 0 ? builtin : module->local_size;
    bool is_replicated = source.opcode == SpvOpConstantCompositeReplicateEXT ||
                         source.opcode == SpvOpSpecConstantCompositeReplicateEXT;
    for (uint32_t axis = 0; axis < 3; axis++) {
        uint32_t word = operand(source, is_replicated ? 3 : 3 + axis);
        spec_ids[axis] = SPVGEN_NO_SPEC_ID;
        if (source.opcode == SpvOpExecutionMode || source.count == 0) {
            size[axis] = word;
        } else {
            SpirvConstant constant = module_constant(module, word);
            size[axis] = constant.known ? saturate(constant.bits) : SPVGEN_UNKNOWN_SIZE;
            module_decoration(module, word, SpvDecorationSpecId, &spec_ids[axis]);
        }
    }
}
