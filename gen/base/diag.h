// Diagnostics as data. Stages collect them; only the command line prints them.
#ifndef SPVGEN_BASE_DIAG_H
#define SPVGEN_BASE_DIAG_H

#include "base/arena.h"
#include "base/str.h"

// A place in a file that a person wrote. Lines and byte columns count from 1; 0 means unknown.
typedef struct Loc {
    const char *path; // NULL when no file is at fault
    uint32_t line;
    uint32_t column;
} Loc;

typedef enum Severity { SEVERITY_ERROR, SEVERITY_WARNING, SEVERITY_NOTE } Severity;

typedef struct DiagNote {
    Loc loc;
    const char *message; // "included from here", "did you mean 'x'?"
} DiagNote;

typedef struct Diag {
    Severity severity;
    Loc loc;
    const char *message;       // never names the variant, so that equal faults can be merged
    const char *warning_name;  // what -Wno-NAME silences; NULL for errors
    const char *variant;       // the variant being worked on, or NULL
    const char *expanded_line; // what the compiler saw at `loc`, or NULL
    VEC(DiagNote) notes;
} Diag;

// All zeros is an empty list. It owns copies of its strings, and belongs to one thread at a time.
typedef struct Diags {
    Arena arena;
    VEC(Diag *) list;
    size_t error_count;
    const char *variant; // copied into each diagnostic added while it is set
} Diags;

#define NO_LOC ((Loc){0})
#define FILE_LOC(file_path) ((Loc){.path = (file_path)})

Diag *diag_error(Diags *diags, Loc loc, const char *format, ...) PRINTF_LIKE(3, 4);
Diag *diag_verror(Diags *diags, Loc loc, const char *format, va_list arguments) PRINTF_LIKE(3, 0);
// `name` is a string constant.
Diag *diag_warning(Diags *diags, const char *name, Loc loc, const char *format, ...)
    PRINTF_LIKE(4, 5);
// A remark that stands alone and is no fault.
Diag *diag_remark(Diags *diags, Loc loc, const char *format, ...) PRINTF_LIKE(3, 4);
void diag_note(Diags *diags, Diag *diag, Loc loc, const char *format, ...) PRINTF_LIKE(4, 5);

void diags_add_copy(Diags *diags, const Diag *diag);
void diags_append(Diags *diags, const Diags *more);
void diags_free(Diags *diags); // leaves an empty list

// "Did you mean": the known names nearest to a misspelt one.

enum { SUGGEST_MAX = 3 };

// Start with {.wanted = name}, offer every known name, then report.
typedef struct Suggestion {
    Str wanted;
    Str nearest[SUGGEST_MAX]; // equally near, in the order offered
    size_t count;
    size_t distance;
} Suggestion;

void suggest_offer(Suggestion *suggestion, Str candidate);
// Adds the note "did you mean 'a' or 'b'?" if any candidate was near enough.
void suggest_report(const Suggestion *suggestion, Diags *diags, Diag *diag);

// Giving up from a place that cannot return an error, such as the inside of an allocator.
// How the process then ends is up to the program that owns it.

typedef void FatalHandler(const char *message); // must not return

// Call it before any thread starts. Without a handler, fatal() prints the message and aborts.
void fatal_set_handler(FatalHandler *handler);
// `message` is whole lines, ready to print.
_Noreturn void fatal(const char *message);

#endif
