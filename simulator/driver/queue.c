// Queues, and what orders them: fences, semaphores and events. Whatever may let a queue go on runs
// it, on the caller's thread, until every queue is empty or waits.
#include "driver.h"

#include <errno.h>
#include <time.h>

struct VkFence_T {
    bool is_signalled;
};

// A binary one counts as 0 or 1.
struct VkSemaphore_T {
    bool is_timeline;
    uint64_t value;
};

typedef enum StepKind { STEP_WAIT, STEP_COMMANDS, STEP_SIGNAL, STEP_FENCE } StepKind;

// One thing that a queue does. A batch is its waits, command buffers and signals, in that order.
typedef struct Submission {
    struct Submission *next;
    StepKind kind;
    void *object;
    uint64_t value; // of a timeline; for a command buffer, how many of its commands have run
} Submission;

static bool run_commands(VkDevice device, VkCommandBuffer buffer, uint64_t *done, bool *moved) {
    for (; *done < buffer->count && !device->is_lost; ++*done) {
        const Command *command = &buffer->commands[*done];
        if (!command->run(device, command->arguments)) {
            return false;
        }
        device->clock++;
        *moved = true;
    }
    return true;
}

static bool try_step(VkDevice device, Submission *step, bool *moved) {
    VkSemaphore semaphore = step->object;
    switch (step->kind) {
    case STEP_WAIT:
        if (semaphore->value < (semaphore->is_timeline ? step->value : 1)) {
            return false;
        }
        semaphore->value = semaphore->is_timeline ? semaphore->value : 0;
        break;
    case STEP_COMMANDS:
        return run_commands(device, step->object, &step->value, moved);
    case STEP_SIGNAL:
        semaphore->value = semaphore->is_timeline ? step->value : 1;
        break;
    case STEP_FENCE:
        ((VkFence)step->object)->is_signalled = true;
        break;
    }
    return true;
}

// Also releases the lock, which the caller took to make its change.
static VkResult progress(VkDevice device) {
    for (bool moved = true; moved;) {
        moved = false;
        for (VkQueue queue = device->queues; queue < device->queues + QUEUE_COUNT; queue++) {
            while (queue->first != NULL && try_step(device, queue->first, &moved)) {
                Submission *done = queue->first;
                queue->first = done->next;
                free(done);
                moved = true;
            }
        }
    }
    const VkResult result = device->is_lost ? VK_ERROR_DEVICE_LOST : VK_SUCCESS;
    pthread_cond_broadcast(&device->progressed);
    pthread_mutex_unlock(&device->lock);
    return result;
}

void free_submissions(VkDevice device) {
    for (size_t i = 0; i < QUEUE_COUNT; i++) {
        for (Submission *at = device->queues[i].first, *next = NULL; at != NULL; at = next) {
            next = at->next;
            free(at);
        }
    }
}

static void add_step(VkQueue queue, StepKind kind, void *object, uint64_t value) {
    Submission *step = duplicate(&(Submission){NULL, kind, object, value}, sizeof *step);
    if (step == NULL) {
        queue->device->is_lost = true;
        return;
    }
    *(queue->first != NULL ? &queue->last->next : &queue->first) = step;
    queue->last = step;
}

static VkResult finish_submitting(VkQueue queue, VkFence fence) {
    if (fence != NULL) {
        add_step(queue, STEP_FENCE, fence, 0);
    }
    return progress(queue->device);
}

static VkResult submit(VkQueue queue, uint32_t count, const VkSubmitInfo *batches, VkFence fence) {
    static const VkTimelineSemaphoreSubmitInfo none = {0};
    pthread_mutex_lock(&queue->device->lock);
    for (uint32_t at = 0; at < count; at++) {
        const VkSubmitInfo *batch = &batches[at];
        const VkTimelineSemaphoreSubmitInfo *values =
            find_in_chain(batch->pNext, VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO);
        values = values != NULL ? values : &none;
        for (uint32_t i = 0; i < batch->waitSemaphoreCount; i++) {
            add_step(queue, STEP_WAIT, batch->pWaitSemaphores[i],
                     i < values->waitSemaphoreValueCount ? values->pWaitSemaphoreValues[i] : 0);
        }
        for (uint32_t i = 0; i < batch->commandBufferCount; i++) {
            add_step(queue, STEP_COMMANDS, batch->pCommandBuffers[i], 0);
        }
        for (uint32_t i = 0; i < batch->signalSemaphoreCount; i++) {
            add_step(queue, STEP_SIGNAL, batch->pSignalSemaphores[i],
                     i < values->signalSemaphoreValueCount ? values->pSignalSemaphoreValues[i] : 0);
        }
    }
    return finish_submitting(queue, fence);
}

static VkResult submit2(VkQueue queue, uint32_t count, const VkSubmitInfo2 *batches,
                        VkFence fence) {
    pthread_mutex_lock(&queue->device->lock);
    for (uint32_t at = 0; at < count; at++) {
        const VkSubmitInfo2 *batch = &batches[at];
        for (uint32_t i = 0; i < batch->waitSemaphoreInfoCount; i++) {
            const VkSemaphoreSubmitInfo *wait = &batch->pWaitSemaphoreInfos[i];
            add_step(queue, STEP_WAIT, wait->semaphore, wait->value);
        }
        for (uint32_t i = 0; i < batch->commandBufferInfoCount; i++) {
            add_step(queue, STEP_COMMANDS, batch->pCommandBufferInfos[i].commandBuffer, 0);
        }
        for (uint32_t i = 0; i < batch->signalSemaphoreInfoCount; i++) {
            const VkSemaphoreSubmitInfo *signal = &batch->pSignalSemaphoreInfos[i];
            add_step(queue, STEP_SIGNAL, signal->semaphore, signal->value);
        }
    }
    return finish_submitting(queue, fence);
}

// Waiting

VkResult wait_until(VkDevice device, uint64_t nanoseconds, bool (*is_done)(VkDevice, const void *),
                    const void *context) {
    const uint64_t second = 1000000000;
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    const uint64_t fraction = (uint64_t)deadline.tv_nsec + nanoseconds % second;
    deadline.tv_sec += (time_t)(nanoseconds / second + fraction / second);
    deadline.tv_nsec = (long)(fraction % second);
    bool is_late = nanoseconds == 0;
    while (!device->is_lost && !is_done(device, context)) {
        if (is_late) {
            return VK_TIMEOUT;
        }
        is_late =
            pthread_cond_timedwait(&device->progressed, &device->lock, &deadline) == ETIMEDOUT;
    }
    return device->is_lost ? VK_ERROR_DEVICE_LOST : VK_SUCCESS;
}

static VkResult lock_and_wait(VkDevice device, uint64_t nanoseconds,
                              bool (*is_done)(VkDevice, const void *), const void *context) {
    pthread_mutex_lock(&device->lock);
    const VkResult result = wait_until(device, nanoseconds, is_done, context);
    pthread_mutex_unlock(&device->lock);
    return result;
}

// A NULL `only` stands for every queue.
static bool is_idle(VkDevice device, const void *only) {
    for (VkQueue queue = device->queues; queue < device->queues + QUEUE_COUNT; queue++) {
        if (queue->first != NULL && (only == NULL || only == queue)) {
            return false;
        }
    }
    return true;
}

static VkResult wait_for_queue(VkQueue queue) {
    return lock_and_wait(queue->device, UINT64_MAX, is_idle, queue);
}

static VkResult wait_for_device(VkDevice device) {
    return lock_and_wait(device, UINT64_MAX, is_idle, NULL);
}

// Fences

static VkResult create_fence(VkDevice device, const VkFenceCreateInfo *info,
                             const VkAllocationCallbacks *allocator, VkFence *fence) {
    const struct VkFence_T state = {(info->flags & VK_FENCE_CREATE_SIGNALED_BIT) != 0};
    return created(*fence = duplicate(&state, sizeof state));
}

static void destroy_fence(VkDevice device, VkFence fence, const VkAllocationCallbacks *allocator) {
    free(fence);
}

static VkResult reset_fences(VkDevice device, uint32_t count, const VkFence *fences) {
    pthread_mutex_lock(&device->lock);
    for (uint32_t i = 0; i < count; i++) {
        fences[i]->is_signalled = false;
    }
    pthread_mutex_unlock(&device->lock);
    return VK_SUCCESS;
}

typedef struct FenceWait {
    const VkFence *fences;
    uint32_t count, needed;
} FenceWait;

static bool are_signalled(VkDevice device, const void *context) {
    const FenceWait *wait = context;
    uint32_t signalled = 0;
    for (uint32_t i = 0; i < wait->count; i++) {
        signalled += wait->fences[i]->is_signalled;
    }
    return signalled >= wait->needed;
}

static VkResult wait_for_fences(VkDevice device, uint32_t count, const VkFence *fences,
                                VkBool32 all, uint64_t nanoseconds) {
    return lock_and_wait(device, nanoseconds, are_signalled,
                         &(FenceWait){fences, count, all ? count : 1});
}

static VkResult get_fence(VkDevice device, VkFence fence) {
    const VkResult result = wait_for_fences(device, 1, &fence, VK_TRUE, 0);
    return result == VK_TIMEOUT ? VK_NOT_READY : result;
}

// Semaphores

static VkResult create_semaphore(VkDevice device, const VkSemaphoreCreateInfo *info,
                                 const VkAllocationCallbacks *allocator, VkSemaphore *semaphore) {
    const VkSemaphoreTypeCreateInfo *type =
        find_in_chain(info->pNext, VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO);
    const bool is_timeline = type != NULL && type->semaphoreType == VK_SEMAPHORE_TYPE_TIMELINE;
    const struct VkSemaphore_T state = {is_timeline, is_timeline ? type->initialValue : 0};
    return created(*semaphore = duplicate(&state, sizeof state));
}

static void destroy_semaphore(VkDevice device, VkSemaphore semaphore,
                              const VkAllocationCallbacks *allocator) {
    free(semaphore);
}

static VkResult get_semaphore(VkDevice device, VkSemaphore semaphore, uint64_t *value) {
    pthread_mutex_lock(&device->lock);
    *value = semaphore->value;
    return progress(device);
}

static VkResult signal_semaphore(VkDevice device, const VkSemaphoreSignalInfo *info) {
    pthread_mutex_lock(&device->lock);
    info->semaphore->value = info->value;
    (void)progress(device);
    return VK_SUCCESS;
}

static bool are_reached(VkDevice device, const void *context) {
    const VkSemaphoreWaitInfo *info = context;
    uint32_t reached = 0;
    for (uint32_t i = 0; i < info->semaphoreCount; i++) {
        reached += info->pSemaphores[i]->value >= info->pValues[i];
    }
    return reached >= ((info->flags & VK_SEMAPHORE_WAIT_ANY_BIT) != 0 ? 1 : info->semaphoreCount);
}

static VkResult wait_for_semaphores(VkDevice device, const VkSemaphoreWaitInfo *info,
                                    uint64_t nanoseconds) {
    return lock_and_wait(device, nanoseconds, are_reached, info);
}

// Events

static VkResult create_event(VkDevice device, const VkEventCreateInfo *info,
                             const VkAllocationCallbacks *allocator, VkEvent *event) {
    return created(*event = calloc(1, sizeof **event));
}

static void destroy_event(VkDevice device, VkEvent event, const VkAllocationCallbacks *allocator) {
    free(event);
}

static VkResult get_event(VkDevice device, VkEvent event) {
    pthread_mutex_lock(&device->lock);
    const VkResult state = event->is_set ? VK_EVENT_SET : VK_EVENT_RESET;
    const VkResult result = progress(device);
    return result == VK_SUCCESS ? state : result;
}

static VkResult change_event(VkDevice device, VkEvent event, bool is_set) {
    pthread_mutex_lock(&device->lock);
    event->is_set = is_set;
    (void)progress(device);
    return VK_SUCCESS;
}

static VkResult set_event(VkDevice device, VkEvent event) {
    return change_event(device, event, true);
}

static VkResult reset_event(VkDevice device, VkEvent event) {
    return change_event(device, event, false);
}

const Entry queue_entries[] = {
    ENTRY(CreateEvent, create_event),
    ENTRY(CreateFence, create_fence),
    ENTRY(CreateSemaphore, create_semaphore),
    ENTRY(DestroyEvent, destroy_event),
    ENTRY(DestroyFence, destroy_fence),
    ENTRY(DestroySemaphore, destroy_semaphore),
    ENTRY(DeviceWaitIdle, wait_for_device),
    ENTRY(GetEventStatus, get_event),
    ENTRY(GetFenceStatus, get_fence),
    ENTRY(GetSemaphoreCounterValue, get_semaphore),
    ENTRY(QueueSubmit, submit),
    ENTRY(QueueSubmit2, submit2),
    ENTRY(QueueWaitIdle, wait_for_queue),
    ENTRY(ResetEvent, reset_event),
    ENTRY(ResetFences, reset_fences),
    ENTRY(SetEvent, set_event),
    ENTRY(SignalSemaphore, signal_semaphore),
    ENTRY(WaitForFences, wait_for_fences),
    ENTRY(WaitSemaphores, wait_for_semaphores),
    {0},
};
