// What the fuzz targets share.
#ifndef SPVGEN_TESTS_FUZZ_H
#define SPVGEN_TESTS_FUZZ_H

#include "base/diag.h"

#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// Unlike assert(), this stays in a release build.
#define REQUIRE(condition) require((condition), #condition, __FILE__, __LINE__)

static inline void require(bool holds, const char *condition, const char *file, int line) {
    if (!holds) {
        (void)fprintf(stderr, "%s:%d: does not hold: %s\n", file, line, condition);
        abort();
    }
}

static inline Str input_str(const uint8_t *data, size_t size) {
    return (Str){(const char *)data, size};
}

static inline size_t count_lines(Str text) {
    size_t count = 0;
    for (Str line; str_next_line(&text, &line);) {
        count++;
    }
    return count;
}

// A stage fails exactly when it reports an error, and each report points into the input.
static inline void require_explained(bool succeeded, const Diags *diags, size_t line_count) {
    REQUIRE(succeeded == (diags->error_count == 0));
    for (size_t i = 0; i < diags->list.count; i++) {
        const Diag *diag = diags->list.items[i];
        REQUIRE(diag->message[0] != '\0');
        REQUIRE(diag->loc.path != NULL);
        REQUIRE(diag->loc.line <= line_count + 1);
    }
}

#endif
