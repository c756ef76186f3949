// Registries that are loaded from a file, and swapped while the program runs.
#include "accumulate.h"
#include "before.h"

#include <spvgen/load.h>
#include <spvgen/unpack.h>

#include <errno.h>
#include <stdio.h>
#include <string.h>

static spvgen_loaded *load(const char *path) {
    spvgen_loaded *loaded = NULL;
    assert_int_equal(spvgen_load_file(path, &loaded), SPVGEN_LOAD_OK);
    return loaded;
}

static void a_file_holds_what_the_c_registry_does(void **state) {
    (void)state;
    spvgen_loaded *loaded = load(PROBES_FILE);
    const spvgen_registry *registry = spvgen_loaded_registry(loaded);
    assert_int_equal(registry->shader_count, probes.shader_count);
    size_t last_record = 0;
    for (size_t i = 0; i < probes.shader_count; i++) {
        const spvgen_shader *built_in = &probes.shaders[i];
        const spvgen_shader *shader = &registry->shaders[i];
        assert_string_equal(shader->name, built_in->name);
        assert_int_equal(shader->record, built_in->record);
        assert_string_equal(spvgen_shader_info(shader).template_name,
                            spvgen_shader_info(built_in).template_name);
        last_record = shader->record > last_record ? shader->record : last_record;
        spvgen_unpacked code;
        spvgen_unpacked expected;
        assert_int_equal(spvgen_unpack(shader, &code), spvgen_unpack(built_in, &expected));
        assert_int_equal(code.size, expected.size);
        assert_true(code.size == 0 || memcmp(code.words, expected.words, code.size) == 0);
        spvgen_unpack_release(&code);
        spvgen_unpack_release(&expected);
    }
    assert_memory_equal(registry->shaders->tables->records, probes.shaders->tables->records,
                        last_record);
    assert_null(spvgen_find(registry, "left_out"));
    spvgen_loaded_free(loaded);
}

static uint32_t run(const spvgen_registry *registry, const char *name, spvgen_buffer *y) {
    const spvgen_dispatch dispatch = {spvgen_find(registry, name), SPVGEN_ARGUMENTS({.buffer = y}),
                                      .extent = {strcmp(name, "tiled") == 0 ? 8 : 1}};
    OK(spvgen_run(device, &dispatch, &error));
    return read_word(y, 0);
}

static void swapping_keeps_the_pipelines_that_did_not_change(void **state) {
    (void)state;
    reopen((Disguise){0}, NULL);
    spvgen_buffer *y = new_word(0);
    assert_int_equal(run(&before, "count", y), 1);
    assert_int_equal(run(&before, "twice", y), 2);
    assert_int_equal(run(&before, "tiled", y), 8);

    spvgen_loaded *first = load(BEFORE_FILE);
    const spvgen_registry *old = spvgen_loaded_registry(first);
    spvgen_replace_registry(device, &before, old);
    spvgen_batch *batch = new_batch();
    const spvgen_dispatch count = {spvgen_find(old, "count"), SPVGEN_ARGUMENTS({.buffer = y}),
                                   .groups = {1}};
    OK(spvgen_batch_dispatch(batch, &count, &error));
    assert_int_equal(spvgen_device_get_stats(device).pipelines_created, 3);

    assert_false(spvgen_file_changed(first, BEFORE_FILE) || spvgen_file_changed(first, "absent"));
    assert_true(spvgen_file_changed(first, AFTER_FILE) && spvgen_file_changed(NULL, AFTER_FILE));
    spvgen_loaded *second = load(AFTER_FILE);
    const spvgen_registry *current = spvgen_loaded_registry(second);
    spvgen_replace_registry(device, old, current);
    spvgen_loaded_free(first);

    OK(spvgen_batch_run(batch, &error)); // still the shader that it recorded
    assert_int_equal(run(current, "twice", y), 18);
    assert_int_equal(spvgen_device_get_stats(device).pipelines_created, 3);
    assert_int_equal(run(current, "count", y), 28);
    assert_int_equal(run(current, "tiled", y), 4); // the same code, with another TILE_SIZE
    spvgen_batch_destroy(batch);
    assert_int_equal(disguise.live_pipelines, 3);
    spvgen_replace_registry(device, current, NULL);
    assert_int_equal(disguise.live_pipelines, 0);
    spvgen_loaded_free(second);
}

static bool run_moved(const spvgen_registry *registry, spvgen_buffer *y) {
    const uint32_t tens_and_ones[] = {4, 2};
    const spvgen_dispatch dispatch = {spvgen_find(registry, "moved"),
                                      SPVGEN_ARGUMENTS({.buffer = y}),
                                      SPVGEN_PUSH_CONSTANTS(tens_and_ones), .groups = {1}};
    return spvgen_run(device, &dispatch, &error);
}

static void members_that_moved_are_refused_until_they_move_back(void **state) {
    (void)state;
    reopen((Disguise){0}, NULL);
    spvgen_buffer *y = new_word(0);
    spvgen_loaded *files[] = {load(AFTER_FILE), load(AFTER_FILE), load(BEFORE_FILE)};
    const spvgen_registry *edited = spvgen_loaded_registry(files[0]);
    const spvgen_registry *edited_again = spvgen_loaded_registry(files[1]);
    const spvgen_registry *undone = spvgen_loaded_registry(files[2]);
    OK(spvgen_prepare(device, &(spvgen_dispatch){.shader = spvgen_find(edited, "moved")}, &error));
    spvgen_replace_registry(device, &before, edited);
    REFUSED(run_moved(edited, y), INVALID, "moved: since a reload, the push constant 'ones'");
    spvgen_replace_registry(device, edited, edited_again);
    REFUSED(run_moved(edited_again, y), INVALID, "the push constant 'ones'");
    spvgen_replace_registry(device, edited_again, undone);
    OK(run_moved(undone, y));
    assert_int_equal(read_word(y, 0), 42);

    spvgen_replace_registry(device, undone, edited);
    spvgen_forget(device, spvgen_find(edited, "moved"));
    OK(run_moved(edited, y));
    assert_int_equal(read_word(y, 0), 24);
    (void)close_device(NULL);
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        spvgen_loaded_free(files[i]);
    }
}

static spvgen_load_result try_bytes(const void *bytes, size_t size) {
    spvgen_loaded *loaded = NULL;
    spvgen_load_result result = spvgen_load_memory(bytes, size, &loaded);
    assert_true((loaded != NULL) == (result == SPVGEN_LOAD_OK));
    spvgen_loaded_free(loaded);
    return result;
}

static void any_damage_is_an_error(void **state) {
    (void)state;
    static unsigned char room[1 << 14];
    unsigned char *bytes = room + 1; // not aligned
    FILE *file = fopen(BEFORE_FILE, "rb");
    assert_non_null(file);
    const size_t size = fread(bytes, 1, sizeof room - 8, file);
    assert_int_equal(fclose(file), 0);
    assert_int_equal(try_bytes(bytes, size), SPVGEN_LOAD_OK);
    assert_int_equal(try_bytes(bytes, size + 4), SPVGEN_LOAD_DAMAGED);
    for (size_t i = 0; i < size; i++) {
        assert_int_equal(try_bytes(bytes, i),
                         i < 8 ? SPVGEN_LOAD_NOT_A_REGISTRY : SPVGEN_LOAD_DAMAGED);
        bytes[i] ^= 0x82;
        assert_int_equal(try_bytes(bytes, size), i < 8    ? SPVGEN_LOAD_NOT_A_REGISTRY
                                                 : i < 12 ? SPVGEN_LOAD_LATER_VERSION
                                                          : SPVGEN_LOAD_DAMAGED);
        bytes[i] ^= 0x82;
    }
    spvgen_loaded *loaded = NULL;
    assert_int_equal(spvgen_load_file("absent", &loaded), SPVGEN_LOAD_UNREADABLE);
    assert_int_equal(errno, ENOENT);
    assert_int_equal(spvgen_load_file(".", &loaded), SPVGEN_LOAD_UNREADABLE);
}

static void a_file_of_version_1_still_runs(void **state) {
    (void)state;
    reopen((Disguise){0}, NULL);
    spvgen_loaded *loaded = load(FIRST_VERSION_FILE);
    spvgen_buffer *y = new_word(20);
    assert_int_equal(run(spvgen_loaded_registry(loaded), "count", y), 21);
    assert_int_equal(run(spvgen_loaded_registry(loaded), "twice", y), 42);
    (void)close_device(NULL);
    spvgen_loaded_free(loaded);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        OWN(a_file_holds_what_the_c_registry_does),
        OWN(swapping_keeps_the_pipelines_that_did_not_change),
        OWN(members_that_moved_are_refused_until_they_move_back),
        OWN(any_damage_is_an_error),
        OWN(a_file_of_version_1_still_runs),
    };
    return RUN_GROUP("reload", tests, NULL);
}
