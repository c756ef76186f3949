// The functions and tables that map dtypes to GLSL and declare resources.
#ifndef SPVGEN_TEMPLATE_SHADER_H
#define SPVGEN_TEMPLATE_SHADER_H

#include "language/builtins.h"
#include "template/template.h"

typedef struct Dtype {
    const char *name;
    const char *image_format;
    const char *prefix;               // of vec4, image3D and sampler3D
    const char *scalar;               // in a buffer
    const char *vector;               // in a buffer, without its size
    const char *storage_extension;    // or NULL
    const char *arithmetic_extension; // or NULL
    double rank;                      // for get_higher_precision_dtype()
} Dtype;

typedef enum Storage { STORAGE_BUFFER, STORAGE_TEXTURE3D, STORAGE_TEXTURE2D } Storage;

extern const Builtin shader_layout_functions[];

// dtypes.c
const Dtype *dtype_find(Machine *m, Str name); // NULL if there is none
const List *dtype_names(Machine *m);

// shader_types.c
const Dtype *argument_dtype(Machine *m, const Call *call, size_t index);
Storage argument_storage(Machine *m, const Call *call, size_t index);
void shader_add_buffer_type(Machine *m, const Call *call, size_t dtype_index, Value size);
// Appends `pattern` to the machine's text, with the next of `values` printed for each '@'.
void text_add_pattern(Machine *m, const char *pattern, const Value *values);

static inline Value value_c_string(const char *text) {
    return value_string(str_from(text));
}

#endif
