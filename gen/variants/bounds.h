// Limits on variant files and selections. Each is far above real use, and low enough that a file
// past it is refused within seconds.
#ifndef SPVGEN_VARIANTS_BOUNDS_H
#define SPVGEN_VARIANTS_BOUNDS_H

enum {
    YAML_MAX_DEPTH = 64,      // values are printed and copied by recursion
    YAML_MAX_NODES = 1000000, // in a file, with aliases written out
    YAML_MAX_TEXT_MIB = 16,   // of scalars in a file, likewise
    YAML_MAX_DIRECTIVES = 64, // libyaml compares each %TAG with all the others
    VARIANTS_MAX_COUNT = 100000,
    VARIANTS_MAX_SETTINGS = 5000000, // parameters and axes, summed over all variants
    VARIANTS_MAX_VALUES_MIB = 256,   // their names and values, likewise; a manifest holds them all
    VARIANT_MAX_NAME_BYTES = 200,    // leaves room for extensions in a 255-byte file name
    SELECTION_MAX_GLOBS = 2000,      // each is tried on every variant
    SELECTION_MAX_ERRORS = 10,       // each searches all the names for neighbours
};

#endif
