// The NAME=VALUE words of a command line or a case, and the numbers and arrays that they stand for.
#ifndef SPVGEN_DEVICE_VALUES_H
#define SPVGEN_DEVICE_VALUES_H

#include "base/map.h"
#include "device/array.h"
#include "variants/variants.h"

typedef struct Setting {
    const char *name;   // "" where a flag may leave it out
    spvgen_scalar type; // from NAME:TYPE=VALUE, or SPVGEN_SCALAR_NONE
    const char *value;
    Loc loc;            // where a file gave it
    const Array *array; // stands in for `value` if it is not NULL
} Setting;
typedef VEC(Setting) Settings;

// Whether a word starts with NAME= or NAME:TYPE=, which a path such as ./a=b does not.
bool is_setting(const char *word);
// Any other word becomes a value without a name. False after an error.
bool setting_parse(Arena *arena, const char *word, Setting *setting, Diags *diags);
const Setting *settings_find(const Settings *settings, Str name); // the last of that name, or NULL
bool text_mentions(const char *text, const char *name);           // as a term of an expression

// Gives `loc` to the diagnostics from index `first` on that have no place.
void diags_place_from(Diags *diags, size_t first, Loc loc);

// Takes the text before the next `separator`. False after the last field; "" has one field.
bool take_field(Str *rest, char separator, Str *field);

typedef struct Values {
    Arena *arena;
    Diags *diags;
    Settings settings;
    uint64_t seed;
    const Variant *variant; // its parameters may stand in expressions too
    Map made;               // so that variants share their arrays
    StringList files;       // those that arrays were read from
} Values;

// Errors start with `subject`, such as a name or a flag.
bool values_number(Values *values, const char *subject, Str expression, Number *number);
// Expressions between commas, each rounded up.
bool values_shape(Values *values, const char *subject, Str text, Shape *shape);
// A file keeps its own type if `scalar` is SPVGEN_SCALAR_NONE. `implied` serves a generator that
// names no shape, and may be NULL. Equal requests for a large array give the same address.
const Array *values_array(Values *values, const Setting *setting, spvgen_scalar scalar,
                          const Shape *implied);
bool value_is_file(const char *value);

#endif
