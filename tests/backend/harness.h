// What the backend's tests share: a validated device, and assertions on errors.
#ifndef SPVGEN_TESTS_BACKEND_HARNESS_H
#define SPVGEN_TESTS_BACKEND_HARNESS_H

#include "disguise.h"

#include <spvgen/compute.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

extern spvgen_device *device; // of the current group of tests
extern spvgen_error error;
extern unsigned validation_messages;

// These two take an expression that passes `&error`.
#define OK(call) expect_success((call) ? true : false, __FILE__, __LINE__)
#define REFUSED(call, code, text) \
    expect_error((call) ? true : false, SPVGEN_ERROR_##code, text, __FILE__, __LINE__)
void expect_success(bool succeeded, const char *file, int line);
void expect_error(bool succeeded, spvgen_error_code code, const char *text, const char *file,
                  int line);

// Any message of the validation layer fails the test, or the group, in which it comes.
#define TEST(function) cmocka_unit_test_teardown(function, expect_silence)
int expect_silence(void **state);
void count_message(void *context, const char *message);

spvgen_device *open_validated(spvgen_device_desc desc);
int open_device(void **state);
int open_staging_device(void **state);
int close_device(void **state);
// For a test that opens `device` itself, in a disguise.
#define OWN(function) cmocka_unit_test_teardown(function, close_after_test)
void reopen(Disguise look, const spvgen_registry *registry);
int close_after_test(void **state);
// cmocka does not count a group's failed teardown.
#define RUN_GROUP(name, tests, open) \
    (cmocka_run_group_tests_name(name, tests, open, close_device) != 0 || validation_messages != 0)

spvgen_buffer *new_buffer(const void *data, size_t size);
spvgen_image *new_image(spvgen_image_desc desc);
uint32_t read_word(spvgen_buffer *buffer, size_t index);
uint32_t random_word(void); // seeded, so a failure repeats

#endif
