// Where finished work is kept. Only the URL is hashed, since a server decides what it sends.
#ifndef SPVGEN_CACHE_OPTIONS_H
#define SPVGEN_CACHE_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct CacheOptions {
    const char *directory; // NULL for no cache
    uint64_t max_bytes;    // 0 for the default
    bool force_rebuild;
    const char *remote_url; // or NULL; it may hold a secret, so it must not be printed
    bool remote_read_only;
} CacheOptions;

#endif
