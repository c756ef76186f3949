// Creates a pipeline for every shader of any registry, and says what the device lacks for the rest.
#include "measure.h"

#include <spvgen/load.h>

#include <dlfcn.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define USAGE                                                                                  \
    "usage: spvgen_bench_pipelines REGISTRY.spvreg [PIPELINE_CACHE]\n"                         \
    "       spvgen_bench_pipelines LIBRARY.so REGISTRY_NAME [PIPELINE_CACHE]\n"                \
    "SPVGEN_BENCH_THREADS=N limits the threads; SPVGEN_BENCH_VALIDATE=1 turns on the layer.\n" \
    "SPVGEN_BENCH_CONSTANTS='GLOB ID=VALUE...; GLOB ...' specialises the shaders that match.\n"

// For shaders that leave the size to their caller. The first is a multiple of every common subgroup
// size; cooperative matrices that span a workgroup exist only for certain sizes.
static const uint32_t workgroup_sizes[] = {64, 128, 256, 32};

static void count_message(void *count, const char *message) {
    __atomic_fetch_add((unsigned *)count, 1, __ATOMIC_RELAXED);
    printf("VALIDATION: %s\n", message);
}

static bool leaves_size_open(const spvgen_shader *shader) {
    const spvgen_info info = spvgen_shader_info(shader);
    return info.workgroup_spec_ids[0] != SPVGEN_NO_SPEC_ID && info.workgroup_size[0] == 1;
}

enum { MAX_CONSTANTS = 32 };

// The constants of the first rule in SPVGEN_BENCH_CONSTANTS that matches the name.
static size_t constants_for(const char *name, spvgen_constant_value constants[MAX_CONSTANTS]) {
    for (const char *rule = getenv("SPVGEN_BENCH_CONSTANTS"); rule != NULL;) {
        char glob[256];
        int length = 0;
        if (sscanf(rule, " %255[^ ;]%n", glob, &length) == 1 && fnmatch(glob, name, 0) == 0) {
            size_t count = 0;
            for (char *at = (char *)rule + length; count < MAX_CONSTANTS; count++) {
                constants[count].id = (uint32_t)strtoul(at, &at, 10);
                if (*at != '=') {
                    break;
                }
                constants[count].bits = strtoull(at + 1, &at, 0);
            }
            return count;
        }
        rule = strchr(rule, ';');
        rule = rule != NULL ? rule + 1 : NULL;
    }
    return 0;
}

// Each shader's outcome is that of its first try, unless a later one succeeds.
static void prepare_all(spvgen_device *device, const spvgen_registry *registry,
                        spvgen_error *outcomes) {
    const char *threads = getenv("SPVGEN_BENCH_THREADS");
    spvgen_dispatch *tries = allocate(registry->shader_count, sizeof *tries);
    spvgen_error *results = allocate(registry->shader_count, sizeof *results);
    spvgen_constant_value(*constants)[MAX_CONSTANTS] =
        allocate(registry->shader_count, sizeof *constants);
    for (size_t round = 0; round < sizeof workgroup_sizes / sizeof *workgroup_sizes; round++) {
        size_t count = 0;
        for (size_t i = 0; i < registry->shader_count; i++) {
            size_t given = constants_for(registry->shaders[i].name, constants[i]);
            bool is_open = given == 0 && leaves_size_open(&registry->shaders[i]);
            if (round == 0 || (is_open && outcomes[i].code == SPVGEN_ERROR_UNSUPPORTED)) {
                tries[count++] =
                    (spvgen_dispatch){.shader = &registry->shaders[i],
                                      .constants = constants[i],
                                      .constant_count = given,
                                      .workgroup_size = {is_open ? workgroup_sizes[round] : 0}};
            }
        }
        (void)spvgen_prepare_many(device, tries, count,
                                  threads != NULL ? (uint32_t)strtoul(threads, NULL, 10) : 0,
                                  results, NULL);
        for (size_t i = 0; i < count; i++) {
            if (round == 0 || results[i].code == 0) {
                outcomes[tries[i].shader - registry->shaders] = results[i];
            }
        }
    }
    free(constants);
    free(results);
    free(tries);
}

static const spvgen_registry *load_library(const char *path, const char *name) {
    void *library = dlopen(path, RTLD_NOW);
    const spvgen_registry *registry = library != NULL ? dlsym(library, name) : NULL;
    if (registry == NULL) {
        give_up(dlerror());
    }
    return registry;
}

int main(int argc, char **argv) {
    const char *ending = argc > 1 ? strrchr(argv[1], '.') : NULL;
    const int cache_at = ending != NULL && strcmp(ending, ".spvreg") == 0 ? 2 : 3;
    if (argc != cache_at && argc != cache_at + 1) {
        fputs(USAGE, stderr);
        return 2;
    }
    spvgen_loaded *loaded = NULL;
    spvgen_load_result result = cache_at == 2 ? spvgen_load_file(argv[1], &loaded) : SPVGEN_LOAD_OK;
    if (result != SPVGEN_LOAD_OK) {
        give_up(spvgen_load_message(result));
    }
    const spvgen_registry *registry =
        loaded != NULL ? spvgen_loaded_registry(loaded) : load_library(argv[1], argv[2]);
    unsigned messages = 0;
    const spvgen_device_desc desc = {.registry = registry,
                                     .pipeline_cache = argv[cache_at],
                                     .validate = getenv("SPVGEN_BENCH_VALIDATE") != NULL,
                                     .on_message = count_message,
                                     .message_context = &messages};
    spvgen_device *device = spvgen_device_create(&desc, &error);
    MUST(device);

    spvgen_error *outcomes = allocate(registry->shader_count, sizeof *outcomes);
    double start = wall_seconds();
    prepare_all(device, registry, outcomes);
    double seconds = wall_seconds() - start;
    size_t lacking = 0;
    size_t failed = 0;
    for (size_t i = 0; i < registry->shader_count; i++) {
        spvgen_error_code code = outcomes[i].code;
        if (code != 0) {
            bool lacks = code == SPVGEN_ERROR_UNSUPPORTED || code == SPVGEN_ERROR_LIMIT;
            ++*(lacks ? &lacking : &failed);
            printf("%s%s\n", lacks ? "" : "FAILED: ", outcomes[i].message);
        }
    }
    printf("%s: of %zu shaders, %zu have a pipeline, %zu need what it lacks, %zu failed; %.2f s\n",
           spvgen_device_get_info(device)->name, registry->shader_count,
           registry->shader_count - lacking - failed, lacking, failed, seconds);
    free(outcomes);
    spvgen_device_destroy(device);
    spvgen_loaded_free(loaded);
    if (desc.validate) {
        printf("%u messages from the validation layer\n", messages);
    }
    return failed == 0 && messages == 0 ? 0 : 1;
}
