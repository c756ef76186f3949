#include "compile/job_heap.h"

#include "base/diag.h"
#include "os/os.h"

#include <stdlib.h>
#include <string.h>

enum {
    REGION_SIZE = 64 << 20, // for one job; what does not fit comes from malloc()
    SPARE_REGIONS = 8,      // to replace those that glslang's lasting tables fill
    COMMIT_STEP = 1 << 20,  // divides a region, and holds any object
    PAGE_SIZE = 4096,       // a page holds objects of one size class
    STEP = 16,              // classes go up by this, which is also the alignment of `new`,
    LARGEST_STEPPED = 1024, // and from here on by doubling
    LARGEST_OBJECT = 256 << 10,
    CLASS_COUNT = LARGEST_STEPPED / STEP + 9,
};

#ifdef __GNUC__
#define PREFETCH(address) __builtin_prefetch(address, 1)
#define NEVER_INLINE __attribute__((noinline))
#else
#define PREFETCH(address) ((void)0)
#define NEVER_INLINE
#endif

typedef struct FreeObject {
    struct FreeObject *next;
} FreeObject;

typedef struct Region {
    char *start; // rises past the objects that outlive a job
    char *committed;
    char *end;
    struct Region *next_idle;
} Region;

// One thread's job. All zeros between jobs.
typedef struct Job {
    uintptr_t start; // of its part of the region
    size_t size;
    size_t used;
    size_t alive; // objects in that part
    int fill;     // or 0 for none; see FILLED
    FreeObject *free_objects[CLASS_COUNT];
    Region *region;
    HeapBudget *budget;
    int64_t from_malloc; // bytes; below zero if the job frees what others allocated
} Job;

enum { FILLED = 0x100 }; // added to the byte, which may itself be 0

static _Thread_local Job job;

static uintptr_t reserved_start;
static size_t reserved_size;
static uint8_t *page_classes;
static OsMutex *mutex;
static Region *idle_regions;

void job_heap_start(unsigned workers) {
    size_t size = ((size_t)workers + SPARE_REGIONS) * REGION_SIZE;
    char *memory = SPVGEN_JOB_HEAP_REGIONS && !mutex ? os_reserve_memory(size) : NULL;
    if (!memory) {
        return;
    }
    static Arena arena;
    reserved_start = (uintptr_t)memory;
    reserved_size = size;
    page_classes = arena_alloc_uninitialised(&arena, size / PAGE_SIZE);
    mutex = os_mutex_create();
    for (char *start = memory; start < memory + size; start += REGION_SIZE) {
        Region *region = ARENA_NEW(&arena, Region);
        *region = (Region){start, start, start + REGION_SIZE, idle_regions};
        idle_regions = region;
    }
}

void job_heap_begin(HeapBudget *budget, int fill) {
    job.budget = budget;
    job.fill = fill == JOB_HEAP_NO_FILL ? 0 : FILLED | fill;
    if (!mutex) {
        return;
    }
    os_mutex_lock(mutex);
    Region *region = idle_regions;
    if (region) {
        idle_regions = region->next_idle;
        job.region = region;
        job.start = (uintptr_t)region->start;
        job.size = (size_t)(region->end - region->start);
    }
    os_mutex_unlock(mutex);
}

void job_heap_end(void) {
    Region *region = job.region;
    if (region && job.alive > 0) {
        region->start += job.used;
    }
    // Later jobs would overflow a region that is half taken, and run at the speed of malloc().
    if (region && region->end - region->start >= REGION_SIZE / 2) {
        os_mutex_lock(mutex);
        region->next_idle = idle_regions;
        idle_regions = region;
        os_mutex_unlock(mutex);
    }
    job = (Job){0};
}

static void check_budget(size_t about_to_add) {
    uint64_t total =
        job.used + (uint64_t)(job.from_malloc > 0 ? job.from_malloc : 0) + about_to_add;
    if (job.budget && total > job.budget->bytes) {
        job.budget->on_exceeded(job.budget, total);
    }
}

static void *allocate_with_malloc(size_t size) {
    check_budget(size);
    void *memory = malloc(size > 0 ? size : 1);
    if (!memory && job.budget) {
        job.budget->on_refused(job.budget);
    }
    if (!memory) {
        fatal("spvgen: error: out of memory\n");
    }
    job.from_malloc += job.budget ? (int64_t)os_allocation_size(memory) : 0;
    return memory;
}

static uint8_t *class_of_page(const void *memory) {
    return &page_classes[((uintptr_t)memory - reserved_start) / PAGE_SIZE];
}

static void *take_free_object(size_t size_class) {
    FreeObject *object = job.free_objects[size_class];
    job.free_objects[size_class] = object->next;
    PREFETCH(object->next); // or the next call waits for memory, to read its link
    job.alive++;
    return object;
}

static bool add_page(size_t size_class, size_t object_size) {
    size_t length = object_size > PAGE_SIZE ? object_size : PAGE_SIZE;
    if (length > job.size - job.used) {
        return false;
    }
    check_budget(length);
    char *page = job.region->start + job.used;
    if (page + length > job.region->committed) {
        if (!os_commit_memory(job.region->committed, COMMIT_STEP)) {
            return false;
        }
        job.region->committed += COMMIT_STEP;
    }
    job.used += length;
    *class_of_page(page) = (uint8_t)size_class;
    for (size_t i = length / object_size; i-- > 0;) {
        FreeObject *object = (FreeObject *)(void *)(page + i * object_size);
        object->next = job.free_objects[size_class];
        job.free_objects[size_class] = object;
    }
    return true;
}

static void *allocate_slowly(size_t size) {
    if (size == 0 || size > LARGEST_OBJECT || !job.region) {
        return allocate_with_malloc(size);
    }
    size_t size_class = ((size < LARGEST_STEPPED ? size : LARGEST_STEPPED) + STEP - 1) / STEP;
    size_t object_size = size_class * STEP;
    for (; object_size < size; object_size *= 2) {
        size_class++;
    }
    return job.free_objects[size_class] || add_page(size_class, object_size)
               ? take_free_object(size_class)
               : allocate_with_malloc(size);
}

static NEVER_INLINE void *allocate_and_fill(size_t size) {
    size_t size_class = (size + STEP - 1) / STEP;
    void *memory = size <= LARGEST_STEPPED && job.free_objects[size_class]
                       ? take_free_object(size_class)
                       : allocate_slowly(size);
    return job.fill ? memset(memory, job.fill & ~FILLED, size) : memory;
}

// The usual cases of this and the next call nothing, and so save no registers.
void *job_heap_allocate(size_t size) {
    size_t size_class = (size + STEP - 1) / STEP;
    return size <= LARGEST_STEPPED && job.free_objects[size_class] && !job.fill
               ? take_free_object(size_class)
               : allocate_and_fill(size);
}

static NEVER_INLINE void release_with_free(void *memory) {
    job.from_malloc -= job.budget && memory ? (int64_t)os_allocation_size(memory) : 0;
    free(memory);
}

// An object of another job is left where it is: that job counted it as alive, and kept its memory.
void job_heap_release(void *memory) {
    if ((uintptr_t)memory - job.start < job.size) {
        FreeObject *object = memory;
        FreeObject **list = &job.free_objects[*class_of_page(memory)];
        object->next = *list;
        *list = object;
        job.alive--;
    } else if ((uintptr_t)memory - reserved_start >= reserved_size) {
        release_with_free(memory);
    }
}
