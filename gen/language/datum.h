// The values that a variant file can hold, and how the format prints them.
#ifndef SPVGEN_LANGUAGE_DATUM_H
#define SPVGEN_LANGUAGE_DATUM_H

#include "base/diag.h"
#include "base/str.h"

typedef enum DatumKind {
    DATUM_NULL,
    DATUM_BOOL,
    DATUM_INT,
    DATUM_FLOAT,
    DATUM_STRING,
    DATUM_LIST,
    DATUM_TUPLE,
    DATUM_DICT,
} DatumKind;

// Immutable, and free of cycles.
typedef struct Datum {
    DatumKind kind;
    bool is_macro_text; // a string from -D, which is false if it spells 0, false, off or no
    bool is_whole;      // a float that stands for an integer past INT64_MAX, which JSON keeps exact
    union {
        bool boolean;
        int64_t integer;
        struct {
            double real;
            uint64_t whole;
        };
        Str string;
        struct {
            const struct Datum *items; // a dict alternates keys and values
            size_t count;              // of `items`, so twice a dict's length
        } list;
    };
} Datum;

enum { DATUM_BRIEF_BYTES = 256 };

size_t datum_size(const Datum *datum);  // roughly, in bytes when printed
bool datum_is_true(const Datum *datum); // as Python's bool(), but for macro text
bool datum_is_string(const Datum *datum, const char *text);
Datum datum_unsigned(uint64_t number);
const Datum *datum_member(const Datum *dict, const char *key); // NULL if it is absent or no dict

void datum_print(Buf *out, const Datum *datum);   // as Python's str()
Str datum_text(Arena *arena, const Datum *datum); // the same, NUL-terminated
// Likewise, but cut off after DATUM_BRIEF_BYTES: for names and messages.
Str datum_brief(Arena *arena, const Datum *datum);
// What JSON cannot hold (inf, nan, a key that is no string) becomes a string, as printed.
void datum_print_json(Buf *out, const Datum *datum);
// Returns why the text is not JSON, with the place in `fault`, or NULL. Nothing points into `text`.
const char *datum_parse_json(Arena *arena, const char *path, Str text, Datum *datum, Loc *fault);
void print_float(Buf *out, double value); // as Python's repr()
void print_quoted(Buf *out, Str text);    // as Python's repr()

#endif
