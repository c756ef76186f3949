// The needs that no capability states, or that one leaves open, as the Vulkan specification lists
// them under "Runtime SPIR-V Validation". A number in a comment ends the VUID of such a rule.
#include "reflect/needs.h"

#include <stdio.h>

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

void find_needs_of_code(Needs *needs) {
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
