// Results that are kept by the hash of what made them: in memory, and behind that in the cache.
#ifndef SPVGEN_WORKSPACE_RESULTS_H
#define SPVGEN_WORKSPACE_RESULTS_H

#include "base/record.h"
#include "compile/toolchain.h"

typedef struct Results Results;

Results *results_create(unsigned workers);
void results_destroy(Results *results);
// Frees all that has not been found or kept since the last call.
void results_sweep(Results *results);
// What is kept between these two calls is never found, and the second frees it.
void results_begin_trial(Results *results);
void results_end_trial(Results *results);

// The rest is thread-safe. A reader's bytes last until the sweep after next.

bool results_find(Results *results, Toolchain *toolchain, unsigned worker, Hash key,
                  RecordReader *reader);
// A record to add the result to.
Buf results_begin(Toolchain *toolchain);
// Takes the record, and reads it back. With a NULL `key`, it is never found.
RecordReader results_keep(Results *results, Toolchain *toolchain, const Hash *key, Buf *record);

#endif
