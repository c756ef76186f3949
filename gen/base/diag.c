#include "base/diag.h"

#include "base/str.h"

#include <stdio.h>
#include <stdlib.h>

static const char *own_text(Diags *diags, const char *text) {
    return text ? str_copy(&diags->arena, str_from(text)) : NULL;
}

static Loc own_loc(Diags *diags, Loc loc) {
    loc.path = own_text(diags, loc.path);
    return loc;
}

static Diag *add(Diags *diags, Severity severity, Loc loc, const char *owned_message) {
    Diag *diag = ARENA_NEW(&diags->arena, Diag);
    diag->severity = severity;
    diag->loc = own_loc(diags, loc);
    diag->message = owned_message;
    diag->variant = own_text(diags, diags->variant);
    VEC_PUSH(&diags->arena, &diags->list, diag);
    diags->error_count += severity == SEVERITY_ERROR;
    return diag;
}

Diag *diag_verror(Diags *diags, Loc loc, const char *format, va_list arguments) {
    return add(diags, SEVERITY_ERROR, loc, str_vformat(&diags->arena, format, arguments));
}

Diag *diag_error(Diags *diags, Loc loc, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    Diag *diag = diag_verror(diags, loc, format, arguments);
    va_end(arguments);
    return diag;
}

Diag *diag_warning(Diags *diags, const char *name, Loc loc, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    Diag *diag = add(diags, SEVERITY_WARNING, loc, str_vformat(&diags->arena, format, arguments));
    va_end(arguments);
    diag->warning_name = name;
    return diag;
}

Diag *diag_remark(Diags *diags, Loc loc, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    Diag *diag = add(diags, SEVERITY_NOTE, loc, str_vformat(&diags->arena, format, arguments));
    va_end(arguments);
    return diag;
}

void diag_note(Diags *diags, Diag *diag, Loc loc, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    DiagNote note = {own_loc(diags, loc), str_vformat(&diags->arena, format, arguments)};
    va_end(arguments);
    VEC_PUSH(&diags->arena, &diag->notes, note);
}

void diags_add_copy(Diags *diags, const Diag *diag) {
    Diag *copy = add(diags, diag->severity, diag->loc, own_text(diags, diag->message));
    copy->warning_name = own_text(diags, diag->warning_name);
    copy->expanded_line = own_text(diags, diag->expanded_line);
    if (diag->variant) {
        copy->variant = own_text(diags, diag->variant);
    }
    for (size_t i = 0; i < diag->notes.count; i++) {
        diag_note(diags, copy, diag->notes.items[i].loc, "%s", diag->notes.items[i].message);
    }
}

void diags_append(Diags *diags, const Diags *more) {
    for (size_t i = 0; i < more->list.count; i++) {
        diags_add_copy(diags, more->list.items[i]);
    }
}

void diags_free(Diags *diags) {
    arena_free(&diags->arena);
    *diags = (Diags){0};
}

// "Did you mean": the known names nearest to a misspelt one.

enum { LONGEST_NAME = 255 };

static bool same_letter(char a, char b) {
    bool is_letter = (a | 0x20) >= 'a' && (a | 0x20) <= 'z';
    return a == b || (is_letter && (a ^ b) == 0x20);
}

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

// Insertions, deletions, replacements and swaps of neighbours; letter case is free.
static size_t edit_distance(Str a, Str b) {
    size_t rows[3][LONGEST_NAME + 1];
    for (size_t j = 0; j <= b.len; j++) {
        rows[0][j] = j;
    }
    for (size_t i = 1; i <= a.len; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i - 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= b.len; j++) {
            size_t replaced = above[j - 1] + !same_letter(a.ptr[i - 1], b.ptr[j - 1]);
            row[j] = smaller(replaced, smaller(above[j], row[j - 1]) + 1);
            if (i > 1 && j > 1 && same_letter(a.ptr[i - 1], b.ptr[j - 2]) &&
                same_letter(a.ptr[i - 2], b.ptr[j - 1])) {
                row[j] = smaller(row[j], rows[(i - 2) % 3][j - 2] + 1);
            }
        }
    }
    return rows[a.len % 3][b.len];
}

void suggest_offer(Suggestion *suggestion, Str candidate) {
    Str wanted = suggestion->wanted;
    size_t allowed = suggestion->count > 0 ? suggestion->distance : (wanted.len + 1) / 3;
    if (wanted.len > LONGEST_NAME || candidate.len > LONGEST_NAME ||
        wanted.len > candidate.len + allowed || candidate.len > wanted.len + allowed ||
        str_equal(wanted, candidate)) {
        return;
    }
    size_t distance = edit_distance(wanted, candidate);
    if (distance > allowed) {
        return;
    }
    if (distance < allowed) {
        suggestion->count = 0;
    }
    suggestion->distance = distance;
    for (size_t i = 0; i < suggestion->count; i++) {
        if (str_equal(suggestion->nearest[i], candidate)) {
            return;
        }
    }
    if (suggestion->count < SUGGEST_MAX) {
        suggestion->nearest[suggestion->count++] = candidate;
    }
}

void suggest_report(const Suggestion *suggestion, Diags *diags, Diag *diag) {
    Buf names = {0};
    for (size_t i = 0; i < suggestion->count; i++) {
        const char *separator = i == 0 ? "" : i + 1 < suggestion->count ? ", " : " or ";
        buf_printf(&names, "%s'%.*s'", separator, STR_ARG(suggestion->nearest[i]));
    }
    if (suggestion->count > 0) {
        diag_note(diags, diag, NO_LOC, "did you mean %.*s?", STR_ARG(buf_str(&names)));
    }
    buf_free(&names);
}

// Giving up from a place that cannot return an error, such as the inside of an allocator.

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
