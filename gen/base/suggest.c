#include "base/suggest.h"

#include "base/buf.h"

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
