// NumPy's .npy files, versions 1 to 3, holding one array of booleans, integers or floats; and the
// .npz archives of them.
#ifndef SPVGEN_DEVICE_NPY_H
#define SPVGEN_DEVICE_NPY_H

#include "base/diag.h"
#include "device/array.h"

// Either byte order and either layout give the same array, and booleans become uint8.
// `path` is for the diagnostics. The array is a copy, no larger than `bytes`.
bool npy_parse(Arena *arena, Str bytes, const char *path, Array *array, Diags *diags);
// The same for an archive. Unless `name` is required, an only array serves whatever its name.
bool npz_parse(Arena *arena, Str bytes, const char *path, const char *name, bool is_required,
               Array *array, Diags *diags);
// By the path's extension.
bool npy_read(Arena *arena, const char *path, const char *name, bool is_required, Array *array,
              Diags *diags);

// All of a version 1 file but the array's data, which follows as it is. A type that NumPy
// lacks is saved as unsigned bit patterns.
void npy_print_header(Buf *out, const Array *array);

#endif
