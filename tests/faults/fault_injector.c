// Makes system calls fail on cue, as the environment variable FAULT says:
//
//   kill N         the process dies just before its Nth write or rename
//   interrupt N    it gets SIGINT there
//   full N         that write, and all later ones, store half their bytes and find the disk full
//   threads N      only N threads can be started
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for RTLD_NEXT

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static atomic_long calls;

// Counts the call if that fault is the one asked for, and says whether its turn has come.
static bool is_due(const char *fault) {
    const char *request = getenv("FAULT");
    return request && strncmp(request, fault, strlen(fault)) == 0 &&
           calls++ >= strtol(request + strlen(fault), NULL, 10);
}

static void signal_if_due(void) {
    if (is_due("kill")) {
        (void)raise(SIGKILL);
    } else if (is_due("interrupt")) {
        (void)raise(SIGINT);
    }
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved

ssize_t write(int descriptor, const void *bytes, size_t size) {
    bool is_file = descriptor > STDERR_FILENO && lseek(descriptor, 0, SEEK_CUR) >= 0;
    if (is_file) {
        signal_if_due();
    }
    if (is_file && is_due("full")) {
        (void)syscall(SYS_write, descriptor, bytes, size / 2);
        errno = ENOSPC;
        return -1;
    }
    return syscall(SYS_write, descriptor, bytes, size);
}

int rename(const char *from, const char *to) {
    signal_if_due();
    return renameat(AT_FDCWD, from, AT_FDCWD, to);
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                   void *argument) {
    int (*create)(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);
    void *symbol = dlsym(RTLD_NEXT, "pthread_create");
    memcpy(&create, &symbol, sizeof create);
    return is_due("threads") ? EAGAIN : create(thread, attributes, run, argument);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
