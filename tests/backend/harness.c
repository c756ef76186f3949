#include "harness.h"

#include <string.h>

spvgen_device *device;
spvgen_error error;
unsigned validation_messages;

void expect_success(bool succeeded, const char *file, int line) {
    if (!succeeded) {
        fail_msg("%s:%d: %s", file, line, error.message);
    }
}

void expect_error(bool succeeded, spvgen_error_code code, const char *text, const char *file,
                  int line) {
    if (succeeded) {
        fail_msg("%s:%d: succeeded; expected '%s'", file, line, text);
    }
    if (error.code != code || strstr(error.message, text) == NULL) {
        fail_msg("%s:%d: got %d '%s'; expected %d '%s'", file, line, (int)error.code, error.message,
                 (int)code, text);
    }
    error = (spvgen_error){0};
}

void count_message(void *context, const char *message) {
    (void)context;
    if (validation_messages++ < 3) {
        print_error("validation: %s\n", message);
    }
}

int expect_silence(void **state) {
    (void)state;
    unsigned messages = validation_messages;
    validation_messages = 0;
    return messages == 0 ? 0 : -1;
}

spvgen_device *open_validated(spvgen_device_desc desc) {
    desc.validate = true;
    desc.on_message = count_message;
    spvgen_device *opened = spvgen_device_create(&desc, &error);
    OK(opened);
    return opened;
}

static int open_for_group(bool force_staging) {
    device = open_validated((spvgen_device_desc){.force_staging = force_staging});
    print_message("on %s\n", spvgen_device_get_info(device)->name);
    return 0;
}

int open_device(void **state) {
    (void)state;
    return open_for_group(false);
}

int open_staging_device(void **state) {
    (void)state;
    return open_for_group(true);
}

int close_device(void **state) {
    (void)state;
    spvgen_device_destroy(device);
    device = NULL;
    return 0;
}

void reopen(Disguise look, const spvgen_registry *registry) {
    (void)close_device(NULL);
    device = open_validated((spvgen_device_desc){registry, .get_instance_proc_addr = wear(look)});
}

int close_after_test(void **state) {
    return close_device(state) | expect_silence(state);
}

spvgen_buffer *new_buffer(const void *data, size_t size) {
    spvgen_buffer *buffer = spvgen_buffer_create(device, size, data, &error);
    OK(buffer);
    return buffer;
}

spvgen_image *new_image(spvgen_image_desc desc) {
    spvgen_image *image = spvgen_image_create(device, &desc, &error);
    OK(image);
    return image;
}

uint32_t read_word(spvgen_buffer *buffer, size_t index) {
    uint32_t word = 0;
    OK(spvgen_buffer_read(buffer, index * sizeof word, &word, sizeof word, &error));
    return word;
}

uint32_t random_word(void) {
    static uint64_t state = 1;
    state = state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (uint32_t)(state >> 32);
}
