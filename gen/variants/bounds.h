// Limits on variant files, project files and selections. Each is far above real use, and low enough
// that a file past it is refused within seconds.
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
    FILE_NAME_MAX_BYTES = 255,
    OUTPUT_PATH_MAX_BYTES = 1024,     // below the output directory
    RULES_MAX_COMBINATIONS = 1000000, // tried by all rules, whether `where` keeps them or not
    RULES_MAX_STEPS = 50000000,       // of the interpreter, summed over all expressions
    RULES_MAX_VALUES_MIB = 256,       // of the values that are in use at one time
    RULES_MAX_NAMES = 1000,           // in one `let` or `for`; they are sought one by one
    RULES_MAX_LOOPS = 64,             // in one `for`; each is a level of recursion
    SELECTION_MAX_GLOBS = 2000,       // each is tried on every variant
    SELECTION_MAX_ERRORS = 10,        // each searches all the names for neighbours
};

#endif
