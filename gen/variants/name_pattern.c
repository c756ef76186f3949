#include "variants/name_pattern.h"

#include "base/path.h"
#include "base/suggest.h"
#include "source/glob.h"
#include "variants/bounds.h"

#include <pcre2.h>
#include <string.h>

enum { MATCH_STEP_LIMIT = 1000000 }; // for one name, which is short

// Neighbours

// The fewest edits that make `wanted` a part of `name`.
static size_t distance_to_part(Str wanted, const char *name) {
    size_t column[VARIANT_MAX_NAME_BYTES + 1];
    for (size_t i = 0; i <= wanted.len; i++) {
        column[i] = i;
    }
    size_t best = wanted.len;
    for (; *name; name++) {
        size_t diagonal = 0;
        for (size_t i = 1; i <= wanted.len; i++) {
            size_t replaced = diagonal + ((wanted.ptr[i - 1] | 0x20) != (*name | 0x20));
            size_t skipped = (column[i] < column[i - 1] ? column[i] : column[i - 1]) + 1;
            diagonal = column[i];
            column[i] = replaced < skipped ? replaced : skipped;
        }
        best = column[wanted.len] < best ? column[wanted.len] : best;
    }
    return best;
}

// Compares the literal characters of a pattern, or a partial name, with parts of the names.
static void offer_partial_matches(Str pattern, const Variants *variants, Suggestion *suggestion) {
    char letters[VARIANT_MAX_NAME_BYTES];
    Str wanted = {letters, 0};
    for (size_t i = 0; i < pattern.len && wanted.len < sizeof letters; i++) {
        if (!strchr("^$.*+?()[]{}|\\", pattern.ptr[i])) {
            letters[wanted.len++] = pattern.ptr[i];
        }
    }
    size_t nearest = wanted.len / 2;
    for (size_t i = 0; i < variants->count && wanted.len > 0; i++) {
        const Variant *variant = &variants->items[i];
        size_t distance = variant->is_shader ? distance_to_part(wanted, variant->name) : SIZE_MAX;
        if (distance < nearest) {
            nearest = distance;
            suggestion->count = 0;
        }
        if (distance == nearest && suggestion->count < SUGGEST_MAX) {
            suggestion->nearest[suggestion->count++] = str_from(variant->name);
        }
    }
}

void name_suggest_neighbours(Str wanted, const Variants *variants, Diags *diags, Diag *diag) {
    Suggestion suggestion = {.wanted = wanted};
    for (size_t i = 0; i < variants->count; i++) {
        if (variants->items[i].is_shader) {
            suggest_offer(&suggestion, str_from(variants->items[i].name));
        }
    }
    if (suggestion.count == 0) {
        offer_partial_matches(wanted, variants, &suggestion);
    }
    suggest_report(&suggestion, diags, diag);
}

// Matching

static void refuse_pattern(const NamePattern *pattern, const char *verdict, int error,
                           Diags *diags) {
    PCRE2_UCHAR cause[256] = "";
    (void)pcre2_get_error_message(error, cause, sizeof cause);
    Diag *diag = diag_error(diags, pattern->loc, "%s '%.*s' %s: %s", pattern->origin,
                            STR_ARG(pattern->text), verdict, (const char *)cause);
    if (str_starts_with(pattern->text, "*")) {
        diag_note(diags, diag, NO_LOC, "this is no glob: write '.*' for any text");
    }
}

static int mark_glob_matches(Str glob, const Variants *variants, bool *marks) {
    int count = 0;
    for (size_t i = 0; i < variants->count; i++) {
        if (variants->items[i].is_shader &&
            glob_matches_name(glob, str_from(variants->items[i].name))) {
            marks[i] = true;
            count++;
        }
    }
    return count;
}

// Returns how many shaders match, or PCRE2's negative error code.
static int mark_matches(const pcre2_code *code, const Variants *variants, bool *marks) {
    pcre2_match_data *match = pcre2_match_data_create(1, NULL);
    pcre2_match_context *context = pcre2_match_context_create(NULL);
    int count =
        match && context ? pcre2_set_match_limit(context, MATCH_STEP_LIMIT) : PCRE2_ERROR_NOMEMORY;
    for (size_t i = 0; i < variants->count && count >= 0; i++) {
        const Variant *variant = &variants->items[i];
        int result = variant->is_shader ? pcre2_match(code, (PCRE2_SPTR)variant->name,
                                                      PCRE2_ZERO_TERMINATED, 0, 0, match, context)
                                        : PCRE2_ERROR_NOMATCH;
        if (result >= 0) {
            marks[i] = true;
            count++;
        } else if (result != PCRE2_ERROR_NOMATCH) {
            count = result;
        }
    }
    pcre2_match_context_free(context);
    pcre2_match_data_free(match);
    return count;
}

static void note_source_of_that_name(Str wanted, const Variants *variants, Diags *diags,
                                     Diag *diag) {
    for (size_t i = 0; i < variants->count; i++) {
        const SourceFile *source = variants->items[i].source;
        const char *file = path_file_name(source->path);
        if (str_is(wanted, file) || (source->stem && str_is(wanted, source->stem))) {
            diag_note(diags, diag, NO_LOC, "to choose by file, write --source %s", file);
            return;
        }
    }
}

bool name_pattern_mark(const NamePattern *pattern, const Variants *variants, bool *marks,
                       Diags *diags) {
    int count = 0;
    if (pattern->syntax == PATTERN_GLOB) {
        count = mark_glob_matches(pattern->text, variants, marks);
    } else {
        int error = 0;
        PCRE2_SIZE offset = 0;
        pcre2_code *code = pcre2_compile((PCRE2_SPTR)pattern->text.ptr, pattern->text.len,
                                         PCRE2_UTF, &error, &offset, NULL);
        if (!code) {
            refuse_pattern(pattern, "is not a valid regular expression", error, diags);
            return false;
        }
        count = mark_matches(code, variants, marks);
        pcre2_code_free(code);
    }
    if (count < 0) {
        refuse_pattern(pattern, "cannot be matched", count, diags);
    } else if (count == 0) {
        Diag *diag = diag_error(diags, pattern->loc, "%s '%.*s' matches no shader", pattern->origin,
                                STR_ARG(pattern->text));
        name_suggest_neighbours(pattern->text, variants, diags, diag);
        note_source_of_that_name(pattern->text, variants, diags, diag);
    }
    return count > 0;
}
