// What a module needs from a device, in three parts: what its instructions need, the layout rules
// that its blocks follow, and its capabilities and extensions.
#include "reflect/internal.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct Needs {
    const SpirvModule *module; // the one that ships
    Arena *scratch;
    Usage *usage;
    FeatureSet features;
    bool relaxed_layout; // VK_KHR_relaxed_block_layout, which has no feature
} Needs;

// The needs that no capability states, or that one leaves open, as the Vulkan specification lists
// them under "Runtime SPIR-V Validation". A number in a comment ends the VUID of such a rule.

typedef struct Scan {
    Needs *needs;
    const SpirvModule *module;
    uint32_t model;        // the entry point's execution model
    bool has_shading_rate; // the capability
    uint32_t *value_types; // by id; most modules never ask, so it is made on first use
} Scan;

static void need(Scan *scan, FeatureId feature) {
    if (feature != NO_FEATURE) {
        scan->needs->features.has[feature] = true;
    }
}

static void need_if(Scan *scan, bool condition, FeatureId feature) {
    need(scan, condition ? feature : NO_FEATURE);
}

// Whole families of features differ only in a width: shaderDenormPreserveFloat16, 32 and 64.
static void need_of_width(Scan *scan, const char *before, uint32_t width, const char *after) {
    char name[64];
    (void)snprintf(name, sizeof name, "%s%u%s", before, (unsigned)width, after);
    need(scan, spvk_find_feature(name));
}

static const SpirvType *type_of_value(Scan *scan, uint32_t id) {
    const SpirvModule *module = scan->module;
    if (scan->value_types == NULL) {
        scan->value_types = ARENA_ARRAY(scan->needs->scratch, uint32_t, module->bound + 1);
        Instruction next;
        for (size_t at = SPIRV_HEADER_WORDS; instruction_next(module->code, &at, &next);) {
            if (spvk_result_form(next.opcode) == RESULT_VALUE && operand(next, 2) < module->bound) {
                scan->value_types[operand(next, 2)] = operand(next, 1);
            }
        }
    }
    return module_type(module, id < module->bound ? scan->value_types[id] : 0);
}

typedef struct Number {
    bool is_float;
    uint32_t width; // 0 for what is no number, nor a vector or matrix of them
} Number;

static Number number_in(const Scan *scan, const SpirvType *type) {
    Instruction declaration = type->declaration;
    for (int depth = 0; depth < 2; depth++) {
        if (declaration.opcode == SpvOpTypeMatrix || declaration.opcode == SpvOpTypeVector ||
            declaration.opcode == SpvOpTypeVectorIdEXT) {
            declaration = module_definition(scan->module, operand(declaration, 2));
        }
    }
    bool is_float = declaration.opcode == SpvOpTypeFloat;
    return (Number){is_float,
                    is_float || declaration.opcode == SpvOpTypeInt ? operand(declaration, 2) : 0};
}

static const SpirvType *result_type(const Scan *scan, Instruction instruction) {
    return module_type(scan->module, operand(instruction, 1));
}

static bool is_below_vulkan_1_3(const Scan *scan) {
    enum { SPIRV_1_6 = 0x10600 };
    return scan->module->code.words[SPIRV_VERSION_WORD] < SPIRV_1_6;
}

static bool is_constant(const Scan *scan, uint32_t id) {
    return module_node(scan->module, id)->constant != NULL;
}

// 06275 to 06277, 06342, 09566
static void scan_subgroup_operation(Scan *scan, Instruction in) {
    bool gives_no_data =
        in.opcode == SpvOpGroupNonUniformAllEqual || in.opcode == SpvOpGroupNonUniformPartitionEXT;
    uint32_t value = operand(in, in.opcode == SpvOpGroupNonUniformAllEqual ? 4 : 3);
    Number number =
        number_in(scan, gives_no_data ? type_of_value(scan, value) : result_type(scan, in));
    need_if(scan,
            number.width != 0 && number.width != 32 && !(number.is_float && number.width == 64),
            FEATURE_shaderSubgroupExtendedTypes);
    bool is_quad =
        in.opcode == SpvOpGroupNonUniformQuadBroadcast || in.opcode == SpvOpGroupNonUniformQuadSwap;
    need_if(scan,
            is_quad && scan->model != SpvExecutionModelFragment &&
                scan->model != SpvExecutionModelGLCompute,
            FEATURE_quadOperationsInAllStages);
    if (in.opcode == SpvOpGroupNonUniformBroadcast ||
        in.opcode == SpvOpGroupNonUniformQuadBroadcast) {
        need_if(scan, !is_constant(scan, operand(in, 5)), FEATURE_subgroupBroadcastDynamicId);
    }
    need_if(scan, in.opcode == SpvOpGroupNonUniformRotateKHR && in.count > 6,
            FEATURE_shaderSubgroupRotateClustered);
}

// 06278 to 06288. The features are named for the memory, the type and the operation.
static void scan_atomic(Scan *scan, Instruction in) {
    bool is_store = in.opcode == SpvOpAtomicStore;
    const SpirvType *data = is_store ? type_of_value(scan, operand(in, 4)) : result_type(scan, in);
    Number number = number_in(scan, data);
    if (!number.is_float && number.width != 64) {
        return;
    }
    if (data->components > 1) {
        need(scan, FEATURE_shaderFloat16VectorAtomics);
        return;
    }
    uint32_t storage = operand(type_of_value(scan, operand(in, is_store ? 1 : 3))->declaration, 2);
    const char *memory =
        storage == SpvStorageClassImage ? "Image"
        : storage == SpvStorageClassWorkgroup || storage == SpvStorageClassTaskPayloadWorkgroupEXT
            ? "Shared"
            : "Buffer";
    const char *operation = in.opcode == SpvOpAtomicFAddEXT ? "AtomicAdd"
                            : in.opcode == SpvOpAtomicFMinEXT || in.opcode == SpvOpAtomicFMaxEXT
                                ? "AtomicMinMax"
                                : "Atomics";
    char family[32];
    (void)snprintf(family, sizeof family, "shader%s%s", memory, number.is_float ? "Float" : "Int");
    need_of_width(scan, family, number.width, operation);
}

enum { IMAGE_DIM = 3, IMAGE_SAMPLED = 7, IMAGE_FORMAT = 8, IMAGE_IS_STORAGE = 2 }; // OpTypeImage

static bool is_storage_image(const SpirvType *type) {
    return type->declaration.opcode == SpvOpTypeImage &&
           operand(type->declaration, IMAGE_SAMPLED) == IMAGE_IS_STORAGE &&
           operand(type->declaration, IMAGE_DIM) != SpvDimSubpassData &&
           operand(type->declaration, IMAGE_DIM) != SpvDimTileImageDataEXT;
}

static bool is_storage_buffer(const Scan *scan, Instruction variable, const SpirvType *type) {
    return operand(variable, 3) == SpvStorageClassStorageBuffer ||
           module_decoration(scan->module, operand(type->declaration, 1), SpvDecorationBufferBlock,
                             NULL);
}

// As the features for indexing name it, or NULL.
static const char *descriptor_kind(const Scan *scan, Instruction variable, const SpirvType *type) {
    if (is_storage_buffer(scan, variable, type)) {
        return "StorageBuffer";
    }
    if (operand(variable, 3) != SpvStorageClassUniformConstant) {
        return operand(variable, 3) == SpvStorageClassUniform ? "UniformBuffer" : NULL;
    }
    type = type->declaration.opcode == SpvOpTypeSampledImage ? type->element : type;
    switch (type->declaration.opcode) {
    case SpvOpTypeSampler:
        return "SampledImage";
    case SpvOpTypeTensorARM:
        return "StorageTensor";
    case SpvOpTypeImage:
        break;
    default:
        return NULL;
    }
    switch (operand(type->declaration, IMAGE_DIM)) {
    case SpvDimSubpassData:
        return "InputAttachment";
    case SpvDimBuffer:
        return is_storage_image(type) ? "StorageTexelBuffer" : "UniformTexelBuffer";
    default:
        return is_storage_image(type) ? "StorageImage" : "SampledImage";
    }
}

static void need_to_index(Scan *scan, const char *kind, const char *how) {
    char name[64];
    (void)snprintf(name, sizeof name, "shader%sArray%sIndexing", kind, how);
    need(scan, spvk_find_feature(name));
}

static bool is_non_uniform(const Scan *scan, uint32_t id) {
    return (usage_of(scan->needs->usage, id) & USE_NON_UNIFORM) != 0;
}

// 10127 and those after it. glslang leaves out most of the capabilities that would say this.
static void scan_access_chain(Scan *scan, Instruction in) {
    Instruction variable = module_definition(scan->module, operand(in, 3));
    const SpirvType *type = module_variable_type(scan->module, variable);
    const char *kind = variable.opcode == SpvOpVariable && type_is_array(type)
                           ? descriptor_kind(scan, variable, type->leaf)
                           : NULL;
    if (kind == NULL) {
        return;
    }
    bool is_dynamic = false;
    bool index_varies = false;
    uint32_t i = 4;
    for (; i < in.count && type_is_array(type); i++, type = type->element) {
        is_dynamic |= !is_constant(scan, in.words[i]);
        index_varies |= is_non_uniform(scan, in.words[i]);
    }
    // glslang marks the whole chain also for an index inside the buffer.
    bool chain_varies = is_non_uniform(scan, operand(in, 2));
    for (; i < in.count; i++) {
        chain_varies &= !is_non_uniform(scan, in.words[i]);
    }
    if (is_dynamic) {
        need_to_index(scan, kind, "Dynamic");
    }
    if (is_dynamic && (index_varies || chain_varies)) {
        need_to_index(scan, kind, "NonUniform");
    }
}

static bool allows(const Scan *scan, Instruction variable, const SpirvType *type,
                   SpvDecoration denial) {
    bool in_a_member = type->field_count == 0;
    for (uint32_t i = 0; i < type->field_count; i++) {
        in_a_member |= (type->fields[i].denied & access_denied_by(denial)) == 0;
    }
    return in_a_member && !module_decoration(scan->module, operand(variable, 2), denial, NULL);
}

static void scan_variable(Scan *scan, Instruction in) {
    const SpirvType *type = module_variable_type(scan->module, in)->leaf;
    bool is_buffer = is_storage_buffer(scan, in, type);
    bool is_image = is_storage_image(type);
    bool writes = (is_buffer || is_image) && allows(scan, in, type, SpvDecorationNonWritable);
    need_if(scan,
            module_variable_type(scan->module, in)->declaration.opcode == SpvOpTypeRuntimeArray &&
                module_decoration(scan->module, operand(in, 2), SpvDecorationBinding, NULL),
            FEATURE_runtimeDescriptorArray);
    // 06340, 06341
    need_if(scan, writes && scan->model == SpvExecutionModelFragment,
            FEATURE_fragmentStoresAndAtomics);
    need_if(scan, writes && scan->model <= SpvExecutionModelGeometry,
            FEATURE_vertexPipelineStoresAndAtomics);
    // 07954, 07955. From Vulkan 1.3, this is up to the format of the image that is bound.
    if (is_image && operand(type->declaration, IMAGE_FORMAT) == SpvImageFormatUnknown &&
        is_below_vulkan_1_3(scan)) {
        need_if(scan, writes, FEATURE_shaderStorageImageWriteWithoutFormat);
        need_if(scan, allows(scan, in, type, SpvDecorationNonReadable),
                FEATURE_shaderStorageImageReadWithoutFormat);
    }
    // 06372
    need_if(scan, operand(in, 3) == SpvStorageClassWorkgroup && in.count > 4,
            FEATURE_shaderZeroInitializeWorkgroupMemory);
    // 11806
    if (operand(in, 3) == SpvStorageClassUniform && !is_buffer && type->field_count != 0) {
        const SpirvType *last = type->fields[type->field_count - 1].type;
        need_if(scan, last->declaration.opcode == SpvOpTypeRuntimeArray,
                FEATURE_shaderUniformBufferUnsizedArray);
    }
    // 09558
    need_if(scan,
            type->declaration.opcode == SpvOpTypeImage &&
                operand(type->declaration, IMAGE_DIM) == SpvDimSubpassData &&
                !module_decoration(scan->module, operand(in, 2), SpvDecorationInputAttachmentIndex,
                                   NULL),
            FEATURE_dynamicRenderingLocalRead);
}

// 09559 to 09564
static void scan_fast_math(Scan *scan, const SpirvType *type, uint64_t flags) {
    const uint64_t lax =
        SpvFPFastMathModeNotNaNMask | SpvFPFastMathModeNotInfMask | SpvFPFastMathModeNSZMask;
    Number number = number_in(scan, type);
    if (number.is_float && (flags & lax) != lax) {
        need_of_width(scan, "shaderSignedZeroInfNanPreserveFloat", number.width, "");
    }
}

static void scan_execution_mode(Scan *scan, Instruction in) {
    static const struct {
        uint32_t mode;
        FeatureId feature;
        const char *family; // of properties, one for each width of float (06293 to 06307)
    } modes[] = {
        {SpvExecutionModeLocalSizeId, FEATURE_maintenance4, NULL},
        {SpvExecutionModeSubgroupUniformControlFlowKHR, FEATURE_shaderSubgroupUniformControlFlow,
         NULL},
        {SpvExecutionModeMaximallyReconvergesKHR, FEATURE_shaderMaximalReconvergence, NULL},
        {SpvExecutionModeEarlyAndLateFragmentTestsAMD, FEATURE_shaderEarlyAndLateFragmentTests,
         NULL},
        {SpvExecutionModeDenormPreserve, NO_FEATURE, "shaderDenormPreserveFloat"},
        {SpvExecutionModeDenormFlushToZero, NO_FEATURE, "shaderDenormFlushToZeroFloat"},
        {SpvExecutionModeSignedZeroInfNanPreserve, NO_FEATURE,
         "shaderSignedZeroInfNanPreserveFloat"},
        {SpvExecutionModeRoundingModeRTE, NO_FEATURE, "shaderRoundingModeRTEFloat"},
        {SpvExecutionModeRoundingModeRTZ, NO_FEATURE, "shaderRoundingModeRTZFloat"},
    };
    uint32_t mode = operand(in, 2);
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        if (modes[i].mode == mode && modes[i].family != NULL) {
            need_of_width(scan, modes[i].family, operand(in, 3), "");
        }
        need_if(scan, modes[i].mode == mode, modes[i].feature);
    }
    need_if(scan,
            mode >= SpvExecutionModeStencilRefUnchangedFrontAMD &&
                mode <= SpvExecutionModeStencilRefLessBackAMD,
            FEATURE_shaderEarlyAndLateFragmentTests);
    need_if(scan, // 10153
            scan->model != SpvExecutionModelGLCompute &&
                (mode == SpvExecutionModeDerivativeGroupQuadsKHR ||
                 mode == SpvExecutionModeDerivativeGroupLinearKHR),
            FEATURE_meshAndTaskShaderDerivatives);
    if (mode == SpvExecutionModeFPFastMathDefault) {
        scan_fast_math(scan, module_type(scan->module, operand(in, 3)),
                       module_constant(scan->module, operand(in, 4)).bits);
    }
}

// The operand that holds an image instruction's flags; 0 for a gather and for all else.
static uint32_t image_flags_operand(uint32_t opcode) {
    // clang-format off
    switch (opcode) {
    case SpvOpImageWrite:
        return 4;
    case SpvOpImageSampleImplicitLod: case SpvOpImageSampleExplicitLod:
    case SpvOpImageSampleProjImplicitLod: case SpvOpImageSampleProjExplicitLod:
    case SpvOpImageSparseSampleImplicitLod: case SpvOpImageSparseSampleExplicitLod:
    case SpvOpImageFetch: case SpvOpImageSparseFetch: case SpvOpImageRead: case SpvOpImageSparseRead:
        return 5;
    case SpvOpImageSampleDrefImplicitLod: case SpvOpImageSampleDrefExplicitLod:
    case SpvOpImageSampleProjDrefImplicitLod: case SpvOpImageSampleProjDrefExplicitLod:
    case SpvOpImageSparseSampleDrefImplicitLod: case SpvOpImageSparseSampleDrefExplicitLod:
        return 6;
    default:
        return 0;
    }
    // clang-format on
}

// Three features offer the capability for shading rates, and only one lets a shader set them.
static void scan_built_in(Scan *scan, uint32_t decoration, uint32_t built_in) {
    bool sets_rate = scan->has_shading_rate && decoration == SpvDecorationBuiltIn &&
                     built_in == SpvBuiltInPrimitiveShadingRateKHR;
    need_if(scan, sets_rate, FEATURE_primitiveFragmentShadingRate);
    need_if(scan, sets_rate && scan->model == SpvExecutionModelMeshEXT, // 12275
            FEATURE_primitiveFragmentShadingRateMeshShader);
}

// What a capability needs beyond the feature or extension that offers it.
static void scan_capability(Scan *scan, uint32_t capability) {
    scan->has_shading_rate |= capability == SpvCapabilityFragmentShadingRateKHR;
    need_if(scan, // 10699
            capability == SpvCapabilityTileShadingQCOM && scan->model == SpvExecutionModelFragment,
            FEATURE_tileShadingFragmentStage);
    need_if(scan, capability == SpvCapabilityShaderInvocationReorderEXT,
            FEATURE_rayTracingInvocationReorder);
    need_if(scan, capability == SpvCapabilityShaderInvocationReorderNV,
            FEATURE_rayTracingInvocationReorderNV);
}

static void scan_other(Scan *scan, Instruction in) {
    uint32_t opcode = in.opcode;
    if ((opcode >= SpvOpGroupNonUniformElect && opcode <= SpvOpGroupNonUniformQuadSwap) ||
        opcode == SpvOpGroupNonUniformRotateKHR || opcode == SpvOpGroupNonUniformPartitionEXT) {
        scan_subgroup_operation(scan, in);
    } else if ((opcode >= SpvOpAtomicLoad && opcode <= SpvOpAtomicXor) ||
               opcode == SpvOpAtomicFAddEXT || opcode == SpvOpAtomicFMinEXT ||
               opcode == SpvOpAtomicFMaxEXT) {
        scan_atomic(scan, in);
    } else if (image_flags_operand(opcode) != 0) { // 10213
        need_if(scan, (operand(in, image_flags_operand(opcode)) & SpvImageOperandsOffsetMask) != 0,
                FEATURE_maintenance8);
    }
}

static void scan_instruction(Scan *scan, Instruction in) {
    switch (in.opcode) {
    case SpvOpCapability:
        scan_capability(scan, operand(in, 1));
        break;
    case SpvOpExtension:
        need_if(scan, strcmp(string_operand(in, 1), "SPV_KHR_terminate_invocation") == 0,
                FEATURE_shaderTerminateInvocation);
        break;
    case SpvOpExecutionMode:
    case SpvOpExecutionModeId:
        scan_execution_mode(scan, in);
        break;
    case SpvOpDecorate:
        if (operand(in, 2) == SpvDecorationFPFastMathMode) {
            scan_fast_math(scan, type_of_value(scan, operand(in, 1)), operand(in, 3));
        }
        scan_built_in(scan, operand(in, 2), operand(in, 3));
        break;
    case SpvOpMemberDecorate:
        scan_built_in(scan, operand(in, 3), operand(in, 4));
        break;
    case SpvOpImageTexelPointer: // 10706
        need_if(scan,
                operand(type_of_value(scan, operand(in, 3))->declaration, 2) ==
                    SpvStorageClassTileAttachmentQCOM,
                FEATURE_tileShadingAtomicOps);
        break;
    case SpvOpTypeCooperativeMatrixKHR: // 10164, 10770
        need_if(scan, is_below_vulkan_1_3(scan), FEATURE_computeFullSubgroups);
        need_if(scan, module_constant(scan->module, operand(in, 3)).bits == SpvScopeWorkgroup,
                FEATURE_cooperativeMatrixWorkgroupScope);
        break;
    case SpvOpAccessChain:
    case SpvOpInBoundsAccessChain:
        scan_access_chain(scan, in);
        break;
    case SpvOpReadClockKHR: // 06267, 06268
        need(scan, module_constant(scan->module, operand(in, 3)).bits == SpvScopeDevice
                       ? FEATURE_shaderDeviceClock
                       : FEATURE_shaderSubgroupClock);
        break;
    case SpvOpExtInstWithForwardRefsKHR: // 10773
        need(scan, FEATURE_shaderRelaxedExtendedInstruction);
        break;
    case SpvOpFmaKHR: // 10977 to 10979
        need_of_width(scan, "shaderFmaFloat", number_in(scan, result_type(scan, in)).width, "");
        break;
    case SpvOpBitCount: // 10824
        need_if(scan, number_in(scan, type_of_value(scan, operand(in, 3))).width != 32,
                FEATURE_maintenance9);
        break;
    case SpvOpBitFieldInsert:
    case SpvOpBitFieldSExtract:
    case SpvOpBitFieldUExtract:
    case SpvOpBitReverse:
        need_if(scan, number_in(scan, result_type(scan, in)).width != 32, FEATURE_maintenance9);
        break;
    default:
        scan_other(scan, in);
        break;
    }
}

static void find_needs_of_code(Needs *needs) {
    const SpirvModule *module = needs->module;
    Scan scan = {needs, module, .model = SpvExecutionModelGLCompute};
    if (module->entry_point.count != 0) {
        scan.model = operand(module->entry_point, 1);
    }
    // The capabilities of these stages name only their extensions.
    need_if(&scan, scan.model == SpvExecutionModelTaskEXT, FEATURE_taskShader);
    need_if(&scan, scan.model == SpvExecutionModelMeshEXT, FEATURE_meshShader);
    need_if(&scan, scan.model == SpvExecutionModelTaskNV, FEATURE_taskShaderNV);
    need_if(&scan, scan.model == SpvExecutionModelMeshNV, FEATURE_meshShaderNV);
    for (size_t i = 0; i < module->variable_count; i++) {
        scan_variable(&scan, module->variables[i]);
    }
    Instruction next;
    for (size_t at = SPIRV_HEADER_WORDS; instruction_next(module->code, &at, &next);) {
        scan_instruction(&scan, next);
    }
}

// SPIR-V keeps a block's offsets and strides, and not the layout qualifier that gave them. So each
// block is tried against the rules of the specification's "Offset and Stride Assignment", from the
// strictest on. A `scalar` block of floats therefore needs nothing.

enum {
    EXTENDED = 1, // uniform blocks, where arrays, structs and matrices are aligned to 16 bytes
    RELAXED = 2,  // from Vulkan 1.1, a vector may start wherever it crosses no multiple of 16
    RULE_SETS = 4,
    ANY_START = 0xFFFF,
};

typedef struct Layout {
    uint32_t alignment;
    uint32_t size;
    uint32_t starts;       // bit n: it keeps the rules if it starts n bytes after a multiple of 16
    uint32_t scalar_sizes; // those of all its numbers, in bytes, as a mask
} Layout;

typedef struct Measurer {
    Needs *needs;
    Layout **structs; // by id, one for each set of rules; members are declared before their struct
} Measurer;

static uint32_t extend(uint32_t alignment, unsigned rules) {
    return (rules & EXTENDED) != 0 && alignment < 16 ? 16 : alignment;
}

// The starts of a whole, given those of a part that lies `offset` bytes into it.
static uint32_t shifted(uint32_t starts, uint64_t offset) {
    return (starts | starts << 16) >> offset % 16 & ANY_START;
}

static uint32_t vector_alignment(const SpirvType *type, uint32_t components) {
    uint32_t scalar = spvgen_scalar_size(type->scalar);
    return (scalar != 0 ? scalar : 1) * (components >= 3 ? 4 : components >= 2 ? 2 : 1);
}

static Layout measure_leaf(const Measurer *measurer, const SpirvField *field, unsigned rules) {
    const SpirvType *type = field->type->leaf;
    if (type->fields != NULL) {
        return measurer->structs[operand(type->declaration, 1)][rules];
    }
    uint32_t scalar_size = spvgen_scalar_size(type->scalar);
    if (type->columns <= 1) {
        return (Layout){vector_alignment(type, type->components), type->std430_size, ANY_START,
                        scalar_size};
    }
    uint32_t components = field->row_major ? type->columns : type->components;
    uint64_t vectors = field->row_major ? type->components : type->columns;
    uint32_t alignment = extend(vector_alignment(type, components), rules);
    return (Layout){alignment, saturate(vectors * field->matrix_stride),
                    field->matrix_stride % alignment == 0 ? ANY_START : 0, scalar_size};
}

static Layout measure_field(const Measurer *measurer, const SpirvField *field, unsigned rules) {
    Layout layout = measure_leaf(measurer, field, rules);
    for (const SpirvType *array = field->type; type_is_array(array); array = array->element) {
        layout.alignment = extend(layout.alignment, rules);
        uint32_t first = array->stride % layout.alignment == 0 ? layout.starts : 0;
        // Offsets repeat after at most 16 elements. An array with no length may have any.
        for (uint64_t i = 0; i < 16 && (i < array->length || array->length == 0); i++) {
            layout.starts &= shifted(first, i * array->stride);
        }
        uint64_t before_last = array->length != 0 ? array->length - 1 : 0;
        layout.size = saturate(layout.size + before_last * array->stride);
    }
    return layout;
}

static uint32_t starts_without_straddling(uint32_t size) {
    return size > 16 ? 1 : (2U << (16 - size) % 16) - 1;
}

static int compare_offsets(const void *left, const void *right) {
    uint32_t a = ((const SpirvField *)left)->offset;
    uint32_t b = ((const SpirvField *)right)->offset;
    return (a > b) - (a < b);
}

// `fields` are in order of offset.
static Layout measure_struct(const Measurer *measurer, const SpirvField *fields, uint32_t count,
                             unsigned rules) {
    Layout whole = {extend(1, rules), 0, ANY_START, 0};
    uint64_t first_free = 0;
    for (uint32_t i = 0; i < count; i++) {
        const SpirvType *type = fields[i].type;
        uint32_t offset = fields[i].offset;
        Layout part = measure_field(measurer, &fields[i], rules);
        bool has_padding = type_is_array(type) || type->fields != NULL;
        uint32_t alignment = part.alignment;
        if ((rules & RELAXED) != 0 && !has_padding && type->columns == 1 && type->components > 1) {
            alignment = vector_alignment(type, 1);
            part.starts = starts_without_straddling(part.size);
        }
        bool fits = offset % alignment == 0 && offset >= first_free;
        whole.starts &= fits ? shifted(part.starts, offset) : 0;
        whole.alignment = part.alignment > whole.alignment ? part.alignment : whole.alignment;
        whole.scalar_sizes |= part.scalar_sizes;
        whole.size = saturate((uint64_t)offset + part.size);
        first_free = has_padding ? align_up(whole.size, part.alignment) : whole.size;
    }
    return whole;
}

static void declare_struct(Measurer *measurer, uint32_t id) {
    Arena *scratch = measurer->needs->scratch;
    const SpirvType *type = module_type(measurer->needs->module, id);
    SpirvField *fields = arena_copy(scratch, type->fields, type->field_count * sizeof *fields);
    qsort(fields, type->field_count, sizeof *fields, compare_offsets);
    measurer->structs[id] = ARENA_ARRAY(scratch, Layout, RULE_SETS);
    for (unsigned rules = 0; rules < RULE_SETS; rules++) {
        measurer->structs[id][rules] = measure_struct(measurer, fields, type->field_count, rules);
    }
}

static bool is_laid_out(uint32_t storage) {
    return storage == SpvStorageClassUniform || storage == SpvStorageClassStorageBuffer ||
           storage == SpvStorageClassPushConstant || storage == SpvStorageClassWorkgroup ||
           storage == SpvStorageClassPhysicalStorageBuffer ||
           storage == SpvStorageClassShaderRecordBufferKHR;
}

// 06328 to 06333 and their like. glslang leaves out the capability for bfloat16 and 8-bit floats.
static void need_narrow_storage(Needs *needs, uint32_t storage, uint32_t scalar_sizes) {
    FeatureId bytes = FEATURE_storageBuffer8BitAccess;
    FeatureId halves = FEATURE_storageBuffer16BitAccess;
    if (storage == SpvStorageClassUniform) {
        bytes = FEATURE_uniformAndStorageBuffer8BitAccess;
        halves = FEATURE_uniformAndStorageBuffer16BitAccess;
    } else if (storage == SpvStorageClassPushConstant) {
        bytes = FEATURE_storagePushConstant8;
        halves = FEATURE_storagePushConstant16;
    } else if (storage == SpvStorageClassWorkgroup) {
        bytes = FEATURE_workgroupMemoryExplicitLayout8BitAccess;
        halves = FEATURE_workgroupMemoryExplicitLayout16BitAccess;
    }
    needs->features.has[bytes] |= (scalar_sizes & 1) != 0;
    needs->features.has[halves] |= (scalar_sizes & 2) != 0;
}

// A buffer reference has no variable, so blocks are found by their pointers.
static void check_pointer(Measurer *measurer, Instruction pointer) {
    Needs *needs = measurer->needs;
    uint32_t storage = operand(pointer, 2);
    const SpirvType *block = module_type(needs->module, operand(pointer, 3))->leaf;
    uint32_t id = operand(block->declaration, 1);
    if (block->fields == NULL || measurer->structs[id] == NULL || !is_laid_out(storage)) {
        return;
    }
    bool is_block = module_decoration(needs->module, id, SpvDecorationBlock, NULL);
    // Slang points at plain structs. Those that glslang points at lie in a block, and have no
    // stride.
    is_block |=
        storage == SpvStorageClassPhysicalStorageBuffer &&
        module_decoration(needs->module, operand(pointer, 1), SpvDecorationArrayStride, NULL);
    if (!is_block && !module_decoration(needs->module, id, SpvDecorationBufferBlock, NULL)) {
        return;
    }
    const Layout *layouts = measurer->structs[id];
    if (is_block) {
        need_narrow_storage(needs, storage, layouts->scalar_sizes);
    }
    unsigned rules = is_block && storage == SpvStorageClassUniform ? EXTENDED : 0;
    if ((layouts[RELAXED].starts & 1) == 0 && (layouts[rules | RELAXED].starts & 1) == 0) {
        needs->features.has[storage == SpvStorageClassWorkgroup
                                ? FEATURE_workgroupMemoryExplicitLayoutScalarBlockLayout
                                : FEATURE_scalarBlockLayout] = true;
        return;
    }
    if ((layouts[rules | RELAXED].starts & 1) == 0) {
        needs->features.has[FEATURE_uniformBufferStandardLayout] = true;
        rules = 0;
    }
    needs->relaxed_layout |= (layouts[rules].starts & 1) == 0;
}

static void find_needs_of_layout(Needs *needs) {
    const SpirvModule *module = needs->module;
    Measurer measurer = {needs, ARENA_ARRAY(needs->scratch, Layout *, module->bound + 1)};
    const Spirv declarations = {module->code.words, module->functions};
    Instruction next;
    for (size_t at = SPIRV_HEADER_WORDS; instruction_next(declarations, &at, &next);) {
        if (next.opcode == SpvOpTypeStruct) {
            declare_struct(&measurer, operand(next, 1));
        } else if (next.opcode == SpvOpTypePointer) {
            check_pointer(&measurer, next);
        }
    }
    // The scalar rules allow all that the others do.
    if (needs->features.has[FEATURE_scalarBlockLayout]) {
        needs->features.has[FEATURE_uniformBufferStandardLayout] = false;
        needs->relaxed_layout = false;
    }
}

// Capabilities and extensions, and the whole list.

// The manifest's `other_needs` lists every SPIR-V extension but these.
static const char *const extensions_of_feature_bits[] = {
    "SPV_KHR_storage_buffer_storage_class",
    "SPV_KHR_16bit_storage",
    "SPV_KHR_8bit_storage",
    "SPV_KHR_vulkan_memory_model",
    "SPV_KHR_integer_dot_product",
    "SPV_KHR_non_semantic_info",
    "SPV_KHR_cooperative_matrix",
};

typedef struct Listing {
    Arena *arena;
    Needs needs;
    Reflection *reflection;
    StringList unknown; // capabilities and extensions that the table gives no way to offer
} Listing;

static uint32_t vulkan_version_for(uint32_t spirv_version) {
    uint32_t minor = spirv_version >> 8 & 0xFF;
    return SPVGEN_VULKAN_VERSION(1, minor == 0 ? 0 : minor <= 3 ? 1 : minor <= 5 ? 2 : 3);
}

static spvgen_extension *listed_extension(const Reflection *reflection, ExtensionId id) {
    for (size_t i = 0; i < reflection->extensions.count; i++) {
        if (reflection->extensions.items[i].name == spvk_extensions[id].name) {
            return &reflection->extensions.items[i];
        }
    }
    return NULL;
}

static void need_extension(Listing *listing, ExtensionId id, unsigned core_minor) {
    Reflection *reflection = listing->reflection;
    uint32_t core = core_minor != NEVER_CORE ? SPVGEN_VULKAN_VERSION(1, core_minor) : 0;
    if (id == NO_EXTENSION || (core != 0 && core <= reflection->vulkan_version)) {
        return;
    }
    spvgen_extension *listed = listed_extension(reflection, id);
    if (listed == NULL) {
        spvgen_extension extension = {spvk_extensions[id].name, core};
        VEC_PUSH(listing->arena, &reflection->extensions, extension);
    } else if (core == 0) {
        listed->core_version = 0; // a version may take in only a part of an extension
    }
}

// Whether the module has already asked for the extension that brings the feature.
static bool is_brought(const Listing *listing, FeatureId feature) {
    const ExtensionId *extensions = spvk_features[feature].extensions;
    return listed_extension(listing->reflection, extensions[0]) != NULL ||
           listed_extension(listing->reflection, extensions[1]) != NULL;
}

static void need_feature(Listing *listing, FeatureId id) {
    const Feature *feature = &spvk_features[id];
    listing->needs.features.has[id] = true;
    if (!is_brought(listing, id)) {
        need_extension(listing, feature->extensions[0], feature->core_minor);
    }
}

static const char *capability_name(Arena *arena, uint32_t capability) {
    for (const CapabilityName *row = spvk_capability_names; row->name != NULL; row++) {
        if (row->capability == capability) {
            return row->name;
        }
    }
    return str_format(arena, "Capability%lu", (unsigned long)capability);
}

static bool has_feature_bit(FeatureId feature) {
    return (int)feature < LISTED_FEATURE_COUNT;
}

// Among the ways to offer a capability, the one that adds least to what is needed anyway: a feature
// that the code uses, then one from an extension that the module names, then the first.
static const CapabilityOffer *choose_offer(const Listing *listing, const CapabilityOffer *first) {
    const CapabilityOffer *chosen = NULL;
    for (const CapabilityOffer *offer = first; offer->capability == first->capability; offer++) {
        bool is_feature = offer->feature != NO_FEATURE;
        if (is_feature &&
            (has_feature_bit(offer->feature) || listing->needs.features.has[offer->feature])) {
            return offer;
        }
        if (chosen == NULL &&
            (is_feature ? is_brought(listing, offer->feature)
                        : listed_extension(listing->reflection, offer->extension) != NULL)) {
            chosen = offer;
        }
    }
    return chosen != NULL ? chosen : first;
}

static const CapabilityOffer *first_offer(uint32_t capability) {
    const CapabilityOffer *offer = spvk_capability_offers;
    while (offer->capability != capability && offer->capability != UINT32_MAX) {
        offer++;
    }
    return offer->capability != UINT32_MAX ? offer : NULL;
}

// A feature bit or a core subgroup operation says all there is to say of a capability.
static void name_capability(Listing *listing, uint32_t capability) {
    const CapabilityOffer *offer = first_offer(capability);
    if (offer != NULL && has_feature_bit(offer->feature)) {
        need_feature(listing, offer->feature);
    } else if (offer == NULL || offer->feature != NO_FEATURE || offer->extension != NO_EXTENSION) {
        const char *name = capability_name(listing->arena, capability);
        VEC_PUSH(listing->arena, &listing->reflection->other_needs, name);
        if (offer == NULL) {
            VEC_PUSH(listing->arena, &listing->unknown, name);
        }
    }
}

static void need_capability(Listing *listing, uint32_t capability) {
    enum { BASIC_SUBGROUP_OPERATIONS = 1 };
    const CapabilityOffer *offer = first_offer(capability);
    if (offer == NULL) {
        return;
    }
    offer = choose_offer(listing, offer);
    if (offer->feature != NO_FEATURE) {
        need_feature(listing, offer->feature);
    }
    if (offer->subgroup_operations != 0) {
        listing->reflection->subgroup_operations |=
            offer->subgroup_operations | BASIC_SUBGROUP_OPERATIONS;
    }
    need_extension(listing, offer->extension, offer->core_minor);
}

static void need_spirv_extension(Listing *listing, const char *name) {
    const SpirvExtension *row = spvk_spirv_extensions;
    while (row->name != NULL && strcmp(row->name, name) != 0) {
        row++;
    }
    need_extension(listing, row->extension, row->core_minor);
    for (size_t i = 0; i < COUNT_OF(extensions_of_feature_bits); i++) {
        if (strcmp(extensions_of_feature_bits[i], name) == 0) {
            return;
        }
    }
    name = str_copy(listing->arena, str_from(name));
    VEC_PUSH(listing->arena, &listing->reflection->other_needs, name);
    if (row->name == NULL) {
        VEC_PUSH(listing->arena, &listing->unknown, name);
    }
}

// Capabilities come first in a module, and then its extensions.
static void read_preamble(Listing *listing, Spirv code) {
    Instruction next;
    size_t at = SPIRV_HEADER_WORDS;
    while (instruction_next(code, &at, &next) &&
           (next.opcode == SpvOpCapability || next.opcode == SpvOpExtension)) {
        if (next.opcode == SpvOpCapability) {
            name_capability(listing, operand(next, 1));
        } else {
            need_spirv_extension(listing, string_operand(next, 1));
        }
    }
    at = SPIRV_HEADER_WORDS;
    while (instruction_next(code, &at, &next) && next.opcode == SpvOpCapability) {
        need_capability(listing, operand(next, 1));
    }
}

static void list_features(Listing *listing) {
    Reflection *reflection = listing->reflection;
    bool *has = listing->needs.features.has;
    // Vulkan does not let a device enable the second without the first.
    has[FEATURE_variablePointersStorageBuffer] |= has[FEATURE_variablePointers];
    for (int id = 0; id < FEATURE_COUNT; id++) {
        if (has[id]) {
            need_feature(listing, (FeatureId)id);
            VEC_PUSH(listing->arena, &reflection->needs, spvk_features[id].name);
            reflection->features |= has_feature_bit((FeatureId)id) ? UINT64_C(1) << id : 0;
        }
    }
    for (size_t i = 0; i < listing->unknown.count; i++) {
        VEC_PUSH(listing->arena, &reflection->needs, listing->unknown.items[i]);
    }
}

void reflect_needs(Reflector *reflector) {
    Reflection *reflection = reflector->result;
    const SpirvModule *module = &reflector->shipped->module;
    Spirv shipped = module->code;
    reflection->vulkan_version = vulkan_version_for(shipped.words[SPIRV_VERSION_WORD]);
    Listing listing = {reflector->arena,
                       {module, reflector->scratch, .usage = &reflector->shipped->usage},
                       .reflection = reflection};
    for (size_t i = 0; i < reflection->bindings.count; i++) {
        listing.needs.features.has[FEATURE_mutableDescriptorType] |=
            reflection->bindings.items[i].info.type == SPVGEN_BINDING_MUTABLE;
    }
    find_needs_of_code(&listing.needs);
    find_needs_of_layout(&listing.needs);
    read_preamble(&listing, shipped);
    list_features(&listing);
    if (listing.needs.relaxed_layout) {
        ExtensionId relaxed = EXTENSION_KHR_relaxed_block_layout;
        need_extension(&listing, relaxed, spvk_extensions[relaxed].core_minor);
    }
}
