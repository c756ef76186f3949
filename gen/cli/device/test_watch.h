// `test --watch`: which tests a save affects, and waiting for the next.
#ifndef SPVGEN_CLI_DEVICE_TEST_WATCH_H
#define SPVGEN_CLI_DEVICE_TEST_WATCH_H

#include "device/test.h"

// Start with `events`, and zeros.
typedef struct TestWatch {
    OsWatch *events;
    Arena arena;
    Map verdicts; // by a test's label
    Map files;    // of values, by path: the hash that each had when it was last used
    StringList file_paths;
} TestWatch;

// Removes the tests that would run as they last did, and returns how many of those failed.
size_t test_watch_drop_unaffected(TestWatch *watch, Workspace *workspace, const KernelSet *set,
                                  Tests *tests);
void test_watch_remember(TestWatch *watch, const TestRun *run);
// Until a file of values changes, or something that one of the two workspaces read. The second may
// be NULL.
void test_watch_wait(TestWatch *watch, const Workspace *listed, const Workspace *compiled);

#endif
