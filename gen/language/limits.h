// What a template may use. Each limit is far above real use, and low enough that a runaway
// template is refused promptly and cannot exhaust the C stack.
#ifndef SPVGEN_LANGUAGE_LIMITS_H
#define SPVGEN_LANGUAGE_LIMITS_H

enum {
    // For each template
    LANGUAGE_MAX_LINES = 1000000,
    LANGUAGE_MAX_TOKENS = 1000000, // in statements and substitutions
    LANGUAGE_MAX_NESTING = 100,    // blocks, brackets and prefix operators, together
    LANGUAGE_MAX_CHAIN = 500,      // height of the syntax tree, which a + b + c + ... builds up

    // For each expansion
    LANGUAGE_MAX_STEPS = 10000000,
    LANGUAGE_MAX_RECURSION = 200,     // calls in progress
    LANGUAGE_MAX_DEPTH = 1500,        // calls, blocks, operators and iterators in progress
    LANGUAGE_MAX_VALUE_NESTING = 100, // containers in containers, when printed or compared
    LANGUAGE_MAX_ITEMS = 1000000,     // in one list, tuple, dict or set
    LANGUAGE_MAX_PRECISION = 1000,    // digits asked of a formatted float
    LANGUAGE_MAX_STRING_MIB = 4,
    LANGUAGE_MAX_OUTPUT_MIB = 16, // the expanded text, and separately what print() writes
    LANGUAGE_MAX_MEMORY_MIB = 128,
};

#define LANGUAGE_MIB(count) ((size_t)(count) << 20)

#endif
