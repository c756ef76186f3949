// Giving up from a place that cannot return an error, such as the inside of an allocator.
// How the process then ends is up to the program that owns it.
#ifndef SPVGEN_BASE_FATAL_H
#define SPVGEN_BASE_FATAL_H

typedef void FatalHandler(const char *message); // must not return

// Call it before any thread starts. Without a handler, fatal() prints the message and aborts.
void fatal_set_handler(FatalHandler *handler);
// `message` is whole lines, ready to print.
_Noreturn void fatal(const char *message);

#endif
