#include "os/posix/posix.h"

#include <sys/mman.h>
#include <sys/resource.h>

#ifdef __APPLE__
#include <malloc/malloc.h>
#define malloc_usable_size malloc_size
#elif defined(__FreeBSD__)
#include <malloc_np.h>
#else
#include <malloc.h>
#endif

enum { HUGE_PAGE_SIZE = 2 << 20 };

void *os_reserve_memory(size_t size) {
    // Where addresses are rationed, the program needs them more for other things.
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY) {
        return NULL;
    }
    char *memory = mmap(NULL, size + HUGE_PAGE_SIZE, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) {
        return NULL;
    }
    memory += HUGE_PAGE_SIZE - (uintptr_t)memory % HUGE_PAGE_SIZE;
#ifdef MADV_HUGEPAGE
    (void)madvise(memory, size, MADV_HUGEPAGE);
#endif
    return memory;
}

size_t os_allocation_size(void *from_malloc) {
    return malloc_usable_size(from_malloc);
}
