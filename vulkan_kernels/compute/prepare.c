// Preparing pipelines. The caller's thread plans them all, and then several threads build them.
#include "os.h"
#include "pipeline.h"

// One of the caller's dispatches.
typedef struct Job {
    const spvgen_shader *shader;
    Pipeline *pipeline; // NULL if it was refused
    bool builds;        // false if the pipeline exists, or an earlier job builds it
    spvgen_error error;
} Job;

typedef struct Queue {
    Job *jobs;
    size_t count;
    size_t next; // under spvk_lock()
} Queue;

static void build_pipelines(void *context) {
    Queue *queue = context;
    for (;;) {
        spvk_lock();
        size_t next = queue->next++;
        spvk_unlock();
        if (next >= queue->count) {
            return;
        }
        Job *job = &queue->jobs[next];
        if (job->builds) {
            (void)spvk_pipeline_build(job->pipeline, job->shader, &job->error);
        }
    }
}

static void plan(spvgen_device *device, Job *job, const void *given, size_t size) {
    spvgen_dispatch dispatch;
    if (READ_SIZED(spvgen_dispatch, &dispatch, given, size, &job->error) &&
        spvk_check_request(&dispatch, &job->error)) {
        job->shader = dispatch.shader;
        job->pipeline = spvk_index_find(device, &dispatch);
        if (job->pipeline == NULL) {
            job->pipeline = spvk_index_add(device, &dispatch, &job->builds, &job->error);
            job->builds &= job->pipeline != NULL;
        }
    }
}

// Counts what was built, and gives a job that shares a failed pipeline the reason too.
static void conclude(spvgen_device *device, Job *jobs, size_t count) {
    bool any_unbuilt = false;
    for (Job *job = jobs; job < jobs + count; job++) {
        if (job->pipeline != NULL && job->pipeline->handle == VK_NULL_HANDLE) {
            const Job *builder = job;
            while (!builder->builds || builder->pipeline != job->pipeline) {
                builder--;
            }
            job->error = builder->error;
            any_unbuilt = true;
        } else if (job->builds && job->pipeline != NULL) {
            spvk_shader_name(device, job->pipeline->name, NULL)->was_used = true;
            device->stats.pipelines_created++;
            device->pipeline_cache_changed = true;
        }
    }
    if (any_unbuilt) {
        spvk_index_remove_unbuilt(device);
    }
}

bool spvgen_prepare_many_sized(spvgen_device *device, const spvgen_dispatch *dispatches,
                               size_t dispatch_size, size_t count, uint32_t threads,
                               spvgen_error *outcomes, spvgen_error *error) {
    spvgen_error refusal;
    Job *jobs = spvk_given(device, "device", &refusal) &&
                        (count == 0 || spvk_given(dispatches, "dispatch", &refusal))
                    ? spvk_calloc(count, sizeof *jobs, &refusal)
                    : NULL;
    const spvgen_error *first_failure = &refusal;
    if (jobs != NULL) {
        uint32_t builds = 0;
        for (size_t i = 0; i < count; i++) {
            plan(device, &jobs[i], (const char *)dispatches + i * dispatch_size, dispatch_size);
            builds += jobs[i].builds ? 1 : 0;
        }
        threads = threads != 0 ? threads : spvk_processor_count();
        spvk_run_on_threads(threads < builds ? threads : builds, build_pipelines,
                            &(Queue){jobs, count, 0});
        conclude(device, jobs, count);
        first_failure = NULL;
    }
    for (size_t i = 0; i < count; i++) {
        const spvgen_error *outcome = jobs != NULL ? &jobs[i].error : &refusal;
        first_failure = first_failure == NULL && outcome->code != 0 ? outcome : first_failure;
        if (outcomes != NULL) {
            outcomes[i] = *outcome;
        }
    }
    bool prepared = first_failure == NULL;
    if (!prepared && error != NULL) {
        *error = *first_failure;
    }
    free(jobs);
    return prepared;
}

uint64_t spvgen_pipeline_get_handle(spvgen_device *device, const spvgen_shader *shader,
                                    const spvgen_constant_value *constants, size_t constant_count,
                                    spvgen_error *error) {
    const spvgen_dispatch dispatch = {shader, .constants = constants,
                                      .constant_count = constant_count};
    return spvgen_prepare(device, &dispatch, error)
               ? (uint64_t)spvk_index_find(device, &dispatch)->handle
               : 0;
}
