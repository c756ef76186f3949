// Where a run's time goes, for --stats and --trace.
#ifndef SPVGEN_BASE_TRACE_H
#define SPVGEN_BASE_TRACE_H

#include "base/str.h"

typedef enum Stage {
    STAGE_READ,
    STAGE_UP_TO_DATE,
    STAGE_VARIANTS,
    STAGE_EXPAND,
    STAGE_CACHE,
    STAGE_REMOTE_CACHE,
    STAGE_FRONT_END,
    STAGE_OPTIMISE,
    STAGE_VALIDATE,
    STAGE_REPAIR,
    STAGE_GLSLC,
    STAGE_REFLECT,
    STAGE_EMIT,
    STAGE_WRITE,
    STAGE_COUNT,
} Stage;

typedef struct Trace Trace;

// The time at which a piece of work began.
typedef struct Span {
    Trace *trace;
    uint64_t start_ns;
    uint64_t start_cpu_ns;
    uint64_t (*cpu_clock)(void);
} Span;

enum { TRACE_MAIN_THREAD = -1 };

Trace *trace_create(void);
void trace_destroy(Trace *trace);

// Thread-safe, and free when `trace` is NULL. `subject` may be NULL.
Span span_begin(Trace *trace);
// For a step of the main thread that starts workers which have no spans of their own.
Span span_begin_for_all_threads(Trace *trace);
void span_end(Span span, Stage stage, int worker, const char *subject);

// Call these on the main thread.
void trace_print_totals(const Trace *trace, Buf *out);
void trace_print_timeline(const Trace *trace, Buf *out); // JSON that Perfetto opens

#endif
