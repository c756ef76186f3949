// A test is one case run on one variant: finding them all, and running one.
#ifndef SPVGEN_DEVICE_TEST_H
#define SPVGEN_DEVICE_TEST_H

#include "device/cases.h"
#include "device/device.h"
#include "workspace/workspace.h"

typedef enum Verdict { TEST_PASSED, TEST_FAILED, TEST_SKIPPED, VERDICT_COUNT } Verdict;

typedef struct Test {
    const Case *definition;
    const char *variant;
    StringList step_variants; // the shader of each step
    const char *skip_reason;  // set by test_run()
} Test;
typedef VEC(Test) Tests;

// By its name. One with a near miss of that, such as NAME.cases.txt, must also read like one.
bool is_file_of_cases(const char *path);

// These take a project that is listed, with nothing deselected, and report to it.

// Reads the files of cases beside its sources and below its project file, and the named ones.
bool cases_load(Workspace *workspace, StringList named_files, Cases *cases);
// It is an error if a name or glob in a case matches no variant, unless the project is only a part
// of the tree that the cases were written for.
bool tests_list(Workspace *workspace, bool is_part, const Cases *cases, Tests *tests);

// These take a compiled workspace.

// Reports the values of each case that none of its tests' shaders takes. It passes over a case
// with a shader that the project lacks.
bool tests_check_names(const Tests *tests, const Workspace *workspace, Diags *diags);
// A failure is explained in the device's diagnostics.
Verdict test_run(Test *test, const Workspace *workspace, Device *device);

#endif
