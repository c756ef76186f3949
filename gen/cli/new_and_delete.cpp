// Gives the compiler's libraries the job heap. The forms of new and delete that take an alignment
// stay the standard library's, and never meet these.
#include "compile/job_heap.h"

#include <new>

void *operator new(std::size_t size) {
    return job_heap_allocate(size);
}

void *operator new[](std::size_t size) {
    return job_heap_allocate(size);
}

void *operator new(std::size_t size, const std::nothrow_t &) noexcept {
    return job_heap_allocate(size);
}

void *operator new[](std::size_t size, const std::nothrow_t &) noexcept {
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
