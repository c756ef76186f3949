// Times the unpacking of each shader of a compressed registry beside the creation of its pipeline.
//
//     bench_first_use LIBRARY NAME [SPV_DIRECTORY]
//
// LIBRARY is the registry NAME as a shared library. Each shader is also compared with its .spv file
// in SPV_DIRECTORY.
#include "os/os.h"

#include <spvgen/compute.h>
#include <spvgen/unpack.h>

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

typedef VEC(uint64_t) Times;

static int compare_times(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left;
    uint64_t b = *(const uint64_t *)right;
    return a < b ? -1 : a > b;
}

// Returns the median, in microseconds.
static double report(const char *what, Times *times) {
    qsort(times->items, times->count, sizeof *times->items, compare_times);
    size_t middle = times->count / 2;
    double median = (double)times->items[middle] / 1e3;
    printf("%-9s %6zu shaders, median %9.1f us, longest %9.1f us\n", what, times->count, median,
           (double)times->items[times->count - 1] / 1e3);
    return median;
}

static bool equals_file(const char *directory, const char *name, spvgen_unpacked code) {
    Arena arena = {0};
    Str file;
    bool equal = os_read_file(&arena, str_format(&arena, "%s/%s.spv", directory, name),
                              SIZE_MAX / 2, &file, NULL) &&
                 str_equal(file, (Str){(const char *)code.words, code.size});
    arena_free(&arena);
    return equal;
}

static bool measure(const spvgen_registry *registry, spvgen_device *device, const char *directory) {
    Arena arena = {0};
    Times unpacking = {0};
    Times creating = {0};
    size_t wrong = 0;
    for (size_t i = 0; i < registry->shader_count; i++) {
        const spvgen_shader *shader = &registry->shaders[i];
        spvgen_unpacked code;
        uint64_t start = os_clock_ns();
        spvgen_unpack_result result = spvgen_unpack(shader, &code);
        uint64_t unpack_ns = os_clock_ns() - start;
        if (result == SPVGEN_UNPACK_LEFT_OUT) {
            continue;
        }
        VEC_PUSH(&arena, &unpacking, unpack_ns);
        wrong += result != SPVGEN_UNPACK_OK ||
                 (directory != NULL && !equals_file(directory, shader->name, code));
        spvgen_unpack_release(&code);

        start = os_clock_ns();
        if (spvgen_prepare(device, &(spvgen_dispatch){.shader = shader}, NULL)) {
            uint64_t both_ns = os_clock_ns() - start; // the backend unpacks it again
            VEC_PUSH(&arena, &creating, both_ns > unpack_ns ? both_ns - unpack_ns : 0);
        }
    }
    printf("%s: %zu shaders did not unpack to the right bytes\n",
           spvgen_device_get_info(device)->name, wrong);
    if (creating.count != 0) {
        double unpack = report("unpack", &unpacking);
        printf("unpack / pipeline: %.3f\n", unpack / report("pipeline", &creating));
    }
    arena_free(&arena);
    return wrong == 0 && creating.count != 0;
}

int main(int argc, char **argv) {
    if (argc != 3 && argc != 4) {
        (void)fputs("usage: bench_first_use LIBRARY NAME [SPV_DIRECTORY]\n", stderr);
        return 2;
    }
    void *library = dlopen(argv[1], RTLD_NOW);
    const spvgen_registry *registry = library != NULL ? dlsym(library, argv[2]) : NULL;
    if (registry == NULL) {
        (void)fprintf(stderr, "%s\n", dlerror());
        return 1;
    }
    spvgen_error error;
    spvgen_device *device = spvgen_device_create(NULL, &error);
    if (device == NULL) {
        (void)fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    bool measured = measure(registry, device, argc == 4 ? argv[3] : NULL);
    spvgen_device_destroy(device);
    return measured ? 0 : 1;
}
