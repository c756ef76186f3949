// The NAME=VALUE words of a command line or a case, and the numbers and arrays that they stand for.
#ifndef SPVGEN_DEVICE_VALUES_H
#define SPVGEN_DEVICE_VALUES_H

#include "base/map.h"
#include "device/array.h"
#include "variants/variants.h"

typedef struct Setting {
    const char *name;   // "" where a flag may leave it out
    spvgen_scalar type; // from NAME:TYPE=VALUE, or SPVGEN_SCALAR_NONE
    const char *value;  // NULL for a key or flag that was not given
    Loc loc;            // where a file gave it; paths start at that file's directory
    Loc value_start;
    const char *subject; // what messages call it, if not by its name
    const Array *array;  // what an earlier dispatch wrote; it stands in for `value`, unconverted
    const Datum *datum;  // the value of a loop, likewise
} Setting;
typedef VEC(Setting) Settings;

// Whether a word starts with NAME= or NAME:TYPE=, which a path such as ./a=b does not.
bool is_setting(const char *word);
// Any other word becomes a value without a name. False after an error.
bool setting_parse(Arena *arena, const char *word, Setting *setting, Diags *diags);
const Setting *settings_find(const Settings *settings, Str name); // the last of that name, or NULL
bool text_mentions(const char *text, const char *name);           // as a variable
bool value_is_file(const char *value);
bool value_is_computed(const char *value); // it has a ${...}

// Gives `loc` to the diagnostics from index `first` on that have no place.
void diags_place_from(Diags *diags, size_t first, Loc loc);

// Takes the text before the next `separator` outside parentheses. False after the last field; ""
// has one field.
bool take_field(Str *rest, char separator, Str *field);

// How a ${...} sees the values as the shader gets them, rounded to its types.
typedef struct ShaderValues {
    StringList field_names; // of its buffers, which need no setting of their own
    // False after an error. `array` stays NULL if the shader takes no such thing, and has rank 0
    // for one number.
    bool (*find)(void *context, const char *name, const Array **array);
    void *context;
} ShaderValues;

typedef struct Values {
    Arena *arena;
    Diags *diags;
    Settings settings;
    uint64_t seed;
    const Environment *environment; // the project's
    const Variant *variant;         // its parameters may stand in expressions too
    const Variant *tested;          // or NULL; likewise, where `variant` has none of that name
    ShaderValues shader;
    Settings earlier; // each with the `array` that an earlier dispatch made of its `value`

    Map made;         // so that variants share their arrays
    Map computed;     // the results of ${...}; empty it when a name changes its meaning
    StringList files; // those that arrays were read from
    const struct Evaluation *in_progress;
} Values;

// What a value stands for, once any ${...} in it is evaluated.
typedef enum ValueForm {
    FORM_NUMBERS, // typed out
    FORM_GENERATOR,
    FORM_FILE,
    FORM_COMPUTED,
    FORM_WRITTEN, // by an earlier dispatch
    FORM_FAULTY,  // which has been reported
} ValueForm;

ValueForm values_form(Values *values, const Setting *setting);
// As text, with a computed list between commas. NULL after an error.
const char *values_text(Values *values, const Setting *setting);
bool values_number(Values *values, const Setting *setting, Number *number);
// Expressions between commas, each rounded up.
bool values_shape(Values *values, const Setting *setting, Shape *shape);
// Divides a generator into its shape, which has rank 0 if it names none, and a value without it.
bool values_split_generator(Values *values, const Setting *setting, Shape *shape,
                            const char **shapeless);
// With SPVGEN_SCALAR_NONE, the value keeps its own type. `implied` serves a generator that names no
// shape, and may be NULL. Equal requests for a large array give the same address.
const Array *values_array(Values *values, const Setting *setting, spvgen_scalar scalar,
                          const Shape *implied);

#endif
