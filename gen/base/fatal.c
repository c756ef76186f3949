#include "base/fatal.h"

#include <stdio.h>
#include <stdlib.h>

static FatalHandler *current_handler;

void fatal_set_handler(FatalHandler *handler) {
    current_handler = handler;
}

void fatal(const char *message) {
    if (current_handler) {
        current_handler(message);
    }
    (void)fputs(message, stderr);
    abort();
}
