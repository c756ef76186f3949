// A program from a module: what is supported, the entry point, and the lines of the source.
#include "decoder.h"

#include "spirv/feature.h"

#include <stdio.h>
#include <stdlib.h>

enum { MAX_MODULE_WORDS = 1 << 24 };

const char *const sim_features[] = {
    "bufferDeviceAddress",
    "computeFullSubgroups",
    "cooperativeMatrix",
    "maintenance4",
    "runtimeDescriptorArray",
    "scalarBlockLayout",
    "shaderBFloat16CooperativeMatrix",
    "shaderBFloat16DotProduct",
    "shaderBFloat16Type",
    "shaderBufferFloat32AtomicAdd",
    "shaderBufferFloat32AtomicMinMax",
    "shaderBufferFloat32Atomics",
    "shaderBufferFloat64AtomicAdd",
    "shaderBufferFloat64AtomicMinMax",
    "shaderBufferFloat64Atomics",
    "shaderBufferInt64Atomics",
    "shaderDenormPreserveFloat16",
    "shaderDenormPreserveFloat32",
    "shaderDenormPreserveFloat64",
    "shaderExpectAssume",
    "shaderFloat16",
    "shaderFloat4",
    "shaderFloat6",
    "shaderFloat64",
    "shaderFloat8",
    "shaderFloat8CooperativeMatrix",
    "shaderFloatControls2",
    "shaderFmaFloat32",
    "shaderFmaFloat64",
    "shaderImageFloat32AtomicAdd",
    "shaderImageFloat32AtomicMinMax",
    "shaderImageFloat32Atomics",
    "shaderInt16",
    "shaderInt64",
    "shaderInt8",
    "shaderIntegerDotProduct",
    "shaderMaximalReconvergence",
    "shaderRelaxedExtendedInstruction",
    "shaderReplicatedComposites",
    "shaderRoundingModeRTEFloat16",
    "shaderRoundingModeRTEFloat32",
    "shaderRoundingModeRTEFloat64",
    "shaderSampledImageArrayDynamicIndexing",
    "shaderSampledImageArrayNonUniformIndexing",
    "shaderSharedFloat32AtomicAdd",
    "shaderSharedFloat32AtomicMinMax",
    "shaderSharedFloat32Atomics",
    "shaderSharedFloat64AtomicAdd",
    "shaderSharedFloat64AtomicMinMax",
    "shaderSharedFloat64Atomics",
    "shaderSharedInt64Atomics",
    "shaderSignedZeroInfNanPreserveFloat16",
    "shaderSignedZeroInfNanPreserveFloat32",
    "shaderSignedZeroInfNanPreserveFloat64",
    "shaderStorageBufferArrayDynamicIndexing",
    "shaderStorageBufferArrayNonUniformIndexing",
    "shaderStorageImageArrayDynamicIndexing",
    "shaderStorageImageArrayNonUniformIndexing",
    "shaderStorageImageReadWithoutFormat",
    "shaderStorageImageWriteWithoutFormat",
    "shaderStorageTexelBufferArrayDynamicIndexing",
    "shaderStorageTexelBufferArrayNonUniformIndexing",
    "shaderSubgroupExtendedTypes",
    "shaderSubgroupRotate",
    "shaderSubgroupRotateClustered",
    "shaderSubgroupUniformControlFlow",
    "shaderUniformBufferArrayDynamicIndexing",
    "shaderUniformBufferArrayNonUniformIndexing",
    "shaderUniformTexelBufferArrayDynamicIndexing",
    "shaderUniformTexelBufferArrayNonUniformIndexing",
    "shaderZeroInitializeWorkgroupMemory",
    "storageBuffer16BitAccess",
    "storageBuffer8BitAccess",
    "storagePushConstant16",
    "storagePushConstant8",
    "subgroupBroadcastDynamicId",
    "subgroupSizeControl",
    "uniformAndStorageBuffer16BitAccess",
    "uniformAndStorageBuffer8BitAccess",
    "uniformBufferStandardLayout",
    "vulkanMemoryModel",
    "vulkanMemoryModelDeviceScope",
    "workgroupMemoryExplicitLayout",
    "workgroupMemoryExplicitLayout16BitAccess",
    "workgroupMemoryExplicitLayout8BitAccess",
    "workgroupMemoryExplicitLayoutScalarBlockLayout",
    NULL,
};

const char *const sim_extensions[] = {
    "VK_EXT_descriptor_indexing",
    "VK_EXT_scalar_block_layout",
    "VK_EXT_shader_atomic_float",
    "VK_EXT_shader_atomic_float2",
    "VK_EXT_shader_float8",
    "VK_EXT_shader_replicated_composites",
    "VK_EXT_subgroup_size_control",
    "VK_KHR_16bit_storage",
    "VK_KHR_8bit_storage",
    "VK_KHR_buffer_device_address",
    "VK_KHR_cooperative_matrix",
    "VK_KHR_maintenance4",
    "VK_KHR_shader_atomic_int64",
    "VK_KHR_shader_bfloat16",
    "VK_KHR_shader_expect_assume",
    "VK_KHR_shader_float16_int8",
    "VK_KHR_shader_float_controls",
    "VK_KHR_shader_float_controls2",
    "VK_KHR_shader_fma",
    "VK_KHR_shader_integer_dot_product",
    "VK_KHR_shader_maximal_reconvergence",
    "VK_KHR_shader_non_semantic_info",
    "VK_KHR_shader_relaxed_extended_instruction",
    "VK_KHR_shader_subgroup_extended_types",
    "VK_KHR_shader_subgroup_rotate",
    "VK_KHR_shader_subgroup_uniform_control_flow",
    "VK_KHR_spirv_1_4",
    "VK_KHR_storage_buffer_storage_class",
    "VK_KHR_uniform_buffer_standard_layout",
    "VK_KHR_vulkan_memory_model",
    "VK_KHR_workgroup_memory_explicit_layout",
    "VK_KHR_zero_initialize_workgroup_memory",
    NULL,
};

static bool is_listed(const char *const *names, const char *name) {
    while (*names != NULL && strcmp(*names, name) != 0) {
        names++;
    }
    return *names != NULL;
}

// By the same table that a program uses to ask a device, so that the two cannot disagree.
static bool has_capability(uint32_t capability) {
    for (const CapabilityOffer *offer = spvk_capability_offers; offer->capability != UINT32_MAX;
         offer++) {
        if (offer->capability == capability &&
            (offer->feature != NO_FEATURE
                 ? is_listed(sim_features, spvk_features[offer->feature].name)
                 : offer->extension == NO_EXTENSION || offer->core_minor != NEVER_CORE ||
                       is_listed(sim_extensions, spvk_extensions[offer->extension].name))) {
            return true;
        }
    }
    return false;
}

static void require_capability(Decoder *d, uint32_t capability) {
    if (has_capability(capability)) {
        return;
    }
    for (const CapabilityName *each = spvk_capability_names; each->name != NULL; each++) {
        if (each->capability == capability) {
            sim_fail(d, SIM_UNSUPPORTED, "the simulator lacks the capability %s", each->name);
        }
    }
    sim_fail(d, SIM_UNSUPPORTED, "the simulator lacks the capability %u", capability);
}

static Spirv code_of(const Decoder *d) {
    return (Spirv){d->program->words, d->program->word_count};
}

static bool next_instruction(Decoder *d, size_t *at) {
    d->word = (uint32_t)*at;
    d->site = 0;
    return instruction_next(code_of(d), at, &d->instruction);
}

static Instruction definition_of(Decoder *d, uint32_t id) {
    uint32_t word = sim_id(d, id)->word;
    return instruction_at(word != 0 ? d->program->words + word : NULL);
}

static void note_line(Decoder *d, uint32_t file, uint32_t line) {
    Line entry = {d->word, line, line != 0 ? string_operand(definition_of(d, file), 2) : NULL};
    APPEND(d, d->program->lines, entry);
    d->last_line = entry;
}

// A line ends with its block, yet older compilers do not name it again if the next block has the
// same. So it is taken up again by the first instruction that does some work.
static void suspend_line(Decoder *d) {
    if (d->last_line.line != 0) {
        APPEND(d, d->program->lines, (Line){.word = d->word});
    }
}

static void carry_line_over(Decoder *d) {
    uint32_t opcode = d->instruction.opcode;
    bool is_flow = (opcode >= SpvOpPhi && opcode <= SpvOpUnreachable) || opcode == SpvOpFunctionEnd;
    if (d->last_line.line != 0 && d->program->lines.items[d->program->lines.count - 1].line == 0 &&
        !is_flow && opcode != SpvOpLine && opcode != SpvOpNoLine && opcode != SpvOpExtInst) {
        APPEND(d, d->program->lines, (Line){d->word, d->last_line.line, d->last_line.file});
    }
}

static void note_debug_line(Decoder *d) {
    enum { DEBUG_SOURCE = 35, DEBUG_LINE = 103 };
    if (strcmp(string_operand(definition_of(d, word_at(d, 3)), 2),
               "NonSemantic.Shader.DebugInfo.100") != 0) {
        return;
    }
    if (word_at(d, 4) == DEBUG_SOURCE) {
        sim_id(d, word_at(d, 2))->word = d->word;
    } else if (word_at(d, 4) == DEBUG_LINE) {
        note_line(d, operand(definition_of(d, word_at(d, 5)), 5),
                  (uint32_t)module_constant(&d->module, word_at(d, 6)).bits);
    }
}

// Finds what may be named before it is defined, and the lines. Returns the entry point's function.
static uint32_t survey(Decoder *d, const char *entry_point) {
    uint32_t function = 0;
    size_t at = SPIRV_HEADER_WORDS;
    while (next_instruction(d, &at)) {
        carry_line_over(d);
        switch (d->instruction.opcode) {
        case SpvOpCapability:
            require_capability(d, word_at(d, 1));
            break;
        case SpvOpEntryPoint:
            if (function == 0 && word_at(d, 1) == SpvExecutionModelGLCompute &&
                (entry_point == NULL ||
                 strcmp(entry_point, string_operand(d->instruction, 3)) == 0)) {
                function = word_at(d, 2);
            }
            break;
        case SpvOpString:
        case SpvOpExtInstImport:
            sim_id(d, word_at(d, 1))->word = d->word;
            break;
        case SpvOpLabel:
            sim_id(d, word_at(d, 1))->word = d->word;
            suspend_line(d);
            break;
        case SpvOpFunction:
            sim_id(d, word_at(d, 2))->word = d->word;
            break;
        case SpvOpLine:
            note_line(d, word_at(d, 1), word_at(d, 2));
            break;
        case SpvOpFunctionEnd:
            note_line(d, 0, 0);
            break;
        case SpvOpExtInst:
            note_debug_line(d);
            break;
        default:
            break;
        }
    }
    if (at != d->program->word_count) {
        sim_damaged(d, "an instruction has an impossible length");
    }
    d->word = 0;
    if (function == 0) {
        sim_fail(d, SIM_INVALID, "the module has no compute entry point%s%s",
                 entry_point != NULL ? " named " : "", entry_point != NULL ? entry_point : "");
    }
    return function;
}

static void find_workgroup_size(Decoder *d, uint32_t function) {
    uint64_t size[3] = {0};
    for (size_t at = SPIRV_HEADER_WORDS; at < d->module.functions && next_instruction(d, &at);) {
        uint32_t opcode = d->instruction.opcode;
        if ((opcode != SpvOpExecutionMode && opcode != SpvOpExecutionModeId) ||
            word_at(d, 1) != function) {
            continue;
        }
        for (uint32_t i = 0; i < 3; i++) {
            if (word_at(d, 2) == SpvExecutionModeLocalSize) {
                size[i] = word_at(d, 3 + i);
            } else if (word_at(d, 2) == SpvExecutionModeLocalSizeId) {
                size[i] = module_constant(&d->module, word_at(d, 3 + i)).bits;
            }
        }
    }
    SpirvConstant builtin = module_constant(&d->module, d->module.workgroup_size_builtin);
    SimProgram *program = d->program;
    program->invocations = 1;
    for (uint32_t i = 0; i < 3; i++) {
        program->size[i] = saturate(builtin.part_count == 3 ? builtin.parts[i].bits : size[i]);
        program->invocations = saturate((uint64_t)program->invocations * program->size[i]);
    }
    d->word = 0;
    if (program->invocations == 0 || program->invocations > SIM_MAX_INVOCATIONS) {
        sim_fail(d, program->invocations == 0 ? SIM_INVALID : SIM_TOO_LARGE,
                 "the workgroup is %u x %u x %u, but must have from 1 to %d invocations",
                 program->size[0], program->size[1], program->size[2], SIM_MAX_INVOCATIONS);
    }
    program->lanes = (uint32_t)align_up(program->invocations, LANE_CHUNK);
}

static void *allocate_for_module(void *d, size_t size) {
    return sim_scratch(d, 1, size);
}

static void read_module(Decoder *d, const SimProgramInfo *info) {
    if (info->word_count > MAX_MODULE_WORDS) {
        sim_fail(d, SIM_TOO_LARGE, "the module has over %d words", MAX_MODULE_WORDS);
    }
    if (!spirv_has_header((Spirv){info->words, info->word_count})) {
        sim_damaged(d, "it does not start as SPIR-V does");
    }
    d->program->words = sim_keep(d, info->word_count * sizeof(uint32_t));
    d->program->word_count = (uint32_t)info->word_count;
    memcpy(d->program->words, info->words, info->word_count * sizeof(uint32_t));

    SpirvSpecialisation *constants = sim_scratch(d, info->constant_count, sizeof *constants);
    for (size_t i = 0; i < info->constant_count; i++) {
        constants[i] = (SpirvSpecialisation){info->constants[i].id, info->constants[i].bits};
    }
    d->module = (SpirvModule){.code = code_of(d),
                              .allocate = allocate_for_module,
                              .allocator = d,
                              .specialisations = constants,
                              .specialisation_count = info->constant_count};
    if (!spvk_module_read(&d->module)) {
        sim_damaged(d, "its declarations cannot be read");
    }
    d->ids = sim_scratch(d, d->module.bound, sizeof(Id));
}

static void decode(Decoder *d, const SimProgramInfo *info) {
    uint32_t subgroup = d->program->subgroup_size = info->subgroup_size;
    if (subgroup < SIM_MIN_SUBGROUP_SIZE || subgroup > SIM_MAX_SUBGROUP_SIZE ||
        count_bits(subgroup) != 1) {
        sim_fail(d, SIM_UNSUPPORTED, "the subgroup size %u is not a power of two from %d to %d",
                 subgroup, SIM_MIN_SUBGROUP_SIZE, SIM_MAX_SUBGROUP_SIZE);
    }
    read_module(d, info);
    uint32_t function = survey(d, info->entry_point);
    find_workgroup_size(d, function);
    sim_find_tables(d);
    sim_begin_program(d);
    for (size_t at = SPIRV_HEADER_WORDS; at < d->module.functions && next_instruction(d, &at);) {
        uint32_t opcode = d->instruction.opcode;
        ResultForm form = spvk_result_form(opcode);
        if (form == RESULT_TYPE || opcode == SpvOpTypeForwardPointer) {
            sim_declare_type(d);
        } else if (form == RESULT_VALUE) {
            sim_decode_instruction(d);
        } else if (opcode == SpvOpDecorationGroup) {
            sim_lacks(d, "OpDecorationGroup");
        }
    }
    sim_decode_entry_point(d, function);
    d->word = 0;
    sim_simplify(d);
    sim_allocate(d);
}

static bool try_to_decode(Decoder *d, const SimProgramInfo *info) {
    if (setjmp(d->failure) != 0) {
        return false;
    }
    decode(d, info);
    return true;
}

SimProgram *sim_program_create(const SimProgramInfo *info, SimError *error) {
    *error = (SimError){.status = SIM_OK};
    Decoder d = {.program = calloc(1, sizeof(SimProgram)), .error = error};
    if (d.program == NULL) {
        *error = (SimError){SIM_OUT_OF_MEMORY, .message = "out of memory"};
        return NULL;
    }
    bool decoded = try_to_decode(&d, info);
    sim_free_chunks(d.scratch);
    free(d.rows.items);
    free(d.labels.items);
    free(d.old_ops.items);
    free(d.old_blocks.items);
    free(d.old_spans.items);
    if (!decoded) {
        sim_program_destroy(d.program);
        return NULL;
    }
    return d.program;
}

void sim_program_destroy(SimProgram *program) {
    if (program == NULL) {
        return;
    }
    free(program->ops.items);
    free(program->blocks.items);
    free(program->spans.items);
    free(program->sites.items);
    free(program->arrays.items);
    free(program->inputs.items);
    free(program->bindings.items);
    free(program->lines.items);
    sim_free_chunks(program->kept);
    free(program);
}

void sim_program_workgroup_size(const SimProgram *program, uint32_t size[3]) {
    memcpy(size, program->size, sizeof program->size);
}

SimPlace sim_program_place(const SimProgram *program, uint32_t word) {
    const Line *lines = program->lines.items;
    uint32_t low = 0;
    for (uint32_t high = program->lines.count; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (lines[middle].word <= word) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low > 0 ? (SimPlace){word, lines[low - 1].file, lines[low - 1].line}
                   : (SimPlace){.word = word};
}
