// Waiting for a directory to change: inotify on Linux, and polling elsewhere or when it runs out.
#include "os/posix/posix.h"

#include <poll.h>

#ifdef __linux__
#include <sys/inotify.h>
#endif

enum { POLLING_PAUSE_MS = 100 };

struct OsWatch {
    int events; // -1 when polling
};

OsWatch *os_watch_create(void) {
    OsWatch *watch = heap_resize(NULL, sizeof *watch);
#ifdef __linux__
    watch->events = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
#else
    watch->events = -1;
#endif
    return watch;
}

void os_watch_add(OsWatch *watch, const char *directory) {
#ifdef __linux__
    uint32_t changes =
        IN_CLOSE_WRITE | IN_CREATE | IN_DELETE | IN_MOVE | IN_DELETE_SELF | IN_MOVE_SELF;
    if (watch->events >= 0 && inotify_add_watch(watch->events, directory, changes) < 0 &&
        errno == ENOSPC) {
        (void)close(watch->events);
        watch->events = -1;
    }
#else
    (void)watch;
    (void)directory;
#endif
}

bool os_watch_wait(OsWatch *watch, unsigned timeout_ms) {
    if (watch->events < 0) {
        (void)poll(NULL, 0, timeout_ms < POLLING_PAUSE_MS ? (int)timeout_ms : POLLING_PAUSE_MS);
        return timeout_ms >= POLLING_PAUSE_MS;
    }
    struct pollfd request = {.fd = watch->events, .events = POLLIN};
    if (poll(&request, 1, (int)timeout_ms) <= 0) {
        return false;
    }
    Buf discarded = {0};
    (void)posix_read_all(watch->events, &discarded);
    buf_free(&discarded);
    return true;
}

void os_watch_destroy(OsWatch *watch) {
    if (watch && watch->events >= 0) {
        (void)close(watch->events);
    }
    free(watch);
}
