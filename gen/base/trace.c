#include "base/trace.h"

#include "base/json.h"
#include "os/os.h"

#include <stdio.h>
#include <stdlib.h>

static const char *const stage_names[STAGE_COUNT] = {
    "read",     "up-to-date check", "variants", "expand", "cache",   "remote cache", "front end",
    "optimise", "validate",         "repair",   "glslc",  "reflect", "emit",         "write",
};

typedef struct Event {
    Stage stage;
    int worker;
    const char *subject;
    uint64_t start_ns;
    uint64_t duration_ns;
    uint64_t cpu_ns;
} Event;

struct Trace {
    OsMutex *mutex;
    Arena arena;
    VEC(Event) events;
    uint64_t start_ns;
};

Trace *trace_create(void) {
    Trace *trace = heap_resize(NULL, sizeof *trace);
    *trace = (Trace){.mutex = os_mutex_create(), .start_ns = os_clock_ns()};
    return trace;
}

void trace_destroy(Trace *trace) {
    if (trace) {
        os_mutex_destroy(trace->mutex);
        arena_free(&trace->arena);
        free(trace);
    }
}

Span span_begin(Trace *trace) {
    return trace ? (Span){trace, os_clock_ns(), os_thread_cpu_ns(), os_thread_cpu_ns} : (Span){0};
}

Span span_begin_for_all_threads(Trace *trace) {
    return trace ? (Span){trace, os_clock_ns(), os_process_cpu_ns(), os_process_cpu_ns} : (Span){0};
}

void span_end(Span span, Stage stage, int worker, const char *subject) {
    Trace *trace = span.trace;
    if (!trace) {
        return;
    }
    Event event = {.stage = stage,
                   .worker = worker,
                   .start_ns = span.start_ns - trace->start_ns,
                   .duration_ns = os_clock_ns() - span.start_ns,
                   .cpu_ns = span.cpu_clock() - span.start_cpu_ns};
    os_mutex_lock(trace->mutex);
    event.subject = subject ? str_copy(&trace->arena, str_from(subject)) : NULL;
    VEC_PUSH(&trace->arena, &trace->events, event);
    os_mutex_unlock(trace->mutex);
}

static void print_time(Buf *out, const char *label, uint64_t ns, uint64_t whole_ns) {
    buf_printf(out, "%-28s %10.1f ms %5.1f%%", label, (double)ns / 1e6,
               100.0 * (double)ns / (double)(whole_ns + 1));
}

void trace_print_totals(const Trace *trace, Buf *out) {
    uint64_t cpu_ns[STAGE_COUNT] = {0};
    uint64_t longest_ns[STAGE_COUNT] = {0};
    size_t counts[STAGE_COUNT] = {0};
    uint64_t elsewhere = os_process_cpu_ns();
    const uint64_t whole = elsewhere;
    for (size_t i = 0; i < trace->events.count; i++) {
        const Event *event = &trace->events.items[i];
        cpu_ns[event->stage] += event->cpu_ns;
        counts[event->stage]++;
        if (event->cpu_ns > longest_ns[event->stage]) {
            longest_ns[event->stage] = event->cpu_ns;
        }
        elsewhere -= event->cpu_ns < elsewhere ? event->cpu_ns : elsewhere;
    }
    buf_printf(out, "%-28s %13s %6s %7s %12s\n", "stage", "CPU time", "share", "runs", "longest");
    for (size_t stage = 0; stage < STAGE_COUNT; stage++) {
        if (counts[stage] > 0) {
            print_time(out, stage_names[stage], cpu_ns[stage], whole);
            buf_printf(out, " %7zu %9.1f ms\n", counts[stage], (double)longest_ns[stage] / 1e6);
        }
    }
    uint64_t compiler = cpu_ns[STAGE_FRONT_END] + cpu_ns[STAGE_OPTIMISE] + cpu_ns[STAGE_VALIDATE] +
                        cpu_ns[STAGE_REPAIR];
    print_time(out, "start-up and the rest", elsewhere, whole);
    print_time(out, "\ntotal                       ", whole, whole);
    print_time(out, "\n  outside the compiler      ", whole - compiler, whole);
    print_time(out, "\n  serial (the main thread)  ", os_thread_cpu_ns(), whole);
    buf_printf(out, "\n%-28s %10.1f ms\n", "wall time",
               (double)(os_clock_ns() - trace->start_ns) / 1e6);
}

static void begin_event(Buf *out, const char *phase, const char *name, int worker) {
    json_next_line(out);
    json_begin_object(out, NULL);
    json_text(out, "ph", phase);
    json_text(out, "name", name);
    json_int(out, "pid", 1);
    json_int(out, "tid", worker + 2);
}

static void add_argument(Buf *out, const char *key, const char *text) {
    json_begin_object(out, "args");
    json_text(out, key, text);
    json_end_object(out);
}

static void print_thread_name(Buf *out, int worker) {
    char name[32];
    snprintf(name, sizeof name, "worker %d", worker);
    begin_event(out, "M", "thread_name", worker);
    add_argument(out, "name", worker == TRACE_MAIN_THREAD ? "main" : name);
    json_end_object(out);
}

void trace_print_timeline(const Trace *trace, Buf *out) {
    json_begin_object(out, NULL);
    json_begin_object(out, "otherData");
    json_int(out, "format", 1);
    json_end_object(out);
    json_begin_list(out, "traceEvents");
    int named = TRACE_MAIN_THREAD;
    print_thread_name(out, named);
    for (size_t i = 0; i < trace->events.count; i++) {
        const Event *event = &trace->events.items[i];
        while (named < event->worker) {
            print_thread_name(out, ++named);
        }
        begin_event(out, "X", stage_names[event->stage], event->worker);
        json_real(out, "ts", "%.3f", (double)event->start_ns / 1e3);
        json_real(out, "dur", "%.3f", (double)event->duration_ns / 1e3);
        if (event->subject) {
            add_argument(out, "subject", event->subject);
        }
        json_end_object(out);
    }
    json_end_list_of_lines(out);
    json_end_object(out);
    buf_add_char(out, '\n');
}
