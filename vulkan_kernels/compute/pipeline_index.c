// From a dispatch's shader, constants and workgroup size, as they were given, to its pipeline.
#include "pipeline.h"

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

Pipeline *spvk_index_find(const spvgen_device *device, const spvgen_dispatch *dispatch) {
    const PipelineIndex *index = &device->pipeline_index;
    const Request *request = index->count > 0 ? *bucket_for(index, hash_request(dispatch)) : NULL;
    while (request != NULL && !is_request(request, dispatch)) {
        request = request->next;
    }
    return request != NULL ? request->pipeline : NULL;
}

// Adding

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

static bool add_request(PipelineIndex *index, const spvgen_dispatch *dispatch, Pipeline *pipeline,
                        bool is_plain, spvgen_error *error) {
    size_t count = dispatch->constant_count;
    Request *request =
        make_room(index, error)
            ? spvk_calloc(1, sizeof *request + count * sizeof *dispatch->constants, error)
            : NULL;
    if (request == NULL) {
        return false;
    }
    request->hash = hash_request(dispatch);
    request->shader = dispatch->shader;
    request->pipeline = pipeline;
    request->is_plain = is_plain;
    memcpy(request->workgroup_size, dispatch->workgroup_size, sizeof request->workgroup_size);
    request->constant_count = count;
    for (size_t i = 0; i < count; i++) {
        request->constants[i] = dispatch->constants[i];
    }
    pipeline->resource.references++;
    insert(index, request);
    return true;
}

// Requests that differ only in how they are written have the same plain form.
static spvgen_dispatch plain_form(const spvgen_shader *shader, const Pipeline *pipeline) {
    return (spvgen_dispatch){.shader = shader,
                             .constants = pipeline->constants,
                             .constant_count = pipeline->constant_count};
}

Pipeline *spvk_index_add(spvgen_device *device, const spvgen_dispatch *dispatch, bool *is_new,
                         spvgen_error *error) {
    Pipeline *planned = spvk_pipeline_plan(device, dispatch, error);
    if (planned == NULL) {
        return NULL;
    }
    PipelineIndex *index = &device->pipeline_index;
    const spvgen_dispatch plain = plain_form(dispatch->shader, planned);
    Pipeline *pipeline = spvk_index_find(device, &plain);
    *is_new = pipeline == NULL;
    if (*is_new && add_request(index, &plain, planned, true, error)) {
        pipeline = planned;
    }
    spvk_resource_release(&planned->resource);
    if (pipeline != NULL && spvk_index_find(device, dispatch) == NULL) {
        return add_request(index, dispatch, pipeline, false, error) || *is_new ? pipeline : NULL;
    }
    return pipeline;
}

// Removing

// Takes out the requests that `matches` accepts, and returns them as a list.
static Request *take_requests(PipelineIndex *index,
                              bool (*matches)(const Request *request, const void *context),
                              const void *context) {
    Request *taken = NULL;
    for (size_t i = 0; i < index->bucket_count; i++) {
        for (Request **link = &index->buckets[i]; *link != NULL;) {
            Request *request = *link;
            if (matches(request, context)) {
                *link = request->next;
                request->next = taken;
                taken = request;
                index->count--;
            } else {
                link = &request->next;
            }
        }
    }
    return taken;
}

static void free_requests(Request *request) {
    for (Request *next = NULL; request != NULL; request = next) {
        next = request->next;
        spvk_resource_release(&request->pipeline->resource);
        free(request);
    }
}

static bool is_any(const Request *request, const void *context) {
    (void)request;
    (void)context;
    return true;
}

static bool is_unbuilt(const Request *request, const void *context) {
    (void)context;
    return request->pipeline->handle == VK_NULL_HANDLE;
}

static bool is_in_registry(const Request *request, const void *context) {
    const spvgen_registry *registry = context;
    return (uintptr_t)request->shader - (uintptr_t)registry->shaders <
           registry->shader_count * sizeof *registry->shaders;
}

static bool has_moved(const Request *request, const void *context) {
    (void)context;
    const Pipeline *pipeline = request->pipeline;
    return !spvk_check_interface(spvk_shader_name(pipeline->resource.device, pipeline->name, NULL),
                                 request->shader, NULL);
}

void spvk_index_remove_unbuilt(spvgen_device *device) {
    free_requests(take_requests(&device->pipeline_index, is_unbuilt, NULL));
}

void spvk_index_destroy(spvgen_device *device) {
    free_requests(take_requests(&device->pipeline_index, is_any, NULL));
    free(device->pipeline_index.buckets);
}

void spvgen_forget(spvgen_device *device, const spvgen_shader *shader) {
    if (shader != NULL) {
        spvgen_replace_registry(device, &(spvgen_registry){shader, 1}, NULL);
    }
}

void spvgen_replace_registry(spvgen_device *device, const spvgen_registry *old,
                             const spvgen_registry *replacement) {
    if (device == NULL || old == NULL) {
        return;
    }
    Request *taken = take_requests(&device->pipeline_index, is_in_registry, old);
    for (const Request *request = taken; replacement != NULL && request != NULL;
         request = request->next) {
        const spvgen_dispatch plain =
            plain_form(spvgen_find(replacement, request->shader->name), request->pipeline);
        if (request->is_plain && plain.shader != NULL && spvk_index_find(device, &plain) == NULL &&
            spvk_same_shader(request->shader, plain.shader)) {
            (void)add_request(&device->pipeline_index, &plain, request->pipeline, true, NULL);
        }
    }
    free_requests(taken);
    spvk_hand_over_interfaces(device, old, replacement);
    if (replacement != NULL) {
        free_requests(take_requests(&device->pipeline_index, has_moved, NULL));
    }
}
