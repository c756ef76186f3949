// A client of make's jobserver: a pipe that holds one byte for each job that may start.
#include "os/posix/posix.h"

#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>

static int token_source = -1;
static int token_sink = -1;
static atomic_int held[UCHAR_MAX + 1]; // by the token's value, since make wants the same bytes back
static pid_t owner;                    // a child between fork() and exec() holds no tokens
static atomic_bool is_ending;
static atomic_int moves_under_way; // of a token between the pipe and `held`

// make advertises descriptors that it has closed, and their numbers may be in other use by now.
static bool is_pipe(long descriptor) {
    struct stat status;
    return descriptor >= 0 && descriptor <= INT_MAX && fstat((int)descriptor, &status) == 0 &&
           S_ISFIFO(status.st_mode);
}

static void connect_to_descriptors(const char *pair) {
    char *rest;
    long source = strtol(pair, &rest, 10);
    long sink = *rest == ',' ? strtol(rest + 1, NULL, 10) : -1;
    if (!is_pipe(source) || !is_pipe(sink)) {
        return;
    }
    // Opening the pipe anew gives reads that never block, without changing that for make.
    char path[40];
    (void)snprintf(path, sizeof path, "/proc/self/fd/%ld", source);
    int own = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    token_source = own >= 0 ? own : (int)source;
    token_sink = (int)sink;
}

static void connect_to_fifo(const char *path) {
    int descriptor = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    if (is_pipe(descriptor)) {
        token_source = token_sink = descriptor;
    } else if (descriptor >= 0) {
        (void)close(descriptor);
    }
}

void posix_jobserver_connect(void) {
    Str address = os_jobserver_address();
    owner = getpid();
    if (str_starts_with(address, "fifo:")) {
        Arena arena = {0};
        connect_to_fifo(str_copy(&arena, str_skip(address, strlen("fifo:"))));
        arena_free(&arena);
    } else if (address.len > 0) {
        connect_to_descriptors(address.ptr);
    }
}

// A token on its way is neither in the pipe nor in `held`. No signal handler may run on this thread
// meanwhile, and one on another thread waits.
static void begin_move(sigset_t *earlier_mask) {
    sigset_t all;
    (void)sigfillset(&all);
    (void)pthread_sigmask(SIG_BLOCK, &all, earlier_mask);
    moves_under_way++;
}

static void end_move(const sigset_t *earlier_mask) {
    moves_under_way--;
    (void)pthread_sigmask(SIG_SETMASK, earlier_mask, NULL);
}

bool os_job_token_acquire(unsigned timeout_ms, int *token) {
    *token = -1;
    if (token_source < 0) {
        return true;
    }
    if (poll(&(struct pollfd){.fd = token_source, .events = POLLIN}, 1, (int)timeout_ms) <= 0) {
        return false;
    }
    sigset_t mask;
    unsigned char byte;
    begin_move(&mask);
    if (!is_ending && read(token_source, &byte, 1) == 1) {
        held[byte]++;
        *token = byte;
    }
    end_move(&mask);
    return *token >= 0;
}

void os_job_token_release(int token) {
    if (token < 0) {
        return;
    }
    sigset_t mask;
    unsigned char byte = (unsigned char)token;
    begin_move(&mask);
    if (held[byte]-- > 0) {
        ssize_t unchecked = write(token_sink, &byte, 1);
        (void)unchecked;
    }
    end_move(&mask);
}

static void await_moves(void) {
    enum { PATIENCE_MS = 100 }; // without /proc, a read may block
    for (int waited = 0; moves_under_way > 0 && waited < PATIENCE_MS; waited++) {
        (void)poll(NULL, 0, 1);
    }
}

void posix_jobserver_return_all(void) {
    if (token_source < 0 || getpid() != owner) {
        return;
    }
    is_ending = true;
    await_moves();
    for (int token = 0; token <= UCHAR_MAX; token++) {
        while (held[token] > 0) {
            os_job_token_release(token);
        }
    }
    await_moves();
}
