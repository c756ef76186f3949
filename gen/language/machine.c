// Errors, limits and the memory of an evaluation.
#include "language/machine.h"

#include <string.h>

enum {
    MAX_CALL_NOTES = 8,
    STEPS_PER_EXCEPTION = 1000, // its message may come with a search for similar names
    ALLOCATION_OVERHEAD = 16,   // so that the memory limit also bounds the number of allocations
};

bool machine_try(Machine *m, void (*work)(Machine *m, void *context), void *context) {
    globals_prepare(m);
    if (setjmp(m->on_error) != 0) {
        return false;
    }
    work(m, context);
    return true;
}

void machine_free(Machine *m) {
    if (m->environment->steps_taken != NULL) {
        *m->environment->steps_taken += m->steps;
    }
    buf_free(&m->text);
    buf_free(&m->output);
    buf_free(&m->output_lines);
    buf_free(&m->printed);
}

const char *machine_subject(const Machine *m) {
    return position_file(m->at) != 0 ? "the prelude" : m->program->subject;
}

static Loc locate(const Machine *m, uint32_t at) {
    return program_locate(m->globals[position_file(at)].program, at);
}

// The innermost calls and the outermost, with a recursive call named once.
static void note_calls(const Machine *m, const CallSite *innermost, Diag *diag) {
    unsigned notes = 0;
    const CallSite *noted = NULL;
    for (const CallSite *site = innermost; site != NULL; site = site->caller) {
        bool repeats = noted != NULL && noted->at == site->at;
        if (!repeats && (notes < MAX_CALL_NOTES || site->caller == NULL)) {
            diag_note(m->diags, diag, locate(m, site->at), "in %.*s(), called from here",
                      STR_ARG(site->function));
            noted = site;
            notes++;
        }
    }
}

static _Noreturn void report(Machine *m, const Exception *error) {
    Diag *diag = diag_error(m->diags, locate(m, error->at), "%s", error->message);
    suggest_report(&error->similar, m->diags, diag);
    note_calls(m, error->call_site, diag);
    longjmp(m->on_error, 1);
}

static Exception describe(Machine *m, const Suggestion *similar, const char *format,
                          va_list arguments) PRINTF_LIKE(3, 0);

static Exception describe(Machine *m, const Suggestion *similar, const char *format,
                          va_list arguments) {
    const char *message = str_vformat(m->scratch, format, arguments);
    return (Exception){
        .text = str_from(message),
        .message = message,
        .at = m->at,
        .call_site = m->call_site,
        .similar = similar != NULL ? *similar : (Suggestion){.count = 0},
    };
}

void machine_fail(Machine *m, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    Exception error = describe(m, NULL, format, arguments);
    va_end(arguments);
    report(m, &error);
}

void machine_fail_near(Machine *m, const Suggestion *similar, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    Exception error = describe(m, similar, format, arguments);
    va_end(arguments);
    report(m, &error);
}

void machine_raise(Machine *m, ExceptionType type, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    Exception exception = describe(m, NULL, format, arguments);
    va_end(arguments);
    exception.type = type;
    machine_throw_here(m, exception);
}

void machine_raise_near(Machine *m, ExceptionType type, const Suggestion *similar,
                        const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    Exception exception = describe(m, similar, format, arguments);
    va_end(arguments);
    exception.type = type;
    machine_throw_here(m, exception);
}

// Call sites live on the C stack, which the jump to a handler unwinds.
static const CallSite *copy_call_sites(Machine *m) {
    size_t count = m->call_site != NULL ? m->call_site->depth : 0;
    CallSite *copies = machine_alloc(m, count, sizeof *copies);
    const CallSite *site = m->call_site;
    for (size_t i = 0; i < count; i++, site = site->caller) {
        copies[i] = *site;
        copies[i].caller = i + 1 < count ? &copies[i + 1] : NULL;
    }
    return count > 0 ? copies : NULL;
}

void machine_throw_here(Machine *m, Exception exception) {
    exception.at = m->at;
    exception.call_site = m->call_site;
    if (m->handler == NULL || exception.type == NOT_SUPPORTED) {
        report(m, &exception);
    }
    machine_spend(m, STEPS_PER_EXCEPTION);
    machine_reserve(m, strlen(exception.message));
    Exception *kept = machine_alloc(m, 1, sizeof *kept);
    *kept = exception;
    kept->call_site = copy_call_sites(m);
    machine_throw(m, kept);
}

void machine_throw(Machine *m, const Exception *exception) {
    // Out of an iterator, Python's StopIteration ends the loop or becomes another error.
    if (m->handler == NULL ||
        (exception->type == STOP_ITERATION && m->iterators > m->handler->iterators)) {
        report(m, exception);
    }
    m->thrown = exception;
    longjmp(m->handler->resume, 1);
}

void machine_fail_limit(Machine *m, const char *name, int limit, const char *unit) {
    machine_fail(m, "%s exceeds the %s limit of %d %s", machine_subject(m), name, limit, unit);
}

void machine_fail_overflow(Machine *m) {
    machine_fail(m, "integer overflow: the result exceeds the limit of 64 signed bits");
}

void machine_reserve(Machine *m, size_t size) {
    m->allocated += size + ALLOCATION_OVERHEAD;
    if (m->allocated > LANGUAGE_MIB(LANGUAGE_MAX_MEMORY_MIB)) {
        m->steps += LANGUAGE_MAX_STEPS; // it was as slow as that, for a caller that counts the cost
        machine_fail_limit(m, "memory", LANGUAGE_MAX_MEMORY_MIB, "MiB");
    }
}

void *machine_alloc(Machine *m, size_t count, size_t item_size) {
    machine_reserve(m, count * item_size);
    return arena_alloc_array(m->scratch, count, item_size);
}

void machine_enter_value(Machine *m) {
    if (++m->value_nesting > LANGUAGE_MAX_VALUE_NESTING) {
        machine_fail_limit(m, "value nesting", LANGUAGE_MAX_VALUE_NESTING,
                           "levels; does a list or dict contain itself?");
    }
}

void machine_leave_value(Machine *m) {
    m->value_nesting--;
}

void machine_check_string(Machine *m, uint64_t size) {
    if (size > LANGUAGE_MIB(LANGUAGE_MAX_STRING_MIB)) {
        machine_fail_limit(m, "string size", LANGUAGE_MAX_STRING_MIB, "MiB");
    }
}

void text_add(Machine *m, Str s) {
    machine_check_string(m, m->text.len + s.len);
    machine_spend(m, 1 + s.len / 64);
    buf_add(&m->text, s);
}

void text_add_c(Machine *m, const char *text) {
    text_add(m, str_from(text));
}

void text_add_repeated(Machine *m, Str s, int64_t count) {
    if (count <= 0 || s.len == 0) {
        return;
    }
    machine_check_string(m, (uint64_t)count);
    machine_check_string(m, m->text.len + (uint64_t)count * s.len);
    for (int64_t i = 0; i < count; i++) {
        text_add(m, s);
    }
}

Str text_since(const Machine *m, size_t start) {
    return m->text.len > start ? (Str){m->text.data + start, m->text.len - start} : STR("");
}

Value text_take(Machine *m, size_t start) {
    Str text = text_since(m, start);
    char *copy = machine_alloc(m, text.len, 1);
    memcpy(copy, text.ptr, text.len);
    m->text.len = start;
    return value_string((Str){copy, text.len});
}
