#include "variants/names.h"

#include "source/source.h"
#include "variants/bounds.h"

#include <string.h>

enum { MAX_WARNINGS = 10 }; // one slip in an axis repeats in all its variants

// A name that would harm the output here is an error; elsewhere it is a warning.
#if defined(_WIN32)
enum { HOST_IGNORES_CASE = 1, HOST_HAS_DEVICE_NAMES = 1 };
#elif defined(__APPLE__)
enum { HOST_IGNORES_CASE = 1, HOST_HAS_DEVICE_NAMES = 0 };
#else
enum { HOST_IGNORES_CASE = 0, HOST_HAS_DEVICE_NAMES = 0 };
#endif

_Static_assert((int)DATUM_BRIEF_BYTES > (int)VARIANT_MAX_NAME_BYTES,
               "a cut-off name must not pass");

typedef struct Claim {
    const char *name;
    const char *file_name;
    Loc origin;
    bool is_shader;
    bool stands_alone;
    const char *source_path;
    const Parameter *parameters;
    size_t parameter_count;
    const struct Claim *earlier; // of the same name
} Claim;

static const char *unusable_because(Str name) {
    if (name.len == 0) {
        return "it is empty";
    }
    for (size_t i = 0; i < name.len; i++) {
        unsigned char c = (unsigned char)name.ptr[i];
        if (c == '/' || c == '\\') {
            return "it holds a path separator, and all files go directly into the output directory";
        }
        if (c < ' ' || c == 0x7F) {
            return "it holds a control character";
        }
        if (strchr("<>:\"|?*", c)) {
            return "a portable file name cannot hold any of < > : \" | ? *";
        }
    }
    return name.ptr[0] == '.' ? "it starts with a dot, which would hide its file" : NULL;
}

bool name_check(Str name, Loc origin, Diags *diags) {
    if (name.len > VARIANT_MAX_NAME_BYTES) {
        diag_error(diags, origin, "the variant name '%.*s...' exceeds the limit of %d bytes", 60,
                   name.ptr, VARIANT_MAX_NAME_BYTES);
        return false;
    }
    const char *cause = unusable_because(name);
    if (cause) {
        Buf quoted = {0};
        print_quoted(&quoted, name);
        diag_error(diags, origin, "invalid variant name %.*s: %s", STR_ARG(buf_str(&quoted)),
                   cause);
        buf_free(&quoted);
    }
    return !cause;
}

static bool is_windows_device(Str folded) {
    Str stem = {folded.ptr, strcspn(folded.ptr, ".")};
    if (stem.len == 4 && stem.ptr[3] >= '1' && stem.ptr[3] <= '9') {
        return str_starts_with(stem, "com") || str_starts_with(stem, "lpt");
    }
    return str_is(stem, "con") || str_is(stem, "prn") || str_is(stem, "aux") || str_is(stem, "nul");
}

static bool report_unportable(NameTable *table, bool harms_host, Loc loc, const char *message,
                              Diags *diags) {
    if (harms_host) {
        diag_error(diags, loc, "%s", message);
    } else if (table->warnings++ < MAX_WARNINGS) {
        diag_warning(diags, "unportable-name", loc, "%s", message);
    }
    return !harms_host;
}

static const char *describe_origin(Arena *arena, Loc origin) {
    return origin.line > 0 ? str_format(arena, "%s:%u", origin.path, (unsigned)origin.line)
                           : origin.path;
}

// Shaders meet in the registry, and any two files may meet in the output directory.
static const Claim *find_rival(const Claim *claim, const Claim *earlier) {
    while (earlier && !(claim->is_shader && earlier->is_shader) &&
           strcmp(strrchr(claim->file_name, '.'), strrchr(earlier->file_name, '.')) != 0) {
        earlier = earlier->earlier;
    }
    return earlier;
}

// Either may come from a rule or be a file, and then its own place says too little.
static void refuse_named_twice(Arena *arena, const Claim *claim, const Claim *rival, Diags *diags) {
    Diag *diag = diag_error(diags, claim->origin, "duplicate variant name '%s'", claim->name);
    const Claim *both[] = {rival, claim};
    for (size_t i = 0; i < COUNT_OF(both); i++) {
        const char *values =
            parameters_describe_loops(arena, both[i]->parameters, both[i]->parameter_count);
        diag_note(diags, diag, both[i]->origin, "%s from %s%s%s", i == 0 ? "it comes" : "and again",
                  both[i]->source_path, values[0] ? ", with " : "", values);
    }
    if (claim->origin.line > 0 && claim->origin.line == rival->origin.line &&
        claim->origin.column == rival->origin.column) {
        diag_note(diags, diag, NO_LOC,
                  "give the rule a name that tells them apart, such as ${NAME}_${value}");
    }
}

static bool check_portability(NameTable *table, const Claim *claim, Diags *diags) {
    Arena *arena = &table->arena;
    Str folded = source_fold_case(arena, str_from(claim->name));
    if (is_windows_device(folded)) {
        const char *message =
            str_format(arena, "'%s' is the name of a device on Windows, where no file can have it",
                       claim->name);
        return report_unportable(table, HOST_HAS_DEVICE_NAMES, claim->origin, message, diags);
    }
    const Claim *rival = find_rival(claim, map_get(&table->folded, folded));
    map_put(arena, &table->folded, folded, claim);
    if (!rival) {
        return true;
    }
    const char *message =
        str_format(arena,
                   "the names '%s' and '%s' (from %s) differ only in letter "
                   "case, so their files collide on Windows and macOS",
                   claim->name, rival->name, describe_origin(arena, rival->origin));
    return report_unportable(table, HOST_IGNORES_CASE, claim->origin, message, diags);
}

bool name_claim(NameTable *table, const Variant *variant, Diags *diags) {
    Str name = str_from(variant->name);
    Claim *claim = ARENA_NEW(&table->arena, Claim);
    *claim = (Claim){variant->name,
                     variant->file_name,
                     variant->origin,
                     variant->is_shader,
                     variant->source->stands_alone,
                     variant->source->path,
                     variant->parameters,
                     variant->parameter_count,
                     map_get(&table->exact, name)};
    const Claim *rival = find_rival(claim, claim->earlier);
    if (!rival) {
        map_put(&table->arena, &table->exact, name, claim);
        return check_portability(table, claim, diags);
    }
    if (claim->stands_alone || rival->stands_alone) {
        refuse_named_twice(&table->arena, claim, rival, diags);
    } else if (claim->origin.line ==
               0) { // a template without an entry; the item is what needs changing
        diag_error(diags, rival->origin,
                   "duplicate variant name '%s': it is also the stem of %s, which has no entry",
                   claim->name, claim->origin.path);
    } else if (claim->origin.path == rival->origin.path &&
               claim->origin.line == rival->origin.line &&
               claim->origin.column == rival->origin.column) {
        diag_error(diags, claim->origin,
                   "duplicate variant name '%s': two choices of this item give the same suffixes",
                   claim->name);
    } else {
        diag_error(diags, claim->origin, "duplicate variant name '%s': it also comes from %s",
                   claim->name, describe_origin(&table->arena, rival->origin));
    }
    return false;
}
