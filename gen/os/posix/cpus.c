// How many CPUs this process may use.
#include "os/posix/posix.h"

#include "base/path.h"
#include "os/posix/cgroup.h"

#include <limits.h>
#include <pthread.h>
#include <sched.h>

static Str read_small_file(Arena *arena, const char *path) {
    Buf text = {0};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor >= 0) {
        (void)posix_read_all(descriptor, &text);
        (void)close(descriptor);
    }
    return buf_finish(&text, arena);
}

static unsigned quota_in(Arena *arena, const char *directory, bool version_2) {
    const char *name = version_2 ? "cpu.max" : "cpu.cfs_quota_us";
    char *rest;
    long long quota =
        strtoll(read_small_file(arena, path_join(arena, directory, name)).ptr, &rest, 10);
    const char *period_text =
        version_2 ? rest
                  : read_small_file(arena, path_join(arena, directory, "cpu.cfs_period_us")).ptr;
    long long period = strtoll(period_text, NULL, 10);
    if (quota <= 0 || period <= 0 || quota / period >= UINT_MAX) {
        return UINT_MAX;
    }
    return (unsigned)((quota - 1) / period + 1);
}

// A line is "id:controllers:/group"; version 2 has no controllers.
static unsigned quota_of_line(Arena *arena, const char *line, const char *root) {
    const char *controllers = strchr(line, ':');
    const char *group = controllers ? strchr(++controllers, ':') : NULL;
    if (!group || group[1] != '/') {
        return UINT_MAX;
    }
    Str names = {controllers, (size_t)(group - controllers)};
    bool version_2 = names.len == 0;
    if (!version_2 && !strstr(str_format(arena, ",%.*s,", STR_ARG(names)), ",cpu,")) {
        return UINT_MAX;
    }
    const char *mount = version_2 ? root : path_join(arena, root, "cpu");
    unsigned limit = UINT_MAX;
    for (group += 2;; group = path_directory(arena, group)) {
        unsigned quota = quota_in(arena, path_join(arena, mount, group), version_2);
        limit = quota < limit ? quota : limit;
        if (!group[0] || path_is_absolute(group)) {
            return limit;
        }
    }
}

unsigned cgroup_cpu_limit(const char *membership, const char *root) {
    Arena arena = {0};
    unsigned limit = UINT_MAX;
    Str rest = read_small_file(&arena, membership);
    for (Str line; str_next_line(&rest, &line);) {
        unsigned quota = quota_of_line(&arena, str_copy(&arena, line), root);
        limit = quota < limit ? quota : limit;
    }
    arena_free(&arena);
    return limit;
}

static unsigned cpu_count;

static void count_cpus(void) {
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    cpu_count = online > 0 ? (unsigned)online : 1;
#ifdef __linux__
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
        cpu_count = (unsigned)CPU_COUNT(&allowed);
    }
    unsigned quota = cgroup_cpu_limit("/proc/self/cgroup", "/sys/fs/cgroup");
    cpu_count = quota < cpu_count ? quota : cpu_count;
#endif
}

// Counted once, so that arrays sized by it stay large enough if the quota changes.
unsigned os_cpu_count(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    (void)pthread_once(&once, count_cpus);
    return cpu_count;
}
