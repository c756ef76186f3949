#include "base/diag.h"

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
