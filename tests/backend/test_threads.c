// Devices on different threads share only volk's globals and the (compressed) registry.
#include "accumulate.h"

#include <pthread.h>

enum { THREADS = 3, RUNS = 20 };

typedef struct Work {
    uint32_t step, total;
    bool done;
    spvgen_error error;
} Work;

static void *count_up(void *argument) {
    Work *work = argument;
    spvgen_error *failure = &work->error;
    spvgen_device *own = spvgen_device_create(&(spvgen_device_desc){.registry = &probes}, failure);
    spvgen_buffer *y = own ? spvgen_buffer_create(own, 4, &work->total, failure) : NULL;
    spvgen_buffer *x = y ? spvgen_buffer_create(own, 4, &work->step, failure) : NULL;
    spvgen_batch *batch = x ? spvgen_batch_create(own, failure) : NULL;
    work->done = batch != NULL && accumulate(batch, y, 1, x, failure);
    for (int i = 0; i < RUNS && work->done; i++) {
        work->done = spvgen_batch_run(batch, failure);
    }
    work->done = work->done && spvgen_buffer_read(y, 0, &work->total, 4, failure);
    spvgen_device_destroy(own);
    return NULL;
}

static void each_thread_has_its_device(void **state) {
    (void)state;
    pthread_t threads[THREADS];
    Work work[THREADS];
    for (uint32_t i = 0; i < THREADS; i++) {
        work[i] = (Work){.step = i + 1};
        assert_int_equal(pthread_create(&threads[i], NULL, count_up, &work[i]), 0);
    }
    for (uint32_t i = 0; i < THREADS; i++) {
        assert_int_equal(pthread_join(threads[i], NULL), 0);
    }
    for (uint32_t i = 0; i < THREADS; i++) {
        error = work[i].error;
        OK(work[i].done);
        assert_int_equal(work[i].total, RUNS * (i + 1));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(each_thread_has_its_device)};
    return RUN_GROUP("threads", tests, open_device);
}
