// Shader modules, pipelines and their cache.
#include "driver.h"

#include "spirv/instruction.h"

struct VkShaderModule_T {
    size_t count;
    uint32_t words[];
};

static VkResult create_module(VkDevice device, const VkShaderModuleCreateInfo *info,
                              const VkAllocationCallbacks *allocator, VkShaderModule *module) {
    *module = malloc(sizeof **module + info->codeSize);
    if (*module != NULL) {
        (*module)->count = info->codeSize / sizeof(uint32_t);
        memcpy((*module)->words, info->pCode, info->codeSize);
    }
    return created(*module);
}

static void destroy_module(VkDevice device, VkShaderModule module,
                           const VkAllocationCallbacks *allocator) {
    free(module);
}

static SimConstant *read_constants(const VkSpecializationInfo *given, size_t *count) {
    *count = given != NULL ? given->mapEntryCount : 0;
    SimConstant *constants = calloc(*count + 1, sizeof *constants);
    for (size_t i = 0; constants != NULL && i < *count; i++) {
        const VkSpecializationMapEntry *entry = &given->pMapEntries[i];
        constants[i].id = entry->constantID;
        if (entry->size <= sizeof constants[i].bits) {
            memcpy(&constants[i].bits, (const char *)given->pData + entry->offset, entry->size);
        }
    }
    return constants;
}

static bool follows_addresses(const SimProgramInfo *info) {
    size_t at = SPIRV_HEADER_WORDS;
    for (Instruction next; instruction_next((Spirv){info->words, info->word_count}, &at, &next);) {
        if (next.opcode == SpvOpMemoryModel) {
            return operand(next, 1) == SpvAddressingModelPhysicalStorageBuffer64;
        }
    }
    return false;
}

// The twin has code that the optimiser removed, so it may need more than the module itself does.
static void load_program(VkPipeline pipeline, const SimProgramInfo *info) {
    SimError error;
    SimProgramInfo twin = *info;
    uint32_t *words = find_twin(pipeline->module, &twin.word_count);
    twin.words = words;
    pipeline->program = words != NULL ? sim_program_create(&twin, &error) : NULL;
    pipeline->is_twin = pipeline->program != NULL;
    if (!pipeline->is_twin) {
        pipeline->program = sim_program_create(info, &error);
    }
    if (pipeline->program == NULL) {
        report_error(pipeline, NULL, "the simulator cannot run this shader: %s", error.message);
    } else {
        pipeline->follows_addresses = follows_addresses(pipeline->is_twin ? &twin : info);
    }
    free(words);
}

// VkPipelineRobustnessCreateInfoEXT, which is newer than the oldest headers that we build with
typedef struct RobustnessInfo {
    VkBaseInStructure link;
    Robustness storage_buffers, uniform_buffers, vertex_inputs, images;
} RobustnessInfo;

static void choose_robustness(VkDevice device, VkPipeline pipeline,
                              const VkComputePipelineCreateInfo *info) {
    const VkStructureType type = (VkStructureType)1000068000;
    const RobustnessInfo *asked = find_in_chain(info->stage.pNext, type);
    asked = asked != NULL ? asked : find_in_chain(info->pNext, type);
    pipeline->buffers = asked != NULL && asked->storage_buffers != ROBUSTNESS_OF_DEVICE
                            ? asked->storage_buffers
                            : device->buffers;
    pipeline->images =
        asked != NULL && asked->images != ROBUSTNESS_OF_DEVICE ? asked->images : device->images;
}

static void destroy_pipeline(VkDevice device, VkPipeline pipeline,
                             const VkAllocationCallbacks *allocator) {
    if (pipeline != NULL) {
        sim_program_destroy(pipeline->program);
        free(pipeline->constants);
        free(pipeline->reported);
    }
    free(pipeline);
}

static VkResult create_pipeline(VkDevice device, const VkComputePipelineCreateInfo *info,
                                VkPipeline *result) {
    if ((info->flags & VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT) != 0) {
        return VK_PIPELINE_COMPILE_REQUIRED;
    }
    const VkPipelineShaderStageCreateInfo *stage = &info->stage;
    const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo *required = find_in_chain(
        stage->pNext, VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO);
    SimProgramInfo program = {
        .words = stage->module->words,
        .word_count = stage->module->count,
        .entry_point = stage->pName,
        .subgroup_size = required != NULL ? required->requiredSubgroupSize : device->subgroup_size,
    };
    SimConstant *constants = read_constants(stage->pSpecializationInfo, &program.constant_count);
    program.constants = constants;
    VkPipeline pipeline = constants != NULL ? calloc(1, sizeof *pipeline) : NULL;
    VkResult status = created(pipeline);
    if (pipeline != NULL) {
        pipeline->module = sim_fingerprint(program.words, program.word_count);
        pipeline->constants = constants;
        pipeline->constant_count = program.constant_count;
        pipeline->subgroup_size = program.subgroup_size;
        pipeline->is_chosen = is_chosen(pipeline->module);
        choose_robustness(device, pipeline, info);
        capture_pipeline(pipeline, &program, required != NULL);
        load_program(pipeline, &program);
        status = pipeline->program != NULL ? VK_SUCCESS : VK_ERROR_UNKNOWN;
    } else {
        free(constants);
    }
    if (status == VK_SUCCESS) {
        *result = pipeline;
    } else {
        destroy_pipeline(device, pipeline, NULL);
    }
    return status;
}

static VkResult create_pipelines(VkDevice device, VkPipelineCache cache, uint32_t count,
                                 const VkComputePipelineCreateInfo *infos,
                                 const VkAllocationCallbacks *allocator, VkPipeline *pipelines) {
    memset(pipelines, 0, count * sizeof(VkPipeline));
    VkResult worst = VK_SUCCESS;
    for (uint32_t i = 0; i < count; i++) {
        const VkResult result = create_pipeline(device, &infos[i], &pipelines[i]);
        const VkPipelineCreationFeedbackCreateInfo *feedback =
            find_in_chain(infos[i].pNext, VK_STRUCTURE_TYPE_PIPELINE_CREATION_FEEDBACK_CREATE_INFO);
        for (uint32_t k = 0; feedback != NULL && k <= feedback->pipelineStageCreationFeedbackCount;
             k++) {
            *(k == 0 ? feedback->pPipelineCreationFeedback
                     : &feedback->pPipelineStageCreationFeedbacks[k - 1]) =
                (VkPipelineCreationFeedback){0};
        }
        worst = result != VK_SUCCESS && worst >= 0 ? result : worst;
        if (result != VK_SUCCESS &&
            (infos[i].flags & VK_PIPELINE_CREATE_EARLY_RETURN_ON_FAILURE_BIT) != 0) {
            break;
        }
    }
    return worst;
}

// Nothing is worth keeping between runs, so a cache is only its header.
struct VkPipelineCache_T {
    VkPipelineCacheHeaderVersionOne header;
};

static VkResult create_cache(VkDevice device, const VkPipelineCacheCreateInfo *info,
                             const VkAllocationCallbacks *allocator, VkPipelineCache *cache) {
    const VkPipelineCacheHeaderVersionOne header = {.headerSize = sizeof header,
                                                    .headerVersion =
                                                        VK_PIPELINE_CACHE_HEADER_VERSION_ONE,
                                                    .pipelineCacheUUID = "spvgen"};
    return created(*cache = duplicate(&header, sizeof header));
}

static void destroy_cache(VkDevice device, VkPipelineCache cache,
                          const VkAllocationCallbacks *allocator) {
    free(cache);
}

static VkResult read_cache(VkDevice device, VkPipelineCache cache, size_t *size, void *data) {
    uint32_t count = data == NULL || *size >= sizeof cache->header;
    const VkResult result = enumerate(&cache->header, 1, sizeof cache->header, &count, data);
    *size = count * sizeof cache->header;
    return result;
}

static VkResult merge_caches(VkDevice device, VkPipelineCache into, uint32_t count,
                             const VkPipelineCache *caches) {
    return VK_SUCCESS;
}

const Entry pipeline_entries[] = {
    ENTRY(CreateComputePipelines, create_pipelines),
    ENTRY(CreatePipelineCache, create_cache),
    ENTRY(CreateShaderModule, create_module),
    ENTRY(DestroyPipeline, destroy_pipeline),
    ENTRY(DestroyPipelineCache, destroy_cache),
    ENTRY(DestroyShaderModule, destroy_module),
    ENTRY(GetPipelineCacheData, read_cache),
    ENTRY(MergePipelineCaches, merge_caches),
    {0},
};
