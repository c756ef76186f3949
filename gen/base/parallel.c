#include "base/parallel.h"

#include "os/os.h"

enum {
    // glslang recurses on the depth of an expression. Untouched stack costs no memory.
    WORKER_STACK_SIZE = 32 << 20,
    MOST_WORKERS = 256,
    TOKEN_WAIT_MS = 2,
};

typedef struct Queue {
    ParallelJob *job;
    void *context;
    size_t count;
    OsMutex *mutex;
    size_t next;
} Queue;

typedef struct Worker {
    Queue *queue;
    unsigned number;
    OsThread *thread;
} Worker;

// With `step` 0, this only asks whether any work is left.
static bool take(Queue *queue, size_t step, size_t *index) {
    os_mutex_lock(queue->mutex);
    *index = queue->next;
    queue->next += step;
    os_mutex_unlock(queue->mutex);
    return *index < queue->count;
}

static void drain(const Worker *worker) {
    Arena scratch = {0};
    size_t index;
    while (take(worker->queue, 1, &index)) {
        worker->queue->job(worker->queue->context, index, worker->number, &scratch);
        arena_reset(&scratch);
    }
    arena_free(&scratch);
}

static void work(void *argument) {
    const Worker *worker = argument;
    if (worker->number == 0) { // runs on the token that make gave the process
        drain(worker);
        return;
    }
    size_t index;
    while (take(worker->queue, 0, &index)) {
        int token;
        if (os_job_token_acquire(TOKEN_WAIT_MS, &token)) {
            drain(worker);
            os_job_token_release(token);
        }
    }
}

unsigned parallel_worker_count(unsigned jobs) {
    unsigned count = jobs > 0 ? jobs : os_cpu_count();
    return count < MOST_WORKERS ? count : MOST_WORKERS;
}

void parallel_for(unsigned jobs, size_t count, ParallelJob *job, void *context) {
    Queue queue = {.job = job, .context = context, .count = count, .mutex = os_mutex_create()};
    Worker workers[MOST_WORKERS];
    unsigned wanted = parallel_worker_count(jobs);
    unsigned started = 0;
    for (; started < wanted && started < count; started++) {
        workers[started] = (Worker){.queue = &queue, .number = started};
        workers[started].thread = os_thread_start(work, &workers[started], WORKER_STACK_SIZE);
        if (!workers[started].thread) {
            break;
        }
    }
    if (started == 0) {
        drain(&(Worker){.queue = &queue});
    }
    for (unsigned i = 0; i < started; i++) {
        os_thread_join(workers[i].thread);
    }
    os_mutex_destroy(queue.mutex);
}
