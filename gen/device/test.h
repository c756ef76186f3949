// A test is one case on one variant, with one value of each of its loops: listing them all, and
// running one.
#ifndef SPVGEN_DEVICE_TEST_H
#define SPVGEN_DEVICE_TEST_H

#include "device/cases.h"
#include "device/kernel_set.h"
#include "device/simulate.h"

typedef struct Test {
    const Case *definition;
    const Variant *variant;
    Settings loop;            // the values of `for`
    StringList step_variants; // the shader of each step
} Test;
typedef VEC(Test) Tests;

// What the cases of a project may name.
typedef struct TestScope {
    Arena *arena;
    Diags *diags;
    const Variants *variants; // with nothing deselected
    const Environment *environment;
    // They are only a part of the tree that the cases were written for, so it is no error if a name
    // or a glob matches none.
    bool is_part;
} TestScope;

bool tests_list(const TestScope *scope, const Cases *cases, Tests *tests);
const char *test_label(Arena *arena, const Test *test); // "file/case variant n=63"
// Reports the values of each case that none of its tests' shaders takes. It passes over a case
// with a shader that the set lacks.
bool tests_check_names(const Tests *tests, const KernelSet *set, Diags *diags);

// From the least that can be said of a test to the most.
typedef enum Verdict { TEST_SKIPPED, TEST_PASSED, TEST_FAILED, VERDICT_COUNT } Verdict;

typedef struct StepCoverage {
    const Kernel *kernel;
    const uint8_t *words_run;
} StepCoverage;

// Fill in the first group, call test_simulate() and then test_run_on_device(), and free it.
typedef struct TestRun {
    const Test *test;
    const KernelSet *set;
    const struct WarningPolicy *warnings; // which findings are failures

    Verdict verdict;
    bool has_mistake;        // in the case, so that nothing ran
    StringList skip_reasons; // of each device that did not run it
    Diags diags;
    StringList printed;
    StringList files; // that values were read from
    VEC(StepCoverage) coverage;

    Arena arena;
    Tolerance tolerance;
    uint64_t seed;
    uint32_t subgroup_size; // that the case asks for, or 0
    bool strict_races;      // likewise
    Launch first;           // which is the same on every device
} TestRun;

// With no `simulation` it only prepares. Any number may run at once.
void test_simulate(TestRun *run, const Simulation *simulation);
// It does not run what the simulator has failed, which could crash or hang the driver.
void test_run_on_device(TestRun *run, Device *device);
void test_run_free(TestRun *run);

#endif
