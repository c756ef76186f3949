// Named test cases, from the .cases files beside the shaders. docs/verify/testing-shaders.md
// describes them.
#ifndef SPVGEN_DEVICE_CASES_H
#define SPVGEN_DEVICE_CASES_H

#include "device/launch.h"
#include "variants/run_inputs.h"

#define CASES_EXTENSION ".cases"

// One dispatch of a case.
typedef struct CaseStep {
    Loc loc;
    const Formula *variant; // NULL for the variant under test
    Settings values;
    Settings expectations;
    Setting size;
    bool size_counts_groups;
    Setting workgroup;
    // How a program had arranged its memory, which only the simulator can imitate.
    Settings unwritten, places;
    Setting robustness;
} CaseStep;

typedef struct VariantGlob {
    const char *text;
    Loc loc;
} VariantGlob;

// The keys that hold one number. A loop of that name stands in for one that is left out.
typedef enum CaseNumber {
    CASE_RTOL,
    CASE_ATOL,
    CASE_SEED,
    CASE_SUBGROUP_SIZE,
    CASE_STRICT_RACES,
    CASE_NUMBERS
} CaseNumber;

typedef struct Case {
    const char *name; // the file's stem, a slash, and the case's own name
    Loc loc;
    VEC(VariantGlob) variants; // those to test
    Assignments loops;
    StringList formulas; // the texts of those, and of the steps' variants
    Settings values;     // for every step
    Setting numbers[CASE_NUMBERS];
    VEC(CaseStep) steps;
    bool expects; // something of what the variants write
} Case;
typedef VEC(Case) Cases;

// Adds the cases of one file.
bool cases_parse(Arena *arena, const char *path, Str text, Cases *cases, Diags *diags);

// By its name. One with a near miss of that, such as NAME.cases.txt, must also read like one.
bool is_file_of_cases(const char *path);
// Reads the files of cases beside the sources that were read, those below the project file, and
// the named ones. It allocates and reports as the walker of `inputs` does.
bool cases_load(RunInputs *inputs, StringList named_files, Cases *cases);

// Each reads a key once its text is known, and reports what it cannot read.
bool seed_parse(const char *text, uint64_t *seed, Loc loc, Diags *diags);
bool subgroup_size_parse(const char *subject, const char *text, uint32_t *size, Loc loc,
                         Diags *diags);

#endif
