// What `spvgen test` says: a verdict for each test as it ends, a summary, and JUnit XML.
#ifndef SPVGEN_CLI_DEVICE_TEST_REPORT_H
#define SPVGEN_CLI_DEVICE_TEST_REPORT_H

#include "cli/device/request_flags.h"
#include "device/coverage.h"
#include "device/test.h"

// Fill in the first group.
typedef struct TestReport {
    Invocation *invocation;
    Compiled *compiled;
    StringList words; // that follow `spvgen test` in the command that repeats a failure
    size_t total;

    Arena arena;
    const char *devices;
    size_t counts[VERDICT_COUNT];
    size_t shown_failures;
    Map findings; // those already shown
    StringList files_read;
    Coverage coverage;
    Buf junit; // the test cases
    Session progress;
} TestReport;

void test_report_start(TestReport *report, bool simulates, const char *device); // or NULL
void test_report_add(TestReport *report, TestRun *run, uint64_t ns);
// Of the tests so far. Until all have ended, it has an error that says so.
Str test_report_junit(TestReport *report);
// Frees the report. With no `untested`, it says nothing of what was not reached.
ExitStatus test_report_finish(TestReport *report, const StringList *untested, bool is_in_full);

#endif
