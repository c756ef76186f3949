// Requests to a child process that stays, and its answers. A request is its size, then its bytes.
// An answer has a mark before those, since whatever else the child prints arrives the same way.
#ifndef SPVGEN_BASE_EXCHANGE_H
#define SPVGEN_BASE_EXCHANGE_H

#include "os/os.h"

// The parent

void exchange_ask(OsChild *child, Str request); // if the child has ended, awaiting tells
// False if the child ended first, or if `gives_up`, which may be NULL, says so while it is silent.
// `answer` is then what it printed.
bool exchange_await(OsChild *child, bool (*gives_up)(void *context), void *context, Arena *arena,
                    Str *answer);

// The child

void exchange_answer(Buf *answer); // which it frees
// Calls `handle` with a Buf for each request on standard input, and ends when that does.
_Noreturn void exchange_serve(void (*handle)(void *request));

#endif
