// Creating pipelines, and finding them again.
#include "internal.h"

#include <stdio.h>

// One way in which a pipeline was asked for. Several may lead to the same one.
typedef struct Request {
    struct Request *next;
    uint64_t hash;
    const spvgen_shader *shader;
    Pipeline *pipeline;
    uint32_t workgroup_size[3];
    size_t constant_count;
    spvgen_constant_value constants[];
} Request;

// Specialising

// The position of a constant among the shader's, or their count if it has no such id.
static uint32_t constant_index(const Program *program, uint32_t id) {
    uint32_t i = 0;
    while (i < program->info.spec_constant_count &&
           spvgen_shader_spec_constant(program->shader, i).id != id) {
        i++;
    }
    return i;
}

static bool set_constant(Pipeline *pipeline, spvgen_constant_value given, spvgen_error *error) {
    const Program *program = pipeline->program;
    uint32_t index = constant_index(program, given.id);
    if (index == program->info.spec_constant_count) {
        return FAIL(error, INVALID, "%s: has no specialisation constant with id %u", program->name,
                    given.id);
    }
    const spvgen_spec_constant declared = spvgen_shader_spec_constant(program->shader, index);
    uint64_t mask = UINT64_MAX >> (64 - 8 * spvgen_scalar_size(declared.scalar));
    bool is_negative = (given.bits | mask >> 1) == UINT64_MAX;
    if (declared.scalar == SPVGEN_SCALAR_BOOL ? given.bits > 1
                                              : given.bits > mask && !is_negative) {
        return FAIL(error, INVALID, "%s: constant %u (%s): 0x%" PRIx64 " does not fit its type, %s",
                    program->name, given.id, declared.name, given.bits,
                    spvgen_scalar_name(declared.scalar));
    }
    pipeline->values[index] = given.bits & mask;
    return true;
}

static bool set_workgroup_size(Pipeline *pipeline, const uint32_t wanted[3], spvgen_error *error) {
    const Program *program = pipeline->program;
    uint32_t indices[3];
    for (int axis = 0; axis < 3; axis++) {
        indices[axis] = constant_index(program, program->info.workgroup_spec_ids[axis]);
        if (indices[axis] < program->info.spec_constant_count && wanted[axis] != 0) {
            pipeline->values[indices[axis]] = wanted[axis];
        }
    }
    for (int axis = 0; axis < 3; axis++) {
        uint32_t size = indices[axis] < program->info.spec_constant_count
                            ? (uint32_t)pipeline->values[indices[axis]]
                            : program->info.workgroup_size[axis];
        if (wanted[axis] != 0 && wanted[axis] != size) {
            return FAIL(error, INVALID,
                        "%s: the workgroup's %c is fixed at %u and cannot be %u; declare it with "
                        "local_size_%c_id",
                        program->name, "xyz"[axis], size, wanted[axis], "xyz"[axis]);
        }
        uint64_t items = (uint64_t)size * program->info.tile_size[axis];
        pipeline->workgroup_size[axis] = size;
        pipeline->items_per_group[axis] = items == 0           ? size
                                          : items < UINT32_MAX ? (uint32_t)items
                                                               : UINT32_MAX;
    }
    return true;
}

static bool specialise(const spvgen_device *device, Pipeline *pipeline,
                       const spvgen_dispatch *dispatch, spvgen_error *error) {
    const spvgen_shader *shader = dispatch->shader;
    uint32_t count = pipeline->program->info.spec_constant_count;
    for (uint32_t i = 0; i < count; i++) {
        pipeline->values[i] = spvgen_shader_spec_constant(shader, i).default_bits;
    }
    for (size_t i = 0; i < dispatch->constant_count; i++) {
        if (!set_constant(pipeline, dispatch->constants[i], error)) {
            return false;
        }
    }
    return set_workgroup_size(pipeline, dispatch->workgroup_size, error) &&
           spvk_check_workgroup(device, shader, pipeline->workgroup_size, error);
}

// Compiling

static VkSpecializationMapEntry *map_constants(const Pipeline *pipeline, spvgen_error *error) {
    const Program *program = pipeline->program;
    const uint16_t one = 1;
    bool little_endian = *(const unsigned char *)&one == 1;
    VkSpecializationMapEntry *entries =
        spvk_calloc(program->info.spec_constant_count, sizeof *entries, error);
    for (uint32_t i = 0; entries != NULL && i < program->info.spec_constant_count; i++) {
        const spvgen_spec_constant declared = spvgen_shader_spec_constant(program->shader, i);
        uint32_t size = spvgen_scalar_size(declared.scalar);
        entries[i] =
            (VkSpecializationMapEntry){declared.id, 8 * i + (little_endian ? 0 : 8 - size), size};
    }
    return entries;
}

// Cooperative matrices need every subgroup to be full.
static bool fill_subgroups(const spvgen_device *device, const Pipeline *pipeline,
                           VkPipelineShaderStageCreateInfo *stage, spvgen_error *error) {
    const Program *program = pipeline->program;
    uint32_t size = program->info.subgroup_size != 0 ? program->info.subgroup_size
                                                     : device->adapter.subgroups.subgroupSize;
    if (pipeline->workgroup_size[0] % size != 0) {
        return FAIL(error, INVALID,
                    "%s: the workgroup's x is %u, but cooperative matrices need a multiple of the "
                    "subgroup size, %u",
                    program->name, pipeline->workgroup_size[0], size);
    }
    if ((device->features & SPVGEN_FEATURE_BIT(FEATURE_FULL_SUBGROUPS)) != 0) {
        stage->flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
    }
    return true;
}

static bool link_module(spvgen_device *device, Pipeline *pipeline, VkShaderModule module,
                        spvgen_error *error) {
    const Program *program = pipeline->program;
    VkPipelineShaderStageRequiredSubgroupSizeCreateInfo subgroups = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO,
        .requiredSubgroupSize = program->info.subgroup_size};
    VkSpecializationMapEntry *entries = map_constants(pipeline, error);
    uint32_t count = program->info.spec_constant_count;
    const VkSpecializationInfo constants = {count, entries, count * sizeof(uint64_t),
                                            pipeline->values};
    VkComputePipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .module = module,
                  .pName = "main",
                  .pSpecializationInfo = count > 0 ? &constants : NULL},
        .layout = program->layout};
    if (spvk_must_request_subgroup_size(device, program->info.subgroup_size)) {
        info.stage.pNext = &subgroups;
    }
    char action[256];
    (void)snprintf(action, sizeof action, "create a pipeline for %s", program->name);
    bool linked =
        entries != NULL &&
        (!spvk_is_cooperative(&program->info) ||
         fill_subgroups(device, pipeline, &info.stage, error)) &&
        spvk_check(device->vk.vkCreateComputePipelines(device->handle, device->pipeline_cache, 1,
                                                       &info, NULL, &pipeline->handle),
                   action, error);
    free(entries);
    return linked;
}

static bool compile(spvgen_device *device, Pipeline *pipeline, spvgen_error *error) {
    const Program *program = pipeline->program;
    spvgen_unpacked code = {0};
    if (!spvk_unpack(program->shader, &code, error)) {
        return false;
    }
    const VkShaderModuleCreateInfo info = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                           .codeSize = code.size,
                                           .pCode = code.words};
    VkShaderModule module = VK_NULL_HANDLE;
    bool created = spvk_check_module(device, program->shader, &code, pipeline->values, error) &&
                   spvk_check(device->vk.vkCreateShaderModule(device->handle, &info, NULL, &module),
                              "create a shader module", error);
    spvgen_unpack_release(&code);
    if (!created) {
        return false;
    }
    bool linked = link_module(device, pipeline, module, error);
    device->vk.vkDestroyShaderModule(device->handle, module, NULL);
    return linked;
}

static Pipeline *find_or_create(spvgen_device *device, const spvgen_dispatch *dispatch,
                                spvgen_error *error) {
    Program *program = spvk_program_get(device, dispatch->shader, error);
    if (program == NULL) {
        return NULL;
    }
    size_t values_size = program->info.spec_constant_count * sizeof(uint64_t);
    Pipeline *pipeline = spvk_calloc(1, sizeof *pipeline + values_size, error);
    if (pipeline == NULL) {
        return NULL;
    }
    pipeline->program = program;
    bool valid = specialise(device, pipeline, dispatch, error);
    Pipeline *equal = valid ? program->pipelines : NULL;
    while (equal != NULL && memcmp(equal->values, pipeline->values, values_size) != 0) {
        equal = equal->next;
    }
    if (!valid || equal != NULL || !compile(device, pipeline, error)) {
        free(pipeline);
        return equal;
    }
    pipeline->next = program->pipelines;
    program->pipelines = pipeline;
    device->stats.pipelines_created++;
    device->pipeline_cache_changed = true;
    return pipeline;
}

// The index

static uint64_t hash_request(const spvgen_dispatch *dispatch) {
    const uint32_t *size = dispatch->workgroup_size;
    uint64_t hash = spvk_mix(size[0] ^ size[1] << 11 ^ size[2] << 22, (uintptr_t)dispatch->shader);
    for (size_t i = 0; i < dispatch->constant_count; i++) {
        hash = spvk_mix(hash + dispatch->constants[i].id, dispatch->constants[i].bits);
    }
    return hash;
}

static bool is_request(const Request *request, const spvgen_dispatch *dispatch) {
    if (request->shader != dispatch->shader ||
        request->constant_count != dispatch->constant_count ||
        memcmp(request->workgroup_size, dispatch->workgroup_size, 3 * sizeof(uint32_t)) != 0) {
        return false;
    }
    for (size_t i = 0; i < request->constant_count; i++) {
        if (request->constants[i].id != dispatch->constants[i].id ||
            request->constants[i].bits != dispatch->constants[i].bits) {
            return false;
        }
    }
    return true;
}

static Request **bucket_for(const PipelineIndex *index, uint64_t hash) {
    return &index->buckets[(size_t)(hash >> 32) & (index->bucket_count - 1)];
}

static void insert(PipelineIndex *index, Request *request) {
    Request **bucket = bucket_for(index, request->hash);
    request->next = *bucket;
    *bucket = request;
    index->count++;
}

static bool make_room(PipelineIndex *index, spvgen_error *error) {
    if (index->count < index->bucket_count) {
        return true;
    }
    PipelineIndex grown = {.bucket_count = index->bucket_count > 0 ? index->bucket_count * 4 : 16};
    grown.buckets = spvk_calloc(grown.bucket_count, sizeof *grown.buckets, error);
    if (grown.buckets == NULL) {
        return false;
    }
    for (size_t i = 0; i < index->bucket_count; i++) {
        for (Request *request = index->buckets[i], *next = NULL; request != NULL; request = next) {
            next = request->next;
            insert(&grown, request);
        }
    }
    free(index->buckets);
    *index = grown;
    return true;
}

static Pipeline *add_request(spvgen_device *device, const spvgen_dispatch *dispatch, uint64_t hash,
                             spvgen_error *error) {
    Pipeline *pipeline = find_or_create(device, dispatch, error);
    if (pipeline == NULL || !make_room(&device->pipeline_index, error)) {
        return NULL;
    }
    size_t count = dispatch->constant_count;
    Request *request = spvk_calloc(1, sizeof *request + count * sizeof *dispatch->constants, error);
    if (request == NULL) {
        return NULL;
    }
    request->hash = hash;
    request->shader = dispatch->shader;
    request->pipeline = pipeline;
    memcpy(request->workgroup_size, dispatch->workgroup_size, sizeof request->workgroup_size);
    request->constant_count = count;
    for (size_t i = 0; i < count; i++) {
        request->constants[i] = dispatch->constants[i];
    }
    insert(&device->pipeline_index, request);
    return pipeline;
}

Pipeline *spvk_pipeline_get(spvgen_device *device, const spvgen_dispatch *dispatch,
                            spvgen_error *error) {
    if (!spvk_given(dispatch, "dispatch", error) ||
        !spvk_given(dispatch->shader, "dispatch's shader", error) ||
        (dispatch->constant_count > 0 &&
         !spvk_given(dispatch->constants, "dispatch's list of constants", error))) {
        return NULL;
    }
    const PipelineIndex *index = &device->pipeline_index;
    uint64_t hash = hash_request(dispatch);
    const Request *request = index->count > 0 ? *bucket_for(index, hash) : NULL;
    while (request != NULL && !is_request(request, dispatch)) {
        request = request->next;
    }
    return request != NULL ? request->pipeline : add_request(device, dispatch, hash, error);
}

// NULL removes every shader's.
static void remove_requests(PipelineIndex *index, const spvgen_shader *shader) {
    for (size_t i = 0; i < index->bucket_count; i++) {
        for (Request **link = &index->buckets[i]; *link != NULL;) {
            Request *request = *link;
            if (shader == NULL || request->shader == shader) {
                *link = request->next;
                index->count--;
                free(request);
            } else {
                link = &request->next;
            }
        }
    }
}

void spvk_pipeline_index_destroy(PipelineIndex *index) {
    remove_requests(index, NULL);
    free(index->buckets);
}

bool spvgen_prepare(spvgen_device *device, const spvgen_dispatch *dispatch, spvgen_error *error) {
    return spvk_given(device, "device", error) &&
           spvk_pipeline_get(device, dispatch, error) != NULL;
}

void spvgen_forget(spvgen_device *device, const spvgen_shader *shader) {
    if (device == NULL || shader == NULL) {
        return;
    }
    remove_requests(&device->pipeline_index, shader);
    for (Program *program = device->programs; program != NULL; program = program->next) {
        if (program->shader == shader) {
            program->shader = NULL;
        }
    }
}
