#include "base/exchange.h"

#include "base/diag.h"

#include <stdio.h>
#include <string.h>

enum {
    POLL_MS = 100,
    STACK_SIZE = 32 << 20, // as a worker's
};

static const Str answer_mark = {"\0spvgen answer\0\0", 16};

void exchange_ask(OsChild *child, Str request) {
    uint64_t size = request.len;
    (void)(os_child_write(child, (Str){(const char *)&size, sizeof size}) &&
           os_child_write(child, request));
}

bool exchange_await(OsChild *child, bool (*gives_up)(void *context), void *context, Arena *arena,
                    Str *answer) {
    Buf received = {0};
    bool is_whole = false;
    while (!is_whole) {
        if (!os_child_wait(child, POLL_MS)) {
            if (gives_up && gives_up(context)) {
                break;
            }
            continue;
        }
        if (!os_child_read(child, &received)) {
            break;
        }
        uint64_t size = 0;
        size_t mark = str_find(buf_str(&received), answer_mark);
        size_t start = mark + answer_mark.len + sizeof size;
        if (mark != STR_NOT_FOUND && received.len >= start) {
            memcpy(&size, received.data + start - sizeof size, sizeof size);
            is_whole = received.len - start >= size;
            *answer = (Str){received.data + start, (size_t)size};
        }
    }
    *answer = is_whole ? *answer : buf_str(&received);
    answer->ptr = str_copy(arena, *answer);
    buf_free(&received);
    return is_whole;
}

void exchange_answer(Buf *answer) {
    uint64_t size = answer->len;
    (void)fwrite(answer_mark.ptr, 1, answer_mark.len, stdout);
    (void)fwrite(&size, sizeof size, 1, stdout);
    (void)fwrite(answer->data, 1, answer->len, stdout);
    (void)fflush(stdout);
    buf_free(answer);
}

// The work is on another thread, so that a parent's end is seen in the midst of it too.
void exchange_serve(void (*handle)(void *request)) {
    Buf request = {0};
    OsThread *working = NULL;
    for (uint64_t size; fread(&size, sizeof size, 1, stdin) == 1;) {
        if (working) {
            os_thread_join(working);
        }
        request.len = 0;
        request.len = fread(buf_reserve(&request, (size_t)size), 1, (size_t)size, stdin);
        working = os_thread_start(handle, &request, STACK_SIZE);
        if (!working) {
            handle(&request);
        }
    }
    fatal("");
}
