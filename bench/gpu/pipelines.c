// Creates a pipeline for every shader of any registry, built as a shared library, and says what
// the device lacks for the rest.
#include "measure.h"

#include <spvgen/unpack.h>

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#define USAGE "usage: spvgen_bench_pipelines LIBRARY.so REGISTRY_NAME [PIPELINE_CACHE]\n"

// For shaders that leave the size to their caller: a multiple of every common subgroup size.
enum { WORKGROUP_SIZE = 64 };

typedef struct Tally {
    size_t created, lacking, failed;
    double *unpack_times, *create_times;
} Tally;

static void try_shader(spvgen_device *device, const spvgen_shader *shader, Tally *tally) {
    const spvgen_info info = spvgen_shader_info(shader);
    spvgen_dispatch dispatch = {.shader = shader};
    if (info.workgroup_spec_ids[0] != SPVGEN_NO_SPEC_ID && info.workgroup_size[0] == 1) {
        dispatch.workgroup_size[0] = WORKGROUP_SIZE;
    }
    double start = wall_seconds();
    spvgen_unpacked code;
    (void)spvgen_unpack(shader, &code); // creation unpacks it again, and reports a failure
    spvgen_unpack_release(&code);
    double unpacked = wall_seconds();
    if (spvgen_prepare(device, &dispatch, &error)) {
        tally->unpack_times[tally->created] = unpacked - start;
        tally->create_times[tally->created++] = wall_seconds() - unpacked;
        return;
    }
    bool lacking = error.code == SPVGEN_ERROR_UNSUPPORTED || error.code == SPVGEN_ERROR_LIMIT;
    ++*(lacking ? &tally->lacking : &tally->failed);
    printf("%s%s\n", lacking ? "" : "FAILED: ", error.message);
}

int main(int argc, char **argv) {
    if (argc != 3 && argc != 4) {
        fputs(USAGE, stderr);
        return 2;
    }
    void *library = dlopen(argv[1], RTLD_NOW);
    const spvgen_registry *registry = library != NULL ? dlsym(library, argv[2]) : NULL;
    if (registry == NULL) {
        give_up(dlerror());
    }
    const spvgen_device_desc desc = {.registry = registry,
                                     .pipeline_cache = argv[3],
                                     .validate = getenv("SPVGEN_BENCH_VALIDATE") != NULL};
    spvgen_device *device = spvgen_device_create(&desc, &error);
    MUST(device);
    Tally tally = {.unpack_times = allocate(registry->shader_count, sizeof(double)),
                   .create_times = allocate(registry->shader_count, sizeof(double))};
    double start = wall_seconds();
    for (size_t i = 0; i < registry->shader_count; i++) {
        try_shader(device, &registry->shaders[i], &tally);
    }
    printf("%s: of %zu shaders, %zu have a pipeline, %zu need what it lacks, %zu failed; %.1f s\n",
           spvgen_device_get_info(device)->name, registry->shader_count, tally.created,
           tally.lacking, tally.failed, wall_seconds() - start);
    printf("median: %.0f us to unpack a shader, %.0f us to create its pipeline\n",
           median(tally.unpack_times, tally.created) * 1e6,
           median(tally.create_times, tally.created) * 1e6);
    free(tally.unpack_times);
    free(tally.create_times);
    spvgen_device_destroy(device);
    return tally.failed == 0 ? 0 : 1;
}
