// The standard library's other forms of new and delete either call these or never meet them.
#include "compile/job_heap.h"

#include <new>

void *operator new(std::size_t size) {
    return job_heap_allocate(size);
}

void *operator new[](std::size_t size) {
    return job_heap_allocate(size);
}

void operator delete(void *memory) noexcept {
    job_heap_release(memory);
}

void operator delete[](void *memory) noexcept {
    job_heap_release(memory);
}

void operator delete(void *memory, std::size_t) noexcept {
    job_heap_release(memory);
}

void operator delete[](void *memory, std::size_t) noexcept {
    job_heap_release(memory);
}
